"""Divides the pieces of a job into tasks of like size. The division does not depend on who does them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rmacheck.trace.format import Layout
from rmacheck.trace.reduction.arrays import Ints
from rmacheck.trace.reduction.cuts import Cuts
from rmacheck.trace.reduction.forms import Forms
from rmacheck.trace.reduction.memory import JobMemory
from rmacheck.trace.reduction.traits import Trait, Verdict
from rmacheck.trace.slots import Slots

_STRETCHES_WORTH_A_TASK = 256  # with more ranks a task grows, or opening their files would be most of its work


class Stretch(NamedTuple):
    """Consecutive records of one thread of a rank."""

    slots: Slots
    rank: int
    thread: int
    threads: Ints | None  # by site, if the rank has several
    bounds: Ints  # the position at which each piece begins, and then the end
    ends_piece: bool
    version: int  # of the rank's forms, at the start
    setups: Ints
    pins: Ints


@dataclass(slots=True)
class Span:
    """Consecutive pieces of every rank, or a *fragment* of a piece that is too large for one task."""

    calls: dict[int, Layout]
    request_width: int
    forms: Forms
    memory: JobMemory
    stretches: list[Stretch]
    first_piece: int
    states: Ints  # before each piece, and after the last
    last_traits: Trait  # what is known of the last piece beforehand
    is_fragment: bool
    verdict: Verdict | None = None  # on the whole piece, once all its fragments have been looked at


class Divider:
    def __init__(self, slots: Sequence[Slots], cuts: Cuts, task_records: int) -> None:
        self._slots, self._cuts, self._task_records = slots, cuts, task_records
        self._calls = {code: layout for survey in cuts.surveys for code, layout in survey.layouts.items()}
        self._forms = Forms.joined([survey.forms for survey in cuts.surveys])
        self._memory = JobMemory([survey.memory for survey in cuts.surveys], self._forms, cuts.positions)
        self._lanes = [(rank, thread) for rank, own in enumerate(cuts.surveys) for thread in range(len(own.rests))]

    def spans(self) -> Iterator[Span]:
        records, first = self._cuts.records, 0
        most = self._task_records * max(len(self._slots) // _STRETCHES_WORTH_A_TASK, 1)
        while first < len(records) - 1:
            stop = int(np.searchsorted(records, records[first] + most, "right")) - 1
            if stop > first:
                bounds = self._cuts.positions[:, first : stop + 1]
                yield self._span([self._stretch(*lane, bounds[lane[0]]) for lane in self._lanes], first, stop, False)
            else:
                stop = first + 1
                yield from (self._span(stretches, first, stop, True) for stretches in self._fragments(first))
            first = stop

    def _fragments(self, piece: int) -> Iterator[list[Stretch]]:
        stretches: list[Stretch] = []
        size = 0  # in positions, of which each record has at least one
        for rank, thread in self._lanes:
            start, stop = self._cuts.positions[rank, piece : piece + 2].tolist()
            rests = self._cuts.surveys[rank].rests[thread]
            for bounds in pairwise([start, *rests[(start < rests) & (rests < stop)], stop]):
                if stretches and size + bounds[1] - bounds[0] > self._task_records:
                    yield stretches
                    stretches, size = [], 0
                stretches.append(self._stretch(rank, thread, np.array(bounds), bounds[1] == stop))
                size += bounds[1] - bounds[0]
        yield stretches

    def _stretch(self, rank: int, thread: int, bounds: Ints, ends_piece: bool = True) -> Stretch:
        survey, limits = self._cuts.surveys[rank], (bounds[0], bounds[-1])
        first, last = survey.setups.searchsorted(limits).tolist()
        pins = np.concatenate([own[slice(*own.searchsorted(limits))] for own in (survey.pins, survey.ties)])
        setups = survey.setups[first:last]
        return Stretch(self._slots[rank], rank, thread, survey.threads, bounds, ends_piece, first, setups, pins)

    def _span(self, stretches: list[Stretch], first: int, stop: int, is_fragment: bool) -> Span:
        lowest, highest = np.full(len(self._slots), np.iinfo(np.int64).max), np.zeros(len(self._slots), np.int64)
        for stretch in stretches:
            lowest[stretch.rank] = min(lowest[stretch.rank], stretch.version)
            highest[stretch.rank] = max(highest[stretch.rank], stretch.version + len(stretch.setups))
        states = self._cuts.states[first : stop + 1]
        traits = Trait.NONE if self._cuts.is_finished or stop < len(self._cuts.states) - 1 else Trait.UNFINISHED
        forms = self._forms.between(lowest, highest)
        width = self._cuts.surveys[0].request_width
        return Span(self._calls, width, forms, self._memory, stretches, first, states, traits, is_fragment)
