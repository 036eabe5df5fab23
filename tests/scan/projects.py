"""Generates a right program of many files, beside a faulty one, and edits of one file that each bring a fault.

The program opens an epoch and, through a chain of callers without RMA, puts to a place that is the sum of a constant,
a callee's result and what each caller adds. Each of these numbers is 0, and has a file of its own.
"""

from dataclasses import dataclass
from string import Template

_C = {
    "$dir/limits_$tag.h": '#pragma once\n#include "base_$tag.def"\n#define OFFSET ($constant + BASE)\n',
    "$dir/base_$tag.def": "#define BASE $included\n",
    "$dir/shift.c": "int shift_$tag(void) { return $callee; }\n",
    "$dir/step0.c": """\
#include <mpi.h>
#include "limits_$tag.h"
int shift_$tag(void);
void step0_$tag(int *data, int at, MPI_Win win) {
    MPI_Put(data, 1, MPI_INT, 1, at + OFFSET + shift_$tag() + $wrapper, 1, MPI_INT, win);
}
""",
    "$dir/step$this.c": """\
#include <mpi.h>
void step${below}_$tag(int *data, int at, MPI_Win win);
void step${this}_$tag(int *data, int at, MPI_Win win) { step${below}_$tag(data, at + $caller, win); }
""",
    "$dir/main.c": """\
#include <mpi.h>
void step${top}_$tag(int *data, int at, MPI_Win win);
int main(void) {
    int rank, data = 1, *cells;
    MPI_Win win;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(4 * $cells, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    MPI_Win_fence(0, win);
    if (rank == 0) step${top}_$tag(&data, $main, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
""",
}
_CXX = {name + "pp" * name.endswith(".c"): text for name, text in _C.items()} | {
    "$dir/limits_$tag.h": """\
#pragma once
#include "base_$tag.def"
namespace limits { constexpr int offset = $constant + BASE; }
struct Shift_$tag { static int get(); };
""",
    "$dir/shift.cpp": '#include "limits_$tag.h"\nint Shift_$tag::get() { return $callee; }\n',
    "$dir/step0.cpp": _C["$dir/step0.c"].replace("OFFSET + shift_$tag()", "limits::offset + Shift_$tag::get()"),
}
_FORTRAN = {
    "$dir/limits.f90": """\
module limits
  include 'base_$tag.inc'
  integer, parameter :: offset = base + $constant
end module
""",
    "$dir/base_$tag.inc": "integer, parameter :: base = $included\n",
    "$dir/shift.f90": "integer function shift_$tag()\n  shift_$tag = $callee\nend function\n",
    "$dir/step0.f90": """\
subroutine step0_$tag(data, at, win)
  use mpi
  use limits
  integer :: data, at, win, e
  integer, external :: shift_$tag
  integer(MPI_ADDRESS_KIND) :: place
  place = at + offset + shift_$tag() + $wrapper
  call MPI_Put(data, 1, MPI_INTEGER, 1, place, 1, MPI_INTEGER, win, e)
end subroutine
""",
    "$dir/step$this.f90": """\
subroutine step${this}_$tag(data, at, win)
  integer :: data, at, win
  call step${below}_$tag(data, at + $caller, win)
end subroutine
""",
    "$dir/main.f90": """\
program main
  use mpi
  integer :: rank, data, cells($cells), win, e
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Win_create(cells, 4_8 * $cells, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
  call MPI_Win_fence(0, win, e)
  if (rank == 0) call step${top}_$tag(data, $main, win)
  call MPI_Win_fence(0, win, e)
  call MPI_Win_free(win, e)
  call MPI_Finalize(e)
end program
""",
}
_PYTHON = {
    "$dir/config/limits.py": "from . import BASE\nOFFSET = BASE + $constant\n",
    "$dir/config/__init__.py": "BASE = $included\n",
    "$dir/shift.py": "def shift():\n    return $callee\n",
    "$dir/step0.py": """\
from mpi4py import MPI
from config import limits
import shift
def step(data, at, win):
    win.Put(data, 1, at + limits.OFFSET + shift.shift() + $wrapper)
""",
    "$dir/step$this.py": "import step$below\ndef step(data, at, win):\n    step$below.step(data, at + $caller, win)\n",
    "$dir/main.py": """\
from mpi4py import MPI
from step$top import step
data, win = bytearray(4), MPI.Win.Allocate(4 * $cells, 4, comm=MPI.COMM_WORLD)
win.Fence()
if MPI.COMM_WORLD.rank == 0:
    step(data, $main, win)
win.Fence()
win.Free()
""",
}
LANGUAGES = {"c": _C, "c++": _CXX, "fortran": _FORTRAN, "python": _PYTHON}
_NUMBERS = ("constant", "included", "callee", "wrapper", "caller", "main")


@dataclass
class Project:
    language: str
    depth: int
    cells: int

    def render(self, **numbers):
        return self._program("app", "a", numbers) | self._program("unrelated", "b", {"main": self.cells})

    def _program(self, folder, tag, numbers):
        values = (
            dict.fromkeys(_NUMBERS, 0) | numbers | {"dir": folder, "tag": tag, "top": self.depth, "cells": self.cells}
        )
        return {
            Template(name).substitute(values, this=level): Template(text).substitute(
                values, this=level, below=level - 1
            )
            for name, text in LANGUAGES[self.language].items()
            for level in range(1, self.depth + 1)
        }


def generate(language, chance):
    return Project(language, depth=chance.randint(1, 5), cells=chance.randint(1, 9))


def edits(project, chance):
    """For each kind of file, the path and new text of one that now sends the Put past the window's end."""
    right = project.render()
    for number in _NUMBERS:
        wrong = project.render(**{number: project.cells + chance.randrange(3)})
        yield chance.choice([(path, text) for path, text in wrong.items() if text != right[path]])
