"""The types of array items, as NumPy, `array` and `struct` name them on 64-bit Linux and macOS."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from rmacheck.api import constants
from rmacheck.interpreter.python.objects import NONE, Collection, Dictionary, External, Flag, Object, exact_items
from rmacheck.interpreter.python.runtime import Python, attribute, native
from rmacheck.interpreter.values import Value
from rmacheck.model.basic_types import BASIC_TYPES
from rmacheck.model.memory import Element, Scalar
from rmacheck.model.numbers import Number


class Field(NamedTuple):
    name: str
    dtype: DType
    shape: tuple[int, ...]
    offset: int


@dataclass(frozen=True)
class DType(Object):
    kind = "dtype"

    name: str  # this and the type code are empty if it is not known
    code: str
    size: Number
    datatype: str | None  # the name of the MPI type that mpi4py infers for it
    fields: tuple[Field, ...] | None = None  # None unless its items are records; empty if those are not understood
    alignment: int = 1  # of a record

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
_SIZED = {f"{sign}INT{bits}_T": f"{sign.lower()}int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64)}
_OTHER_DATATYPES = {"BYTE": "B", "AINT": "p", "DOUBLE_COMPLEX": "D", "COMPLEX": "F", **_SIZED}
_BY_DATATYPE: dict[Value | None, DType] = {
    constants.DATATYPES[name]: _TYPES[spelling]
    for name, spelling in ({each.datatype or "": each.code for each in _TYPES.values()} | _OTHER_DATATYPES).items()
}
_C_NAMES = (
    "bool",
    "byte",
    "double",
    "long",
    "longdouble",
    "longlong",
    "short",
    "ubyte",
    "ulong",
    "ulonglong",
    "ushort",
)
C_TYPES = {f"c_{name}": name for name in (*_C_NAMES, *_SIZED.values())} | {"c_int": "i", "c_uint": "I", "c_float": "f"}
SCALAR_TYPES = [name for name in _TYPES if len(name) > 3 or name == "int"]
# NumPy has several names for most classes of scalars. Those of `long long` differ from the others of their size.
ALIASES = {f"numpy.{name}": f"numpy.{_TYPES[name].name}" for name in SCALAR_TYPES if _TYPES[name].code not in "qQ"}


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


def wrapped(value: int, dtype: DType) -> int:
    """What is left of it in an item of this type."""
    if not dtype.is_integer or not isinstance(dtype.size, int):
        return int(bool(value)) if dtype == BOOL else value
    low = 0 if dtype.name.startswith("u") else -(1 << 8 * dtype.size - 1)
    return value if 0 <= value - low < 1 << 8 * dtype.size else (value - low) % (1 << 8 * dtype.size) + low


def untyped(value: Value) -> Value:
    return (
        int(value) if isinstance(value, TypedInt | Flag) else float(value) if isinstance(value, TypedFloat) else value
    )


def scalar_type(value: Value) -> DType | None:
    return value.dtype if isinstance(value, TypedInt | TypedFloat) else None


def unknown_dtype(py: Python) -> DType:
    return DType("", "", py.symbols.fresh(1), None)


def dtype_of(py: Python, description: Value, default: DType = FLOAT, *, is_aligned: bool = False) -> DType:
    if isinstance(description, DType):
        return description
    if description is NONE:
        return default
    py.rank.insist_on(description)
    name = description.name.rpartition(".")[2] if isinstance(description, External) else description
    if isinstance(name, str) and (known := _TYPES.get(C_TYPES.get(name, name).lstrip("<=|"))):
        return known
    if isinstance(name, str) and (text := re.fullmatch(r"[<=|]?([SU])(\d+)", name)):
        width = 4 if text[1] == "U" else 1
        return DType("", "", int(text[2]) * width, None, alignment=width)
    has_fields = isinstance(description, Collection | Dictionary) or (isinstance(name, str) and "," in name)
    record = _record(py, description, is_aligned) if has_fields else None
    return record or DType("", "", py.symbols.named(("itemsize", description), 1), None, () if has_fields else None)


def are_equal(py: Python, left: Value, right: Value) -> Value | None:
    """None unless one is a dtype, which equals all that describes it."""
    if not isinstance(left, DType) and not isinstance(right, DType):
        return None
    ours, theirs = dtype_of(py, left), dtype_of(py, right)
    return int(ours.name == theirs.name) if ours.name and theirs.name else py.either()


@native("numpy", "dtype")
def _make(py: Python, dtype: Value, align: Value = 0) -> Value | None:
    return dtype_of(py, dtype, is_aligned=bool(align)) if isinstance(align, int) else None


def _rows(description: Value) -> list[list[Value]]:
    """For each field its name, its type and perhaps its shape."""
    if isinstance(description, str):
        return [[f"f{at}", each.strip()] for at, each in enumerate(description.split(","))]
    if isinstance(description, Dictionary) and description.is_exact and {*description.entries} == {"names", "formats"}:
        columns = (exact_items(description.entries[key][1]) or [] for key in ("names", "formats"))
        return [list(row) for row in zip(*columns, strict=False)]
    is_list = isinstance(description, Collection) and description.kind == "list"
    return [exact_items(row) or [] for row in exact_items(description) or ()] if is_list else []


def _record(py: Python, description: Value, is_aligned: bool) -> DType | None:
    fields, end, strictest = [], 0, 1
    for row in _rows(description):
        if len(row) < 2 or not isinstance(name := row[0], str):
            return None
        dtype = dtype_of(py, row[1], is_aligned=is_aligned)
        extents = [n for shape in row[2:] for n in exact_items(shape) or [shape]]
        shape = tuple(n for n in extents if isinstance(n, int))
        if len(shape) < len(extents) or not isinstance(dtype.size, int):
            return None
        natural = dtype.size // (1 + ("complex" in dtype.name)) if dtype.name else dtype.alignment
        alignment = natural if is_aligned else 1
        fields.append(Field(name, dtype, shape, end + -end % alignment))
        end, strictest = fields[-1].offset + dtype.size * math.prod(shape), max(strictest, alignment)
    return DType("", "", end + -end % strictest, None, tuple(fields), strictest) if fields else None


@native("mpi4py.util.dtlib", "to_numpy_dtype")
def _from_datatype(py: Python, datatype: Value) -> DType:
    return _BY_DATATYPE.get(getattr(datatype, "value", None)) or unknown_dtype(py)


@attribute("MPI.Datatype", "typechar")
@native("MPI.Datatype", "tocode")
def _code_of_datatype(py: Python, datatype: Value) -> Value | None:
    return _from_datatype(py, datatype).code or None


@attribute("dtype", "itemsize")
def _itemsize(py: Python, dtype: DType) -> Value:
    return dtype.size


@attribute("int TypedInt TypedFloat", "itemsize nbytes")
def _size_of_scalar(py: Python, value: Value) -> Value:
    """Of the plain numbers, only NumPy's own default type has one."""
    return (scalar_type(value) or INT).size


