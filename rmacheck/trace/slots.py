"""Reads the slots of a file of records in bulk, as if the shim had packed no calls and no loops."""

from __future__ import annotations

import mmap
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmacheck.trace.format import ENDS_STEP, SERIES_LENGTH, SERIES_WORDS, SLOT_BYTES, SLOT_WORDS, Kind
from rmacheck.trace.header import Header
from rmacheck.trace.loops import Score, Words

SLOT_WIDTH = 1 + SLOT_WORDS
# A record's position is this many times the number of its slot, plus its number in a series.
POSITIONS_PER_SLOT = SERIES_LENGTH
FIRST_POSITION = POSITIONS_PER_SLOT

_HEAD = np.dtype([("kind", "u1"), ("state", "u1"), ("call", "<u2"), ("site", "<u4")])
_SERIES = np.dtype(
    [("head", _HEAD), ("count", "<i4"), ("distance", "<i4"), ("deltas", "<i4", (SERIES_LENGTH, len(SERIES_WORDS)))]
)
_SERIES_COLUMNS = 1 + np.array(SERIES_WORDS)
_SLOTS_OF_CALL = 2  # for all calls that are packed
_CHUNK, _GLANCE = 1 << 14, 16


class Batch(NamedTuple):
    """Whole records. The calls of a series share the slots of their model, and differ in their heads and deltas."""

    slots: Words  # a row for each, since NumPy copies plain words much faster than structures
    starts: Words  # each record's first slot
    lengths: Words
    positions: Words
    heads: Words  # the first word
    deltas: NDArray[np.int32]  # a column for each of SERIES_WORDS

    @classmethod
    def joined(cls, batches: Sequence[Batch]) -> Batch:
        if len(batches) == 1:
            return batches[0]
        joined = cls._make(map(np.concatenate, zip(*batches, strict=True)))
        offsets = np.cumsum([0, *(len(batch.slots) for batch in batches[:-1])])
        return joined._replace(starts=joined.starts + offsets.repeat([len(batch.starts) for batch in batches]))

    def field(self, name: str) -> NDArray[Any]:
        """Of each record's head."""
        return self.heads.view(_HEAD)[name]

    def rows(self, records: Words) -> Batch:
        """Some of the records, without a copy of their slots."""
        return Batch._make((self.slots, *(column[records] for column in self[1:])))

    def take(self, records: Words) -> Batch:
        """Each gets slots of its own, which say all about it."""
        lengths, heads, deltas = self.lengths[records], self.heads[records], self.deltas.take(records, axis=0)
        slots, starts = self.slots.take(spread(self.starts[records], lengths), axis=0), lengths.cumsum() - lengths
        slots[starts, 0] = heads
        if deltas.any():
            slots[starts[:, None], _SERIES_COLUMNS] += deltas
        return Batch(slots, starts, lengths, self.positions[records], heads, np.zeros_like(deltas))


