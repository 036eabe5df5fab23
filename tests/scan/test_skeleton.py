"""A program that is too long to run with its data still has its epochs followed, through any depth of callers."""

import pytest

from rmacheck import scan_paths

_STAGES = 900
PROGRAM = """#include <mpi.h>
struct field { MPI_Win win; };
static double sum;
static void add(void) { MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }
static void meet(int i) { add(); add(); add(); }
static void set_up(void) { %s }
static void open_all(struct field *f) { MPI_Win_lock_all(0, f->win); }
static void close_all(struct field *f) {
    MPI_Win_unlock_all(f->win);
}
static void step(struct field *f) { open_all(f); close_all(f); }
int main(int argc, char **argv) {
    struct field f;
    double *cells;
    MPI_Init(&argc, &argv);
    set_up();
    MPI_Win_allocate(8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &f.win);
    step(&f);
    %s
    MPI_Win_free(&f.win);
    MPI_Finalize();
}
"""


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("close_all(&f);", [("lock-not-held", 9)]),
        ("step(&f);", []),
        ("if (sum > 1) close_all(&f);", []),  # the skeleton knows nothing of `sum`
    ],
)
def test_an_unlock_after_a_long_start(ending, expected, tmp_path):
    path = tmp_path / "a.c"
    path.write_text(PROGRAM % (" ".join(f"meet({stage});" for stage in range(_STAGES)), ending))
    report = scan_paths(path, cache=False)
    assert any("limit of steps" in item.reason for item in report.skipped)
    assert [(each.rule, each.location.line) for each in report.findings] == expected
