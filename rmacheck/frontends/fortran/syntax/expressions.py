"""Expressions as small trees. Only declarations can tell an element from a call, so both are references."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import TypeAlias

from rmacheck.frontends.fortran.syntax.text import KEYWORD_ARGUMENT, closing, split

MAX_DEPTH = 120  # of operations and parentheses in one another


@dataclass(unsafe_hash=True, slots=True)
class Literal:
    value: bool | int | float | str
    kind: str = ""


@dataclass(eq=False, slots=True)
class Argument:
    """An expression with its text: an actual argument, a subscript, or a part of a statement."""

    text: str
    node: Node
    keyword: str = ""
    triplet: tuple[Node | None, ...] = ()  # the lower bound, upper bound and step of a range


@dataclass(unsafe_hash=True, slots=True)
class Part:
    name: str  # in lower case
    lists: tuple[tuple[Argument, ...], ...] = ()  # subscripts or arguments, and then perhaps a substring's range


@dataclass(unsafe_hash=True, slots=True)
class Reference:
    """A variable, a part of one, or a call."""

    parts: tuple[Part, ...]
    text: str


@dataclass(unsafe_hash=True, slots=True)
class Operation:
    operator: str  # `()` for parentheses, and `complex` for a complex literal
    operands: tuple[Node, ...]


@dataclass(unsafe_hash=True, slots=True)
class ImpliedDo:
    items: tuple[Node, ...]
    variable: Node
    bounds: tuple[Node, ...]


@dataclass(unsafe_hash=True, slots=True)
class Constructor:
    items: tuple[Node, ...]
    type_spec: str = ""


@dataclass(unsafe_hash=True, slots=True)
class Unreadable:
    text: str


Node: TypeAlias = Literal | Reference | Operation | ImpliedDo | Constructor | Unreadable

_OPERAND = re.compile(
    r"""\s*(?:(?P<radix>[boz]['"]\w+['"])|(?:\w+_)?(?P<string>(?:'[^']*')+|(?:"[^"]*")+)|(?P<name>[a-z][\w$]*)"""
    r"|(?P<literal>\.(?:true|false)\.|(?:\d+(?:\.(?![a-z]+\.)\d*)?|\.\d+)(?:[edq][-+]?\d+)?)(?:_\w+)?"
    r"|(?P<unary>[-+]|\.[a-z]+\.)|(?P<bracket>\(/|[(\[]))",
    re.IGNORECASE,
)
_BINARY = re.compile(r"\s*(\*\*|//|[=/<>]=|[-+*<>]|/(?!\s*\))|\.[a-z]+\.)", re.IGNORECASE)
_SUFFIX = re.compile(r"\s*(?:(\()|%\s*([\w$]+))")
_PUNCTUATION = re.compile(r"\s*(/\s*\)|.)")
_TYPE_SPEC = re.compile(r"\s*(\w+(?:\s+\w+)?\s*(?:\((?:[^()]|\([^()]*\))*\))?)\s*::")
_RADIXES = {"b": 2, "o": 8, "z": 16}
_KINDS_OF_EXPONENTS = {"d": "8", "q": "16"}
# From the loosest to the tightest. A program's own operators lie beyond both ends.
_LEVELS = (
    ".eqv. .neqv. .xor.",
    ".or.",
    ".and.",
    ".not.",
    "== /= < <= > >= .eq. .ne. .lt. .le. .gt. .ge.",
    "//",
    "+ -",
    "* /",
    "**",
)
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS, 2) for operator in operators.split()}


@lru_cache(maxsize=1 << 17)
def parse(text: str) -> Node:
    text = text.strip()
    if text.count("(") > MAX_DEPTH and max(accumulate((each == "(") - (each == ")") for each in text)) > MAX_DEPTH:
        return Unreadable(text)
    try:
        node = (parser := _Parser(text)).expression(0, 0)
    except (ValueError, RecursionError):
        return Unreadable(text)
    return node if parser.at == len(text) else Unreadable(text)


@lru_cache(maxsize=1 << 17)
def argument(text: str) -> Argument:
    keyword = ""
    if "=" in text and (named := KEYWORD_ARGUMENT(text)):
        keyword, text = named[1].lower(), named[2]
    if ":" in text and len(bounds := split(text, ":")) > 1:
        return Argument(text, Unreadable(text), keyword, tuple(parse(x) if x else None for x in [*bounds, ""][:3]))
    return Argument(text, parse(text), keyword)


def parse_arguments(text: str) -> tuple[Argument, ...]:
    return tuple(map(argument, split(text)))


def subtrees(tree: object) -> Iterator[object]:
    """An expression or a statement, and all its parts."""
    yield tree
    for part in tree if isinstance(tree, tuple) else (getattr(tree, name) for name in getattr(tree, "__slots__", ())):
        yield from () if isinstance(part, str) else subtrees(part)


def references(tree: object) -> Iterator[Reference]:
    return (each for each in subtrees(tree) if isinstance(each, Reference))


class _Parser:
    """By precedence climbing. Text that is no expression raises ValueError."""

    __slots__ = ("_text", "at")

    def __init__(self, text: str) -> None:
        self._text, self.at = text, 0

    def expression(self, looser: int, depth: int) -> Node:
        """As far as its operators bind more tightly than the level `looser`."""
        node = self._operand(looser, depth)
        while (token := _BINARY.match(self._text, self.at)) and (
            level := _PRECEDENCE.get(token[1].lower(), 1)
        ) > looser:
            self.at, depth = token.end(), depth + 1
            node = Operation(token[1].lower(), (node, self.expression(level - (token[1] == "**"), depth)))
        return node

    def _operand(self, looser: int, depth: int) -> Node:
        if depth > MAX_DEPTH or not (token := _OPERAND.match(self._text, self.at)):
            raise ValueError("no operand")
        self.at, word = token.end(), token[token.lastgroup or 0]
        match token.lastgroup:
            case "name":
                return self._reference(word, token.start("name"))
            case "literal":
                return _literal(word.lower(), token[0].partition("_")[2].lower())
            case "string":
                return Literal(word[1:-1].replace(word[0] * 2, word[0]))
            case "radix":
                return Literal(int(word[2:-1], _RADIXES[word[0].lower()]))
            case "unary":
                level = max(_PRECEDENCE.get(word.lower(), len(_LEVELS) + 2), min(looser, _PRECEDENCE["*"]))
                return Operation(word.lower(), (self.expression(level, depth + 1),))
        return self._parenthesized(depth + 1) if word == "(" else self._constructor(depth + 1)

    def _reference(self, name: str, start: int) -> Reference:
        text, parts = self._text, [Part(name.lower())]
        while suffix := _SUFFIX.match(text, self.at):
            if suffix[2]:
                parts.append(Part(suffix[2].lower()))
                self.at = suffix.end()
            elif (end := closing(text, suffix.start(1))) > 0:
                parts[-1].lists += (parse_arguments(text[suffix.end() : end]),)
                self.at = end + 1
            else:
                raise ValueError("a parenthesis is not closed")
        return Reference(tuple(parts), " ".join(text[start : self.at].split()))

    def _items(self, depth: int, *ends: str) -> tuple[tuple[Node, ...], str]:
        items, mark = [], ","
        while mark == ",":
            items.append(self.expression(0, depth))
            token = _PUNCTUATION.match(self._text, self.at)
            self.at, mark = (token.end(), token[1][-1:]) if token else (self.at, "")
        if mark not in ends:
            raise ValueError("a list is not closed")
        return tuple(items), mark

    def _parenthesized(self, depth: int) -> Node:
        items, mark = self._items(depth, ")", "=")
        if mark == "=":
            if len(bounds := self._items(depth, ")")[0]) not in (2, 3):
                raise ValueError("a loop lacks a bound")
            return ImpliedDo(items[:-1], items[-1], bounds)
        return Operation("()" if len(items) == 1 else "complex", items)

    def _constructor(self, depth: int) -> Constructor:
        if not (typed := _TYPE_SPEC.match(self._text, self.at)):
            return Constructor(self._items(depth, "]", ")")[0])
        self.at = typed.end()
        if (token := _PUNCTUATION.match(self._text, self.at)) and token[1].endswith(("]", ")")):
            self.at = token.end()
            return Constructor((), typed[1])
        return Constructor(self._items(depth, "]", ")")[0], typed[1])


def _literal(word: str, kind: str) -> Literal:
    if word.isdecimal() or word in (".true.", ".false."):
        return Literal(int(word) if word.isdecimal() else word == ".true.", kind)
    exponent = word.strip("0123456789.+-")
    return Literal(float(word.replace(exponent or "e", "e")), kind or _KINDS_OF_EXPONENTS.get(exponent, ""))
