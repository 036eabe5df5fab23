"""The copies that the assembler makes of a loop compute and record what the loop does."""

import pytest

from tests.support.command import write_files
from tests.support.mpi import MPICH

PROGRAM = """\
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
__attribute__((noinline)) static void relax(%(type)s *fresh, const %(type)s *old, const int *order, int count) {
    for (int k = 1; k < count - 1; k++)
        fresh[k] = (old[k - 1] + 2 * old[k] + old[order[k]]) / 3;
}
int main(int argc, char **argv) {
    enum { N = 3000 };
    int rank, *order = malloc(N * sizeof *order);
    %(type)s *cells = malloc(3 * N * sizeof *cells), sum = 0, got[N];
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int k = 0; k < 3 * N; k++) cells[k] = k %% 17, order[k / 3] = k * 7 %% 2000;
    MPI_Win_create(cells + N / 2, 2 * N * sizeof *cells, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 0) MPI_Get(got, 200 * sizeof *got, MPI_BYTE, 1, N - 100, 200 * sizeof *got, MPI_BYTE, win);
    relax(cells + N, cells, order, N / 2 + 11 * argc);
    MPI_Win_fence(0, win);
    for (int k = 0; k < 3 * N; k++) sum += cells[k];
    if (rank == 0) printf("%%.3f\\n", (double)sum);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
"""


@pytest.mark.parametrize(("kind", "size", "level"), [("double", 8, "-O2"), ("float", 4, "-O3"), ("long", 8, "-O1")])
def test_a_loop_across_the_edge_of_a_window(here, kind, size, level):
    write_files(here, {"a.c": PROGRAM % {"type": kind}})
    plain = MPICH.run(MPICH.build(here / "a.c", here, level), here).stdout
    outcome = MPICH.trace(MPICH.build(here / "a.c", here, level, instrument=True), here)
    assert outcome.stdout == plain
    (finding,) = outcome.document["findings"]
    assert f"bytes {2900 * size}-{3010 * size - 1} of `win` on rank 1" in finding["message"]
