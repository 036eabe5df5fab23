"""Gathers touches of memory into clusters that share no byte, and tells in which a race is out of the question."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rmacheck.trace.reduction.arrays import Ints, Mask, run_starts, scatter
from rmacheck.trace.slots import spread


class Clusters(NamedTuple):
    """A single touch is a cluster too. In `owner`, `manner` and `guard`, 0 stands for none, or for more than one."""

    low: Ints
    high: Ints
    is_written: Mask
    has_rma: Mask
    owner: Ints  # the thread, from 1; threads count anew for writes that end only with an exposure epoch
    manner: Ints  # of atomic operations
    op_bits: Ints
    guard: Ints  # the window whose lock is held, exclusively for a write

    @classmethod
    def joined(cls, several: Sequence[Clusters]) -> Clusters:
        return cls._make(map(np.concatenate, zip(*several, strict=True)))

    def is_solitary(self) -> Mask:
        """Whether its touches can neither race nor pass a signal, unless they are crowded."""
        return ~self.is_written | ~self.has_rma | (self.owner != 0)

    def is_atomic(self) -> Mask:
        return np.logical_and(self.manner != 0, self.op_bits & (self.op_bits - 1) == 0)

    def is_harmless(self) -> Mask:
        return self.is_solitary() | self.is_atomic() | (self.guard != 0)

    def merged(self) -> tuple[Clusters, Ints]:
        """Merge those that overlap. The numbers say which cluster each one went into."""
        order = np.argsort(self.low, kind="stable")  # which makes use of the ascending runs of loops
        low, high = self.low[order], np.maximum.accumulate(self.high[order])
        is_first = np.append(True, low[1:] >= high[:-1])[: len(low)]
        into = np.empty_like(order)
        into[order] = np.cumsum(is_first) - 1
        heads = order[is_first]

        def some(values: Mask) -> Mask:
            found = np.zeros(len(heads), bool)
            found[into[values]] = True
            return found

        def common(values: Ints) -> Ints:
            if not values.any():
                return np.zeros_like(heads)
            first = values[heads]
            first[into[values != first[into]]] = 0
            return first

        has_ops = self.op_bits.any()
        merged = Clusters(
            low[is_first],
            high[np.roll(is_first, -1)],
            some(self.is_written),
            some(self.has_rma),
            common(self.owner),
            common(self.manner),
            np.bitwise_or.reduceat(self.op_bits[order], np.flatnonzero(is_first)) if has_ops else np.zeros_like(heads),
            common(self.guard),
        )
        return merged, into

    def overlaid(self) -> Clusters:
        """Merge only the bytes that are shared, so that a long cluster does not take on the traits of a short one."""
        points = np.sort(np.append(self.low, self.high), kind="stable")
        points = points[run_starts(points)]
        firsts = np.searchsorted(points, self.low)
        lengths = np.searchsorted(points, self.high) - firsts
        parts = spread(firsts, lengths)
        split = Clusters._make(column.repeat(lengths) for column in self)
        return split._replace(low=points[parts], high=points[parts + 1]).merged()[0]

    def coalesced(self) -> Clusters:
        """Join merged clusters that are adjacent and alike, since a loop over an array makes one for each item."""
        is_first = np.append(True, self.low[1:] != self.high[:-1])[: len(self.low)]
        for column in self[2:]:
            is_first[1:] |= column[1:] != column[:-1]
        return Clusters._make(column[is_first] for column in self)._replace(high=self.high[np.roll(is_first, -1)])


def crowded(touches: Clusters, clusters: Clusters, into: Ints, starts: Ints, ends: Ints) -> Ints:
    """The touches that may share bytes with one that their own thread has in flight, where either writes.

    Each is in flight from one row to another, and the rows of different threads do not interleave.
    """
    rows = np.arange(len(into))
    for _ in range(2):
        is_shared = clusters.is_written & clusters.has_rma & (np.bincount(into) > 1)
        rows, into = rows[is_shared[into]], into[is_shared[into]]
        if not len(rows):
            break
        base = into * (ends.max() + 1)
        order = np.argsort(base + starts[rows], kind="stable")
        rows, base = rows[order], base[order]
        start, end, is_write = base + starts[rows], base + ends[rows], touches.is_written[rows]
        any_until, write_until = np.maximum.accumulate(end), np.maximum.accumulate(np.where(is_write, end, -1))
        collides = start[1:] <= np.where(is_write[1:], any_until[:-1], write_until[:-1])
        rounds = np.cumsum(np.append(True, start[1:] > any_until[:-1]))
        is_busy = np.zeros(rounds[-1] + 1, bool)
        is_busy[rounds[1:][collides]] = True
        rows, rounds = rows[is_busy[rounds]], rounds[is_busy[rounds]]
        if not len(rows):
            break
        # A touch of a whole array at another time may be all that has joined those of its parts.
        own = Clusters._make(column[rows] for column in touches)
        firsts = run_starts(rounds)
        shift = scatter(rounds) - own.low[firsts].repeat(np.diff(firsts, append=len(rows)))
        clusters, into = own._replace(low=own.low + shift, high=own.high + shift).merged()
    return rows
