"""When one rank has something under way that the rules follow to its end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from rmacheck.model.synchronization import Does
from rmacheck.trace.reduction.arrays import Ints, Marks, Mask
from rmacheck.trace.reduction.discipline import Conduct
from rmacheck.trace.reduction.flights import Flights
from rmacheck.trace.reduction.forms import BUFFERS, Role, roles_that
from rmacheck.trace.reduction.memory import RankMemory
from rmacheck.trace.reduction.outline import Outline
from rmacheck.trace.reduction.reach import Reach, Zones, loads_and_stores, message_buffers, named_buffers
from rmacheck.trace.reduction.table import IrreducibleError

_MOST_WATCHED_WINDOWS = 64  # each costs a pass over the rank
_PUBLISHING, _REFRESHING = roles_that(Does.PUBLISH), roles_that(Does.REFRESH)


def busy_until(
    outline: Outline, flights: Flights, conducts: Sequence[Conduct], memory: RankMemory, waits: Ints
) -> Ints:
    """For each row, the one at which all that it has begun is over. `waits` end the rows' requests."""
    until = waits.copy()
    until[flights.operations] = np.maximum(flights.ends, until[flights.operations])
    for conduct in conducts:
        if conduct.is_in_group_epoch.any():
            _prolong(until, conduct.rows, np.append(conduct.rows[1:], outline.count), conduct.is_in_group_epoch)
    if memory.shared or memory.unstored or memory.copied:
        _await_synchronization(until, outline, flights, memory, waits)
    return until


def is_busy(until: Ints, rows: Ints | None = None) -> Mask:
    """After each of the rows, with what those have begun."""
    if rows is None:
        return np.maximum.accumulate(until) > np.arange(len(until), dtype=np.int32)
    return np.maximum.accumulate(until[rows]) > rows


def _await_synchronization(until: Ints, outline: Outline, flights: Flights, memory: RankMemory, waits: Ints) -> None:
    """Some rules look from a touch of window memory to the synchronization calls around it."""
    if len(memory.unstored) + len(memory.copied) > _MOST_WATCHED_WINDOWS:
        raise IrreducibleError
    is_sync = flights.role > Role.OPERATION

    def marks(window: int, is_such: Mask) -> Marks:
        return Marks(is_such & (outline.forms["window"] == window)[outline.form])

    syncs, over = Marks(is_sync), np.where(flights.role == Role.OPERATION, until, waits + 1).clip(max=outline.count)
    # Some memory, the calls that a touch of it looks back to, and those that a store to it looks ahead to.
    watches: list[tuple[Zones, Marks | None, Marks]] = [(Zones.of(memory.shared), syncs, syncs)]
    watches += [(Zones.of([span]), None, marks(window, is_sync)) for window, span in memory.unstored.items()]
    for window, spans in memory.copied.items():
        watches.append(
            (Zones.of(spans), marks(window, flights.has(*_REFRESHING)), marks(window, flights.has(*_PUBLISHING)))
        )
    for rows, low, high, is_write in _local_reaches(outline):
        for zones, earlier, later in watches:
            if zones and (is_inside := zones.meet(low, high)).any():
                if earlier:
                    _prolong(until, earlier.before(rows) + 1, rows, is_inside)
                ends = np.maximum(rows, over[rows] - 1)
                _prolong(until, rows, later.after(ends), is_inside & is_write)


def _local_reaches(outline: Outline) -> Iterator[Reach]:
    forms = outline.forms
    for table, keys, _ in outline.tables():
        form = forms.find(keys)
        operations = np.flatnonzero(forms["role"][form] == Role.OPERATION)
        buffers = named_buffers(table, forms, form, operations, BUFFERS)
        for reach in (loads_and_stores(table), *buffers, *message_buffers(table, forms, form)):
            yield reach._replace(rows=outline.rows_at(table.batch.positions[reach.rows]))


def _prolong(until: Ints, rows: Ints, ends: Ints, is_meant: Mask) -> None:
    np.maximum.at(until, rows[is_meant], ends[is_meant].astype(until.dtype))
