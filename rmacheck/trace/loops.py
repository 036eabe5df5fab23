"""The order in which the slots of a file are to be read, where it keeps one pass of a loop for many."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rmacheck.trace.header import DamagedError

Words: TypeAlias = NDArray[np.int64]

_DEEPEST = 32
_LONGEST = 1 << 56


class Loop(NamedTuple):
    body: Score
    times: int


Item: TypeAlias = range | Loop


class Score:
    """Ranges of stored slots, and loops of them."""

    def __init__(self, items: Iterable[Item]) -> None:
        self.items = [item for item in items if _length(item)]
        self._starts = list(accumulate(map(_length, self.items), initial=0))
        self.length = self._starts[-1]
        self.depth: int = max((item.body.depth + 1 for item in self.items if isinstance(item, Loop)), default=0)

    @classmethod
    def of(cls, first: int, end: int, repeats: Iterable[tuple[int, int, int]]) -> Score:
        """Each repeat has its own slot, the number of slots before that which make one pass, and the passes."""
        items: list[tuple[int, Item]] = []  # each with its first slot
        for slot, period, times in repeats:
            items.append((first, range(first, slot)))
            start, body, first = slot - period, [], slot + 1
            while items and items[-1][0] >= start:
                body.append(items.pop()[1])
            if items and isinstance(last := items[-1][1], range) and last.stop > start:
                items[-1] = last.start, range(last.start, start)
                body.append(range(start, last.stop))
            loop = Loop(cls(reversed(body)), times)
            if not 0 < _length(loop) < _LONGEST or loop.body.depth > _DEEPEST:
                raise DamagedError("has a damaged loop")
            items.append((start, loop))
        return cls([*(item for _, item in items), range(first, end)])

    def ranges(self) -> Iterator[range]:
        """Of each loop, one pass."""
        for item in self.items:
            yield from (item,) if isinstance(item, range) else item.body.ranges()

    def head(self, length: int) -> Score:
        count = int(self._array.searchsorted(length, "right")) - 1
        items, rest = self.items[:count], length - self._starts[count]
        for item in self.items[count : count + 1]:
            if isinstance(item, range):
                items.append(item[:rest])
            else:
                items += [Loop(item.body, rest // item.body.length), *item.body.head(rest % item.body.length).items]
        return Score(items)

    def indices(self, first: int, end: int) -> Words:
        """The stored slot for each of those that are read from `first` to `end`."""
        parts = [np.zeros(0, np.int64)]
        for number in range(int(self._array.searchsorted(first, "right")) - 1, len(self.items)):
            item, start = self.items[number], self._starts[number]
            if start >= end:
                break
            low, high = max(first - start, 0), min(end, self._starts[number + 1]) - start
            parts.append(np.arange(low, high) + item.start if isinstance(item, range) else _passes(item, low, high))
        return np.concatenate(parts)

    @cached_property
    def _array(self) -> Words:
        return np.array(self._starts, float if self.length >> 62 else np.int64)


def _length(item: Item) -> int:
    return len(item) if isinstance(item, range) else item.body.length * item.times


def _passes(loop: Loop, low: int, high: int) -> Words:
    period = loop.body.length
    offset, count = low % period, high - low
    if period <= count:
        return np.resize(np.roll(loop.body.indices(0, period), -offset), count)
    head = loop.body.indices(offset, min(offset + count, period))
    return np.append(head, loop.body.indices(0, count - len(head)))
