"""Runs code whose path is not known, all ways at once, to forget what it may assign."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from rmacheck.interpreter.evaluation import evaluate
from rmacheck.interpreter.flow import EXIT
from rmacheck.interpreter.heap import Doubt
from rmacheck.interpreter.instructions import run_instructions
from rmacheck.interpreter.mpi.gaps import Omitted
from rmacheck.interpreter.signals import Exited
from rmacheck.interpreter.values import UNINITIALIZED, Pointer, Steps, Value
from rmacheck.ir.instructions import Branch, EnterRegion, Return, successors
from rmacheck.model.events import Access

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

_MOST_PASSES = 3


@dataclass(slots=True)
class Summary:
    branches: frozenset[Branch]  # to be guessed instead, should an MPI call turn up
    omitted: Omitted | None  # if set, MPI calls are noted here and not made
    # Names the condition under which the running block runs. None if it surely does, though with unknown values.
    guard: Hashable


def summarize_branch(rank: Rank, index: int, branch: Branch) -> Steps[int]:
    """Run both sides up to where they meet, and return that block."""
    frame, outer = rank.frame, rank.summary
    meeting = frame.flow.meeting[index]
    branches = frozenset({branch}) | (outer.branches if outer else frozenset())
    summary = Summary(branches, outer.omitted if outer else None, guard=object())
    outer_doubt = rank.heap.doubt
    is_one_choice = not _repeats(rank, index, meeting) and (outer_doubt is None or bool(outer_doubt.branches))
    doubt = Doubt(0, branches if is_one_choice else frozenset(), outer_doubt.pinned if outer_doubt else None)
    left_to, result = yield from _run_all_ways(rank, successors(branch), meeting.__ne__, summary, doubt)
    if meeting == EXIT and result is not None:
        frame.result = result
    elif not left_to:
        raise Exited(is_failure=True)
    return meeting


def summarize_loop(rank: Rank, head: int, counter: Pointer | None, omitted: Omitted) -> Steps[set[int]]:
    """Run a loop's body for all its further iterations, and return the blocks that it may leave to."""
    outer = rank.summary
    summary = replace(outer) if outer else Summary(frozenset(), omitted, None)
    if counter is None:
        summary.guard = object()
    doubt = Doubt(0, pinned=(counter.block, counter.offset) if counter else None)
    events = rank.stream.events
    first = len(events)
    left_to, _ = yield from _run_all_ways(rank, [head], rank.frame.flow.loops[head].blocks.__contains__, summary, doubt)
    if omitted.calls:  # without the calls between them, these would all land in one epoch
        events[first:] = [event for event in events[first:] if not isinstance(event, Access)]
    return left_to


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
        doubt.outermost = outer_doubt.outermost
    try:
        for _ in range(_MOST_PASSES):
            start, doubt.oldest_change = heap.now(), math.inf
            yield from walk.run_once(starts)
            if outer_doubt is not None:
                outer_doubt.oldest_change = min(outer_doubt.oldest_change, doubt.oldest_change)
            if not walk.has_cycle or doubt.oldest_change > start:
                break
    finally:
        rank.summary, heap.doubt, rank.frame = outer_summary, outer_doubt, frame
    return walk.left_to, walk.result


class _Walk:
    """Visits each block that may run, once, after all that lead to it."""

    def __init__(self, rank: Rank, is_inside: Callable[[int], bool], summary: Summary, doubt: Doubt) -> None:
        self.rank, self.is_inside, self.summary, self.doubt = rank, is_inside, summary, doubt
        self.guard = summary.guard
        self.left_to: set[int] = set()
        self.result: Value | None = None
        self.has_cycle = False

    def run_once(self, starts: Sequence[int]) -> Steps[None]:
        frame = self.rank.frame
        order, doomed = frame.flow.order, frame.flow.doomed
        guards = {block: self.guard if len(starts) == 1 else (self.guard, block) for block in starts}
        met: dict[int, Hashable] = {}  # where the sides of a branch meet, its own guard holds again
        pending = sorted((order[block], block) for block in guards)
        while pending:
            _, index = heapq.heappop(pending)
            if not self.is_inside(index):
                self.left_to.add(index)
                continue
            self.summary.guard = guard = met.get(index, guards[index])
            targets = [target for target in (yield from self._run_block(index)) if target not in doomed]
            if len(targets) > 1:
                met.setdefault(frame.flow.meeting[index], guard)
            for target in targets:
                if order[target] <= order[index] and self.is_inside(target):
                    self.has_cycle = True
                    self.doubt.branches = frozenset()
                if target not in guards:
                    guards[target] = guard if len(targets) == 1 else (self, target)
                    heapq.heappush(pending, (order[target], target))

    def _run_block(self, index: int) -> Steps[tuple[int, ...]]:
        rank = self.rank
        block = rank.frame.function.blocks[index]
        self.doubt.since = rank.heap.now()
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
            side = rank.symbols.truth(evaluate(rank, end.condition))
            if side is not None:
                return (end.then if side else end.otherwise,)
        return successors(end)
