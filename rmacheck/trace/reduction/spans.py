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
    """Consecutive records of one rank."""

    slots: Slots
    rank: int
    bounds: Ints  # the position at which each piece begins, and then the end
    versions: tuple[int, int]  # of the rank's forms, at the start and at the end
    pins: list[int]


@dataclass(slots=True)
class Span:
    """Consecutive pieces of every rank, or a *fragment* of a piece that is too large for one task."""

    calls: dict[int, Layout]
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
        self._memory = JobMemory([survey.memory for survey in cuts.surveys], self._forms)
        self._is_unfinished = not all(survey.has_finalized for survey in cuts.surveys)

    def spans(self) -> Iterator[Span]:
        records, first = self._cuts.records, 0
        most = self._task_records * max(len(self._slots) // _STRETCHES_WORTH_A_TASK, 1)
        while first < len(records) - 1:
            stop = int(np.searchsorted(records, records[first] + most, "right")) - 1
            if stop > first:
                bounds = self._cuts.positions[:, first : stop + 1]
                yield self._span([self._stretch(rank, own) for rank, own in enumerate(bounds)], first, stop, False)
            else:
                stop = first + 1
                yield from (self._span(stretches, first, stop, True) for stretches in self._fragments(first))
            first = stop

    def _fragments(self, piece: int) -> Iterator[list[Stretch]]:
        stretches: list[Stretch] = []
        size = 0  # in positions, of which each record has at least one
        for rank, survey in enumerate(self._cuts.surveys):
            start, stop = self._cuts.positions[rank, piece : piece + 2].tolist()
            for bounds in pairwise([start, *survey.rests[(start < survey.rests) & (survey.rests < stop)], stop]):
                if stretches and size + bounds[1] - bounds[0] > self._task_records:
                    yield stretches
                    stretches, size = [], 0
                stretches.append(self._stretch(rank, np.array(bounds)))
                size += bounds[1] - bounds[0]
        yield stretches

    def _stretch(self, rank: int, bounds: Ints) -> Stretch:
        survey, limits = self._cuts.surveys[rank], (bounds[0], bounds[-1])
        first, last = survey.setups.searchsorted(limits).tolist()
        pins = survey.pins[slice(*survey.pins.searchsorted(limits))].tolist()
        return Stretch(self._slots[rank], rank, bounds, (first, last), pins)

    def _span(self, stretches: list[Stretch], first: int, stop: int, is_fragment: bool) -> Span:
        lowest, highest = np.full(len(self._slots), np.iinfo(np.int64).max), np.zeros(len(self._slots), np.int64)
        for stretch in stretches:
            lowest[stretch.rank] = min(lowest[stretch.rank], stretch.versions[0])
            highest[stretch.rank] = stretch.versions[1]
        states = self._cuts.states[first : stop + 1]
        traits = Trait.UNFINISHED if self._is_unfinished and stop == len(self._cuts.states) - 1 else Trait.NONE
        forms = self._forms.between(lowest, highest)
        return Span(self._calls, forms, self._memory, stretches, first, states, traits, is_fragment)
