"""Runs a function that makes a window on all ranks, as a caller would that is made up."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rmacheck.model.coverage import Coverage, Sight
from rmacheck.model.findings import Finding, Severity
from rmacheck.scan.budget import Share
from rmacheck.scan.exploration import Exploration, Task
from rmacheck.scan.witnesses import Witnesses
from rmacheck.scan.world_sizes import across_sizes

# The faults that take several ranks to show, and that no later call can make right.
_RULES = frozenset({"bad-assertion", "collective-mismatch", "deadlock", "out-of-bounds", "window-race"})
_SIZES = (2, 3, 4)


def is_worth_a_client(alone: Exploration) -> bool:
    """On all ranks, a long function with unknown arguments is mostly guesses."""
    first = alone.attempts[0]
    is_short = first.steps <= alone.task.budget.steps_for(Share.CLIENT)
    return (
        bool(first.creations)
        and first.is_whole
        and is_short
        and not (first.has_failed or alone.entry.proviso.stays_alone)
    )


def unless_called(finding: Finding, life: Exploration) -> Finding:
    """A warning, which is dropped if the project has a caller for the function with which the life begins."""
    stacks = (stack for attempt in life.attempts for stack in attempt.creations)
    return replace(finding, severity=Severity.WARNING, unless_called=next((stack[-1] for stack in stacks), None))


class Client:
    """`alone` is what the function has shown as one rank among unknown others."""

    def __init__(self, task: Task, alone: Exploration) -> None:
        self._task, self._alone = task._replace(is_client=True, wanted=frozenset(), is_only_caller=False), alone
        self._known = {found.location for attempt in alone.attempts for found in attempt.findings.values()}
        self.explorations: list[Exploration] = []
        self.coverage = Coverage()

    def findings(self) -> Iterator[Finding]:
        for size in _SIZES:
            self.explorations.append(exploration := Exploration(self._task, size))
            exploration.explore(is_repeat=True)
            for attempt in exploration.attempts:
                attempt.findings = {key: each for key, each in attempt.findings.items() if self._counts(each)}
            # More ranks are needed only to learn whether a fault is one of too few.
            if not exploration.attempts[0].names_missing_rank and not any(x.findings for x in exploration.attempts):
                break
        if not (fitting := [each for each in self.explorations if each.suits_program]):
            return
        found = list(across_sizes(fitting))
        witnesses = Witnesses(fitting, found)
        found += witnesses.findings()
        self._account(fitting, witnesses.coverage)
        for finding in filter(self._counts, found):
            # A real caller may synchronize between the creation of an object and its use.
            is_up_to_caller = finding.rule == "window-race" and fitting[0].attempts[0].inputs.use_begins is not None
            yield unless_called(finding, self._alone) if is_up_to_caller else finding

    def _counts(self, finding: Finding) -> bool:
        return finding.rule in _RULES and finding.severity is Severity.ERROR and finding.location not in self._known

    def _account(self, fitting: list[Exploration], with_numbers: Coverage) -> None:
        """Of the calls on windows that the function makes itself. A program's verdict comes before this one."""
        own, seen = Coverage(), Coverage()
        for attempt in self._alone.attempts:
            own.add(attempt.coverage)
        for each in (*(attempt.coverage for x in fitting for attempt in x.attempts), with_numbers):
            seen.add(each)
        for place, (_, undecided) in seen.places.items():
            if place in own.places and own.places[place][0] is Sight.CREATION:
                self.coverage.note(place, Sight.CLIENT, undecided)
        self.coverage.suspects = seen.suspects
