"""The classes of our headers whose size is not that of the real ones."""

from __future__ import annotations

import re

from rmacheck.frontends.c.includes import is_own
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType

_TRUE_TO_SIZE = frozenset({"array", "atomic", "complex", "mutex", "pair", "tuple", "vector"})
_DEEPEST = 4  # constants that are defined by each other


def is_measured(context: Context, size: Node) -> bool:
    """Whether a `sizeof` depends on one of them. libclang shows only the names in a type that is written out."""
    if context.is_library or size.text.rstrip(") ").endswith("*"):
        return False
    if _measures_argument(context, size):
        return True
    if not size.children:
        return False
    if size.children[-1].kind == Kind.TYPE_NAME and not size.text.rstrip(") ").endswith(">"):
        return _holds_one(context, size.children[-1].type)  # what comes before it is only its scope
    return any(
        _is_stand_in(part.referenced) and not part.referenced.name.endswith("_t")
        if part.kind == Kind.TEMPLATE_NAME and part.referenced
        else _holds_one(context, part.type)
        for part in size.children
    )


def is_derived(context: Context, constant: Node, depth: int = _DEEPEST) -> bool:
    """Whether the value that clang gives a constant rests on such a `sizeof`."""
    source = constant.initializer if constant.kind == Kind.VARIABLE else constant
    if context.is_library or source is None or not depth:
        return False
    for part in source.walk():
        if part.kind == Kind.SIZEOF and is_measured(context, part):
            return True
        named = part.referenced if part.kind == Kind.NAME else None
        if named and (named.kind == Kind.ENUMERATOR or named.type.is_const) and is_derived(context, named, depth - 1):
            return True
    return False


def _measures_argument(context: Context, size: Node) -> bool:
    """In an instance, libclang has no node for a parameter of the template, so its name is looked for."""
    if any(part.kind in kinds.EXPRESSIONS for part in size.children):
        return False
    for scope in (context.node, context.node.parent):
        if scope and scope.template:
            parameters = (each for each in scope.template.children if each.kind in kinds.TEMPLATE_PARAMETERS)
            for parameter, argument in zip(parameters, scope.template_arguments, strict=False):
                if re.search(rf"\b{parameter.name}\s*[,>)[]", size.text) and _holds_one(context, argument):
                    return True
    return False


def _holds_one(context: Context, ctype: CType) -> bool:
    record = (ctype.target if ctype.is_reference else ctype).innermost
    if not record.is_record or record.declaration is None:
        return False
    return _is_stand_in(record.declaration) or any(_holds_one(context, each) for each in context.classes.parts(record))


def _is_stand_in(record: Node) -> bool:
    is_standard = record.parent is not None and record.parent.name == "std" and record.name not in _TRUE_TO_SIZE
    return is_standard and record.position is not None and is_own(record.position.source)
