"""Runs code whose path is not known, all ways at once, to forget what it may assign."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.analysis.flow import EXIT, Loop, chain_of
from rmacheck.analysis.liveness import is_carried
from rmacheck.interpreter.evaluation import evaluate
from rmacheck.interpreter.heap import Doubt, Slots
from rmacheck.interpreter.instructions import run_instructions
from rmacheck.interpreter.mpi.gaps import Omitted, omit_accesses
from rmacheck.interpreter.quiet import can_pass_over, pass_over_loop
from rmacheck.interpreter.signals import Exited
from rmacheck.interpreter.symbols import EQUALITIES, behind, is_forgotten, may_be_shared, sole_unknown
from rmacheck.interpreter.values import UNINITIALIZED, Pointer, Steps, Value
from rmacheck.ir.instructions import Branch, EnterRegion, Return, successors

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

_MOST_PASSES = 3


@dataclass(slots=True)
class Summary:
    branches: frozenset[Branch]  # to be guessed instead, should an MPI call turn up
    omitted: Omitted | None  # if set, MPI calls are noted here and not made
    # Names the condition under which the running block runs. None if it surely does, though with unknown values.
    guard: Hashable
    follows_loops: bool = False  # it reads the command line, so what it stores is input and must not be forgotten
    is_blind: bool = False  # one of its branches is about a forgotten value, or an argument that each rank is given


def living_sides(rank: Rank, branch: Branch) -> tuple[int, ...]:
    """The sides of a branch on which the program does not surely fail."""
    is_doomed, function = rank.world.knowledge.calls.is_doomed, rank.frame.function
    return tuple(side for side in (branch.then, branch.otherwise) if not is_doomed(function, side))


def summarize_branch(rank: Rank, index: int, branch: Branch, condition: Value) -> Steps[int]:
    """Run both sides up to where they meet, and return that block."""
    frame, outer = rank.frame, rank.summary
    meeting = frame.flow.meeting[index]
    branches = chain_of(frame.function, index) | (outer.branches if outer else frozenset())
    summary = Summary(branches, outer.omitted if outer else None, guard=object())
    summary.is_blind = outer is not None and outer.is_blind
    outer_doubt = rank.heap.doubt
    is_one_choice = not _repeats(rank, index, meeting) and (outer_doubt is None or bool(outer_doubt.branches))
    doubt = Doubt(0, branches if is_one_choice else frozenset(), outer_doubt.pinned if outer_doubt else None)
    if outer_doubt is not None:
        doubt.trail, doubt.forgets = outer_doubt.trail, outer_doubt.forgets
    elif rank.world.size is not None:
        doubt.trail = rank.symbols.named("no condition")
    _depend(rank, summary, doubt, branch, condition)
    # From a loop's head, the walk may pass over the whole loop.
    loop = frame.flow.loops.get(index)
    option_loops = rank.world.knowledge.option_loops
    if loop and not outer and rank.world.inputs.is_about_options(condition):
        option_loops.add(branch)
    summary.follows_loops = outer.follows_loops if outer else branch in option_loops
    may_pass = loop and meeting not in loop.blocks and not summary.follows_loops and can_pass_over(rank, loop)
    starts = (index,) if may_pass else successors(branch)
    left_to, result = yield from _run_all_ways(rank, starts, meeting.__ne__, summary, doubt)
    if meeting == EXIT and result is not None:
        frame.result = result
    elif not left_to:
        raise Exited(is_failure=True)
    return meeting


def summarize_loop(
    rank: Rank, head: int, counter: Pointer | None, omitted: Omitted, cycling: Slots | None = None
) -> Steps[set[int]]:
    """Run a loop's body for all its further iterations, and return the blocks that it may leave to."""
    outer = rank.summary
    summary = replace(outer) if outer else Summary(frozenset(), omitted, None)
    if counter is None:
        summary.guard = object()
    omitted.routine.add(summary.guard)
    doubt = Doubt(0, pinned=(counter.block, counter.offset) if counter else None, cycling=cycling, forgets=True)
    events = rank.stream.events
    first = len(events)
    if outer is None:
        _expect_stores(rank, head, doubt)
    left_to, _ = yield from _run_all_ways(rank, [head], rank.frame.flow.loops[head].blocks.__contains__, summary, doubt)
    if omitted.calls:  # without the calls between them, these would all land in one epoch
        omit_accesses(events, first, omitted)
    return left_to


