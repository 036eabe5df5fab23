"""Skips to the last iteration of a long loop whose length can be computed."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rmacheck.analysis.flow import Loop
from rmacheck.interpreter import arithmetic, cycles
from rmacheck.interpreter.evaluation import evaluate
from rmacheck.interpreter.heap import Slots
from rmacheck.interpreter.loops import ALWAYS_RUN, SHORT_STEPS, Progress
from rmacheck.interpreter.mpi.gaps import Omitted, common_key, count_fences, report_gap
from rmacheck.interpreter.summary import summarize_loop
from rmacheck.interpreter.symbols import NEGATED, settled
from rmacheck.interpreter.values import Pointer, Steps, Value
from rmacheck.ir.instructions import Branch
from rmacheck.model.events import Collective, Event
from rmacheck.model.numbers import Affine, Number

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

_SHORT_EVENTS = 80  # that the rest of a short loop may give
_PARITY_WORDINGS = "the loop runs an even number of times", "the loop runs an odd number of times"


def skip_if_long(rank: Rank, loop: Loop, branch: Branch) -> Steps[int | None]:
    """At its test: skip to the last iteration if that is due, and return the block to go on with."""
    if loop.comparison is None or (progress := rank.frame.loops.get(loop.head)) is None:
        return None
    body, after = (branch.then, branch.otherwise) if branch.then in loop.blocks else (branch.otherwise, branch.then)
    if progress.left is not None:
        progress.left -= 1
        if progress.early_exit and not progress.left:
            progress.early_exit.allow_for(rank)
        return body if progress.left else after
    if progress.iteration > ALWAYS_RUN + 1:
        return None
    _sample(rank, loop, progress)
    if progress.iteration <= ALWAYS_RUN or (counter := _counter(rank, progress)) is None:
        return None
    stays = loop.comparison.operator if body == branch.then else NEGATED[loop.comparison.operator]
    remaining = _remaining(rank, stays, progress)
    if remaining is None:
        return None
    key: Hashable = loop, remaining
    if isinstance(remaining, int) and not rank.world.long_loops.setdefault(key, _is_long(rank, progress, remaining)):
        progress.is_short = True
        return None
    if rank.summary is None:  # or a later guess could shorten the loop, and only for the ranks that come after this one
        rank.symbols.assume(rank.symbols.compare(">", remaining), True)
    progress.left = yield from _skip(rank, loop, after, counter, remaining, key)
    return body


def _sample(rank: Rank, loop: Loop, progress: Progress) -> None:
    assert loop.comparison is not None
    events = rank.stream.events
    known = len(events)
    left, right = evaluate(rank, loop.comparison.left), evaluate(rank, loop.comparison.right)
    places = [(rank.heap.pointer(evaluate(rank, load.address)), load.type.size) for load in loop.counters]
    del events[known:]  # the test itself gives these accesses
    progress.starts.append((known, len(rank.heap.overwritten)))
    difference = settled(arithmetic.binary(rank.symbols, "-", left, right))
    progress.samples.append((difference, [(at, rank.heap.load(at, size) if at else 0) for at, size in places]))


def _stride(rank: Rank, values: list[Value]) -> int | None:
    """The constant, other than zero, by which three values follow each other."""
    first, second = (arithmetic.binary(rank.symbols, "-", values[at + 1], values[at]) for at in range(2))
    return first if isinstance(first, int) and first and first == second else None


@dataclass(frozen=True, slots=True)
class _Counter:
    at: Pointer
    size: int
    value: Value
    stride: int

    @property
    def offset(self) -> int:
        assert isinstance(self.at.offset, int)
        return self.at.offset


def _counter(rank: Rank, progress: Progress) -> _Counter | None:
    if len(progress.samples) != ALWAYS_RUN + 1:
        return None
    for history in zip(*(counters for _, counters in progress.samples), strict=True):
        at, value = history[-1]
        if at is not None and isinstance(at.offset, int) and all(place == at for place, _ in history):
            stride = _stride(rank, [held for _, held in history])
            if stride is not None and at.offset in at.block.contents.cells:
                return _Counter(at, at.block.contents.cells[at.offset][0], value, stride)
    return None


def _remaining(rank: Rank, stays: str, progress: Progress) -> Number | None:
    """How many iterations are left, this one included."""
    differences = [difference for difference, _ in progress.samples]
    stride, distance = _stride(rank, differences), differences[-1]
    if stride is None or not isinstance(distance, int | Affine):
        return None
    if stays not in (("<", "<=", "!=") if stride > 0 else (">", ">=", "!=")):
        return None
    room = (-distance if stride > 0 else distance) + (stays in ("<=", ">="))
    if rank.symbols.compare(">", room) == 0:
        return None
    remaining = arithmetic.binary(rank.symbols, "//", room + (abs(stride) - 1), abs(stride))
    return remaining if isinstance(remaining, int | Affine) else None


def _is_long(rank: Rank, progress: Progress, remaining: int) -> bool:
    if remaining <= ALWAYS_RUN or remaining + ALWAYS_RUN <= (rank.world.size or 0):
        return False
    steps, events = rank.steps - progress.first_step, len(rank.stream.events) - progress.first_event
    return steps * remaining > SHORT_STEPS * ALWAYS_RUN or events * remaining > _SHORT_EVENTS * ALWAYS_RUN


def _skip(rank: Rank, loop: Loop, after: int, counter: _Counter, remaining: Number, key: Hashable) -> Steps[int]:
    """Returns how many iterations are left to run."""
    heap, progress = rank.heap, rank.frame.loops[loop.head]
    is_counted, omitted = isinstance(remaining, int), Omitted(rank.symbols.count)
    (first, _), (second, stores), _ = progress.starts
    events, exits = rank.stream.events, set[int]()
    ran_rounds = events[first:second], events[second:]
    takes_turns = rank.summary is None and cycles.takes_turns(*ran_rounds)
    period = cycles.PERIOD if takes_turns else 1
    runs_two = not _is_odd(rank, loop, remaining) if takes_turns else _starts_unevenly(rank, key, remaining, ran_rounds)
    left = 2 if runs_two else 1
    rounds = (remaining - left) // period if isinstance(remaining, int) else math.inf
    symbol, any_round = rank.symbols.new(0, rounds - 1)

    def count_to(iterations: Number) -> None:
        value = arithmetic.binary(rank.symbols, "+", counter.value, iterations * counter.stride)
        counter.at.block.contents.put(counter.offset, counter.size, value)

    def summarize(turn: int, cycling: Slots | None) -> Steps[None]:
        count_to(any_round * period + turn)
        turns.append(dict(cycling or {}))
        exits.update((yield from summarize_loop(rank, loop.head, counter.at, omitted, cycling)))

    turns: list[Slots] = []
    symbol.sweeps = is_counted
    if takes_turns:
        slots = cycles.changed(heap, stores, progress.born)
        slots.pop(cycles.Cell(counter.at.block, counter.offset), None)
        yield from cycles.summarize_turns(heap, slots, summarize)
    else:
        yield from summarize(0, None)
    symbol.sweeps = False
    exits -= rank.frame.flow.doomed
    if not is_counted:
        exits.discard(after)
    ran = events[progress.first_event :] if omitted.fences and not exits else None
    if exits:  # so a rank that may leave early is not in step with one that stays
        key = key, frozenset(exits)
        turns.append({cycles.Cell(counter.at.block, counter.offset): rank.symbols.forgotten()})
        progress.early_exit = cycles.EarlyExit(turns, omitted.windows if takes_turns else ())
    elif omitted.calls and omitted.is_regular:
        key = common_key(rank, key, remaining - left, ran_rounds)
    report_gap(rank, key, omitted, count_fences(ran, ALWAYS_RUN, omitted, remaining - left) if ran else None)
    # A search that may have stopped on the way need not come to the end of its range.
    count_to(rank.symbols.forgotten("where a long loop stops") if exits and not omitted.calls else remaining - left)
    return left


def _starts_unevenly(rank: Rank, key: Hashable, remaining: Number, rounds: Sequence[Sequence[Event]]) -> bool:
    """As with a barrier before a timer starts. Then only the last two iterations show how others follow each other."""
    first, second = (sum(isinstance(event, Collective) for event in events) for events in rounds)
    if rank.summary is not None or not rank.world.long_loops.setdefault((key, "uneven"), first != second):
        return False
    rank.symbols.assume(rank.symbols.compare(">", remaining - 1), True)
    return True


def _is_odd(rank: Rank, loop: Loop, iterations: Number) -> bool:
    condition = arithmetic.binary(rank.symbols, "mod", iterations, cycles.PERIOD)
    if (is_odd := rank.symbols.truth(condition)) is None:
        rank.world.inputs.branched_on.append(condition)
        rank.symbols.assume(condition, is_odd := rank.guess((loop, "odd"), condition, True, _PARITY_WORDINGS))
    return is_odd
