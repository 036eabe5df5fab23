"""Writes a project that behaves like real ones, in C, Fortran or Python.

Programs reach a library of windows through many layers of callers and a pointer to a procedure. Most of the code
computes, and branches on data that no scan knows. A second library has no program. One program forgets its lock.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

PLANTED = "unguarded"  # the file whose Put has no epoch, for one of its callers

_LAYERS = 8
_KERNELS_IN_A_FILE = 40
_KERNELS_CALLED = 3  # by each layer
_FIELDS = 6  # the windows of a library


@dataclass(frozen=True, slots=True)
class Language:
    """Templates. A file is a `module`, which `use`s others and holds procedures."""

    suffix: str
    module: str
    use: str
    kernel: str
    call: str
    layer: str
    field: str
    unguarded: str
    program: str
    dispatch: str
    state: str = ""  # what a module declares for each field


C = Language(
    suffix="c",
    module="#include <mpi.h>\n#include <stdio.h>\n#include <stdlib.h>\n{uses}\n{state}{procedures}",
    use='#include "{name}.h"\n',
    kernel="""\
void {name}(double *u, int n)
{{
    double change = 0;
    for (int i = 1; i < n - 1; i++) {{
        if (u[i] > {number})
            u[i] = 0.5 * (u[i - 1] + u[i + 1]);
        else
            change += u[i] * u[i];
    }}
    if (change > 1e6)
        fprintf(stderr, "{name} diverges: %g\\n", change);
}}
""",
    call="    {name}(u, n);\n",
    layer="""\
void {name}(double *u, int n)
{{
{calls}    if (getenv("TRACE_{name}"))
        printf("{name}: %g\\n", u[0]);
    {callee}(u, n);
}}
""",
    state="static MPI_Win {name}_win;\nstatic double *{name}_cells;\n",
    field="""\
void {name}_open(double *u, int n)
{{
    MPI_Win_allocate(8 * sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &{name}_cells, &{name}_win);
}}
void {name}_exchange(double *u, int n)
{{
    int rank, size;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, (rank + 1) % size, 0, {name}_win);
    if (u[0] > 0)
        MPI_Put(u, 1, MPI_DOUBLE, (rank + 1) % size, 0, 1, MPI_DOUBLE, {name}_win);
    else
        MPI_Accumulate(u, 1, MPI_DOUBLE, (rank + 1) % size, 1, 1, MPI_DOUBLE, MPI_SUM, {name}_win);
    MPI_Win_unlock((rank + 1) % size, {name}_win);
}}
void {name}_close(double *u, int n)
{{
    MPI_Win_free(&{name}_win);
}}
""",
    unguarded="""\