class Slots:
    """It holds no descriptor and no data: there may be thousands of ranks, and it is sent to other processes.

    Positions count the slots as its score has them read, after the header.
    """

    def __init__(self, path: Path, header: Header, present: int) -> None:
        self._path, self._count = str(path.absolute()), max(min(present, header.slots), 1)
        self._has_distances = header.version > 1
        self._distances: Mapping[int, int] = {}  # of the returns that have come closer to their calls, by stored slot
        if 1 < present < header.slots:  # the last record may lack its end
            kinds, self._count = _kinds(self.mapped()), self._count - 1
            while self._count > 1 and kinds[self._count] == Kind.MORE:
                self._count -= 1
        self.score = Score([range(self._count)])

    @property
    def end(self) -> int:
        return self.score.length * POSITIONS_PER_SLOT

    def playing(self, score: Score, distances: Mapping[int, int] | None = None) -> Slots:
        slots = copy(self)
        slots.score, slots._distances = score, self._distances if distances is None else distances
        return slots

    def beginning(self, length: int) -> Slots:
        return self.playing(self.score.head(self._next_call(length)))

    def batches(self, start: int = FIRST_POSITION, unpack: bool = True) -> Iterator[Batch]:
        first = start // POSITIONS_PER_SLOT
        while first < self.score.length:
            end = self._next_call(first + _CHUNK)
            yield self._batch(first, end, unpack)
            first = end

    def take(self, positions: Words) -> Iterator[Batch]:
        """The records at some ascending positions."""
        while len(positions):
            first = int(positions[0]) // POSITIONS_PER_SLOT
            count = int(positions.searchsorted((first + _CHUNK) * POSITIONS_PER_SLOT))
            batch = self._batch(first, self._next_call(int(positions[count - 1]) // POSITIONS_PER_SLOT + 1), True)
            yield batch.take(batch.positions.searchsorted(positions[:count]))
            positions = positions[count:]

    def stored(self, first: int, end: int) -> Words:
        """Each return has the distance to its call."""
        end = min(end, self.score.length)
        if isinstance(head := self.score.items[0], range) and end <= len(head):
            slots = np.zeros((end - first, SLOT_WIDTH), "<i8")
            with open(self._path, "rb") as file:
                file.seek((head.start + first) * SLOT_BYTES)
                file.readinto(slots.ravel().data)
        else:
            slots = self.mapped().take(self.score.indices(first, end), axis=0)
        if self._distances:
            indices = self.score.indices(first, end)
            moved = np.flatnonzero(np.isin(indices, list(self._distances)))
            slots[moved, 1] = [self._distances[index] for index in indices[moved].tolist()]
        if not self._has_distances:
            returns = np.flatnonzero(_kinds(slots) == Kind.RETURN)
            slots[returns, 1] = first + returns - slots[returns, 1]
        return slots

    def mapped(self) -> Words:
        """The slots as they are in the file."""
        with open(self._path, "rb", buffering=0) as file:
            mapping = mmap.mmap(file.fileno(), self._count * SLOT_BYTES, access=mmap.ACCESS_READ)
        return np.frombuffer(mapping, "<i8").reshape(-1, SLOT_WIDTH)

    def _batch(self, first: int, end: int, unpack: bool) -> Batch:
        batch = _batch(self.stored(first, end), first)
        return _unpacked(batch, first, self.stored) if unpack else batch

    def _next_call(self, slot: int) -> int:
        """Where the next record begins, but for a return, which belongs with its call."""
        step = _GLANCE
        while slot < self.score.length:
            kinds = _kinds(self.stored(slot, slot + step))
            if len(starts := np.flatnonzero((kinds != Kind.MORE) & (kinds != Kind.RETURN))):
                return slot + int(starts[0])
            slot, step = slot + step, _CHUNK
        return self.score.length


def read_together(stretches: Sequence[tuple[Slots, int, int]], origins: NDArray[np.signedinteger[Any]]) -> Batch:
    """The records from one position to another in several files, each counted from an origin. No series may be cut."""
    limits = [(start // POSITIONS_PER_SLOT, stop // POSITIONS_PER_SLOT) for _, start, stop in stretches]
    parts = [file.stored(*own) for (file, _, _), own in zip(stretches, limits, strict=True)]
    offsets = np.cumsum([0, *map(len, parts)]) * POSITIONS_PER_SLOT
    slots = np.concatenate(parts)
    batch = _unpacked(_batch(slots, 0), 0, lambda first, end: slots[first:end])
    counts = np.diff(batch.positions.searchsorted(offsets))
    shifts = np.array([start for _, start, _ in stretches]) + origins - offsets[:-1]
    shifts = shifts.repeat(counts)
    returns = np.flatnonzero(batch.field("kind") == Kind.RETURN)
    batch.slots[batch.starts[returns], 1] += shifts[returns]
    return batch._replace(positions=batch.positions + shifts)


def spread(starts: Words, lengths: Words) -> Words:
    """The ranges with these starts and lengths, end to end."""
    shifts: Words = (starts - lengths.cumsum() + lengths).repeat(lengths)
    return shifts + np.arange(len(shifts))


def _kinds(slots: Words) -> NDArray[np.uint8]:
    return slots.view(np.uint8)[:, 0]


def _batch(slots: Words, first: int) -> Batch:
    """Of the slots of a file from `first` on."""
    starts = _kinds(slots).nonzero()[0]
    lengths = np.append(starts[1:], len(slots))[: len(starts)] - starts
    deltas = np.zeros((len(starts), len(SERIES_WORDS)), np.int32)
    heads = slots[:, 0][starts] & ~(ENDS_STEP << 8)
    batch = Batch(slots, starts, lengths, (first + starts) * POSITIONS_PER_SLOT, heads, deltas)
    returns = starts[batch.field("kind") == Kind.RETURN]
    slots[returns, 1] = (first + returns - slots[returns, 1]) * POSITIONS_PER_SLOT  # that of its call
    return batch


def _unpacked(batch: Batch, first: int, stored: Callable[[int, int], Words]) -> Batch:
    """Put a record for each of its calls in place of each series."""
    if not len(found := (batch.field("kind") == Kind.SERIES).nonzero()[0]):
        return batch
    series = batch.slots.take(batch.starts[found], axis=0).view(_SERIES)[:, 0]
    slots, models = (
        batch.slots,
        np.maximum(batch.starts[found] - np.maximum(series["distance"], _SLOTS_OF_CALL), -first),
    )
    if (is_earlier := models < 0).any():
        earlier, numbers = np.unique(models[is_earlier], return_inverse=True)
        models[is_earlier] = len(slots) + _SLOTS_OF_CALL * numbers
        slots = np.concatenate((slots, *(stored(at, at + _SLOTS_OF_CALL) for at in (first + earlier).tolist())))
    batch.starts[found], batch.lengths[found], batch.heads[found] = models, _SLOTS_OF_CALL, slots[:, 0][models]

    counts = np.ones(len(batch.starts), np.int64)
    counts[found] = series["count"].clip(1, SERIES_LENGTH)
    rows = np.zeros_like(counts)  # of the deltas, whose first rows are zeros
    rows[found] = SERIES_LENGTH * np.arange(1, len(found) + 1)
    deltas = np.concatenate((np.zeros_like(series["deltas"][:1]), series["deltas"])).reshape(-1, len(SERIES_WORDS))
    starts, lengths, heads = (column.repeat(counts) for column in (batch.starts, batch.lengths, batch.heads))
    # A model has returned, so only the last call of a series can be in another state.
    heads.view(_HEAD)["state"][counts.cumsum()[found] - 1] = series["head"]["state"]
    positions = spread(batch.positions, counts)
    return Batch(slots, starts, lengths, positions, heads, deltas.take(spread(rows, counts), axis=0))
