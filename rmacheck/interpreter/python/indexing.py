"""Subscripts of arrays. A slice is a view, and only reading or writing its items is an access."""

from __future__ import annotations

from dataclasses import replace

from rmacheck.interpreter.python import arrays, elementwise, iteration
from rmacheck.interpreter.python.arrays import KINDS, Array
from rmacheck.interpreter.python.objects import NONE, Collection, External, Slice, exact_items, type_name
from rmacheck.interpreter.python.operators import number_of
from rmacheck.interpreter.python.runtime import Python, native
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import Value
from rmacheck.model.numbers import Affine, Number

_ELLIPSIS = External("builtins.Ellipsis")
_FANCY = "its index is not made of integers and slices"
_WHOLE = Slice(NONE, NONE, NONE)


def _span(py: Python, part: Slice, length: Number) -> tuple[Number, Number, int] | None:
    """The first index, the count and the step. An end that is not known is taken to lie within the array."""
    start, stop, step = (None if end is NONE else number_of(py, end) for end in (part.start, part.stop, part.step))
    step = 1 if step is None else step
    if not isinstance(step, int) or not step:
        return None
    if isinstance(length, int) and not isinstance(start, Affine) and not isinstance(stop, Affine):
        taken = range(length)[start:stop:step]
        return taken.start, max(0, -((taken.start - taken.stop) // step)), step
    if step < 0:
        return None
    first, end = _from_end(start or 0, length), length if stop is None else _from_end(stop, length)
    return first, arrays.divided(py, end - first + (step - 1), step), step


def _from_end(index: Number, length: Number) -> Number:
    return length + index if isinstance(index, int) and index < 0 else index


def view(py: Python, array: Array, index: Value) -> Array | None:
    """None if the index is not made of integers and slices."""
    if isinstance(index, Collection) and not index.is_exact:
        return None
    parts = list(index.items) if isinstance(index, Collection) and index.kind == "tuple" else [index]
    if not array.has_shape:
        is_whole = all(part == _ELLIPSIS or (isinstance(part, Slice) and vars(part) == vars(_WHOLE)) for part in parts)
        return array if is_whole else None
    missing = len(array.shape) - sum(part is not NONE and part != _ELLIPSIS for part in parts)
    if missing < 0:
        return None
    gap = parts.index(_ELLIPSIS) if _ELLIPSIS in parts else len(parts)
    parts[gap : gap + 1] = [_WHOLE] * missing
    at, kept, axes = array.at, list[tuple[Number, Number]](), zip(array.shape, array.strides, strict=True)
    for part in map(settled, parts):
        length, stride = (1, 0) if part is NONE else next(axes, (1, 0))
        if part is NONE:
            kept.append((length, stride))
        elif isinstance(part, Slice) and (span := _span(py, part, length)):
            at += arrays.times(py, span[0], stride)
            kept.append((span[1], stride * span[2]))
        elif isinstance(part, int | Affine):
            at += arrays.times(py, _from_end(part, length), stride)
        else:
            return None
    return replace(array, at=at, shape=tuple(n for n, _ in kept), strides=tuple(stride for _, stride in kept))


@native(KINDS, "__getitem__")
def _get(py: Python, array: Array, index: Value) -> Value:
    text, found = py.arguments.texts.get(-1, ""), view(py, array, index)
    if found is None:
        arrays.touch_unseen(py, [array], _FANCY, may_store=False)
        parts = (exact_items(index) or []) if type_name(index) == "tuple" else [index]
        is_copy = array.kind == "ndarray" and any(type_name(part) in ("ndarray", "list") for part in parts)
        return arrays.allocate(py, "ndarray", array.dtype, None) if is_copy else py.unknown([array])
    if not found.shape and not _has_ellipsis(index):
        return arrays.sole_item(py, found, text)
    return found if array.kind in ("ndarray", "memoryview") else arrays.copy_of(py, found, text)


def _has_ellipsis(index: Value) -> bool:
    return index == _ELLIPSIS or (isinstance(index, Collection) and _ELLIPSIS in index.items)


@native(KINDS, "__setitem__")
def _set(py: Python, array: Array, index: Value, value: Value) -> None:
    texts, found = py.arguments.texts, view(py, array, index)
    if found and isinstance(value, Array) and (value.at, value.shape) == (found.at, found.shape):
        return  # the last step of `a[i:j] += x`
    items = elementwise.items_of(py, value, texts.get(2, ""))
    if found is None:
        arrays.touch_unseen(py, [array], _FANCY, may_store=True)
        py.heap.forget_block(array.at.block)
    else:
        arrays.write(py, found, items, texts.get(-1, ""))


@native(KINDS, "__iter__")
def _iterate(py: Python, array: Array) -> Value:
    text = py.text()

    def item(index: Number) -> Value:
        found = view(py, array, index)
        return py.unknown([array]) if found is None else found if found.shape else arrays.sole_item(py, found, text)

    return iteration.computed(length(py, array), item, [array])


@native(KINDS, "__len__")
def length(py: Python, array: Array) -> Number:
    return array.shape[0] if array.shape and array.has_shape else py.symbols.fresh(0)


@native("ndarray", "__bool__")
def _truth(py: Python, array: Array) -> Value:
    return arrays.sole_item(py, array, py.arguments.texts.get(-1, ""))
