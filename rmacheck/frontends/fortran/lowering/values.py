"""What an expression stands for: a place in memory, or a value."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto
from operator import attrgetter
from typing import NamedTuple

from rmacheck.frontends.fortran.lowering.arithmetic import (
    ONE,
    UNKNOWN,
    add,
    any_of,
    binary,
    integer,
    multiply,
    product,
    subtract,
)
from rmacheck.frontends.fortran.lowering.types import UNKNOWN_TYPE, FortranType
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.ir.expressions import Constant, Expression

MAX_ITEMS = 32  # of an array whose elements are followed one by one


class Dimension(NamedTuple):
    lower: Expression
    extent: Expression
    stride: Expression  # in bytes

    @property
    def upper(self) -> Expression:
        return add(self.extent, subtract(self.lower, ONE))


class Gaps(IntEnum):
    """What the text of a reference says about gaps between its elements."""

    NONE = auto()
    AS_DESCRIBED = auto()  # a pointer or an assumed shape: its descriptor tells
    POSSIBLE = auto()  # `a(1:n, :)`: none if the range is the whole dimension
    LIKELY = auto()  # `a(1, :)` or `a(::2)`: none only if an extent happens to be 1


class Pick(NamedTuple):
    """A vector subscript."""

    axis: int
    indices: Value
    among: Dimension


@dataclass(unsafe_hash=True, slots=True)
class Place:
    address: Expression  # of the first element
    type: FortranType
    dimensions: tuple[Dimension, ...] = ()
    text: str = ""
    gaps: Gaps = Gaps.NONE
    symbol: Symbol | None = None  # given for a whole variable or component
    descriptor: Expression | None = None  # the address of its descriptor, if it is whole and has one
    is_blurred: bool = False  # it is an unknown part of these bytes, or shares them with another name
    is_gathered: bool = False  # it has a vector subscript
    substring: Expression | None = None  # its value, if it is a part of a string
    picks: tuple[Pick, ...] = ()  # given if nothing else blurs it

    def named(self, text: str) -> Place:
        """As `replace`, which takes several times as long."""
        return self if text == self.text else Place(self.address, self.type, self.dimensions, text, *_REST(self))

    @property
    def extents(self) -> tuple[Expression, ...]:
        return tuple(dimension.extent for dimension in self.dimensions)

    @property
    def is_of_any_rank(self) -> bool:
        """Whether it is declared with `(..)`. Its one dimension then counts all its elements."""
        return self.symbol is not None and self.symbol.shape == [".."] and not self.symbol.is_dynamic

    @property
    def size(self) -> Expression:
        """The bytes of its elements together."""
        return multiply(product(self.extents), self.type.stride)

    @property
    def has_gaps(self) -> Expression:
        packed = packed_dimensions(self.type, self.extents)
        return any_of(
            binary("and", binary(">", actual.extent, ONE), binary("!=", actual.stride, wanted.stride))
            for actual, wanted in zip(self.dimensions, packed, strict=True)
        )

    def item_addresses(self) -> list[Expression] | None:
        """In array element order, if there are only a few."""
        if self.is_blurred or item_count(self.extents) is None:
            return None
        offsets = [
            [multiply(Constant(index), dimension.stride) for index in range(integer(dimension.extent) or 0)]
            for dimension in reversed(self.dimensions)
        ]
        return [add(self.address, _sum(each)) for each in itertools.product(*offsets)]


_REST = attrgetter(*Place.__match_args__[Place.__match_args__.index("text") + 1 :])


@dataclass(unsafe_hash=True, slots=True)
class Value:
    expression: Expression = UNKNOWN  # for an array, what every element is
    type: FortranType = UNKNOWN_TYPE
    extents: tuple[Expression, ...] = ()
    items: tuple[Expression, ...] | None = None
    is_rank_known: bool = True
    table: Place | None = None  # where it lies, if it is many integers side by side, many objects or a polymorphic one

    @property
    def is_constant(self) -> bool:
        return all(isinstance(each, Constant) for each in self.items or (self.expression,))

    @property
    def elements(self) -> tuple[Expression, ...] | None:
        """Each element of a scalar or a small array."""
        count = item_count(self.extents)
        return self.items if self.items is not None or count is None else (self.expression,) * count


def array_of(items: Sequence[Expression], element_type: FortranType) -> Value:
    return Value(UNKNOWN, element_type, (Constant(len(items)),), tuple(items))


def item_count(extents: Iterable[Expression]) -> int | None:
    """None unless the array is surely small."""
    counts = [integer(extent) for extent in extents]
    total = integer(product(Constant(count) for count in counts if count is not None))
    return total if None not in counts and total is not None and 0 <= total <= MAX_ITEMS else None


def packed_dimensions(
    element_type: FortranType,
    extents: Sequence[Expression],
    lowers: Sequence[Expression] = (),
    step: Expression | None = None,
) -> tuple[Dimension, ...]:
    strides = itertools.accumulate(extents, multiply, initial=step or element_type.stride)
    return tuple(map(Dimension, lowers or itertools.repeat(ONE), extents, strides))


def elementwise(function: Callable[..., Expression], result_type: FortranType, *operands: Value) -> Value:
    arrays = [operand for operand in operands if operand.extents]
    extents = next((each.extents for each in arrays if item_count(each.extents)), arrays[0].extents if arrays else ())
    is_rank_known = bool(arrays) or all(operand.is_rank_known for operand in operands)
    if any(array.items for array in arrays):
        count = item_count(extents) or 0
        columns = [operand.items or (operand.expression,) * count for operand in operands]
        if all(len(column) == count for column in columns):
            return Value(UNKNOWN, result_type, extents, tuple(map(function, *columns)))
    if any(array.expression == UNKNOWN for array in arrays):
        return Value(UNKNOWN, result_type, extents)
    return Value(function(*(operand.expression for operand in operands)), result_type, extents, None, is_rank_known)


def _sum(terms: Sequence[Expression]) -> Expression:
    return add(terms[0], _sum(terms[1:])) if terms else Constant(0)
