"""What a function or a loop may read and write, from the bottom up, so that it need not be run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from rmacheck.analysis.calls import CallGraph, can_be_summarized
from rmacheck.analysis.flow import Loop, flow_of
from rmacheck.analysis.paths import BEYOND, NOWHERE, POINTED_TO, Path, Paths, Pointers, widened
from rmacheck.api.calls import CALLS
from rmacheck.api.signature import ArgumentType, Direction, Kind
from rmacheck.ir import expressions as ex
from rmacheck.ir import instructions as ins
from rmacheck.ir.program import Function, Program

_MOST_ROUNDS = 6  # pointers are then widened so far that few are left to find
_MOST_WRITES = 48  # through one variable, beyond which they are widened
_LOOP_WEIGHT = 4
_VAGUE_WEIGHT = 1000
_MOST_DEEP = 30
_NOTHING_ALONE = (Kind.MESSAGE, Kind.COLLECTIVE, Kind.COMMUNICATOR, Kind.REQUEST, Kind.DATATYPE, Kind.LIFECYCLE)
_LEAST_RESULT = 4  # bytes of what an MPI call returns through an argument


class Scope(Enum):
    """What a run follows."""

    PROGRAM = auto()  # all ranks, with their data
    FUNCTION = auto()  # one rank among unknown others, from a function with unknown arguments
    SKELETON = auto()  # one such rank, from the start of a program, for its calls on windows alone


# Each function beneath has to be lowered. A rank that is alone knows few globals, and so loses less by vagueness.
_MOST_BENEATH = {Scope.PROGRAM: 100, Scope.FUNCTION: 12, Scope.SKELETON: 2}


class Behaviour(Enum):
    """Of a function without source."""

    READS = auto()  # what its arguments point to
    WRITES = auto()  # the same
    SEARCHES = auto()  # it only reads, and returns a pointer to something that they reach
    ACTS = auto()  # in a way that only running it shows, as by ordering threads
    UNSEEN = auto()


class Write(NamedTuple):
    at: Path
    size: int | None  # None: from there to the end of the object
    may_be_pointer: bool = False
    targets: Paths = NOWHERE  # where that pointer may point, besides new memory


@dataclass(eq=False, slots=True)
class Effects:
    """On the paths that do not fail. A function's are rooted in its parameters and in globals."""

    is_quiet: bool = True  # it makes no call that the rules see. If not, the rest is incomplete
    weight: int = 0  # about how many steps it takes to run all its paths
    writes: set[Write] = field(default_factory=set)
    touched: set[Path] = field(default_factory=set)  # the objects that it loads, stores or frees
    written_globals: frozenset[str] = frozenset()
    results: Paths = NOWHERE  # where the value that it returns may point
    handed_out: set[Path] = field(default_factory=set)  # to code without source, or through a function pointer
    unseen_callee: str = ""
    function_pointers: set[Path] = field(default_factory=set)  # where those lie that it calls
    named: frozenset[str] = frozenset()  # the functions whose address it takes
    has_indirect_calls: bool = False
    omits_mpi_calls: bool = False  # those that are nothing to a rank that is alone
    is_vague: bool = False  # too many functions lie beneath it, so it may write any global, and communicate
    beneath: frozenset[Function] = frozenset()
    temps: Sequence[int] = ()  # the registers that a loop or a part sets
    read_temps: set[int] = field(default_factory=set)  # those from before it that it reads
    named_locals: set[int] = field(default_factory=set)

    @property
    def is_inert(self) -> bool:
        """Whether it only reads."""
        return not (
            self.writes or self.unseen_callee or self.has_indirect_calls or self.omits_mpi_calls or self.is_vague
        )


class EffectAnalysis:
    def __init__(
        self, program: Program, calls: CallGraph, behaviour_of: Callable[[str], Behaviour], scope: Scope
    ) -> None:
        self.program, self.calls, self.behaviour_of, self.scope = program, calls, behaviour_of, scope
        self.is_alone = scope is not Scope.PROGRAM
        self._known: dict[Function | Loop, Effects] = {}
        self._open: dict[
            Function, list[Function]
        ] = {}  # being gathered, each with those that rest on it through recursion

    def of(self, function: Function) -> Effects | None:
        """None for one that is being gathered further up."""
        if function in self._open:
            stack = list(self._open)
            self._open[function] += stack[stack.index(function) + 1 :]
            return None
        if function not in self._known:
            if len(self._open) > _MOST_DEEP:
                return Effects(is_quiet=not self.calls.has_rma(function), is_vague=True)
            self._open[function] = []
            try:
                effects = _Gatherer(self, function, function.parameter_count).gather(range(len(function.blocks)))
            finally:
                cycle = self._open.pop(function)
            self._known[function] = effects
            for member in cycle:
                _share_globals(effects, self._known[member])
        return self._known[function]

    def of_loop(self, function: Function, loop: Loop) -> Effects:
        if loop not in self._known:
            self._known[loop] = self.of_blocks(function, loop.blocks)
        return self._known[loop]

    def of_blocks(self, function: Function, blocks: Iterable[int]) -> Effects:
        """Rooted in the function's locals, and in globals."""
        return _Gatherer(self, function, None).gather(sorted(blocks))

    def is_left_unread(self, name: str) -> bool:
        """Whether the skeleton takes a procedure to write anything, which spares lowering it."""
        is_skeleton = self.scope is Scope.SKELETON
        return is_skeleton and self.behaviour_of(name) is Behaviour.UNSEEN and not self.program.may_reach_rma(name)


