"""The array idioms that the passes share."""

from __future__ import annotations

import hashlib
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = NDArray[Any]  # of a structured type

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


def retain_freed_memory() -> None:
    """Once it has freed one block this large, glibc stops handing each temporary array back to the kernel.

    Faulting those pages in again would be half of all the work.
    """
    np.empty(30 << 20, np.uint8)


def mix(*columns: NDArray[Any] | int) -> Ints:
    """A 64-bit hash of each row. The first column must be an array."""
    state = np.full(np.shape(columns[0]), _MULTIPLIER)
    for column in columns:
        state ^= np.asarray(column, np.int64).view(np.uint64)
        state *= _MULTIPLIER
        state ^= state >> _HALF
    state *= _MULTIPLIER
    return state.view(np.int64)


def digest(value: object) -> int:
    """A positive hash that is the same in every process, and small enough to be added to another."""
    return (int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=8).digest(), "little") >> 4) + 1


def scatter(keys: Ints) -> Ints:
    """An offset for each key, so that addresses under different keys can share one axis and still lie far apart."""
    return mix(keys, 0) & ((1 << 61) - 1)


def run_starts(values: Ints) -> Ints:
    """Where each run of equal values begins."""
    is_start = np.ones(len(values), bool)
    is_start[1:] = values[1:] != values[:-1]
    return is_start.nonzero()[0]


def first_occurrences(values: Ints) -> Ints:
    """The index of the first of each value, in the order of the values."""
    runs = run_starts(values)
    order = np.argsort(values[runs])
    return runs[np.minimum.reduceat(order, run_starts(values[runs[order]]))] if len(runs) else runs


def look_up(sorted_keys: Ints, keys: Ints) -> Ints:
    """The index of each key, or -1."""
    runs = run_starts(keys)
    found = np.searchsorted(sorted_keys, keys[runs]).clip(max=len(sorted_keys) - 1)
    found[sorted_keys[found] != keys[runs]] = -1
    return np.repeat(found, np.diff(runs, append=len(keys)))


class Marks:
    """Finds the nearest marked row that has the same key as a given one. Keys are small and not negative."""

    def __init__(self, is_marked: Mask, keys: Ints | None = None) -> None:
        self._count, self._keys = len(is_marked), keys
        self._places = np.concatenate(([-1], np.sort(self._place(np.flatnonzero(is_marked))), [1 << 62]))

    def after(self, rows: Ints) -> Ints:
        """The number of rows stands for none."""
        places = self._place(rows)
        return np.minimum(self._places[np.searchsorted(self._places, places, "right")] - places + rows, self._count)

    def before(self, rows: Ints) -> Ints:
        """-1 stands for none."""
        places = self._place(rows)
        return np.maximum(self._places[np.searchsorted(self._places, places) - 1] - places + rows, -1)

    def _place(self, rows: Ints) -> Ints:
        return rows if self._keys is None else self._keys[rows] * np.int64(self._count) + rows
