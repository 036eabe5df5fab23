"""What the runs of one program learn about its code, and keep from one run to the next."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy

from rmacheck.api.calls import CALLS
from rmacheck.api.signature import CallSpec, Kind
from rmacheck.interpreter.flow import Flow, analyse, region
from rmacheck.ir.expressions import FunctionName, Global, walk
from rmacheck.ir.instructions import Branch, Call, Instruction, MpiCall, operands
from rmacheck.ir.program import Function, Program

_LOOK_AHEAD = 2  # calls deep; what lies deeper is found by running into it


def can_be_summarized(spec: CallSpec) -> bool:
    """Whether it makes no difference to any rule if the call happens or not, its results aside."""
    return spec.kind is Kind.LOCAL or spec.name in ("Abort", "Alloc_mem")


def _steps(functions: Iterable[Function]) -> Iterable[Instruction]:
    return (step for function in functions for step in function.instructions())


class Knowledge:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.forks: set[Branch] = set()  # branches whose sides differ in a way that matters to RMA
        self._flows: dict[Function, Flow] = {}
        self._calls_mpi: dict[tuple[Function, int], bool] = {}
        self._globals: dict[Function, list[str]] = {}
        self._doomed: dict[tuple[Function, int, int], bool] = {}
        self._sides: dict[Branch, tuple[tuple[bool, int], tuple[bool, int]]] = {}

    def branched(self) -> Knowledge:
        """For runs whose forks are no concern of the others."""
        other = copy(self)
        other.forks = set(self.forks)
        return other

    def flow(self, function: Function) -> Flow:
        if (flow := self._flows.get(function)) is None:
            flow = self._flows[function] = analyse(function)
        return flow

    def callee(self, step: Instruction) -> Function | None:
        if isinstance(step, Call) and isinstance(step.callee, FunctionName):
            return self.program.function(step.callee.name)
        return None

    def is_doomed(self, function: Function, block: int, depth: int = _LOOK_AHEAD) -> bool:
        """Whether the program fails once it gets to a block, there or in a function such as `die`."""
        if (is_doomed := self._doomed.get((function, block, depth))) is None:
            steps = function.blocks[block].instructions if depth else []
            has_rma = any(isinstance(step, MpiCall) and CALLS[step.name].is_rma for step in steps)
            callees = filter(None, map(self.callee, [] if has_rma else steps))  # RMA calls are worth a run
            is_doomed = block in self.flow(function).doomed or any(self.is_doomed(x, 0, depth - 1) for x in callees)
            self._doomed[function, block, depth] = is_doomed
        return is_doomed

    def matters(self, function: Function, block: int, branch: Branch) -> bool:
        return branch in self.forks or any(calls_mpi for calls_mpi, _ in self._weigh(function, block, branch))

    def likelier_side(self, function: Function, block: int, branch: Branch) -> bool:
        """The side to run first: the one on which the program gets on with its work."""
        (then_calls, then_size), (other_calls, other_size) = self._weigh(function, block, branch)
        return then_calls if then_calls or other_calls else then_size >= other_size

    def globals_of_callback(self, name: str) -> list[str]:
        """Those that a function and its near callees name, if it communicates."""
        function = self.program.function(name)
        if function is None or not self._function_communicates(function, _LOOK_AHEAD):
            return []
        return self.globals_named_by(function)

    def globals_named_by(self, function: Function) -> list[str]:
        if function not in self._globals:
            functions = {function: None}
            for _ in range(_LOOK_AHEAD):
                functions |= dict.fromkeys(filter(None, map(self.callee, _steps(list(functions)))))
            parts = (part for step in _steps(functions) for operand in operands(step) for part in walk(operand))
            names = dict.fromkeys(part.name for part in parts if isinstance(part, Global))
            variables = ((each, self.program.variable(each)) for each in names)
            self._globals[function] = [each for each, variable in variables if variable and not variable.is_constant]
        return self._globals[function]

    def _weigh(self, function: Function, block: int, branch: Branch) -> tuple[tuple[bool, int], tuple[bool, int]]:
        """For each side, whether it visibly communicates and how long it is."""
        if branch not in self._sides:
            flow = self.flow(function)
            then, otherwise = (
                region(function, [side], flow.meeting[block]) - flow.doomed for side in (branch.then, branch.otherwise)
            )
            self._sides[branch] = self._weight(function, then), self._weight(function, otherwise)
        return self._sides[branch]

    def _weight(self, function: Function, blocks: set[int]) -> tuple[bool, int]:
        size = sum(len(function.blocks[index].instructions) for index in blocks)
        return self._communicates(function, blocks, _LOOK_AHEAD), size

    def _communicates(self, function: Function, blocks: Iterable[int], depth: int) -> bool:
        steps = [step for index in blocks for step in function.blocks[index].instructions]
        specs = (CALLS[step.name] for step in steps if isinstance(step, MpiCall))
        if any(spec.kind is not Kind.LIFECYCLE and not can_be_summarized(spec) for spec in specs):
            return True
        callees = (callee for step in steps if depth and (callee := self.callee(step)))
        return any(self._function_communicates(callee, depth - 1) for callee in callees)

    def _function_communicates(self, function: Function, depth: int) -> bool:
        if (function, depth) not in self._calls_mpi:
            blocks = set(range(len(function.blocks))) - self.flow(function).doomed
            self._calls_mpi[function, depth] = self._communicates(function, blocks, depth)
        return self._calls_mpi[function, depth]