def _expect_stores(rank: Rank, head: int, doubt: Doubt) -> None:
    """What the last iteration has changed, the next ones change too. Knowing that spares a pass."""
    heap, progress = rank.heap, rank.frame.loops[head]
    outer, heap.doubt, doubt.since = heap.doubt, doubt, heap.now()
    heap.expect_stores(progress.stores[0], progress.born)
    heap.doubt = outer


def _depend(rank: Rank, summary: Summary, doubt: Doubt, branch: Branch, condition: Value) -> None:
    """What is stored from here on may depend on this condition."""
    if tested := sole_unknown(condition):
        doubt.has_range |= tested.connective is not None or (
            tested.test is not None and tested.test[0] not in EQUALITIES
        )
    if is_forgotten(condition):
        doubt.forgets = summary.is_blind = True
    elif doubt.trail is not None and not may_be_shared(condition):
        summary.is_blind |= any(each.is_input and not each.is_uniform for each in behind([condition]))
    if doubt.trail is not None:
        doubt.trail = rank.symbols.named((doubt.trail, branch, condition)) if may_be_shared(condition) else None


def _repeats(rank: Rank, index: int, meeting: int) -> bool:
    loop = rank.frame.flow.innermost.get(index)
    return loop is not None and meeting not in loop.blocks


def _run_all_ways(
    rank: Rank, starts: Sequence[int], is_inside: Callable[[int], bool], summary: Summary, doubt: Doubt
) -> Steps[tuple[set[int], Value | None]]:
    """Returns the blocks outside that were reached, and the function's result if it may have returned."""
    frame, heap = rank.frame, rank.heap
    outer_summary, outer_doubt = rank.summary, heap.doubt
    rank.summary, heap.doubt = summary, doubt
    walk = _Walk(rank, is_inside, summary, doubt)
    if outer_doubt is not None:
        doubt.changes, doubt.outermost = outer_doubt.changes, outer_doubt.outermost
    try:
        yield from walk.run(starts)
    finally:
        rank.summary, heap.doubt, rank.frame = outer_summary, outer_doubt, frame
    return walk.left_to, walk.result


class _Pass(NamedTuple):
    number: int
    started: int
    changes: int  # how many there were by then


