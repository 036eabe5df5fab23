"""The memory that the records of a span may touch, and the operations that may be at fault by themselves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rmacheck.model.handles import Assertion
from rmacheck.model.memory import FIRST_PAGE_END
from rmacheck.trace.reduction.arrays import Ints, scatter
from rmacheck.trace.reduction.forms import FARTHEST, Role
from rmacheck.trace.reduction.overlaps import Clusters
from rmacheck.trace.reduction.reach import Reach, loads_and_stores, message_buffers, operation_buffers, side_reach
from rmacheck.trace.reduction.sheet import Sheet
from rmacheck.trace.reduction.traits import Trait


class _Some(NamedTuple):
    bytes: Clusters
    rows: Ints
    ends: Ints


class Touches:
    """Each is in flight from its row to its end. The bytes of all ranks and pieces lie apart on one axis."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet, self._piece_origin = sheet, scatter(np.arange(sheet.pieces) - sheet.pieces)
        self.is_misfit = sheet.has_form(sheet.forms["is_suspect"] != 0)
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
        for count in table.counts(rows):
            is_misfit |= count < 1
        is_misfit &= (table.field(rows, "target_count", 1) != 0) if is_misfit.any() else False
        is_misfit |= reach.is_write & memory.refuses_writes[part]
        is_misfit |= sheet.version[closers] != sheet.version[rows]  # its buffer or window may be gone by then
        is_misfit |= sheet.has_form(forms["assertion"] & Assertion.NOPRECEDE != 0, closers)
        self.is_misfit[rows[is_misfit]] = True

        manner = forms["manner"][form]
        if manner.any():
            manner = np.where(manner, manner + (base + offset) % forms["element_size"][form].clip(1), 0)
        owner = sheet.rank[rows] + 1 + len(memory.origin) * (flights.role[closers] == Role.COMPLETE)
        guard = np.zeros_like(owner)
        if flights.has(Role.LOCK).any():
            lock = flights.locks_of(rows)
            is_guarded = (lock >= 0) & (~reach.is_write | sheet.has_form(forms["is_exclusive"] != 0, lock))
            guard = forms["window"][form] * is_guarded
        reach = reach._replace(low=reach.low + base, high=reach.high + base)
        ends = np.where(reach.is_write, closers, flights.origin_ends)
        return self._some(reach, memory.part_origin[part], ends, True, (owner, manner, forms["op_bit"][form], guard))

    def _at_home(self) -> Iterator[_Some]:
        sheet = self._sheet
        flights, memory = sheet.flights, sheet.memory
        origin_ends = np.empty_like(sheet.piece)
        origin_ends[flights.operations] = flights.origin_ends
        messages, outlasts_call = message_buffers(sheet.forms, sheet.form)
        plain = loads_and_stores(sheet.table)
        buffers = operation_buffers(sheet.table, sheet.forms, sheet.form, flights.operations)
        for reach, ends, is_rma in (
            (messages, np.where(outlasts_call, flights.last[messages.rows], messages.rows), False),
            (plain, plain.rows, False),
            *((reach, origin_ends[reach.rows], True) for reach in buffers),
        ):
            if not len(ends):
                continue
            rank = sheet.rank[reach.rows]
            origin = memory.origin[rank]
            low, high = reach.low + origin, reach.high + origin
            if is_rma:
                self.is_misfit[reach.rows[(reach.low < FIRST_PAGE_END) | memory.edges.meet(low, high)]] = True
            elif reach is plain:
                self.is_misfit[reach.rows[memory.edges.meet(low, high) | memory.slack.meet(low, high)]] = True
            if memory.shared:
                sheet.note(Trait.UNFOLLOWED, reach.rows[memory.shared.meet(low, high)])
            if memory.unstored:
                sheet.note(Trait.UNFOLLOWED, reach.rows[reach.is_write & memory.unstored.meet(low, high)])
            nothing = np.zeros_like(rank)
            yield self._some(reach, origin, ends, is_rma, (rank + 1, nothing, nothing, nothing))

    def _some(self, reach: Reach, origin: Ints, ends: Ints, is_rma: bool, traits: tuple[Ints, ...]) -> _Some:
        is_absurd = reach.is_absurd()
        self._sheet.note(Trait.UNFOLLOWED, reach.rows[is_absurd])
        origin = origin + self._piece_origin[self._sheet.piece[reach.rows]]
        flags = reach.is_write, np.full(len(ends), is_rma), np.zeros(len(ends), bool)
        columns = [reach.low + origin, reach.high + origin, *flags, *traits, reach.rows, ends]
        if not (is_real := ~is_absurd & (reach.low != reach.high)).all():
            columns = [column[is_real] for column in columns]
        return _Some(Clusters._make(columns[:-2]), *columns[-2:])
