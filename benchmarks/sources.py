"""Writes the small programs that scans are measured on."""

from __future__ import annotations

from itertools import cycle, islice, product
from pathlib import Path

_EPOCHS = (
    ("MPI_Win_fence(0, win);", "MPI_Win_fence(0, win);"),
    ("MPI_Win_lock_all(0, win);", "MPI_Win_unlock_all(win);"),
    ("MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);", "MPI_Win_unlock(1, win);"),
)
_OPERATIONS = (
    "MPI_Put(values, {count}, MPI_INT, 1, 0, {count}, MPI_INT, win);",
    "MPI_Get(values, {count}, MPI_INT, 1, 0, {count}, MPI_INT, win);",
    "MPI_Accumulate(values, {count}, MPI_INT, 1, 0, {count}, MPI_INT, MPI_SUM, win);",
)
_MEANWHILE = ("values[0] = 42;", 'printf("%d\\n", values[0]);', "values[{count}] = 1;", "cells[0] = 1;")
_SMALL_PROGRAM = """\
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{{
    int rank, size, *cells, values[16] = {{0}};
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size < 2) {{
        printf("this needs two ranks, not %d\\n", size);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }}
    MPI_Win_allocate(10 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    for (int i = 0; i < 10; i++)
        cells[i] = 0;
    MPI_Barrier(MPI_COMM_WORLD);

    {opening}
    if (rank == 0) {{
        {operation}
        {meanwhile}
    }}
    {closing}

    MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d has %d and %d\\n", rank, values[0], cells[0]);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}}
"""

WITHOUT_RMA = """\
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("hello from rank %d\\n", rank);
    return MPI_Finalize();
}
"""


def write_small_programs(folder: Path, count: int) -> None:
    """C programs of one epoch each, about half of them with a race."""
    folder.mkdir()
    forms = islice(cycle(product(range(1, 5), _EPOCHS, _OPERATIONS, _MEANWHILE)), count)
    for index, (items, (opening, closing), operation, meanwhile) in enumerate(forms):
        steps = {"operation": operation.format(count=items), "meanwhile": meanwhile.format(count=items)}
        (folder / f"{index:03}.c").write_text(_SMALL_PROGRAM.format(opening=opening, closing=closing, **steps))
