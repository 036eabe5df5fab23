"""Finds the ranges that overlap a given one."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


def clusters(items: Iterable[T], range_of: Callable[[T], tuple[float, float]]) -> Iterator[list[T]]:
    """Each group of several items whose ranges overlap, directly or through others."""
    cluster: list[T] = []
    end = -math.inf
    for item in sorted(items, key=range_of):
        low, high = range_of(item)
        if low >= end:
            if len(cluster) > 1:
                yield cluster
            cluster = []
        cluster.append(item)
        end = max(high, end)
    if len(cluster) > 1:
        yield cluster


class RangeIndex(Generic[T]):
    """Ranges of like length share a grid whose cells are as long as they are, so a search visits few cells."""

    def __init__(self) -> None:
        self._grids: dict[int, dict[int, dict[T, tuple[int, int]]]] = {}

    def add(self, item: T, low: int, high: int) -> None:
        scale = (high - low).bit_length()
        self._grids.setdefault(scale, {}).setdefault(low >> scale, {})[item] = low, high

    def remove(self, item: T, low: int, high: int) -> None:
        scale = (high - low).bit_length()
        grid = self._grids[scale]
        del grid[low >> scale][item]
        if not grid[low >> scale]:
            del grid[low >> scale]

    def overlapping(self, low: int, high: int) -> Iterator[T]:
        for scale, grid in self._grids.items():
            first, last = (low >> scale) - 1, (high - 1) >> scale
            for cell in range(first, last + 1) if last - first < len(grid) else grid:
                if cell in grid:
                    for item, (item_low, item_high) in grid[cell].items():
                        if max(low, item_low) < min(high, item_high):
                            yield item
