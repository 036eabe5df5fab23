"""Arithmetic on arrays, which reads its operands and gives a new array."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from rmacheck.interpreter.python import arrays, cursors, dtypes, operators, unseen
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.objects import Collection, exact_items
from rmacheck.interpreter.python.runtime import Python, as_number
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.ir.expressions import COMPARISONS
from rmacheck.model.numbers import Affine, Number


def items_of(py: Python, value: Value, text: str = "") -> list[Value] | None:
    """The numbers in a scalar, an array or nested sequences, in C order; None if they are not known."""
    if isinstance(value := unseen.as_used(py, value), Array):
        return arrays.read(py, value, text)
    cursors.make_accesses(py, value)
    if not isinstance(value, Collection):
        return [value] if isinstance(value, int | float | Pointer) else None
    parts = [[item] if isinstance(item, Affine) else items_of(py, item) for item in value.items]
    return None if None in parts or not value.is_exact else [item for part in parts for item in part or ()]


def shape_of(value: Value) -> tuple[Number, ...] | None:
    """An unknown value inside a sequence is taken for a number."""
    if isinstance(value, Array):
        return value.shape if value.has_shape else None
    if (items := exact_items(value)) is not None:
        inner = () if not items or isinstance(items[0], Affine) else shape_of(items[0])
        return None if inner is None else (len(items), *inner)
    return () if isinstance(value, int | float | Pointer) else None


def broadcast(operands: Sequence[Value]) -> tuple[Number, ...] | None:
    """An unknown operand is taken to be no larger than the arrays beside it."""
    shapes = [shape_of(each) for each in operands if not isinstance(each, Affine)]
    known = [shape[::-1] for shape in shapes if shape is not None]
    if len(known) < len(shapes):
        return None
    return tuple(next((n for n in axis if n != 1), 1) for axis in zip_longest(*known, fillvalue=1))[::-1]


def result_type(py: Python, operands: Sequence[Value], *, is_fractional: bool = False) -> dtypes.DType:
    types = {each.dtype for each in operands if isinstance(each, Array)}
    types |= {each for each in map(dtypes.scalar_type, operands) if each}
    others = [each for each in operands if not isinstance(each, Array | int)]
    if dtypes.FLOAT in types and all(each.is_integer or each == dtypes.FLOAT for each in types):
        return dtypes.FLOAT
    if len(types) != 1 or not all(isinstance(each, float) for each in others):
        return dtypes.unknown_dtype(py)
    (only,) = types
    if only == dtypes.BOOL:
        return dtypes.unknown_dtype(py)
    if only.is_integer and (others or is_fractional):
        return dtypes.FLOAT if only.size in (4, 8) else dtypes.unknown_dtype(py)
    return only


def _computed(py: Python, operator: str, operands: Sequence[Value], texts: Sequence[str]) -> list[Value] | None:
    parts = [items_of(py, operand, text) for operand, text in zip(operands, (*texts, "", ""), strict=False)]
    left, right = parts[0], parts[-1]
    if len(parts) != 2 or not left or not right:
        return None
    if 1 not in (len(left), len(right)) and shape_of(operands[0]) != shape_of(operands[1]):
        return None
    count = max(len(left), len(right))
    return [operators.on_numbers(py, operator, left[at % len(left)], right[at % len(right)]) for at in range(count)]


def combine(py: Python, operator: str, operands: Sequence[Value], texts: Sequence[str]) -> Value:
    first = next(each for each in operands if isinstance(each, Array))
    if first.kind != "ndarray":
        return _on_sequence(py, operator, first, operands, texts)
    items, shape = (
        _computed(py, operator, operands, texts),
        product_shape(operands) if operator == "@" else broadcast(operands),
    )
    if shape == ():
        return items[0] if items and operator != "@" else py.unknown()
    is_test = operator in COMPARISONS
    dtype = dtypes.BOOL if is_test else result_type(py, operands, is_fractional=operator == "/")
    result = arrays.allocate(py, "ndarray", dtype, shape, arrays.order_of(*operands))
    arrays.write(py, result, None if operator == "@" else items)
    return result


def product_shape(operands: Sequence[Value]) -> tuple[Number, ...] | None:
    left, right = map(shape_of, operands)
    return (*left[:-1], *right[1:]) if left and right and len(left) <= 2 >= len(right) else None


def _on_sequence(py: Python, operator: str, first: Array, operands: Sequence[Value], texts: Sequence[str]) -> Value:
    """On the buffers of the standard library, `*` repeats and `+` joins."""
    parts = [items_of(py, operand, text) for operand, text in zip(operands, (*texts, "", ""), strict=False)]
    if operator in COMPARISONS:
        return py.either()
    counts = [count for each in operands if (count := as_number(each)) is not None]
    if operator == "*" and counts:
        items = parts[operands.index(first)]
        result = arrays.allocate(py, first.kind, first.dtype, [arrays.times(py, counts[0], *first.shape)])
        arrays.write(py, result, items if items and len(items) == 1 else None)
        return result
    lengths = [each.shape[0] for each in operands if isinstance(each, Array) and each.shape]
    if operator == "+" and len(lengths) == 2:
        return arrays.allocate(py, first.kind, first.dtype, [lengths[0] + lengths[1]])
    return py.unknown()


def update(py: Python, operator: str, array: Array, operand: Value) -> Value:
    arrays.write(py, array, _computed(py, operator, [array, operand], py.texts), py.text())
    return array
