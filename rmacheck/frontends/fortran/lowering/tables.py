"""Arrays of integers whose length only a run knows, such as a rank's neighbours or the counts of all ranks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from rmacheck.frontends.fortran.lowering import accesses, loops
from rmacheck.frontends.fortran.lowering.arithmetic import ONE, UNKNOWN, ZERO, add, binary, multiply, product
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.types import FortranType
from rmacheck.frontends.fortran.lowering.values import Place, Value, packed_dimensions
from rmacheck.ir.expressions import Constant, Expression
from rmacheck.model.memory import Storage

_MAX_ITERATIONS = 64  # of an implied `do` that is run


def held(context: Context, table: Place) -> Place:
    """The same elements, even after the variable that holds them is reallocated."""
    return replace(_at(context.hold(table.address), table.type, context.hold(product(table.extents))), gaps=table.gaps)


def reduced(context: Context, operator: str, table: Place) -> Expression:
    return context.call("fortran.reduce", Constant(operator), table.address, table.type.stride, product(table.extents))


def joined(context: Context, parts: Sequence[Value], count: Expression) -> Value | None:
    own = parts[0].type
    if not own.is_integral or not own.size or count == UNKNOWN or any(part.type != own for part in parts):
        return None
    whole = _new(context, own, count)
    address = whole.address
    for part in parts:
        place = Place(address, own, packed_dimensions(own, part.extents))
        with context.masked(None):
            accesses.write(context, place, part)
        address = context.hold(add(address, place.size))
    return _value(whole)


def tabulated(context: Context, own: FortranType, count: Expression, item: Callable[[Expression], Value]) -> Value:
    """`item` gives an array of one element for each index."""
    table = _new(context, own, count)
    count = table.extents[0]

    def store(index: Expression) -> None:
        accesses.write(context, _at(add(table.address, multiply(index, own.stride)), own, Constant(1)), item(index))

    with context.when(context.surely(binary("<=", count, Constant(_MAX_ITERATIONS)))):
        loops.repeat(context, count, store)
    return _value(table)


def packed(context: Context, array: Value, mask: Value) -> Value | None:
    if not all(each.type.is_integral and each.type.size and (each.items or each.table) for each in (array, mask)):
        return None
    source, flags = stored(context, array), stored(context, mask)
    table = _new(context, array.type, reduced(context, "+", flags))
    sizes = array.type.stride, flags.type.stride, product(flags.extents)
    context.call("fortran.pack", table.address, source.address, flags.address, *sizes)
    return _value(table)


def mapped(context: Context, operator: str, result: Value, left: Value, right: Value) -> Value:
    """`result`, with its elements if an operand is a table."""
    if len(result.extents) != 1 or not (left.table or right.table) or not all(map(is_followed, (left, right))):
        return result
    table = _new(context, result.type, result.extents[0])
    operands: list[Expression] = []
    for each in (left, right):
        source = stored(context, each) if each.table or each.items else None
        operands += (source.address, source.type.stride) if source else (each.expression, ZERO)
    context.call("fortran.map", Constant(operator), table.extents[0], table.address, table.type.stride, *operands)
    return _value(table)


def position(context: Context, search: str, array: Value, wanted: Value) -> Expression:
    """Counted from 1, and 0 if there is none."""
    if not (array.table or array.items) or not all(map(is_followed, (array, wanted))):
        return UNKNOWN
    table = stored(context, array)
    count = product(table.extents)
    index = context.call(
        "__rmacheck_search", table.address, count, table.type.stride, Constant(search), wanted.expression
    )
    return multiply(binary("<", index, count), add(index, ONE))


def is_followed(value: Value) -> bool:
    is_known = value.table or value.items or value.expression != UNKNOWN
    return bool(value.type.is_integral and value.type.size and value.is_rank_known and is_known)


def stored(context: Context, array: Value) -> Place:
    return array.table or accesses.materialize(context, array, Storage.STACK)


def _at(address: Expression, own: FortranType, count: Expression) -> Place:
    return Place(address, own, packed_dimensions(own, [count]))


def _new(context: Context, own: FortranType, count: Expression) -> Place:
    return accesses.materialize(context, Value(UNKNOWN, own, (context.hold(count),)), Storage.STACK)


def _value(table: Place) -> Value:
    return Value(UNKNOWN, table.type, table.extents, table=table)
