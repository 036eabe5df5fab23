"""Reads the slots of a file of records in bulk, as if the shim had packed no calls."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rmacheck.trace.format import SERIES_LENGTH, SERIES_WORDS, SLOT_WORDS, Kind, State

SLOT = np.dtype([("kind", "u1"), ("state", "u1"), ("call", "<u2"), ("site", "<u4"), ("words", "<i8", SLOT_WORDS)])
SLOT_WIDTH = 1 + SLOT_WORDS
# A record's position is this many times the number of its slot, plus its number in a series.
POSITIONS_PER_SLOT = SERIES_LENGTH
FIRST_POSITION = POSITIONS_PER_SLOT

_SERIES = np.dtype(
    [("head", "<u8"), ("count", "<i4"), ("distance", "<i4"), ("deltas", "<i4", (SERIES_LENGTH, len(SERIES_WORDS)))]
)
_SLOTS_OF_CALL = 2  # for all calls that are packed
_CHUNK = 1 << 14


class Batch(NamedTuple):
    """Whole records. Slots are rows of plain words, which NumPy copies much faster than structures."""

    slots: NDArray[np.int64]
    starts: NDArray[np.int64]  # the first slot of each record
    positions: NDArray[np.int64]

    @classmethod
    def joined(cls, batches: Sequence[Batch]) -> Batch:
        if len(batches) == 1:
            return batches[0]
        offsets = np.cumsum([0, *(len(batch.slots) for batch in batches[:-1])])
        slots, starts, positions = map(np.concatenate, zip(*batches, strict=True))
        return cls(slots, starts + np.repeat(offsets, [len(batch.starts) for batch in batches]), positions)

    def field(self, name: str) -> NDArray[Any]:
        """Of each record's first slot."""
        return np.asarray(self.slots.view(SLOT)[name][self.starts, 0])

    def take(self, records: NDArray[np.int64]) -> Batch:
        starts = self.starts[records]
        is_last = records + 1 == len(self.starts)
        lengths = np.where(is_last, len(self.slots), self.starts.take(records + 1, mode="clip")) - starts
        slots = self.slots.take(spread(starts, lengths), axis=0)
        return Batch(slots, np.cumsum(lengths) - lengths, self.positions[records])


class Slots:
    """It holds no descriptor and no data: there may be thousands of ranks, and it is sent to other processes."""

    def __init__(self, path: Path, count: int, is_truncated: bool) -> None:
        self._path, self._count = path.absolute(), count
        if is_truncated and count > 1:  # the last record may lack its end
            kinds, self._count = _kinds(self._mapped()), count - 1
            while self._count > 1 and kinds[self._count] == Kind.MORE:
                self._count -= 1
        self.end = self._count * POSITIONS_PER_SLOT

    def read(self, start: int, stop: int, unpack: bool = True) -> Batch:
        """The records between two positions, neither of which lies inside a record or a series."""
        stored, first = self._mapped(), start // POSITIONS_PER_SLOT
        slots = stored[first : stop // POSITIONS_PER_SLOT]
        kinds = np.ascontiguousarray(_kinds(slots))
        if unpack and len(series := np.flatnonzero(kinds == Kind.SERIES)):
            slots, positions = _unpacked(stored, first, len(slots), series)
            starts = np.flatnonzero(kinds := np.ascontiguousarray(_kinds(slots)))
            positions = positions[starts]
        else:
            slots, starts = slots.copy(), np.flatnonzero(kinds)
            positions = (first + starts) * POSITIONS_PER_SLOT
        slots[np.flatnonzero(kinds == Kind.RETURN), 1] *= POSITIONS_PER_SLOT  # it names the slot of its call
        return Batch(slots, starts, positions)

    def batches(self, start: int = FIRST_POSITION, unpack: bool = True) -> Iterator[Batch]:
        while start < self.end:
            stop = self._next_record(start // POSITIONS_PER_SLOT + _CHUNK) * POSITIONS_PER_SLOT
            yield self.read(start, stop, unpack)
            start = stop

    def _next_record(self, slot: int) -> int:
        while slot < self._count:
            if len(starts := np.flatnonzero(_kinds(self._mapped()[slot : slot + _CHUNK]))):
                return slot + int(starts[0])
            slot += _CHUNK
        return self._count

    def _mapped(self) -> NDArray[np.int64]:
        return np.asarray(np.memmap(str(self._path), "<i8", "r", shape=(self._count, SLOT_WIDTH)))


def spread(starts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """The ranges with these starts and lengths, end to end."""
    ends = np.cumsum(lengths)
    return np.asarray(np.repeat(starts - ends + lengths, lengths) + np.arange(lengths.sum()))


def _kinds(slots: NDArray[np.int64]) -> NDArray[np.uint8]:
    return slots.view(np.uint8)[:, 0]


def _unpacked(
    stored: NDArray[np.int64], first: int, length: int, found: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Some slots with a copy of its model for each call of a series, and the position of each slot that begins one."""
    series = stored.take(first + found, axis=0).view(_SERIES)[:, 0]
    counts = series["count"].clip(1, SERIES_LENGTH).astype(np.int64)
    widths = np.ones(length, np.int64)
    widths[found] = _SLOTS_OF_CALL * counts
    sources = np.repeat(np.arange(first, first + length), widths)
    positions = sources * POSITIONS_PER_SLOT

    numbers = spread(np.zeros_like(counts), counts)
    calls = np.repeat(np.cumsum(widths)[found] - widths[found], counts) + _SLOTS_OF_CALL * numbers
    positions[calls] += numbers
    models = np.repeat(np.maximum(first + found - np.maximum(series["distance"], _SLOTS_OF_CALL), 0), counts)
    for slot in range(_SLOTS_OF_CALL):
        sources[calls + slot] = models + slot
    slots = stored.take(sources, axis=0)

    packed = np.repeat(np.arange(len(found)) * SERIES_LENGTH, counts) + numbers
    deltas = series["deltas"].reshape(-1, len(SERIES_WORDS)).take(packed, axis=0)
    for index, word in enumerate(SERIES_WORDS):
        slots[:, 1 + word][calls] += deltas[:, index]
    # A model has returned, so only the last call of a series can be in another state.
    states = series["head"] >> 8 & 0xFF
    unusual = np.flatnonzero(states != State.RETURNED)
    slots.view(SLOT)["state"][calls[np.cumsum(counts)[unusual] - 1], 0] = states[unusual]
    return slots, positions
