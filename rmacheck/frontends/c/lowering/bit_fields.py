"""Bit-fields. Each is a named block beside its record, which is kept whole and cut when it is read."""

from __future__ import annotations

from rmacheck.frontends.c.lowering.arithmetic import plus
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax.classes import is_union
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.ir.expressions import Binary, Constant, Expression, Member, Unknown


def narrowed(value: Expression, named: Node) -> Expression:
    """What a place gives back of a value."""
    field = named.referenced if named.kind == Kind.MEMBER else None
    if field is None or (width := field.bit_width) is None:
        return value
    if width <= 0 or _is_overlaid(named):
        return Unknown()
    if width >= 8 * field.type.ir.size:
        return value
    half = 0 if field.type.is_unsigned else 1 << (width - 1)
    return plus(Binary("&", plus(value, half), Constant((1 << width) - 1)), -half)


def forget_overlaid(context: Context, address: Expression, named: Node) -> None:
    """A store to a bit-field changes what the other members of a union read."""
    field = named.referenced if isinstance(address, Member) and named.kind == Kind.MEMBER else None
    if isinstance(address, Member) and field and field.bit_width and field.parent and _is_overlaid(named):
        context.store(address.base, Unknown(), field.parent.type.ir)


def _is_overlaid(named: Node) -> bool:
    record = named.referenced.parent if named.referenced else None
    while record and record.holds("Cursor_isAnonymousRecordDecl") and not is_union(record.type):
        record = record.parent
    if record and is_union(record.type):
        return True
    return bool(named.operands) and (whole := named.operands[0].bare).kind == Kind.MEMBER and _is_overlaid(whole)
