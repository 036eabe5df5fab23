"""Type signatures, kept as nested repeats."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate
from operator import eq
from typing import NamedTuple, TypeAlias

from rmacheck.model.basic_types import BasicType

# Each entry repeats a basic type, or a nested signature, so many times.
Signature: TypeAlias = tuple[tuple["BasicType | Signature", int], ...]


class Difference(NamedTuple):
    position: int  # in elements, from 0
    sent: BasicType
    received: BasicType | None  # None if the receiving signature has ended


def repeated(signature: Signature, count: int) -> Signature:
    """The signature `count` times in a row; `count` is at least 1."""
    if count == 1 or not signature:
        return signature
    return ((signature[0][0], signature[0][1] * count),) if len(signature) == 1 else ((signature, count),)


def concatenated(signatures: Iterable[Signature]) -> Signature:
    entries: list[tuple[BasicType | Signature, int]] = []
    for signature in signatures:
        for item, count in signature:
            earlier = entries.pop()[1] if entries and entries[-1][0] == item else 0
            entries.append((item, earlier + count))
    return tuple(entries)


def first_difference(
    sent: Signature, received: Signature, same: Callable[[BasicType, BasicType], bool] = eq
) -> Difference | None:
    """Where `sent` stops being a prefix of `received`, or None if it is one. `same` must be an equivalence."""
    if sent == received:
        return None
    left, right = _Index(sent), _Index(received)
    position = 0
    while position < left.length:
        basic, repeats = left.locate(position)
        if position >= right.length:
            return Difference(position, basic, None)
        other, other_repeats = right.locate(position)
        if not same(basic, other):
            return Difference(position, basic, other)
        # Two periodic sequences that agree for the sum of their periods, less one, agree from there on.
        position = max(
            min(one.end, two.end)
            for one in repeats
            for two in other_repeats
            if position + 1 - max(one.start, two.start) >= one.period + two.period - 1
        )
    return None


class _Repeat(NamedTuple):
    start: int
    end: int
    period: int


class _Index:
    """Finds a signature's elements by their position."""

    def __init__(self, signature: Signature) -> None:
        self._items = [item if isinstance(item, BasicType) else _Index(item) for item, _ in signature]
        self._periods = [1 if isinstance(item, BasicType) else item.length for item in self._items]
        lengths = (period * count for period, (_, count) in zip(self._periods, signature, strict=True))
        self._starts = list(accumulate(lengths, initial=0))
        self.length: int = self._starts[-1]

    def locate(self, position: int, origin: int = 0) -> tuple[BasicType, list[_Repeat]]:
        """The element at a position and the repeats around it, for a signature that begins at `origin`."""
        index = bisect_right(self._starts, position - origin) - 1
        item = self._items[index]
        repeat = _Repeat(origin + self._starts[index], origin + self._starts[index + 1], self._periods[index])
        if isinstance(item, BasicType):
            return item, [repeat]
        basic, inner = item.locate(position, position - (position - repeat.start) % repeat.period)
        return basic, [repeat, *inner]
