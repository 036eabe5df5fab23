"""The bytes of an array, or of the items that an index picks from it."""

from __future__ import annotations

import itertools
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Layout = tuple[int, int, tuple[int, ...], tuple[int, ...]]  # address, item size, shape, strides
    Run = tuple[int, int, int, int]  # address and size, so many times at a stride

# Of one operation. The rest is unseen, or a single gather could fill the trace.
MOST_RUNS = 1024


def runs_of(layout: Layout) -> Iterator[Run]:
    address, size, shape, strides = layout
    axes = []
    for stride, count in sorted((abs(stride), count) for stride, count in zip(strides, shape) if count > 1):
        if stride <= size:
            size += stride * (count - 1)
        else:
            axes.append((count, stride))
    address += sum(stride * (count - 1) for stride, count in zip(strides, shape) if stride < 0)
    *outer, (count, stride) = sorted(axes) or [(1, 0)]
    offsets = itertools.product(*(range(0, times * step, step) for times, step in outer))
    return ((address + sum(offset), size, count, stride) for offset in itertools.islice(offsets, MOST_RUNS))


def span_of(layout: Layout) -> Run:
    address, size, shape, strides = layout
    reaches = [stride * (count - 1) for stride, count in zip(strides, shape)]
    return address + sum(min(reach, 0) for reach in reaches), size + sum(map(abs, reaches)), 1, 0


def picked_runs(layout: Layout, index: Any) -> Iterator[Run]:
    """For an index with arrays or lists in it: the same index picks from the offsets of the items."""
    numpy = sys.modules["numpy"]
    address, size, shape, strides = layout
    offsets = 0
    for axis, (count, stride) in enumerate(zip(shape, strides)):
        steps = (numpy.arange(count) * stride).reshape([count] + [1] * (len(shape) - axis - 1))
        offsets += numpy.broadcast_to(steps, shape)[index]
    ordered = numpy.sort(offsets, axis=None)
    if not ordered.size:
        return iter(())
    gaps = numpy.flatnonzero(ordered[1:] - ordered[:-1] > size)[:MOST_RUNS]
    firsts, lasts = [ordered[0], *ordered[gaps + 1]], [*ordered[gaps], ordered[-1]][:MOST_RUNS]
    return ((address + int(first), int(last - first) + size, 1, 0) for first, last in zip(firsts, lasts))
