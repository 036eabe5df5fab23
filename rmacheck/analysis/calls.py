"""The call graph, which grows as far as each question needs it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

from rmacheck.analysis.flow import flow_of
from rmacheck.analysis.indirect import IndirectCalls
from rmacheck.api.calls import CALLS
from rmacheck.api.signature import CallSpec, Kind
from rmacheck.ir.expressions import Expression, FunctionName, Member, walk
from rmacheck.ir.instructions import Call, Instruction, MpiCall, Opaque, Store, operands
from rmacheck.ir.program import Function, Program

_MOST_SEARCHED = 12  # functions beneath a call, each of which has to be lowered
_MOST_TOWARDS_RMA = 16  # the same, for those whose text may lead to RMA
_DEEPEST_FAILURE = 2  # calls


def can_be_summarized(spec: CallSpec) -> bool:
    """Whether it makes no difference to any rule if the call happens or not, its results aside."""
    return spec.kind in (Kind.LOCAL, Kind.DATA) or spec.base in ("Abort", "Alloc_mem")


def _is_communication(step: Instruction) -> bool:
    spec = CALLS[step.name] if isinstance(step, MpiCall) else None
    return spec is not None and spec.kind is not Kind.LIFECYCLE and not can_be_summarized(spec)


def _is_rma(step: Instruction) -> bool:
    return (isinstance(step, MpiCall) and CALLS[step.name].is_rma) or (isinstance(step, Opaque) and step.may_call_mpi)


def _rma_names(steps: Iterable[Instruction]) -> set[str]:
    return {CALLS[step.name].base for step in steps if isinstance(step, MpiCall) and CALLS[step.name].is_rma}


class _Node(NamedTuple):
    """What a function's own code shows."""

    has_rma: bool
    named: tuple[str, ...]  # the functions that it calls, or hands to others to call


_NODES: WeakKeyDictionary[Function, _Node] = WeakKeyDictionary()


def _node(function: Function) -> _Node:
    if (node := _NODES.get(function)) is None:
        # A constructor names all virtual methods of its class, but calls none of them.
        steps = [x for x in function.instructions() if not (isinstance(x, Store) and isinstance(x.address, Member))]
        parts = (part for step in steps for operand in _naming_operands(step) for part in walk(operand))
        named = dict.fromkeys(part.name for part in parts if isinstance(part, FunctionName))
        node = _NODES[function] = _Node(any(map(_is_rma, steps)), tuple(named))
    return node


def _naming_operands(step: Instruction) -> Iterable[Expression]:
    return (step.value,) if isinstance(step, Store) else () if isinstance(step, MpiCall) else operands(step)


