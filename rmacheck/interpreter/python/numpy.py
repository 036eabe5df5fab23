"""NumPy's functions that make arrays."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from rmacheck.interpreter.mpi.buffers import address_of
from rmacheck.interpreter.python import arrays, dtypes, elementwise, iteration, unseen, words
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.buffers import as_array
from rmacheck.interpreter.python.cursors import Cursor, Yielded
from rmacheck.interpreter.python.dtypes import DType, dtype_of
from rmacheck.interpreter.python.objects import NONE, Collection, Flag, Series, exact_items, type_name
from rmacheck.interpreter.python.operators import number_of, scalar
from rmacheck.interpreter.python.runtime import Python, attribute, native
from rmacheck.interpreter.values import Pointer, Steps, Value
from rmacheck.model.events import View
from rmacheck.model.memory import Memory
from rmacheck.model.numbers import Affine, Number, less


def argument_text(py: Python, index: int | str = 0) -> str:
    return py.arguments.texts.get(index, "")


def extents_of(py: Python, shape: Value) -> list[Number] | None:
    """A lone unknown is taken for a length, unless it is some other object's `shape`."""
    if (items := arrays.read(py, shape) if isinstance(shape, Array) else exact_items(shape)) is not None:
        return [number_of(py, item) for item in items]
    py.rank.insist_on(shape)
    is_shape = isinstance(shape, Affine) and (shape in py.shapes or "shape" in py.origins.get(shape, (0, ""))[1])
    return [number_of(py, shape)] if isinstance(shape, int | Affine) and not is_shape else None


def new_array(py: Python, shape: Sequence[Number] | None, dtype: DType, order: Value, fill: Value | None) -> Array:
    array = arrays.allocate(py, "ndarray", dtype, shape, order)
    if fill is not None:
        arrays.write(py, array, elementwise.items_of(py, fill))
    return array


def _register_filled(name: str, fill: Value | None) -> None:
    @native("numpy", name)
    def make(py: Python, shape: Value, dtype: Value = NONE, order: Value = "C") -> Value:
        return new_array(py, extents_of(py, shape), dtype_of(py, dtype), order, fill)

    @native("numpy", f"{name}_like")
    def make_like(
        py: Python, prototype: Value, dtype: Value = NONE, order: Value = "K", *, shape: Value = NONE
    ) -> Value:
        kind = dtype_of(py, dtype, _inferred(py, prototype))
        extents = elementwise.shape_of(prototype) if shape is NONE else extents_of(py, shape)
        return new_array(py, extents, kind, arrays.order_of(prototype) if order in ("K", "A") else order, fill)


_register_filled("empty", None)
_register_filled("zeros", 0)
_register_filled("ones", 1)


@native("numpy", "full")
def _full(py: Python, shape: Value, fill_value: Value, dtype: Value = NONE, order: Value = "C") -> Value:
    return new_array(py, extents_of(py, shape), dtype_of(py, dtype, _inferred(py, fill_value)), order, fill_value)


@native("numpy", "full_like")
def _full_like(py: Python, a: Value, fill_value: Value, dtype: Value = NONE) -> Value:
    return new_array(py, elementwise.shape_of(a), dtype_of(py, dtype, _inferred(py, a)), arrays.order_of(a), fill_value)


def _inferred(py: Python, value: Value) -> DType:
    if isinstance(value, Array):
        return value.dtype
    if known := dtypes.scalar_type(value):
        return known
    if isinstance(value, float | Pointer) or (isinstance(value, int) and value not in (0, 1)):
        return dtypes.FLOAT if isinstance(value, float) else dtypes.INT
    if isinstance(value, Flag):
        return dtypes.BOOL
    # Some calls give a truth value as a plain 0 or 1, so those alone do not tell.
    items = exact_items(value) or ()
    texts = value.texts if isinstance(value, Collection) and all(type(x) in (int, Flag) for x in value.items) else ()
    if any(map(str.isdigit, texts)):
        return dtypes.INT
    types = {_inferred(py, item) for item in items if item not in (0, 1) or type(item) is not int}
    if types == {dtypes.BOOL} and Flag in map(type, items) and int in map(type, items):
        return dtypes.unknown_dtype(py)
    if any(map(dtypes.scalar_type, items)) and int in map(type, items):
        types.add(dtypes.INT)
    if types == {dtypes.INT, dtypes.FLOAT}:
        return dtypes.FLOAT
    return types.pop() if len(types) == 1 else dtypes.unknown_dtype(py)


