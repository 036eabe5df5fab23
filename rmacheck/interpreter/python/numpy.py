"""NumPy's functions and methods: which give views and which copies, and what they read and write."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rmacheck.interpreter.python import arrays, dtypes, elementwise, iteration
from rmacheck.interpreter.python.arrays import KINDS, Array
from rmacheck.interpreter.python.buffers import as_array, read_arguments
from rmacheck.interpreter.python.dtypes import DType, dtype_of
from rmacheck.interpreter.python.objects import NONE, Collection, External, Series, exact_items
from rmacheck.interpreter.python.operators import number_of, scalar
from rmacheck.interpreter.python.runtime import Python, attribute, native
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import Pointer, Steps, Value
from rmacheck.model.numbers import Affine, Number


def _text(py: Python, index: int | str = 0) -> str:
    return py.arguments.texts.get(index, "")


def _extents(py: Python, shape: Value) -> list[Number] | None:
    """A lone unknown is taken for a length, unless it is some other object's `shape`."""
    if (items := exact_items(shape)) is not None:
        return [number_of(py, item) for item in items]
    py.rank.insist_on(shape)
    is_shape = isinstance(shape, Affine) and "shape" in py.origins.get(shape, (0, ""))[1]
    return [number_of(py, shape)] if isinstance(shape, int | Affine) and not is_shape else None


def _new(py: Python, shape: Sequence[Number] | None, dtype: DType, order: Value, fill: Value | None) -> Array:
    array = arrays.allocate(py, "ndarray", dtype, shape, order)
    if fill is not None:
        arrays.write(py, array, elementwise.items_of(py, fill))
    return array


def _register_filled(name: str, fill: Value | None) -> None:
    @native("numpy", name)
    def make(py: Python, shape: Value, dtype: Value = NONE, order: Value = "C") -> Value:
        return _new(py, _extents(py, shape), dtype_of(py, dtype), order, fill)

    @native("numpy", f"{name}_like")
    def make_like(py: Python, prototype: Value, dtype: Value = NONE) -> Value:
        kind = dtype_of(py, dtype, _inferred(py, prototype))
        return _new(py, elementwise.shape_of(prototype), kind, arrays.order_of(prototype), fill)


_register_filled("empty", None)
_register_filled("zeros", 0)
_register_filled("ones", 1)


@native("numpy", "full")
def _full(py: Python, shape: Value, fill_value: Value, dtype: Value = NONE, order: Value = "C") -> Value:
    return _new(py, _extents(py, shape), dtype_of(py, dtype, _inferred(py, fill_value)), order, fill_value)


@native("numpy", "full_like")
def _full_like(py: Python, a: Value, fill_value: Value, dtype: Value = NONE) -> Value:
    return _new(py, elementwise.shape_of(a), dtype_of(py, dtype, _inferred(py, a)), arrays.order_of(a), fill_value)


def _inferred(py: Python, value: Value) -> DType:
    if isinstance(value, Array):
        return value.dtype
    if known := dtypes.scalar_type(value):
        return known
    if isinstance(value, float | Pointer) or (isinstance(value, int) and value not in (0, 1)):
        return dtypes.FLOAT if isinstance(value, float) else dtypes.INT
    # Truth values are 0 and 1 here, so those alone do not tell.
    types = {_inferred(py, item) for item in exact_items(value) or () if item not in (0, 1) or type(item) is not int}
    if any(map(dtypes.scalar_type, items := exact_items(value) or ())) and int in map(type, items):
        types.add(dtypes.INT)
    if types == {dtypes.INT, dtypes.FLOAT}:
        return dtypes.FLOAT
    return types.pop() if len(types) == 1 else dtypes.unknown_dtype(py)


