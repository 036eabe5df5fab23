"""Builds IR expressions, folding what is constant: kinds and bounds must be known while lowering."""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce

from rmacheck.ir.expressions import LONG, Binary, Category, Constant, Convert, Expression, Type, Unary, Unknown
from rmacheck.ir.operators import OPERATORS, rounded

ZERO: Expression = Constant(0)
ONE: Expression = Constant(1)
UNKNOWN: Expression = Unknown()

_MAX_EXPONENT = 128


def integer(expression: Expression) -> int | None:
    return expression.value if isinstance(expression, Constant) and isinstance(expression.value, int) else None


def binary(name: str, left: Expression, right: Expression, kind: Type = LONG) -> Expression:
    """A result that overflows is not folded, so that the interpreter sees it happen."""
    first, second = integer(left), integer(right)
    if first is None and second is None:
        return Binary(name, left, right, kind)
    if first is not None and second is not None:
        is_undefined = second == 0 if name in ("/", "%", "mod") else False
        is_undefined |= name in ("**", "<<", ">>") and not 0 <= second <= _MAX_EXPONENT
        if not is_undefined and abs(result := int(OPERATORS[name](first, second))) < 1 << (8 * kind.size - 1):
            return Constant(result)
    match name, first, second:
        case ("+" | "-", _, 0) | ("*" | "/", _, 1) | ("and", 0, _) | ("and", _, 1) | ("or", _, 0):
            return left
        case ("+", 0, _) | ("*", 1, _) | ("and", _, 0) | ("and", 1, _) | ("or", 0, _):
            return right
        case ("*", 0, _) | ("*", _, 0):
            return ZERO
    return Binary(name, left, right, kind)


def unary(name: str, operand: Expression) -> Expression:
    if (value := integer(operand)) is None:
        return Unary(name, operand)
    return Constant({"-": -value, "~": ~value, "not": int(not value), "abs": abs(value), "extent": max(value, 0)}[name])


def convert(operand: Expression, target: Type) -> Expression:
    if isinstance(operand, Constant) and not isinstance(operand.value, str) and abs(operand.value) < 1 << 63:
        if target.category is Category.FLOAT:
            return Constant(rounded(float(operand.value), target.size))
        if abs(operand.value) < 1 << (8 * target.size - 1):
            return Constant(int(operand.value))
    return operand if isinstance(operand, Unknown) else Convert(operand, target)


def add(left: Expression, right: Expression) -> Expression:
    return binary("+", left, right)


def subtract(left: Expression, right: Expression) -> Expression:
    return binary("-", left, right)


def multiply(left: Expression, right: Expression) -> Expression:
    return binary("*", left, right)


def product(factors: Iterable[Expression]) -> Expression:
    return reduce(multiply, factors, ONE)


def any_of(conditions: Iterable[Expression]) -> Expression:
    return reduce(lambda left, right: binary("or", left, right), conditions, ZERO)


def trip_count(first: Expression, last: Expression, step: Expression = ONE) -> Expression:
    """How many values `first:last:step` takes."""
    count = binary("/", add(last, subtract(step, first)), step)
    return unary("extent", count)
