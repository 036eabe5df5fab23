"""When one rank has something under way that the rules follow to its end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from rmacheck.model.events import RequestDone, RequestDropped
from rmacheck.trace.reduction.arrays import Ints, Marks, Mask
from rmacheck.trace.reduction.discipline import Conduct
from rmacheck.trace.reduction.flights import Flights
from rmacheck.trace.reduction.forms import Role
from rmacheck.trace.reduction.memory import RankMemory
from rmacheck.trace.reduction.outline import Outline
from rmacheck.trace.reduction.reach import Reach, Zones, loads_and_stores, message_buffers, operation_buffers
from rmacheck.trace.reduction.table import IrreducibleError

_MOST_PROMISING_WINDOWS = 64  # each that asserts NOSTORE costs a pass over the rank


def busy_rows(outline: Outline, flights: Flights, conducts: Sequence[Conduct], memory: RankMemory) -> Mask:
    """The rows after which the rank is busy."""
    until = np.zeros(outline.count, np.int32)
    until[flights.operations] = flights.target_ends
    for conduct in conducts:
        if conduct.is_in_group_epoch.any():
            _prolong(until, conduct.rows, np.append(conduct.rows[1:], outline.count), conduct.is_in_group_epoch)
    _await_requests(until, outline)
    if memory.shared or memory.unstored:
        _await_synchronization(until, outline, flights, memory)
    return np.maximum.accumulate(until, out=until) > np.arange(outline.count, dtype=np.int32)


def _await_requests(until: Ints, outline: Outline) -> None:
    pending: dict[int, int] = {}
    for row, events in outline.events.items():
        for event in events:
            if isinstance(event, RequestDone | RequestDropped):
                started = pending.pop(event.request, row)
                until[started] = max(until[started], row)
            elif (request := getattr(event, "request", None)) is not None:
                pending[request] = row
    until[list(pending.values())] = outline.count


def _await_synchronization(until: Ints, outline: Outline, flights: Flights, memory: RankMemory) -> None:
    """Some rules look from a touch of window memory to the synchronization calls around it."""
    if len(memory.unstored) > _MOST_PROMISING_WINDOWS:
        raise IrreducibleError
    is_sync = flights.role > Role.OPERATION
    syncs, shared = Marks(is_sync), Zones.of(memory.shared)
    promises = [
        (Zones.of([span]), Marks(is_sync & (outline.forms["window"] == window)[outline.form]))
        for window, span in memory.unstored.items()
    ]
    for (rows, low, high, is_write), outlasts_call in _local_reaches(outline):
        if (is_shared := shared.meet(low, high)).any():
            _prolong(until, syncs.before(rows) + 1, rows, is_shared)
            _prolong(until, rows, syncs.after(rows), is_shared & is_write)
            until[rows[is_shared & outlasts_call]] = outline.count
        for zone, own_syncs in promises:
            if (is_stored := zone.meet(low, high) & is_write).any():
                _prolong(until, rows, own_syncs.after(rows), is_stored)


def _local_reaches(outline: Outline) -> Iterator[tuple[Reach, Mask]]:
    """The masks say which buffers of messages are still in use when their call returns."""
    forms = outline.forms
    for table, keys, _ in outline.tables():
        form = forms.find(keys)
        operations = np.flatnonzero(forms["role"][form] == Role.OPERATION)
        brief = [loads_and_stores(table), *operation_buffers(table, forms, form, operations)]
        reaches = [message_buffers(forms, form), *((each, np.zeros_like(each.is_write)) for each in brief)]
        for reach, outlasts_call in reaches:
            yield reach._replace(rows=outline.rows_at(table.batch.positions[reach.rows])), outlasts_call


def _prolong(until: Ints, rows: Ints, ends: Ints, is_meant: Mask) -> None:
    np.maximum.at(until, rows[is_meant], ends[is_meant].astype(until.dtype))