void {name}(double *u, int n)
{{
    double *cells;
    MPI_Win win;
    MPI_Win_allocate(sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    if (n > 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Put(u, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, win);
    if (n > 1)
        MPI_Win_unlock(0, win);
    MPI_Win_free(&win);
}}
""",
    dispatch="""\
static void (*{name}_method)(double *, int) = {callee};
void {name}(double *u, int n)
{{
    {name}_method(u, n);
}}
""",
    program="""\
#include <mpi.h>
#include <stdlib.h>
{uses}
int main(int argc, char **argv)
{{
    int n = 64, steps = atoi(argv[1]);
    double *u = calloc(n, sizeof(double));
    MPI_Init(&argc, &argv);
{setup}    for (int step = 0; step < steps; step++)
        {step}(u, n);
    n = {last_count};
{teardown}    free(u);
    return MPI_Finalize();
}}
""",
)

_ARGUMENTS = "    integer, intent(in) :: n\n    real(8), intent(inout), asynchronous :: u(n)\n"
_SUBROUTINE = "  subroutine {name}(u, n)\n" + _ARGUMENTS
FORTRAN = Language(
    suffix="f90",
    module="module {name}\n  use mpi_f08\n{uses}  implicit none\n{state}contains\n{procedures}end module\n",
    use="  use {name}\n",
    kernel=_SUBROUTINE
    + """\
    real(8) :: change
    integer :: i
    change = 0
    do i = 2, n - 1
      if (u(i) > {number}) then
        u(i) = 0.5d0 * (u(i - 1) + u(i + 1))
      else
        change = change + u(i)**2
      end if
    end do
    if (change > 1.0d6) print *, '{name} diverges', change
  end subroutine
""",
    call="    call {name}(u, n)\n",
    layer=_SUBROUTINE
    + """\
{calls}    if (command_argument_count() > 2) print *, '{name}', u(1)
    call {callee}(u, n)
  end subroutine
""",
    state="  type(MPI_Win), private :: {name}_win\n  real(8), private, asynchronous :: {name}_cells(8)\n",
    field="  subroutine {name}_open(u, n)\n"
    + _ARGUMENTS
    + """\
    call MPI_Win_create({name}_cells, 64_MPI_ADDRESS_KIND, 8, MPI_INFO_NULL, MPI_COMM_WORLD, {name}_win)
  end subroutine
  subroutine {name}_exchange(u, n)
"""
    + _ARGUMENTS
    + """\
    integer :: rank, ranks, right
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    right = mod(rank + 1, ranks)
    call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, right, 0, {name}_win)
    if (u(1) > 0) then
      call MPI_Put(u, 1, MPI_REAL8, right, 0_MPI_ADDRESS_KIND, 1, MPI_REAL8, {name}_win)
    else
      call MPI_Accumulate(u, 1, MPI_REAL8, right, 1_MPI_ADDRESS_KIND, 1, MPI_REAL8, MPI_SUM, {name}_win)
    end if
    call MPI_Win_unlock(right, {name}_win)
  end subroutine
  subroutine {name}_close(u, n)
"""
    + _ARGUMENTS
    + "    call MPI_Win_free({name}_win)\n  end subroutine\n",
    unguarded=_SUBROUTINE
    + """\
    real(8), asynchronous :: cell
    type(MPI_Win) :: win
    call MPI_Win_create(cell, 8_MPI_ADDRESS_KIND, 8, MPI_INFO_NULL, MPI_COMM_WORLD, win)
    if (n > 1) call MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win)
    call MPI_Put(u, 1, MPI_REAL8, 0, 0_MPI_ADDRESS_KIND, 1, MPI_REAL8, win)
    if (n > 1) call MPI_Win_unlock(0, win)
    call MPI_Win_free(win)
  end subroutine
""",
    dispatch=_SUBROUTINE
    + """\
    procedure({callee}), pointer :: method
    method => {callee}
    call method(u, n)
  end subroutine
""",
    program="""\
program main
  use mpi_f08
{uses}  implicit none
  integer :: n, step, steps
  real(8), asynchronous :: u(64)
  n = 64
  call MPI_Init()
  read *, steps, u
{setup}  do step = 1, steps
    call {step}(u, n)
  end do
  n = {last_count}
{teardown}  call MPI_Finalize()
end program
""",
)

PYTHON = Language(
    suffix="py",
    module="import os\n\nfrom mpi4py import MPI\n{uses}\n{state}{procedures}",
    use="from {name} import {procedures}\n",
    kernel="""\
def {name}(u, n):
    change = 0.0
    for i in range(1, n - 1):
        if u[i] > {number}:
            u[i] = 0.5 * (u[i - 1] + u[i + 1])
        else:
            change += u[i] ** 2
    if change > 1e6:
        print("{name} diverges", change)
""",
    call="    {name}(u, n)\n",
    layer="""\
def {name}(u, n):
{calls}    if os.environ.get("TRACE_{name}"):
        print("{name}", u[0])
    {callee}(u, n)
""",
    state="{name}_win = None\n",
    field="""\
def {name}_open(u, n):
    global {name}_win
    {name}_win = MPI.Win.Allocate(64, 8, comm=MPI.COMM_WORLD)
def {name}_exchange(u, n):
    right = (MPI.COMM_WORLD.rank + 1) % MPI.COMM_WORLD.size
    {name}_win.Lock(right)
    if u[0] > 0:
        {name}_win.Put(u[:1], right)
    else:
        {name}_win.Accumulate(u[:1], right, (1, 1, MPI.DOUBLE))
    {name}_win.Unlock(right)