@attribute("dtype", "type")
def _scalar_class(py: Python, dtype: DType) -> Value:
    """Where it is not known, the dtype stands in for it, and so keeps its size."""
    name = {"q": "longlong", "Q": "ulonglong"}.get(dtype.code, dtype.name)
    return External(f"numpy.{name}") if name else dtype


@attribute("dtype", "str")
def _type_string(py: Python, dtype: DType) -> Value | None:
    is_plain = dtype.name[:1] in ("i", "u", "f", "c")
    return f"{'|' if dtype.size == 1 else '<'}{dtype.name[0]}{dtype.size}" if is_plain else None


@attribute("TypedInt TypedFloat", "dtype")
def _type_of_scalar(py: Python, value: Value) -> Value | None:
    return scalar_type(value)


@attribute("dtype", "names")
def _field_names(py: Python, dtype: DType) -> Value | None:
    return py.tuple_of(*(each.name for each in dtype.fields)) if dtype.fields else NONE if dtype.name else None


@attribute("dtype", "fields")
def _fields(py: Python, dtype: DType) -> Value | None:
    if not dtype.fields:
        return NONE if dtype.name else None
    rows = ((each.name, py.tuple_of(py.unknown() if each.shape else each.dtype, each.offset)) for each in dtype.fields)
    return Dictionary(py.heap.now(), {name: (name, row) for name, row in rows})


@attribute("dtype", "char")
def _code(py: Python, dtype: DType) -> Value | None:
    return dtype.code or None


@attribute("dtype", "name")
def _name(py: Python, dtype: DType) -> Value | None:
    return dtype.name or None
