"""What the runs of one program know about its code, and keep from one run to the next."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from copy import copy
from itertools import islice
from typing import NamedTuple

from rmacheck.analysis.calls import CallGraph
from rmacheck.analysis.effects import Behaviour, EffectAnalysis, Scope
from rmacheck.analysis.flow import flow_of, region
from rmacheck.analysis.slices import Slices
from rmacheck.api.calls import BRACKETS, CALLS
from rmacheck.api.signature import Kind
from rmacheck.ir.expressions import Global, walk
from rmacheck.ir.instructions import Branch, operands
from rmacheck.ir.program import Function, Program

_MOST_NEAR = 12  # functions whose callees count as near


class _Side(NamedTuple):
    communicates: bool
    size: int
    blocks: set[int]


class Knowledge:
    def __init__(self, program: Program, behaviour_of: Callable[[str], Behaviour], scope: Scope) -> None:
        """To a rank that `is_alone`, as a function on its own is, only calls on windows are communication."""
        self.program, self.scope, self.is_alone = program, scope, scope is not Scope.PROGRAM
        self.calls = CallGraph(program)
        self.symmetric: dict[Hashable, bool] = {}  # the objects that other ranks reach, and whether they write them
        self.effects = EffectAnalysis(program, self.calls, behaviour_of, scope)
        self.slices = Slices(self.effects, scope is Scope.SKELETON)
        self.forks: set[Branch] = set()  # branches whose sides differ in a way that only a run shows
        self.option_loops: set[Branch] = set()  # their tests, which a run with a number for `argc` would not know
        self.vague: dict[Hashable, frozenset[Branch]] = {}  # calls whose result is unknown, unless these are forked
        self.costly: set[Function] = set()  # functions that took too many steps to be run again
        self._globals: dict[Function, list[str]] = {}
        self._is_self_contained: dict[Branch, bool] = {}
        self._sides: dict[Branch, tuple[_Side, _Side]] = {}

    def branched(self) -> Knowledge:
        """For runs whose forks are no concern of the others."""
        other = copy(self)
        other.forks = set(self.forks)
        return other

    def matters(self, function: Function, block: int, branch: Branch) -> bool:
        return branch in self.forks or any(side.communicates for side in self._weigh(function, block, branch))

    def likelier_side(self, function: Function, block: int, branch: Branch) -> bool:
        """The side to run first: the one on which the program gets on with its work."""
        then, otherwise = self._weigh(function, block, branch)
        return then.communicates if then.communicates or otherwise.communicates else then.size >= otherwise.size

    def is_self_contained(self, function: Function, block: int, branch: Branch) -> bool:
        """Whether each side only adds operations, or whole epochs, to what comes before and after the branch."""
        if branch not in self._is_self_contained:
            sides = self._weigh(function, block, branch)
            calls = [self.calls.rma_calls(function, side.blocks) for side in sides]
            are_seen = all(bool(names) == side.communicates for names, side in zip(calls, sides, strict=True))
            self._is_self_contained[branch] = are_seen and any(calls) and all(map(_leaves_no_trace, calls))
        return self._is_self_contained[branch]

    def globals_of_callback(self, name: str) -> list[str]:
        """Those that a function names, if it communicates."""
        function = self.program.function(name)
        return self.globals_named_by(function) if function and self.calls.communicates(function) else []

    def globals_named_by(self, function: Function) -> list[str]:
        """With those of the nearest functions beneath it."""
        if function not in self._globals:
            functions = [function]
            for each in islice(functions, _MOST_NEAR):
                functions += (callee for callee in self.calls.named_by(each) if callee not in functions)
            steps = (step for each in functions for step in each.instructions())
            parts = (part for step in steps for operand in operands(step) for part in walk(operand))
            names = dict.fromkeys(part.name for part in parts if isinstance(part, Global))
            variables = ((each, self.program.variable(each)) for each in names)
            self._globals[function] = [each for each, variable in variables if variable and not variable.is_constant]
        return self._globals[function]

    def _weigh(self, function: Function, block: int, branch: Branch) -> tuple[_Side, _Side]:
        if branch not in self._sides:
            flow, calls = flow_of(function), self.calls
            communicates = calls.leads_to_rma if self.is_alone else calls.communicates
            then, otherwise = (
                _Side(communicates(function, blocks), sum(len(function.blocks[x].instructions) for x in blocks), blocks)
                for side in (branch.then, branch.otherwise)
                for blocks in [region(function, [side], flow.meeting[block]) - flow.doomed]
            )
            self._sides[branch] = then, otherwise
        return self._sides[branch]


def _leaves_no_trace(names: set[str]) -> bool:
    """A flush or a fence without an operation of its own is there for one outside."""
    has_operations = any(CALLS[name].kind is Kind.OPERATION for name in names)
    return not names or (
        has_operations and all((opener in names) == (closer in names) for opener, closer in BRACKETS.items())
    )
