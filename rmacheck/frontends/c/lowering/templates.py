"""What is known of a class template's parameters in the template itself, where no instance gives them."""

from __future__ import annotations

import re

from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax.kinds import CLASS_TEMPLATES
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.ir.expressions import Constant, Expression

_OF_CLASS = re.compile(r"type-parameter-0-\d+")
_MINDS_BYTES = re.compile(
    r"sizeof\s*\([^()]*\)\s*(?:[=!<>]=|[<>])|(?:[=!<>]=|\s[<>])\s*sizeof\b"
    r"|\b(?:is_same\w*|same_as)\s*<[^;{]*\b(?:char|byte|bool|u?int8_t)\b"
)


def size_of_parameter(context: Context, ctype: CType) -> Expression | None:
    """One unknown for all methods and ranks. A class that never asks whether it is 1 has to serve wider types."""
    owner = context.node.parent
    if owner is None or owner.kind not in CLASS_TEMPLATES:
        return None
    if not _OF_CLASS.fullmatch(name := ctype.unqualified.name):
        return None
    methods = (each.definition for each in context.classes.methods(owner))
    texts = (x.start.source.code[x.start.offset : x.end.offset] for x in (owner, *methods) if x and x.start and x.end)
    least = Constant(1 if any(map(_MINDS_BYTES.search, texts)) else 2)
    return context.builder.call(context.location, "__rmacheck_size_of", Constant(f"{owner.signature} {name}"), least)
