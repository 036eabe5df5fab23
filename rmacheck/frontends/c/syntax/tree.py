"""One run of libclang's parser over a file."""

from __future__ import annotations

import multiprocessing
import os
import re
import signal
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_uint, c_void_p
from functools import cached_property
from typing import NamedTuple

from rmacheck.frontends.c.syntax import native
from rmacheck.frontends.c.syntax.native import clang, take_text
from rmacheck.frontends.c.syntax.nodes import Node, Position
from rmacheck.frontends.c.syntax.types import LEAST_DOUBTED, CType
from rmacheck.frontends.c.text import SourceText
from rmacheck.frontends.sources import UnreadableError

MAX_PARSE_SECONDS = 30.0  # of processor time

_KEEP_GOING = 0x200
_DETAILED_PREPROCESSING = 0x1  # which records what `#if` skips
_ERROR = 3
_IN_MACRO = 1 << 31  # the bit of a place that a macro made
# Asked for local declarations only, libclang lists instantiated function bodies too, which it otherwise hides.
_INDEX = clang.createIndex(1, 0)


@contextmanager
def _time_limit() -> Iterator[None]:
    """libclang cannot be interrupted, so the timer's signal ends the whole process, if that is only a worker."""
    if multiprocessing.parent_process() is None:
        yield
        return
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_PARSE_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


class Complaint(NamedTuple):
    message: str
    position: Position


class Tree:
    """Its nodes and types keep it alive."""

    def __init__(
        self, arguments: Sequence[str], files: Mapping[SourceText, str], open_text: Callable[[str], SourceText | None]
    ) -> None:
        """Parse the first of `files`. Their texts stand in for what the disk holds, and `open_text` reads any other."""
        self.main = next(iter(files))  # the file whose code is wanted
        self.arguments = arguments
        self.is_cxx = "-xc++" in arguments
        self.may_catch = self.is_cxx and any("catch" in source.words for source in files)
        self.files = {os.path.normpath(source.path): source for source in files}
        self.types: dict[int | None, CType] = {}
        self.declarations: dict[int, Node] = {}
        self.libraries: set[str] = set()  # those with names of their own that are declared
        self.is_patched = False  # something was made up for this parse
        self.has_unknown_bound: Callable[[Node], bool] | None = None  # of a declared array, if any may have one
        self.made_up_uses: list[tuple[str, Position]] = []  # of the missing names that were declared for this parse
        self.empty_includes: list[tuple[SourceText, int, str]] = []  # each with why nothing was read for it
        self._open_text = open_text
        self._sources: dict[int | None, SourceText | None] = {None: None}
        self._latest = self.main, 0  # a file, and the number of its first byte
        self._positions: dict[int, Position] = {}
        self._file, self._line, self._column = c_void_p(), c_uint(), c_uint()
        self._outputs = byref(self._file), byref(self._line), byref(self._column), None

        contents = [(os.fsencode(source.path), text.encode()) for source, text in files.items()]
        unsaved = (native.UnsavedFile * len(files))(
            *(native.UnsavedFile(path, data, len(data)) for path, data in contents)
        )
        words = (c_char_p * len(arguments))(*map(os.fsencode, arguments))
        self._unit = c_void_p()
        # The record makes a node of each macro, the compiler's own hundreds included.
        may_skip = any(source.has_conditions or source.hides_includes for source in files)
        options = _KEEP_GOING | (_DETAILED_PREPROCESSING if may_skip else 0)
        with _time_limit():
            has_failed = clang.parseTranslationUnit2(
                _INDEX, contents[0][0], words, len(words), unsaved, len(unsaved), options, byref(self._unit)
            )
        if has_failed:
            raise UnreadableError("libclang failed on this file")
        weakref.finalize(self, clang.disposeTranslationUnit, self._unit).atexit = False

    @cached_property
    def root(self) -> Node:
        return Node(clang.getTranslationUnitCursor(self._unit), self)

    @cached_property
    def errors(self) -> list[Complaint]:
        errors = []
        for index in range(clang.getNumDiagnostics(self._unit)):
            diagnostic = clang.getDiagnostic(self._unit, index)
            if clang.getDiagnosticSeverity(diagnostic) >= _ERROR:
                place = clang.getDiagnosticLocation(diagnostic)
                position = self.position(place) or Position(self.main, 0)
                errors.append(Complaint(take_text(clang.getDiagnosticSpelling(diagnostic)), position))
            clang.disposeDiagnostic(diagnostic)
        return errors

    @cached_property
    def _inactive(self) -> dict[SourceText, list[range]]:
        stretches: dict[SourceText, list[range]] = {}
        skipped = clang.getAllSkippedRanges(self._unit)
        for extent in skipped.contents.ranges[: skipped.contents.count]:
            start, end = self.position(clang.getRangeStart(extent)), self.position(clang.getRangeEnd(extent))
            if start and end:
                stretches.setdefault(start.source, []).append(range(start.offset, end.offset))
        clang.disposeSourceRangeList(skipped)
        return stretches

    @property
    def missing_names(self) -> set[str]:
        """Those that the wanted file uses, or that its errors are about."""
        quoted = ((name, at) for message, at in self.errors for name in re.findall(r"'(?:struct )?(\w+)'", message))
        return {name for name, position in (*quoted, *self.made_up_uses) if position.source is self.main}

    def believed(self, number: int) -> int | None:
        """None for a number that may follow from one that was made up."""
        return None if self.is_patched and abs(number) >= LEAST_DOUBTED else number

    def has_read(self, source: SourceText) -> bool:
        file = clang.getFile(self._unit, os.fsencode(source.path))
        return bool(file and clang.getLocationForOffset(self._unit, file, 0).position)

    def inactive(self, source: SourceText) -> Sequence[range]:
        """The stretches of a file that `#if` left out."""
        return self._inactive.get(source, ())

    def position(self, place: native.Place) -> Position | None:
        """Where the user sees a token: in a macro's argument, or else where the macro is used."""
        clang.getFileLocation(place, *self._outputs)
        file = self._file.value
        if file not in self._sources:
            path = os.path.normpath(take_text(clang.getFileName(file)))
            self._sources[file] = self.files.get(path) or self._open_text(path)
        if (source := self._sources[file]) is None:
            return None
        offset = source.offset(self._line.value, self._column.value)
        if place.position < _IN_MACRO and source.text.isascii() and source.path in self.files:
            self._latest = source, place.position - offset
        self._positions[place.position] = position = Position(source, offset)
        return position

    def known_position(self, number: int) -> Position | None:
        """As `position`, where that needs no native call: clang numbers the bytes of a file in a row."""
        source, first = self._latest
        if first and 0 <= number - first < len(source.text):
            return Position(source, number - first)
        return self._positions.get(number)

    def spelled_position(self, place: native.Place) -> Position | None:
        """Where a token is written, which may be in a macro's definition. Only the tokenizer tells."""
        tokens, count = POINTER(native.Token)(), c_uint()
        clang.tokenize(self._unit, clang.getRange(place, place), byref(tokens), byref(count))
        position = self.position(clang.getTokenLocation(self._unit, tokens[0])) if count.value else None
        clang.disposeTokens(self._unit, tokens, count)
        return position
