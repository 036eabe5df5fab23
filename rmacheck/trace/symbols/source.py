"""Finds a recorded call in its source file: where it begins, and the text of its arguments."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from rmacheck.api.calls import CALLS
from rmacheck.api.dialects import BEFORE_MPI
from rmacheck.api.mpi4py import METHODS, PICKLING
from rmacheck.api.signature import Kind
from rmacheck.model.location import FORTRAN_SUFFIX, Spelling

_BENEATH_PICKLING = (Kind.MESSAGE, Kind.COLLECTIVE, Kind.COMMUNICATOR)
_MAX_BYTES = 16 << 20
_OPTIONAL = r"(?:\1)?"
_MAX_LINES = 40  # of one call
_FIXED_FORM = re.compile(r"\.(f|for|ftn|f77|fpp)$", re.IGNORECASE)
_STRING = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_TOKEN = re.compile(rf"{_STRING}|[][(){{}},]")
_C_OPENING = re.compile(r"[{}]|\S.*\) *{? *$")
_FORTRAN_OPENING = re.compile(r"(?i)(?!\s*call).*\b(subroutine|function|program)\b")
_PYTHON_OPENING = re.compile(r"\s*def\b")
_KEYWORD = re.compile(r"(\w+)\s*=(?!=)\s*(.*)", re.DOTALL)


class Source:
    """A file without its comments, with every character in its place. It is empty if it cannot be read, or is stale."""

    def __init__(self, path: str, is_python: bool, is_stale: bool = False) -> None:
        self.is_fortran = not is_python and FORTRAN_SUFFIX.search(path) is not None
        self._is_python = is_python
        self._is_fixed_form = self.is_fortran and _FIXED_FORM.search(path) is not None
        comment = "#.*" if is_python else "!.*" if self.is_fortran else r"//.*|/\*(?s:.*?)\*/"
        if self._is_fixed_form:
            comment = f"^[cC*].*|(?<!^     ){comment}"
        self.lines = re.sub(
            f"{_STRING}|({comment})", _blank_comment, "" if is_stale else _read(path), flags=re.MULTILINE
        ).split("\n")

    def first_line(self, line: int) -> int:
        """Where the statement begins that a line belongs to. gfortran names a statement by its last line."""
        while self.is_fortran and 1 < line <= len(self.lines):
            before = next((each for each in range(line - 1, 0, -1) if self.lines[each - 1].strip()), 0)
            if not before or not (self.lines[before - 1].rstrip().endswith("&") or self._continues(line)):
                break
            line = before
        return line

    def statement(self, line: int) -> str:
        return self.lines[line - 1] if 0 < line <= len(self.lines) else ""

    def lines_calling(self, call: str, first: int) -> Iterator[int]:
        pattern = self._pattern(call)
        return (number for number, text in enumerate(self.lines[first - 1 :], first) if pattern.search(text))

    def has_call(self, call: str, line: int) -> bool:
        return self._pattern(call).search(" ".join(self.lines[self.first_line(line) - 1 : line])) is not None

    def written_as(self, call: str, line: int) -> str:
        """mpi4py builds the methods that pickle from other calls, which their user knows nothing of."""
        if not self._is_python or CALLS[call].kind not in _BENEATH_PICKLING:
            return call
        methods = re.findall(r"\.(\w+)\s*\(", self.statement(line))
        pickling = {PICKLING[name].spec.name for name in methods if name in PICKLING}
        return pickling.pop() if len(pickling) == 1 and Spelling.MPI4PY.call(call) not in methods else call

    def texts(self, call: str, line: int) -> dict[str, str]:
        """The call's arguments by role, and under `fetched` whether the variable that it fetches into is read."""
        texts = self._arguments(call, line)
        name = self._variable(texts.get(CALLS[call].fetches_into, "")) if call in CALLS else ""
        if name and self._is_local(name, line):
            if self._mentions[name] <= 1 + self._fetches[name]:  # its definition, and the calls that fill it
                texts["fetched"] = "unread"
            elif not (self.is_fortran or self._is_python):  # where an array is also named to allocate or free it
                texts["fetched"] = "read"
        return texts

    def _variable(self, argument: str) -> str:
        named = re.fullmatch(r"(\w+)" if self.is_fortran or self._is_python else r"& ?(\w+)", argument)
        return "" if named is None else named[1].lower() if self.is_fortran else named[1]

    def _is_local(self, name: str, line: int) -> bool:
        """Whether the function that holds a line names a variable before any fetch, which then is its definition."""
        opening = _FORTRAN_OPENING if self.is_fortran else _PYTHON_OPENING if self._is_python else _C_OPENING
        definition = rf"^\s*{name} *= *\w+\.(?:zeros|empty|ones|array)\(" if self._is_python else rf"\b{name}\b"
        if not (self.is_fortran or self._is_python):
            definition = rf"(?:\w\s+|, *){name}\b"
        elif self.is_fortran:
            definition = rf"(?i)^\s*(?:integer|real|double|logical|complex)\b.*{definition}"
        for text in reversed(self.lines[: line - 1]):
            if re.search(definition, text):
                return True
            if opening.match(text):
                break
        return False

    @cached_property
    def _mentions(self) -> Counter[str]:
        text = "\n".join(self.lines)
        return Counter(re.findall(r"\w+", text.lower() if self.is_fortran else text))

    @cached_property
    def _fetches(self) -> Counter[str]:
        """How many calls fetch into each variable."""
        return Counter(
            self._variable(self._arguments(spec.name, line).get(spec.fetches_into, ""))
            for spec in CALLS.values()
            if spec.fetches_into
            for line in self.lines_calling(spec.name, 1)
        )

    def _arguments(self, call: str, line: int) -> dict[str, str]:
        """By role, if the line has exactly one call of that name."""
        matches = list(self._pattern(call).finditer(self.statement(line)))
        if len(matches) != 1:
            return {}
        (match,) = matches
        following = range(line + 1, min(line + _MAX_LINES, len(self.lines)) + 1)
        rest = [self.lines[each - 1][6 * self._continues(each) :] for each in following]
        text = "\n".join([match.string[match.end() :], *rest])
        arguments = _split_arguments(re.sub(r"&\s*\n(\s*&)?", " ", text) if self.is_fortran else text)
        texts = self._by_role(call, arguments)
        if self._is_python and CALLS[call].kind is Kind.WINDOW_CREATE:
            if assigned := re.fullmatch(r"\s*([\w.]+)\s*=\s*", match.string[: match.start()]):
                texts["win"] = assigned[1]
        elif self._is_python and CALLS[call].is_rma and match["owner"][:1].isidentifier():
            texts["win"] = match["owner"]
        elif self._is_python and call == "Comm_split" and arguments:
            is_unbound = match["owner"].endswith(("MPI.Comm", "MPI.Intracomm"))
            texts = {"comm": match["owner"]} | self._by_role(call, list(filter(None, arguments[is_unbound:])))
        return texts

    def _continues(self, line: int) -> bool:
        return self._is_fixed_form and re.match(r" {5}[^ 0]|\t[1-9]", self.lines[line - 1]) is not None

    def _pattern(self, call: str) -> re.Pattern[str]:
        if self._is_python:
            return re.compile(rf"(?P<owner>(?:\w|\.|\[[^]]*\])*)\.{_method_name(call)}\s*\(")
        if call in CALLS and CALLS[call].meaning:  # the source may leave out the type and the context
            return re.compile(rf"\b{re.sub(r'(_[^_]+)(?=_)', _OPTIONAL, call)}\s*\(")
        return re.compile(rf"\b{BEFORE_MPI}MPI_{call}(?:_c)?\s*\(", re.IGNORECASE if self.is_fortran else 0)

    def _by_role(self, call: str, arguments: Sequence[str]) -> dict[str, str]:
        if self._is_python:
            method = METHODS["Win" if CALLS[call].is_rma else "Comm"].get(_method_name(call))
            roles = {keyword.name: keyword.role for keyword in method.keywords} if method else {}
        else:
            roles = {parameter.keyword: parameter.role for parameter in CALLS[call].parameters}
        texts: dict[str, str] = {}
        for role, argument in zip(roles.values(), arguments, strict=False):
            named = _KEYWORD.fullmatch(argument) if self._is_python or self.is_fortran else None
            if argument.startswith("*") and self._is_python:
                return texts | {"*": argument}
            if named is None:
                texts[role] = argument
            elif named[1].lower() in roles:
                texts[roles[named[1].lower()]] = named[2]
        return texts


def _method_name(call: str) -> str:
    return Spelling.MPI4PY.call(call.removeprefix("Comm_"))


def _read(path: str) -> str:
    try:
        if os.path.isfile(path) and os.path.getsize(path) <= _MAX_BYTES:
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                return file.read()
    except OSError:
        pass
    return ""


def _blank_comment(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0]


def _split_arguments(text: str) -> list[str]:
    """`text` begins after a call's opening parenthesis."""
    arguments, depth, start = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth < 0 or (depth == 0 and token[0] == ","):
            arguments.append(" ".join(text[start : token.start()].split()))
            start = token.end()
        if depth < 0:
            return arguments
    return []
