"""The first pass, over one rank: what its records mean, and where the run could be cut as far as this rank goes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rmacheck.model.events import Event, Sync, WindowCreate, WindowFree
from rmacheck.model.run import Need
from rmacheck.trace.format import Layout
from rmacheck.trace.records import RecordFile
from rmacheck.trace.reduction.activity import busy_until, is_busy
from rmacheck.trace.reduction.arrays import Ints, Mask, first_occurrences, mix, retain_freed_memory
from rmacheck.trace.reduction.discipline import conducts
from rmacheck.trace.reduction.flights import Flights, Threads
from rmacheck.trace.reduction.forms import Forms, Role, has_role
from rmacheck.trace.reduction.memory import RankMemory, rank_memory
from rmacheck.trace.reduction.outline import Outline
from rmacheck.trace.reduction.partners import debt, meeting_place, waits_for_all
from rmacheck.trace.reduction.reach import Zones
from rmacheck.trace.reduction.table import Nature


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
    legend: Ints
    releases: Ints  # as the file gives them
    request_width: int
    setups: Ints  # the records that begin a new version of the forms
    pins: Ints  # further records that must be in every excerpt
    ties: Ints  # those that must be in the excerpt of their piece, since another thread relies on them
    threads: Ints | None  # by site, if there are several
    rests: list[Ints]  # by thread: far apart, with nothing of that thread in flight before them
    records: int
    debt: int
    has_finalized: bool
    is_regular: bool  # if not, no meeting after the first irregular call is calm
    exclusive: int  # a bit for each window that it ever locks exclusively
    fence_intervals: dict[int, tuple[Ints, Ints]]  # by window, as in `Conduct`


def survey(file: RecordFile, calls: Sequence[Layout], need: Need, rest_distance: int) -> tuple[Survey, Meetings]:
    retain_freed_memory()
    return _Surveyor(Outline(file, calls), need).survey(rest_distance)


class _Surveyor:
    def __init__(self, outline: Outline, need: Need) -> None:
        self._outline, self._count, self._forms, self._form = outline, outline.count, outline.forms, outline.form
        self._is_quiet = outline.threading.is_quiet(outline.position) if outline.threading.are_several else None
        threads = None if self._is_quiet is None else Threads(outline.thread, self._is_quiet[:-1])
        self._waits, last = self._request_ends(), np.broadcast_to(self._count - 1, self._count)
        completions = np.where(
            (self._waits > 0) & (outline.nature.take(self._waits, mode="clip") == Nature.WAIT), self._waits, self._count
        )
        self._flights = Flights(self._forms, self._form, outline.target, last, completions, threads)
        self._memory = rank_memory(outline.sample, self._forms, outline.releases, need >= Need.WINDOW_MEMORY)
        self._conducts = list(conducts(self._flights, self._forms, self._form, outline.target, self._start_groups()))
        self._regular_rows = self._count
        self._mark_irregular(outline.rows_at(np.array(outline.sample.oddities, np.int64)))
        for conduct in self._conducts:
            self._mark_irregular(conduct.rows[conduct.is_irregular])

    def survey(self, rest_distance: int) -> tuple[Survey, Meetings]:
        outline, pins, ties = self._outline, self._pins(), self._ties()
        until = busy_until(outline, self._flights, self._conducts, self._memory, self._waits)
        del self._flights, self._waits  # the largest things here
        debts = self._debts()
        result = Survey(
            outline.layouts,
            self._forms,
            self._memory,
            outline.legend,
            outline.releases,
            outline.request_width,
            outline.position[np.flatnonzero(outline.nature == Nature.SETUP)],
            pins,
            ties,
            None if self._is_quiet is None else outline.threading.by_site,
            [self._rests(until, thread, rest_distance) for thread in range(outline.threading.count)],
            int(outline.ordinal[-1]),
            int(debts[-1]),
            outline.sample.has_finalized,
            self._regular_rows == self._count,
            int(np.bitwise_or.reduce(_bit(self._forms["window"][self._forms["is_exclusive"] != 0]))),
            {conduct.window: (conduct.fenced, conduct.intruding) for conduct in self._conducts},
        )
        is_calm = ~is_busy(until)
        if self._is_quiet is not None:
            is_calm &= self._is_quiet[:-1] & self._is_quiet[1:]
        return result, self._meetings(is_calm, pins, debts)

    def _request_ends(self) -> Ints:
        """For each row, the last of its bundles, or 0."""
        outline, waits = self._outline, np.zeros(self._count, np.int32)
        bundles = outline.requests.bundles()
        lasts = np.where(bundles.is_over, outline.rows_at(bundles.lasts), self._count).astype(np.int32)
        np.maximum.at(waits, outline.rows_at(bundles.calls), lasts[bundles.numbers])
        return waits

    def _ties(self) -> Ints:
        outline, flights = self._outline, self._flights
        if self._is_quiet is None:
            return np.zeros(0, np.int64)
        own, is_tie = outline.thread[flights.operations], flights.has(Role.LOCK_ALL, Role.UNLOCK_ALL)
        for ends in (flights.origin_ends, flights.target_ends):
            is_tie[ends[outline.thread[ends] != own]] = True
        # A lock that only its own thread uses is as good as one of a rank with a single thread.
        rows = np.flatnonzero(flights.is_on_member & (flights.role != Role.OTHER))
        parts = mix(flights.window[rows], outline.target[rows])
        users = parts[first_occurrences(parts + outline.thread[rows])]
        shared = np.setdiff1d(np.arange(len(users)), first_occurrences(users))
        is_tie[rows] |= np.isin(parts, users[shared]) & flights.has(Role.LOCK, Role.UNLOCK)[rows]
        return outline.position[np.flatnonzero(is_tie)]

    def _mark_irregular(self, rows: Ints) -> None:
        self._regular_rows = int(rows.min(initial=self._regular_rows))

    def _start_groups(self) -> dict[int, list[int]]:
        groups = {}
        for form in np.flatnonzero(self._forms["role"] == Role.START).tolist():
            (start,) = self._outline.models[form]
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
        debts = np.array([*map(_debt, self._outline.models), 0])[self._form]
        return np.cumsum(debts, out=debts)

    def _meetings(self, is_calm: Mask, pins: Ints, debts: Ints) -> Meetings:
        outline = self._outline
        places, waits = np.zeros(len(outline.models) + 1, np.int64), np.zeros(len(outline.models) + 1, bool)
        windows = Zones.of([*self._memory.exposed, *self._memory.shared])
        for index, events in enumerate(outline.models):
            for call in events[:1]:
                # After a pause, one rank may make a window before its first step, and another within that.
                if not (outline.resumed_at and isinstance(call, WindowCreate | WindowFree)):
                    places[index] = meeting_place(call, outline.sample.world_size)
                    waits[index] = waits_for_all(call, outline.sample.hints) and not self._fills(windows, index)
        rows = np.flatnonzero((places != 0)[self._form])
        rows = rows[outline.position[rows] >= outline.resumed_at]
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
            waits[form] & is_calm[rows] & (rows < self._regular_rows),
            debts[rows],
            mix(self._forms["key"][form], epochs, np.searchsorted(pins, stops)),
            locked,
        )

    def _fills(self, windows: Zones, form: int) -> bool:
        """A collective's result may still be written when other ranks have gone on."""
        first, count = self._forms["first_buffer"][form], self._forms["buffer_count"][form]
        buffers = self._forms.buffers[first : first + count]
        return bool(count and (windows.meet(buffers["low"], buffers["high"]) & buffers["is_write"]).any())

    def _rests(self, until: Ints, thread: int, distance: int) -> Ints:
        """Outside all locks, where that is near."""
        outline = self._outline
        if not len(marks := np.arange(distance, outline.ordinal[-1], distance)):
            return marks
        rows = np.flatnonzero(outline.thread == thread).astype(np.int32)
        role = self._forms["role"].astype(np.int8)[self._form[rows]]
        held = np.cumsum(has_role(role, Role.LOCK, Role.LOCK_ALL), dtype=np.int32)
        held -= np.cumsum(has_role(role, Role.UNLOCK, Role.UNLOCK_ALL), dtype=np.int32)
        is_free = ~is_busy(until, rows) & (outline.nature[rows] > Nature.REQUESTING)
        choices, following = [], np.append(rows[1:], self._count)[: len(rows)]
        for is_rest in (is_free & (held == 0), is_free):
            nexts = np.append(following[is_rest], self._count)
            choices.append(nexts[np.searchsorted(nexts, np.searchsorted(outline.ordinal, marks))])
        best, fair = choices
        return outline.position[np.unique(np.where(outline.ordinal[best] - marks < distance, best, fair))]


def _debt(events: Sequence[Event]) -> int:
    return (sum(map(debt, events)) + (1 << 63)) % (1 << 64) - (1 << 63)


def _bit(window: Ints | int) -> Ints:
    """Windows may share one, which only loses cuts."""
    return (1 << np.asarray(window) % 31).astype(np.int32)
