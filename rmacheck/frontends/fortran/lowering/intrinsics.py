"""Intrinsic procedures that compute: conversions, arithmetic, reductions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial, reduce

from rmacheck.frontends.fortran.lowering import (
    arguments,
    expressions,
    inquiries,
    intrinsic_subroutines,
    masks,
    tables,
    types,
)
from rmacheck.frontends.fortran.lowering.actuals import Actual
from rmacheck.frontends.fortran.lowering.arithmetic import ONE, UNKNOWN, ZERO, add, binary, integer, subtract, unary
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.types import Base, FortranType
from rmacheck.frontends.fortran.lowering.values import Value, array_of, elementwise
from rmacheck.frontends.fortran.syntax.expressions import Argument
from rmacheck.frontends.fortran.syntax.text import words
from rmacheck.ir.expressions import DOUBLE, LONG, Binary, Constant, Convert, Expression

_BINARY = {
    "mod": "%",
    "modulo": "mod",
    "min": "min",
    "max": "max",
    "min0": "min",
    "max0": "max",
    "iand": "&",
    "ior": "|",
    "ieor": "^",
    "and": "&",
    "or": "|",
    "xor": "^",
    "shiftl": "<<",
    "lshift": "<<",
    "shifta": ">>",
    "rshift": ">>",
}
_UNARY = {"abs": "abs", "iabs": "abs", "dabs": "abs", "not": "~"}
_REDUCTIONS = {"sum": "+", "product": "*", "maxval": "max", "minval": "min", "any": "or", "all": "and", "count": "+"}
_SEARCHES = {"maxloc": "max_element", "minloc": "min_element", "findloc": "find"}
_CONVERSIONS = {
    **dict.fromkeys(("int", "ifix", "idint", "nint", "idnint", "floor", "ceiling", "int8"), Base.INTEGER),
    **dict.fromkeys(("real", "float", "sngl", "dble", "dfloat"), Base.REAL),
    "logical": Base.LOGICAL,
}
_ABOUT_TYPES = words("epsilon tiny precision range digits radix maxexponent minexponent")  # these read nothing
_MASKED = words("sum product maxval minval maxloc minloc findloc pack merge")  # these read what a mask chooses
# The keywords of first arguments, of second ones and so on.
_KEYWORDS = ("a a1 x i l array source tsource", "a2 b p j pos shift mold shape fsource value", "dim", "mask", "kind")
_POSITIONS = {keyword: at for at, row in enumerate(_KEYWORDS, 1) for keyword in row.split()}
# The rest give an unknown value. These work element by element and keep their first argument's type,
_ELEMENTAL = words(
    "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp log log10 erf erfc gamma log_gamma hypot "
    "dsin dcos dtan dasin dacos datan datan2 dexp dlog dlog10 alog alog10 dmax1 dmin1 amax1 amin1 amod dmod aint anint "
    "sign isign dsign dim conjg dconjg ibset ibclr ibits ishftc adjustl adjustr fraction spacing nearest scale "
    "cshift eoshift bessel_j0 bessel_j1 bessel_jn bessel_y0 bessel_y1 bessel_yn erfc_scaled"
)
# these have a type of their own,
_TYPED = {
    **dict.fromkeys(words("len_trim index scan verify ichar iachar popcnt leadz trailz exponent"), types.INTEGER),
    **dict.fromkeys(words("precision range digits radix maxexponent minexponent this_image num_images"), types.INTEGER),
    **dict.fromkeys(words("isnan ieee_is_nan ieee_is_finite lge lgt lle llt is_iostat_end"), types.LOGICAL),
    **dict.fromkeys(words("char achar repeat new_line compiler_version compiler_options"), types.STRING),
    **dict.fromkeys(words("epsilon tiny dot_product norm2 rand cmplx dcmplx aimag dimag"), types.UNKNOWN_TYPE),
}
# and these a shape that is not worked out.
_TRANSFORMING = words("matmul transpose pack unpack spread maxloc minloc findloc")
# These read whole arrays even inside `where`.
_OF_WHOLE_ARRAYS = {*_REDUCTIONS, *_TRANSFORMING, *words("cshift eoshift reshape transfer dot_product norm2")}


def is_intrinsic(name: str) -> bool:
    return name in _COMPUTED or name in inquiries.INQUIRIES


def read_arguments(context: Context, name: str, listed: Sequence[Argument]) -> list[Actual]:
    """Of its arrays, an intrinsic may read only some elements, or none."""
    actuals: dict[int, Actual] = {}
    masks_by_position: dict[int, Value] = {}
    positions = [_POSITIONS.get(each.keyword, 0) if each.keyword else at for at, each in enumerate(listed, 1)]
    with context.masked(None if name in _OF_WHOLE_ARRAYS and context.mask is not masks.NOTHING else context.mask):
        if name in inquiries.INQUIRIES or name in _ABOUT_TYPES:
            with context.masked(masks.NOTHING):
                return [arguments.actual(context, each) for each in listed]
        if name == "transfer":
            masks_by_position[2] = masks.NOTHING
        # A mask comes after the arrays that it governs.
        for at in sorted(range(len(listed)), key=lambda at: positions[at] or len(_KEYWORDS), reverse=True):
            with context.masked(masks_by_position.get(positions[at], context.mask)):
                given = arguments.actual(context, listed[at])
                actuals[at] = replace(given, operand=(value := given.value(context)))
            is_mask = given.keyword == "mask" or (value.type.base is Base.LOGICAL and positions[at] > 1)
            if name in _MASKED and (is_mask or name in ("pack", "merge")) and not masks_by_position:
                masks_by_position[1], rest = masks.split(context, value, context.mask) if is_mask else (Value(),) * 2
                masks_by_position.update({2: rest} if name == "merge" else {})
    if name == "merge" and len(listed) == 3:
        *sides, mask = sorted(actuals, key=lambda at: positions[at])
        values = [actuals[at].value(context) for at in (*sides, mask)]
        for at, value in zip(sides, masks.read_one_side(context, *values), strict=True):
            actuals[at] = replace(actuals[at], operand=value)
    return [actuals[at] for at in range(len(listed))]


def lower(context: Context, name: str, actuals: Sequence[Actual]) -> Value | None:
    """None if the name is no intrinsic."""
    if found := inquiries.lower(context, name, actuals) or intrinsic_subroutines.lower(context, name, actuals):
        return found
    if (not actuals and name not in _TYPED) or name not in _COMPUTED:
        return None
    actuals = sorted(actuals, key=lambda each: _POSITIONS.get(each.keyword, len(_KEYWORDS) if each.keyword else 0))
    if name in _ABOUT_TYPES and actuals:
        return Value(UNKNOWN, actuals[0].type if name in ("epsilon", "tiny") else types.INTEGER)
    values = [each.value(context) for each in actuals]
    result = _compute(context, name, values) if values else Value(UNKNOWN, _TYPED[name])
    if result.expression != UNKNOWN:
        return result
    if values and not any(value.extents or value.expression == UNKNOWN for value in values):
        return replace(result, expression=context.call("fortran.pure", Constant(name), *(v.expression for v in values)))
    expressions.discard(context, *values)
    return result


def _compute(context: Context, name: str, values: list[Value]) -> Value:
    first = values[0]
    if name in _CONVERSIONS:
        return _conversion(context, name, first, values[1] if len(values) > 1 else None)
    if name in _BINARY:
        return reduce(partial(expressions.combined, context, _BINARY[name]), values)
    if name in _UNARY and first.type.base is not Base.COMPLEX:
        return elementwise(partial(unary, _UNARY[name]), first.type, first)
    if name in _REDUCTIONS:
        return _reduction(context, name, values)
    if name == "dot_product" and len(values) == 2 and all(each.type.base is Base.INTEGER for each in values):
        return _reduction(context, "sum", [expressions.combined(context, "*", *values)])
    if name in _SEARCHES and (found := _location(context, name, values)):
        return found
    if name == "trim":
        return replace(first, type=types.STRING)
    if name == "reshape" and len(values) > 2:  # with padding, or in another order
        values = [Value(type=first.type), values[1]]
    if name in _SPECIAL and len(values) >= _SPECIAL[name][0]:
        return _SPECIAL[name][1](*values[: _SPECIAL[name][0]])
    if name == "pack" and len(values) == 2 and (kept := tables.packed(context, *values)):
        return kept
    if name in _TRANSFORMING:
        return Value(is_rank_known=False)
    own = _TYPED.get(name, first.type if name in _ELEMENTAL else types.UNKNOWN_TYPE)
    is_reduced = name in ("dot_product", "norm2")
    return Value(UNKNOWN, own) if is_reduced else elementwise(lambda *_: UNKNOWN, own, *values)


def _conversion(context: Context, name: str, value: Value, kind: Value | None) -> Value:
    target = context.program.declared.default_type(_CONVERSIONS[name])
    if kind:
        target = FortranType(target.base, integer(kind.expression))
    elif name in ("dble", "dfloat", "int8"):
        target = FortranType(target.base, 8)
    elif name == "real" and value.type.base in (Base.COMPLEX, Base.UNKNOWN):
        target = FortranType(Base.REAL, value.type.kind)
    if name in ("nint", "idnint", "floor", "ceiling"):
        return elementwise(partial(_rounded, name), target, value)
    return expressions.converted(value, target)


def _rounded(name: str, number: Expression) -> Expression:
    if name.endswith("nint"):  # a half goes away from zero
        is_negative = Convert(Binary("<", number, Constant(0.0), DOUBLE), DOUBLE)
        return Convert(Binary("+", number, Binary("-", Constant(0.5), is_negative, DOUBLE), DOUBLE), LONG)
    whole = Convert(number, LONG)
    if name == "ceiling":
        return add(whole, Binary("<", Convert(whole, DOUBLE), number, DOUBLE))
    return subtract(whole, Binary(">", Convert(whole, DOUBLE), number, DOUBLE))


def _reduction(context: Context, name: str, values: list[Value]) -> Value:
    array = values[0]
    own = types.INTEGER if name == "count" else array.type
    if len(values) > 1 and not _is_along_vector(array, values[1:]):
        return Value(UNKNOWN, own if name != "count" else types.UNKNOWN_TYPE, is_rank_known=len(array.extents) == 1)
    if array.table and array.type.is_integral:
        return Value(tables.reduced(context, _REDUCTIONS[name], array.table), own)
    operator = partial(binary, _REDUCTIONS[name], kind=expressions.arithmetic_type(own))
    return Value(reduce(operator, array.items) if array.items else UNKNOWN, own)


def _is_along_vector(array: Value, rest: Sequence[Value]) -> bool:
    """Whether all that follows an array of one dimension is `dim=1`."""
    return len(array.extents) == 1 and [(each.type.base, each.expression) for each in rest] == [(Base.INTEGER, ONE)]


def _location(context: Context, name: str, values: list[Value]) -> Value | None:
    array, *rest = values
    wanted = rest.pop(0) if name == "findloc" and rest else Value(ZERO, types.INTEGER)
    if len(array.extents) != 1 or (rest and not _is_along_vector(array, rest)):
        return None
    found = tables.position(context, _SEARCHES[name], array, wanted)
    return Value(found, types.INTEGER) if rest else array_of([found], types.INTEGER)


def _merge(if_true: Value, if_false: Value, mask: Value) -> Value:
    def choose(first: Expression, second: Expression, condition: Expression) -> Expression:
        if integer(condition) is not None:
            return second if condition == ZERO else first
        if not if_true.type.is_integral:
            return UNKNOWN
        return add(second, binary("*", binary("!=", condition, ZERO), subtract(first, second)))

    return elementwise(choose, if_true.type, if_true, if_false, mask)


def _shift(value: Value, distance: Value) -> Value:
    def shifted(bits: Expression, left: Expression) -> Expression:
        right = binary("max", unary("-", left), ZERO)
        kept = subtract(Constant(8 * value.type.size) if value.type.size else UNKNOWN, binary("max", right, ONE))
        has_sign = binary("and", binary(">", right, ZERO), binary("<", bits, ZERO))  # which `>>` would bring in
        moved = binary(">>", binary("<<", bits, binary("max", left, ZERO)), right)
        return subtract(moved, binary("*", has_sign, binary("<<", Constant(-1), kept)))

    return elementwise(shifted, value.type, value, distance)


def _bit_test(value: Value, position: Value) -> Value:
    return elementwise(lambda bits, at: binary("&", binary(">>", bits, at), ONE), types.LOGICAL, value, position)


def _square_root(value: Value) -> Value:
    return elementwise(lambda number: Binary("**", number, Constant(0.5), DOUBLE), value.type, value)


def _transfer(source: Value, mold: Value) -> Value:
    """The bits stay a value that is followed only between integers and addresses of one size."""
    is_kept = source.type.is_integral and mold.type.is_integral and source.type.size == mold.type.size
    if mold.extents or source.extents:
        return Value(UNKNOWN, mold.type, (UNKNOWN,) * bool(mold.extents))
    return Value(source.expression if is_kept else UNKNOWN, mold.type)


def _reshape(source: Value, shape: Value) -> Value:
    if shape.items is None:
        return Value(UNKNOWN, source.type, is_rank_known=False)
    return Value(source.expression, source.type, shape.items, source.items)


# By name, the number of arguments that it takes and its result.
_SPECIAL: dict[str, tuple[int, Callable[..., Value]]] = {
    "merge": (3, _merge),
    "ishft": (2, _shift),
    "shiftr": (2, lambda value, by: _shift(value, elementwise(partial(unary, "-"), by.type, by))),
    "btest": (2, _bit_test),
    "sqrt": (1, _square_root),
    "dsqrt": (1, _square_root),
    "transfer": (2, _transfer),
    "reshape": (2, _reshape),
}
_COMPUTED = {
    *_BINARY,
    *_UNARY,
    *_REDUCTIONS,
    *_CONVERSIONS,
    "trim",
    *_ELEMENTAL,
    *_TYPED,
    *_TRANSFORMING,
    *_SPECIAL,
}
