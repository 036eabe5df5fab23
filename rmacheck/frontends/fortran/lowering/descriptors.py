"""Descriptors: the address of the data, and then a lower bound, an extent and a stride for each dimension."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rmacheck.frontends.fortran.lowering.arithmetic import add
from rmacheck.frontends.fortran.lowering.values import Dimension
from rmacheck.ir.expressions import LONG, POINTER, Binary, Category, Constant, Expression, Load, Type
from rmacheck.ir.instructions import Store

if TYPE_CHECKING:
    from rmacheck.frontends.fortran.lowering.context import Context

_FIELDS = len(Dimension._fields)


def descriptor_type(rank: int) -> Type:
    return Type(Category.AGGREGATE, POINTER.size + rank * _FIELDS * LONG.size)


def data_address(descriptor: Expression) -> Expression:
    return Load(descriptor, POINTER)


def described_dimensions(descriptor: Expression, rank: int) -> list[Dimension]:
    fields = [Load(_field(descriptor, index), LONG) for index in range(rank * _FIELDS)]
    return [Dimension(*fields[start : start + _FIELDS]) for start in range(0, len(fields), _FIELDS)]


def of_any_rank(descriptor: Expression, rank: int) -> tuple[Expression, list[Dimension]]:
    """The rank and the dimensions of an assumed rank. They follow one dimension that counts all its elements."""
    _, actual, *dimensions = described_dimensions(descriptor, rank + 2)
    return actual.extent, dimensions


def describe(
    context: Context, descriptor: Expression, address: Expression, dimensions: Sequence[Dimension] = ()
) -> None:
    # The new fields may be read from the old ones, as in `p => p(2:)`.
    address, *fields = [context.hold(each) for each in (address, *(part for each in dimensions for part in each))]
    context.emit(Store(context.location, descriptor, address, POINTER))
    for index, value in enumerate(fields):
        context.emit(Store(context.location, _field(descriptor, index), value, LONG))


def _field(descriptor: Expression, index: int) -> Expression:
    offset = Constant(POINTER.size + index * LONG.size)
    return add(descriptor, offset) if isinstance(descriptor, Constant) else Binary("+", descriptor, offset)
