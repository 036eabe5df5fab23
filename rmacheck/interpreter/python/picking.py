"""The items that a mask or a list of indexes picks from an array.

Each function gives views of them, or None if nothing is known. Where the indexes are not known, it gives one item at a
place that is not known either.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

from rmacheck.interpreter.python import arrays, dtypes, elementwise, indexing
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.objects import Collection, Series, Slice, exact_items, type_name
from rmacheck.interpreter.python.runtime import Python
from rmacheck.interpreter.values import Value
from rmacheck.model.numbers import Affine, Number, bounds


def is_advanced(part: Value) -> bool:
    """Whether this part of a subscript makes NumPy copy."""
    return isinstance(part, Collection | Series) or (isinstance(part, Array) and bool(part.shape))


def by_subscript(py: Python, array: Array, index: Value) -> list[Array] | None:
    parts = exact_items(index) if type_name(index) == "tuple" else [index]
    if parts is None or not array.has_shape:
        return None
    masks = {at: part for at, part in enumerate(parts) if isinstance(part, Array) and part.dtype == dtypes.BOOL}
    widths = [len(masks[at].shape) if at in masks else indexing.width(part) for at, part in enumerate(parts)]
    if indexing.ELLIPSIS in parts:
        widths[parts.index(indexing.ELLIPSIS)] = len(array.shape) - sum(widths)
    if sum(widths) > len(array.shape) or min(widths, default=0) < 0 or not all(x.has_shape for x in masks.values()):
        return None
    columns: dict[int, list[tuple[Value, ...]]] = {}
    is_alone = sum(map(is_advanced, parts)) == 1
    for at, part in enumerate(parts):
        lengths = array.shape[sum(widths[:at]) : sum(widths[: at + 1])]
        if is_advanced(part):
            columns[at] = (
                _where(py, part, lengths) if at in masks else _indexes(py, part, lengths[0], is_alone=is_alone)
            )
    rows = _combined(columns, [elementwise.shape_of(parts[at]) for at in columns])
    if rows is None:
        return None
    views = []
    for row in rows:
        picked = dict(zip(columns, row, strict=True))
        chosen = [picked.get(at, (each,)) for at, each in enumerate(parts)]
        views.append(indexing.view(py, array, py.tuple_of(*(each for part in chosen for each in part))))
    return None if None in views else [*filter(None, views)]


def _combined(
    columns: dict[int, list[tuple[Value, ...]]], shapes: list[tuple[Number, ...] | None]
) -> Iterable[Sequence[tuple[Value, ...]]] | None:
    """Vectors go side by side, and arrays that each have an axis of their own span a grid."""
    if len(columns) < 2 or all(len(shape or ()) == 1 for shape in shapes):
        count = min({len(column) for column in columns.values()} - {1}, default=1)
        return ([column[row % len(column)] for column in columns.values()] for row in range(count))
    long_axes = [at for shape in shapes for at, n in enumerate(reversed(shape or ())) if n != 1]
    is_grid = all(shapes) and len(set(long_axes)) == len(long_axes)
    return product(*columns.values()) if is_grid and math.prod(map(len, columns.values())) <= arrays.MOST_KEPT else None


def by_mask(py: Python, array: Array, mask: Value) -> list[Array] | None:
    if isinstance(mask, int):
        return [array] * bool(mask)
    fits = isinstance(mask, Array) and mask.dtype == dtypes.BOOL and mask.shape == array.shape
    return by_subscript(py, array, mask) if fits else None


def by_position(py: Python, array: Array, positions: Value) -> list[Array] | None:
    """They count the items in C order."""
    if len(array.shape) != 1 and not arrays.is_dense(py, array, "C"):
        return None
    flat = arrays.viewing(py, "ndarray", array.at, array.dtype, [arrays.times(py, *array.shape)], array)
    flat = replace(array, has_shape=True) if len(array.shape) == 1 else flat
    views = [indexing.view(py, flat, index) for (index,) in _indexes(py, positions, flat.shape[0], may_be_mask=False)]
    return None if None in views else [*filter(None, views)]


def diagonal(py: Python, array: Array) -> Array | None:
    match array.has_shape and array.shape:
        case rows, columns if rows == columns or (isinstance(rows, int) and isinstance(columns, int)):
            length = min(rows, columns, key=lambda n: bounds(n)[0])
            return replace(array, shape=(length,), strides=(array.strides[0] + array.strides[1],))
    return None


def _any(py: Python, lengths: tuple[Number, ...]) -> list[tuple[Value, ...]]:
    return [tuple(py.symbols.fresh(0, max(bounds(length)[1] - 1, 0)) for length in lengths)]


def _where(py: Python, mask: Value, lengths: tuple[Number, ...]) -> list[tuple[Value, ...]]:
    assert isinstance(mask, Array)
    truths = [py.symbols.truth(each) for each in arrays.read(py, mask) or ()]
    if not truths or None in truths:
        return _any(py, lengths)
    places = product(*(range(n) for n in mask.shape if isinstance(n, int)))
    return [place for place, truth in zip(places, truths, strict=True) if truth]


def _as_slice(py: Python, indexes: Value) -> Slice | None:
    """The same items, if the indexes go up in even steps."""
    match indexes:
        case Array(shape=[int(count)], strides=[int(stride)], dtype=dtypes.DType(size=int(size))) if stride >= size:
            known = arrays.progression(py, indexes.at, indexes.dtype, (count - 1) * stride // size + 1)
            if known and known[0] >= 0 < known[1] and not stride % size:
                step = known[1] * stride // size
                return Slice(known[0], known[0] + count * step, step)
    return None


def _indexes(
    py: Python, source: Value, length: Number, *, may_be_mask: bool = True, is_alone: bool = False
) -> list[tuple[Value, ...]]:
    items = elementwise.items_of(py, source)
    if items is None or len(items) > arrays.MOST_KEPT:
        return [(run,)] if is_alone and (run := _as_slice(py, source)) else _any(py, (length,))
    # Truth values are 0 and 1 here.
    is_typed = isinstance(source, Array) and source.dtype.is_integer
    if may_be_mask and not is_typed and len(items) == length and all(x in (0, 1) or type(x) is Affine for x in items):
        return _any(py, (length,))
    return [(each,) if isinstance(each, int) else _any(py, (length,))[0] for each in items]
