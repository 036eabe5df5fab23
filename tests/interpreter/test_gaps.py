"""What stays decided after the middle iterations of a long loop have been skipped."""

import pytest

from rmacheck.catalogue.pages import pages
from rmacheck.scan.driver import ScanOptions, scan

PROGRAM = """#include <mpi.h>
int main(int argc, char **argv) {{
    int rank, other;
    double *cells, x = 0;
    MPI_Win win;
    MPI_Group all, partner;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    other = 1 - rank;
    MPI_Group_incl(all, 1, &other, &partner);
    MPI_Win_allocate(16, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    if (rank == 0)
        for (int i = 0; i < 1000; i++) {{ {origin} }}
    else
        for (int i = 0; i < 1000; i++) {{ {target} }}
    MPI_Win_free(&win);
    MPI_Finalize();
}}
"""
PUT = "MPI_Put(&x, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, win);"
FENCE = "MPI_Win_fence(0, win);"
BARRIER = "MPI_Barrier(MPI_COMM_WORLD);"


def scanned(folder, origin, target):
    (path := folder / "a.c").write_text(PROGRAM.format(origin=origin, target=target))
    return scan([str(path)], ScanOptions(frozenset(pages()), ranks=2))


@pytest.mark.parametrize(
    ("origin", "target"),
    [
        (FENCE + PUT + FENCE, FENCE + FENCE + "x += cells[0];"),
        (
            f"MPI_Win_start(partner, 0, win); {PUT} MPI_Win_complete(win);",
            "MPI_Win_post(partner, 0, win); MPI_Win_wait(win);",
        ),
        (f"MPI_Win_lock_all(0, win); {PUT} MPI_Win_unlock_all(win); {BARRIER}", BARRIER),
    ],
    ids=["fences", "pscw", "barriers"],
)
def test_ranks_with_a_loop_each_stay_in_step(tmp_path, origin, target):
    report = scanned(tmp_path, origin, target)
    assert (report.findings, report.undecided) == ([], [])


def test_a_further_fence_in_the_middle_puts_them_out_of_step(tmp_path):
    report = scanned(tmp_path, f"{FENCE} {PUT} {FENCE} if (i == 500) {FENCE}", FENCE + FENCE)
    assert any("cannot be paired" in each.reason for each in report.undecided)


def test_so_does_a_way_out_that_only_one_of_them_has(tmp_path):
    report = scanned(tmp_path, FENCE + PUT + FENCE, f"{FENCE} {FENCE} if (i == 500) break;")
    assert any("cannot be paired" in each.reason for each in report.undecided)


def test_a_store_through_a_pointer_that_the_middle_may_swap_is_undecided(tmp_path):
    swap = "if (i == 500) { double *spare = near; near = far; far = spare; }"
    head = "double own[2], *near = own, *far = cells;\n    if (rank == 0)"
    text = PROGRAM.format(origin=FENCE + PUT + FENCE, target=f"{FENCE} *near = 1; {FENCE} {swap} {swap}")
    (path := tmp_path / "a.c").write_text(text.replace("if (rank == 0)", head))
    report = scan([str(path)], ScanOptions(frozenset(pages()), ranks=2))
    assert "races" in {each.check for each in report.undecided}
