"""MPI's predefined datatypes, with their sizes on 64-bit platforms."""

from __future__ import annotations

from dataclasses import dataclass
from enum import auto

from rmacheck.model.enums import KeyEnum


class TypeClass(KeyEnum):
    """The groups by which the standard says which operation is defined on which type."""

    C_INTEGER = auto()
    FORTRAN_INTEGER = auto()
    ADDRESS = auto()
    FLOATING = auto()
    COMPLEX = auto()
    LOGICAL = auto()
    BYTE = auto()
    CHARACTER = auto()
    PAIR = auto()
    PACKED = auto()

    @property
    def family(self) -> TypeClass:
        """The class, with all integers counted as one."""
        return TypeClass.C_INTEGER if self in (TypeClass.FORTRAN_INTEGER, TypeClass.ADDRESS) else self


@dataclass(frozen=True, slots=True)
class BasicType:
    name: str  # without the `MPI_` prefix
    type_class: TypeClass
    size: int
    alignment: int
    unsigned: bool = False


_SIZES = {
    TypeClass.C_INTEGER: "SIGNED_CHAR:1 UNSIGNED_CHAR:1 SHORT:2 UNSIGNED_SHORT:2 INT:4 UNSIGNED:4 LONG:8 "
    "UNSIGNED_LONG:8 LONG_LONG:8 UNSIGNED_LONG_LONG:8 INT8_T:1 INT16_T:2 INT32_T:4 INT64_T:8 "
    "UINT8_T:1 UINT16_T:2 UINT32_T:4 UINT64_T:8",
    TypeClass.FORTRAN_INTEGER: "INTEGER:4 INTEGER1:1 INTEGER2:2 INTEGER4:4 INTEGER8:8 INTEGER16:16",
    TypeClass.ADDRESS: "AINT:8 OFFSET:8 COUNT:8",
    TypeClass.FLOATING: "FLOAT:4 DOUBLE:8 LONG_DOUBLE:16 REAL:4 DOUBLE_PRECISION:8 REAL2:2 REAL4:4 REAL8:8 REAL16:16",
    TypeClass.COMPLEX: "C_FLOAT_COMPLEX:8 C_DOUBLE_COMPLEX:16 C_LONG_DOUBLE_COMPLEX:32 CXX_FLOAT_COMPLEX:8 "
    "CXX_DOUBLE_COMPLEX:16 CXX_LONG_DOUBLE_COMPLEX:32 COMPLEX:8 DOUBLE_COMPLEX:16 COMPLEX4:4 COMPLEX8:8 "
    "COMPLEX16:16 COMPLEX32:32",
    TypeClass.LOGICAL: "C_BOOL:1 CXX_BOOL:1 LOGICAL:4 LOGICAL1:1 LOGICAL2:2 LOGICAL4:4 LOGICAL8:8",
    TypeClass.BYTE: "BYTE:1",
    TypeClass.CHARACTER: "CHAR:1 WCHAR:4 CHARACTER:1",
    TypeClass.PACKED: "PACKED:1",
}

# The types of the value and of the index.
PAIR_MEMBERS = {
    "2INT": ("INT", "INT"),
    "SHORT_INT": ("SHORT", "INT"),
    "LONG_INT": ("LONG", "INT"),
    "FLOAT_INT": ("FLOAT", "INT"),
    "DOUBLE_INT": ("DOUBLE", "INT"),
    "LONG_DOUBLE_INT": ("LONG_DOUBLE", "INT"),
    "2INTEGER": ("INTEGER", "INTEGER"),
    "2REAL": ("REAL", "REAL"),
    "2DOUBLE_PRECISION": ("DOUBLE_PRECISION", "DOUBLE_PRECISION"),
}

SYNONYMS = {"LONG_LONG_INT": "LONG_LONG", "C_COMPLEX": "C_FLOAT_COMPLEX"}


def _basic_types() -> dict[str, BasicType]:
    types = {}
    for type_class, entries in _SIZES.items():
        for entry in entries.split():
            name, digits = entry.split(":")
            size = int(digits)
            alignment = size // 2 if type_class is TypeClass.COMPLEX else size
            types[name] = BasicType(name, type_class, size, alignment, name.startswith(("UNSIGNED", "UINT")))
    sizes = {name: [types[member].size for member in members] for name, members in PAIR_MEMBERS.items()}
    return {name: BasicType(name, TypeClass.PAIR, sum(both), max(both)) for name, both in sizes.items()} | types


BASIC_TYPES = _basic_types()
