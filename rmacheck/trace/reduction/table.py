"""Records as columns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from enum import IntEnum, auto
from typing import TypeVar, cast

import numpy as np

from rmacheck.api.calls import CALLS
from rmacheck.api.signature import Kind as CallKind
from rmacheck.trace.format import SLOT_WORDS, Failure, Kind, Layout, Step
from rmacheck.trace.reduction.arrays import Ints, Marks, mix
from rmacheck.trace.slots import SLOT_WIDTH, Batch, spread

_FLAT_KINDS = (CallKind.OPERATION, CallKind.SYNC, CallKind.MESSAGE)
_COUNTS = ("origin_count", "result_count", "target_count")
_SERIES_FIELDS = ("origin", "target", "target_disp")
_OF_MESSAGES = ("sendbuf", "sendcount", "sendtag", "recvbuf", "recvcount", "recvtag", "message")
# What differs from one pass of a loop to the next without changing what kind of call it is.
_PARTICULARS = {"compare", "result", "request_at", *_SERIES_FIELDS, *_COUNTS, *_OF_MESSAGES}

_Index = TypeVar("_Index", bound=Ints | int)


class IrreducibleError(Exception):
    """The job has to be read whole."""


class Nature(IntEnum):
    """How the passes treat a record. Those from OPERATION on are calls."""

    UNKNOWN = 0
    LEGEND = auto()  # explains other records, and is no event
    ACCESS = auto()
    RETURN = auto()
    REMARK = auto()  # a step of a thread, or an exception that is being handled
    RELEASE = auto()
    ENDING = auto()  # an exception that ends the program
    OPERATION = auto()  # one without a request
    REQUESTING = auto()  # one with a request
    SYNC = auto()
    TALK = auto()  # a message, a collective, or the start of a persistent one
    WAIT = auto()  # or a test
    SETUP = auto()  # changes what later handles and addresses mean


_NATURES = np.zeros(256, np.int8)
_NATURES[[Kind.CONSTANTS, Kind.COMMAND, Kind.SITE, Kind.SIGHT]] = Nature.LEGEND
_NATURES[[Kind.ACCESS, Kind.UNSEEN]] = Nature.ACCESS
_NATURES[[Kind.RETURN, Kind.THREAD, Kind.RELEASE, Kind.EXCEPTION]] = (
    Nature.RETURN,
    Nature.REMARK,
    Nature.RELEASE,
    Nature.ENDING,
)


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
        self._flat = {code: layout.inputs for code, layout in self.layouts.items() if _is_flat(layout)}
        natures = self._by_code({code: _nature(layout) for code, layout in self.layouts.items()})
        self.nature = _NATURES[self.kind] + natures[self._code].astype(np.int8)
        endings = np.flatnonzero(self.kind == Kind.EXCEPTION)
        self.nature[endings[self.word(endings, 0) == Failure.PENDING]] = Nature.REMARK

    def has_short_record(self) -> bool:
        needed = self._by_code({code: -(-len(labels) // SLOT_WORDS) for code, labels in self._flat.items()})
        return bool((self.batch.lengths < needed[self._code]).any())

    def steps(self, *wanted: Step) -> Ints:
        """The rows in which a thread takes one of these steps."""
        rows = np.flatnonzero(self.kind == Kind.THREAD)
        return rows[np.isin(self.word(rows, 1), wanted)]

    def rows_of(self, code: int) -> Ints:
        return np.flatnonzero(self._code == code)

    def returns(self) -> tuple[Ints, Ints]:
        """The rows of those whose calls are here too, and the rows of those calls."""
        rows = np.flatnonzero(self.kind == Kind.RETURN)
        positions = self.word(rows, 0)
        calls = (rows - 1).clip(0)
        if (self.batch.positions[calls] != positions).any():
            calls = self.batch.positions.searchsorted(positions).clip(max=self.count - 1)
        is_here = self.batch.positions[calls] == positions
        return rows[is_here], calls[is_here]

    def word(self, rows: Ints, index: Ints | int) -> Ints:
        return self._words.take(self._first_word[rows] + _column(index), mode="clip")

    def field(self, rows: Ints | slice, name: str, default: int) -> Ints:
        """An input of the messages and the calls on windows. Each name has one default."""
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
        """Equal for records of one kind and site, if they differ at most in the particulars of a call."""
        shapes = self._head.copy()
        is_other = (self._code >= 0) & (self.nature != Nature.WAIT)
        for code, labels in self._flat.items():
            rows = np.flatnonzero(self._code == code)
            words = self._first_word[rows]
            columns = [_column(index) for index, label in enumerate(labels) if label not in _PARTICULARS]
            shapes[rows] = mix(self._head[rows], *(self._words[column:][words] for column in columns))
            is_other[rows] = False
        if len(rows := np.flatnonzero(is_other)):
            shapes[rows] = self.contents(rows)
        self._add_senders(shapes)
        return shapes

    def _add_senders(self, shapes: Ints) -> None:
        """Whom a blocking receive has heard from is in its status, or in that of the probe before it."""
        names = {code: layout for code, layout in self.layouts.items() if _call_kind(layout) is CallKind.MESSAGE}
        statuses = {
            code: each.outputs.index("statuses[]") for code, each in names.items() if "statuses[]" in each.outputs
        }
        if statuses:
            returns, calls = self.returns()
            index = self._by_code({code: 2 + at for code, at in statuses.items()})[self._code[calls]]
            shapes[calls[index > 0]] += mix(self.word(returns[index > 0], index[index > 0]))
        takers, probes = self.probed()
        shapes[takers] += mix(shapes[probes])

    def probed(self) -> tuple[Ints, Ints]:
        """The calls that receive a probed message, each with the last probe before it."""
        kinds = {code: ("message" in each.outputs) - ("message" in each.inputs) for code, each in self.layouts.items()}
        if not any(kinds.values()):
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        kind = self._by_code(kinds)[self._code]
        takers = np.flatnonzero(kind < 0)
        probes = Marks(kind > 0).before(takers)
        return takers[probes >= 0], probes[probes >= 0]

    def _by_code(self, values: dict[int, int]) -> Ints:
        """The last item, which is 0, is for the records that are no calls."""
        by_code = np.zeros(max(self.layouts, default=0) + 2, np.int64)
        by_code[list(values)] = list(values.values())
        return by_code


def _column(word: _Index) -> _Index:
    return cast(_Index, word + word // SLOT_WORDS * (SLOT_WIDTH - SLOT_WORDS) + 1)


def _call_kind(layout: Layout) -> CallKind | None:
    return CALLS[layout.name].kind if layout.name in CALLS else None


def _is_flat(layout: Layout) -> bool:
    is_kept_whole = layout.name.endswith("_init")
    return _call_kind(layout) in _FLAT_KINDS and not is_kept_whole and all(map(str.isidentifier, layout.inputs))


def _nature(layout: Layout) -> Nature:
    kind = _call_kind(layout)
    if layout.name.endswith(("_init", "Request_free", "Cancel")) or not layout.inputs:
        return Nature.SETUP
    if kind is CallKind.OPERATION:
        return Nature.REQUESTING if layout.outputs else Nature.OPERATION
    if kind is CallKind.REQUEST:
        return Nature.TALK if layout.name.startswith("Start") else Nature.WAIT
    natures = {CallKind.SYNC: Nature.SYNC, CallKind.MESSAGE: Nature.TALK, CallKind.COLLECTIVE: Nature.TALK}
    return natures.get(kind, Nature.SETUP) if kind else Nature.SETUP
