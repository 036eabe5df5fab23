"""What one statement does with a window's handle. Whatever is not understood is `UNKNOWN`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from rmacheck.api.dialects import BEFORE_MPI
from rmacheck.api.mpi4py import METHODS
from rmacheck.api.signature import CallSpec, Kind
from rmacheck.api.spellings import find_call
from rmacheck.ir.listing import Notation

_TOKEN = re.compile(r"\w+|[=!<>]=|&&|\|\||\S")
_TESTS = frozenset({"==", "!=", "<", ">", "<=", ">=", "is", "in", "!", "not", "&&", "||", "?"})
_CONDITIONS = frozenset({"if", "elseif", "while", "assert", "del"})
# Functions and methods, of a handle or of a container of handles.
_HARMLESS = frozenset(
    {"allocate", "allocated", "associated", "bool", "clear", "deallocate", "empty", "end", "erase", "fprintf", "free"}
    | {
        "keys",
        "len",
        "present",
        "print",
        "printf",
        "snprintf",
        "remove",
        "reserve",
        "resize",
        "size",
        "sizeof",
        "tomemory",
    }
    | _CONDITIONS
)
_ELEMENTS = frozenset({"at", "back", "begin", "data", "front", "get", "mpi_val", "pop", "popleft", "second", "values"})
_STORING = frozenset({"add", "append", "emplace_back", "insert", "push_back"})
_TRANSPARENT = frozenset({"iter", "list", "move", "reversed", "tuple"})
_NO_WINDOW = re.compile(rf"(?i:{BEFORE_MPI}(?:mpi_)?win_null)|NULL|nullptr|None|malloc|calloc|new|dict|deque")


class Place(NamedTuple):
    name: str
    is_field: bool
    is_called: bool = False  # parentheses follow it


class Copied(NamedTuple):
    to: Place


class Assigned(NamedTuple):
    source: Place
    is_through: bool  # a pointer or a subscript, so that other names may see it


class Passed(NamedTuple):
    callee: Place
    key: int | str  # the position or the keyword


class Called(NamedTuple):
    spec: CallSpec


class Mark(NamedTuple):
    what: str


Use: TypeAlias = Copied | Assigned | Passed | Called | Mark
RETURNED, UNKNOWN = Mark("returned"), Mark("unknown")


class _Span(NamedTuple):
    start: int
    end: int
    is_through: bool = False
    is_address: bool = False


class Phrase:
    """A statement's tokens. Its brackets need not match, since it may be cut at a lambda's brace."""

    def __init__(self, text: str, notation: Notation) -> None:
        self.tokens = ["", "", *_TOKEN.findall(text), "", ""]
        self._notation, self._end = notation, len(self.tokens) - 2
        self._mates: dict[int, int] = {}
        self._around: list[int] = []  # for each token, the innermost bracket that is open; 0 if none is
        opened = [0]
        for at, token in enumerate(self.tokens):
            if token in (")", "]") and opened[-1]:
                self._mates[at], self._mates[opened[-1]] = opened[-1], at
                opened.pop()
            self._around.append(opened[-1])
            opened += [at] * (token in ("(", "["))

    def mentions(self, name: str) -> Iterator[tuple[int, Place]]:
        return ((at, self._place(at)) for at, token in enumerate(self.tokens) if token == name and not self._is_key(at))

    def uses_of_variable(self, at: int) -> Iterator[Use]:
        tokens, span = self.tokens, self._widened(at, at + 1)
        if tokens[span.end] == "=":
            yield from self._sources(span.end + 1, self._end_of_item(span.end + 1), span.is_through)
        elif tokens[span.end] == "." and tokens[span.end + 1] in _STORING and span.end + 2 in self._mates:
            yield from self._sources(*self._arguments(span.end + 2)[-1], True)
        else:
            yield from self._destinations(span)

    def uses_of_result(self, at: int) -> Iterator[Use]:
        """For the function whose name is at this place."""
        return self._destinations(self._widened(at, self._mates.get(at + 1, at) + 1))

    def returned(self, at: int) -> Iterator[Use]:
        """Where the value after the `return` at this place comes from."""
        return self._sources(at + 1, self._end, False)

    def argument(self, at: int, index: int, keyword: str) -> Iterator[Use]:
        """Where an argument of the function whose name is at this place comes from."""
        spans = self._arguments(at + 1) if at + 1 in self._mates else []
        named = [(start + 2, end) for start, end in spans if self._is_key(start) and self.tokens[start] == keyword]
        placed = [span for span in spans if not self._is_key(span[0])][index : index + 1] if index >= 0 else []
        for span in named or placed:
            yield from self._sources(*span, False)

    def handles(self, name: str) -> Iterator[Use]:
        """Where the calls with this name in the call table take their window from, or put it."""
        for at, token in enumerate(self.tokens):
            is_method = self._notation.has_lists and self.tokens[at - 1] == "."
            spec = _method(token) if is_method else _function(token)
            if spec is None or name not in (spec.base, "Put" * (spec.kind is Kind.OPERATION)):
                continue
            if not is_method:
                roles = [each.role for each in spec.parameters]
                yield from self.argument(at, roles.index("win"), "win") if "win" in roles else [UNKNOWN]
            elif spec.kind is Kind.WINDOW_CREATE:
                yield from self.uses_of_result(at)
            else:
                yield from self._sources(self._start_of(at), at - 1, False)

    def _destinations(self, span: _Span) -> Iterator[Use]:
        tokens, opener = self.tokens, self._around[span.start]
        before, after = tokens[span.start - 1], tokens[span.end]
        is_last = span.end == self._end_of_item(span.start)
        if after == ".":
            method = tokens[span.end + 1]
            if self._notation.has_lists and (spec := _method(method)):
                yield Called(spec)
            elif method not in _HARMLESS:
                yield UNKNOWN
        elif before in _TESTS or after in _TESTS:
            return
        elif before == "=" and is_last and not self._is_key(span.start - 2):
            target = self._designator(self._start_of_item(span.start - 1), span.start - 1)
            yield Copied(target[0]) if target else UNKNOWN
            yield from [Assigned(target[0], True)] if target and span.is_address else ()
        elif before == "return" and span.end == self._end:
            yield RETURNED
        elif tokens[opener - 1] in _CONDITIONS and after in (")", "and", "or", ","):
            return
        elif tokens[opener] == "(" and _is_name(tokens[opener - 1]) and is_last and before in ("(", ",", "="):
            yield from self._as_argument(opener - 1, span.start)
        else:
            yield UNKNOWN

    def _as_argument(self, callee: int, start: int) -> Iterator[Use]:
        name = self.tokens[callee]
        if spec := _function(name):
            yield Called(spec) if spec.is_rma else UNKNOWN
        elif name in _STORING and self.tokens[callee - 1] == ".":
            container = self._designator(self._start_of(callee), callee - 1)
            yield Copied(container[0]) if container else UNKNOWN
        elif self._is_key(start - 2):
            yield Passed(self._place(callee), self.tokens[start - 2])
        else:
            commas = (at for at in range(callee, start) if self.tokens[at] == "," and self._around[at] == callee + 1)
            yield Passed(self._place(callee), sum(1 for _ in commas))

    def _sources(self, start: int, end: int, is_through: bool) -> Iterator[Use]:
        names = list(filter(_is_name, self.tokens[start:end]))
        found = self._designator(start, end)
        if not names or (_NO_WINDOW.fullmatch(found[0].name) if found else any(map(_NO_WINDOW.fullmatch, names[:3]))):
            return
        if found is None:
            yield UNKNOWN
        elif self._notation.has_lists and (spec := _method(found[0].name)) and spec.kind is Kind.WINDOW_CREATE:
            yield Called(spec)
        else:
            yield Assigned(found[0], is_through)
            yield from [Copied(found[0])] if found[1].is_address else ()

    def _designator(self, start: int, end: int) -> tuple[Place, _Span] | None:
        """The variable, field or call that these tokens stand for."""
        for at in (at for at in range(start, end) if _is_name(self.tokens[at])):
            is_called = self.tokens[at + 1] == "(" and at + 1 in self._mates
            span = self._widened(at, self._mates[at + 1] + 1 if is_called else at + 1)
            if span.start <= start and span.end >= end:
                return self._place(at), span
        return None

    def _widened(self, at: int, end: int) -> _Span:
        """A name with all around it that leads to the same handle."""
        tokens, mates, notation = self.tokens, self._mates, self._notation
        start, is_through, is_address = self._start_of(at), False, False
        while True:
            before, after = tokens[start - 1], tokens[end]
            if end in mates and (after == "[" or (after == "(" and notation.has_round_subscripts)):
                end, is_through = mates[end] + 1, True
            elif after == "." and tokens[end + 1] in _ELEMENTS:
                end, is_through = mates.get(end + 2, self._end - 1) + 1 if tokens[end + 2] == "(" else end + 2, True
            elif before in ("*", "&") and not self._ends_operand(start - 2) and after != ".":
                start, is_through, is_address = start - 1, is_through or before == "*", before == "&"
            elif before == ")" and start - 1 in mates and not self._ends_operand(mates[start - 1] - 1):
                start = mates[start - 1]  # a cast
            elif before == "(" and mates.get(start - 1) == end and tokens[start - 2] in _TRANSPARENT:
                start, end = start - 2, end + 1
            elif before == "(" and mates.get(start - 1) == end and not self._ends_operand(start - 2):
                start, end = start - 1, end + 1
            elif notation.has_lists and before in ("[", ",") and after in ("]", ",", "for") and self._is_listed(start):
                start, end = self._around[start], mates[self._around[start]] + 1
            else:
                return _Span(start, end, is_through, is_address)

    def _is_listed(self, at: int) -> bool:
        opener = self._around[at]
        return self.tokens[opener] == "[" and opener in self._mates and not self._ends_operand(opener - 1)

    def _start_of(self, at: int) -> int:
        """Of the objects and subscripts that lead to a field."""
        while self.tokens[at - 1] == ".":
            at -= 2
            while self.tokens[at] in (")", "]") and at in self._mates:
                at = self._mates[at] - 1
            if not self._ends_operand(at):
                return at + 1
        return at

    def _ends_operand(self, at: int) -> bool:
        return self.tokens[at] == "]" or (self.tokens[at] != "return" and _is_name(self.tokens[at]))

    def _is_key(self, at: int) -> bool:
        """Whether it is the keyword of an argument."""
        is_named = self.tokens[at + 1] == "=" and self.tokens[at - 1] in ("(", ",") and self._around[at] > 0
        return is_named and self._notation.has_keyword_arguments

    def _place(self, at: int) -> Place:
        return Place(self.tokens[at], self.tokens[at - 1] == ".", self.tokens[at + 1] == "(")

    def _arguments(self, opener: int) -> list[tuple[int, int]]:
        closer = self._mates[opener]
        commas = [at for at in range(opener, closer) if self.tokens[at] == "," and self._around[at] == opener]
        return [(start + 1, end) for start, end in pairwise([opener, *commas, closer])]

    def _end_of_item(self, at: int) -> int:
        if (opener := self._around[at]) not in self._mates:
            return self._end
        return next(end for _, end in self._arguments(opener) if end >= at)

    def _start_of_item(self, at: int) -> int:
        """After the condition of a statement such as `if (ready) copy = win`."""
        if (opener := self._around[at]) in self._mates:
            return next(start for start, end in self._arguments(opener) if end >= at)
        start = 2
        while self.tokens[start] in _CONDITIONS and start + 1 in self._mates:
            start = self._mates[start + 1] + 1
        return start


def is_harmless(callee: Place) -> bool:
    return callee.name in _HARMLESS


def _is_name(token: str) -> bool:
    return token.isidentifier()


def _function(name: str) -> CallSpec | None:
    return found.spec if (found := find_call(name, ignore_case=True)) else None


def _method(name: str) -> CallSpec | None:
    return found.spec if (found := METHODS["Win"].get("Free" if name == "free" else name)) else None
