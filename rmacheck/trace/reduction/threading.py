"""Which thread made each record of a rank, and when only one of them is at work."""

from __future__ import annotations

import numpy as np

from rmacheck.trace.format import Kind, State, Step
from rmacheck.trace.reduction.arrays import Ints, Mask
from rmacheck.trace.reduction.table import IrreducibleError, Table
from rmacheck.trace.slots import Batch

_MOST_SITES = 1 << 24
_MOST_THREADS = 1 << 10


class Threading:
    """Gathers from the tables of one rank."""

    def __init__(self) -> None:
        self.by_site: Ints = np.zeros(1, np.int16)
        self.count = 1
        self._has_teams = False
        # The positions at which a call, a team or a thread begins, and those at which one ends.
        self._starts: list[Ints] = []
        self._ends: list[Ints] = []

    @property
    def are_several(self) -> bool:
        return self.count > 1 or self._has_teams

    def add(self, table: Table) -> None:
        positions, rows = table.batch.positions, np.flatnonzero(table.kind == Kind.SITE)
        sites, steps = table.batch.field("site")[rows].astype(np.int64), np.flatnonzero(table.kind == Kind.THREAD)
        threads = table.word(np.append(rows, steps), 0)
        if (
            sites.max(initial=0) > _MOST_SITES
            or not 0 <= threads.min(initial=0) <= threads.max(initial=0) < _MOST_THREADS
        ):
            raise IrreducibleError
        self.by_site = np.pad(self.by_site, (0, max(int(sites.max(initial=0)) + 1 - len(self.by_site), 0)))
        self.by_site[sites], self.count = threads[: len(rows)], max(self.count, int(threads.max(initial=0)) + 1)
        forks = table.steps(Step.CREATE, Step.FORK)
        self._has_teams |= bool(len(forks))
        if self.are_several:
            returns = np.flatnonzero(table.kind == Kind.RETURN)
            stuck = (table.kind == Kind.CALL) & (table.batch.field("state") == State.ENTERED)
            self._starts += [table.word(returns, 0), positions[forks], positions[stuck]]
            self._ends += [positions[returns], positions[table.steps(Step.JOIN, Step.MERGE)]]

    def is_quiet(self, positions: Ints) -> Mask:
        """Whether all that any thread did before each position is ordered before all that any does from there on."""
        starts, ends = np.sort(np.concatenate(self._starts)), np.sort(np.concatenate(self._ends))
        self._starts.clear()
        self._ends.clear()
        return np.equal(starts.searchsorted(positions), ends.searchsorted(positions))


def threads_of(batch: Batch, by_site: Ints) -> Ints:
    threads = by_site.take(batch.field("site"), mode="clip")
    steps = np.flatnonzero(batch.field("kind") == Kind.THREAD)
    threads[steps] = batch.slots[batch.starts[steps], 1]
    return threads