def {name}_close(u, n):
    {name}_win.Free()
""",
    unguarded="""\
def {name}(u, n):
    win = MPI.Win.Allocate(8, 8, comm=MPI.COMM_WORLD)
    if n > 1:
        win.Lock(0)
    win.Put(u[:1], 0)
    if n > 1:
        win.Unlock(0)
    win.Free()
""",
    dispatch="""\
{name}_methods = {{"default": {callee}}}
def {name}(u, n):
    {name}_methods["default"](u, n)
""",
    program="""\
import sys

import numpy as np
from mpi4py import MPI
{uses}
def main():
    n = 64
    u = np.random.rand(n)
{setup}    for step in range(int(sys.argv[1])):
        {step}(u, n)
    n = {last_count}
{teardown}
if __name__ == "__main__":
    main()
""",
)
LANGUAGES = {"C": C, "Fortran": FORTRAN, "Python": PYTHON}


class _Writer:
    def __init__(self, folder: Path, language: Language) -> None:
        self._folder, self._language = folder, language
        self._procedures: dict[str, list[str]] = {}  # by module

    def library(self, name: str) -> Path:
        fields = [f"{name}_{number}" for number in range(_FIELDS)]
        procedures = [f"{field}_{action}" for field in fields for action in ("open", "exchange", "close")]
        text = "".join(self._language.field.format(name=field) for field in fields)
        return self._module(name, procedures, text, state="".join(self._language.state.format(name=f) for f in fields))

    def report(self) -> None:
        self._module(PLANTED, ["report"], self._language.unguarded.format(name="report"))

    def application(self, name: str, field: str, is_faulty: bool) -> None:
        """Its layers lead from its program down to one window of the library `windows`."""
        language, callee, below = self._language, f"{name}_dispatch", f"{name}_methods"
        self._module(below, [callee], language.dispatch.format(name=callee, callee=f"{field}_exchange"), "windows")
        for depth in range(_LAYERS):
            module = f"{name}_layer_{depth}"
            kernels = [f"{module}_relax_{number}" for number in range(_KERNELS_IN_A_FILE)]
            text = "".join(language.kernel.format(name=each, number=number) for number, each in enumerate(kernels))
            text += language.layer.format(
                name=f"{module}_step", callee=callee, calls=self._calls(*kernels[:_KERNELS_CALLED])
            )
            callee = f"{module}_step"
            self._module(module, [callee], text, below)
            below = module
        text = language.program.format(
            uses=self._uses("windows", PLANTED, below),
            setup=self._calls(f"{field}_open"),
            step=callee,
            last_count=1 if is_faulty else 2,
            teardown=self._calls(f"{field}_close", "report"),
        )
        (self._folder / f"{name}.{language.suffix}").write_text(text)

    def _module(self, name: str, procedures: list[str], text: str, *used: str, state: str = "") -> Path:
        self._procedures[name] = procedures
        if self._language is C:
            (self._folder / f"{name}.h").write_text("".join(f"void {each}(double *u, int n);\n" for each in procedures))
        path = self._folder / f"{name}.{self._language.suffix}"
        path.write_text(self._language.module.format(name=name, uses=self._uses(*used), state=state, procedures=text))
        return path

    def _uses(self, *modules: str) -> str:
        use = self._language.use
        return "".join(use.format(name=name, procedures=", ".join(self._procedures[name])) for name in modules)

    def _calls(self, *procedures: str) -> str:
        return "".join(self._language.call.format(name=name) for name in procedures)


def write_project(folder: Path, language: Language, programs: int) -> Path:
    """Returns the file with the most window calls."""
    folder.mkdir()
    (folder / "rmacheck.toml").touch()  # which marks the project's top
    writer = _Writer(folder, language)
    library = writer.library("windows")
    writer.library("uncalled")
    writer.report()
    for number in range(programs):
        writer.application(f"app_{number}", f"windows_{number % _FIELDS}", is_faulty=number == programs - 1)
    return library
