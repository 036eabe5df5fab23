"""Runs one entry at one world size again and again, until each side of each guess has been seen."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from rmacheck.checks.engine import judge
from rmacheck.interpreter.inputs import Input, Inputs, Reading
from rmacheck.interpreter.knowledge import Knowledge
from rmacheck.interpreter.scheduler import Outcome, execute
from rmacheck.interpreter.signals import NeedsFork
from rmacheck.interpreter.world import Guess, World
from rmacheck.ir.program import Function
from rmacheck.model.coverage import Coverage
from rmacheck.model.events import Event, Operation, Receive, Send, Sync, SyncKind
from rmacheck.model.findings import Finding, Skipped
from rmacheck.model.location import Location
from rmacheck.model.run import Ending, Run

# Budgets are in steps of the interpreter, so that results do not depend on the machine.
STEPS_PER_RANK = 60_000
STEPS_TO_FIND_RMA = 6_000  # for each rank, in a file that only may lead to the calls of other files
STEPS_TO_EXPLORE = 60_000  # no further run is started after these,
STEPS_TO_COVER = 300_000  # or after these while some RMA call is still unreached
STEPS_IN_OTHER_FILES = 8_000  # or after these for a guess in another file, whose own analysis tries both sides
STEPS_TO_CONFIRM = 300_000
_STEPS_PER_EVENT = 10  # what judging an event costs
_MOST_FAILED_STARTS = 12

Choices: TypeAlias = Mapping[Hashable, bool]


@dataclass(eq=False, slots=True)
class Attempt:
    """What is kept of one run."""

    choices: Choices
    guesses: dict[Hashable, Guess]
    findings: dict[Hashable, Finding]  # by `key_of`
    coverage: Coverage
    reached: set[Location]  # where its events are
    stacks: set[tuple[Location, ...]]  # the same, with their callers
    fences: set[Location]
    analysed: set[Location]
    omitted: set[Location]
    entered: set[Location]
    skipped: set[Skipped]
    has_failed: bool
    is_whole: bool  # every rank ran to its end
    names_missing_rank: bool  # so the program may be meant for more ranks
    partners: set[tuple[int, Location, int]]  # which rank names which, and where
    sizing_inputs: list[Input]  # those on which the sizes of its windows depend
    has_overflowed: bool  # in the size of a window

    def shows(self, finding: Finding) -> bool:
        """Whether it has the fault on the same route, or on another if it never took that one."""
        if key_of(finding) in self.findings or finding.stacks <= self.stacks:
            return key_of(finding) in self.findings
        return any(each.identity == finding.identity for each in self.findings.values())


def key_of(finding: Finding) -> Hashable:
    """Each route to a fault is weighed by itself."""
    return finding.rule, finding.stacks


class Exploration:
    def __init__(
        self,
        knowledge: Knowledge,
        entry: Function,
        size: int | None,
        rules: Collection[str],
        wanted: frozenset[Location] = frozenset(),
        witnesses: bool = False,
        is_only_caller: bool = False,
    ) -> None:
        self.knowledge, self.entry, self.size, self.rules = knowledge, entry, size, rules
        self.wanted = wanted  # the RMA calls that it should reach
        self.witnesses = witnesses
        self.samples: Mapping[Reading, int] = {}
        self._patience = STEPS_TO_FIND_RMA * (size or 1) if is_only_caller else None  # None once it is not needed
        self.steps = 0
        self._step_limit = 0
        self.is_incomplete = False  # the budget did not allow the other side of some guess
        self.unconfirmed: list[Finding] = []  # seen in some run, whose guesses may contradict each other
        self._attempts: dict[frozenset[tuple[Hashable, bool]], Attempt] = {}

    @property
    def attempts(self) -> list[Attempt]:
        """The runs that count: those that abort are dropped, unless there is no other."""
        everything = list(self._attempts.values())
        return [attempt for attempt in everything if not attempt.has_failed] or everything

    @property
    def analysed(self) -> set[Location]:
        return {site for attempt in self._attempts.values() for site in attempt.analysed}

    @property
    def is_hopeless(self) -> bool:
        """Whether it has used up its patience without finding any RMA, and has none of its own to find."""
        return self._patience is not None and self.steps > self._patience

    def explore(self) -> None:
        for _ in self.runs():
            pass
        self._step_limit = self.steps + STEPS_TO_CONFIRM

    def runs(self) -> Iterator[tuple[Attempt, Run]]:
        covered: set[tuple[Hashable, bool]] = set()
        pending: deque[tuple[Choices, Guess | None]] = deque([({}, None)])
        failures = 0
        while pending and not self.is_hopeless:
            choices, flipped = pending.popleft()
            if flipped is not None and (flipped.key, not flipped.choice) in covered:
                continue
            is_covered = self.wanted <= self.analysed
            is_elsewhere = flipped is not None and flipped.location.path != self.entry.location.path
            if is_covered and is_elsewhere and self.steps > STEPS_IN_OTHER_FILES and failures < len(self._attempts):
                continue
            if self.steps > (STEPS_TO_EXPLORE if is_covered else STEPS_TO_COVER):
                self.is_incomplete = True
                return
            attempt, run = self._run(choices)
            yield attempt, run
            guesses = [guess for guess in attempt.guesses.values() if guess.key not in choices]
            if attempt.has_failed:
                failures += 1
                if flipped is not None:
                    covered.add((flipped.key, not flipped.choice))
                if failures == len(self._attempts) <= _MOST_FAILED_STARTS:
                    pending.extendleft((flip(choices, guess), guess) for guess in guesses)
                continue
            if failures and len(self._attempts) == failures + 1:
                pending.clear()
            covered.update((guess.key, guess.choice) for guess in attempt.guesses.values())
            pending += ((flip(choices, guess), guess) for guess in guesses if guess.is_worth_a_run)

    def attempt(self, choices: Choices) -> Attempt | None:
        """None if the budget does not allow another run."""
        known = self._attempts.get(frozenset(choices.items()))
        return known or (self._run(choices)[0] if self.steps < self._step_limit else None)

    def probe(self, choices: Choices) -> Attempt:
        """One run, outside the budgets."""
        return self._run(choices)[0]

    def _run(self, choices: Choices) -> tuple[Attempt, Run]:
        world, outcome = self._execute(choices)
        run = outcome.run
        events = [event for stream in run.streams for event in stream.events]
        self.steps += _STEPS_PER_EVENT * len(events)
        named = list(_named_ranks(events))
        judgement = judge(run, self.rules, self.witnesses)
        attempt = self._attempts[frozenset(choices.items())] = Attempt(
            choices,
            world.guesses,
            {key_of(finding): finding for finding in judgement.findings},
            judgement.coverage,
            {event.site.location for event in events},
            {event.site.stack for event in events},
            {event.site.location for event in events if isinstance(event, Sync) and event.kind is SyncKind.FENCE},
            world.analysed,
            world.omitted,
            world.entered,
            world.skipped,
            outcome.has_failed,
            all(stream.ending is not Ending.CUT for stream in run.streams),
            any(rank >= size for _, rank, size in named),
            {(event.rank, event.site.location, rank) for event, rank, _ in named},
            world.inputs.behind_window_sizes(),
            world.inputs.has_overflowed,
        )
        return attempt, run

    def _execute(self, choices: Choices) -> tuple[World, Outcome]:
        while True:
            limit = STEPS_PER_RANK * (self.size or 1)
            first_limit = limit if self._patience is None else self._patience - self.steps
            world = World(self.knowledge, self.size, choices, first_limit, limit)
            world.inputs = Inputs(self.samples)
            try:
                return world, execute(world, self.entry)
            except NeedsFork as needed:
                if needed.branches <= self.knowledge.forks:
                    raise  # the run would start again for ever
                self.knowledge.forks |= needed.branches
            finally:
                self.steps += world.steps
                if world.analysed:
                    self._patience = None


def flip(choices: Choices, guess: Guess) -> Choices:
    return {**choices, guess.key: not guess.choice}


def _named_ranks(events: Iterable[Event]) -> Iterator[tuple[Event, int, int]]:
    """Each event that names a known rank, with that rank and the size of the group that it counts in."""
    for event in events:
        if isinstance(event, Operation | Sync):
            named, members = event.target, event.window.members
        elif isinstance(event, Send | Receive):
            named, members = event.peer, event.comm.members
        else:
            continue
        if isinstance(named, int) and members is not None:
            yield event, named, len(members)
