"""Runs one entry at one world size again and again, until each side of each guess has been seen."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, islice
from typing import NamedTuple, TypeAlias

from rmacheck.analysis.knowledge import Knowledge
from rmacheck.checks.engine import judge
from rmacheck.graph.brackets import brackets_of
from rmacheck.interpreter.inputs import Input, Inputs, Reading, Usage
from rmacheck.interpreter.scheduler import Outcome, execute
from rmacheck.interpreter.signals import NeedsFork
from rmacheck.interpreter.values import Overflowed
from rmacheck.interpreter.world import Guess, OnRank, World
from rmacheck.ir.program import Function
from rmacheck.model.brackets import Bracket
from rmacheck.model.coverage import Coverage
from rmacheck.model.events import (
    Event,
    Operation,
    Receive,
    Send,
    Sync,
    SyncKind,
    UnseenCommunication,
    WindowCreate,
    WindowEvent,
)
from rmacheck.model.findings import Finding, Skipped
from rmacheck.model.location import Location
from rmacheck.model.numbers import Affine, Number, bounds
from rmacheck.model.run import Ending, Run
from rmacheck.scan.budget import Budget, Share
from rmacheck.scan.input_values import Path
from rmacheck.scan.roles import for_any_caller

_STEPS_PER_EVENT = 4  # what judging an event costs
_STEPS_PER_RUN = 100
_MOST_FAILED_STARTS = 12
_MOST_COMBINATIONS = 5
_MOST_SINGLE_RUNS = 10
_MOST_RUNS = 20  # once all its RMA calls are reached
# Known bounds make a run follow more iterations of its loops. It may take this much longer than one without.
_GROWTH_WITH_INPUTS, _STEPS_WITH_INPUTS = 4, 5000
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
    stacks: set[tuple[Location, ...]]  # the same, with their callers
    last_events: dict[tuple[int, tuple[Location, ...]], int]  # the position of each rank's last event at each
    fences: set[Location]
    creations: list[tuple[Location, ...]]  # with their callers
    steps: int
    analysed: set[Location]
    omitted: set[Location]
    entered: set[Location]
    skipped: set[Skipped]
    last_creations: dict[int, int]  # by rank, the position
    last_window_calls: dict[int, int]  # by rank, the position
    last_unseen_call: int  # its position on the first rank, or -1
    has_failed: bool
    is_whole: bool  # every rank ran to its end
    names_missing_rank: bool  # so the program may be meant for more ranks
    partners: set[tuple[int, Location, int]]  # which rank names which, and where
    path: Path | None  # of a program that has read some input
    inputs: Usage
    has_unknown_arguments: bool
    has_private_windows: bool  # each is made on `COMM_SELF`, so more ranks only repeat each other
    has_overflowed: bool  # in the size of a window

    @property
    def guessed_inputs(self) -> list[Input]:
        return [each for guess in self.guesses.values() for each in guess.inputs]

    @property
    def loop_bounds(self) -> list[Input]:
        return [each for guess in self.guesses.values() if guess.ends_loop for each in guess.inputs]

    def may_be_rejected(self, like: Attempt) -> bool:
        """Whether its inputs lead to code without source that `like` may have avoided, which may be a way out."""
        return not self.inputs.sure_unseen_calls.isdisjoint(like.inputs.doubtful_unseen_calls)

    def follows(self, choices: Choices) -> bool:
        """Whether a run with these choices would be this one."""
        if any(isinstance(key, OnRank) for key in (*choices, *self.choices)):
            return False
        return all(choices.get(key, guess.likely) == guess.choice for key, guess in self.guesses.items())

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
    most_steps: float = math.inf  # of one run, whatever the budget allows
    is_only_caller: bool = False  # its file has no RMA call of its own
    is_client: bool = False  # as in `World`
    known: Collection[Location] = ()  # of a client: the places of the faults that one rank has shown by itself
    ranks_per_node: int | None = None


class _Flip(NamedTuple):
    base: Choices  # of the run that made the guess
    guess: Guess

    @property
    def other_side(self) -> tuple[Hashable, bool]:
        return self.guess.key, not self.guess.choice


class Exploration:
    def __init__(
        self, task: Task, size: int | None, samples: Mapping[Reading, int] | None = None, *, uses_defaults: bool = False
    ) -> None:
        self.task, self.entry, self.size, self.samples = task, task.entry, size, samples or {}
        self._uses_defaults = uses_defaults
        self._with_inputs: dict[Hashable, Exploration] = {}
        self.steps = 0
        self.is_incomplete = False  # the budget did not allow the other side of some guess
        self.unconfirmed: dict[Finding, str] = {}  # seen in some run whose path may be impossible, and why
        self.analysed: set[Location] = set()
        # None once it is not needed.
        self._patience = task.budget.steps_for(Share.FIND_RMA) * (size or 1) if task.is_only_caller else None
        self._follows_window_memory = True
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

    @property
    def suits_program(self) -> bool:
        """Whether some run has reached RMA without an abort, and the first names no rank that it lacks."""
        runs = self.attempts
        return any(each.analysed and not each.has_failed for each in runs) and not runs[0].names_missing_rank

    def with_inputs(self, samples: Mapping[Reading, int], *, uses_defaults: bool = False) -> Exploration:
        """The runs that are given these values too."""
        if (key := (frozenset(samples.items()), uses_defaults)) not in self._with_inputs:
            most_steps = _STEPS_WITH_INPUTS + _GROWTH_WITH_INPUTS * max(each.steps for each in self.attempts)
            task = self.task._replace(
                knowledge=self.task.knowledge.branched(),
                wanted=frozenset(),
                most_steps=most_steps,
                is_only_caller=False,
            )
            self._with_inputs[key] = Exploration(
                task, self.size, {**self.samples, **samples}, uses_defaults=uses_defaults or self._uses_defaults
            )
        return self._with_inputs[key]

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
            # Runs that reach the limit are the dearest, and what they leave out is listed anyway.
            is_spent = not any(attempt.is_whole for attempt in self.attempts)
            has_enough = self._is_covered and (is_spent or len(self._attempts) >= _MOST_RUNS)
            share = Share.EXPLORE_CALLER if self.task.is_only_caller else Share.EXPLORE
            if self.is_hopeless or has_enough or not budget.allows(share if self._is_covered else Share.COVER):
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
        yield from self._combinations()

    def _combinations(self) -> Iterator[tuple[Attempt, Run]]:
        """A call that no single guess reaches may wait for several branches, each of which only sets a flag."""
        first = self.attempts[0]
        flags = [guess for guess in first.guesses.values() if guess.key in self.task.knowledge.forks]
        groups = (group for count in range(len(flags), 1, -1) for group in combinations(flags, count))
        for group in islice(groups, _MOST_COMBINATIONS):
            if self._is_covered or not self.task.budget.allows(Share.EXPLORE):
                return
            choices = {**first.choices, **{guess.key: not guess.choice for guess in group}}
            if frozenset(choices.items()) not in self._attempts:
                yield self._run(choices)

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
        same = (each for each in self._attempts.values() if each.follows(choices))
        known = self._attempts.get(frozenset(choices.items())) or next(same, None)
        return known or (self._run(choices)[0] if self.task.budget.allows(Share.CONFIRM) else None)

    def _run(self, choices: Choices) -> tuple[Attempt, Run]:
        world, outcome = self._execute(choices)
        run = outcome.run
        events = [event for stream in run.streams for event in stream.events]
        self._spend(_STEPS_PER_RUN + _STEPS_PER_EVENT * len(events))
        self.analysed |= world.analysed
        if not outcome.has_failed:
            self._covered.update((guess.key, guess.choice) for guess in world.guesses.values())
        alone = world.self_communicators
        inputs, arguments = world.inputs, list(_unknown_arguments(events)) if self.size else []
        named = list(_named_ranks(events))
        judgement = for_any_caller(judge(run, self.task.rules, self.task.witnesses), world, run, self.task.known)
        attempt = self._attempts[frozenset(choices.items())] = Attempt(
            choices,
            world.guesses,
            {key_of(finding): finding for finding in judgement.findings},
            judgement.coverage,
            set() if outcome.has_failed else brackets_of(run),
            {event.site.location for event in events},
            {event.site.stack for event in events},
            {(each.rank, each.site.stack): at for stream in run.streams for at, each in enumerate(stream.events)}
            if judgement.findings
            else {},
            {event.site.location for event in events if isinstance(event, Sync) and event.kind is SyncKind.FENCE},
            list(dict.fromkeys(event.site.stack for event in events if isinstance(event, WindowCreate))),
            world.steps,
            world.analysed,
            world.omitted,
            world.entered,
            world.skipped,
            _last_positions(run, WindowCreate),
            _last_positions(run, WindowEvent),
            max((at for at, each in enumerate(run.streams[0].events) if type(each) is UnseenCommunication), default=-1),
            outcome.has_failed,
            all(stream.ending is not Ending.CUT for stream in run.streams),
            any(bounds(rank)[0] >= size for _, rank, size in named),
            {(event.rank, event.site.location, rank) for event, rank, _ in named if isinstance(rank, int)},
            Path(inputs, world.symbols, arguments) if self.size and (inputs.branched_on or arguments) else None,
            inputs.usage,
            bool(arguments),
            all(each.comm.id in alone for each in events if isinstance(each, WindowCreate)) and bool(alone),
            any(isinstance(size, Overflowed) for size in inputs.shapes),
        )
        return attempt, run

    def _execute(self, choices: Choices) -> tuple[World, Outcome]:
        knowledge = self.task.knowledge
        while True:
            limit = int(min(self.task.budget.for_run(self.size), self.task.most_steps))
            first_limit = limit if self._patience is None else self._patience - self.steps
            world = World(knowledge, self.size, choices, first_limit, limit)
            world.is_client, world.ranks_per_node = self.task.is_client, self.task.ranks_per_node
            world.inputs = Inputs(self.samples, self._uses_defaults)
            world.window_memory.is_followed = self._follows_window_memory
            try:
                outcome = execute(world, self.entry)
                if world.has_learned:
                    continue
                if not (outcome.has_failed and world.window_memory.was_read):
                    return world, outcome
                self._follows_window_memory = False  # a race may have made the program's own check fail too early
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


def _last_positions(run: Run, kind: type[Event]) -> dict[int, int]:
    return {each.rank: at for stream in run.streams for at, each in enumerate(stream.events) if isinstance(each, kind)}


def _together(pending: Iterable[list[_Flip]]) -> deque[list[_Flip]]:
    """The guesses of each run, to be flipped in one."""
    groups: dict[int, list[_Flip]] = {}
    for flips in pending:
        groups.setdefault(id(flips[0].base), []).extend(flips)
    return deque(groups.values())


def flip(choices: Choices, guess: Guess) -> Choices:
    return {**choices, guess.key: not guess.choice}


def _unknown_arguments(events: Iterable[Event]) -> Iterator[Affine]:
    for event in events:
        given: tuple[object, ...] = ()
        if isinstance(event, Operation):
            given = event.target, event.displacement, event.target_count, event.origin.count
            given += (address.offset,) if (address := event.origin.memory.address) else ()
        elif isinstance(event, Sync):
            given = (event.target,)
        elif isinstance(event, WindowCreate):
            given = event.size, event.disp_unit
        yield from (each for each in given if isinstance(each, Affine))


def _named_ranks(events: Iterable[Event]) -> Iterator[tuple[Event, Number, int]]:
    """Each event that names a rank, with that rank and the size of the group that it counts in."""
    for event in events:
        if isinstance(event, Operation | Sync):
            named, members = event.target, event.window.members
        elif isinstance(event, Send | Receive):
            named, members = event.peer, event.comm.members
        else:
            continue
        if isinstance(named, int | Affine) and members is not None:
            yield event, named, len(members)