@native("numpy", "array copy fromiter")
def _array(py: Python, source: Value, /, dtype: Value = NONE, **options: Value) -> Steps[Value | None]:
    text = _text(py)
    if (copy := options.pop("copy", 1)) != 1:
        return (yield from _as_array(py, source, dtype)) if copy in (0, NONE) and not options else None
    if isinstance(source, Series):
        source = yield from iteration.gathered(py, "list", source)
    kind = dtype_of(py, dtype, _inferred(py, source))
    shape = None if "ndmin" in options else elementwise.shape_of(source)
    array = arrays.allocate(py, "ndarray", kind, shape, options.get("order", arrays.order_of(source)))
    arrays.write(py, array, elementwise.items_of(py, source, text))
    return array


@native("numpy", "asarray asanyarray")
def _as_array(py: Python, a: Value, dtype: Value = NONE) -> Steps[Value | None]:
    if isinstance(a, Array) and not isinstance(dtype, Affine):
        kind = dtype_of(py, dtype, a.dtype)
        if (kind.name, kind.size) == (a.dtype.name, a.dtype.size):
            return a if a.kind == "ndarray" else replace(a, kind="ndarray")
        return arrays.copy_of(py, a, _text(py), kind, "ndarray") if kind.name and a.dtype.name else None
    return (yield from _array(py, a, dtype)) if isinstance(a, Collection | Series | int | float) else None


def _has_gaps(py: Python, array: Array, order: str) -> bool:
    """Whether it is known not to be contiguous in that order."""
    long_axes = [n for n in array.shape if n != 1]
    return not arrays.is_dense(py, array, order) and all(isinstance(n, int) or len(long_axes) == 1 for n in long_axes)


@native("numpy", "ascontiguousarray")
def _contiguous(py: Python, a: Value, dtype: Value = NONE) -> Steps[Value | None]:
    if isinstance(a, Array) and not arrays.is_dense(py, a, "C"):
        kind = dtype_of(py, dtype, a.dtype)
        return arrays.copy_of(py, a, _text(py), kind, order="C") if _has_gaps(py, a, "C") else None
    return (yield from _as_array(py, a, dtype))


@native("numpy", "arange")
def _arange(py: Python, *ends: Value, dtype: Value = NONE) -> Steps[Value]:
    if not 1 <= len(ends) <= 3 or any(isinstance(end, float) for end in ends):
        return _new(py, [py.symbols.fresh(0)], dtype_of(py, dtype), "C", None)
    series = iteration.make_range(py, *ends)
    is_whole = all(isinstance(end, int) for end in ends)
    kind = dtype_of(py, dtype, dtypes.INT if is_whole else dtypes.unknown_dtype(py))
    array = _new(py, [series.count], kind, "C", None)
    if arrays.places(array):
        arrays.write(py, array, (yield from iteration.listed(py, series)))
    return array


@native("numpy", "linspace")
def _linspace(
    py: Python, start: Value, stop: Value, num: Value = 50, endpoint: Value = 1, dtype: Value = NONE
) -> Value:
    return _new(py, [number_of(py, num)], dtype_of(py, dtype), "C", None)


@native("numpy.random", "rand randn")
def _random(py: Python, *shape: Value) -> Value | None:
    return _new(py, [number_of(py, n) for n in shape], dtypes.FLOAT, "C", None) if shape else None


@native("numpy.random", "default_rng RandomState")
def _random_generator(py: Python, seed: Value = NONE) -> Value:
    """Its methods are named like the module's functions."""
    return External("numpy.random")


@native("numpy.random", "random random_sample standard_normal")
def _sample(py: Python, size: Value = NONE, dtype: Value = NONE) -> Value:
    return py.unknown() if size is NONE else _new(py, _extents(py, size), dtype_of(py, dtype), "C", None)


@native("numpy.random", "uniform normal")
def _sample_between(py: Python, first: Value = 0, second: Value = 1, /, size: Value = NONE, **ends: Value) -> Value:
    return _sample(py, size)


