"""Operators on abstract values."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Hashable

from rmacheck.interpreter.contents import Contents
from rmacheck.interpreter.symbols import EQUALITIES, NEGATED, Symbols, settled, sole_unknown
from rmacheck.interpreter.values import UNINITIALIZED, Callee, Foreign, Overflowed, Pointer, Value
from rmacheck.ir.expressions import COMPARISONS, Category, Type
from rmacheck.ir.operators import BOUNDED_OPERATORS, LARGEST_EXPONENT, rounded
from rmacheck.model.location import Site
from rmacheck.model.numbers import Affine, Number, bounds

MOST_BITS = 256  # larger integers are unknown
_BEYOND_DATA = 1e20  # a search for the least value starts from such a number


TOTAL = COMPARISONS | {"+", "-", "*"}  # defined on all integers


def binary(symbols: Symbols, name: str, left: Value, right: Value, *, is_float: bool = False) -> Value:
    """The result as if integers had no limit."""
    left, right = settled(left), settled(right)
    if isinstance(left, int | float) and isinstance(right, int | float):
        return _concrete(symbols, name, float(left) if is_float and name == "/" else left, right)
    if name in ("and", "or"):
        return symbols.connect(name, left, right)
    if isinstance(left, Pointer) or isinstance(right, Pointer):
        return _on_pointers(symbols, name, left, right)
    if isinstance(left, int | Affine) and isinstance(right, int | Affine) and not is_float:
        return _symbolic(symbols, name, left, right)
    if name in EQUALITIES and (same := _are_same(left, right)) is not None:
        return int(same == (name == "=="))
    if name in EQUALITIES:
        for unknown, text in ((left, right), (right, left)):
            if isinstance(unknown, Affine) and isinstance(text, str):
                # Texts are numbered, so that an unknown one is never guessed to equal two of them.
                return symbols.compare(name, symbols.derived(("text", unknown)) - zlib.crc32(ascii(text).encode()))
    return _opaque(symbols, name, left, right)


def _concrete(symbols: Symbols, name: str, left: float, right: float) -> Value:
    try:
        result = BOUNDED_OPERATORS[name](left, right)
    except (ArithmeticError, TypeError, ValueError):
        return symbols.fresh()
    if not isinstance(result, int | float) or (isinstance(result, int) and result.bit_length() > MOST_BITS):
        return symbols.fresh()
    tainted = left if isinstance(left, Overflowed) else right
    if isinstance(tainted, Overflowed) and isinstance(result, int) and name in ("+", "-", "*"):
        return Overflowed(result, tainted.site)
    return result


def _are_same(left: Value, right: Value) -> bool | None:
    if isinstance(left, Callee | str) and isinstance(right, Callee):
        return left == right
    if isinstance(left, Foreign) and left is right:
        return True
    if isinstance(left, str) and isinstance(right, str):
        return left == right
    has_null = any(isinstance(side, int) and side == 0 for side in (left, right))
    return False if has_null and any(isinstance(side, Callee | str) for side in (left, right)) else None


def _opaque(symbols: Symbols, name: str, left: Value, right: Value) -> Number:
    limits = (0, 1) if name in COMPARISONS else (-math.inf, math.inf)
    if any(side is UNINITIALIZED or isinstance(side, Contents | Foreign) for side in (left, right)):
        return symbols.fresh(*limits)
    # One symbol serves each way to write a test, so that `x > 0.0` and `x <= 0.0` never both hold.
    if name in ("<=", ">=", "!="):
        return symbols.compare("==", _opaque(symbols, NEGATED[name], left, right))
    if name == ">":
        return _opaque(symbols, "<", right, left)
    if name == "<":
        for side, sign in ((right, 1), (left, -1)):
            if isinstance(side, float) and abs(side) >= _BEYOND_DATA:
                return int(sign * side > 0)
    key: tuple[Hashable, ...] = ("opaque", name, left, right)
    return symbols.derived(key, *limits)


def _symbolic(symbols: Symbols, name: str, left: Number, right: Number) -> Value:
    if name == "+":
        return left + right
    if name == "-":
        return left - right
    if name in COMPARISONS:
        return symbols.compare(name, left - right)
    if name in ("min", "max") and isinstance(smaller := symbols.compare("<=", left - right), int):
        return left if smaller == (name == "min") else right
    if name == "*":
        return _aligned(symbols, left, right) or _product(symbols, left, right)
    if left == 0 and name in ("/", "//", "%", "mod"):
        return 0
    if isinstance(left, Affine) and isinstance(right, int) and right > 0:
        if name == "<<" and right < LARGEST_EXPONENT:
            return left * (1 << right)
        if name == "&" and right == 1:
            return _remainder(symbols, "mod", left, 2)
        divides = all(part % right == 0 for part in (left.constant, *(factor for _, factor in left.terms)))
        if divides and name in ("/", "//"):
            return Affine(tuple((symbol, factor // right) for symbol, factor in left.terms), left.constant // right)
        if name in ("%", "mod"):
            return 0 if divides else _remainder(symbols, name, left, right)
    return _opaque(symbols, name, left, right)


def _remainder(symbols: Symbols, name: str, left: Affine, right: int) -> Value:
    if (name == "%" and bounds(left)[0] < 0) or symbols.has((name, left, right)):  # `%` has the sign of `left`
        return symbols.derived((name, left, right), 1 - right, right - 1)
    if not any(factor % right for _, factor in left.terms):
        return left.constant % right
    if right != 2:
        return symbols.derived((name, left, right), 0, right - 1)
    is_odd = symbols.derived(("mod", Affine(left.terms), 2), 0, 1)  # one symbol serves `n`, `n + 1` and `n - 2`
    return settled(1 - is_odd if left.constant % 2 else is_odd)


def _aligned(symbols: Symbols, quotient: Number, factor: Number) -> Pointer | None:
    """`address / n * n`, which rounds down to an alignment."""
    match (symbol := sole_unknown(quotient)) and symbol.formula:
        case ("opaque", "/", Pointer() as address, int(alignment)) if alignment == factor and alignment > 0:
            return address + symbols.fresh(1 - alignment, 0)
    return None


def _product(symbols: Symbols, left: Number, right: Number) -> Number:
    if isinstance(left, int):
        return right * left
    if isinstance(right, int):
        return left * right
    if (known := symbols.products.get((left, right))) is not None:
        return known
    # Multiplying out gives `(i + 1) * n` and `i * n + n` the same terms.
    total = left * right.constant + Affine(right.terms) * left.constant
    for first, first_factor in left.terms:
        for second, second_factor in right.terms:
            pair = (Affine(((symbol, 1),)) for symbol in sorted((first, second), key=lambda symbol: symbol.id))
            low = first.low * second.low if first.low >= 0 and second.low >= 0 else -math.inf
            total = total + symbols.derived(("*", *pair), low) * (first_factor * second_factor)
    symbols.products[left, right] = total
    return total


def _on_pointers(symbols: Symbols, name: str, left: Value, right: Value) -> Value:
    if isinstance(left, Pointer) and isinstance(right, Pointer):
        if left.block is right.block and (name == "-" or name in COMPARISONS):
            return binary(symbols, name, left.offset, right.offset)
        # Any one order of the blocks tells a search by address range that a pointer is not in another block.
        if name in COMPARISONS and not left.block.is_foreign and not right.block.is_foreign:
            return binary(symbols, name, left.block.id, right.block.id)
        return _opaque(symbols, name, left, right)
    pointer, other = (left, right) if isinstance(left, Pointer) else (right, left)
    assert isinstance(pointer, Pointer)
    if name == "+" or (name == "-" and pointer is left):
        distance = other if isinstance(other, int | Affine) else symbols.fresh()
        return pointer + (distance if name == "+" else -distance)
    if name in EQUALITIES and isinstance(other, int):
        return int(name == "!=")
    if name == "&" and isinstance(other, int) and other < 0:  # rounding down to an alignment
        return pointer + symbols.fresh(other + 1, 0)
    return _opaque(symbols, name, left, right)


def unary(symbols: Symbols, name: str, operand: Value) -> Value:
    if name == "not":
        truth = symbols.truth(operand)
        if truth is not None:
            return int(not truth)
        return symbols.compare("==", operand) if isinstance(operand, Affine) else symbols.fresh(0, 1)
    if name == "extent":  # `max` would hide how it follows from an unknown bound
        return 0 if isinstance(known := settled(operand), int) and known < 0 else operand
    negative = binary(symbols, "-", 0, operand)
    if name == "abs":
        return binary(symbols, "max", operand, negative)
    return binary(symbols, "-", negative, 1) if name == "~" else negative


def wrapped(value: int, target: Type) -> int:
    """What an integer type keeps of a value."""
    span = 1 << 8 * target.size
    return value % span if target.category is Category.UNSIGNED else (value + span // 2) % span - span // 2


def convert(symbols: Symbols, value: Value, target: Type, site: Callable[[], Site]) -> Value:
    if target.category is Category.FLOAT:
        return rounded(float(value), target.size) if isinstance(value, int | float) else value
    if target.category not in (Category.INTEGER, Category.UNSIGNED):
        return value
    if isinstance(value, float):
        return int(value) if math.isfinite(value) else symbols.fresh()
    if isinstance(value, int) and (kept := wrapped(value, target)) != value:
        # Negative numbers are made unsigned on purpose, and mostly come back.
        return value if value < 0 and target.size >= 8 else kept if value < 0 else Overflowed(kept, site())
    if isinstance(value, Pointer) and target.size < 8 and value.cut_at is None:
        return Pointer(value.block, value.offset, site())
    return value
