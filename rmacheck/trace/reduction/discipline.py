"""How far a rank uses its epochs in the plainest way, and which epochs are open where.

Anything else is left to the rules, with all that follows it.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from rmacheck.model.handles import Assertion
from rmacheck.model.synchronization import CLOSERS, Does
from rmacheck.trace.reduction.arrays import Ints, Mask, mix, run_starts
from rmacheck.trace.reduction.flights import Flights
from rmacheck.trace.reduction.forms import Forms, Role, has_role, roles_that

_CLOSERS = {Role[opener.name]: Role[closer.name] for opener, closer in CLOSERS.items() if opener is not closer}
_OPENERS = tuple(_CLOSERS)
_ON_ONE_TARGET = (Role.OPERATION, *roles_that(Does.ONE_TARGET))


@dataclass(slots=True)
class Conduct:
    """A rank's calls on one window. The masks and `states` have an item for each of the rows."""

    window: int
    rows: Ints
    is_irregular: Mask
    holds_lock: Mask  # after the call, as in the next two
    is_in_group_epoch: Mask
    states: Ints  # a hash of the open epochs
    fenced: Ints  # the counts of fences after which it makes operations that rely on them
    intruding: Ints  # those after which it opens other epochs


def conducts(
    flights: Flights, forms: Forms, form: Ints, target: Ints, groups: Mapping[int, list[int]]
) -> Iterator[Conduct]:
    """`groups` has the targets of each form of a start."""
    rows = np.flatnonzero((flights.role != Role.OTHER) & ~flights.is_void)
    rows = rows[np.argsort(flights.window[rows], kind="stable")].astype(np.int32)
    for own in np.split(rows, run_starts(flights.window[rows])[1:]) if len(rows) else ():
        yield _Calls(flights, forms, own, form[own], target[own]).conduct(groups)


class _Calls:
    def __init__(self, flights: Flights, forms: Forms, rows: Ints, form: Ints, target: Ints) -> None:
        self._flights, self._forms, self._rows, self._form, self._target = flights, forms, rows, form, target
        self._role = flights.role[rows]
        self._locks = self._open(Role.LOCK)
        self._general = self._open(Role.LOCK_ALL)
        self._started = self._open(Role.START)
        self._posted = self._open(Role.POST)
        opener = self._latest(self._has(Role.FENCE, *_OPENERS))
        opens = (forms["role"] == Role.FENCE) & (forms["assertion"] & Assertion.NOSUCCEED == 0)
        self._is_fenced = (opener >= 0) & opens[form[opener]]

    def conduct(self, groups: Mapping[int, list[int]]) -> Conduct:
        is_fenced_operation, is_opener = self._has(Role.OPERATION) & self._is_fenced, self._has(*_OPENERS)
        intrudes = is_opener & np.append(False, is_fenced_operation[:-1])
        fences = np.cumsum(self._has(Role.FENCE), dtype=np.int32)
        fenced, intruding = fences[is_fenced_operation], fences[is_opener & (fences > 0)]
        return Conduct(
            int(self._forms["window"][self._form[0]]),
            self._rows,
            intrudes | ~self._is_permitted(groups),
            self._locks | self._general,
            self._started | self._posted,
            self._states(),
            fenced[run_starts(fenced)],
            intruding[run_starts(intruding)],
        )

    def _is_permitted(self, groups: Mapping[int, list[int]]) -> Mask:
        locks, general, started, posted = (
            np.append(False, after[:-1]) for after in (self._locks, self._general, self._started, self._posted)
        )
        held = self._flights.locks_of(self._rows) >= 0 if locks.any() else locks
        is_idle = ~(locks | general | started)
        needs = {
            (Role.OPERATION,): self._is_fenced | held | general | (started & self._is_in_group(groups)),
            (Role.FENCE,): is_idle & ~posted,
            (Role.START, Role.LOCK_ALL): is_idle,
            (Role.COMPLETE,): started,
            (Role.POST,): ~posted,
            (Role.WAIT, Role.TEST): posted,
            (Role.LOCK,): ~(held | general | started),
            (Role.UNLOCK,): held,
            (Role.UNLOCK_ALL,): general,
            roles_that(Does.NEEDS_LOCK | Does.ONE_TARGET): held | general,
            roles_that(Does.NEEDS_LOCK, but_not=Does.ONE_TARGET): locks | general,
        }
        is_permitted = np.zeros(len(self._rows), bool)
        for roles, is_met in needs.items():
            is_permitted |= self._has(*roles) & is_met
        return is_permitted & (self._flights.is_on_member[self._rows] | ~self._has(*_ON_ONE_TARGET))

    def _is_in_group(self, groups: Mapping[int, list[int]]) -> Mask:
        if not self._started.any():
            return self._started
        start, size = self._form[self._latest(self._has(Role.START))], self._forms["members"].max()
        pairs = [form * size + target for form in np.unique(start).tolist() for target in groups.get(form, ())]
        return np.isin(start * size + self._target, pairs)

    def _states(self) -> Ints:
        """Only the calls that open and close epochs are hashed, since there are far fewer."""
        is_step = self._has(Role.FENCE, Role.UNLOCK, Role.UNLOCK_ALL, *_OPENERS)
        role, rows = self._role[is_step], self._rows[is_step]
        names = mix(self._forms["key"][self._form[is_step]], self._target[is_step])
        states = names * has_role(role, Role.LOCK, Role.LOCK_ALL)
        for closer, find in ((Role.UNLOCK, self._flights.locks_of), (Role.UNLOCK_ALL, self._flights.general_locks_of)):
            if (is_closer := role == closer).any():
                states[is_closer] = -names[np.searchsorted(rows, find(rows[is_closer]))]
        np.cumsum(states, out=states)
        fence = self._latest(role == Role.FENCE)
        states += names[fence] * (fence >= 0) + self._is_fenced[is_step]
        return np.append(0, states)[np.cumsum(is_step, dtype=np.int32)]

    def _has(self, *roles: Role) -> Mask:
        return has_role(self._role, *roles)

    def _open(self, opener: Role) -> Mask:
        opens, closer = self._role == opener, _CLOSERS[opener]
        return np.cumsum(opens.astype(np.int8) - (self._role == closer), dtype=np.int32) > 0 if opens.any() else opens

    @staticmethod
    def _latest(is_marked: Mask) -> Ints:
        """The last marked row up to each row, or -1."""
        return np.maximum.accumulate(np.where(is_marked, np.arange(len(is_marked), dtype=np.int32), -1))
