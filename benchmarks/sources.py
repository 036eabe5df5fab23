"""Writes the source code that the scans are measured on."""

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

_KERNELS_IN_A_MODULE = 12
_MODULES_IN_A_SOLVER = 10
_KERNEL = """\
  subroutine relax_{name}(u, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: u(0:n + 1)
    real(8) :: change
    integer :: i
    change = 0
    do i = 1, n
      if (u(i) > {number}.0d0) then
        u(i) = 0.5d0 * (u(i - 1) + u(i + 1))
      else
        change = change + abs(u(i))
      end if
    end do
    if (change > 1.0d6) print *, 'kernel {name} diverges', change
  end subroutine
"""
_HALOS = """\
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call MPI_Win_create(u, 8_MPI_ADDRESS_KIND * (n + 2), 8, MPI_INFO_NULL, MPI_COMM_WORLD, win)
    call MPI_Win_fence(0, win)
    call MPI_Put(u(n), 1, MPI_REAL8, mod(rank + 1, ranks), 0_MPI_ADDRESS_KIND, 1, MPI_REAL8, win)
    call MPI_Win_fence(0, win)
    call MPI_Win_free(win)
"""
_MODULE = """\
module field_{name}
  use mpi_f08
  implicit none
  integer, parameter, private :: n = 64
  real(8), private, asynchronous :: u(0:n + 1)
contains
  subroutine advance_{name}()
    type(MPI_Win) :: win
    integer :: rank, ranks
{halos}{calls}  end subroutine
{kernels}end module
"""
_SOLVER = """\
program solver
  use mpi_f08
{uses}  implicit none
  call MPI_Init()
{calls}  call MPI_Finalize()
end program
"""


def write_small_programs(folder: Path, count: int) -> None:
    """C programs of one epoch each, about half of them with a race."""
    folder.mkdir()
    forms = islice(cycle(product(range(1, 5), _EPOCHS, _OPERATIONS, _MEANWHILE)), count)
    for index, (items, (opening, closing), operation, meanwhile) in enumerate(forms):
        steps = {"operation": operation.format(count=items), "meanwhile": meanwhile.format(count=items)}
        (folder / f"{index:03}.c").write_text(_SMALL_PROGRAM.format(opening=opening, closing=closing, **steps))


def write_project(folder: Path, solvers: int) -> Path:
    """Fortran programs of ten modules each, every other one with RMA calls. Returns one of those."""
    for solver in range(solvers):
        home = folder / f"solver_{solver}"
        home.mkdir(parents=True)
        names = [f"{solver}_{module}" for module in range(_MODULES_IN_A_SOLVER)]
        for index, name in enumerate(names):
            (home / f"field_{name}.f90").write_text(_module(name, "" if index % 2 else _HALOS))
        uses = "".join(f"  use field_{name}\n" for name in names)
        calls = "".join(f"  call advance_{name}()\n" for name in names)
        (home / "solver.f90").write_text(_SOLVER.format(uses=uses, calls=calls))
    (folder / "rmacheck.toml").touch()  # which marks the project's top
    return folder / "solver_0" / "field_0_0.f90"


def _module(name: str, halos: str) -> str:
    numbers = range(_KERNELS_IN_A_MODULE)
    calls = "".join(f"    call relax_{name}_{number}(u, n)\n" for number in numbers[:2])
    kernels = "".join(_KERNEL.format(name=f"{name}_{number}", number=number) for number in numbers)
    return _MODULE.format(name=name, halos=halos, calls=calls, kernels=kernels)
