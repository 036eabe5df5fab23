"""Runs a function that makes a window on all ranks, as a caller would that is made up."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from rmacheck.model.coverage import Coverage, Sight
from rmacheck.model.findings import Finding
from rmacheck.model.location import Location
from rmacheck.scan.budget import Share
from rmacheck.scan.exploration import Exploration, Task
from rmacheck.scan.witnesses import Witnesses
from rmacheck.scan.world_sizes import across_sizes

_SIZES = (3, 2, 4)  # with three, a neighbour is told from a root
_MOST_RUNS = 8  # at one size


def is_worth_a_client(alone: Exploration) -> bool:
    """On all ranks, a long function with unknown arguments is mostly guesses."""
    first = alone.attempts[0]
    is_short = first.steps * (1 + len(first.guesses)) <= alone.task.budget.steps_for(Share.CLIENT)
    return bool(first.creations) and is_short and first.is_whole and not first.has_failed


class Client:
    """`known` are the places of the faults that one rank has shown by itself."""

    def __init__(self, task: Task, known: Collection[Location]) -> None:
        self._task = task._replace(is_client=True, wanted=frozenset(), is_only_caller=False, known=known)
        self.explorations: list[Exploration] = []
        self.coverage = Coverage()

    @property
    def is_hopeless(self) -> bool:
        """Whether the first run of a life has ended before its window was ready."""
        first = self.explorations[0].attempts[0]
        return not (first.creations and first.inputs.is_life)

    def findings(self) -> Iterator[Finding]:
        """Each is dropped later if the project has a caller of its own, since that knows better."""
        for size in _SIZES:
            exploration = self._explore(size)
            first = exploration.attempts[0]
            # Other sizes are needed only to learn whether a fault is one of the wrong number of ranks.
            is_clean = not first.names_missing_rank and not any(each.findings for each in exploration.attempts)
            if is_clean or not (first.is_whole or first.has_failed):
                break
        if not (fitting := sorted((x for x in self.explorations if x.suits_program), key=lambda x: x.size or 0)):
            return
        found = [each for each in across_sizes(fitting) if _is_meant_for_its_size(each, fitting)]
        witnesses = Witnesses(fitting, found)
        found += witnesses.findings()
        self.coverage.suspects = witnesses.coverage.suspects
        if not any(each.is_incomplete for each in fitting):
            self._account(fitting, witnesses.coverage)
        start = next((stack[-1] for x in fitting for attempt in x.attempts for stack in attempt.creations), None)
        yield from (replace(each, unless_called=start) for each in found)

    def _explore(self, size: int) -> Exploration:
        most_steps = size * self._task.budget.steps_for(Share.CLIENT)
        self.explorations.append(exploration := Exploration(self._task._replace(most_steps=most_steps), size))
        for number, (attempt, _) in enumerate(exploration.runs(is_repeat=True), 1):
            if number == _MOST_RUNS or not (attempt.is_whole or attempt.has_failed):
                exploration.is_incomplete = True
                break
        return exploration

    def _account(self, fitting: list[Exploration], with_numbers: Coverage) -> None:
        """What it leaves open keeps the reason that it has without a caller."""
        seen = Coverage()
        for each in (*(attempt.coverage for x in fitting for attempt in x.attempts), with_numbers):
            seen.add(each)
        for place, (_, undecided) in seen.places.items():
            if not undecided:
                self.coverage.note(place, Sight.CLIENT)


def _is_meant_for_its_size(finding: Finding, explorations: list[Exploration]) -> bool:
    """Code that never asks how many ranks there are may be meant for a number at which it has no fault."""
    attempts = [each.attempts for each in explorations]
    if any("Comm_size" in attempt.inputs.asked for own in attempts for attempt in own):
        return True
    return all(any(attempt.shows(finding) for attempt in own) for own in attempts)
