"""Turns call paths into sites, on the machine that has the binaries and the sources."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from rmacheck.api.calls import CALLS
from rmacheck.model.location import LIBRARY, Location
from rmacheck.trace.format import Language, Sight
from rmacheck.trace.records import CallPath, RecordFile
from rmacheck.trace.symbols.binaries import Frame, frames_at, lacks_runtime, uninstrumented_units
from rmacheck.trace.symbols.fortran_lines import is_misplaced, recover_line
from rmacheck.trace.symbols.source import Source
from rmacheck.trace.symbols.versions import UNQUOTED, Versions, binary_digest, is_newer, is_replaced, source_digest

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
    uninstrumented: str = ""  # a file on the way to an RMA call, in a program of which other parts are


@dataclass(slots=True)
class Loaded:
    """What the ranks knew of their code."""

    fingerprints: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    instrumented: set[str] = field(default_factory=set)  # Python sources
    is_instrumented: bool = False  # some compiled code

    @classmethod
    def by(cls, files: Iterable[RecordFile]) -> Loaded:
        loaded = cls()
        for file in files:
            loaded.is_instrumented = loaded.is_instrumented or Language.NATIVE in file.languages_seen()
            for path, fingerprint, sight in {load for loads in file.loads.values() for load in loads}:
                loaded.fingerprints[path].add(fingerprint)
                if sight == Sight.INSTRUMENTED:
                    loaded.instrumented.add(path)
        return loaded


class _Step(NamedTuple):
    frame: Frame
    binary: str
    return_address: int


def resolve(uses: Collection[Use], loaded: Loaded, versions: Versions) -> dict[Use, Place]:
    """It adds the files that the places name to `versions`."""
    resolver = _Resolver(uses, loaded, versions)
    return {use: resolver.place(use) for use in uses}


def is_through_binding(path: CallPath) -> bool:
    """Whether the call's arguments are a binding's copies of the user's."""
    return path.language == Language.NATIVE and any(_BINDING.search(binary) for binary, _ in path.frames[:1])


def _program_frames(path: CallPath) -> Iterator[tuple[str, int]]:
    for binary, offset in path.frames if path.language == Language.NATIVE else ():
        if binary and offset > 0 and not _BINDING.search(binary) and not _RUNTIME.search(binary):
            yield binary, offset


class _Resolver:
    def __init__(self, uses: Collection[Use], loaded: Loaded, versions: Versions) -> None:
        self._loaded, self._versions = loaded, versions
        self._source = cache(lambda path, is_python: Source(path, is_python, path in versions.stale))
        self._recover_line = cache(recover_line)
        self._units, self._lacks_runtime = cache(uninstrumented_units), cache(lacks_runtime)
        addresses = defaultdict(set)
        for use in uses:
            for binary, offset in _program_frames(use.path):
                addresses[binary].add(offset - 1)  # the call stands before the address that it returns to
        replaced = {binary for binary in addresses if is_replaced(binary, loaded.fingerprints[binary])}
        self._frames = {binary: frames_at(binary, each, binary in replaced) for binary, each in addresses.items()}
        versions.stale |= dict.fromkeys(replaced, "has changed since it ran, so its lines are not known; trace again")
        self._note_versions(uses)

    def place(self, use: Use) -> Place:
        place = self._place(use)
        first = next(self._steps(use.path), None)
        if first and first.binary and not first.frame.line and place.locations and place.locations[0].line:
            place = place._replace(texts={**place.texts, LIBRARY: os.path.basename(first.binary)})
        if self._loaded.is_instrumented and use.call in CALLS and CALLS[use.call].is_rma:
            return place._replace(uninstrumented=next(self._uninstrumented(use.path), ""))
        return place

    def _uninstrumented(self, path: CallPath) -> Iterator[str]:
        for index, (frame, binary, _) in enumerate(self._steps(path)):
            if binary and frame.line and os.path.basename(frame.path) in self._units(binary):
                yield frame.path
            elif binary and index == 0 and self._lacks_runtime(binary):
                yield binary

    def _note_versions(self, uses: Collection[Use]) -> None:
        versions = self._versions
        builds: dict[tuple[str, str], set[tuple[str, int]]] = defaultdict(set)  # the calls, by source and binary
        for use in uses:
            steps = list(self._steps(use.path))
            for step in (step for step in self._own(steps) if step.frame.line):
                calls = builds[step.frame.path, step.binary]
                if step is steps[0] and use.call in CALLS:
                    calls.add((use.call, step.frame.line))
        for (path, binary), calls in sorted(builds.items()):
            if path not in versions.sources and (digest := source_digest(path)):
                versions.sources[path] = digest
            if binary:
                versions.built_into.setdefault(path, binary)
            if binary and binary not in versions.binaries:
                versions.binaries[binary] = binary_digest(binary)
            built = f"since {os.path.basename(binary)} was built"
            if not binary and is_replaced(path, self._loaded.fingerprints[path]):
                versions.stale[path] = f"has changed since the job read it, {UNQUOTED}"
            elif binary and is_newer(path, binary) and _has_calls_in_place(Source(path, False), calls):
                versions.doubts[path] = f"may have changed {built}, going by its date; rebuild"
            elif binary and is_newer(path, binary):
                versions.stale[path] = f"has changed {built}, {UNQUOTED}; rebuild"

    def _own(self, steps: list[_Step]) -> list[_Step]:
        """An installed package that makes RMA calls is instrumented, and counts as the user's."""
        users = [step for step in steps if _is_users(step.frame) or step.frame.path in self._loaded.instrumented]
        return (
            [step for step in users if step.frame.path in self._loaded.instrumented or os.path.exists(step.frame.path)]
            or users
            or [step for step in steps if step.frame.line]
            or steps
        )

    def _place(self, use: Use) -> Place:
        is_python = use.path.language == Language.PYTHON
        steps = list(self._steps(use.path))
        if not (own := self._own(steps)):
            return Place((), use.call, {})
        locations = [self._location(step.frame, is_python) for step in own]
        (path, line, _), binary, return_address = own[0]
        if line and not use.call:
            statement = self._source(path, is_python).statement(locations[0].line).strip()
            return Place(tuple(locations), "", {"statement": statement} if statement else {})
        if not line or use.call not in CALLS:
            return Place(tuple(locations), use.call, {})
        source, line = self._source(path, is_python), locations[0].line
        if own[0] is steps[0] and path not in self._versions.stale and is_misplaced(source, line):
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


def _has_calls_in_place(source: Source, calls: Collection[tuple[str, int]]) -> bool:
    """A checkout or a copy gives a source a new date too."""
    found = [source.has_call(call, line) for call, line in calls if not is_misplaced(source, line)]
    return bool(found) and all(found)


def _is_users(frame: Frame) -> bool:
    return frame.line > 0 and not frame.path.startswith("<frozen") and not _INSTALLED.search(frame.path)
