"""The numbers, arrays and pointers of `ctypes`."""

from __future__ import annotations

from dataclasses import dataclass, replace

from rmacheck.interpreter.python import arrays, buffers, dtypes, unseen
from rmacheck.interpreter.python.arrays import Array
from rmacheck.interpreter.python.numpy import argument_text, extents_of
from rmacheck.interpreter.python.objects import NONE, External, Object
from rmacheck.interpreter.python.operators import number_of
from rmacheck.interpreter.python.runtime import Python, attribute, native
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.model.numbers import Number

_SCALARS = " ".join(f"ctypes.{name}" for name in dtypes.C_TYPES)


@dataclass(eq=False)
class ArrayType(Object):
    """That of a pointer has an unknown length."""

    kind = "ctypes.Array"

    dtype: dtypes.DType
    length: Number


@native("ctypes", " ".join(dtypes.C_TYPES))
def _number(py: Python, value: Value = 0) -> Value:
    array = arrays.allocate(py, "array", dtypes.dtype_of(py, External(py.native_name)), [])
    arrays.write(py, array, [value])
    return array


@attribute("array", "value")
def _value(py: Python, number: Array) -> Value:
    return dtypes.untyped(arrays.sole_item(py, number, argument_text(py)))


@native("array", "value=")
def _set_value(py: Python, number: Array, value: Value) -> Value:
    arrays.write(py, number, [value], py.arguments.callee_text)
    return NONE


@native(_SCALARS, "__mul__")
def _array_type(py: Python, length: Value) -> Value:
    return ArrayType(dtypes.dtype_of(py, External(py.native_name.removesuffix(".__mul__"))), number_of(py, length))


@native("ctypes", "POINTER")
def _pointer_type(py: Python, item: Value) -> Value | None:
    kind = dtypes.dtype_of(py, item) if isinstance(item, External) else None
    return ArrayType(kind, py.symbols.fresh(1)) if kind and kind.name else None


@native("ctypes.Array", "__call__")
def _new(py: Python, kind: ArrayType, *items: Value) -> Value:
    array = arrays.allocate(py, "array", kind.dtype, [kind.length])
    arrays.write(py, array, [0] if not items else items if len(items) == kind.length else None)
    return array


@native("ctypes.Array", "from_address from_buffer")
def _over(py: Python, kind: ArrayType, source: Value, offset: Value = 0) -> Value:
    buffer = buffers.as_array(py, source)
    at = source if isinstance(source, Pointer) else buffer and buffer.at
    if not at:
        return unseen.hand_over(py, [source], "an array of `ctypes` is laid over it")
    return arrays.viewing(py, "array", at + number_of(py, offset), kind.dtype, [kind.length], source)


@native("ctypes", "cast")
def _cast(py: Python, source: Value, kind: Value) -> Value:
    if isinstance(kind, ArrayType) and isinstance(source, Pointer):
        return _over(py, kind, source)
    return unseen.hand_over(py, [source], "it is given to `cast`")


def _is_sized(array: Array) -> bool:
    """If not, it may be a pointer."""
    return all(isinstance(n, int) for n in array.shape)


@native("numpy.ctypeslib", "as_array")
def _as_array(py: Python, obj: Value, shape: Value = NONE) -> Value:
    """The shape counts only for a pointer."""
    if not isinstance(obj, Array):
        return unseen.hand_over(py, [obj], "it is given to `as_array`")
    if shape is NONE or _is_sized(obj):
        return replace(obj, kind="ndarray")
    extents = extents_of(py, shape)
    array = arrays.viewing(py, "ndarray", obj.at, obj.dtype, obj.shape if extents is None else extents, obj)
    return replace(array, has_shape=extents is not None)


@native("ctypes", "sizeof")
def _size_of(py: Python, sized: Value) -> Value:
    if isinstance(sized, Array) and _is_sized(sized):
        return arrays.byte_count(py, sized)
    if isinstance(sized, ArrayType) and isinstance(sized.length, int):
        return arrays.times(py, sized.dtype.size, sized.length)
    return dtypes.dtype_of(py, sized).size if isinstance(sized, External) else py.symbols.fresh(0)
