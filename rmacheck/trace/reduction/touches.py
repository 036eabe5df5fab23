"""The memory that the records of a span may touch, and the operations that may be at fault by themselves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rmacheck.model.handles import Assertion
from rmacheck.model.memory import FIRST_PAGE_END
from rmacheck.trace.reduction.arrays import Ints, scatter
from rmacheck.trace.reduction.forms import BUFFERS, FARTHEST, Role
from rmacheck.trace.reduction.overlaps import Clusters
from rmacheck.trace.reduction.reach import Reach, loads_and_stores, message_buffers, named_buffers, released, side_reach
from rmacheck.trace.reduction.sheet import Sheet
from rmacheck.trace.reduction.table import Nature
from rmacheck.trace.reduction.traits import Trait

_MOST_RELEASES_AHEAD = 16


class _Some(NamedTuple):
    bytes: Clusters
    rows: Ints
    ends: Ints


class Touches:
    """Each is in flight from its row to its end. The bytes of all ranks and pieces lie apart on one axis."""

    def __init__(self, sheet: Sheet, first_piece: int) -> None:
        self._first_piece = first_piece
        self._sheet, self._piece_origin = sheet, scatter(np.arange(sheet.pieces) - sheet.pieces)
        self.is_misfit = sheet.has_form(sheet.forms["is_suspect"] != 0)
        self.is_misfit |= sheet.is_abandoned & (sheet.table.nature == Nature.REQUESTING)
        self.is_on_heap = np.zeros(sheet.table.count, np.int64)  # a bit for each of its buffers that may be
        self._owner = 1 + sheet.rank + 2 * len(sheet.memory.origin) * sheet.thread
        parts = [self._at_targets(), *self._at_home()]
        self.bytes = Clusters.joined([part.bytes for part in parts])
        self.rows = np.concatenate([part.rows for part in parts])
        self.ends = np.concatenate([part.ends for part in parts])
        sheet.note(Trait.MISFIT, self.is_misfit)

    def _at_targets(self) -> _Some:
        sheet = self._sheet
        table, forms, flights, memory = sheet.table, sheet.forms, sheet.flights, sheet.memory
        rows, closers = flights.operations, flights.target_ends
        form = sheet.form[rows]
        part = forms["first_part"][form] + sheet.target[rows]
        displacement, unit, base = table.field(rows, "target_disp", 0), memory.unit[part], memory.base[part]
        offset = np.where(np.abs(displacement * unit.astype(float)) < FARTHEST, displacement * unit, FARTHEST)
        reach = side_reach(table, forms, sheet.form, rows, "target", offset)

        is_misfit = (reach.low < 0) | (reach.high > memory.size[part])
        if len(outside := np.flatnonzero(is_misfit)):
            pieces = self._first_piece + sheet.piece[rows[outside]]
            is_misfit[outside] = ~memory.is_attached(part[outside], reach.low[outside], reach.high[outside], pieces)
        for count in table.counts(rows):
            is_misfit |= count < 1
        is_misfit &= (table.field(rows, "target_count", 1) != 0) if is_misfit.any() else False
        is_misfit |= reach.is_write & memory.refuses_writes[part]
        # Its buffer or window may be gone by its end, which another thread may have brought about.
        is_left = (
            (flights.ends == flights.last[rows])
            & sheet.is_threaded[rows]
            & (flights.role[flights.ends] <= Role.OPERATION)
        )
        is_misfit |= np.where(is_left, sheet.last_version[rows], sheet.version[flights.ends]) != sheet.version[rows]
        is_misfit |= sheet.has_form(forms["assertion"] & Assertion.NOPRECEDE != 0, closers)
        self.is_misfit[rows[is_misfit]] = True

        manner = forms["manner"][form]
        if manner.any():
            manner = np.where(manner, manner + (base + offset) % forms["element_size"][form].clip(1), 0)
        owner = self._owner[rows] + len(memory.origin) * (flights.role[closers] == Role.COMPLETE)
        guard = np.zeros_like(owner)
        if flights.has(Role.LOCK).any():
            lock = flights.locks_of(rows)
            is_guarded = (
                (lock >= 0)
                & ~sheet.is_threaded[rows]
                & (~reach.is_write | sheet.has_form(forms["is_exclusive"] != 0, lock))
            )
            guard = forms["window"][form] * is_guarded
        reach = reach._replace(low=reach.low + base, high=reach.high + base)
        ends = np.where(reach.is_write, closers, flights.origin_ends)
        return self._some(reach, memory.part_origin[part], ends, True, (owner, manner, forms["op_bit"][form], guard))

    def _at_home(self) -> Iterator[_Some]:
        sheet = self._sheet
        flights, memory = sheet.flights, sheet.memory
        origin_ends = np.empty_like(sheet.piece)
        origin_ends[flights.operations] = flights.origin_ends
        plain, freed = loads_and_stores(sheet.table), released(sheet.table)
        buffers = named_buffers(sheet.table, sheet.forms, sheet.form, flights.operations, BUFFERS)
        for number, (reach, ends, is_rma) in enumerate(
            (
                *((reach, origin_ends[reach.rows], True) for reach in buffers),
                *(
                    (reach, sheet.waits[reach.rows], False)
                    for reach in message_buffers(sheet.table, sheet.forms, sheet.form)
                ),
                (plain, plain.rows, False),
                (freed, freed.rows, False),
            )
        ):
            if not len(ends):
                continue
            origin = memory.origin[sheet.rank[reach.rows]]
            low, high = reach.low + origin, reach.high + origin
            if is_rma:
                self.is_misfit[reach.rows[reach.low < FIRST_PAGE_END]] = True
                self.is_misfit[self._beyond_block(reach.where(memory.edges.meet(low, high)), freed)] = True
                if memory.freed:
                    self.is_on_heap[reach.rows[memory.freed.meet(low, low + 1)]] |= 1 << number
            elif reach is plain:
                self.is_misfit[reach.rows[memory.edges.meet(low, high) | memory.slack.meet(low, high)]] = True
            if reach is freed:
                self.is_misfit[reach.rows[memory.exposed.meet(low, high)]] = True
            else:
                for zones, is_meant in (
                    (memory.shared, True),
                    (memory.copied, True),
                    (memory.unstored, reach.is_write),
                ):
                    if zones:
                        sheet.note(Trait.UNFOLLOWED, reach.rows[is_meant & zones.meet(low, high)])
            nothing = np.zeros_like(origin)
            yield self._some(reach, origin, ends, is_rma, (self._owner[reach.rows], nothing, nothing, nothing))

    def _beyond_block(self, reach: Reach, freed: Reach) -> Ints:
        """The rows of those buffers that are not known to fit into the next block that is released around them."""
        beyond, stretch = [], self._sheet.stretch
        following = freed.rows.searchsorted(reach.rows)
        for _ in range(_MOST_RELEASES_AHEAD if len(freed.rows) and len(reach.rows) else 0):
            rows, low, high, _ = (column.take(following, mode="clip") for column in freed)
            covers = (
                (rows > reach.rows) & (stretch[rows] == stretch[reach.rows]) & (low <= reach.low) & (reach.low < high)
            )
            beyond.append(reach.rows[covers & (reach.high > high)])
            reach, following = reach.where(~covers), following[~covers] + 1
        return np.concatenate([*beyond, reach.rows])

    def _some(self, reach: Reach, origin: Ints, ends: Ints, is_rma: bool, traits: tuple[Ints, ...]) -> _Some:
        is_absurd = reach.is_absurd()
        self._sheet.note(Trait.UNFOLLOWED, reach.rows[is_absurd])
        origin = origin + self._piece_origin[self._sheet.piece[reach.rows]]
        flags = reach.is_write, np.full(len(ends), is_rma)
        columns = [reach.low + origin, reach.high + origin, *flags, *traits, reach.rows, ends]
        if not (is_real := ~is_absurd & (reach.low != reach.high)).all():
            columns = [column[is_real] for column in columns]
        return _Some(Clusters._make(columns[:-2]), *columns[-2:])
