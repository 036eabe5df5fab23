"""Builds arithmetic and conversions, folding what is constant."""

from __future__ import annotations

from rmacheck.frontends.c.syntax.kinds import TypeKind
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.ir.expressions import COMPARISONS, LONG, Binary, Category, Constant, Convert, Expression, Unary, Unknown

ZERO, ONE = Constant(0), Constant(1)

_INTEGRAL = (Category.INTEGER, Category.UNSIGNED)


def plus(left: Expression, right: Expression | int) -> Expression:
    match left, right:
        case _, int(number):
            return plus(left, Constant(number))
        case Constant(int(first)), Constant(int(second)):
            return Constant(first + second)
        case _, Constant(0):
            return left
    assert not isinstance(right, int)
    return Binary("+", left, right)


def times(left: Expression, right: Expression) -> Expression:
    match left, right:
        case Constant(int(first)), Constant(int(second)):
            return Constant(first * second)
        case _, Constant(1):
            return left
    return Binary("*", left, right)


def convert(value: Expression, source: CType, target: CType) -> Expression:
    """Between scalar types. A negative number keeps its sign in `size_t`, as it has again in `MPI_Aint`."""
    old, new = source.ir, target.ir
    if target.kind == TypeKind.BOOL and source.kind != TypeKind.BOOL:
        return truth(value)
    if source.kind == target.kind == TypeKind.MEMBER_POINTER and source.unqualified is not target.unqualified:
        return Unknown()  # in a derived class, it may need another `this`
    if old == new or new.category not in (*_INTEGRAL, Category.FLOAT):
        return value
    if isinstance(value, Constant) and isinstance(value.value, int):
        if new.category is Category.FLOAT:
            return Constant(float(value.value)) if new.size > 4 or abs(value.value) <= 1 << 24 else Convert(value, new)
        half = 1 << (8 * new.size - 1) if new.category is Category.INTEGER else 0
        return Constant((value.value + half) % (1 << 8 * new.size) - half)
    if old.category in (Category.DYNAMIC, Category.AGGREGATE):
        return value
    if Category.FLOAT in (old.category, new.category):
        return value if old.category is new.category and new.size > old.size else Convert(value, new)
    is_widening = new.size > old.size and (new.category is Category.INTEGER or old.category is Category.UNSIGNED)
    return value if is_widening or new.size >= LONG.size else Convert(value, new)


def truth(value: Expression) -> Expression:
    match value:
        case Constant(number):
            return Constant(int(number != 0))
        case Unary("not"):
            return value
        case Binary(operator) if operator in COMPARISONS:
            return value
    return Binary("!=", value, ZERO)
