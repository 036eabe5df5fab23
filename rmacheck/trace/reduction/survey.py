"""The first pass, over one rank: what its records mean, and where the run could be cut as far as this rank goes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rmacheck.model.events import Event, Sync
from rmacheck.trace.format import Layout
from rmacheck.trace.records import RecordFile
from rmacheck.trace.reduction.activity import busy_rows
from rmacheck.trace.reduction.arrays import Ints, Mask, first_occurrences, mix, retain_freed_memory
from rmacheck.trace.reduction.discipline import conducts
from rmacheck.trace.reduction.flights import Flights
from rmacheck.trace.reduction.forms import Forms, Role
from rmacheck.trace.reduction.memory import RankMemory, rank_memory
from rmacheck.trace.reduction.outline import Outline
from rmacheck.trace.reduction.partners import debt, meeting_place, waits_for_all
from rmacheck.trace.reduction.table import Nature, is_setup
from rmacheck.trace.slots import Batch


class Meetings(NamedTuple):
    """The calls in which all ranks may wait for each other. Each column describes the moment after them."""

    stop: Ints  # the next position
    records: Ints  # so far
    place: Ints
    is_calm: Mask  # the call has waited for all, and nothing of this rank is in flight
    debt: Ints
    state: Ints  # a hash of all that later calls depend on
    locked: Ints  # a bit for each window of which a lock is held


@dataclass(slots=True)
class Survey:
    """Lists of records hold their positions."""

    layouts: dict[int, Layout]
    forms: Forms
    memory: RankMemory
    legend: Batch
    setups: Ints  # the records that begin a new version of the forms
    pins: Ints  # further records that must be in every excerpt
    rests: Ints  # far apart, with nothing in flight before them
    records: int
    debt: int
    has_finalized: bool
    is_regular: bool  # if not, no meeting after the first irregular call is calm
    exclusive: int  # a bit for each window that it ever locks exclusively
    fence_intervals: dict[int, tuple[Ints, Ints]]  # by window, as in `Conduct`


def survey(file: RecordFile, calls: Sequence[Layout], rest_distance: int) -> tuple[Survey, Meetings]:
    retain_freed_memory()
    return _Surveyor(Outline(file, calls)).survey(rest_distance)


class _Surveyor:
    def __init__(self, outline: Outline) -> None:
        self._outline, self._count, self._forms, self._form = outline, outline.count, outline.forms, outline.form
        last = np.broadcast_to(self._count - 1, self._count)
        self._flights = Flights(self._forms, self._form, outline.target, last)
        self._memory = rank_memory(outline.sample, self._forms)
        self._conducts = list(conducts(self._flights, self._forms, self._form, outline.target, self._start_groups()))
        self._regular_rows = self._count
        self._mark_irregular(outline.rows_at(np.array(outline.sample.oddities, np.int64)))
        for conduct in self._conducts:
            self._mark_irregular(conduct.rows[conduct.is_irregular])

    def survey(self, rest_distance: int) -> tuple[Survey, Meetings]:
        outline, pins = self._outline, self._pins()
        is_busy = busy_rows(outline, self._flights, self._conducts, self._memory)
        del self._flights  # the largest thing here
        debts = self._debts()
        result = Survey(
            outline.layouts,
            self._forms,
            self._memory,
            outline.legend,
            outline.position[np.flatnonzero(is_setup(outline.nature))],
            pins,
            self._rests(is_busy, rest_distance),
            int(outline.ordinal[-1]),
            int(debts[-1]),
            outline.sample.has_finalized,
            self._regular_rows == self._count,
            int(np.bitwise_or.reduce(_bit(self._forms["window"][self._forms["is_exclusive"] != 0]))),
            {conduct.window: (conduct.fenced, conduct.intruding) for conduct in self._conducts},
        )
        return result, self._meetings(is_busy, pins, debts)

    def _mark_irregular(self, rows: Ints) -> None:
        self._regular_rows = int(rows.min(initial=self._regular_rows))

    def _start_groups(self) -> dict[int, list[int]]:
        groups = {}
        for form in np.flatnonzero(self._forms["role"] == Role.START).tolist():
            (start,) = self._outline.events[self._outline.models[form]]
            assert isinstance(start, Sync)
            group = set(start.group or ())
            groups[form] = [index for index, rank in enumerate(start.window.members or ()) if rank in group]
        return groups

    def _pins(self) -> Ints:
        """What the report may name without it being at fault, and what the rules take note of for the whole run."""
        flights = self._flights
        exclusive = np.flatnonzero((self._forms["is_exclusive"] != 0)[self._form])
        pins = [exclusive[first_occurrences(flights.window[exclusive])]]
        if self._regular_rows < self._count:
            syncs = np.flatnonzero(flights.role[: self._regular_rows] > Role.OPERATION)[::-1]
            kinds = mix(flights.window[syncs], flights.role[syncs], self._outline.target[syncs])
            pins.append(syncs[first_occurrences(kinds)])
        return np.unique(np.append(self._outline.position[np.concatenate(pins)], self._outline.last_call))

    def _debts(self) -> Ints:
        """Up to each row."""
        events = self._outline.events
        debts = np.array([*(_debt(events[row]) for row in self._outline.models), 0])[self._form]
        debts[list(events)] = [_debt(own) for own in events.values()]
        return np.cumsum(debts, out=debts)

    def _meetings(self, is_busy: Mask, pins: Ints, debts: Ints) -> Meetings:
        outline = self._outline
        places, waits = np.zeros(len(outline.models) + 1, np.int64), np.zeros(len(outline.models) + 1, bool)
        for index, row in enumerate(outline.models):
            for call in outline.events[row] if outline.nature[row] == Nature.BULK else ():
                places[index], waits[index] = meeting_place(call, outline.sample.world_size), waits_for_all(call)
        rows = np.flatnonzero((places != 0)[self._form])
        form, changes, locked = self._form[rows], np.zeros(self._count, np.int64), np.zeros(len(rows), np.int32)
        for conduct in self._conducts:
            changes[conduct.rows] = conduct.states
            changes[conduct.rows[1:]] -= conduct.states[:-1]
            if conduct.holds_lock.any():
                end = self._count if conduct.holds_lock[-1] else conduct.rows[-1]
                within = slice(*np.searchsorted(rows, (conduct.rows[0], end)))
                latest = np.searchsorted(conduct.rows, rows[within], "right") - 1
                locked[within] |= conduct.holds_lock[latest] * _bit(conduct.window)
        epochs = np.cumsum(changes, out=changes)[rows]
        del changes
        self._conducts.clear()
        return Meetings(
            stops := outline.position[rows + 1],
            outline.ordinal[rows + 1],
            places.astype(np.int32)[form],
            waits[form] & ~is_busy[rows] & (rows < self._regular_rows),
            debts[rows],
            mix(self._forms["key"][form], epochs, np.searchsorted(pins, stops)),
            locked,
        )

    def _rests(self, is_busy: Mask, distance: int) -> Ints:
        """Outside all locks, where that is near."""
        outline = self._outline
        if not len(marks := np.arange(distance, outline.ordinal[-1], distance)):
            return marks
        changes = np.zeros(self._count, np.int8)
        for conduct in self._conducts:
            changes[conduct.rows] = np.diff(conduct.holds_lock.astype(np.int8), prepend=0)
        is_free = ~is_busy & (self._forms["role"] > Role.OPERATION)[self._form]
        is_free &= outline.nature == Nature.BULK  # or else its return follows
        choices = []
        for is_rest in (is_free & (np.cumsum(changes, dtype=np.int32) == 0), is_free):
            rows = np.append(np.flatnonzero(is_rest) + 1, self._count)
            choices.append(rows[np.searchsorted(rows, np.searchsorted(outline.ordinal, marks))])
        best, fair = choices
        return outline.position[np.unique(np.where(outline.ordinal[best] - marks < distance, best, fair))]


def _debt(events: Sequence[Event]) -> int:
    return (sum(map(debt, events)) + (1 << 63)) % (1 << 64) - (1 << 63)


def _bit(window: Ints | int) -> Ints:
    """Windows may share one, which only loses cuts."""
    return (1 << np.asarray(window) % 31).astype(np.int32)
