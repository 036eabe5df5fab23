"""The buffers of the standard library, and what every object with a buffer has."""

from __future__ import annotations

import struct
from dataclasses import dataclass, replace

from rmacheck.interpreter.python import arrays, dtypes, elementwise, handles, iteration, library_calls
from rmacheck.interpreter.python.arrays import KINDS, Array
from rmacheck.interpreter.python.objects import NONE, External, Object, Partial
from rmacheck.interpreter.python.operators import number_of
from rmacheck.interpreter.python.runtime import Python, attribute, intrinsic, native
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Affine


def as_array(py: Python, value: Value) -> Array | None:
    """The buffer that an object exposes, if that is known."""
    py.rank.insist_on(value)
    if isinstance(value, handles.Handle):
        return handles.memory_of(py, value)
    return value if isinstance(value, Array) else None


@intrinsic("bytes")
def _literal(py: Python, text: str) -> Value:
    """A constant lives as long as its module."""
    array = arrays.allocate(py, "bytes", dtypes.BYTE, [len(text)])
    arrays.write(py, array, list(map(ord, text)) if len(text) <= arrays.MOST_KEPT else None)
    return replace(array, owner=NONE)


def _register_bytes(kind: str) -> None:
    @native("builtins", kind)
    def make(py: Python, source: Value = 0, encoding: Value = NONE) -> Value:
        library_calls.access_arguments(py)
        length: Value | None = source if isinstance(source, int | Affine) and encoding is NONE else None
        if isinstance(source, Array):
            length = arrays.byte_count(py, source)
        elif shape := elementwise.shape_of(source):
            length = shape[0]
        result = arrays.allocate(
            py, kind, dtypes.BYTE, [py.symbols.fresh(0) if length is None else number_of(py, length)]
        )
        arrays.write(py, result, [0] if isinstance(source, int) else None)
        return result


_register_bytes("bytes")
_register_bytes("bytearray")


@native(KINDS, "tobytes")
def _to_bytes(py: Python, array: Array) -> Value:
    library_calls.access_arguments(py)
    return arrays.allocate(py, "bytes", dtypes.BYTE, [arrays.byte_count(py, array)])


@native("str", "encode")
def _encode(py: Python, text: str, encoding: Value = "utf-8") -> Value:
    is_plain = text.isascii() and encoding in ("utf-8", "utf8", "ascii")
    return arrays.allocate(py, "bytes", dtypes.BYTE, [len(text) if is_plain else py.symbols.fresh(0)])


@native("bytes bytearray", "decode hex")
@native("struct", "unpack unpack_from")
@native("pickle", "loads")
@native("builtins.int", "from_bytes")
def _decode(py: Python, *operands: Value, **options: Value) -> Value:
    library_calls.access_arguments(py)
    return py.unknown()


@native("pickle", "dumps")
def _dumps(py: Python, *operands: Value, **options: Value) -> Value:
    library_calls.access_arguments(py)
    return arrays.allocate(py, "bytes", dtypes.BYTE, [py.symbols.fresh(1)])


@native("struct", "calcsize")
def _packed_size(py: Python, layout: Value) -> Value:
    try:
        return struct.calcsize(layout) if isinstance(layout, str) else py.symbols.fresh(0)
    except (struct.error, UnicodeError):
        return py.unknown()


@native("struct", "pack")
def _pack(py: Python, layout: Value, *values: Value) -> Value:
    return arrays.allocate(py, "bytes", dtypes.BYTE, [number_of(py, _packed_size(py, layout))])


@dataclass(eq=False)
class Layout(Object):
    kind = "Struct"
    text: Value


@native("struct", "Struct")
def _layout(py: Python, text: Value) -> Value:
    return Layout(text)


@attribute("Struct", "size")
def _size_of_layout(py: Python, layout: Layout) -> Value:
    return _packed_size(py, layout.text)


@attribute("Struct", "pack pack_into unpack unpack_from")
def _with_layout(py: Python, layout: Layout) -> Value:
    return Partial(External(py.native_name.lower()), [layout.text])


@native("int TypedInt", "to_bytes")
def _bytes_of_number(py: Python, value: Value, length: Value = 1, byteorder: Value = NONE, signed: Value = 0) -> Value:
    return arrays.allocate(py, "bytes", dtypes.BYTE, [number_of(py, length)])


@native("struct", "pack_into")
def _pack_into(py: Python, layout: Value, buffer: Value, offset: Value, *values: Value) -> Value:
    if (array := as_array(py, buffer)) is not None:
        size = number_of(py, _packed_size(py, layout))
        part = arrays.viewing(py, "memoryview", array.at + number_of(py, offset), dtypes.BYTE, [size], array)
        arrays.write(py, part, None, py.arguments.texts.get(1, ""))
    return NONE


@native("array", "array")
def _array(py: Python, typecode: Value, initializer: Value | None = None) -> Steps[Value]:
    is_raw = isinstance(initializer, Array) and initializer.kind.startswith("byte")
    items = [] if initializer is None else None if is_raw else (yield from iteration.listed(py, initializer))
    length = py.symbols.fresh(0) if items is None else len(items)
    array = arrays.allocate(py, "array", dtypes.dtype_of(py, typecode), [length])
    arrays.write(py, array, items)
    return array


@native("array bytearray", "append clear extend frombytes fromlist insert pop remove __delitem__ __iadd__ __imul__")
def _resize(py: Python, array: Array, *operands: Value) -> Value:
    arrays.resize(py, array)
    return py.unknown([array])


@native("builtins", "memoryview")
def _memory_view(py: Python, source: Value) -> Value | None:
    array = as_array(py, source)
    return array and replace(array, kind="memoryview")


@native("MPI", "buffer memory")
@native("MPI.buffer MPI.memory", "frombuffer")
def _byte_view(py: Python, source: Value, readonly: Value = 0) -> Value | None:
    array = as_array(py, source)
    return array and arrays.viewing(py, "memoryview", array.at, dtypes.BYTE, [arrays.byte_count(py, array)], array)


@attribute(KINDS, "nbytes")
def _byte_count(py: Python, array: Array) -> Value:
    return arrays.byte_count(py, array)


@attribute(KINDS, "itemsize")
def _item_size(py: Python, array: Array) -> Value:
    return array.dtype.size


@attribute("array memoryview", "typecode format")
def _type_code(py: Python, array: Array) -> Value:
    return array.dtype.code or py.unknown()


@attribute("memoryview", "address data")
def _address(py: Python, array: Array) -> Value:
    return array.at


@native("array", "buffer_info")
def _buffer_info(py: Python, array: Array) -> Value:
    return py.tuple_of(array.at, *array.shape)