class CallGraph:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.indirect = IndirectCalls(program)
        self._has_rma: dict[Function, bool] = {}
        self._rma_calls: dict[Function, set[str]] = {}
        self._communicates: dict[Function, bool] = {}
        self._doomed: dict[tuple[Function, int, int], bool] = {}

    def callee(self, step: Instruction) -> Function | None:
        if isinstance(step, Call) and isinstance(step.callee, FunctionName):
            return self._program.function(step.callee.name)
        return None

    def _called_names(self, function: Function, steps: Sequence[Instruction]) -> Iterator[str]:
        yield from (step.callee.name for step in steps if type(step) is Call and type(step.callee) is FunctionName)
        yield from self.indirect.targets(function, steps)

    def _callees(self, function: Function, steps: Sequence[Instruction]) -> Iterator[Function]:
        return filter(None, map(self._program.function, self._called_names(function, steps)))

    def named_by(self, function: Function) -> Iterator[Function]:
        return filter(None, map(self._program.function, _node(function).named))

    def has_rma(self, function: Function) -> bool:
        """Whether an RMA call is in a function, beneath it, or in one whose address it takes."""
        return _reaches(function, lambda each: _node(each).has_rma, self._towards_rma, self._has_rma)

    def leads_to_rma(self, function: Function, blocks: Iterable[int]) -> bool:
        steps = [step for index in blocks for step in function.blocks[index].instructions]
        callees = self._may_reach_rma(self._called_names(function, steps))
        return any(map(_is_rma, steps)) or any(map(self.has_rma, callees))

    def rma_calls(self, function: Function, blocks: Iterable[int]) -> set[str]:
        """The names of those that these blocks make, by themselves or through their callees."""
        steps = [step for index in blocks for step in function.blocks[index].instructions]
        callees = self._may_reach_rma(self._called_names(function, steps))
        return _rma_names(steps).union(*map(self._rma_calls_beneath, callees))

    def _rma_calls_beneath(self, start: Function) -> set[str]:
        if start not in self._rma_calls:
            self._rma_calls[start] = _rma_names(
                step for each in self.towards_rma(start) for step in each.instructions()
            )
        return self._rma_calls[start]

    def towards_rma(self, start: Function) -> list[Function]:
        """The function, and the nearest ones beneath it whose text may lead to RMA."""
        functions = [start]
        for function in functions:
            callees = (each for each in self._towards_rma(function) if each not in functions)
            functions += islice(callees, max(_MOST_TOWARDS_RMA - len(functions), 0))
        return functions

    def _towards_rma(self, function: Function) -> Iterator[Function]:
        return self._may_reach_rma(_node(function).named)

    def _may_reach_rma(self, names: Iterable[str]) -> Iterator[Function]:
        """Their text is asked first, so that no other function is lowered."""
        return filter(None, map(self._program.function, filter(self._program.may_reach_rma, names)))

    def communicates(self, function: Function, blocks: Iterable[int] | None = None) -> bool:
        """Whether these blocks, or the whole function, make an MPI call that the rules see, short of failing.

        The search is a bounded one, since a run finds what it overlooks.
        """
        blocks = self._live_blocks(function, blocks)
        steps = [step for index in blocks for step in function.blocks[index].instructions]
        if any(map(_is_communication, steps)) or self.leads_to_rma(function, blocks):
            return True
        return any(map(self._calls_mpi, self._callees(function, steps)))

    def _calls_mpi(self, start: Function) -> bool:
        if start not in self._communicates:
            functions = [start]
            self._communicates[start] = False
            for function in islice(functions, _MOST_SEARCHED):
                steps = [x for index in self._live_blocks(function) for x in function.blocks[index].instructions]
                if any(map(_is_communication, steps)):
                    self._communicates[start] = True
                    break
                callees = islice(self._callees(function, steps), max(_MOST_SEARCHED - len(functions), 0))
                functions += (each for each in callees if each not in functions)
        return self._communicates[start]

    def _live_blocks(self, function: Function, blocks: Iterable[int] | None = None) -> list[int]:
        doomed = flow_of(function).doomed
        return [index for index in (range(len(function.blocks)) if blocks is None else blocks) if index not in doomed]

    def is_doomed(self, function: Function, block: int, depth: int = _DEEPEST_FAILURE) -> bool:
        """Whether the program fails once it gets to a block, there or in a function such as `die`."""
        if (is_doomed := self._doomed.get((function, block, depth))) is None:
            steps = function.blocks[block].instructions if depth else []
            callees = filter(None, map(self.callee, [] if any(map(_is_rma, steps)) else steps))  # RMA is worth a run
            is_doomed = block in flow_of(function).doomed or any(self.is_doomed(x, 0, depth - 1) for x in callees)
            self._doomed[function, block, depth] = is_doomed
        return is_doomed


def _reaches(
    start: Function,
    holds: Callable[[Function], bool],
    following: Callable[[Function], Iterable[Function]],
    known: dict[Function, bool],
) -> bool:
    """Whether something holds of a function or one beneath it. What the search learns goes into `known`."""
    if start not in known:
        reached_from: dict[Function, Function | None] = {start: None}
        pending, count = [start], 1  # of the user's functions: the stand-ins for a library are short
        for function in pending:
            if count > _MOST_TOWARDS_RMA and not holds(function):
                known[start] = True  # as the text has it
                return True
            if known.get(function) or holds(function):
                path: Function | None = function
                while path:
                    known[path], path = True, reached_from[path]
                return True
            for callee in following(function):
                if count > _MOST_TOWARDS_RMA:
                    break
                if callee not in reached_from and known.get(callee, True):
                    reached_from[callee] = function
                    pending.append(callee)
                    count += not callee.is_library
        known.update(dict.fromkeys(pending, False))
    return known[start]
