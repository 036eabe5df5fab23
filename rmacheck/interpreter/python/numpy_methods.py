"""What NumPy does with an existing array: which results are views, and what is read or written."""

from __future__ import annotations

from dataclasses import replace

from rmacheck.interpreter.python import arrays, attributes, dtypes, elementwise, indexing, picking, subclasses
from rmacheck.interpreter.python.arrays import KINDS, Array
from rmacheck.interpreter.python.dtypes import dtype_of
from rmacheck.interpreter.python.numpy import argument_text, conformed, extents_of, has_gaps, may_copy, new_array
from rmacheck.interpreter.python.objects import NONE, Class, Dictionary, External
from rmacheck.interpreter.python.operators import scalar
from rmacheck.interpreter.python.runtime import Python, attribute, native
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Affine, Number


@native("ndarray numpy", "ravel")
def _ravel(py: Python, a: Value, order: Value = "C") -> Value | None:
    if not isinstance(a, Array):
        return None
    order = arrays.order_of(a) if order in ("A", "K") and arrays.is_dense(py, a) else order
    if order in ("C", "F") and has_gaps(py, a, str(order)):
        return _flatten(py, a, order)
    return _reshape(py, a, -1, order=order)


@native("ndarray numpy", "reshape")
def _reshape(
    py: Python, array: Value, *lengths: Value, shape: Value = NONE, newshape: Value = NONE, order: Value = "C"
) -> Value | None:
    if not isinstance(array, Array):
        return None
    if lengths and isinstance(lengths[-1], str):
        lengths, order = lengths[:-1], lengths[-1]
    given = lengths[0] if len(lengths) == 1 else py.tuple_of(*lengths) if lengths else shape
    extents = extents_of(py, given := newshape if given is NONE else given)
    if order not in ("C", "F"):
        return may_copy(py, array)
    if (step := _even_stride(py, array, str(order))) is None:
        # It copies only where no strides can express the new shape.
        is_copied = extents is not None and len(extents) == 1 and has_gaps(py, array, str(order))
        is_known = all(isinstance(each, int) for each in (*array.shape, *array.strides))
        return _flatten(py, array, order) if is_copied and is_known else may_copy(py, array)
    total = arrays.times(py, *array.shape)
    if extents is None or sole_unknown(given):
        return Array("ndarray", array.at, array.dtype, (total,), (step,), array, has_shape=False)
    rest = arrays.divided(py, total, arrays.times(py, *(n for n in extents if n != -1)))
    known = tuple(rest if n == -1 else n for n in extents)
    return Array("ndarray", array.at, array.dtype, known, arrays.dense_strides(py, known, step, order), array)


def _even_stride(py: Python, array: Array, order: str) -> Number | None:
    """The distance from each item to the next in that order, if it is known to be always the same."""
    if arrays.is_dense(py, array, order):
        return array.dtype.size
    axes = [(n, stride) for n, stride in zip(array.shape, array.strides, strict=True) if n != 1]
    lengths, strides = zip(*axes, strict=True)
    step: Number = strides[0 if order == "F" else -1]
    return step if arrays.dense_strides(py, lengths, step, order) == strides else None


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
    if len(array.shape) == 1 and array.has_shape:
        return array
    return None if _even_stride(py, array, "C") is None else _reshape(py, array, -1)


@native("memoryview", "cast")
def _cast(py: Python, array: Array, code: Value, shape: Value = NONE) -> Value | None:
    kind = dtype_of(py, code)
    extents = [arrays.divided(py, arrays.byte_count(py, array), kind.size)] if shape is NONE else extents_of(py, shape)
    return None if extents is None else arrays.viewing(py, "memoryview", array.at, kind, extents, array)


@native("ndarray", "view")
def _view(py: Python, array: Array, dtype: Value = NONE) -> Value | None:
    if isinstance(dtype, Class):
        return subclasses.as_class(py, array, dtype) if subclasses.is_array_class(dtype) else None
    if dtype in (subclasses.NDARRAY, External("numpy.recarray")):
        return replace(array, extension=None)
    kind = dtype_of(py, dtype, array.dtype)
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
def _as_type(
    py: Python, array: Array, dtype: Value, order: Value = "K", casting: Value = NONE, *, copy: Value = 1
) -> Value | None:
    if copy != 1:
        return conformed(py, array, dtype, order) if copy == 0 else may_copy(py, array)
    return arrays.copy_of(py, array, argument_text(py), dtype_of(py, dtype), order=order)


@native("ndarray", "dtype=")
def _set_type(py: Python, array: Array, dtype: Value) -> None:
    if isinstance(view := _view(py, array, dtype), Array):
        array.dtype, array.shape, array.strides = view.dtype, view.shape, view.strides


@native("ndarray", "resize")
def _resize(py: Python, array: Array, *shape: Value, **options: Value) -> Value:
    arrays.resize(py, array, extents_of(py, shape[0]) if len(shape) == 1 else None)
    return NONE


@native("ndarray", "fill flat=")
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


@attribute("ndarray", "__array_interface__")
def _interface(py: Python, array: Array) -> Value:
    known = Dictionary(py.heap.now(), is_exact=False)
    known.entries["data"] = "data", py.tuple_of(array.at, py.either())
    return known


@attribute("ndarray", "flags")
def _flags(py: Python, array: Array) -> Value:
    """Unlike any other attribute that is not known, it leads to no items."""
    return py.unknown()


@attribute("ndarray", "ctypes data")
def _memory(py: Python, array: Array) -> Value:
    return replace(array, kind="memoryview")


@native("numpy", "shape size ndim")
def _property_of(py: Python, a: Value) -> Steps[Value] | None:
    return attributes.get(py, a, py.native_name.removeprefix("numpy.")) if isinstance(a, Array) else None
