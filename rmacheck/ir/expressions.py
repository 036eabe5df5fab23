"""Expressions. None has a side effect, and all arithmetic on addresses is in bytes.

None is ever changed, but a frozen class is much slower to make.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from rmacheck.model.location import Location


class Category(Enum):
    INTEGER = "i"  # also logicals, enumerations and MPI's handles
    UNSIGNED = "u"
    FLOAT = "f"
    POINTER = "p"
    AGGREGATE = "a"  # a structure or array, which moves as a whole, named members included
    DYNAMIC = "d"  # whatever is stored there: a Python reference, a dependent C++ type, a Fortran string

    __hash__ = object.__hash__  # that of `Enum` is written in Python


@dataclass(unsafe_hash=True, slots=True)
class Type:
    category: Category
    size: int  # in bytes; any positive number will do for an aggregate that has only named members

    @property
    def least_size(self) -> int:
        """The bytes that a load or store surely touches. A type that is not known may be the smallest."""
        return 1 if self.category is Category.DYNAMIC else self.size

    def __str__(self) -> str:
        return f"{self.category.value}{self.size}"


INT = Type(Category.INTEGER, 4)
LONG = Type(Category.INTEGER, 8)
DOUBLE = Type(Category.FLOAT, 8)
POINTER = Type(Category.POINTER, 8)
DYNAMIC = Type(Category.DYNAMIC, 8)


@dataclass(unsafe_hash=True, slots=True)
class Constant:
    """A null pointer is 0, truth is 1 or 0, a string literal is its text, and MPI's names are `api.constants`."""

    value: int | float | str


@dataclass(unsafe_hash=True, slots=True)
class Unknown:
    """Any value, and another each time."""


@dataclass(unsafe_hash=True, slots=True)
class Temp:
    """A register. Exactly one instruction of the function sets it; what needs more is a local."""

    index: int


@dataclass(unsafe_hash=True, slots=True)
class Local:
    """The address of a variable of the running function, by its index in `Function.locals`."""

    index: int


@dataclass(unsafe_hash=True, slots=True)
class Global:
    """The address of a variable that `Program.variable` knows by this name."""

    name: str


@dataclass(unsafe_hash=True, slots=True)
class FunctionName:
    """A function that `Program.function` or a library model knows by this name, or else one without source."""

    name: str


@dataclass(unsafe_hash=True, slots=True)
class Member:
    """The address of a named member whose offset is not known. Members with a known offset are plain additions.

    Each name is a block of its own that hangs on the address `base`, comes to exist when first used, and is copied
    and dies with it.
    """

    base: Expression
    name: str
    size: int | None = None


@dataclass(unsafe_hash=True, slots=True)
class Load:
    """`text` and `location` are given for a read that the user wrote, and left out for the front end's own."""

    address: Expression
    type: Type
    text: str = ""
    location: Location | None = None


UNARY_OPERATORS = frozenset({"-", "~", "not", "abs", "extent"})  # an extent is 0 if it is known to be less
COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})
# `/` and `%` on integers round toward zero; `//` and `mod` round down. `and` and `or` evaluate both sides.
BINARY_OPERATORS = COMPARISONS | {"+", "-", "*", "/", "%", "//", "mod", "**", "min", "max"}
BINARY_OPERATORS |= {"&", "|", "^", "<<", ">>", "and", "or"}


@dataclass(unsafe_hash=True, slots=True)
class Unary:
    operator: str
    operand: Expression


@dataclass(unsafe_hash=True, slots=True)
class Binary:
    """`type` is the one in which the language does the arithmetic, and so the one that can overflow."""

    operator: str
    left: Expression
    right: Expression
    type: Type = LONG


@dataclass(unsafe_hash=True, slots=True)
class Convert:
    """A conversion that can change the value: to a narrower or unsigned integer, or to or from floating point.

    An address stays an address in any integer of eight bytes, so that needs none.
    """

    operand: Expression
    type: Type


Expression: TypeAlias = (
    Constant | Unknown | Temp | Local | Global | FunctionName | Member | Load | Unary | Binary | Convert
)


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and all that it is made of."""
    pending = [expression]
    while pending:
        yield (current := pending.pop())
        match current:
            case Member(base=inner) | Load(address=inner) | Unary(operand=inner) | Convert(operand=inner):
                pending.append(inner)
            case Binary(left=left, right=right):
                pending += (right, left)
