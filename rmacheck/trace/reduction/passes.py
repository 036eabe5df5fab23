"""Leaves out passes of loops whose passes are all alike, on all ranks in step.

Every call keeps a partner that is like its own, and enough passes stay for news to get from any rank to any other.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from rmacheck.trace.format import Layout
from rmacheck.trace.loops import Item, Loop, Score
from rmacheck.trace.records import RecordFile
from rmacheck.trace.reduction.arrays import Ints
from rmacheck.trace.reduction.outline import Outline
from rmacheck.trace.reduction.partners import Side, meeting_place, sides, waits_for_all

_KEPT_PASSES = 4
_MOST_ITEMS = 1 << 17  # of one rank, after the passes of outer loops have been written out


class Tally(NamedTuple):
    counts: Counter[Side]
    has_meeting: bool


class Ledger(NamedTuple):
    tallies: Mapping[range, Tally]  # of each range of a rank's score
    has_finalized: bool


def ledger_of(file: RecordFile, calls: Sequence[Layout], ranges: Sequence[range], bounds: Ints) -> Ledger:
    """The file holds each of the ranges once, from one position of the bounds to the next."""
    outline = Outline(file, calls)
    size, hints = outline.sample.world_size, outline.sample.hints
    counts = [Counter(side for event in events for side in sides(event)) for events in outline.models]
    meets = [any(meeting_place(call, size) and waits_for_all(call, hints) for call in own) for own in outline.models]
    rows = np.flatnonzero(np.array([*map(bool, counts), False])[outline.form])
    tallies: dict[range, Tally] = dict.fromkeys(ranges, Tally(Counter(), False))
    pairs = (bounds.searchsorted(outline.position[rows], "right") - 1) * len(counts) + outline.form[rows]
    found: dict[int, Tally] = {}
    for pair, times in zip(*(column.tolist() for column in np.unique(pairs, return_counts=True)), strict=True):
        number, form = divmod(pair, len(counts))
        own, has_meeting = found.get(number) or (Counter(), False)
        own.update({side: count * times for side, count in counts[form].items()})
        found[number] = Tally(own, has_meeting or meets[form])
    return Ledger(tallies | {ranges[number]: tally for number, tally in found.items()}, outline.sample.has_finalized)


def shortened(scores: Sequence[Score], ledgers: Sequence[Ledger]) -> list[Score]:
    """Each by rank. Outer loops come first, and then the loops within what is left of them."""
    scores = _Level(scores, ledgers).shortened()
    for _ in range(max(score.depth for score in scores) - 1):
        scores = _Level([_written_out(score) for score in scores], ledgers).shortened()
    return scores


def _written_out(score: Score) -> Score:
    items: list[Item] = []
    for item in score.items:
        if isinstance(item, Loop) and item.body.depth and len(items) + item.times * len(item.body.items) < _MOST_ITEMS:
            items += item.body.items * item.times
        else:
            items.append(item)
    return Score(items)


@dataclass(eq=False, slots=True)
class _Loop:
    rank: int
    passes: int
    tally: Tally  # of one pass
    before: dict[Side, int]
    dropped: int = 0
    settled: Fraction = Fraction(0)  # the passes up to here have been dealt with

    def end(self, side: Side) -> int:
        return self.before[side] + self.passes * self.tally.counts[side]


class _Pace(NamedTuple):
    """A loop is in the pass `offset + rate * t` while the one that it is compared with is in the pass t."""

    offset: Fraction
    rate: Fraction


class _Level:
    def __init__(self, scores: Sequence[Score], ledgers: Sequence[Ledger]) -> None:
        self._scores, self._ledgers = scores, ledgers
        self._loops: dict[tuple[int, int], _Loop] = {}  # by rank and item
        self._on: dict[Side, list[_Loop]] = defaultdict(list)
        self._totals: Counter[Side] = Counter()
        for rank, score in enumerate(scores):
            for index, item in enumerate(score.items):
                tally, passes = self._tally(rank, item.body if isinstance(item, Loop) else item), 1
                if isinstance(item, Loop):
                    before, passes = {side: self._totals[side] for side in tally.counts}, item.times
                    self._loops[rank, index] = loop = _Loop(rank, passes, tally, before)
                    for side in tally.counts:
                        self._on[side].append(loop)
                self._totals.update({side: count * passes for side, count in tally.counts.items()})

    def shortened(self) -> list[Score]:
        for loop in self._loops.values():
            if not loop.tally.counts:
                loop.dropped = max(loop.passes - _KEPT_PASSES, 0)
            while loop.tally.counts and loop.settled + _KEPT_PASSES < loop.passes:
                self._shorten_beside(loop)
        return [
            Score(
                item._replace(times=item.times - self._loops[rank, index].dropped) if isinstance(item, Loop) else item
                for index, item in enumerate(score.items)
            )
            for rank, score in enumerate(self._scores)
        ]

    def _tally(self, rank: int, part: Score | range) -> Tally:
        if isinstance(part, range):
            return self._ledgers[rank].tallies[part]
        counts: Counter[Side] = Counter()
        has_meeting = False
        for item in part.items:
            tally, passes = (
                (self._tally(rank, item.body), item.times) if isinstance(item, Loop) else (self._tally(rank, item), 1)
            )
            counts.update({side: count * passes for side, count in tally.counts.items()})
            has_meeting |= tally.has_meeting
        return Tally(counts, has_meeting)

    def _shorten_beside(self, first: _Loop) -> None:
        """Find the loops that the next passes of one run beside, and drop as many passes of all as they share."""
        start, end, lag = first.settled, Fraction(first.passes), Fraction(0)
        paces, queue, fits = {first: _Pace(Fraction(0), Fraction(1))}, [first], True
        for loop in queue:
            offset, rate = paces[loop]
            for side, count in loop.tally.counts.items():
                reached, opposite = loop.before[side] + count * (offset + rate * start), side.opposite
                others = self._on.get(opposite, [])
                index = bisect_right(others, math.floor(reached), key=lambda other: other.end(opposite))
                if index == len(others):
                    if (moment := self._leaves_behind(loop, side, paces[loop])) is None:
                        fits = False
                    else:
                        start = max(start, moment)
                    continue
                other = others[index]
                theirs = other.tally.counts[opposite]
                pace = _Pace(
                    (loop.before[side] + count * offset - other.before[opposite]) / theirs, rate * count / theirs
                )
                start = max(start, (other.settled - pace.offset) / pace.rate)
                end = min(end, (other.passes - pace.offset) / pace.rate)
                if other not in paces:
                    paces[other] = pace
                    queue.append(other)
                fits &= paces[other].rate == pace.rate
                lag = max(lag, abs(paces[other].offset - pace.offset) / pace.rate)
            if start >= end:
                first.settled = max(start, first.settled + 1)
                return
        if fits and len({loop.rank for loop in paces}) == len(paces):
            unit = math.lcm(*(pace.rate.denominator for pace in paces.values()))
            relay = 0 if any(loop.tally.has_meeting for loop in paces) else len(paces)
            dropped = max((end - start - 2 * lag) // unit - _KEPT_PASSES - relay, 0) * unit
            for loop, pace in paces.items():
                loop.dropped += int(dropped * pace.rate)
        for loop, pace in paces.items():
            loop.settled = max(loop.settled, pace.offset + pace.rate * end)

    def _leaves_behind(self, loop: _Loop, side: Side, pace: _Pace) -> Fraction | None:
        """When its calls have no partners any more, because the records of their rank have broken off."""
        if side.peer is None or self._ledgers[side.peer].has_finalized:
            return None
        passes = Fraction(self._totals[side.opposite] - loop.before[side], loop.tally.counts[side])
        return (passes - pace.offset) / pace.rate
