"""The bytes of its own rank's memory that each record may touch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rmacheck.trace.format import Kind, Mode
from rmacheck.trace.reduction.arrays import Ints, Mask
from rmacheck.trace.reduction.forms import BUFFERS, FARTHEST, Forms, Use
from rmacheck.trace.reduction.table import IrreducibleError, Table
from rmacheck.trace.slots import spread


class Reach(NamedTuple):
    """Bounds, which may hold bytes that are not touched. A row may occur more than once."""

    rows: Ints
    low: Ints
    high: Ints
    is_write: Mask

    def where(self, is_wanted: Mask) -> Reach:
        return self if is_wanted.all() else Reach._make(column[is_wanted] for column in self)

    def is_absurd(self) -> Mask:
        return (self.low < 0) | (self.high >= FARTHEST) | (self.high < self.low)


def side_reach(table: Table, forms: Forms, form: Ints, rows: Ints, side: str, start: Ints) -> Reach:
    """One side of some operations, which has no bytes where the count is not positive."""
    own, count = form[rows], table.field(rows, f"{side}_count", 1)
    extent = forms[f"{side}_extent"][own]
    stride = (count - 1) * extent
    low = start + forms[f"{side}_low"][own] + np.minimum(stride, 0)
    high = start + forms[f"{side}_high"][own] + np.maximum(stride, 0)
    use = forms[f"{side}_use"][own]
    high[(np.abs(count * extent.astype(float)) >= FARTHEST) | (start >= FARTHEST) | (start <= -FARTHEST)] = FARTHEST
    return Reach(rows, low, np.where((count > 0) & (use != Use.NONE), high, low), use == Use.WRITE)


def operation_buffers(table: Table, forms: Forms, form: Ints, operations: Ints) -> Iterator[Reach]:
    for side in BUFFERS:
        if len(rows := operations[(forms[f"{side}_use"] != Use.NONE)[form[operations]]]):
            reach = side_reach(table, forms, form, rows, side, table.field(rows, side, 0))
            yield reach.where(reach.low != reach.high)


def message_buffers(forms: Forms, form: Ints) -> tuple[Reach, Mask]:
    """The mask says which are still in use when their call returns."""
    rows = np.flatnonzero((forms["buffer_count"] > 0)[form])
    counts = forms["buffer_count"][form[rows]]
    buffers = forms.buffers[spread(forms["first_buffer"][form[rows]], counts)]
    reach = Reach(np.repeat(rows, counts), buffers["low"], buffers["high"], buffers["is_write"])
    return reach, buffers["outlasts_call"]


def loads_and_stores(table: Table) -> Reach:
    if not len(rows := np.flatnonzero((table.kind == Kind.ACCESS) | (table.kind == Kind.UNSEEN))):
        return Reach(rows, rows, rows, np.zeros(0, bool))
    start, end, count, stride, mode = (table.word(rows, index) for index in range(5))
    if ((end <= start) | (count <= 0) | (np.abs(count * stride.astype(float)) >= FARTHEST)).any():
        raise IrreducibleError
    distance = (count - 1) * stride
    return Reach(rows, start + np.minimum(distance, 0), end + np.maximum(distance, 0), mode & Mode.STORE != 0)


class Zones:
    """Some ranges of addresses."""

    def __init__(self, low: Ints, high: Ints) -> None:
        self._lows, self._highs = np.sort(low), np.sort(high)

    @classmethod
    def of(cls, spans: Sequence[tuple[int, int]]) -> Zones:
        return cls(*np.array(spans, np.int64).reshape(-1, 2).T)

    def __bool__(self) -> bool:
        return bool(len(self._lows))

    def meet(self, low: Ints, high: Ints) -> Mask:
        return np.searchsorted(self._lows, high) > np.searchsorted(self._highs, low, "right")
