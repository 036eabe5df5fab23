"""Converts an argument that the call only reads."""

from __future__ import annotations

import re

from rmacheck.api.signature import ArgumentType, Direction
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.source.files import Files
from rmacheck.frontends.fortran.syntax.text import Form, split
from rmacheck.repair.fortran.layout import Edit
from rmacheck.repair.fortran.uses import KIND, Use, sees_address_kind

_LITERAL = re.compile(r"([+-]?\s*\d+)(?:_\w+)?")
_INT = Form(r"int <>")
_INT_AS_A_VARIABLE = re.compile(r"\bint\b(?![\s&]*\()")
_DYNAMIC_WINDOW = re.compile(r"win_create_dynamic|win_attach")


def conversion(use: Use) -> list[Edit]:
    """Empty if it is not certain that a conversion is right."""
    parameter, resolver, text = use.parameter, use.program.resolver, use.statement.text
    is_number = parameter.type is not ArgumentType.POINTER and parameter.length is None
    if parameter.direction is not Direction.IN or not is_number or not sees_address_kind(use.program, use.scope):
        return []
    if literal := _LITERAL.fullmatch(use.text):
        return [Edit(use.statement, use.start, use.end, f"{literal[1]}_{KIND}")]
    if resolver.find(use.scope, "int") or _INT_AS_A_VARIABLE.search(resolver.files.get(use.scope.path).code):
        return []
    symbol = resolver.find(use.scope, use.text.lower())
    if (isinstance(symbol, Symbol) and symbol.shape) or _may_be_an_address(use):
        return []
    if (converted := _INT(use.text)) and len(split(converted[1])) == 1:
        return [Edit(use.statement, use.end - 1, use.end, f", {KIND})")]
    opening, closing = "INT(" if "CALL" in text else "int(", f", {KIND})"
    if len(use.text) == 1:
        return [Edit(use.statement, use.start, use.end, opening + use.text + closing)]
    return [
        Edit(use.statement, use.start, use.start + 1, opening + use.text[0]),
        Edit(use.statement, use.end - 1, use.end, use.text[-1] + closing),
    ]


def _may_be_an_address(use: Use) -> bool:
    """An address in a narrow integer has lost its upper bytes already. A conversion would only hide that."""
    if use.parameter.role == "target_disp":
        return _has_dynamic_windows(use.program.resolver.files, use.scope.path)
    return "_aint_" in use.routine


def _has_dynamic_windows(files: Files, path: str) -> bool:
    is_program = files.has_program(path)
    return any(
        _DYNAMIC_WINDOW.search(files.get(other).code)
        and (other == path or not (is_program and files.has_program(other)))
        for other in files.sources.paths
    )
