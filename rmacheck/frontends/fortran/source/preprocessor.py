"""Follows cpp directives and `include` lines."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache

from rmacheck.api.dialects.known import FORTRAN_MODULES
from rmacheck.frontends.cpp.conditions import OPENING, SIDES, Condition, read
from rmacheck.frontends.cpp.guards import Guards
from rmacheck.frontends.cpp.macros import Expansion, UnfinishedCallError, define, defined_by, names_in
from rmacheck.frontends.fortran.source.lines import Line
from rmacheck.frontends.sources import UnreadableError

MAX_INCLUDE_DEPTH = 32
MAX_INCLUDES = 10_000
MAX_LINES = 2_000_000
UNSEEN_INCLUDE = "unseen_include"  # the statement that stands for a file that was not found
NOT_FOUND = "the included file was not found, so its names and statements are missing; name its folder with -I"

_INCLUDE = re.compile(r"""[ \t]*#?[ \t]*include[ \t]*['"<]([^'">\n]+)['">]""", re.IGNORECASE)
_DIRECTIVE = re.compile(r"(?! {5}#)\s*#\s*(\w*)(.*)")
_C_COMMENT = re.compile(r"/\*.+?\*/")
_CODE = re.compile(r"""(?:[^!'"]+|'[^']*'|"[^"]*")*""")
# These are never read, so that results do not depend on the MPI at hand.
_PREDEFINED = {"__FILE__": "'file'", "__LINE__": "1", "__DATE__": "'date'", "__TIME__": "'time'"}


def included_name(text: str) -> str | None:
    """The file that a line includes, unless it is MPI's."""
    match = _INCLUDE.match(text.replace("#:", "#", 1))
    return match[1] if match and os.path.basename(match[1]).lower() not in FORTRAN_MODULES else None


def directives(lines: list[Line]) -> Iterator[tuple[Line, str | None, str]]:
    """Each line with its directive's keyword and argument, or with None and its text. C comments are left out."""
    remaining = iter(lines)
    for line in remaining:
        if "/*" in line.text and line.text.lstrip().startswith("/*"):
            while "*/" not in line.text and (following := next(remaining, None)):
                line = following
            line = line._replace(text=line.text.partition("*/")[2])
        if "#" not in line.text or not (match := _DIRECTIVE.match(line.text)):
            yield line, None, line.text
            continue
        argument, spanned = match[2].rstrip(), [(line.path, line.number)]
        while argument.endswith("\\") and (following := next(remaining, None)):
            argument = argument[:-1] + following.text.rstrip()
            spanned.append((following.path, following.number))
        yield Line(line.text, line.path, line.number, tuple(spanned)), match[1], _C_COMMENT.sub(" ", argument).strip()


def guards_of(lines: list[Line], places: Collection[tuple[str, int]]) -> Iterator[tuple[Line, Condition]]:
    """The lines that have these paths and numbers, each with the condition under which it is compiled."""
    guards = Guards()
    for line, keyword, text in directives(lines):
        if keyword:
            guards.follow(keyword, text)
        if any(place in places for place in ((line.path, line.number), *line.macros)):
            yield line, guards.current


class Preprocessor:
    """Reads one file. `include` gives the lines of a named file, as seen from another."""

    def __init__(
        self, defines: Mapping[str, str], include: Callable[[str, str], list[Line] | None], is_fixed: bool
    ) -> None:
        self._macros = defined_by({**_PREDEFINED, **defines})
        self._is_traditional = True
        self._include = include
        self._is_fixed = is_fixed
        self._line_count = 0
        self._include_count = 0
        self._expand = cache(self._expansion)  # checks of a status come again and again

    def run(self, lines: list[Line], depth: int = 0) -> Iterator[Line]:
        self._line_count += len(lines)
        self._include_count += depth > 0
        if depth > MAX_INCLUDE_DEPTH:
            raise UnreadableError(f"its includes nest more than {MAX_INCLUDE_DEPTH} deep")
        if self._include_count > MAX_INCLUDES or self._line_count > MAX_LINES:
            raise UnreadableError(f"it includes more than {MAX_INCLUDES:,} files or {MAX_LINES:,} lines")
        taken: list[bool] = []  # for each open `#if`, whether no further side may be entered
        inactive_from: int | None = None  # the depth of the outermost side that is being passed over
        unfinished: Line | None = None
        for line, keyword, text in directives(lines):
            if keyword is None and (inactive_from is not None or (not unfinished and self._is_plain(text))):
                if inactive_from is None:
                    yield line
                continue
            if keyword in OPENING:
                taken.append(inactive_from is not None)
            if keyword in SIDES and taken:
                if not taken[-1] and read(keyword, text, self._macros).value({}):
                    taken[-1], inactive_from = True, None
                elif inactive_from is None:
                    inactive_from = len(taken)
            elif keyword == "endif" and taken:
                inactive_from = None if inactive_from == len(taken) else inactive_from
                taken.pop()
            elif inactive_from is not None:
                continue
            elif keyword == "define":
                self._macros |= define(text, line.macros)
                self._expand.cache_clear()
                self._is_traditional &= "##" not in text  # such code is written for a standard preprocessor
            elif keyword == "undef":
                self._macros.pop(text, None)
                self._expand.cache_clear()
            elif included := _INCLUDE.match(line.text):
                yield from self._included(included[1], line, depth)
            elif keyword is None:
                line = self._joined(unfinished, line) if unfinished else line
                try:
                    yield self._expanded(line)
                    unfinished = None
                except UnfinishedCallError:
                    unfinished = line

    def _is_plain(self, text: str) -> bool:
        """A quick test that most lines pass, which then stay as they are."""
        return self._macros.keys().isdisjoint(names_in(text)) and "/*" not in text and "include" not in text.lower()

    def _included(self, name: str, line: Line, depth: int) -> Iterator[Line]:
        if module := FORTRAN_MODULES.get(os.path.basename(name).lower()):
            yield line._replace(text=f"      use {module}")
        elif (lines := self._include(name, line.path)) is not None:
            yield from self.run(lines, depth + 1)
        else:
            yield line._replace(text=f"      {UNSEEN_INCLUDE}")

    def _expanded(self, line: Line) -> Line:
        if self._is_fixed and line.text[:1] in ("c", "C", "*"):
            return line
        code = _C_COMMENT.sub(" ", _code(line.text)) if "/*" in line.text and "'" not in line.text else _code(line.text)
        made = self._expand(code)
        if not made.used and "/*" not in line.text:
            return line
        return line._replace(text=made.text, macros=tuple(place for macro in made.used for place in macro.written_at))

    def _expansion(self, code: str) -> Expansion:
        may_continue = code.rstrip().endswith("&")
        return Expansion(code, self._macros, is_traditional=self._is_traditional, may_continue=may_continue)

    @staticmethod
    def _joined(first: Line, second: Line) -> Line:
        if not (more := _code(second.text).strip()):
            return first
        return first._replace(text=_code(first.text).rstrip().removesuffix("&") + more.removeprefix("&"))


def _code(text: str) -> str:
    """A line without its comment."""
    match = _CODE.match(text) if "!" in text else None
    return match[0] if match and text.startswith("!", match.end()) else text