@native("numpy", "array copy fromiter")
def _array(py: Python, source: Value, /, dtype: Value = NONE, **options: Value) -> Steps[Value | None]:
    text, order = argument_text(py), options.get("order", "K")
    if (copy := options.pop("copy", 1)) != 1:
        is_plain = copy in (0, NONE) and options.keys() <= {"order"}
        return (yield from _as_array(py, source, dtype, order)) if is_plain else None
    if isinstance(source, Series | Cursor | Yielded):
        source = yield from iteration.gathered(py, "list", source)
    if type_name(source) == "bytes":
        return None  # it is one string to NumPy
    kind = dtype_of(py, dtype, _inferred(py, source))
    shape, least = elementwise.shape_of(source), options.get("ndmin", 0)
    shape = (*[1] * (least - len(shape)), *shape) if shape is not None and isinstance(least, int) else None
    array = arrays.allocate(py, "ndarray", kind, shape, arrays.order_of(source) if order in ("K", "A") else order)
    arrays.write(py, array, elementwise.items_of(py, source, text))
    return array


@native("numpy", "asarray asanyarray")
def _as_array(py: Python, a: Value, dtype: Value = NONE, order: Value = NONE) -> Steps[Value | None]:
    if isinstance(a, Array):
        return conformed(py, a, dtype, order)
    if not isinstance(a, Collection | Series | int | float):
        return None
    return (yield from _array(py, a, dtype, order="F" if order == "F" else "C"))


def conformed(py: Python, array: Array, dtype: Value, order: Value) -> Value | None:
    """The array itself if it has that type and that order, and else a copy that has."""
    kind, orders = dtype_of(py, dtype, array.dtype), str(order) if order in ("C", "F") else ""
    is_same = (kind.name, kind.size) == (array.dtype.name, array.dtype.size)
    if is_same and not isinstance(order, Affine) and (not orders or arrays.is_dense(py, array, orders)):
        is_plain = array.kind == "ndarray" and not array.extension
        return array if is_plain else replace(array, kind="ndarray", extension=None)
    if (not is_same and kind.name and array.dtype.name) or (orders and has_gaps(py, array, orders)):
        return arrays.copy_of(py, array, argument_text(py), kind, "ndarray", orders or "K")
    return may_copy(py, array)


def may_copy(py: Python, array: Array) -> Value:
    """The result of the running native, which is either a view of the array or a copy of it."""
    what = f"it is not known whether `{py.arguments.callee_text or py.native_name}` copies it"
    arrays.touch_unseen(py, [array], what, may_store=False)
    return py.unknown([array])


def has_gaps(py: Python, array: Array, order: str) -> bool:
    """Whether it is known not to be contiguous in that order."""
    long_axes = [n for n in array.shape if n != 1]
    return not arrays.is_dense(py, array, order) and all(isinstance(n, int) or len(long_axes) == 1 for n in long_axes)


@native("numpy", "ascontiguousarray asfortranarray")
def _contiguous(py: Python, a: Value, dtype: Value = NONE) -> Steps[Value | None]:
    array = yield from _as_array(py, a, dtype, "F" if py.native_name.endswith("fortranarray") else "C")
    if isinstance(array, Array) and not array.shape:
        return replace(array, shape=(1,), strides=(array.dtype.size,))
    return array


@native("numpy", "require")
def _require(py: Python, a: Value, dtype: Value = NONE, requirements: Value = NONE) -> Steps[Value | None]:
    """Any array that is followed is aligned. Whether it is writable, or owns its memory, is not known."""
    flags = [] if requirements is NONE else (yield from iteration.listed(py, requirements))
    orders = {each[:1].upper() if isinstance(each, str) else "?" for each in flags or ()} - {"A"}
    if flags is None or orders not in (set(), {"C"}, {"F"}):
        return may_copy(py, a) if isinstance(a, Array) else None
    return (yield from _as_array(py, a, dtype, *orders))


@native("numpy", "arange")
def _arange(py: Python, *ends: Value, dtype: Value = NONE) -> Steps[Value]:
    numbers = [end for end in ends if isinstance(end, int | float) and math.isfinite(end)]
    if 1 <= len(numbers) == len(ends) <= 3 and any(isinstance(end, float) for end in ends) and numbers[2:] != [0]:
        start, stop, step = (*([0] if len(numbers) == 1 else []), *numbers, 1)[:3]
        if math.isfinite(count := (stop - start) / step):
            array = new_array(py, [length := max(0, math.ceil(count))], dtype_of(py, dtype), "C", None)
            if length <= arrays.MOST_KEPT and float(step).is_integer():
                arrays.write(py, array, [start + at * step for at in range(length)])
            return array
    if not 1 <= len(ends) <= 3 or any(isinstance(end, float) for end in ends):
        return new_array(py, [py.symbols.fresh(0)], dtype_of(py, dtype), "C", None)
    series = iteration.make_range(py, *ends)
    is_whole = all(isinstance(end, int) for end in ends)
    kind = dtype_of(py, dtype, dtypes.INT if is_whole else dtypes.unknown_dtype(py))
    array = new_array(py, [series.count], kind, "C", None)
    if arrays.places(array):
        arrays.write(py, array, (yield from iteration.listed(py, series)))
    elif (run := series.numbers) and all(dtypes.wrapped(n, kind) == n for n in (run[0], run[-1])):
        arrays.count_up(py, array, run.start, run.step)
    return array


