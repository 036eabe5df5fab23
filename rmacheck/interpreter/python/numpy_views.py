"""NumPy's functions that give the same memory under other axes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from rmacheck.interpreter.python import arrays, dtypes, elementwise, indexing, picking, unseen
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.numpy import extents_of
from rmacheck.interpreter.python.objects import NONE, Slice, exact_items
from rmacheck.interpreter.python.runtime import Python, attribute, native
from rmacheck.interpreter.values import Value
from rmacheck.model.numbers import Number

_TRICKS = "numpy.lib.stride_tricks"


def _axes(array: Value) -> list[tuple[Number, Number]] | None:
    """The length and the stride of each."""
    is_known = isinstance(array, Array) and array.has_shape and array.kind == "ndarray"
    return list(zip(array.shape, array.strides, strict=True)) if is_known and isinstance(array, Array) else None


def _with_axes(array: Value, axes: Iterable[tuple[Number, Number]]) -> Array:
    assert isinstance(array, Array)
    kept = list(axes)
    return replace(array, shape=tuple(n for n, _ in kept), strides=tuple(stride for _, stride in kept))


def _numbers(given: Value, count: int) -> list[int] | None:
    """Of one axis or several, counted from the first."""
    items = exact_items(given) or [given]
    numbers = [each % count for each in items if isinstance(each, int) and -count <= each < count]
    return numbers if len(set(numbers)) == len(items) else None


@attribute("ndarray", "T")
@native("ndarray numpy", "transpose permute_dims")
def _transposed(py: Python, array: Value, *order: Value, axes: Value = NONE) -> Value | None:
    given = order[0] if len(order) == 1 else py.tuple_of(*order) if order else axes
    if isinstance(array, Array) and not array.has_shape:
        return array  # only its bytes are known, and those stay
    old = _axes(array)
    numbers = None if old is None else [*range(len(old))][::-1] if given is NONE else _numbers(given, len(old))
    return None if old is None or numbers is None else _with_axes(array, map(old.__getitem__, numbers))


@native("ndarray numpy", "swapaxes")
def _swapped(py: Python, a: Value, axis1: Value, axis2: Value) -> Value | None:
    if not (axes := _axes(a)) or not (pair := _numbers(py.tuple_of(axis1, axis2), len(axes))):
        return None
    axes[pair[0]], axes[pair[1]] = axes[pair[1]], axes[pair[0]]
    return _with_axes(a, axes)


@native("numpy", "moveaxis")
def _moved(py: Python, a: Value, source: Value, destination: Value) -> Value | None:
    axes = _axes(a) or []
    match _numbers(source, len(axes)), _numbers(destination, len(axes)):
        case [old], [new]:
            axes.insert(new, axes.pop(old))
            return _with_axes(a, axes)
    return None


@native("ndarray numpy", "squeeze")
def _squeezed(py: Python, a: Value, axis: Value = NONE) -> Value | None:
    axes = _axes(a) or []
    if axis is NONE:
        is_known = axes and all(isinstance(n, int) for n, _ in axes)
        return _with_axes(a, (each for each in axes if each[0] != 1)) if is_known else None
    dropped = _numbers(axis, len(axes))
    return _with_axes(a, (each for at, each in enumerate(axes) if at not in dropped)) if dropped else None


@native("numpy", "expand_dims")
def _expanded(py: Python, a: Value, axis: Value) -> Value | None:
    axes = _axes(a)
    if axes is None or not isinstance(axis, int) or not (new := _numbers(axis, len(axes) + 1)):
        return None
    return _with_axes(a, [*axes[: new[0]], (1, 0), *axes[new[0] :]])


def _register_least(count: int) -> None:
    @native("numpy", f"atleast_{count}d")
    def widened(py: Python, a: Value) -> Value | None:
        axes = _axes(a)
        return None if axes is None else _with_axes(a, [*[(1, 0)] * (count - len(axes)), *axes])


_register_least(1)
_register_least(2)


@native("numpy", "flip")
def _flipped(py: Python, m: Value, axis: Value = NONE) -> Value | None:
    count = len(_axes(m) or ())
    turned = range(count) if axis is NONE else _numbers(axis, count)
    if not turned or not isinstance(m, Array):
        return None
    return indexing.view(py, m, py.tuple_of(*(Slice(NONE, NONE, -1 if at in turned else 1) for at in range(count))))


@native("ndarray numpy", "diagonal")
def _diagonal(py: Python, a: Value) -> Value | None:
    return picking.diagonal(py, a) if isinstance(a, Array) else None


@native("numpy", "broadcast_to")
def _broadcast(py: Python, array: Value, shape: Value) -> Value | None:
    axes, extents = _axes(array), extents_of(py, shape)
    if axes is None or extents is None or len(extents) < len(axes):
        return None
    pairs = zip(extents, [*[(1, 0)] * (len(extents) - len(axes)), *axes], strict=True)
    return _with_axes(array, ((n, 0 if old == 1 else stride) for n, (old, stride) in pairs))


@native(_TRICKS, "sliding_window_view")
def _windows(py: Python, x: Value, window_shape: Value) -> Value | None:
    axes, extents = _axes(x), extents_of(py, window_shape)
    if axes is None or extents is None or len(extents) != len(axes):
        return None
    inner = [(width, stride) for width, (_, stride) in zip(extents, axes, strict=True)]
    return _with_axes(x, [*((n - width + 1, step) for (n, step), (width, _) in zip(axes, inner, strict=True)), *inner])


@native(_TRICKS, "as_strided")
def _strided(py: Python, x: Value, shape: Value, strides: Value, writeable: Value = 1) -> Value | None:
    extents, steps = extents_of(py, shape), extents_of(py, strides)
    if _axes(x) is None or extents is None or steps is None or len(extents) != len(steps):
        return None
    return _with_axes(x, zip(extents, steps, strict=True))


def _register_part(name: str, position: int) -> None:
    def part(py: Python, array: Value) -> Value | None:
        if not isinstance(array, Array) or not array.dtype.name:
            return None
        if "complex" not in array.dtype.name:
            return None if position else array
        half = dtypes.dtype_of(py, array.dtype.code.lower())
        return replace(array, at=array.at + half.size * position, dtype=half)

    attribute("ndarray", name)(native("numpy", name)(part))

    @native("ndarray", f"{name}=")
    def assign(py: Python, array: Array, value: Value) -> Value:
        if isinstance(view := part(py, array), Array):
            indexing.put(py, view, indexing.ELLIPSIS, value, py.arguments.callee_text)
        else:
            unseen.hand_over(py, [array], "the type of its items is not known")
        return NONE


_register_part("real", 0)
_register_part("imag", 1)


@native("numpy", "flipud fliplr")
def _mirrored(py: Python, m: Value) -> Value | None:
    return _flipped(py, m, int(py.native_name == "numpy.fliplr"))


@native("numpy", "array_split split hsplit vsplit")
def _split(py: Python, ary: Value, indices_or_sections: Value, axis: Value = 0) -> Value | None:
    axes, cuts = _axes(ary) or [], indices_or_sections
    along = _numbers(min(1, len(axes) - 1) if py.native_name == "numpy.hsplit" else axis, len(axes))
    unknown_parts = None
    if type(cuts) is int and 0 < cuts <= arrays.MOST_KEPT:
        unknown_parts = py.sequence("list", (py.unknown([ary]) for _ in range(cuts)))
    if not along or not isinstance(ary, Array):
        return unknown_parts
    length = axes[along[0]][0]
    if isinstance(cuts, int) and isinstance(length, int) and 0 < cuts <= arrays.MOST_KEPT:
        inner: list[Value] | None = [at * (length // cuts) + min(at, length % cuts) for at in range(1, cuts)]
    else:
        inner = elementwise.items_of(py, cuts) if elementwise.shape_of(cuts) else None
    if inner is None:
        return unknown_parts
    before = [Slice(NONE, NONE, NONE)] * along[0]
    parts = (py.tuple_of(*before, Slice(start, stop, NONE)) for start, stop in pairwise([NONE, *inner, NONE]))
    return py.sequence("list", (indexing.view(py, ary, part) or py.unknown([ary]) for part in parts))