@native("numpy.random", "randint integers")
def _sample_integers(py: Python, low: Value, high: Value = NONE, size: Value = NONE, dtype: Value = "l") -> Value:
    return _sample(py, size, dtype)


@native("numpy", "frombuffer")
def _from_buffer(py: Python, buffer: Value, dtype: Value = NONE, count: Value = -1, offset: Value = 0) -> Value | None:
    source, kind, skipped = as_array(py, buffer), dtype_of(py, dtype), number_of(py, offset)
    if source is None:
        return None
    rest = arrays.divided(py, arrays.byte_count(py, source) - skipped, kind.size)
    return arrays.viewing(
        py, "ndarray", source.at + skipped, kind, [rest if count == -1 else number_of(py, count)], source
    )


@native("numpy", "ndarray")
def _ndarray(
    py: Python, shape: Value, dtype: Value = NONE, buffer: Value = NONE, offset: Value = 0, *, order: Value = "C"
) -> Value | None:
    extents, kind = _extents(py, shape), dtype_of(py, dtype)
    if buffer is NONE:
        return _new(py, extents, kind, order, None)
    if (source := as_array(py, buffer)) is None:
        return None
    known = (py.symbols.fresh(1),) if extents is None else tuple(extents)
    strides = arrays.dense_strides(py, known, kind.size, order)
    return Array("ndarray", source.at + number_of(py, offset), kind, known, strides, source, extents is not None)


@native("ndarray numpy", "reshape ravel")
def _reshape(py: Python, array: Value, *shape: Value) -> Value | None:
    if not isinstance(array, Array):
        return None
    extents = _extents(py, shape[0] if len(shape) == 1 else py.tuple_of(*shape or [-1]))
    if not arrays.is_dense(py, array, "C"):
        # `reshape` copies only where no strides can express the new shape.
        return _flatten(py, array) if not shape and _has_gaps(py, array, "C") else None
    total = arrays.times(py, *array.shape)
    if extents is None or (len(shape) == 1 and sole_unknown(shape[0])):
        return replace(arrays.viewing(py, "ndarray", array.at, array.dtype, [total], array), has_shape=False)
    rest = arrays.divided(py, total, arrays.times(py, *(n for n in extents if n != -1)))
    return arrays.viewing(py, "ndarray", array.at, array.dtype, [rest if n == -1 else n for n in extents], array)


@native("ndarray", "shape=")
def _set_shape(py: Python, array: Array, shape: Value) -> None:
    if isinstance(shaped := _reshape(py, array, shape), Array):
        array.shape, array.strides, array.has_shape = shaped.shape, shaped.strides, shaped.has_shape


@native("ndarray", "flatten")
def _flatten(py: Python, array: Array, order: Value = "C") -> Value:
    copy = _new(py, [arrays.times(py, *array.shape)], array.dtype, "C", None)
    items = arrays.read(py, array, _text(py))
    arrays.write(py, copy, items if order == "C" else None)
    return copy


@attribute("ndarray", "flat")
def _flat(py: Python, array: Array) -> Value | None:
    return _reshape(py, array, -1)


@attribute("ndarray", "T")
@native("ndarray numpy", "transpose")
def _transposed(py: Python, array: Value) -> Value | None:
    return replace(array, shape=array.shape[::-1], strides=array.strides[::-1]) if isinstance(array, Array) else None


@native("ndarray memoryview", "view cast")
def _view(py: Python, array: Array, dtype: Value = NONE) -> Value | None:
    kind = dtype_of(py, dtype, array.dtype)
    if kind.size == array.dtype.size:
        return replace(array, dtype=kind)
    if not array.shape or not arrays.is_dense(py, array, "C"):
        return None
    last = arrays.divided(py, arrays.times(py, array.shape[-1], array.dtype.size), kind.size)
    return arrays.viewing(py, array.kind, array.at, kind, [*array.shape[:-1], last], array)


@native("ndarray bytearray", "copy")
def _copy(py: Python, array: Array, order: Value = "C") -> Value:
    return arrays.copy_of(py, array, _text(py), order=order)


