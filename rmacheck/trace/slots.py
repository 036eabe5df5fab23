"""Reads the slots of a file of records in bulk, as if the shim had packed no calls."""

from __future__ import annotations

import mmap
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rmacheck.trace.format import SERIES_LENGTH, SERIES_WORDS, SLOT_BYTES, SLOT_WORDS, Kind

Words: TypeAlias = NDArray[np.int64]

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
_CHUNK = 1 << 14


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

    def take(self, records: Words) -> Batch:
        """Each gets slots of its own, which say all about it."""
        lengths, heads, deltas = self.lengths[records], self.heads[records], self.deltas.take(records, axis=0)
        slots, starts = self.slots.take(spread(self.starts[records], lengths), axis=0), lengths.cumsum() - lengths
        slots[starts, 0] = heads
        if deltas.any():
            slots[starts[:, None], _SERIES_COLUMNS] += deltas
        return Batch(slots, starts, lengths, self.positions[records], heads, np.zeros_like(deltas))


class Slots:
    """It holds no descriptor and no data: there may be thousands of ranks, and it is sent to other processes."""

    def __init__(self, path: Path, count: int, is_truncated: bool) -> None:
        self._path, self._count = str(path.absolute()), count
        if is_truncated and count > 1:  # the last record may lack its end
            kinds, self._count = _kinds(self._mapped()), count - 1
            while self._count > 1 and kinds[self._count] == Kind.MORE:
                self._count -= 1
        self.end = self._count * POSITIONS_PER_SLOT

    def batches(self, start: int = FIRST_POSITION, unpack: bool = True) -> Iterator[Batch]:
        first = start // POSITIONS_PER_SLOT
        while first < self._count:
            end = self._next_record(first + _CHUNK)
            batch = _batch(self.stored(first, end), first)
            yield _unpacked(batch, first, self._mapped) if unpack else batch
            first = end

    def stored(self, first: int, end: int) -> Words:
        slots = np.zeros((end - first, SLOT_WIDTH), "<i8")
        with open(self._path, "rb") as file:
            file.seek(first * SLOT_BYTES)
            file.readinto(slots.ravel().data)
        return slots

    def _next_record(self, slot: int) -> int:
        while slot < self._count:
            if len(starts := np.flatnonzero(_kinds(self._mapped()[slot : slot + _CHUNK]))):
                return slot + int(starts[0])
            slot += _CHUNK
        return self._count

    def _mapped(self) -> Words:
        with open(self._path, "rb", buffering=0) as file:
            mapping = mmap.mmap(file.fileno(), self._count * SLOT_BYTES, access=mmap.ACCESS_READ)
        return np.frombuffer(mapping, "<i8").reshape(-1, SLOT_WIDTH)


def read_together(stretches: Sequence[tuple[Slots, int, int]]) -> tuple[Batch, Words]:
    """The records from one position to another in several files, and how many each has. No series may be cut."""
    limits = [(start // POSITIONS_PER_SLOT, stop // POSITIONS_PER_SLOT) for _, start, stop in stretches]
    parts = [file.stored(*own) for (file, _, _), own in zip(stretches, limits, strict=True)]
    offsets = np.cumsum([0, *map(len, parts)]) * POSITIONS_PER_SLOT
    slots = np.concatenate(parts)
    batch = _unpacked(_batch(slots, 0), 0, lambda: slots)
    counts = np.diff(batch.positions.searchsorted(offsets))
    shifts = np.array([start for _, start, _ in stretches]) - offsets[:-1]
    return batch._replace(positions=batch.positions + shifts.repeat(counts)), counts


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
    batch = Batch(slots, starts, lengths, (first + starts) * POSITIONS_PER_SLOT, slots[:, 0][starts], deltas)
    slots[starts[batch.field("kind") == Kind.RETURN], 1] *= POSITIONS_PER_SLOT  # it names the slot of its call
    return batch


def _unpacked(batch: Batch, first: int, whole_file: Callable[[], Words]) -> Batch:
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
        slots = np.concatenate((slots, whole_file()[spread(first + earlier, np.full(len(earlier), _SLOTS_OF_CALL))]))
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
