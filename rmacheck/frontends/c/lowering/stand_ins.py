"""The classes of our headers whose size is not that of the real ones."""

from __future__ import annotations

from rmacheck.frontends.c.includes import is_own
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType

_TRUE_TO_SIZE = frozenset({"array", "atomic", "complex", "mutex", "pair", "tuple", "vector"})


def is_measured(context: Context, size: Node) -> bool:
    """Whether a `sizeof` depends on one of them. libclang shows only the names in a type that is written out."""
    if context.is_library or not size.children or size.text.rstrip(") ").endswith("*"):
        return False
    if size.children[-1].kind == Kind.TYPE_NAME and not size.text.rstrip(") ").endswith(">"):
        return _holds_one(context, size.children[-1].type)  # what comes before it is only its scope
    return any(
        _is_stand_in(part.referenced) and not part.referenced.name.endswith("_t")
        if part.kind == Kind.TEMPLATE_NAME and part.referenced
        else _holds_one(context, part.type)
        for part in size.children
    )


def _holds_one(context: Context, ctype: CType) -> bool:
    record = (ctype.target if ctype.is_reference else ctype).innermost
    if not record.is_record or record.declaration is None:
        return False
    return _is_stand_in(record.declaration) or any(_holds_one(context, each) for each in context.classes.parts(record))


def _is_stand_in(record: Node) -> bool:
    is_standard = record.parent is not None and record.parent.name == "std" and record.name not in _TRUE_TO_SIZE
    return is_standard and record.position is not None and is_own(record.position.source)