@native("ndarray", "astype")
def _as_type(py: Python, array: Array, dtype: Value, order: Value = "K") -> Value:
    return arrays.copy_of(py, array, _text(py), dtype_of(py, dtype), order=order)


@native("ndarray", "dtype=")
def _set_type(py: Python, array: Array, dtype: Value) -> None:
    if isinstance(view := _view(py, array, dtype), Array):
        array.dtype, array.shape, array.strides = view.dtype, view.shape, view.strides


@native("ndarray", "resize")
def _resize(py: Python, array: Array, *shape: Value, **options: Value) -> Value:
    """Whether the memory moves is not known."""
    py.kept.append(array.owner)
    vars(array).update(vars(_new(py, _extents(py, shape[0]) if len(shape) == 1 else None, array.dtype, "C", None)))
    return NONE


@native("ndarray", "fill")
@native("numpy", "copyto")
def _fill(py: Python, array: Value, value: Value) -> Value:
    items = elementwise.items_of(py, value, _text(py, 1))
    if isinstance(array, Array):
        arrays.write(py, array, items, _text(py))
    return NONE


@native("ndarray", "sort")
def _sort(py: Python, array: Array, **options: Value) -> Value:
    arrays.write(py, array, None, _text(py))
    return NONE


@native("ndarray", "item")
def _item(py: Python, array: Array) -> Value:
    return dtypes.untyped(scalar(py, array, _text(py)))


def _register_scalar(name: str) -> None:
    @native("numpy", name)
    def make(py: Python, value: Value) -> Value | None:
        if isinstance(value, Collection) or (isinstance(value, Array) and value.shape):
            return None
        return dtypes.typed(scalar(py, value, _text(py)), dtype_of(py, name))


for _name in dtypes.SCALAR_TYPES:
    _register_scalar(_name)


@native(KINDS, "tolist")
def _to_list(py: Python, array: Array) -> Value | None:
    items = arrays.read(py, array, _text(py))
    return (
        py.sequence("list", map(dtypes.untyped, items)) if items is not None and len(array.shape) == 1 else py.unknown()
    )


_ELEMENTWISE = "abs absolute negative square add subtract multiply maximum minimum floor ceil"
_FRACTIONAL = "sqrt exp log sin cos tan tanh divide"


def _register_elementwise(names: str, is_fractional: bool) -> None:
    @native("numpy", names)
    def apply(py: Python, first: Value, second: Value = 0, /, *, out: Value | None = None) -> Value:
        operands = first, second
        read_arguments(py)
        if out is not None:
            return out
        shape = elementwise.broadcast(operands) if any(isinstance(each, Array) for each in operands) else None
        kind = elementwise.result_type(py, operands, is_fractional=is_fractional)
        return (
            _new(py, shape, kind, arrays.order_of(*operands), None)
            if shape and "complex" not in kind.name
            else py.unknown()
        )


_register_elementwise(_ELEMENTWISE, is_fractional=False)
_register_elementwise(_FRACTIONAL, is_fractional=True)


@attribute("ndarray memoryview", "shape")
def _shape(py: Python, array: Array) -> Value:
    return py.sequence("tuple", array.shape, is_exact=array.has_shape)


@attribute("ndarray", "ndim")
def _dimensions(py: Python, array: Array) -> Value:
    return len(array.shape) if array.has_shape else py.unknown()


@attribute("ndarray", "size")
def _size(py: Python, array: Array) -> Value:
    return arrays.times(py, *array.shape)


@attribute("ndarray", "dtype")
def _dtype(py: Python, array: Array) -> Value:
    return array.dtype


@attribute("ndarray", "ctypes data")
def _memory(py: Python, array: Array) -> Value:
    return replace(array, kind="memoryview")


@attribute("numpy", "newaxis")
def _new_axis(py: Python) -> Value:
    return NONE
