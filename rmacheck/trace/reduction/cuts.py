"""Cuts a job into *pieces*, at the moments when all ranks wait for each other and nothing is under way.

All of one piece happens before all of the next, so no two pieces have a race between them.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rmacheck.trace.reduction.arrays import Ints, Mask, first_occurrences, mix
from rmacheck.trace.reduction.survey import Meetings, Survey
from rmacheck.trace.reduction.table import IrreducibleError
from rmacheck.trace.slots import FIRST_POSITION

_START, _END = 1, 2  # states that no cut has


@dataclass(slots=True)
class Cuts:
    """Each array has an item for the start of each piece, and one for the end of the last.

    In a job with an irregular call, they end at the last cut before it.
    """

    surveys: list[Survey]
    positions: Ints  # by rank
    records: Ints  # of all ranks, so far
    states: Ints  # where two are equal, what follows one may as well follow the other
    is_finished: bool  # all ranks have ended, and each call has its partners


def find_cuts(results: Iterable[tuple[Survey, Meetings]], ends: list[int], is_resumed: bool) -> Cuts:
    """The results of the ranks are summed as they come, since they are large. After a pause, debts mean nothing."""
    surveys, stops = [], []
    total: Meetings | None = None
    for survey, meetings in results:
        surveys.append(survey)
        stops.append(meetings.stop)
        total = meetings if total is None else _added(total, meetings)
    assert total is not None
    _refuse_faults_across_cuts(surveys)
    # Locks that exclude each other order their ranks, so both epochs must lie in one piece.
    exclusive = np.bitwise_or.reduce([survey.exclusive for survey in surveys])
    # The rules trust no matching of calls whose numbers differ in the end, not even that of the earlier ones.
    is_owing = not is_resumed and sum(survey.debt for survey in surveys) % (1 << 64) != 0
    has_finalized = [survey.has_finalized for survey in surveys]
    is_cut = total.is_calm & ((total.debt == 0) | is_resumed) & (total.locked & exclusive == 0)
    chosen = np.flatnonzero(is_cut & (not (is_owing and any(has_finalized))))
    count = 1 + len(chosen) + all(survey.is_regular for survey in surveys)
    positions = np.empty((len(surveys), count), np.int64)
    for rank, end in enumerate(ends):
        positions[rank] = np.concatenate(([FIRST_POSITION], stops.pop(0)[chosen], [end]))[:count]
    records = np.concatenate(([0], total.records[chosen], [sum(survey.records for survey in surveys)]))
    states = np.concatenate(([_START], total.state[chosen], [_END]))
    return Cuts(surveys, positions, records[:count], states[:count], all(has_finalized) and not is_owing)


def needed_pieces(signatures: Ints, before: Ints, after: Ints, is_wanted: Mask) -> Mask:
    """The wanted ones, the first of each signature, and as few more as join their states up."""
    is_needed = is_wanted.copy()
    is_needed[first_occurrences(mix(signatures, before, after))] = True
    states, firsts = np.append(before, after[-1:]), np.flatnonzero(is_needed)
    starts, stops = np.append(0, firsts + 1), np.append(firsts, len(before))
    is_gap = states[starts] != states[stops]
    for start, stop in zip(starts[is_gap].tolist(), stops[is_gap].tolist(), strict=True):
        while states[start] != states[stop]:
            start += int(np.flatnonzero(states[start:stop] == states[start])[-1])
            is_needed[start] = True
            start += 1
    return is_needed


def _added(total: Meetings, own: Meetings) -> Meetings:
    """Meetings count only as long as all ranks come to the same ones."""
    count = min(len(total.place), len(own.place))
    count = int(np.flatnonzero(total.place[:count] != own.place[:count]).min(initial=count))
    total = Meetings._make(column[:count] for column in total)
    for sums, addends in ((total.records, own.records), (total.debt, own.debt), (total.state, own.state)):
        sums += addends[:count]
    total.is_calm[:] &= own.is_calm[:count]
    total.locked[:] |= own.locked[:count]
    return total


def _refuse_faults_across_cuts(surveys: list[Survey]) -> None:
    for window in {window for survey in surveys for window in survey.fence_intervals}:
        intervals = [survey.fence_intervals[window] for survey in surveys if window in survey.fence_intervals]
        intruding = np.concatenate([own for _, own in intervals])
        if len(intruding) and np.isin(np.concatenate([own for own, _ in intervals]), intruding).any():
            raise IrreducibleError
