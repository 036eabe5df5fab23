"""The classes of our headers whose size is not that of the real ones."""

from __future__ import annotations

import re
from typing import NamedTuple

from rmacheck.frontends.c.includes import is_own
from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.classes import Classes
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType

_TRUE_TO_SIZE = frozenset({"array", "atomic", "complex", "mutex", "pair", "tuple", "vector"})
_DEEPEST = 4  # constants that are defined by each other


class Use(NamedTuple):
    """Where a size is asked for."""

    classes: Classes
    node: Node  # the function or class
    is_library: bool


def has_unknown_bound(classes: Classes, array: Node) -> bool:
    """Whether clang has folded the size of one of them into a bound of a declared array."""
    if array.position is None or is_own(array.position.source):
        return False
    use = Use(classes, array.parent or array, is_library=False)
    bounds = (each for each in array.operands if not each.type.is_pointer)  # unlike an initializer
    names = (each for each in array.children if each.kind == Kind.TYPE_NAME)
    return any(each.type.is_doubted for each in names) or any(is_derived(use, each) for each in bounds)


def is_measured(use: Use, size: Node, depth: int = _DEEPEST) -> bool:
    """Whether a `sizeof` depends on one of them. libclang shows only the names in a type that is written out."""
    if use.is_library or size.text.rstrip(") ").endswith("*"):
        return False
    if _measures_argument(use, size) or any(each.type.is_doubted for each in size.children):
        return True
    if "[" in size.text and any(is_derived(use, each, depth - 1) for each in size.operands):  # a bound in the type
        return True
    if not size.children:
        return False
    if size.children[-1].kind == Kind.TYPE_NAME and not size.text.rstrip(") ").endswith(">"):
        return _holds_one(use, size.children[-1].type)  # what comes before it is only its scope
    return any(
        _is_stand_in(part.referenced) and not part.referenced.name.endswith("_t")
        if part.kind == Kind.TEMPLATE_NAME and part.referenced
        else _holds_one(use, part.type)
        for part in size.children
    )


def is_derived(use: Use, constant: Node, depth: int = _DEEPEST) -> bool:
    """Whether the value that clang gives a constant rests on such a `sizeof`."""
    source = constant.initializer if constant.kind == Kind.VARIABLE else constant
    if use.is_library or source is None or not depth:
        return False
    for part in source.walk():
        if part.kind == Kind.SIZEOF and is_measured(use, part, depth):
            return True
        named = part.referenced if part.kind == Kind.NAME else None
        if named and (named.kind == Kind.ENUMERATOR or named.type.is_const) and is_derived(use, named, depth - 1):
            return True
    return False


def _measures_argument(use: Use, size: Node) -> bool:
    """In an instance, libclang has no node for a parameter of the template, so its name is looked for."""
    if any(part.kind in kinds.EXPRESSIONS for part in size.children):
        return False
    for scope in (use.node, use.node.parent):
        if scope and scope.template:
            parameters = (each for each in scope.template.children if each.kind in kinds.TEMPLATE_PARAMETERS)
            for parameter, argument in zip(parameters, scope.template_arguments, strict=False):
                if re.search(rf"\b{parameter.name}\s*[,>)[]", size.text) and _holds_one(use, argument):
                    return True
    return False


def _holds_one(use: Use, ctype: CType) -> bool:
    record = (ctype.target if ctype.is_reference else ctype).innermost
    if not record.is_record or record.declaration is None:
        return False
    if any(field.type.is_doubted for field in record.fields):
        return True
    return _is_stand_in(record.declaration) or any(_holds_one(use, each) for each in use.classes.parts(record))


def _is_stand_in(record: Node) -> bool:
    is_standard = record.parent is not None and record.parent.name == "std" and record.name not in _TRUE_TO_SIZE
    return is_standard and record.position is not None and is_own(record.position.source)
