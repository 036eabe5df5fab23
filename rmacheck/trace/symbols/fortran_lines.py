"""Recovers the lines that gfortran loses: it gives some calls that of their block's head or end, or line 1."""

from __future__ import annotations

import re
from itertools import islice

from rmacheck.trace.symbols.binaries import fortran_mpi_calls, frames_at, function_start
from rmacheck.trace.symbols.source import Source

_NO_ACTION = re.compile(
    r"^\s*($|end|contains|program|module|submodule|(use|else|do|select|case)\b)|\b(subroutine|function)\s|\bthen\s*$",
    re.IGNORECASE,
)


def is_misplaced(source: Source, line: int) -> bool:
    return source.is_fortran and (line == 1 or _NO_ACTION.search(source.statement(line)) is not None)


def recover_line(source: Source, binary: str, return_address: int, call: str) -> int | None:
    """Count calls of that name, in the code and in the text, from the last MPI call that has kept its line."""
    start = function_start(binary, return_address - 1)
    if start is None:
        return None
    earlier = fortran_mpi_calls(binary, start, return_address)[:-1]
    frames = frames_at(binary, [start, *(address for address, _ in earlier)])
    first, passed = frames[start][-1].line, 0
    for address, name in earlier:
        line = source.first_line(frames[address][-1].line)
        if not is_misplaced(source, line):
            first, passed = line + 1, 0
        elif name == call.lower():
            passed += 1
    candidates = list(islice(source.lines_calling(call, max(first, 1)), passed + 1))
    return source.first_line(candidates[-1]) if candidates else None
