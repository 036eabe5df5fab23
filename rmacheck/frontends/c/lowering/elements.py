"""From a declared type to what the rules compare a datatype with."""

from __future__ import annotations

from dataclasses import replace

from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.classes import is_union
from rmacheck.frontends.c.syntax.kinds import TypeKind
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.model.basic_types import TypeClass
from rmacheck.model.memory import Axis, Element, Scalar

_MAX_MEMBERS = 64
_TYPE_CLASSES: dict[int, TypeClass] = {
    **dict.fromkeys((*kinds.UNSIGNED_TYPES, *kinds.SIGNED_TYPES), TypeClass.C_INTEGER),
    **dict.fromkeys(kinds.FLOATING_TYPES, TypeClass.FLOATING),
    TypeKind.BOOL: TypeClass.LOGICAL,
    TypeKind.CHAR: TypeClass.CHARACTER,
    TypeKind.COMPLEX: TypeClass.COMPLEX,
}


def element_of(ctype: CType) -> Element | None:
    """That of an array or a lone variable. None unless it holds numbers alone, each at a known place."""
    item = ctype.innermost
    members = _scalars(item)
    return Element(item.size, tuple(members)) if members and item.size else None


def axes_of(item: CType) -> tuple[Axis, ...]:
    """Of an array of such items."""
    if not item.size or item.kind == TypeKind.VOID:
        return ()
    return Axis(0, item.size), *(axes_of(item.target) if item.is_array else ())


def _scalars(ctype: CType) -> list[Scalar] | None:
    if not ctype.size:
        return None
    if ctype.kind in _TYPE_CLASSES:
        return [Scalar(ctype.unqualified.name, _TYPE_CLASSES[ctype.kind], ctype.size)]
    if not ctype.fields or is_union(ctype) or ctype.fields[0].offset != 0:
        return None
    members = []
    for field in ctype.fields:
        item = field.type.innermost
        inner = _scalars(item)
        if inner is None or field.offset is None or not field.type.size or not item.size:
            return None
        count = field.type.size // item.size
        if len(inner) == 1 and inner[0].size * inner[0].count == item.size:
            members.append(replace(inner[0], offset=field.offset, count=count * inner[0].count))
        elif len(members) + count * len(inner) > _MAX_MEMBERS:
            return None
        else:
            starts = range(field.offset, field.offset + field.type.size, item.size)
            members += [replace(scalar, offset=start + scalar.offset) for start in starts for scalar in inner]
    return members
