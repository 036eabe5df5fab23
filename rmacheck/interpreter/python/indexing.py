"""Subscripts of arrays. A slice is a view, and only reading or writing its items is an access."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rmacheck.interpreter.python import arrays, dtypes, elementwise, iteration, operators, picking
from rmacheck.interpreter.python.arrays import KINDS, Array
from rmacheck.interpreter.python.objects import NONE, Collection, External, Slice, exact_items, type_name
from rmacheck.interpreter.python.runtime import Python, native
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.model.numbers import Affine, Number

ELLIPSIS = External("builtins.Ellipsis")
_FANCY = "its index is not made of integers and slices"
_WHOLE = Slice(NONE, NONE, NONE)


def _span(py: Python, part: Slice, length: Number) -> tuple[Number, Number, int] | None:
    """The first index, the count and the step. An end that is not known is taken to lie within the array."""
    start, stop, step = (
        None if end is NONE else operators.number_of(py, end) for end in (part.start, part.stop, part.step)
    )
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


def width(part: Value) -> int:
    """How many axes a part of a subscript takes, if it is no mask."""
    return int(part is not NONE and part != ELLIPSIS)


def field(py: Python, array: Array, name: str) -> Array | None:
    """Of a structured array, or of one of its records."""
    found = next((each for each in array.dtype.fields or () if each.name == name), None)
    if found is None or (found.shape and not array.has_shape):
        return None
    strides = *array.strides, *arrays.dense_strides(py, found.shape, found.dtype.size)
    shape = *array.shape, *found.shape
    return replace(array, at=array.at + found.offset, dtype=found.dtype, shape=shape, strides=strides)


def view(py: Python, array: Array, index: Value) -> Array | None:
    """None if the index is not made of integers and slices."""
    if isinstance(index, Collection) and not index.is_exact:
        return None
    if isinstance(index, str):
        return field(py, array, index)
    parts = list(index.items) if isinstance(index, Collection) and index.kind == "tuple" else [index]
    if not array.has_shape:
        is_whole = all(part == ELLIPSIS or (isinstance(part, Slice) and vars(part) == vars(_WHOLE)) for part in parts)
        return array if is_whole else None
    missing = len(array.shape) - sum(map(width, parts))
    if missing < 0 or any(isinstance(part, Affine) and part in py.copies for part in parts if missing):
        return None
    gap = parts.index(ELLIPSIS) if ELLIPSIS in parts else len(parts)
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


def _place(py: Python, array: Array, index: Value) -> Pointer | None:
    """Of a single number. Loops over items are most of the work in numerical code, so this makes no view."""
    parts = index.items if type(index) is Collection and index.kind == "tuple" and index.is_exact else [index]
    if len(parts) != len(array.shape) or not array.has_shape or not array.dtype.name:
        return None
    at = array.at
    for part, length, stride in zip(parts, array.shape, array.strides, strict=True):
        if not isinstance(part := settled(part), int | Affine) or not isinstance(stride, int):
            return None
        at += _from_end(part, length) * stride
    return at


@native(KINDS, "__getitem__")
def get(py: Python, array: Array, index: Value, text: str = "") -> Value:
    if at := _place(py, array, index):
        if at.block.is_watched:
            py.rank.access(at, array.dtype.size, False, text or at.block.name)
        return arrays.load(py, at, array.dtype)
    found = view(py, array, index)
    if found is None:
        return _gather(py, array, index, text)
    if not found.shape and not _has_ellipsis(index):
        return _item(py, found, text)
    return found if array.kind in ("ndarray", "memoryview") else arrays.copy_of(py, found, text)


def _item(py: Python, found: Array, text: str) -> Value:
    """A record is a view."""
    if found.dtype.fields is not None:
        return found
    item = arrays.sole_item(py, found, text)
    return item if found.dtype.name else py.unknown([found])


def _is_gathering(array: Array, index: Value) -> bool:
    parts = (exact_items(index) or []) if type_name(index) == "tuple" else [index]
    names_fields = any(isinstance(each, str) for each in exact_items(index) or ())
    return array.kind == "ndarray" and any(map(picking.is_advanced, parts)) and not names_fields


def _gather(py: Python, array: Array, index: Value, text: str) -> Value:
    views = picking.by_subscript(py, array, index) if _is_gathering(array, index) else None
    if views is None:
        arrays.touch_unseen(py, [array], _FANCY, may_store=False)
    rows = [arrays.read(py, each, text) for each in views or ()]
    if not _is_gathering(array, index):
        return py.unknown([array])
    is_mask = isinstance(index, Array) and index.dtype == dtypes.BOOL
    is_exact = type_name(index) != "tuple" and all(isinstance(each.at.offset, int) for each in views or ())
    is_exact &= is_mask or elementwise.shape_of(index) == (len(views or ()),)
    if not views or not is_exact or len(views[0].shape) > 1:
        return arrays.allocate(py, "ndarray", array.dtype, None)
    result = arrays.allocate(py, "ndarray", array.dtype, [len(views), *views[0].shape])
    arrays.write(py, result, None if None in rows else [item for row in rows for item in row or ()])
    return result


def _has_ellipsis(index: Value) -> bool:
    return index == ELLIPSIS or (isinstance(index, Collection) and ELLIPSIS in index.items)


@native(KINDS, "__setitem__")
def put(py: Python, array: Array, index: Value, value: Value, text: str = "", source: str = "") -> None:
    at = _place(py, array, index)
    found = Array(array.kind, at, array.dtype, (), ()) if at else view(py, array, index)
    if (
        found
        and isinstance(value, Array)
        and (value.at, value.shape, value.strides) == (found.at, found.shape, found.strides)
    ):
        return  # the last step of `a[i:j] += x`
    items = elementwise.items_of(py, value, source)
    if found and array.kind in ("bytearray", "array") and _differ(found.shape, elementwise.shape_of(value)):
        arrays.resize(py, array)
        return
    if found:
        arrays.write(py, found, items, text)
        return
    views = picking.by_subscript(py, array, index) if _is_gathering(array, index) else None
    if views is None:
        arrays.touch_unseen(py, [array], _FANCY, may_store=True)
    if views is None and not array.has_shape and _takes_first(index):
        arrays.touch(py, replace(array, shape=(), strides=()), True, text)
    for each in views or ():
        arrays.write(py, each, items if items and len(items) == 1 else None, text)
    if views is None or not all(isinstance(each.at.offset, int) for each in views):
        py.heap.forget_block(array.at.block)


def _takes_first(index: Value) -> bool:
    """Whether the very first item is among those that it picks, whatever the shape."""
    parts = (exact_items(index) or []) if type_name(index) == "tuple" else [index]
    starts = (each.start if isinstance(each, Slice) and each.stop is each.step is NONE else each for each in parts)
    return bool(parts) and all(each in (0, ELLIPSIS, NONE) for each in starts)


def _differ(ours: Sequence[Number], theirs: Sequence[Number] | None) -> bool:
    return any(isinstance(a, int) and isinstance(b, int) and a != b for a, b in zip(ours, theirs or (), strict=False))


@native(KINDS, "__iter__")
def _iterate(py: Python, array: Array) -> Value:
    text = py.text()

    def item(index: Number) -> Value:
        found = view(py, array, index)
        return py.unknown([array]) if found is None else found if found.shape else _item(py, found, text)

    if not array.shape and array.dtype.fields:
        return py.tuple_of(*(get(py, array, each.name, text) for each in array.dtype.fields))
    return iteration.computed(length(py, array), item, [array])


@native(KINDS, "__len__")
def length(py: Python, array: Array) -> Number:
    return array.shape[0] if array.shape and array.has_shape else py.some_count()


@native("ndarray", "__bool__")
def _truth(py: Python, array: Array) -> Value:
    return arrays.sole_item(py, array, py.arguments.texts.get(-1, ""))
