"""Fortran's types, with the sizes and layouts that gfortran gives them."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.syntax.outline import Scope
from rmacheck.ir.expressions import DYNAMIC, POINTER, Category, Constant, Expression, Global, Load, Type
from rmacheck.ir.expressions import LONG as IR_LONG
from rmacheck.model.basic_types import TypeClass
from rmacheck.model.memory import Element, Scalar


class Base(Enum):
    INTEGER = "integer"
    REAL = "real"
    COMPLEX = "complex"
    LOGICAL = "logical"
    CHARACTER = "character"
    DERIVED = "type"
    HANDLE = "handle"  # a type of `mpi_f08`
    ADDRESS = "c_ptr"
    UNKNOWN = "unknown"

    __hash__ = object.__hash__  # that of `Enum` is written in Python


_TYPE_CLASSES = {
    Base.INTEGER: TypeClass.FORTRAN_INTEGER,
    Base.REAL: TypeClass.FLOATING,
    Base.COMPLEX: TypeClass.COMPLEX,
    Base.LOGICAL: TypeClass.LOGICAL,
}
_CATEGORIES = {
    **dict.fromkeys((Base.INTEGER, Base.LOGICAL, Base.HANDLE), Category.INTEGER),
    **dict.fromkeys((Base.REAL, Base.COMPLEX), Category.FLOAT),
    Base.DERIVED: Category.AGGREGATE,
}


@dataclass(frozen=True, slots=True)
class Component:
    symbol: Symbol
    type: FortranType
    offset: int | None  # None if its size is not known, which makes it a named member
    count: int | None = 1  # of its elements


@dataclass(eq=False)
class Layout:
    """A derived type's components, inherited ones included."""

    definition: Scope
    parent: FortranType | None = None
    components: dict[str, Component] = field(default_factory=dict)
    size: int = 0
    alignment: int = 1
    is_exact: bool = True  # the compiler's layout is the same


@dataclass(unsafe_hash=True)
class FortranType:
    base: Base
    kind: int | None = None  # for a string, its length
    name: str = field(default="", compare=False)
    layout: Layout | None = None
    is_polymorphic: bool = field(default=False, compare=False)

    @property
    def size(self) -> int | None:
        """In bytes, if it is certain."""
        if self.layout:
            return max(self.layout.size, 1) if self.layout.is_exact and not self.is_polymorphic else None
        return self.kind * 2 if self.kind and self.base is Base.COMPLEX else self.kind

    @property
    def stride(self) -> Expression:
        """The distance between elements. One that is not known is at least the same each time."""
        size = self._spacing
        return Constant(size) if size else Load(Global(f"size of {self.base.value} {self.name}"), IR_LONG)

    @property
    def ir(self) -> Type:
        if self.base is Base.ADDRESS:
            return POINTER
        if self.is_missing:
            return Type(Category.AGGREGATE, DYNAMIC.size)
        if self.base is Base.CHARACTER:  # a string is one value, which is kept in its first bytes
            return Type(Category.DYNAMIC, min(self.kind or DYNAMIC.size, DYNAMIC.size))
        return Type(_CATEGORIES.get(self.base, Category.DYNAMIC), size) if (size := self._spacing) else DYNAMIC

    @property
    def _spacing(self) -> int | None:
        return max(self.layout.size, 8 * (not self.layout.is_exact), 1) if self.layout else self.size

    @property
    def is_missing(self) -> bool:
        """Whether it is a derived type whose definition was not found."""
        return self.base is Base.UNKNOWN and self.name not in ("", "*")

    @property
    def is_integral(self) -> bool:
        return self.base in (Base.INTEGER, Base.LOGICAL, Base.HANDLE, Base.ADDRESS)

    @property
    def lineage(self) -> list[Scope]:
        """The definitions of a derived type and of its ancestors."""
        definitions: list[Scope] = []
        layout = self.layout
        while layout and layout.definition not in definitions:
            definitions.append(layout.definition)
            layout = layout.parent.layout if layout.parent else None
        return definitions

    @cached_property
    def element(self) -> Element | None:
        if not self.size:
            return None
        if self.base in _TYPE_CLASSES:
            name = self.name or f"{self.base.value}({self.kind})"
            return Element(self.size, (Scalar(name, _TYPE_CLASSES[self.base], self.size),))
        members = []
        for component in self.layout.components.values() if self.layout else ():
            inner = component.type.element
            if inner is None or (len(inner.members) > 1 and component.count != 1):
                return None
            for each in inner.members:
                offset, count = each.offset + (component.offset or 0), each.count * (component.count or 1)
                members.append(Scalar(each.name, each.type_class, each.size, offset, count))
        return Element(self.size, tuple(members)) if members else None


INTEGER = FortranType(Base.INTEGER, 4, "integer")
ADDRESS_INTEGER = FortranType(Base.INTEGER, 8)
LOGICAL = FortranType(Base.LOGICAL, 4, "logical")
DOUBLE = FortranType(Base.REAL, 8, "double precision")
STRING = FortranType(Base.CHARACTER)
ANY_HANDLE = FortranType(Base.HANDLE, 4)
C_POINTER = FortranType(Base.ADDRESS, 8)
UNKNOWN_TYPE = FortranType(Base.UNKNOWN)

_NUMERIC = [Base.INTEGER, Base.REAL, Base.COMPLEX]


def common_type(left: FortranType, right: FortranType) -> FortranType:
    """The type in which an operation on both is done."""
    if left == right:
        return left
    if left.base not in _NUMERIC or right.base not in _NUMERIC:
        return LOGICAL if left.base is right.base is Base.LOGICAL else UNKNOWN_TYPE
    narrow, wide = sorted((left, right), key=lambda each: _NUMERIC.index(each.base))
    if narrow.base is Base.INTEGER and wide.base is not Base.INTEGER:
        return wide
    return FortranType(wide.base, max(left.kind, right.kind) if left.kind and right.kind else None)
