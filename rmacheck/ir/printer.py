"""A function as stable text, one line for each instruction."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import assert_never

from rmacheck.ir import expressions as ex
from rmacheck.ir import instructions as ins
from rmacheck.ir.program import Function


def format_function(function: Function, remarks: Mapping[object, str] | None = None) -> str:
    """`remarks` are printed after the instructions that they are keyed by."""
    printer = _Printer(function)
    lines = [f"function {function.name}({', '.join(printer.names[: function.parameter_count])})"]
    for index, block in enumerate(function.blocks):
        lines.append(f"b{index}:")
        steps: list[ins.Instruction | ins.Terminator] = [*block.instructions, block.terminator]
        for step in steps:
            remark = f"  <-- {remarks[step]}" if remarks and step in remarks else ""
            lines.append(f"{step.location.line:>5}  {printer.step(step)}{remark}")
    return "\n".join(lines)


class _Printer:
    def __init__(self, function: Function) -> None:
        names = [variable.name for variable in function.locals]
        self.names = [name if name and names.count(name) == 1 else f"{name}.{at}" for at, name in enumerate(names)]

    def expression(self, expression: ex.Expression) -> str:
        show = self.expression
        match expression:
            case ex.Constant(value):
                return repr(value)
            case ex.Unknown():
                return "?"
            case ex.Temp(index):
                return f"%{index}"
            case ex.Local(index):
                return f"&{self.names[index]}" if index < len(self.names) else f"&.{index}"
            case ex.Global(name):
                return f"@{name}"
            case ex.FunctionName(name):
                return name
            case ex.Member(base, name):
                return f"{show(base)}.{name}"
            case ex.Load(address, loaded):
                return f"{loaded}[{show(address)}]"
            case ex.Unary(operator, operand):
                return f"({operator} {show(operand)})"
            case ex.Binary(operator, left, right):
                return f"({show(left)} {operator} {show(right)})"
            case ex.Convert(operand, target):
                return f"{target}({show(operand)})"
        assert_never(expression)

    def _list(self, expressions: Iterable[ex.Expression]) -> str:
        return ", ".join(map(self.expression, expressions))

    def _assigned(self, result: ex.Temp | None) -> str:
        return f"%{result.index} = " if result else ""

    def step(self, step: ins.Instruction | ins.Terminator) -> str:
        show = self.expression
        match step:
            case ins.Set():
                return f"{self._assigned(step.result)}{show(step.value)}"
            case ins.Store():
                return f"{step.type}[{show(step.address)}] = {show(step.value)}"
            case ins.Touch():
                return f"{'write' if step.is_store else 'read'} {self._list(ins.operands(step))}"
            case ins.Declare():
                return f"declare {self._list(ins.operands(step))}"
            case ins.Allocate():
                return f"{self._assigned(step.result)}allocate {step.storage.name.lower()} {show(step.size)}"
            case ins.EndLife():
                return f"end {show(step.address)} {step.cause.name.lower()}"
            case ins.Call():
                return f"{self._assigned(step.result)}call {show(step.callee)}({self._list(step.arguments)})"
            case ins.MpiCall():
                arguments = ", ".join(f"{role}={show(argument.value)}" for role, argument in step.arguments.items())
                return f"{self._assigned(step.result)}mpi {step.spelling.call(step.name)}({arguments})"
            case ins.Opaque():
                return f"opaque({self._list(step.reaches)}) {step.reason!r}"
            case ins.Await():
                return f"await {step.awaited.name.lower()}"
            case ins.EnterRegion():
                return f"{step.construct.name.lower()}({self._list(step.private)}) b{step.body} then b{step.after}"
            case ins.LeaveRegion():
                return f"leave b{step.target}"
            case ins.Jump():
                return f"jump b{step.target}"
            case ins.Branch():
                return f"if {show(step.condition)} b{step.then} else b{step.otherwise}"
            case ins.Return():
                return f"return {self._list(ins.operands(step))}".rstrip()
            case ins.Stop():
                return "fail" if step.is_failure else "stop"
        assert_never(step)
