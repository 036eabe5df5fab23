"""How many findings the routes to one place are, and which callers each of them blames."""

from dataclasses import replace

import pytest

from rmacheck.checks.blame import merge
from rmacheck.model.findings import Finding, Route, Severity
from rmacheck.model.location import Location
from tests.support.programs import c_program, scan_text

FUNCTIONS = """
void post(int *data, int slot, MPI_Win win) { MPI_Put(data, 1, MPI_INT, 0, slot, 1, MPI_INT, win); }
void relay(int *data, int slot, MPI_Win win) { post(data, slot, win); }
void post_far(int *data, int target, MPI_Win win) { MPI_Put(data, 1, MPI_INT, target, 99, 1, MPI_INT, win); }
void convert(int *data, int n, int target, MPI_Win win) { MPI_Put(data, n, MPI_INT, target, 0, n, MPI_FLOAT, win); }
void peek(int *data, int is_early, MPI_Win win) {
    MPI_Win_lock_all(0, win);
    MPI_Get(data, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    if (is_early) data[0]++;
    MPI_Win_unlock_all(win);
}
void lock_only(MPI_Win win) { MPI_Win_lock_all(0, win); }
"""
FENCE = "MPI_Win_fence(0, win);"


def fenced(*calls):
    return FENCE + "".join(call + FENCE for call in calls)


@pytest.mark.parametrize(
    ("rule", "body", "culprits"),
    [
        ("window-race", fenced("post(data, 0, win);", "post(data, 4, win);"), [1, 1]),
        ("window-race", fenced("relay(data, 0, win);", "relay(data, 4, win);"), [2, 2]),
        ("window-race", fenced("post(data, 0, win);", "post(data, rank, win);", "post(data, 0, win);"), [1, 1]),
        ("out-of-bounds", fenced("post(data, 8, win);", "post(data, 9, win);"), [1, 1]),
        ("out-of-bounds", fenced("post_far(data, rank, win);", "post_far(data, right, win);"), [0]),
        ("datatype-mismatch", fenced("convert(data, 1, right, win);", "convert(data, 2, right, win);"), [0]),
        ("origin-race", "peek(data, 1, win); peek(data + 1, 1, win); peek(data + 2, 1, win);", [0]),
        ("no-sync", "post(data, rank, win); post(data, rank, win);", [1]),
        ("no-sync", "post(data, rank, win); post(data, rank, win);" + fenced("post(data, rank, win);"), [1, 1]),
        ("no-sync", "relay(data, rank, win); relay(data, rank, win);" + fenced("relay(data, rank, win);"), [2, 2]),
        ("sync-conflict", "lock_only(win);" * 5, [1]),
    ],
)
def test_each_mistake_is_one_finding(rule, body, culprits, tmp_path):
    findings = scan_text(tmp_path, "a.c", c_program(body, FUNCTIONS), rules=frozenset({rule})).findings
    assert [len(finding.routes[0].culprits[0]) for finding in findings] == culprits


def test_one_finding_names_each_caller_that_may_be_at_fault(tmp_path):
    text = c_program("post(data, rank, win); post(data + 1, rank, win);", FUNCTIONS)
    (finding,) = scan_text(tmp_path, "a.c", text, rules=frozenset({"no-sync"})).findings
    named = [text.splitlines()[note.location.line - 1].strip() for note in finding.related]
    assert named == ["post(data, rank, win);", "post(data + 1, rank, win);"]
    assert len(finding.routes) == 2


def test_callers_stay_with_their_place_where_a_race_is_seen_from_both_ends():
    put, get, of_put, of_get = (Location("a.c", line) for line in range(1, 5))
    one = Finding("window-race", Severity.ERROR, "", put, (0,), (), "", counterpart=get)
    other = replace(one, location=get, counterpart=put).through([Route((of_get,), (of_put,))])
    (finding,) = merge([one.through([Route((of_put,), (of_get,))]), other])
    assert finding.routes == (Route((of_put,), (of_get,)),)
