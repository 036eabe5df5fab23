"""A later fault never withdraws an earlier finding."""

import pytest

from tests.support.programs import c_program, scan_text

ALL_PUT = "MPI_Put(data, 1, MPI_INT, 0, 0, 1, MPI_INT, win);"
GET = "MPI_Get(data, 1, MPI_INT, right, 0, 1, MPI_INT, win);"
FENCE, LAST_FENCE = "MPI_Win_fence(0, win);", "MPI_Win_fence(MPI_MODE_NOSUCCEED, win);"
LOCK, UNLOCK = "MPI_Win_lock_all(0, win);", "MPI_Win_unlock_all(win);"
GROUP = "MPI_Group all; MPI_Comm_group(MPI_COMM_WORLD, &all);"
EARLIER = {
    "race between fences": FENCE + ALL_PUT + LAST_FENCE,
    "race with a load": FENCE + "if (rank == 1) " + ALL_PUT + "data[1] = cells[0];" + LAST_FENCE,
    "race in branches": f"if (rank) {{ {FENCE} {ALL_PUT} {LAST_FENCE} }} else {{ {FENCE} cells[0] = 1; {LAST_FENCE} }}",
    "race under shared locks": LOCK + ALL_PUT + UNLOCK,
    "race after a start": "MPI_Win_post(all, 0, win); MPI_Win_start(all, 0, win);"
    + ALL_PUT
    + "MPI_Win_complete(win); MPI_Win_wait(win);",
    "early read": LOCK + GET + "data[1] = data[0];" + UNLOCK,
    "overrun": LOCK + "MPI_Put(data, 1, MPI_INT, right, 8, 1, MPI_INT, win);" + UNLOCK,
    "no epoch": GET,
}
LATER = {
    "start without a post": "if (rank == 0) { MPI_Win_start(all, 0, win); MPI_Win_complete(win); }",
    "post without a start": "if (rank == 0) { MPI_Win_post(all, 0, win); MPI_Win_wait(win); }",
    "fence of one rank": "if (rank == 0) " + FENCE,
    "barrier of one rank": "if (rank == 0) MPI_Barrier(MPI_COMM_WORLD);",
    "lock left held": LOCK,
    "unlock without a lock": UNLOCK,
    "second free": "MPI_Win_free(&win);",
    "rank that is missing": LOCK + "MPI_Win_flush(size, win);" + UNLOCK,
    "abort": "MPI_Abort(MPI_COMM_WORLD, 1);",
    "early end": "if (rank == 0) return 0;",
}


def faults(folder, body):
    findings = scan_text(folder, "a.c", c_program(GROUP + body)).findings
    # An error must stay one, and a warning may become one.
    return {(each.rule, each.location.line, level) for each in findings for level in (each.severity.value, "warning")}


@pytest.mark.parametrize("earlier", EARLIER)
def test_an_earlier_finding_stays(earlier, tmp_path):
    before = faults(tmp_path, EARLIER[earlier])
    assert before
    assert [name for name, later in LATER.items() if not before <= faults(tmp_path, EARLIER[earlier] + later)] == []


@pytest.mark.parametrize("later", [LOCK + UNLOCK, "MPI_Win_unlock(0, win);", "MPI_Win_complete(win);"])
def test_a_later_fault_in_the_same_epoch(later, tmp_path):
    start = LOCK + GET + "data[1] = data[0];"
    assert faults(tmp_path, start + UNLOCK) < faults(tmp_path, start + later + UNLOCK)