class _Walk:
    """Visits each block that may run after all that lead to it, and each loop until its stores tell nothing new."""

    def __init__(self, rank: Rank, is_inside: Callable[[int], bool], summary: Summary, doubt: Doubt) -> None:
        self.rank, self.is_inside, self.summary, self.doubt = rank, is_inside, summary, doubt
        self.flow = rank.frame.flow
        self.left_to: set[int] = set()
        self.result: Value | None = None
        self._guards: dict[int, Hashable] = {}  # of the blocks that have been scheduled
        self._met: dict[int, Hashable] = {}  # where the sides of a branch meet, its own guard holds again
        self._passes: dict[int, _Pass] = {}  # by a loop's head
        # A place in the order and a block; or the end of a loop, inner loops first, and its head.
        self._pending: list[tuple[int, int, int]] = []

    def run(self, starts: Sequence[int]) -> Steps[None]:
        guard, self._start = self.summary.guard, starts[0]
        for block in starts:
            self._schedule(block, guard if len(starts) == 1 else (guard, block))
        while self._pending:
            _, size, index = heapq.heappop(self._pending)
            if size:
                self._repeat_if_needed(index)
            elif not self.is_inside(index):
                self.left_to.add(index)
            else:
                yield from self._visit(index)

    def _schedule(self, block: int, guard: Hashable) -> None:
        if block not in self._guards:
            self._guards[block] = guard
            heapq.heappush(self._pending, (self.flow.order[block], 0, block))

    def _visit(self, index: int) -> Steps[None]:
        flow = self.flow
        if index in flow.loops and index not in self._passes and self._pass_over(flow.loops[index]):
            return
        if index in flow.loops:
            number = self._passes[index].number + 1 if index in self._passes else 1
            self._passes[index] = _Pass(number, self.rank.heap.now(), len(self.doubt.changes))
        self.summary.guard = guard = self._met.get(index, self._guards[index])
        if self.doubt.cycling and self.summary.omitted:
            self.doubt.is_routine = guard in self.summary.omitted.routine
            for slot, value in self.doubt.cycling.items() if index == self._start else ():
                slot.put(value)
        targets = [target for target in (yield from self._run_block(index)) if target not in flow.doomed]
        if len(targets) > 1:
            self._met.setdefault(flow.meeting[index], guard)
            omitted, loop = self.summary.omitted, flow.innermost.get(index)
            if omitted and loop and guard in omitted.routine and not loop.blocks.issuperset(targets):
                omitted.routine.update((self, target) for target in targets)
        for target in targets:
            self._go_to(index, target, guard if len(targets) == 1 else (self, target))

    def _pass_over(self, loop: Loop) -> bool:
        self.doubt.since = self.rank.heap.now()
        blocks = self.rank.frame.function.blocks
        may_pass = not self.summary.follows_loops and all(map(self.is_inside, loop.blocks))
        if not may_pass or not pass_over_loop(self.rank, loop):
            return False
        guard = self._met.get(loop.head, self._guards[loop.head])
        exits = (
            {each for index in loop.blocks for each in successors(blocks[index].terminator)}
            - loop.blocks
            - self.flow.doomed
        )
        for target in sorted(exits):
            self._go_to(loop.head, target, guard if len(exits) == 1 else (self, target))
        return True

    def _go_to(self, index: int, target: int, guard: Hashable) -> None:
        loop = self.flow.loops.get(target)
        if loop is not None and index in loop.blocks and self.is_inside(target):
            self.doubt.branches = frozenset()
            if (end := (loop.last_place, len(loop.blocks), target)) not in self._pending:
                heapq.heappush(self._pending, end)
        else:
            self._schedule(target, guard)

    def _repeat_if_needed(self, head: int) -> None:
        last = self._passes.get(head)
        if last is not None:
            if not self._needs_pass(head, last):
                return
            # The next pass of a loop around it is one of this loop too.
            around = (each for each in self._passes if each != head and head in self.flow.loops[each].blocks)
            if any(self.is_inside(each) and self._needs_pass(each, self._passes[each]) for each in around):
                return
        guard = self._guards.get(head, (self, head))
        for block in self.flow.loops[head].blocks:
            self._guards.pop(block, None)
            if block != head:
                self._passes.pop(block, None)
        self._schedule(head, guard)

    def _needs_pass(self, head: int, last: _Pass) -> bool:
        """Whether the last pass has changed anything that the next may read."""
        if last.number >= _MOST_PASSES:
            return False
        frame = self.rank.frame
        changed = {block for block in self.doubt.changes[last.changes :] if block.born < last.started}
        own = [index for index, block in enumerate(frame.locals) if block in changed] if changed else []
        return len(own) < len(changed) or any(is_carried(frame.function, self.flow.loops[head], index) for index in own)

    def _run_block(self, index: int) -> Steps[tuple[int, ...]]:
        rank = self.rank
        block = rank.frame.function.blocks[index]
        self.doubt.since, self.doubt.place = rank.heap.now(), (rank.frame.function, index)
        try:
            yield from run_instructions(rank, block)
        except Exited:
            return ()
        end = block.terminator
        if isinstance(end, Return):
            value = UNINITIALIZED if end.value is None else evaluate(rank, end.value)
            self.result = value if self.result is None else rank.heap.join(self.result, value, "result")
        elif isinstance(end, EnterRegion):
            return (end.body,)
        elif isinstance(end, Branch):
            side = rank.symbols.truth(condition := evaluate(rank, end.condition))
            if side is not None:
                return (end.then if side else end.otherwise,)
            rank.world.inputs.branched_on.append(condition)
            if len(sides := living_sides(rank, end)) > 1:
                _depend(rank, self.summary, self.doubt, end, condition)
            return sides
        return successors(end)