@native("numpy", "eye identity")
def _identity(py: Python, order: Value, /, *, dtype: Value = NONE) -> Value:
    return new_array(py, [number_of(py, order)] * 2, dtype_of(py, dtype), "C", None)


@native("numpy", "linspace")
def _linspace(
    py: Python, start: Value, stop: Value, num: Value = 50, endpoint: Value = 1, dtype: Value = NONE
) -> Value:
    shape = elementwise.broadcast([start, stop])
    array = new_array(py, None if shape is None else [number_of(py, num), *shape], dtype_of(py, dtype), "C", None)
    if (
        isinstance(start, int)
        and isinstance(stop, int)
        and isinstance(num, int)
        and endpoint == 1 < num <= arrays.MOST_KEPT
    ):
        items = [*(at * ((stop - start) / (num - 1)) + start for at in range(num - 1)), float(stop)]
        arrays.write(py, array, [math.floor(each) for each in items] if array.dtype.is_integer else items)
    return array


@native("numpy", "frombuffer")
def _from_buffer(py: Python, buffer: Value, dtype: Value = NONE, count: Value = -1, offset: Value = 0) -> Value | None:
    source, kind, skipped = as_array(py, buffer), dtype_of(py, dtype), number_of(py, offset)
    if source is None:
        return None
    rest = arrays.divided(py, arrays.byte_count(py, source) - skipped, kind.size)
    length = rest if count == -1 else number_of(py, count)
    return _laid_over(py, source, arrays.viewing(py, "ndarray", source.at + skipped, kind, [length], source))


def _laid_over(py: Python, buffer: Array, array: Array) -> Array:
    """NumPy wants the array to fit the buffer, even where the next rank's segment lies behind that."""
    if not (block := buffer.at.block).is_from_mpi:
        return array
    room, size = _unless_empty(py, arrays.byte_count(py, buffer), arrays.byte_count(py, array))
    is_omitted = py.rank.summary is not None and py.rank.summary.omitted is not None
    if less(0, room) and less(room, size + (array.at.offset - buffer.at.offset)) and not is_omitted:
        py.insist_on_path()
        memory = Memory(address_of(array.at), replace(block.describe(), start=address_of(buffer.at), size=room))
        py.rank.emit(View(rank=py.rank.index, site=py.rank.site(), memory=memory, size=size))
    return array


def _unless_empty(py: Python, room: Number, size: Number) -> tuple[Number, Number]:
    """Two multiples of one count compare alike for every count but 0, which is not what the program is for."""
    match room, size:
        case Affine(terms=[(ours, given)], constant=0), Affine(terms=[(theirs, needed)], constant=0) if ours is theirs:
            count = py.symbols.fresh(1) if ours.high > 0 else 0
            return count * given, count * needed
    return room, size


@native("numpy", "ndarray")
def _ndarray(
    py: Python, shape: Value, dtype: Value = NONE, buffer: Value = NONE, offset: Value = 0, *, order: Value = "C"
) -> Value | None:
    extents, kind = extents_of(py, shape), dtype_of(py, dtype)
    if buffer is NONE:
        return new_array(py, extents, kind, order, None)
    if (source := as_array(py, buffer)) is None:
        return None
    known = (unseen.product_of(py, shape) or py.symbols.fresh(1),) if extents is None else tuple(extents)
    strides = arrays.dense_strides(py, known, kind.size, order)
    at = source.at + number_of(py, offset)
    return _laid_over(py, source, Array("ndarray", at, kind, known, strides, source, extents is not None))


def _register_scalar(name: str) -> None:
    @native("numpy", name)
    def make(py: Python, value: Value = 0) -> Value | None:
        if isinstance(value, Array) and value.shape:
            return conformed(py, value, name, NONE)
        if isinstance(value, Collection):
            return None
        return dtypes.typed(words.as_number(py, scalar(py, value, argument_text(py))), dtype_of(py, name))


for _name in dtypes.SCALAR_TYPES:
    _register_scalar(_name)


@attribute("numpy math", "inf")
def _infinity(py: Python) -> Value:
    return math.inf


@attribute("numpy", "newaxis")
def _new_axis(py: Python) -> Value:
    return NONE
