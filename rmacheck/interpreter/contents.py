"""What a stretch of memory holds: single values in cells, over a background of fills."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from rmacheck.interpreter.values import UNINITIALIZED, Value

WIDEST_CELL = 16
_MOST_FILLS = 24


@dataclass(slots=True)  # never changed, but a frozen class is much slower to make
class Fill:
    """The bytes from `start` to `end` hold `value` in every item, or else unknowns that `key` names."""

    start: float
    end: float
    value: Value | None
    item_size: int = 0  # 0 if the value reads the same at any size
    key: Hashable = None
    origin: int = 0  # the offset at which items, and the unknowns' names, start counting
    is_input: bool = False
    is_uniform: bool = False
    is_forgotten: bool = False


UNINITIALIZED_FILL = Fill(-math.inf, math.inf, UNINITIALIZED)
ZERO_FILL = Fill(-math.inf, math.inf, 0)


def unknown_fill(start: float = -math.inf, end: float = math.inf, key: Hashable = None, is_input: bool = False) -> Fill:
    return Fill(start, end, None, key=key or object(), is_input=is_input)


def forgotten_fill(start: float = -math.inf, end: float = math.inf) -> Fill:
    return Fill(start, end, None, key=object(), is_forgotten=True)


@dataclass(eq=False, slots=True)
class Contents:
    """Also the value of a whole structure, or of a message, which then has `members` too."""

    fills: list[Fill]  # later ones cover earlier ones, and cells cover all
    cells: dict[int, tuple[int, Value]] = field(default_factory=dict)  # size and value, by offset
    members: dict[tuple[int, str], tuple[int | None, Contents]] = field(default_factory=dict)

    def overlapping(self, start: float, end: float) -> list[int]:
        """The offsets of the cells that share a byte with a range."""
        if not (cells := self.cells):
            return []
        if end - start + WIDEST_CELL < len(cells):
            nearby = range(int(start) - WIDEST_CELL + 1, int(end))
            return [at for at in nearby if at in cells and at + cells[at][0] > start]
        return [at for at, (size, _) in cells.items() if at < end and at + size > start]

    def fill_under(self, start: float, end: float) -> Fill | None:
        """The fill that shows in all of a range, cells aside."""
        for fill in reversed(self.fills):
            if fill.start < end and fill.end > start:
                return fill if fill.start <= start and end <= fill.end else None
        return None

    def is_cleared(self, size: int) -> bool:
        """Whether the first bytes are all zero, as in a table of flags that nothing has set yet."""
        if any(type(value) is not int or value for _, value in self.cells.values()):
            return False
        fill = self.fill_under(0, size)
        is_zero_filled = fill is not None and type(fill.value) is int and not fill.value
        return is_zero_filled or sum(held for held, _ in self.cells.values()) == size > 0

    def put(self, offset: int, size: int, value: Value) -> None:
        present = self.cells.get(offset)
        if self.cells and (present is None or present[0] != size):
            self._clear(offset, offset + size, self.overlapping(offset, offset + size))
        self.cells[offset] = size, value

    def cover(self, fill: Fill, overlapping: Iterable[int] | None = None) -> None:
        self._clear(
            fill.start, fill.end, self.overlapping(fill.start, fill.end) if overlapping is None else overlapping
        )
        self.underlay(fill)

    def underlay(self, fill: Fill) -> None:
        """Put a fill beneath the cells."""
        self.fills = [old for old in self.fills if old.start < fill.start or old.end > fill.end]
        if len(self.fills) >= _MOST_FILLS:
            self.fills = [forgotten_fill()]
        self.fills.append(fill)

    def _clear(self, start: float, end: float, overlapping: Iterable[int]) -> None:
        for at in overlapping:
            size, _ = self.cells.pop(at)
            if at < start or at + size > end:
                self.underlay(unknown_fill(at, at + size))

    def cut(self, start: int, end: float) -> Contents:
        """A copy of a range, moved to offset 0."""
        showing = (fill for fill in self.fills if fill.start < end and fill.end > start)
        part = Contents([_moved(fill, start, end, -start) for fill in showing])
        for at in self.overlapping(start, end):
            size, value = self.cells[at]
            if start <= at and at + size <= end:
                part.cells[at - start] = size, value
            else:
                part.underlay(unknown_fill(at - start, at - start + size))
        return part

    def paste(self, offset: int, size: float, part: Contents) -> None:
        self.cover(unknown_fill(offset, offset + size))
        for fill in part.fills:
            if fill.start < size:
                self.underlay(_moved(fill, 0, size, offset))
        self.cells.update((at + offset, cell) for at, cell in part.cells.items() if at + cell[0] <= size)

    def values(self) -> list[Value]:
        found = [value for _, value in self.cells.values()]
        for fill in self.fills:
            if fill.value is not None:
                found.append(fill.value)
        return found + [member for _, member in self.members.values()] if self.members else found


def _moved(fill: Fill, start: int, end: float, distance: int) -> Fill:
    low, high = max(fill.start, start), min(fill.end, end)
    kinds = fill.is_input, fill.is_uniform, fill.is_forgotten
    return Fill(low + distance, high + distance, fill.value, fill.item_size, fill.key, fill.origin + distance, *kinds)
