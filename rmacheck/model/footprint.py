"""Sets of bytes, kept as strided runs."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Strided(NamedTuple):
    """`length` bytes from `start`, repeated by each `(count, stride)`, innermost first. Counts exceed 1."""

    start: int
    length: int
    repeats: tuple[tuple[int, int], ...] = ()

    @property
    def low(self) -> int:
        if not self.repeats:
            return self.start
        return self.start + sum((count - 1) * stride for count, stride in self.repeats if stride < 0)

    @property
    def high(self) -> int:
        """One past the last byte."""
        if not self.repeats:
            return self.start + self.length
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


def common_bytes(one: Strided, other: Strided) -> range | None:
    """Some run of bytes that lies in both sets, or None if they are disjoint."""
    # Runs are counted up from the first of `one` and down from the last of `other`, so that all steps add up.
    last_run = other.high - other.length
    distance = last_run - one.low
    limits: dict[int, int] = {}
    for count, stride in (*one.repeats, *other.repeats):
        if stride:
            limits[abs(stride)] = limits.get(abs(stride), 0) + count - 1
    steps = _steps_into(limits, distance - one.length + 1, distance + other.length - 1)
    if steps is None or not one.length or not other.length:
        return None
    start = one.low
    for count, stride in one.repeats:
        if stride:
            taken = min(count - 1, steps[abs(stride)])
            steps[abs(stride)] -= taken
            start += taken * abs(stride)
    other_start = last_run - sum(stride * taken for stride, taken in steps.items())
    return range(max(start, other_start), min(start + one.length, other_start + other.length))


def common_bytes_of(ones: Iterable[Strided], others: Iterable[Strided]) -> range | None:
    """Some run of bytes that lies in one of `ones` and in one of `others`."""
    open_runs: tuple[list[Strided], list[Strided]] = ([], [])
    tagged = [*((run, 0) for run in ones), *((run, 1) for run in others)]
    for run, side in sorted(tagged, key=lambda entry: entry[0].low):
        if shared := _meet(run, open_runs[1 - side]):
            return shared
        open_runs[side].append(run)
    return None


def repeated_bytes(runs: Iterable[Strided]) -> range | None:
    """Some run of bytes that the sets, taken together, name more than once."""
    open_runs: list[Strided] = []
    for run in sorted(runs, key=lambda run: run.low):
        if shared := next(_self_overlaps(run), None) or _meet(run, open_runs):
            return shared
        open_runs.append(run)
    return None


def _meet(run: Strided, open_runs: list[Strided]) -> range | None:
    """One step of a sweep: drop the sets that end before `run`, and compare it with the rest."""
    low = run.low
    open_runs[:] = [earlier for earlier in open_runs if earlier.high > low]
    return next(filter(None, (common_bytes(earlier, run) for earlier in open_runs)), None)


def _self_overlaps(run: Strided) -> Iterator[range]:
    for level, (count, stride) in enumerate(run.repeats):
        inner = Strided(run.start, run.length, run.repeats[:level])
        if shared := common_bytes(inner, inner.repeated(count - 1, stride).shifted(stride)):
            yield shared


def _steps_into(limits: dict[int, int], low: int, high: int) -> dict[int, int] | None:
    """How often to take each stride, within its limit, for a total between `low` and `high`."""
    if not limits:
        return {} if low <= 0 <= high else None
    if high - high % math.gcd(*limits) < low:
        return None
    reach = sum(stride * limit for stride, limit in limits.items())
    choices = {
        stride: range(max(0, limit - (reach - low) // stride), min(limit, high // stride) + 1)
        for stride, limit in limits.items()
    }
    # The stride with the fewest choices goes first: nested strides leave it one or two, however large the counts.
    stride = min(choices, key=lambda stride: choices[stride].stop - choices[stride].start)
    rest = {other: limit for other, limit in limits.items() if other != stride}
    for taken in choices[stride]:
        steps = _steps_into(rest, low - taken * stride, high - taken * stride)
        if steps is not None:
            return steps | {stride: taken}
    return None