def of_unread(argument_count: int) -> Effects:
    """Of a function that makes no call on a window, and of which nothing else is known."""
    reached = {Path(index).followed(BEYOND) for index in range(argument_count)}
    return Effects(writes={Write(path, None) for path in reached}, touched=reached, is_vague=True)


def _share_globals(source: Effects, other: Effects) -> None:
    other.is_quiet &= source.is_quiet
    other.is_vague |= source.is_vague
    other.omits_mpi_calls |= source.omits_mpi_calls
    other.weight += source.weight
    other.writes.update(write for write in source.writes if isinstance(write.at.root, str))
    other.touched.update(path for path in source.touched if isinstance(path.root, str))
    other.handed_out.update(path for path in source.handed_out if isinstance(path.root, str))
    other.function_pointers.update(path for path in source.function_pointers if isinstance(path.root, str))
    other.written_globals |= source.written_globals
    other.named |= source.named
    other.has_indirect_calls |= source.has_indirect_calls
    other.unseen_callee = other.unseen_callee or source.unseen_callee


class _Gatherer:
    def __init__(self, analysis: EffectAnalysis, function: Function, parameter_count: int | None) -> None:
        self._analysis, self._function = analysis, function
        self._is_whole = parameter_count is not None
        self._pointers = Pointers(parameter_count)
        self._effects = Effects()
        self._callees: dict[ins.Call, Effects | None] = {}
        self._named: set[str] = set()

    def gather(self, indices: Iterable[int]) -> Effects:
        function, calls, effects = self._function, self._analysis.calls, self._effects
        indices = [index for index in indices if index not in flow_of(function).doomed]
        if any(self._must_run(step) for index in indices for step in function.blocks[index].instructions):
            return Effects(is_quiet=False)
        if calls.leads_to_rma(function, indices):
            return Effects(is_quiet=False)
        live, steps = [], []
        for index in indices:
            if effects.is_vague or self._analysis.scope is Scope.SKELETON or not calls.is_doomed(function, index):
                live.append(index)
                steps += (fresh := function.blocks[index].instructions)
                if not all(self._is_quiet(step) for step in fresh if isinstance(step, ins.Call)):
                    return Effects(is_quiet=False)
        if not self._is_whole:
            self._separate_temps(steps)
        self._find_pointers(steps)
        innermost = flow_of(function).innermost
        for index in live:
            block, before = function.blocks[index], effects.weight
            for step in (*block.instructions, block.terminator):
                self._add(step)
            effects.weight += (effects.weight - before) * (_LOOP_WEIGHT - 1) * (index in innermost)
        return self._finished()

    def _separate_temps(self, steps: Sequence[ins.Instruction]) -> None:
        """The registers that were set before a loop are roots of their own, with negative numbers."""
        inside = {temp for temp in map(ins.result_of, steps) if temp}
        self._effects.temps = [temp.index for temp in inside]
        for part in (part for step in steps for operand in ins.operands(step) for part in ex.walk(operand)):
            if type(part) is ex.Temp and part not in inside:
                self._pointers.temps[part] = frozenset({Path(~part.index).followed()})
                self._effects.read_temps.add(part.index)
            elif type(part) is ex.Local:
                self._effects.named_locals.add(part.index)

    def _must_run(self, step: ins.Instruction) -> bool:
        if isinstance(step, ins.MpiCall):
            spec = CALLS[step.name]
            return not can_be_summarized(spec) and (not self._analysis.is_alone or spec.kind not in _NOTHING_ALONE)
        return isinstance(step, ins.Opaque) and step.may_call_mpi

    def _is_quiet(self, step: ins.Call) -> bool:
        own, analysis = self._effects, self._analysis
        if not isinstance(step.callee, ex.FunctionName):
            return True
        own.is_vague |= analysis.is_left_unread(step.callee.name)
        if own.is_vague and analysis.behaviour_of(step.callee.name) is Behaviour.UNSEEN:
            self._callees[step] = None
        elif (callee := analysis.calls.callee(step)) is None:
            return self._behaviour(step) is not Behaviour.ACTS
        elif effects := self._callees.setdefault(step, analysis.of(callee)):
            own.beneath |= {callee, *effects.beneath}
            own.is_vague |= effects.is_vague or len(own.beneath) > _MOST_BENEATH[analysis.scope]
            return effects.is_quiet
        return True

    def _behaviour(self, step: ins.Call) -> Behaviour:
        return (
            self._analysis.behaviour_of(step.callee.name)
            if isinstance(step.callee, ex.FunctionName)
            else Behaviour.UNSEEN
        )

    def _find_pointers(self, steps: Sequence[ins.Instruction]) -> None:
        pointers = self._pointers
        moving = [step for step in steps if _may_move_pointer(step)]
        for _ in range(_MOST_ROUNDS):
            pointers.has_changed = False
            for step in moving:
                if isinstance(step, ins.Set):
                    pointers.set(step.result, pointers.of(step.value))
                elif isinstance(step, ins.Store):
                    pointers.store(pointers.of(step.address), pointers.of(step.value), step.type)
                elif isinstance(step, ins.Allocate):
                    pointers.set(step.result, frozenset({Path(step.result)}))
                elif isinstance(step, ins.Call) and step.result is not None:
                    pointers.set(step.result, self._results(step) | {Path(step.result)})
            if not pointers.has_changed:
                return

    def _results(self, step: ins.Call) -> Paths:
        if callee := self._callees.get(step):
            return frozenset(each for path in callee.results for each in self._as_seen_here(path, step))
        if self._behaviour(step) is Behaviour.SEARCHES:
            return self._beyond(step.arguments)
        return frozenset(path.shifted(None) for argument in step.arguments[:1] for path in self._pointers.of(argument))

    def _as_seen_here(self, path: Path, call: ins.Call) -> Iterable[Path]:
        """A path of a callee's effects, in the caller's terms."""
        if not isinstance(path.root, int):
            return (path,)
        if path.root >= len(call.arguments):
            return ()
        paths, (_, first), *links = self._pointers.of(call.arguments[path.root]), *path.links
        if first == BEYOND:
            return self._pointers.loaded(paths, name=BEYOND) | {each.shifted(None) for each in paths}
        for offset, name in links:
            moved = [each.shifted(offset) for each in paths]
            if name in (POINTED_TO, BEYOND):
                paths = self._pointers.loaded(moved, name=name) | (frozenset(moved) if name == BEYOND else NOWHERE)
            else:
                paths = frozenset(each.followed(name) for each in moved)
        return [each.shifted(path.offset) for each in paths]

    def _add(self, step: ins.Instruction | ins.Terminator) -> None:
        effects, pointers = self._effects, self._pointers
        effects.weight += 1
        for part in (part for operand in ins.operands(step) for part in ex.walk(operand)):
            if type(part) is ex.Load and part.text and not (self._is_whole and type(part.address) is ex.Local):
                self._touch(pointers.of(part.address))
            elif type(part) is ex.FunctionName and not (isinstance(step, ins.Call) and part is step.callee):
                self._named.add(part.name)
        if isinstance(step, ins.Store):
            addresses, values = pointers.of(step.address), pointers.of(step.value)
            self._write(addresses, step.type.size, _may_move_pointer(step), values)
            if not all(map(pointers.is_private, addresses)) and any(path.links for path in addresses):
                self._write([path.shifted(None) for path in values], None)  # it may be written through the copy
        elif isinstance(step, ins.Touch):
            size = step.size.value if isinstance(step.size, ex.Constant) and not step.repeats else None
            addresses = pointers.of(step.address)
            self._write(addresses if step.is_store else (), size if isinstance(size, int) else None)
            self._touch(addresses)
        elif isinstance(step, ins.EndLife):
            self._touch(pointers.of(step.address))
        elif isinstance(step, ins.Call):
            self._add_call(step)
        elif isinstance(step, ins.MpiCall):
            self._add_mpi_call(step)
        elif isinstance(step, ins.Opaque):
            self._hand_out(step.reaches, "a statement that was not understood")
        elif isinstance(step, ins.Return) and step.value is not None:
            effects.results |= {path for path in pointers.of(step.value) if not pointers.is_private(path)}

    def _add_mpi_call(self, step: ins.MpiCall) -> None:
        self._effects.omits_mpi_calls |= not can_be_summarized(CALLS[step.name])
        for parameter in CALLS[step.name].parameters:
            paths = self._pointers.of(argument.value) if (argument := step.arguments.get(parameter.role)) else NOWHERE
            self._touch(paths)
            if parameter.direction is not Direction.IN:
                is_array = parameter.length or parameter.type in (
                    ArgumentType.BUFFER,
                    ArgumentType.STRING,
                    ArgumentType.STATUS,
                )
                self._write(paths, None if is_array else _LEAST_RESULT)

    def _add_call(self, step: ins.Call) -> None:
        effects, pointers = self._effects, self._pointers
        writable = [each for at, each in enumerate(step.arguments) if at not in step.read_only]
        if callee := self._callees.get(step):
            self._add_callee(step, callee)
        elif step in self._callees:  # recursion, or one too many
            effects.weight += _VAGUE_WEIGHT
            self._touch(self._beyond(step.arguments))
            self._write(self._beyond(writable), None, not self._analysis.is_alone)
        elif not isinstance(step.callee, ex.FunctionName):
            effects.has_indirect_calls = True
            effects.function_pointers.update(pointers.of(step.callee))
            effects.handed_out.update(self._beyond(step.arguments))
        elif (behaviour := self._behaviour(step)) is Behaviour.UNSEEN:
            self._hand_out(step.arguments, f"`{step.callee.name}`")
        else:
            self._touch([path for argument in step.arguments for path in pointers.of(argument)])
            for argument in writable if behaviour is Behaviour.WRITES else ():
                paths = pointers.of(argument)
                self._write(paths, None, all(path.offset is not None for path in paths))

    def _add_callee(self, step: ins.Call, callee: Effects) -> None:
        effects = self._effects
        effects.weight += callee.weight
        effects.unseen_callee = effects.unseen_callee or callee.unseen_callee
        effects.has_indirect_calls |= callee.has_indirect_calls
        effects.omits_mpi_calls |= callee.omits_mpi_calls
        self._named |= callee.named
        for write in callee.writes:
            if isinstance(write.at.root, int) or write.targets:
                targets = frozenset(each for path in write.targets for each in self._as_seen_here(path, step))
                self._write(self._as_seen_here(write.at, step), write.size, write.may_be_pointer, targets)
            else:
                effects.writes.add(write)
        for own, theirs in (
            (effects.touched, callee.touched),
            (effects.handed_out, callee.handed_out),
            (effects.function_pointers, callee.function_pointers),
        ):
            for path in theirs:
                own.update(self._as_seen_here(path, step))

    def _beyond(self, values: Iterable[ex.Expression]) -> Paths:
        paths = frozenset(path.shifted(None) for value in values for path in self._pointers.of(value))
        return paths | self._pointers.loaded(paths, name=BEYOND)

    def _hand_out(self, values: Iterable[ex.Expression], callee: str) -> None:
        self._effects.unseen_callee = self._effects.unseen_callee or callee
        self._effects.handed_out.update(self._beyond(values))

    def _touch(self, paths: Iterable[Path]) -> None:
        self._effects.touched.update(path.shifted(None) for path in paths)

    def _write(
        self, paths: Iterable[Path], size: int | None, may_be_pointer: bool = False, targets: Paths = NOWHERE
    ) -> None:
        targets = targets and frozenset(path.shifted(None) for path in targets if not self._pointers.is_private(path))
        for path in paths:
            self._effects.writes.add(Write(path, None if path.offset is None else size, may_be_pointer, targets))
            self._effects.touched.add(path.shifted(None))

    def _finished(self) -> Effects:
        effects, is_private = self._effects, self._pointers.is_private
        by_root: dict[object, list[Write]] = {}
        for write in effects.writes:
            if not is_private(write.at):
                by_root.setdefault(write.at.root, []).append(write)
        effects.writes = {
            write
            if len(writes) <= _MOST_WRITES or len(write.at.links) < 2
            else Write(widened(write.at), None, write.may_be_pointer)
            for writes in by_root.values()
            for write in writes
        }
        effects.written_globals = frozenset(
            write.at.root for write in effects.writes if isinstance(write.at.root, str) and not write.at.links
        )
        for paths in (effects.touched, effects.handed_out, effects.function_pointers):
            paths.difference_update([path for path in paths if is_private(path)])
        effects.named = frozenset(self._named)
        return effects


def _may_move_pointer(step: ins.Instruction) -> bool:
    if isinstance(step, ins.Store):
        return step.type.category not in (ex.Category.FLOAT, ex.Category.INTEGER, ex.Category.UNSIGNED)
    return isinstance(step, ins.Set | ins.Allocate | ins.Call)
