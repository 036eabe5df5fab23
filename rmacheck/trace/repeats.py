"""Shortens spin loops, whose thousands of identical rounds tell the rules no more than three do."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

_LONGEST_ROUND = 12  # in records
_MULTIPLIERS = np.random.default_rng(0).integers(1 << 62, size=8, dtype=np.uint64) * np.uint64(2) + np.uint64(1)


def without_repeats(
    slots: NDArray[np.uint64], starts: NDArray[np.intp], may_repeat: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """The indices into `starts` of the records to keep. `slots` has a row of eight words for each slot."""
    kept = np.arange(len(starts))
    if not may_repeat.any():
        return kept
    mixed = slots @ _MULTIPLIERS
    digests = np.add.reduceat((mixed ^ mixed >> np.uint64(29)) * _MULTIPLIERS[0], starts)
    for period in range(1, _LONGEST_ROUND + 1):
        left = digests[kept]
        repeats = (left[period:] == left[:-period]) & may_repeat[kept[period:]]
        firsts, ends = np.flatnonzero(np.diff(repeats, prepend=False, append=False)).reshape(-1, 2).T
        surplus = ((ends - firsts) // period - 2) * period
        is_kept = np.ones(len(kept), bool)
        for first, count in zip(firsts[surplus > 0] + 2 * period, surplus[surplus > 0], strict=True):
            is_kept[first : first + count] = False
        kept = kept[is_kept]
    return kept
