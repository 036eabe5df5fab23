"""What ten times as much of one thing costs a scan. Each input ends in a fault, which must be found."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from benchmarks.rows import Bench, Cost, Row, fastest, measure

_PLANTED = "planted"  # in a comment on the line of the fault

_C = """\
#include <mpi.h>

int option(int number);

int main(int argc, char **argv)
{{
    int rank, *cells, value = 1;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate({size} * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    if (rank == 0) {{
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
{body}
        MPI_Win_unlock(1, win);
        MPI_Put(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, win); /* planted */
    }}
    MPI_Win_free(&win);
    return MPI_Finalize();
}}
"""
_FORTRAN = """\
program main
  use mpi_f08
  implicit none
  integer :: rank
  integer, asynchronous :: cells({size}), value
  type(MPI_Win) :: win
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Win_create(cells, 4_MPI_ADDRESS_KIND * {size}, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
  value = 1
  if (rank == 0) then
    call MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win)
{body}
    call MPI_Win_unlock(1, win)
    call MPI_Put(value, 1, MPI_INTEGER, 1, 0_MPI_ADDRESS_KIND, 1, MPI_INTEGER, win) ! planted
  end if
  call MPI_Win_free(win)
  call MPI_Finalize()
end program
"""
_PYTHON = """\
import numpy as np
from mpi4py import MPI

win = MPI.Win.Allocate({size} * 8, 8, comm=MPI.COMM_WORLD)
value = np.ones(1)
if MPI.COMM_WORLD.rank == 0:
    win.Lock(1)
{body}
    win.Unlock(1)
    win.Put(value, 1, (0, 1, MPI.DOUBLE))  # planted
win.Free()
"""
_C_PUT = "MPI_Put(&value, 1, MPI_INT, 1, {}, 1, MPI_INT, win);"
_FORTRAN_PUT = "call MPI_Put(value, 1, MPI_INTEGER, 1, {}_MPI_ADDRESS_KIND, 1, MPI_INTEGER, win)"


def _lines(line: str) -> Callable[[int], str]:
    return lambda size: "\n".join(f"    {line.format(number)}" for number in range(size))


def _dictionary(size: int) -> str:
    entries = "".join(f'        "field {number}": {number},\n' for number in range(size))
    return f'    slots = {{\n{entries}    }}\n    win.Put(value, 1, (slots["field {size - 1}"], 1, MPI.DOUBLE))'


@dataclass(frozen=True, slots=True)
class Input:
    name: str  # of its file
    size: int
    frame: str
    body: Callable[[int], str]
    has_race: bool = False  # besides the planted fault

    def text(self, size: int) -> str:
        return self.frame.format(size=size, body=self.body(size))


INPUTS = (
    Input("branches.c", 400, _C, _lines("if (option({0})) " + _C_PUT.format("{0}"))),
    Input("racing_puts.c", 500, _C, _lines(_C_PUT.format(0)), has_race=True),
    Input("racing_puts.f90", 500, _FORTRAN, _lines(_FORTRAN_PUT.format(0)), has_race=True),
    Input("unknown_puts.c", 500, _C, _lines(_C_PUT.format("option({})"))),
    Input("offset_puts.c", 5000, _C, _lines(_C_PUT.format("argc - 1 + {}"))),
    Input("flushed_puts.c", 500, _C, _lines(_C_PUT.format(0) + " MPI_Win_flush(1, win);")),
    Input("many_puts.c", 5000, _C, _lines(_C_PUT)),
    Input("many_puts.f90", 5000, _FORTRAN, _lines(_FORTRAN_PUT)),
    Input("many_puts.py", 5000, _PYTHON, _lines("win.Put(value, 1, ({}, 1, MPI.DOUBLE))")),
    Input("dictionary.py", 2000, _PYTHON, _dictionary),
)


def rows(bench: Bench) -> Iterator[Row]:
    for each in INPUTS:
        if bench.wants(each.name):
            tenth = fastest(partial(_scan, bench, each, each.size // 10), 2)
            whole = _scan(bench, each, each.size)
            flaw = _flaw(each, each.size, whole) or _flaw(each, each.size // 10, tenth)
            yield Row(f"{each.name}, {each.size:,} / a tenth", whole.seconds, "s", 12, tenth.seconds, flaw=flaw)


def _scan(bench: Bench, source: Input, size: int) -> Cost:
    path = bench.scratch / f"{source.name}-{size}" / source.name
    path.parent.mkdir(exist_ok=True)
    path.write_text(source.text(size))
    path.with_name("rmacheck.toml").touch()  # which marks the project's top
    return measure([*bench.rmacheck, "scan", "--no-cache", "--output-format=json", path], statuses=(0, 1, 2))


def _flaw(source: Input, size: int, cost: Cost) -> str:
    findings = json.loads(cost.output or '{"findings": []}')["findings"]
    line = source.text(size).partition(_PLANTED)[0].count("\n") + 1
    if not any(found["rule"] == "no-sync" and found["line"] == line for found in findings):
        return f"the planted fault is not found among {size:,}"
    if source.has_race != any(found["rule"] == "window-race" for found in findings):
        return f"the race is {'not found' if source.has_race else 'false'} among {size:,}"
    most = 1 + size * source.has_race  # each call that races takes a repair of its own
    return f"{len(findings):,} findings among {size:,}" if len(findings) > most else ""
