"""The types of array items, as NumPy, `array` and `struct` name them on 64-bit Linux and macOS."""

from __future__ import annotations

import math
from dataclasses import dataclass

from rmacheck.api import constants
from rmacheck.interpreter.python.objects import NONE, Collection, External, Object, exact_items
from rmacheck.interpreter.python.runtime import Python, attribute, native
from rmacheck.interpreter.values import Value
from rmacheck.model.basic_types import BASIC_TYPES
from rmacheck.model.memory import Element, Scalar
from rmacheck.model.numbers import Number


@dataclass(frozen=True)
class DType(Object):
    kind = "dtype"

    name: str  # this and the type code are empty if it is not known
    code: str
    size: Number
    datatype: str | None  # the name of the MPI type that mpi4py infers for it

    @property
    def is_integer(self) -> bool:
        return "int" in self.name

    @property
    def element(self) -> Element | None:
        if self.datatype is None or self.size == 1:
            return None
        basic = BASIC_TYPES[self.datatype]
        return Element(basic.size, (Scalar(self.name, basic.type_class, basic.size),))


# The type code, the MPI type, NumPy's name, and its other names.
_ROWS = """
? C_BOOL bool bool_
b SIGNED_CHAR int8 byte i1
B UNSIGNED_CHAR uint8 ubyte u1
h SHORT int16 short i2
H UNSIGNED_SHORT uint16 ushort u2
i INT int32 intc i4
I UNSIGNED uint32 uintc u4
l LONG int64 int int_ intp long i8 p
L UNSIGNED_LONG uint64 uint uintp ulong u8 P
q LONG_LONG longlong
Q UNSIGNED_LONG_LONG ulonglong
f FLOAT float32 single f4
d DOUBLE float64 float double float_ f8
g LONG_DOUBLE longdouble float128
F C_FLOAT_COMPLEX complex64 csingle c8
D C_DOUBLE_COMPLEX complex128 complex cdouble c16
"""
_TYPES = {
    spelling: DType(name, code, BASIC_TYPES[datatype].size, datatype)
    for code, datatype, name, *others in map(str.split, _ROWS.strip().splitlines())
    for spelling in (code, name, *others)
}
_TYPES["q"] = _TYPES["longlong"] = DType("int64", "q", 8, "LONG_LONG")
_TYPES["Q"] = _TYPES["ulonglong"] = DType("uint64", "Q", 8, "UNSIGNED_LONG_LONG")
BOOL, BYTE, INT, FLOAT = (_TYPES[code] for code in "?Bld")
SCALAR_TYPES = [name for name in _TYPES if len(name) > 3 or name == "int"]


class TypedInt(int):
    """One of NumPy's scalars, which gives its type to an array that is made of it."""

    dtype: DType


class TypedFloat(float):
    dtype: DType


def typed(value: Value, dtype: DType) -> Value:
    value = untyped(value)
    if not isinstance(value, int | float) or type(value) not in (int, float) or dtype == INT:
        return value
    scalar = TypedInt(value) if isinstance(value, int) else TypedFloat(value)
    scalar.dtype = dtype
    return scalar


def untyped(value: Value) -> Value:
    return int(value) if isinstance(value, TypedInt) else float(value) if isinstance(value, TypedFloat) else value


def scalar_type(value: Value) -> DType | None:
    return value.dtype if isinstance(value, TypedInt | TypedFloat) else None


def unknown_dtype(py: Python) -> DType:
    return DType("", "", py.symbols.fresh(1), None)


@native("numpy", "dtype")
def dtype_of(py: Python, description: Value, default: DType = FLOAT) -> DType:
    if isinstance(description, DType):
        return description
    if description is NONE:
        return default
    py.rank.insist_on(description)
    if isinstance(description, Collection) and (size := _record_size(py, description)):
        return DType("", "", size, None)
    name = description.name.rpartition(".")[2] if isinstance(description, External) else description
    known = _TYPES.get(name.lstrip("<=|")) if isinstance(name, str) else None
    return known or DType("", "", py.symbols.named(("itemsize", description), 1), None)


def _record_size(py: Python, description: Collection) -> int | None:
    """The bytes of a list of fields, each `(name, type)` or `(name, type, shape)`, which have no padding."""
    total = 0
    for field in exact_items(description) or [NONE]:
        parts = exact_items(field) or []
        if description.kind != "list" or len(parts) < 2:
            return None
        factors = [dtype_of(py, parts[1]).size, *(n for shape in parts[2:] for n in exact_items(shape) or [shape])]
        known = [each for each in factors if isinstance(each, int)]
        if len(known) < len(factors):
            return None
        total += math.prod(known)
    return total


@native("mpi4py.util.dtlib", "to_numpy_dtype")
def _from_datatype(py: Python, datatype: Value) -> Value:
    handle = getattr(datatype, "value", None)
    found = (each for each in _TYPES.values() if each.datatype and constants.DATATYPES[each.datatype] == handle)
    return next(found, None) or unknown_dtype(py)


@attribute("dtype", "itemsize")
def _itemsize(py: Python, dtype: DType) -> Value:
    return dtype.size


@attribute("dtype", "char")
def _code(py: Python, dtype: DType) -> Value | None:
    return dtype.code or None


@attribute("dtype", "name")
def _name(py: Python, dtype: DType) -> Value | None:
    return dtype.name or None
