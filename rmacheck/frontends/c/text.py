"""What can be read from a C or C++ file without parsing it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from rmacheck.api.dialects import BEFORE_MPI, OWN_CALL
from rmacheck.api.spellings import RMA_NAME_IN_C, find_call
from rmacheck.frontends.cpp.conditions import ALWAYS, OPENING, Condition
from rmacheck.frontends.cpp.configurations import is_impossible
from rmacheck.frontends.cpp.guards import Guards
from rmacheck.frontends.cpp.macros import names_in
from rmacheck.frontends.extracts import KEPT, continued
from rmacheck.model.location import Extract, Location

NAME = re.compile(r"[A-Za-z_]\w*")
ANY_LINE = "__line__"  # `prelude.h` declares it

_PROSE = re.compile(
    r"""//(?:\\\n|[^\n])*+
      | /\*.*?(?:\*/|\Z)
      | "(?<=R")(\w{0,16})\(.*?(?:\)\1"|\Z)
      | "(?:\\.|[^"\\\n])*+"
      | '(?<![0-9a-fA-F]')(?:\\.|[^'\\\n])*+'""",
    re.DOTALL | re.VERBOSE,
)
_DIRECTIVE = re.compile(r"^[ \t]*+#[ \t]*(\w*)((?:\\\n|[^\n])*+)", re.MULTILINE)
_HEADER_NAME = re.compile(r'\s*(?:"([^"\n]+)"|<([^>\n]+)>)')
_NAMING_MACRO = re.compile(r'\s*(\w+)[ \t]+"([^"\n]+)"')
_INCLUDE_TEST = re.compile(r"__has_include\s*\(" + _HEADER_NAME.pattern)
_HIDDEN_TEST = re.compile(r"__has_include(?:_next\s*\(|\s*\(\s*\w)")
_SPLICED_NAME = re.compile(r"\\\n(?<=\w..)\w", re.DOTALL)
_MPI_NAME = re.compile(r"MPI_\w+")
_OWN_CALL = re.compile(OWN_CALL)
_ALIAS = re.compile(rf"(#[ \t]*define[ \t]+)((?={OWN_CALL})\w+)(.*)")
PASTED_CALL = re.compile(r"MPI_(?:Win_)?\s*##\s*\w+\s*(?:[()]|$)", re.MULTILINE)  # it may be an RMA call
# For a build without MPI. It would clash with the type that is always declared.
_OWN_HANDLE = re.compile(r"(typedef [\w\s*]+|using )\bMPI(?=_(?:Comm|Win|Datatype|Op|Group|Info|Request)\s*[;=])")
_PASTING = re.compile(r"\w\s*##")  # not `, ##__VA_ARGS__`
_LINE = re.compile(r"__LINE__(?<!\w__LINE__)(?=[\s\\]*[,)])")
_PARENTHESIS = re.compile(r"[()]")
_OF_A_MESSAGE = re.compile(r'"|__(?:FILE|func|FUNCTION|PRETTY_FUNCTION)__')
_LONGEST_CALL = 1000  # characters
_COUNTING = re.compile(r"__LINE__|__COUNTER__|__builtin_LINE")
_OPENING = re.compile(r"[\s\\]*\(")
_DELIMITER = re.compile(r"[][(){},;]")
_DECLARING_WORD = re.compile(r"\b(?:(?:int|define)\s+|void[\s*]+)$")
_WINDOW_PARAMETER = re.compile(rf"\s*(?:const\s+)?{BEFORE_MPI}MPI_Win(?:[\s*]+\w*)?\s*")
_INCLUDE_GUARD = re.compile(r"if(?:ndef| ! ?defined)\W*(\w+).*\ndefine \1(?: 1| )?$")


class Directive(NamedTuple):
    word: str
    rest: str
    start: int
    end: int


class Include(NamedTuple):
    name: str
    is_quoted: bool


def blank(text: str) -> str:
    return " " * len(text)


class SourceText:
    """Offsets count characters, and are the same in `text`, `code` and `statements`."""

    def __init__(self, path: str, text: str, is_in_use: Callable[[str], bool] = bool) -> None:
        """`is_in_use` says whether the project uses a library, whose names might otherwise be its own."""
        self.path, self._is_in_use = path, is_in_use
        self.text = text

    @cached_property
    def code(self) -> str:
        """The text with blanks for comments and for the insides of literals."""
        return _PROSE.sub(
            lambda match: blank(match[0]) if match[0][0] == "/" else f'"{blank(match[0][2:])}"', self.text
        )

    @cached_property
    def parsed_text(self) -> str:
        """What the parser reads. A `__LINE__` that is only printed is an unknown number, so that lines may move."""
        text = _OWN_HANDLE.sub(r"\1mpi", self.text) if "MPI_Comm" in self.words else self.text
        if _OWN_CALL.search(text):
            text = _ALIAS.sub(self._without_alias, text)
        return _LINE.sub(self._line_for, text) if "__LINE__" in text else text

    def _without_alias(self, macro: re.Match[str]) -> str:
        """A macro that gives a library's call another of its names is for old versions, and would hide the call."""
        is_alias = self._is_rma(macro[2]) and any(map(self._is_rma, NAME.findall(macro[3])))
        return f"{macro[1]}${macro[2][1:]}{macro[3]}" if is_alias else macro[0]

    def _line_for(self, match: re.Match[str]) -> str:
        start, depth = match.start(), 0
        for bracket in reversed(list(_PARENTHESIS.finditer(self.code, max(start - _LONGEST_CALL, 0), start))):
            if (depth := depth + (1 if bracket[0] == ")" else -1)) < 0:
                is_logged = any(map(_OF_A_MESSAGE.search, self.arguments(bracket.start()) or ()))
                return ANY_LINE if is_logged and self.code.startswith(match[0], start) else match[0]
        return match[0]

    @cached_property
    def counts_lines(self) -> bool:
        """Whether it may make something of a line's number, or of other text than the code that is run."""
        in_code = (self.code.startswith(each[0], each.start()) for each in _COUNTING.finditer(self.parsed_text))
        return any(in_code) or "threadprivate" in self.text

    @cached_property
    def extract(self) -> Extract:
        """With blanks for comments."""
        text = continued(self.text)

        def masked(match: re.Match[str]) -> str:
            if match[0][0] != "/":
                return match[0].replace("\n", f"{KEPT}\n{KEPT}")
            first, *more = map(blank, match[0].replace(KEPT, "").split("\n"))
            # One that follows code may carry a directive on into the next line.
            follows_code = more and text[text.rfind("\n", 0, match.start()) + 1 : match.start()].strip()
            return (f"\n{KEPT}" if follows_code else "\n").join([first, *more])

        return Extract(self.path, _PROSE.sub(masked, text))

    @cached_property
    def statements(self) -> str:
        """The code with blanks for preprocessor directives."""
        return _DIRECTIVE.sub(lambda match: blank(match[0]), self.code)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(names_in(self.text))

    @cached_property
    def directives(self) -> list[Directive]:
        return [
            Directive(match[1], match[2].replace("\\\n", "  "), match.start(), match.end())
            for match in _DIRECTIVE.finditer(self.code)
        ]

    @cached_property
    def includes(self) -> list[Include]:
        return list(filter(None, map(self.included_by, self.directives)))

    def included_by(self, line: Directive) -> Include | None:
        name = line.word in ("include", "include_next") and _HEADER_NAME.match(self.text, line.end - len(line.rest))
        return Include(name[1] or name[2], name[1] is not None) if name else None

    @cached_property
    def computed_includes(self) -> list[Include]:
        """Those of `#include MACRO`, where this file gives the macro a name in quotes."""
        used = {line.rest.strip() for line in self.directives if line.word == "include"} if self.hides_includes else ()
        macros = (_NAMING_MACRO.match(self.text, line.end - len(line.rest)) for line in self.directives if used)
        return [Include(macro[2], True) for macro in macros if macro and macro[1] in used]

    @cached_property
    def tested_includes(self) -> list[str]:
        return [quoted or bracketed for quoted, bracketed in _INCLUDE_TEST.findall(self.text)]

    @cached_property
    def hides_includes(self) -> bool:
        """Whether only the parser can tell which files this looks for, as with `#include HEADER`."""
        words = [directive.word for directive in self.directives if directive.word.startswith(("include", "import"))]
        return words != ["include"] * len(self.includes) or _HIDDEN_TEST.search(self.code) is not None

    @cached_property
    def hides_names(self) -> bool:
        """Whether the parser may come upon names that are not among the `words`."""
        return "##" in self.text or self.hides_includes or _SPLICED_NAME.search(self.text) is not None

    @cached_property
    def has_conditions(self) -> bool:
        return any(each.word in OPENING for each in self.directives)

    @cached_property
    def guarded_directives(self) -> list[Directive]:
        """Those inside its include guard, or else all."""
        if not _INCLUDE_GUARD.match("\n".join(f"{each.word} {each.rest.strip()}" for each in self.directives[:2])):
            return self.directives
        depths = accumulate((each.word in OPENING) - (each.word == "endif") for each in self.directives)
        ends = (at for at, depth in enumerate(depths) if depth == (self.directives[at].word[:2] == "el"))
        end = next(ends, 0)
        is_guard = self.directives[end].word == "endif" and not self.statements[self.directives[end].end :].strip()
        return self.directives[1:end] + self.directives[end + 1 :] if is_guard else self.directives

    @cached_property
    def is_guarded(self) -> bool:
        """Whether a second `#include` of the file adds nothing."""
        is_once = any(each.word == "pragma" and each.rest.strip() == "once" for each in self.directives)
        return is_once or self.guarded_directives is not self.directives

    @cached_property
    def macros(self) -> frozenset[str]:
        names = (NAME.search(each.rest) for each in self.directives if each.word == "define")
        return frozenset(name[0] for name in names if name)

    @cached_property
    def macro_bodies(self) -> list[tuple[str, frozenset[str], bool]]:
        """Each macro's name, the names in its text, and whether it pastes new ones together."""
        lines = ((NAME.findall(each.rest), each.rest) for each in self.directives if each.word == "define")
        return [(words[0], frozenset(words[1:]), _PASTING.search(rest) is not None) for words, rest in lines if words]

    @cached_property
    def pastes_calls(self) -> bool:
        return "##" in self.text and PASTED_CALL.search(self.text) is not None

    @cached_property
    def call_sites(self) -> list[int]:
        """Where the names of RMA calls stand, but not in prototypes or where its own directives rule them out."""
        names = set(_MPI_NAME.findall(self.text))  # these are the quicker searches
        if not any(map(RMA_NAME_IN_C.fullmatch, names)) and not _OWN_CALL.search(self.text):
            return []
        names_there = (match for match in RMA_NAME_IN_C.finditer(self.code) if self._is_rma(match[0]))
        sites = [match.start() for match in names_there if self._is_called(match)]
        return self.conditions.possible(self, sites) if sites else []

    @cached_property
    def conditions(self) -> Conditions:
        """As far as its own directives tell."""
        return Conditions(self, {})

    def _is_rma(self, name: str) -> bool:
        call = find_call(name)
        return (
            call is not None and call.spec.is_rma and (not call.spec.meaning or self._is_in_use(call.spelling.library))
        )

    def _is_called(self, name: re.Match[str]) -> bool:
        before = self.code[max(name.start() - 80, 0) : name.start()]
        if (macro := _ALIAS.search(before.rpartition("\n")[2])) and self._is_rma(macro[2]):
            return False
        if (arguments := self.arguments(name.end())) is None:
            alias = re.search(r"#\s*define\s+(\w+)\s+$", before)
            return alias is not None and find_call(alias[1]) is None
        return not _DECLARING_WORD.search(before) and not any(map(_WINDOW_PARAMETER.fullmatch, arguments))

    def arguments(self, offset: int) -> list[str] | None:
        """The text of each argument in the parentheses that open at `offset`."""
        parts = self.split_parentheses(offset, ",")
        return None if parts is None else [self.excerpt(start, end) for start, end in parts]

    def split_parentheses(self, offset: int, separator: str) -> list[tuple[int, int]] | None:
        opening = _OPENING.match(self.code, offset)
        if opening is None:
            return None
        parts, start, depth = [], opening.end(), 0
        for match in _DELIMITER.finditer(self.code, start):
            depth += (match[0] in "([{") - (match[0] in ")]}")
            if depth < 0 or (depth == 0 and match[0] == separator):
                parts.append((start, match.start()))
                start = match.end()
            if depth < 0 or (depth == 0 and match[0] == ";" != separator):
                break
        return parts

    def excerpt(self, start: int, end: int) -> str:
        """A stretch of the text on one line, without comments."""
        text = self.text[start:end]
        if text.isidentifier():
            return text
        if "/" in text:
            text = _PROSE.sub(lambda match: " " if match[0][0] == "/" else match[0], text)
        return " ".join(text.replace("\\\n", " ").split())

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def location(self, offset: int) -> Location:
        line = bisect_right(self._line_starts, offset)
        return Location(self.path, line, offset - self._line_starts[line - 1] + 1)

    def offset(self, line: int, byte_column: int) -> int:
        start, width = self._line_starts[min(line, len(self._line_starts)) - 1], byte_column - 1
        if self.text.isascii():
            return start + width
        return start + len(self.text[start : start + width].encode()[:width].decode(errors="ignore"))


class Conditions:
    """Under which macros each place of a file is compiled. `headers` has the file for each name that one includes."""

    def __init__(self, main: SourceText, headers: Mapping[tuple[SourceText, str], SourceText]) -> None:
        self._changes: dict[SourceText, list[tuple[int, Condition]]] = {main: [(0, ALWAYS)]}
        guards, pending = Guards(), [(main, line) for line in reversed(main.guarded_directives)]
        while pending:
            source, line = pending.pop()
            guards.follow(line.word, line.rest)
            if guards.current is not self._changes[source][-1][1]:
                self._changes[source].append((line.end, guards.current))
            include = source.included_by(line)
            if include and (header := headers.get((source, include.name))) and header not in self._changes:
                self._changes[header] = [(0, guards.current)]
                pending += ((header, each) for each in reversed(header.guarded_directives))

    def at(self, source: SourceText, offset: int) -> Condition:
        changes = self._changes.get(source) or source.conditions._changes[source]
        return changes[bisect_right(changes, offset, key=lambda change: change[0]) - 1][1]

    def possible(self, source: SourceText, offsets: list[int]) -> list[int]:
        """Those that some set of macros compiles."""
        return [offset for offset in offsets if not is_impossible(self.at(source, offset))]
