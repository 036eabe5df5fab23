"""Which call ends each operation, and which unlock each lock, where the epochs are in order."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rmacheck.model.synchronization import Does
from rmacheck.trace.reduction.arrays import Ints, Marks, Mask
from rmacheck.trace.reduction.forms import Forms, Role, Use, has_role, roles_that


class Threads(NamedTuple):
    """A call ends another thread's operation for certain only if it is quiet: no other thread is at work."""

    of_row: Ints
    is_quiet: Mask


class Flights:
    """Rows are the records of one or more stretches. What does not end within its stretch lasts until the last row."""

    def __init__(
        self, forms: Forms, form: Ints, target: Ints, last: Ints, waits: Ints, threads: Threads | None = None
    ) -> None:
        """`last` is the last row of each row's stretch, and `waits` the row that ends its request, or one after all."""
        self._waits, self._threads = waits, threads
        self.role, self.last = forms["role"].astype(np.int8)[form], last
        self.window = np.unique(forms["window"], return_inverse=True)[1].astype(np.int32)[form]
        self.is_on_member = (target >= 0) & (target < forms["members"].astype(np.int32)[form])
        is_operation = self.role == Role.OPERATION
        self.is_void = is_operation & (target == forms["nobody"][form])
        self.operations = np.flatnonzero(is_operation & ~self.is_void)
        self._reads_only = (forms["target_use"] == Use.READ)[form[self.operations]]
        self._part = self.window * int(forms["members"].max() + 1) + np.where(self.is_on_member, target + 1, 0)

    def has(self, *roles: Role) -> Mask:
        return has_role(self.role, *roles)

    @cached_property
    def target_ends(self) -> Ints:
        """For each of the operations."""
        return self._completions(Does.TARGET, Does.NOTHING)

    @cached_property
    def origin_ends(self) -> Ints:
        local = self._completions(Does.ORIGIN, but_not=Does.TARGET)
        return np.minimum(np.minimum(local, self._waits[self.operations]), self.target_ends)

    @cached_property
    def ends(self) -> Ints:
        """After which nothing of each operation is left. The end of an active epoch is still its own."""
        is_early = self._reads_only & ~has_role(self.role[self.target_ends], Role.FENCE, Role.COMPLETE)
        return np.where(is_early, self.origin_ends, self.target_ends) if is_early.any() else self.target_ends

    def locks_of(self, rows: Ints) -> Ints:
        """The lock of each row's target that is held when its call is made, or -1."""
        return self._held(rows, self._locks, Role.LOCK)

    def general_locks_of(self, rows: Ints) -> Ints:
        return self._held(rows, Marks(self.has(Role.LOCK_ALL, Role.UNLOCK_ALL), self.window), Role.LOCK_ALL)

    @cached_property
    def lock_pairs(self) -> tuple[Ints, Ints]:
        """The locks that are released within their stretch, and their unlocks."""
        single, general = (np.flatnonzero(self.role == role) for role in (Role.UNLOCK, Role.UNLOCK_ALL))
        locks = np.concatenate((self.locks_of(single), self.general_locks_of(general)))
        return locks[locks >= 0], np.concatenate((single, general))[locks >= 0]

    @cached_property
    def _locks(self) -> Marks:
        return Marks(self.has(Role.LOCK, Role.UNLOCK), self._part)

    def _held(self, rows: Ints, marks: Marks, role: Role) -> Ints:
        found = marks.before(rows)
        return np.where((found >= 0) & (self.role[found] == role) & (self.last[found] == self.last[rows]), found, -1)

    def _completions(self, do: Does, but_not: Does) -> Ints:
        on_all = self._next(roles_that(do, but_not | Does.ONE_TARGET), self.window)
        return np.minimum(on_all, self._next(roles_that(do | Does.ONE_TARGET, but_not), self._part))

    def _next(self, roles: tuple[Role, ...], keys: Ints) -> Ints:
        is_end, last = self.has(*roles), self.last[self.operations]
        if not is_end.any():
            return last
        if (threads := self._threads) is None:
            return np.minimum(Marks(is_end, keys).after(self.operations), last)
        own = Marks(is_end, keys * np.int64(threads.of_row.max() + 1) + threads.of_row).after(self.operations)
        return np.minimum(np.minimum(own, Marks(is_end & threads.is_quiet, keys).after(self.operations)), last)
