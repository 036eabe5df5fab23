"""Expressions as small trees, parsed by fparser.

References are cut out first. Only declarations can tell an element from a call, and the skeleton that is left is
usually one that was parsed before, which saves most of fparser's time.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, TypeAlias

from fparser.two import Fortran2003
from fparser.two.parser import ParserFactory
from fparser.two.utils import BinaryOpBase, FparserException, UnaryOpBase

from rmacheck.frontends.fortran.syntax.text import KEYWORD_ARGUMENT, Form, closing, split

MAX_OPERANDS = 120
MAX_NESTING = 12  # of parentheses around operands, which costs fparser exponential time


@dataclass(unsafe_hash=True, slots=True)
class Literal:
    value: bool | int | float | str
    kind: str = ""


@dataclass(unsafe_hash=True, slots=True)
class Argument:
    """An actual argument or a subscript."""

    text: str
    keyword: str = ""

    @property
    def node(self) -> Node:
        return parse(self.text)

    @property
    def triplet(self) -> list[str] | None:
        """The lower bound, upper bound and step of a range; each may be empty."""
        parts = split(self.text, ":") if ":" in self.text else []
        return [*parts, ""][:3] if len(parts) > 1 else None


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

_TOKEN = re.compile(
    r"""(?P<string>(?:'[^']*')+|(?:"[^"]*")+)|\b[boz]['"]\w+['"]|\.[a-z]+\.(?:_\w+)?"""
    r"|(?:\d+(?:\.(?![a-z]+\.)\d*)?|\.\d+)(?:[edq][-+]?\d+)?(?:_\w+)?|(?P<name>[a-z][\w$]*)",
    re.IGNORECASE,
)
_SUFFIX = re.compile(r"\s*(?:(\()|%\s*([\w$]+))")
_TYPED_CONSTRUCTOR = re.compile(r"(\[|\(/)\s*(\w+(?:\s+\w+)?\s*(?:\([^()]*\))?)\s*::")
_IMPLIED_DO = Form("<>")
_RADIXES = {"b": 2, "o": 8, "z": 16}


@lru_cache(maxsize=1 << 16)
def parse(text: str) -> Node:
    text = text.strip()
    if text.isdecimal() and len(text) < 40:
        return Literal(int(text))
    typed = _TYPED_CONSTRUCTOR.match(text)
    if typed and text[typed.end() :].strip() in ("]", "/)"):
        return Constructor((), typed[2])
    try:
        skeleton, operands = _cut_operands(typed[1] + text[typed.end() :] if typed else text)
        node = operands[0] if skeleton == "v0" else _convert(_parse_skeleton(skeleton), operands)
    except (FparserException, ValueError, IndexError, RecursionError):
        return Unreadable(text)
    return Constructor(node.items, typed[2]) if typed and isinstance(node, Constructor) else node


def parse_io_item(text: str) -> Node:
    """An item of an input or output list, which may be an implied do."""
    if _IMPLIED_DO(text) and "=" in text and isinstance(node := parse(f"[{text}]"), Constructor):
        return node.items[0]
    return parse(text)


def parse_arguments(text: str) -> tuple[Argument, ...]:
    items = ((item, KEYWORD_ARGUMENT(item) if "=" in item else None) for item in split(text))
    return tuple(Argument(named[2], named[1].lower()) if named else Argument(item) for item, named in items)


def _cut_operands(text: str) -> tuple[str, list[Node]]:
    """The text with `v0`, `v1` and so on in place of references and strings, and those."""
    skeleton, done = "", 0
    operands: list[Node] = []
    while token := _TOKEN.search(text, done):
        skeleton += text[done : token.start()]
        done = token.end()
        if token["name"]:
            reference, done = _reference(text, token)
            operands.append(reference)
        elif string := token["string"]:
            operands.append(Literal(string[1:-1].replace(string[0] * 2, string[0])))
        skeleton += f"v{len(operands) - 1}" if token.lastgroup else token[0].lower()
    return "".join((skeleton + text[done:]).split()), operands


def _reference(text: str, name: re.Match[str]) -> tuple[Reference, int]:
    parts, end = [Part(name[0].lower())], name.end()
    while suffix := _SUFFIX.match(text, end):
        if suffix[2]:
            parts.append(Part(suffix[2].lower()))
            end = suffix.end()
        elif (end := closing(text, suffix.start(1)) + 1) > 0:
            parts[-1] = Part(parts[-1].name, (*parts[-1].lists, parse_arguments(text[suffix.end() : end - 1])))
        else:
            raise ValueError("a parenthesis is not closed")
    return Reference(tuple(parts), " ".join(text[name.start() : end].split())), end


@cache
def _set_up_fparser() -> None:
    ParserFactory().create(std="f2008")


@lru_cache(maxsize=1 << 14)
def _parse_skeleton(skeleton: str) -> Any:
    depth = 0
    for character in skeleton:
        depth += (character == "(") - (character == ")")
        if depth > MAX_NESTING:
            raise ValueError("too deep")
    if skeleton.count("v") > MAX_OPERANDS:
        raise ValueError("too long")
    _set_up_fparser()
    return Fortran2003.Expr(skeleton)


def _convert(tree: Any, operands: list[Node]) -> Node:
    def each(trees: Any) -> tuple[Node, ...]:
        return tuple(_convert(item, operands) for item in trees)

    match tree:
        case Fortran2003.Name():
            return operands[int(tree.string[1:])]
        case Fortran2003.Int_Literal_Constant() | Fortran2003.Signed_Int_Literal_Constant():
            return Literal(int(tree.items[0]), tree.items[1] or "")
        case Fortran2003.Real_Literal_Constant() | Fortran2003.Signed_Real_Literal_Constant():
            digits, kind = tree.items
            return Literal(float(digits.replace("D", "E")), kind or ("8" if "D" in digits else ""))
        case Fortran2003.Logical_Literal_Constant():
            return Literal(tree.items[0] == ".TRUE.", tree.items[1] or "")
        case Fortran2003.Binary_Constant() | Fortran2003.Octal_Constant() | Fortran2003.Hex_Constant():
            return Literal(int(tree.string[2:-1], _RADIXES[tree.string[0].lower()]))
        case Fortran2003.Complex_Literal_Constant():
            return Operation("complex", each(tree.items))
        case Fortran2003.Parenthesis():
            return Operation("()", each(tree.items[1:2]))
        case Fortran2003.Array_Constructor():
            return Constructor(each(getattr(tree.items[1], "items", ())))
        case Fortran2003.Ac_Implied_Do():
            variable, bounds = tree.items[1].items
            return ImpliedDo(each(tree.items[0].items), _convert(variable, operands), each(bounds))
        case BinaryOpBase():
            return Operation(str(tree.items[1]).lower(), each(tree.items[::2]))
        case UnaryOpBase():
            return Operation(str(tree.items[0]).lower(), each(tree.items[1:]))
    raise ValueError("not an expression")
