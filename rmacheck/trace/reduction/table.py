"""Records as columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import IntEnum, auto

import numpy as np

from rmacheck.api.calls import CALLS
from rmacheck.api.signature import Kind as CallKind
from rmacheck.trace.format import SLOT_WORDS, Kind, Layout, Step
from rmacheck.trace.reduction.arrays import Ints, Mask, mix
from rmacheck.trace.slots import SLOT_WIDTH, Batch, spread

_WINDOW_CALLS = (CallKind.OPERATION, CallKind.SYNC)
_TALK = (CallKind.MESSAGE, CallKind.COLLECTIVE, CallKind.REQUEST)
_COUNTS = ("origin_count", "result_count", "target_count")
_SERIES_FIELDS = ("origin", "target", "target_disp")
# What differs from one pass of a loop to the next without changing what kind of call it is.
_PARTICULARS = {"compare", "result", "request_at", *_SERIES_FIELDS, *_COUNTS}


class IrreducibleError(Exception):
    """The job has to be read whole."""


class Nature(IntEnum):
    """How the passes treat a record. Those from OPERATION on are calls."""

    UNKNOWN = 0
    LEGEND = auto()  # explains other records, and is no event
    ACCESS = auto()
    REMARK = auto()  # a return, or a step of a thread
    RELEASE = auto()
    OPERATION = auto()  # one without a request
    BULK = auto()  # any other call whose events follow from its own words
    FOLLOWED = auto()  # its events depend on a request or on its outputs
    SETUP = auto()  # changes what later handles and addresses mean


_NATURES = np.zeros(256, np.int8)
_NATURES[[Kind.CONSTANTS, Kind.SITE, Kind.SIGHT]] = Nature.LEGEND
_NATURES[[Kind.ACCESS, Kind.UNSEEN]] = Nature.ACCESS
_NATURES[[Kind.RETURN, Kind.THREAD]] = Nature.REMARK
_NATURES[[Kind.RELEASE, Kind.EXCEPTION]] = Nature.RELEASE


def is_setup(natures: Ints) -> Mask:
    """Whether each record begins a new version of its rank's forms."""
    return np.logical_or(natures == Nature.SETUP, natures == Nature.RELEASE)


class Table:
    """A *row* is one record."""

    def __init__(self, batch: Batch, calls: Mapping[int, Layout]) -> None:
        self.batch, self.count = batch, len(batch.starts)
        self._words, self._first_word = batch.slots.ravel(), batch.starts * SLOT_WIDTH
        self._head, self.kind = batch.heads, batch.field("kind").copy()
        self._code = np.where(self.kind == Kind.CALL, self._head >> 16 & 0xFFFF, -1)
        codes = np.flatnonzero(np.bincount(self._code + 1)[1:]).tolist()
        if not all(code in calls for code in codes):
            raise IrreducibleError
        self._fields: dict[str, Ints] = {}
        self.layouts = {code: calls[code] for code in codes}
        self._flat = {code: layout.inputs for code, layout in self.layouts.items() if _is_flat_window_call(layout)}
        natures = self._by_code({code: _nature(layout) for code, layout in self.layouts.items()})
        self.nature = _NATURES[self.kind] + natures[self._code].astype(np.int8)

    def has_short_record(self) -> bool:
        needed = self._by_code({code: -(-len(labels) // SLOT_WORDS) for code, labels in self._flat.items()})
        return bool((self.batch.lengths < needed[self._code]).any())

    def orders_ranks_in_memory(self) -> bool:
        return bool((self.word(np.flatnonzero(self.kind == Kind.THREAD), 1) == Step.SHARED).any())

    def word(self, rows: Ints, index: int) -> Ints:
        return self._words[self._first_word[rows] + _column(index)]

    def field(self, rows: Ints | slice, name: str, default: int) -> Ints:
        """An input of the calls on windows. Each name has one default."""
        if name not in self._fields:
            columns = {code: _column(labels.index(name)) for code, labels in self._flat.items() if name in labels}
            if not columns:
                return np.full(len(self._code[rows]), default)
            column = self._by_code(columns)[self._code]
            self._fields[name] = values = self._words[self._first_word + column]
            values[column == 0] = default
            if name in _SERIES_FIELDS:
                values += self.batch.deltas[:, _SERIES_FIELDS.index(name)]
        return self._fields[name][rows]

    def counts(self, rows: Ints) -> Iterator[Ints]:
        """The counts that any of the calls has."""
        present = {label for labels in self._flat.values() for label in labels}
        return (self.field(rows, name, 1) for name in _COUNTS if name in present)

    def contents(self, rows: Ints) -> Ints:
        """A hash of all that each record says, wherever it stands."""
        slots, starts, lengths, *_ = self.batch.take(rows)
        slots[starts[self.kind[rows] == Kind.RETURN], 1] = 0  # the position of its call
        hashes = mix(*slots.T, spread(np.zeros_like(starts), lengths))
        return np.add.reduceat(hashes, starts) if len(rows) else hashes

    def shapes(self) -> Ints:
        """Equal for records of one kind and site, if they differ at most in the particulars of a call on a window."""
        shapes = self._head.copy()
        is_other = self._code >= 0
        for code, labels in self._flat.items():
            rows = np.flatnonzero(self._code == code)
            words = self._first_word[rows]
            columns = [_column(index) for index, label in enumerate(labels) if label not in _PARTICULARS]
            shapes[rows] = mix(self._head[rows], *(self._words[column:][words] for column in columns))
            is_other[rows] = False
        if len(rows := np.flatnonzero(is_other)):
            shapes[rows] = self.contents(rows)
        return shapes

    def _by_code(self, values: dict[int, int]) -> Ints:
        """The last item, which is 0, is for the records that are no calls."""
        by_code = np.zeros(max(self.layouts, default=0) + 2, np.int64)
        by_code[list(values)] = list(values.values())
        return by_code


def _column(word: int) -> int:
    return word // SLOT_WORDS * SLOT_WIDTH + word % SLOT_WORDS + 1


def _call_kind(layout: Layout) -> CallKind | None:
    return CALLS[layout.name].kind if layout.name in CALLS else None


def _is_flat_window_call(layout: Layout) -> bool:
    return _call_kind(layout) in _WINDOW_CALLS and all(label.isidentifier() for label in layout.inputs)


def _nature(layout: Layout) -> Nature:
    kind = _call_kind(layout)
    if kind not in (*_WINDOW_CALLS, *_TALK) or layout.name.endswith(("_init", "Request_free", "Cancel")):
        return Nature.SETUP
    if layout.outputs or kind in (CallKind.MESSAGE, CallKind.REQUEST):
        return Nature.FOLLOWED
    return Nature.OPERATION if kind is CallKind.OPERATION else Nature.BULK
