"""Sets of bytes, kept as strided runs."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Strided:
    """`length` bytes from `start`, repeated by each `(count, stride)`, innermost first. Counts exceed 1."""

    start: int
    length: int
    repeats: tuple[tuple[int, int], ...] = ()

    @property
    def low(self) -> int:
        return self.start + sum((count - 1) * stride for count, stride in self.repeats if stride < 0)

    @property
    def high(self) -> int:
        """One past the last byte."""
        return self.start + self.length + sum((count - 1) * stride for count, stride in self.repeats if stride > 0)

    def shifted(self, distance: int) -> Strided:
        return Strided(self.start + distance, self.length, self.repeats)

    def repeated(self, count: int, stride: int) -> Strided:
        """This set `count` times, `stride` bytes apart; `count` is at least 1."""
        if count == 1:
            return self
        if not self.repeats:
            if stride == self.length:
                return Strided(self.start, self.length * count)
        else:
            outer_count, outer_stride = self.repeats[-1]
            if stride == outer_count * outer_stride:
                return Strided(self.start, self.length, (*self.repeats[:-1], (outer_count * count, outer_stride)))
        return Strided(self.start, self.length, (*self.repeats, (count, stride)))
