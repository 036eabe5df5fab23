"""Finds the loops in a sequence of hashes."""

from __future__ import annotations

import numpy as np

from rmacheck.trace.loops import Item, Loop, Score
from rmacheck.trace.reduction.arrays import Ints

_LEAST_PASSES = 8
_STRIDE = 61  # between two places that are tried; a prime, so that they are at different points of a loop
_SAMPLE = 4
_MOST_PERIODS = 6  # of those that the recurrences of one sample suggest
_LONGEST_PERIOD = 1 << 15


def score_of(hashes: Ints) -> Score:
    """Its ranges are indices of the hashes."""
    data, width = hashes.tobytes(), hashes.itemsize
    items: list[Item] = []
    done = place = 0
    while place + _SAMPLE < len(hashes):
        sample, found = data[place * width : (place + _SAMPLE) * width], place * width
        best = 0, 0, 1  # how many are covered, the first of them, and the period
        for _ in range(_MOST_PERIODS):
            if (found := data.find(sample, found + width, (place + _LONGEST_PERIOD) * width)) < 0:
                break
            period = found // width - place
            before = _common(hashes[done:place][::-1], hashes[done + period : place + period][::-1])
            length = before + period + _common(hashes[place:], hashes[place + period :])
            if length > best[0] + period and length >= _LEAST_PASSES * period:
                best = length, place - before, period
        length, first, period = best
        if length < _STRIDE:
            place += _STRIDE
            continue
        items += [range(done, first), Loop(Score([range(first, first + period)]), length // period)]
        done = place = first + length // period * period
    return Score([*items, range(done, len(hashes))])


def first_passes(score: Score) -> Ints:
    """The indices that such a score stands for, once its loops have been shortened."""
    parts = [np.zeros(0, np.int64)]
    for item in score.items:
        first = item.start if isinstance(item, range) else next(item.body.ranges()).start
        parts.append(first + np.arange(Score([item]).length))
    return np.concatenate(parts)


def _common(one: Ints, other: Ints) -> int:
    """The length of their common beginning."""
    done, step, limit = 0, 256, min(len(one), len(other))
    while done < limit:
        end = min(done + step, limit)
        if len(differences := np.flatnonzero(one[done:end] != other[done:end])):
            return done + int(differences[0])
        done, step = end, 4 * step
    return limit
