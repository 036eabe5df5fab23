"""What NumPy does with an existing array: which results are views, and what is read or written."""

from __future__ import annotations

from dataclasses import replace

from rmacheck.interpreter.python import arrays, attributes, dtypes, elementwise, indexing, picking
from rmacheck.interpreter.python.arrays import KINDS, Array
from rmacheck.interpreter.python.dtypes import dtype_of
from rmacheck.interpreter.python.numpy import argument_text, extents_of, has_gaps, new_array
from rmacheck.interpreter.python.objects import NONE, External
from rmacheck.interpreter.python.operators import scalar
from rmacheck.interpreter.python.runtime import Python, attribute, native
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Affine


@native("ndarray numpy", "reshape ravel")
def _reshape(py: Python, array: Value, *shape: Value) -> Value | None:
    if not isinstance(array, Array):
        return None
    extents = extents_of(py, shape[0] if len(shape) == 1 else py.tuple_of(*shape or [-1]))
    if not arrays.is_dense(py, array, "C"):
        # `reshape` copies only where no strides can express the new shape.
        return _flatten(py, array) if not shape and has_gaps(py, array, "C") else None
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
    copy = new_array(py, [arrays.times(py, *array.shape)], array.dtype, "C", None)
    items = arrays.read(py, array, argument_text(py))
    arrays.write(py, copy, items if order == "C" else None)
    return copy


@attribute("ndarray", "flat")
def _flat(py: Python, array: Array) -> Value | None:
    return array if len(array.shape) == 1 and array.has_shape else _reshape(py, array, -1)


@native("ndarray memoryview", "view cast")
def _view(py: Python, array: Array, dtype: Value = NONE) -> Value | None:
    is_class = isinstance(dtype, External) and dtype.name in ("numpy.ndarray", "numpy.recarray")
    kind = array.dtype if is_class else dtype_of(py, dtype, array.dtype)
    if kind.size == array.dtype.size:
        return replace(array, dtype=kind)
    if not array.shape or not arrays.is_dense(py, array, "C"):
        return None
    last = arrays.divided(py, arrays.times(py, array.shape[-1], array.dtype.size), kind.size)
    return arrays.viewing(py, array.kind, array.at, kind, [*array.shape[:-1], last], array)


@native("ndarray bytearray", "copy")
def _copy(py: Python, array: Array, order: Value = "C") -> Value:
    return arrays.copy_of(py, array, argument_text(py), order=order)


@native("ndarray", "astype")
def _as_type(py: Python, array: Array, dtype: Value, order: Value = "K") -> Value:
    return arrays.copy_of(py, array, argument_text(py), dtype_of(py, dtype), order=order)


@native("ndarray", "dtype=")
def _set_type(py: Python, array: Array, dtype: Value) -> None:
    if isinstance(view := _view(py, array, dtype), Array):
        array.dtype, array.shape, array.strides = view.dtype, view.shape, view.strides


@native("ndarray", "resize")
def _resize(py: Python, array: Array, *shape: Value, **options: Value) -> Value:
    """Whether the memory moves is not known."""
    py.kept.append(array.owner)
    vars(array).update(
        vars(new_array(py, extents_of(py, shape[0]) if len(shape) == 1 else None, array.dtype, "C", None))
    )
    return NONE


@native("ndarray", "fill")
@native("numpy", "copyto")
def _fill(py: Python, array: Value, value: Value) -> Value:
    items = elementwise.items_of(py, value, argument_text(py, 1))
    if isinstance(array, Array):
        arrays.write(py, array, items, argument_text(py))
    return NONE


@native("ndarray", "sort")
def _sort(py: Python, array: Array, **options: Value) -> Value:
    arrays.write(py, array, None, argument_text(py))
    return NONE


@native("ndarray", "item")
def _item(py: Python, array: Array, *index: Value) -> Value | None:
    if len(index) == 1 and isinstance(index[0], int | Affine):
        found = next(iter(picking.by_position(py, array, index[0]) or ()), None)
    else:
        found = indexing.view(py, array, index[0] if len(index) == 1 else py.tuple_of(*index)) if index else array
    return found and dtypes.untyped(scalar(py, found, argument_text(py)))


@native(KINDS, "tolist")
def _to_list(py: Python, array: Array) -> Value | None:
    items = arrays.read(py, array, argument_text(py))
    return (
        py.sequence("list", map(dtypes.untyped, items)) if items is not None and len(array.shape) == 1 else py.unknown()
    )


@attribute("ndarray memoryview", "shape")
def _shape(py: Python, array: Array) -> Value:
    return py.sequence("tuple", array.shape, is_exact=array.has_shape)


@attribute("ndarray memoryview", "strides")
def _strides(py: Python, array: Array) -> Value | None:
    """NumPy is free to give an axis of one item any stride."""
    return py.tuple_of(*array.strides) if array.has_shape and not {0, 1} & {*array.shape} else None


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


@native("numpy", "shape size ndim")
def _property_of(py: Python, a: Value) -> Steps[Value] | None:
    return attributes.get(py, a, py.native_name.removeprefix("numpy.")) if isinstance(a, Array) else None
