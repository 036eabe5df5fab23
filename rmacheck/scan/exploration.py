"""Runs one entry at one world size again and again, until each side of each guess has been seen."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from rmacheck.analysis.knowledge import Knowledge
from rmacheck.checks.engine import judge
from rmacheck.graph.brackets import brackets_of
from rmacheck.interpreter.inputs import Input, Inputs, Reading
from rmacheck.interpreter.scheduler import Outcome, execute
from rmacheck.interpreter.signals import NeedsFork
from rmacheck.interpreter.world import Guess, World
from rmacheck.ir.program import Function
from rmacheck.model.brackets import Bracket
from rmacheck.model.coverage import Coverage
from rmacheck.model.events import Event, Operation, Receive, Send, Sync, SyncKind, WindowCreate
from rmacheck.model.findings import Finding, Skipped
from rmacheck.model.location import Location
from rmacheck.model.run import Ending, Run
from rmacheck.scan.budget import Budget, Share

_STEPS_PER_EVENT = 4  # what judging an event costs
_STEPS_PER_RUN = 100
_MOST_FAILED_STARTS = 12
_MOST_SINGLE_RUNS = 10
_MOST_RUNS = 20  # once all its RMA calls are reached
_FEW = 4  # guesses, which flipping together would save little on

Choices: TypeAlias = Mapping[Hashable, bool]


@dataclass(eq=False, slots=True)
class Attempt:
    """What is kept of one run."""

    choices: Choices
    guesses: dict[Hashable, Guess]
    findings: dict[Hashable, Finding]  # by `key_of`
    coverage: Coverage
    brackets: set[Bracket]
    reached: set[Location]  # where its events are
    last_places: dict[tuple[int, Location], int]  # the position of each rank's last event at each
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
    has_private_windows: bool  # each is made on `COMM_SELF`, so more ranks only repeat each other
    has_overflowed: bool  # in the size of a window

    def shows(self, finding: Finding) -> bool:
        """Whether it has the fault on the same route, or on another if it never took that one."""
        if key_of(finding) in self.findings or finding.stacks <= self.stacks:
            return key_of(finding) in self.findings
        return any(each.identity == finding.identity for each in self.findings.values())


def key_of(finding: Finding) -> Hashable:
    """Each route to a fault is weighed by itself."""
    return finding.rule, finding.stacks


class Task(NamedTuple):
    """An entry, and all that its explorations at different world sizes have in common."""

    knowledge: Knowledge
    entry: Function
    budget: Budget
    rules: Collection[str] = ()
    wanted: frozenset[Location] = frozenset()  # the RMA calls that it should reach
    witnesses: bool = False
    is_only_caller: bool = False  # its file has no RMA call of its own


class _Flip(NamedTuple):
    base: Choices  # of the run that made the guess
    guess: Guess

    @property
    def other_side(self) -> tuple[Hashable, bool]:
        return self.guess.key, not self.guess.choice


class Exploration:
    def __init__(self, task: Task, size: int | None, samples: Mapping[Reading, int] | None = None) -> None:
        self.task, self.entry, self.size, self.samples = task, task.entry, size, samples or {}
        self.steps = 0
        self.is_incomplete = False  # the budget did not allow the other side of some guess
        self.unconfirmed: list[Finding] = []  # seen in some run, whose guesses may contradict each other
        self.analysed: set[Location] = set()
        # None once it is not needed.
        self._patience = task.budget.steps_for(Share.FIND_RMA) * (size or 1) if task.is_only_caller else None
        self._attempts: dict[frozenset[tuple[Hashable, bool]], Attempt] = {}
        self._covered: set[tuple[Hashable, bool]] = set()

    @property
    def attempts(self) -> list[Attempt]:
        """The runs that count: those that abort are dropped, unless there is no other."""
        everything = list(self._attempts.values())
        return [attempt for attempt in everything if not attempt.has_failed] or everything

    @property
    def is_hopeless(self) -> bool:
        """Whether it has used up its patience without finding any RMA, and has none of its own to find."""
        return self._patience is not None and self.steps > self._patience

    def explore(self, *, is_repeat: bool = False) -> None:
        for _ in self.runs(is_repeat=is_repeat):
            pass

    def runs(self, *, is_repeat: bool = False) -> Iterator[tuple[Attempt, Run]]:
        """One guess is flipped at a time while that is cheap, and then many. So is it in a repeat at another size."""
        pending: deque[list[_Flip]] = deque()
        for attempt, run in self._starts():
            yield attempt, run
            pending += () if attempt.has_failed else self._flips(attempt)
        budget, is_together = self.task.budget, False
        while pending:
            if not is_together and (
                is_repeat or len(self._attempts) > _MOST_SINGLE_RUNS or not budget.allows(Share.SINGLE_GUESSES)
            ):
                is_together, pending = True, _together(pending)
            if not (flips := list(filter(self._is_due, pending.popleft()))):
                continue
            has_enough = self._is_covered and len(self._attempts) >= _MOST_RUNS
            if self.is_hopeless or has_enough or not budget.allows(Share.EXPLORE if self._is_covered else Share.COVER):
                self.is_incomplete = not self.is_hopeless
                return
            attempt, run = self._run({**flips[0].base, **dict(each.other_side for each in flips)})
            yield attempt, run
            left = [each for each in flips if each.other_side not in self._covered]
            if len(flips) == 1:
                self._covered.add(flips[0].other_side)
            elif len(left) == len(flips):
                pending += left[: len(left) // 2], left[len(left) // 2 :]
            elif left:
                pending.append(left)
            if not attempt.has_failed:
                pending += _together(self._flips(attempt)) if is_together else self._flips(attempt)

    def _starts(self) -> Iterator[tuple[Attempt, Run]]:
        """Runs until one does not abort, flipping the last guesses first."""
        budget = self.task.budget
        pending: list[Choices] = [{}]
        tried: set[tuple[Hashable, bool]] = set()
        while pending and len(self._attempts) <= _MOST_FAILED_STARTS and not self.is_hopeless:
            attempt, run = self._run(choices := pending.pop())
            yield attempt, run
            # What other sizes have spent does not keep this one from getting past its first checks.
            if not attempt.has_failed or not (budget.allows(Share.EXPLORE) or self.steps < budget.per_rank):
                return
            for guess in attempt.guesses.values():
                if guess.key not in choices and (side := (guess.key, not guess.choice)) not in tried:
                    tried.add(side)
                    pending.append(flip(choices, guess))

    def _flips(self, attempt: Attempt) -> list[list[_Flip]]:
        """Those guesses first, and one at a time, that may leave an epoch open or close another's."""
        guesses = (each for each in attempt.guesses.values() if each.is_worth_a_run and each.key not in attempt.choices)
        flips = [_Flip(attempt.choices, guess) for guess in guesses]
        singles = [[each] for each in flips if self.is_decisive(each.guess)]
        others = [each for each in flips if not self.is_decisive(each.guess)]
        return [*singles, *([[each] for each in others] if len(others) <= _FEW else [others])]

    def is_decisive(self, guess: Guess) -> bool:
        return not guess.is_self_contained and not (self.size is None and guess.has_callers)

    def _is_due(self, flipped: _Flip) -> bool:
        if flipped.other_side in self._covered:
            return False
        return not (self._is_nested(flipped.guess) and self._is_covered) or self.task.budget.allows(
            Share.NESTED_GUESSES
        )

    def _is_nested(self, guess: Guess) -> bool:
        """Whether it lies in code that is also analysed by itself, which tries both sides."""
        return guess.location.path != self.entry.location.path or (self.size is None and guess.has_callers)

    @property
    def _is_covered(self) -> bool:
        return self.task.wanted <= self.analysed

    def attempt(self, choices: Choices) -> Attempt | None:
        """None if the budget does not allow another run."""
        known = self._attempts.get(frozenset(choices.items()))
        return known or (self._run(choices)[0] if self.task.budget.allows(Share.CONFIRM) else None)

    def probe(self, choices: Choices) -> Attempt:
        """One run, outside the budgets."""
        return self._run(choices)[0]

    def _run(self, choices: Choices) -> tuple[Attempt, Run]:
        world, outcome = self._execute(choices)
        run = outcome.run
        events = [event for stream in run.streams for event in stream.events]
        self._spend(_STEPS_PER_RUN + _STEPS_PER_EVENT * len(events))
        self.analysed |= world.analysed
        if not outcome.has_failed:
            self._covered.update((guess.key, guess.choice) for guess in world.guesses.values())
        alone = world.self_communicators
        named = list(_named_ranks(events))
        judgement = judge(run, self.task.rules, self.task.witnesses)
        attempt = self._attempts[frozenset(choices.items())] = Attempt(
            choices,
            world.guesses,
            {key_of(finding): finding for finding in judgement.findings},
            judgement.coverage,
            set() if outcome.has_failed else brackets_of(run),
            {event.site.location for event in events},
            {(each.rank, each.site.location): at for stream in run.streams for at, each in enumerate(stream.events)}
            if judgement.findings
            else {},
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
            all(each.comm.id in alone for each in events if isinstance(each, WindowCreate)) and bool(alone),
            world.inputs.has_overflowed,
        )
        return attempt, run

    def _execute(self, choices: Choices) -> tuple[World, Outcome]:
        knowledge = self.task.knowledge
        while True:
            limit = self.task.budget.for_run(self.size)
            first_limit = limit if self._patience is None else self._patience - self.steps
            world = World(knowledge, self.size, choices, first_limit, limit)
            world.inputs = Inputs(self.samples)
            try:
                return world, execute(world, self.entry)
            except NeedsFork as needed:
                if needed.branches <= knowledge.forks:
                    raise  # the run would start again for ever
                knowledge.forks |= needed.branches
            finally:
                self._spend(world.steps)
                if world.analysed:
                    self._patience = None

    def _spend(self, steps: int) -> None:
        self.steps += steps
        self.task.budget.spent += steps


def _together(pending: Iterable[list[_Flip]]) -> deque[list[_Flip]]:
    """The guesses of each run, to be flipped in one."""
    groups: dict[int, list[_Flip]] = {}
    for flips in pending:
        groups.setdefault(id(flips[0].base), []).extend(flips)
    return deque(groups.values())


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
