"""Calls of elemental procedures with arrays, as the loops that they are."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from rmacheck.frontends.fortran.lowering import accesses, loops
from rmacheck.frontends.fortran.lowering.actuals import Actual
from rmacheck.frontends.fortran.lowering.arithmetic import UNKNOWN, add, multiply
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.values import Place, Value
from rmacheck.frontends.fortran.syntax.outline import Scope
from rmacheck.ir.expressions import Expression
from rmacheck.model.memory import Storage


def call(
    context: Context,
    interface: Scope,
    actuals: Sequence[Actual],
    call_once: Callable[[Context, Scope, Sequence[Actual]], object],
) -> Value | None:
    """None if the elements of some argument cannot be told apart."""
    shapes = [each.operand.extents for each in actuals if each.operand.extents]
    if len({*map(len, shapes)}) > 1 or not all(_has_known_elements(each.operand) for each in actuals):
        return None

    def visit(indices: tuple[Expression, ...]) -> None:
        if left := len(shapes[0]) - len(indices):
            loops.repeat(context, context.hold(shapes[0][left - 1]), lambda index: visit((index, *indices)))
        else:
            call_once(context, interface, [replace(each, operand=_element(each.operand, indices)) for each in actuals])

    actuals = [_in_memory(context, each) for each in actuals]
    visit(())
    if not interface.result:
        return Value()
    result = context.resolver.declarations(interface).symbol(interface.result)
    return Value(UNKNOWN, context.program.declared.type_of(result), shapes[0])


def _has_known_elements(operand: Place | Value) -> bool:
    if isinstance(operand, Value):
        return operand.is_rank_known and not (operand.extents and operand.type.layout)
    is_optional = operand.symbol is not None and operand.symbol.has("optional")
    return not operand.dimensions or not (operand.is_blurred or is_optional or operand.type.is_polymorphic)


def _in_memory(context: Context, actual: Actual) -> Actual:
    value = actual.operand
    if isinstance(value, Place) or not (value.items or value.table):
        return actual
    return replace(actual, operand=accesses.materialize(context, value, Storage.STACK))


def _element(operand: Place | Value, indices: Sequence[Expression]) -> Place | Value:
    if not operand.extents:
        return operand
    if isinstance(operand, Value):
        return Value(operand.expression, operand.type)
    address = operand.address
    for index, dimension in zip(indices, operand.dimensions, strict=True):
        address = add(address, multiply(index, dimension.stride))
    return Place(address, operand.type, text=operand.text)
