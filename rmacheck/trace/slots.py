"""Reads the slots of a file of records, as if the shim had packed no calls."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rmacheck.trace.format import SERIES_LENGTH, SERIES_WORDS, SLOT_BYTES, SLOT_WORDS, Kind, State

SLOT = np.dtype([("kind", "u1"), ("state", "u1"), ("call", "<u2"), ("site", "<u4"), ("words", "<i8", SLOT_WORDS)])

_SERIES = np.dtype(
    [("head", "<u8"), ("count", "<i4"), ("distance", "<i4"), ("deltas", "<i4", (SERIES_LENGTH, len(SERIES_WORDS)))]
)
_SLOTS_OF_CALL = 2  # for all calls that are packed
_CHUNK = 1 << 16


class Slots:
    """Positions count the slots after unpacking, and *places* those in the file."""

    def __init__(self, path: Path, stored: int, is_truncated: bool) -> None:
        self._path = path
        places, counts, cuts = [], [], {1}
        for first in range(0, stored, _CHUNK):
            slots = self._stored(first, min(first + _CHUNK, stored))
            if len(starts := np.flatnonzero(slots["kind"])):
                cuts.add(max(first + int(starts[-1]), 1))
            found = np.flatnonzero(slots["kind"] == Kind.SERIES)
            places.append(first + found)
            counts.append(slots.view(_SERIES)["count"][found].clip(1, SERIES_LENGTH))
        self._places = np.concatenate(places)
        # By the number of series that precede a place: how far its position lies beyond it.
        self._shifts = np.append(0, np.cumsum(_SLOTS_OF_CALL * np.concatenate(counts) - 1))
        self._ends = self._places + 1 + self._shifts[1:]  # the position after each series
        self._cuts = sorted(cuts if is_truncated else cuts | {stored})  # or else the last record may lack its end
        self.count = int(self._position(self._cuts[-1]))

    def read(self, start: int, stop: int) -> NDArray[Any]:
        stop = min(stop, self.count)
        if start >= stop:
            return np.empty(0, SLOT)
        first, last = self._place(start), self._place(stop - 1)
        slots = self._stored(first, last + 1)
        if not len(self._places):
            return slots
        skipped = start - int(self._position(first))
        slots = self._unpacked(slots, first)[skipped : skipped + stop - start]
        links = slots["words"][:, 0]
        is_return = slots["kind"] == Kind.RETURN
        links[is_return] = self._position(links[is_return])
        return slots

    def chunks(self, unpack: bool) -> Iterator[tuple[NDArray[Any], Callable[[NDArray[Any]], NDArray[Any]]]]:
        """Runs of whole records, each with a function from its indices to positions. Not to unpack is faster."""
        for first, end in pairwise(self._cuts):
            if unpack:
                start = int(self._position(first))
                yield self.read(start, int(self._position(end))), partial(np.add, start)
            else:
                yield self._stored(first, end), partial(self._position_after, first)

    def _position_after(self, first: int, indices: NDArray[Any]) -> Any:
        return self._position(first + indices)

    def _stored(self, first: int, end: int) -> NDArray[Any]:
        """Mapped anew each time: a mapping holds a descriptor, and there may be thousands of ranks."""
        return np.asarray(np.memmap(self._path, SLOT, "r", offset=first * SLOT_BYTES, shape=end - first))

    def _position(self, place: int | NDArray[Any]) -> Any:
        return place + self._shifts[np.searchsorted(self._places, place)]

    def _place(self, position: int) -> int:
        passed = int(np.searchsorted(self._ends, position, "right"))
        place = position - int(self._shifts[passed])
        return min(place, int(self._places[passed])) if passed < len(self._places) else place

    def _unpacked(self, slots: NDArray[Any], first: int) -> NDArray[Any]:
        found = np.flatnonzero(slots["kind"] == Kind.SERIES)
        series = slots.view(_SERIES)[found]
        counts = series["count"].clip(1, SERIES_LENGTH)
        widths = np.ones(len(slots), np.intp)
        widths[found] = _SLOTS_OF_CALL * counts
        # Rows of plain words are copied much faster than structures.
        rows = np.repeat(slots.view("<i8").reshape(len(slots), -1), widths, axis=0)
        if len(found):
            models = np.maximum(first + found - np.maximum(series["distance"], _SLOTS_OF_CALL), 0)
            low = int(models.min())
            source = self._stored(low, int(models.max()) + _SLOTS_OF_CALL).view("<i8").reshape(-1, 1 + SLOT_WORDS)
            calls = source[np.repeat(models - low, counts)[:, None] + np.arange(_SLOTS_OF_CALL)]
            calls[:, 0, 1 + np.array(SERIES_WORDS)] += series["deltas"][np.arange(SERIES_LENGTH) < counts[:, None]]
            states = calls.view(SLOT)["state"][:, 0, 0]
            states[:] = State.RETURNED
            states[np.cumsum(counts) - 1] = slots["state"][found]
            rows[np.repeat(widths > 1, widths)] = calls.reshape(-1, 1 + SLOT_WORDS)
        return rows.view(SLOT).ravel()
