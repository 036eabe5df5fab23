"""Finds what is malformed in a function, so that a bad lowering fails where it was made."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from rmacheck.ir import expressions as ex
from rmacheck.ir.instructions import Call, Instruction, Terminator, operands, result_of, successors
from rmacheck.ir.printer import format_function
from rmacheck.ir.program import Function


class MalformedFunctionError(Exception):
    """Its message is the printed function, with each complaint beside its instruction."""


def validate(function: Function) -> None:
    if not function.blocks or function.parameter_count > len(function.locals):
        raise MalformedFunctionError(f"{function.name} lacks its first block or a parameter")
    set_counts = Counter(result_of(step) for step in function.instructions())
    set_counts.update(step.has_thrown for step in function.instructions() if isinstance(step, Call))
    remarks: dict[object, str] = {}
    for block in function.blocks:
        steps: list[Instruction | Terminator] = [*block.instructions, block.terminator]
        for step in steps:
            parts = (part for operand in operands(step) for part in ex.walk(operand))
            complaints = [complaint for part in parts for complaint in _complaints(part, function, set_counts)]
            if step.location.line < 1:
                complaints.append("no line")
            if complaints:
                remarks[step] = "; ".join(complaints)
        if not all(0 <= target < len(function.blocks) for target in successors(block.terminator)):
            remarks[block.terminator] = "no such block"
    if remarks:
        raise MalformedFunctionError(format_function(function, remarks))


def _complaints(part: ex.Expression, function: Function, set_counts: Counter[ex.Temp | None]) -> Iterator[str]:
    match part:
        case ex.Temp(index) if set_counts[part] != 1:
            yield f"%{index} is set {set_counts[part]} times"
        case ex.Local(index) if not 0 <= index < len(function.locals):
            yield f"no local {index}"
        case ex.Unary(operator) if operator not in ex.UNARY_OPERATORS:
            yield f"no unary operator {operator}"
        case ex.Binary(operator) if operator not in ex.BINARY_OPERATORS:
            yield f"no binary operator {operator}"
        case ex.Load(type=loaded) if loaded.size < 1:
            yield "a load of no bytes"
