from pathlib import Path

import pytest

from rmacheck.model.findings import Report, Route
from rmacheck.model.location import Location
from rmacheck.suppress.comments import apply_ignore_comments
from rmacheck.suppress.scope import Scope
from tests.support.reports import finding

PUT = finding("a.c", 2, related=[("b.c", 1, 0, "the epoch ends here")])


def applied(above="", line="put(w);", other="unlock(w);", *, rules=("no-sync", "window-leak"), scanned=("a.c",)):
    files = {"a.c": [above, line], "b.c": [other]}
    return apply_ignore_comments(Report([PUT]), files.get, Scope(rules, Path(), scanned))


@pytest.mark.parametrize(
    "places",
    [
        {"line": "put(w); // rmacheck: ignore[no-sync]"},
        {"line": "put(w); /* it's \"safe\". rmacheck:ignore[ deadlock , no-sync ] isn't it */"},
        {"line": "win.Put(b'#', 0)  # noqa  # rmacheck: ignore[1] the caller locks", "rules": ["no-sync"]},
        {"line": "      CALL PUT(W) ! RMACHECK: IGNORE[FOMPI_ERROR_RMA_NO_SYNC]"},
        {"above": "    // rmacheck: ignore[no-sync]"},
        {"above": "C     rmacheck: ignore[no-sync]"},
        {"other": "unlock(w); // rmacheck: ignore[no-sync]"},
    ],
)
def test_a_comment_on_or_alone_above_a_named_line_drops_the_finding(places):
    report = applied(**places)
    assert (report.findings, report.notices) == ([], ["comments ignore 1 finding"])


@pytest.mark.parametrize(
    ("places", "notice"),
    [
        ({"line": "put(w); // rmacheck: ignore[window-leak]"}, "a.c:2: this scan has no `window-leak` finding"),
        ({"above": "get(w); // rmacheck: ignore[no-sync]"}, "a.c:1: this scan has no `no-sync` finding"),
        ({"line": "put(w); // rmacheck: ignore[nosync]"}, "a.c:2: unknown rule `nosync`; did you mean `no-sync`?"),
        ({"line": "put(w); // rmacheck: ignore"}, "a.c:2: an ignore comment must name its rules"),
    ],
)
def test_a_comment_that_drops_nothing_gets_a_notice(places, notice):
    report = applied(**places)
    assert report.findings == [PUT]
    assert [each[: len(notice)] for each in report.notices] == [notice]


@pytest.mark.parametrize(
    "places",
    [
        {"line": 'put(w, "// rmacheck: ignore[no-sync]");'},
        {"line": "put(w); // rmacheck: ignore[deadlock]"},
        {"line": "put(w); // rmacheck: ignore[window-leak]", "scanned": ()},
    ],
    ids=["in a string", "its rule did not run", "a trace sees only some paths"],
)
def test_what_is_no_comment_or_cannot_be_judged_is_passed_over(places):
    assert applied(**places) == Report([PUT])


@pytest.mark.parametrize(
    ("marked", "left", "notice"),
    [
        ({1}, [], "comments ignore 1 finding"),
        ({2}, [3], "comments ignore some callers of 1 finding"),
        ({3}, [2], "comments ignore some callers of 1 finding"),
        ({2, 3}, [], "comments ignore 1 finding"),
    ],
)
def test_a_comment_on_a_caller_hides_only_the_routes_through_it(marked, left, notice):
    lines = ["call();" + " // rmacheck: ignore[no-sync]" * (number in marked) for number in (1, 2, 3)]
    routes = [Route((Location("a.c", 2),)), Route((), (Location("a.c", 3),))]
    report = apply_ignore_comments(Report([finding().through(routes)]), lambda path: lines, Scope((), Path()))
    assert [route for each in report.findings for route in each.routes] == [routes[line - 2] for line in left]
    assert report.notices == [notice]
