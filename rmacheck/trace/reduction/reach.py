"""The bytes of its own rank's memory that each record may touch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rmacheck.trace.format import Kind, Mode
from rmacheck.trace.reduction.arrays import Ints, Mask
from rmacheck.trace.reduction.forms import FARTHEST, MESSAGE_BUFFERS, Forms, Use
from rmacheck.trace.reduction.table import IrreducibleError, Nature, Table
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
    """One side of some calls, which has no bytes where the count is not positive."""
    own, count = form[rows], table.field(rows, side.replace("buf", "count") if "buf" in side else f"{side}_count", 1)
    extent = forms[f"{side}_extent"][own]
    stride = (count - 1) * extent
    low = start + forms[f"{side}_low"][own] + np.minimum(stride, 0)
    high = start + forms[f"{side}_high"][own] + np.maximum(stride, 0)
    use = forms[f"{side}_use"][own]
    high[(np.abs(count * extent.astype(float)) >= FARTHEST) | (start >= FARTHEST) | (start <= -FARTHEST)] = FARTHEST
    return Reach(rows, low, np.where((count > 0) & (use != Use.NONE), high, low), use == Use.WRITE)


def named_buffers(table: Table, forms: Forms, form: Ints, calls: Ints, sides: Sequence[str]) -> Iterator[Reach]:
    """Those that the calls' own records name."""
    for side in sides:
        if (is_used := forms[f"{side}_use"] != Use.NONE).any() and len(rows := calls[is_used[form[calls]]]):
            reach = side_reach(table, forms, form, rows, side, table.field(rows, side, 0))
            yield reach.where(reach.low != reach.high)


def message_buffers(table: Table, forms: Forms, form: Ints) -> Iterator[Reach]:
    """Those of all calls that are not RMA."""
    rows = np.flatnonzero((forms["buffer_count"] > 0)[form])
    counts = forms["buffer_count"][form[rows]]
    buffers = forms.buffers[spread(forms["first_buffer"][form[rows]], counts)]
    yield Reach(np.repeat(rows, counts), buffers["low"], buffers["high"], buffers["is_write"])
    yield from named_buffers(table, forms, form, np.flatnonzero(table.nature == Nature.TALK), MESSAGE_BUFFERS)


def released(table: Table) -> Reach:
    rows = np.flatnonzero(table.kind == Kind.RELEASE)
    start = table.word(rows, 0)
    return Reach(rows, start, start + table.word(rows, 1).clip(1, FARTHEST), np.ones(len(rows), bool))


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
