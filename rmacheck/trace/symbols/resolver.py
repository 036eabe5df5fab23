"""Turns call paths into sites, on the machine that has the binaries and the sources."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from typing import NamedTuple

from rmacheck.api.calls import CALLS
from rmacheck.model.location import Location
from rmacheck.trace.format import Language
from rmacheck.trace.records import CallPath
from rmacheck.trace.symbols.binaries import Frame, frames_at
from rmacheck.trace.symbols.fortran_lines import is_misplaced, recover_line
from rmacheck.trace.symbols.source import Source

_BINDING = re.compile(r"/lib(mpi|mpich|mpifort|mpichfort|mpicxx|mpichcxx|mpi_\w+)([.-][^/]*)?\.so[^/]*$")
_RUNTIME = re.compile(r"/(lib(c|pthread|stdc\+\+|gfortran|gomp|omp|python[\d.]*|rmacheck)[.-]|ld-|python[\d.]*$)[^/]*$")
_INSTALLED = re.compile(r"^/usr/(include|lib)|/include/c\+\+/|/(site|dist)-packages/|/lib/python[\d.]+/")
_ENTRY_POINTS = ("main", "MAIN__")


class Use(NamedTuple):
    call: str  # empty for any other statement
    path: CallPath


class Place(NamedTuple):
    locations: tuple[Location, ...]  # the user's own line, then its callers; none if the program had no frame
    written_as: str  # the call's name in messages
    texts: dict[str, str]


class _Step(NamedTuple):
    frame: Frame
    binary: str
    return_address: int


def resolve(uses: Collection[Use]) -> dict[Use, Place]:
    addresses = defaultdict(set)
    for use in uses:
        for binary, offset in _program_frames(use.path):
            addresses[binary].add(offset - 1)  # the call stands before the address that it returns to
    resolver = _Resolver({binary: frames_at(binary, offsets) for binary, offsets in addresses.items()})
    return {use: resolver.place(use) for use in uses}


def is_through_binding(path: CallPath) -> bool:
    """Whether the call's arguments are a binding's copies of the user's."""
    return path.language == Language.NATIVE and any(_BINDING.search(binary) for binary, _ in path.frames[:1])


def _program_frames(path: CallPath) -> Iterator[tuple[str, int]]:
    for binary, offset in path.frames if path.language == Language.NATIVE else ():
        if binary and offset > 0 and not _BINDING.search(binary) and not _RUNTIME.search(binary):
            yield binary, offset


class _Resolver:
    def __init__(self, frames: dict[str, dict[int, list[Frame]]]) -> None:
        self._frames = frames
        self._source = cache(Source)
        self._recover_line = cache(recover_line)

    def place(self, use: Use) -> Place:
        is_python = use.path.language == Language.PYTHON
        steps = list(self._steps(use.path))
        own = (
            [step for step in steps if _is_users(step.frame) and os.path.exists(step.frame.path)]
            or [step for step in steps if _is_users(step.frame)]
            or [step for step in steps if step.frame.line]
            or steps
        )
        if not own:
            return Place((), use.call, {})
        locations = [self._location(step.frame, is_python) for step in own]
        (path, line, _), binary, return_address = own[0]
        if line and not use.call:
            statement = self._source(path, is_python).statement(locations[0].line).strip()
            return Place(tuple(locations), "", {"statement": statement} if statement else {})
        if not line or use.call not in CALLS:
            return Place(tuple(locations), use.call, {})
        source, line = self._source(path, is_python), locations[0].line
        if own[0] is steps[0] and is_misplaced(source, line):
            line = self._recover_line(source, binary, return_address, use.call) or line
        locations[0] = Location(path, line)
        return Place(tuple(locations), source.written_as(use.call, line), source.texts(use.call, line))

    def _steps(self, path: CallPath) -> Iterator[_Step]:
        if path.language == Language.PYTHON:
            yield from (_Step(Frame(name, max(line, 0), ""), "", 0) for name, line in path.frames)
        for binary, offset in _program_frames(path):
            for frame in self._frames[binary][offset - 1]:
                yield _Step(frame, binary, offset)
                if frame.function in _ENTRY_POINTS:
                    return

    def _location(self, frame: Frame, is_python: bool) -> Location:
        if not frame.line:
            return Location(frame.path, 0, function=frame.function)
        return Location(frame.path, self._source(frame.path, is_python).first_line(frame.line))


def _is_users(frame: Frame) -> bool:
    return frame.line > 0 and not frame.path.startswith("<frozen") and not _INSTALLED.search(frame.path)
