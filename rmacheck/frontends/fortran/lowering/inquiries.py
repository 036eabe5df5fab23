"""Intrinsic functions that ask about a variable without reading it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

from rmacheck.frontends.fortran.lowering import types
from rmacheck.frontends.fortran.lowering.actuals import Actual, by_name
from rmacheck.frontends.fortran.lowering.arithmetic import (
    ONE,
    UNKNOWN,
    ZERO,
    add,
    binary,
    integer,
    multiply,
    product,
    unary,
)
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.descriptors import of_any_rank
from rmacheck.frontends.fortran.lowering.types import Base, FortranType
from rmacheck.frontends.fortran.lowering.values import Dimension, Gaps, Value, array_of, packed_dimensions
from rmacheck.ir.expressions import Constant, Expression

Given: TypeAlias = Mapping[str, Actual]

_OF_SHAPE = ("size", "shape", "lbound", "ubound", "rank")
# By kind, the decimal range; for reals, the precision first.
_INTEGER_RANGES = {1: 2, 2: 4, 4: 9, 8: 18, 16: 38}
_REAL_MODELS = {4: (6, 37), 8: (15, 307), 16: (33, 4931)}
# By kind, what `huge` gives.
_LARGEST_REALS = {4: 3.4028234663852886e38, 8: 1.7976931348623157e308}


def lower(context: Context, name: str, actuals: Sequence[Actual]) -> Value | None:
    if name not in INQUIRIES:
        return None
    keywords, answer = INQUIRIES[name]
    given = by_name(actuals, keywords.split())
    if given is None or (not given and name != "null"):
        return Value()
    first = [given[keyword] for keyword in keywords.split() if keyword in given][:1]
    if first and (place := first[0].place) and place.symbol and place.symbol.shape == [".."] and name in _OF_SHAPE:
        if name == "rank" and place.is_of_any_rank and place.descriptor:
            return Value(of_any_rank(place.descriptor, 0)[0], types.INTEGER)
        if name != "size" or "dim" in given or not place.is_of_any_rank:
            return Value(UNKNOWN, _result_type(context, given), is_rank_known=False)
    return answer(context, given, *first)


def _number(value: int | None) -> Expression:
    return UNKNOWN if value is None else Constant(value)


def _result_type(context: Context, given: Given) -> FortranType:
    if "kind" not in given:
        return types.INTEGER
    return FortranType(Base.INTEGER, integer(given["kind"].value(context).expression))


def _per_dimension(context: Context, given: Given, answers: Sequence[Expression]) -> Value:
    own = _result_type(context, given)
    if "dim" not in given:
        return array_of(answers, own) if answers else Value(UNKNOWN, own, (UNKNOWN,))
    dimension = given["dim"].value(context).expression
    chosen = (multiply(binary("==", dimension, Constant(at)), each) for at, each in enumerate(answers, 1))
    total: Expression = ZERO if answers else UNKNOWN
    for term in chosen:
        total = add(total, term)
    return Value(total, own)


def _size(context: Context, given: Given, array: Actual) -> Value:
    extents = array.operand.extents
    if "dim" in given:
        return _per_dimension(context, given, extents)
    return Value(product(extents) if extents else UNKNOWN, _result_type(context, given))


def _rank(_: Context, __: Given, array: Actual) -> Value:
    return Value(_number(None if array.type.base is Base.UNKNOWN else len(array.operand.extents)), types.INTEGER)


def _shape(context: Context, given: Given, array: Actual) -> Value:
    return _per_dimension(context, given, array.operand.extents)


def _as_reported(context: Context, own: Dimension) -> Dimension:
    """One without elements has the bounds 1 and 0."""
    is_empty = ZERO if own.lower == ONE else context.surely(binary("==", own.extent, ZERO))
    return own._replace(lower=add(own.lower, multiply(is_empty, binary("-", ONE, own.lower))))


def _bound(which: str) -> Callable[[Context, Given, Actual], Value]:
    def answer(context: Context, given: Given, array: Actual) -> Value:
        dimensions = array.place.dimensions if array.place else packed_dimensions(array.type, array.operand.extents)
        return _per_dimension(context, given, [getattr(_as_reported(context, each), which) for each in dimensions])

    return answer


def _bytes(_: Context, __: Given, variable: Actual) -> Value:
    return Value(multiply(_number(variable.type.size), product(variable.operand.extents)), types.ADDRESS_INTEGER)


def _storage_size(context: Context, given: Given, variable: Actual) -> Value:
    return Value(_number(variable.type.size and 8 * variable.type.size), _result_type(context, given))


def _kind(_: Context, __: Given, variable: Actual) -> Value:
    return Value(_number(1 if variable.type.base is Base.CHARACTER else variable.type.kind), types.INTEGER)


def _length(context: Context, given: Given, string: Actual) -> Value:
    is_part = string.place is not None and string.place.is_blurred
    return Value(_number(None if is_part else string.type.kind), _result_type(context, given))


def _huge(_: Context, __: Given, model: Actual) -> Value:
    if model.type.base is Base.REAL and model.type.kind in _LARGEST_REALS:
        return Value(Constant(_LARGEST_REALS[model.type.kind]), model.type)
    kind = model.type.kind if model.type.base is Base.INTEGER else None
    return Value(_number(kind and (1 << (8 * kind - 1)) - 1), model.type)


def _integer_kind(context: Context, _: Given, digits: Actual) -> Value:
    wanted = integer(digits.value(context).expression)
    kinds = (kind for kind, reach in _INTEGER_RANGES.items() if wanted is not None and wanted <= reach)
    return Value(_number(next(kinds, None)), types.INTEGER)


def _real_kind(context: Context, given: Given, _: Actual) -> Value:
    precision, reach = (integer(given[name].value(context).expression) if name in given else 0 for name in "pr")
    if precision is None or reach is None:
        return Value(UNKNOWN, types.INTEGER)
    kinds = (kind for kind, model in _REAL_MODELS.items() if precision <= model[0] and reach <= model[1])
    return Value(_number(next(kinds, None)), types.INTEGER)


def _present(_: Context, __: Given, dummy: Actual) -> Value:
    place = dummy.place
    return Value(binary("!=", place.descriptor or place.address, ZERO) if place else UNKNOWN, types.LOGICAL)


def _associated(context: Context, given: Given, pointer: Actual) -> Value:
    def target(each: Actual) -> Expression:
        if each.type.base is Base.ADDRESS:
            return each.value(context).expression
        return each.place.address if each.place and (each.place.descriptor or each is not pointer) else UNKNOWN

    is_same = [binary("==", target(pointer), target(other)) for other in given.values() if other is not pointer]
    return Value(binary("and", binary("!=", target(pointer), ZERO), is_same[0] if is_same else ONE), types.LOGICAL)


def _is_contiguous(_: Context, __: Given, array: Actual) -> Value:
    place = array.place
    if place is None or not place.dimensions:
        return Value(UNKNOWN, types.LOGICAL)
    return Value(ONE if place.gaps is Gaps.NONE else unary("not", place.has_gaps), types.LOGICAL)


def _location(own: FortranType) -> Callable[[Context, Given, Actual], Value]:
    return lambda context, _, target: Value(
        target.place.address if target.place else target.value(context).expression, own
    )


def _null(*_: object) -> Value:
    return Value(ZERO)


INQUIRIES: dict[str, tuple[str, Callable[..., Value]]] = {
    "size": ("array dim kind", _size),
    "rank": ("a", _rank),
    "shape": ("source kind", _shape),
    "lbound": ("array dim kind", _bound("lower")),
    "ubound": ("array dim kind", _bound("upper")),
    **dict.fromkeys(("sizeof", "c_sizeof"), ("x", _bytes)),
    **dict.fromkeys(("storage_size", "bit_size"), ("a kind", _storage_size)),
    "kind": ("x", _kind),
    "len": ("string kind", _length),
    "huge": ("x", _huge),
    "selected_int_kind": ("r", _integer_kind),
    "selected_real_kind": ("p r radix", _real_kind),
    "present": ("a", _present),
    "allocated": ("array scalar", _associated),
    "associated": ("pointer target", _associated),
    "c_associated": ("c_ptr_1 c_ptr_2", _associated),
    "is_contiguous": ("array", _is_contiguous),
    **dict.fromkeys(("c_loc", "c_funloc"), ("x", _location(types.C_POINTER))),
    "loc": ("x", _location(types.ADDRESS_INTEGER)),
    "null": ("mold", _null),
}
