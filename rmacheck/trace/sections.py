"""Divides a job at its pauses into *sections*, each of which is judged like a job of its own.

A later section begins with the records that it rests on: those that made handles, and those that opened the epochs
which are still open. Its ranks all begin in the same *step*, between two collective calls of them all.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rmacheck.trace.fields import EPOCH_CALLS, lasts
from rmacheck.trace.format import ENDS_STEP, Kind, Layout, State
from rmacheck.trace.header import DamagedError
from rmacheck.trace.loops import Item, Loop, Score, Words
from rmacheck.trace.records import RecordFile
from rmacheck.trace.slots import spread

_LEGEND = (Kind.CONSTANTS, Kind.COMMAND, Kind.SITE, Kind.SIGHT)
_FENCE, _ALL_TARGETS = -1 << 40, -1 << 41  # in place of a target


class Section(NamedTuple):
    files: dict[int, RecordFile]  # by rank
    first_step: int = 0  # how many steps had ended before it
    last_step: int | None = None  # likewise at its end, if that is a pause
    pause: int | None = None  # why it ends


class _Part(NamedTuple):
    """What one rank recorded between two pauses."""

    start: int
    stop: int
    first_step: int
    last_step: int | None
    pause: int | None


def sections_of(job: dict[int, RecordFile], calls: Sequence[Layout]) -> Iterator[Section]:
    ranks = {rank: _Rank(file, calls) for rank, file in job.items()}
    yield _section({rank: (own.first(), own.parts[0]) for rank, own in ranks.items()}, 0)
    # Ranks fill their files at different steps, so one may go on into a section that another has begun anew.
    starts = sorted({part.first_step for own in ranks.values() for part in own.parts[1:]})
    seen = {tuple(own.parts[0] for own in ranks.values())}
    for step in starts:
        choices = {rank: own.parts_at(step) for rank, own in ranks.items()}
        for index in range(max(map(len, choices.values())) if all(choices.values()) else 0):
            parts = {rank: own[min(index, len(own) - 1)] for rank, own in choices.items()}
            if (key := tuple(parts.values())) not in seen:
                seen.add(key)
                yield _section({rank: (ranks[rank].later(part, step), part) for rank, part in parts.items()}, step)


def _section(parts: dict[int, tuple[RecordFile, _Part]], step: int) -> Section:
    ends = [(part.last_step, part.pause) for _, part in parts.values() if part.last_step is not None]
    return Section({rank: file for rank, (file, _) in parts.items()}, step, *min(ends, default=()))


class _Rank:
    def __init__(self, file: RecordFile, calls: Sequence[Layout]) -> None:
        self._file, self._calls = file, calls
        self.parts = [_Part(0, file.slots.score.length, 0, None, None)]
        self._repeats: Words = np.zeros((0, 3), np.int64)
        if not file.header.is_abridged:
            return
        slots = file.slots.mapped()
        kinds = slots.view(np.uint8)[:, 0].copy()
        found = np.flatnonzero(kinds == Kind.REPEAT)
        self._repeats = np.column_stack((found, slots[found, 1:3]))
        for slot in np.flatnonzero((kinds == Kind.PAUSE) | (kinds == Kind.RESUME)).tolist():
            first, second = slots[slot, 1:3].tolist()
            if kinds[slot] == Kind.RESUME:
                self.parts.append(_Part(slot + 1, len(slots), first, None, None))
            elif self.parts[-1].pause is None:
                self.parts[-1] = self.parts[-1]._replace(stop=slot, last_step=second, pause=first)

    def parts_at(self, step: int) -> list[_Part]:
        """The later ones that begin in this step, or else one that goes on through it."""
        beginning = [part for part in self.parts[1:] if part.first_step == step]
        earlier = [part for part in self.parts if part.first_step <= step][-1:]
        return beginning or [part for part in earlier if part.last_step is None or part.last_step >= step]

    def first(self) -> RecordFile:
        part = self.parts[0]
        return self._file.playing(self._file.slots.playing(self._score(0, part.stop)), is_last=part.pause is None)

    def later(self, part: _Part, step: int) -> RecordFile:
        slots = self._file.slots.mapped()
        is_step = (slots[:, 0] & (0xFF | ENDS_STEP << 8)) == (Kind.CALL | ENDS_STEP << 8)
        steps = np.flatnonzero(is_step)
        starts = np.append(np.flatnonzero(slots.view(np.uint8)[:, 0]), len(slots))
        calls = starts[np.append(slots.view(np.uint8)[starts[:-1], 0] != Kind.RETURN, True)]
        cutter = _Cutter(steps, calls[calls.searchsorted(steps, "right")])
        skipped, own = cutter.split(self._score(part.start, part.stop), step - part.first_step)
        earlier = Score([*self._score(0, part.start).items, *skipped])
        basis = _Basis(slots, starts, earlier, self._calls)
        lasting = Score([range(1), *basis.items])
        view = self._file.slots.playing(Score([*lasting.items, *own]), basis.distances)
        return self._file.playing(view, is_last=part.pause is None, resumed_at=lasting.length)

    def _score(self, first: int, end: int) -> Score:
        repeats = self._repeats[slice(*self._repeats[:, 0].searchsorted((first, end)))].tolist()
        try:
            return Score.of(first, end, repeats)
        except DamagedError:
            self._file.is_truncated = True
            return Score([range(first, repeats[0][0])])


class _Cutter:
    def __init__(self, steps: Words, ends: Words) -> None:
        """The slots of the calls that end steps, and where the next call after each begins."""
        self._steps, self._ends = steps, ends

    def split(self, score: Score, count: int) -> tuple[list[Item], list[Item]]:
        """Up to the end of so many steps, and the rest."""
        for index, item in enumerate(score.items):
            if not count:
                return score.items[:index], score.items[index:]
            if count <= (own := self._count(item)):
                before, after = self._split_item(item, count, own)
                return [*score.items[:index], *before], [*after, *score.items[index + 1 :]]
            count -= own
        return score.items, []

    def _split_item(self, item: Item, count: int, own: int) -> tuple[list[Item], list[Item]]:
        if isinstance(item, range):
            end = min(int(self._ends[self._steps.searchsorted(item.start) + count - 1]), item.stop)
            return [range(item.start, end)], [range(end, item.stop)]
        passes, rest = divmod(count - 1, own // item.times)
        before, after = self.split(item.body, rest + 1)
        return [Loop(item.body, passes), *before], [*after, Loop(item.body, item.times - passes - 1)]

    def _count(self, item: Item) -> int:
        if isinstance(item, range):
            return int(np.diff(self._steps.searchsorted((item.start, item.stop)))[0])
        return item.times * sum(map(self._count, item.body.items))


class _Basis:
    """Of the records before a section, those that it rests on."""

    def __init__(self, slots: Words, starts: Words, earlier: Score, calls: Sequence[Layout]) -> None:
        heads = slots[starts[:-1], 0]
        kinds, codes = heads & 0xFF, (heads >> 16 & 0xFFFF).clip(max=len(calls))
        is_call = kinds == Kind.CALL
        is_lasting = np.array([*(lasts(layout.name) for layout in calls), False])[codes]
        is_kept = (np.isin(kinds, _LEGEND) | (is_lasting & (is_call | (kinds == Kind.RETURN)))) & (starts[:-1] > 0)
        self._kept = spread(starts[:-1][is_kept], np.diff(starts)[is_kept])
        is_epoch = np.array([*(layout.name in (*EPOCH_CALLS, "Win_free") for layout in calls), False])[codes]
        self._epoch_calls = starts[:-1][is_call & is_epoch & (heads >> 8 & 0xFF & ~ENDS_STEP == State.RETURNED)]
        self._slots, self._calls = slots, calls
        self._open: dict[tuple[str, int], dict[int, int]] = {}  # the slot of each opener, by window and target
        for part in earlier.ranges():
            self._follow_epochs(part)
        openers = sorted(slot for own in self._open.values() for slot in own.values())
        self.items = [*self._filtered(earlier), *(range(slot, slot + 1) for slot in openers)]
        returns = starts[:-1][is_kept & (kinds == Kind.RETURN)]
        distances = self._kept.searchsorted(returns) - self._kept.searchsorted(returns - slots[returns, 1])
        is_moved = distances != slots[returns, 1]
        self.distances = dict(zip(returns[is_moved].tolist(), distances[is_moved].tolist(), strict=True))

    def _filtered(self, score: Score) -> Iterator[Item]:
        for item in score.items:
            if isinstance(item, Loop):
                yield Loop(Score(self._filtered(item.body)), item.times)
                continue
            own = self._kept[slice(*self._kept.searchsorted((item.start, item.stop)))]
            breaks = [0, *(np.flatnonzero(np.diff(own) > 1) + 1).tolist(), len(own)]
            yield from (range(own[first], own[end - 1] + 1) for first, end in pairwise(breaks) if end > first)

    def _follow_epochs(self, part: range) -> None:
        """Of calls that are alike, only the last can matter."""
        own = self._epoch_calls[slice(*self._epoch_calls.searchsorted((part.start, part.stop)))][::-1]
        hashes = self._slots[own] @ (np.arange(1, self._slots.shape[1] + 1) ** 21 | 1)
        for slot in np.sort(own[np.unique(hashes, return_index=True)[1]]).tolist():
            head, *words = self._slots[slot].tolist()
            layout = self._calls[head >> 16 & 0xFFFF]
            given = dict(zip(layout.inputs, words, strict=False))
            epochs = self._open.setdefault((layout.library, given["win"]), {})
            part_locked = _FENCE if layout.name == "Win_fence" else given.get("target", _ALL_TARGETS)
            if layout.name == "Win_free":
                epochs.clear()
            elif "unlock" in layout.name:
                epochs.pop(part_locked, None)
            else:
                epochs[part_locked] = slot
