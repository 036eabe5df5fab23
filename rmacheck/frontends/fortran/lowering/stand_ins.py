"""Replaces a procedure that does not communicate, and is large or always fails, by one with only its effects.

One call of a project's option parser can take more steps than a whole run is allowed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from rmacheck.api.calls import CALLS
from rmacheck.api.signature import Kind
from rmacheck.ir import instructions as ins
from rmacheck.ir.builder import FunctionBuilder
from rmacheck.ir.expressions import (
    POINTER,
    Binary,
    Constant,
    Expression,
    FunctionName,
    Global,
    Load,
    Member,
    Temp,
    walk,
)
from rmacheck.ir.program import Function

MAX_WEIGHT = 2_000  # instructions, with those of each callee counted at each call
_UNSEEN = "rmacheck.unseen_accesses_from"
_WRITING = ("fortran.copy", "fortran.pack", "fortran.library", "fortran.forget")


@dataclass
class Effects:
    """What a procedure and its callees do on the paths that do not fail."""

    weight: int = 0
    communicates: bool = False
    can_end: bool = True
    written: dict[Global, None] = field(default_factory=dict)
    named: dict[Global, None] = field(default_factory=dict)  # those that it may read
    unseen_callee: str | None = None


class StandIns:
    def __init__(self, lowered: Callable[[str], Function | None], reaches_rma: Callable[[str], bool]) -> None:
        self._lowered = lowered
        self._reaches_rma = reaches_rma
        self._effects: dict[str, Effects] = {}

    def of(self, function: Function, read_only: Collection[int]) -> Function:
        """The function itself, unless it needs a stand-in."""
        effects = self._effects_of(function.name)
        if effects.communicates or (effects.can_end and effects.weight <= MAX_WEIGHT):
            return function
        location = function.location
        builder = FunctionBuilder(function.name, location)
        parameters = [builder.add_parameter(variable) for variable in function.locals[: function.parameter_count]]
        written = [Load(parameter, POINTER) for at, parameter in enumerate(parameters) if at not in read_only]
        if not effects.can_end:
            builder.terminate(ins.Stop(location, is_failure=True))
        what = Constant(f"`{function.name.rpartition(':')[2]}`, which can reach it, is too large to be run")
        given = (Load(parameter, POINTER) for parameter in parameters)
        builder.call(location, _UNSEEN, what, Constant(1), *written, *effects.written)
        builder.call(
            location,
            _UNSEEN,
            what,
            Constant(0),
            *given,
            *(each for each in effects.named if each not in effects.written),
        )
        if effects.unseen_callee:
            builder.call(location, effects.unseen_callee, *written)
        builder.terminate(ins.Return(location, builder.call(location, "fortran.forget", *written, *effects.written)))
        return builder.finish(location)

    def _effects_of(self, name: str) -> Effects:
        if name not in self._effects:
            effects = self._effects[name] = Effects(communicates=self._reaches_rma(name))  # which ends recursion too
            if not effects.communicates and (function := self._lowered(name)):
                self._gather(function, effects)
            elif not effects.communicates and not name.startswith(("fortran.", "rmacheck.", "omp_", "MPI_")):
                effects.unseen_callee = name
        return self._effects[name]

    def _gather(self, function: Function, effects: Effects) -> None:
        steps = list(self._live_steps(function))
        effects.can_end = bool(steps)
        held = {step.result: step.value for step in steps if isinstance(step, ins.Set)}
        for step in steps:
            effects.weight += 1
            roots = (_root(address, held) for address in _written_through(step))
            effects.written |= dict.fromkeys(root for root in roots if isinstance(root, Global))
            parts = (part for operand in ins.operands(step) for part in walk(operand))
            effects.named |= dict.fromkeys(part for part in parts if isinstance(part, Global))
            match step:
                case ins.MpiCall(name=name) if CALLS[name].kind is not Kind.LOCAL and name != "Abort":
                    effects.communicates = True
                case ins.Opaque(may_call_mpi=True) | ins.Await() | ins.Stop():
                    effects.communicates = True
                case ins.Call(callee=FunctionName(name)):
                    inner = self._effects_of(name)
                    effects.weight += inner.weight
                    effects.communicates |= inner.communicates
                    effects.written |= inner.written
                    effects.named |= inner.named
                    effects.unseen_callee = effects.unseen_callee or inner.unseen_callee
                case ins.Call():
                    effects.unseen_callee = "a procedure pointer"
            if effects.communicates:
                return

    def _live_steps(self, function: Function) -> Iterator[ins.Instruction | ins.Terminator]:
        """Those of the blocks from which the function can end without a failure."""
        predecessors = defaultdict(list)
        pending = []
        for index, block in enumerate(function.blocks):
            for successor in ins.successors(block.terminator):
                predecessors[successor].append(index)
            if not ins.successors(end := block.terminator) and not (isinstance(end, ins.Stop) and end.is_failure):
                pending.append(index)
        live: set[int] = set()
        for index in pending:
            if index not in live and all(map(self._can_end, function.blocks[index].instructions)):
                live.add(index)
                pending += predecessors[index]
        for index in sorted(live) if 0 in live else ():
            yield from function.blocks[index].instructions
            yield function.blocks[index].terminator

    def _can_end(self, step: ins.Instruction) -> bool:
        if isinstance(step, ins.Call) and isinstance(step.callee, FunctionName):
            return self._effects_of(step.callee.name).can_end
        return not (isinstance(step, ins.MpiCall) and step.name == "Abort")


def _written_through(step: ins.Instruction | ins.Terminator) -> list[Expression]:
    match step:
        case ins.Store(address=address, value=value, type=stored):
            return [address, value] if stored == POINTER else [address]
        case ins.Touch(address=address, is_store=True):
            return [address]
        case ins.Call(callee=FunctionName(name)) if name.startswith(("fortran.", "rmacheck.")) and name not in _WRITING:
            return []
        case ins.Call(arguments=arguments, read_only=read_only):
            return [each for at, each in enumerate(arguments) if at not in read_only]
        case ins.MpiCall() | ins.Opaque():
            return list(ins.operands(step))
    return []


def _root(address: Expression, held: dict[Temp, Expression]) -> Expression:
    """The variable that an address is reached from."""
    match address:
        case Binary(left=inner) | Load(address=inner) | Member(base=inner):
            return _root(inner, held)
        case Temp() if address in held:
            return _root(held[address], held)
    return address
