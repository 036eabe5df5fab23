"""Runs a program with concrete inputs, since unknown sizes hide which bytes meet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from rmacheck.catalogue.pages import pages
from rmacheck.interpreter.inputs import ARGC, FIRST_RANK, LAST_RANK, OTHER_RANKS, Input
from rmacheck.model.coverage import Coverage, Place, Sight
from rmacheck.model.findings import Finding, Undecided
from rmacheck.scan.acceptance import Trial, name_of, try_values
from rmacheck.scan.exploration import Attempt, Exploration, key_of
from rmacheck.scan.verdicts import clears, weigh
from rmacheck.scan.world_sizes import across_sizes

_OF_SIZES = frozenset({"out-of-bounds", "window-size"})
_OF_UNWINDING = frozenset({"buffer-expired", "epoch-not-closed", "sync-conflict"})
_MOST_SHAPING = 6  # inputs
_MOST_PATHS = 8
_USUAL = 24  # most numbers of ranks divide it, and loops over it are short
_ODD = 1001
_UNROUND = 18  # where the odd one is rejected
_SMALL = 2  # as the width of a halo is
# A program may want an odd number, a power of two, a square, or a multiple of its block size.
_OTHERS = (12, 480, 2**10 + 1, 2**12, 24_000, 63 * 2**10 * 125, 2**27)


class Witnesses:
    """The faults that only concrete inputs show, and in `coverage` what these decide."""

    def __init__(self, explorations: Sequence[Exploration], found: Iterable[Finding]) -> None:
        self._explorations = explorations
        self._found = {finding.location for finding in found}
        self._trials: list[Trial] = []
        self.coverage = Coverage()

    def findings(self) -> Iterator[Finding]:
        is_client = self._explorations[0].task.is_client
        for search in (
            (self._with_numbers,) if is_client else (self._with_defaults, self._at_limits, self._with_numbers)
        ):
            for finding in list(search()):
                self._found.add(finding.location)
                yield finding

    def _news(self, attempt: Attempt, rules: frozenset[str] | None = None) -> list[Finding]:
        found = (each for each in attempt.findings.values() if each.location not in self._found)
        return [each for each in found if rules is None or each.rule in rules]

    def _with_defaults(self) -> Iterator[Finding]:
        """As when it is started with no argument."""
        first = self._explorations[0]
        like = first.attempts[0]
        is_open = any(each.unconfirmed for each in self._explorations) or any(
            attempt.has_unknown_arguments for attempt in first.attempts
        )
        if not (is_open and like.path and like.path.asks_for_options):
            return
        if any(each.doubts and (each.default or 0) <= 0 for each in like.path.shaping):
            return  # a size has to be given
        bare = [each.with_inputs({}, uses_defaults=True) for each in self._explorations]
        probes = (each.attempt({}) for each in bare)
        for probe in probes:
            if probe is None or not probe.analysed or probe.may_be_rejected(like):
                return
            if not probe.has_failed and self._news(probe):
                break
            if not (probe.is_whole or probe.has_failed):
                return  # more ranks would be cut off at the same place
        else:
            return
        for each in bare:
            each.attempt({})
        used = (each for each in (*like.path.shaping, *like.path.passed) if ARGC not in each.readings)
        given = tuple({name_of(each): each.default for each in used if each.default is not None}.items())
        seen = (found for each in bare for attempt in each.attempts for found in attempt.findings.values())
        known = [key_of(found) for found in seen if found.location in self._found]
        for finding in across_sizes([each for each in bare if each.suits_program], known):
            if finding.location not in self._found:
                yield replace(finding, given=finding.given or given)

    def _at_limits(self) -> Iterator[Finding]:
        """With the largest values that its own checks let through."""
        first = self._explorations[0]
        if (path := (like := first.attempts[0]).path) is None or like.has_failed:
            return
        limits = {each: [limit] for each in (*path.shaping, *path.passed) if (limit := path.limit(each)) is not None}
        if limits and (trial := try_values(first, like, limits)):
            for suspect in self._news(trial.attempt, _OF_SIZES):
                if finding := weigh(trial.exploration, trial.attempt, suspect):
                    yield replace(finding, given=trial.given(list(limits)))
            for each in limits:
                yield from self._past_limit(trial, each)

    def _past_limit(self, at_limit: Trial, of: Input) -> Iterator[Finding]:
        """A check may throw to a handler that lets the program go on."""
        values = {**at_limit.values, of: at_limit.values[of] + 1}
        exploration = at_limit.exploration.with_inputs(dict.fromkeys(of.readings, values[of]))
        if (attempt := exploration.attempt(at_limit.attempt.choices)) and attempt.is_whole and not attempt.has_failed:
            for suspect in self._news(attempt, _OF_UNWINDING):
                if finding := weigh(exploration, attempt, suspect):
                    yield replace(finding, given=Trial(exploration, attempt, values).given([of]))

    def _with_numbers(self) -> Iterator[Finding]:
        """With numbers for the inputs that shape its windows: round ones at the first world size, then odd ones."""
        first, last = self._explorations[0], self._explorations[-1]
        rounds = []
        for exploration, numbers in ((first, [_USUAL]), (last, [_ODD, _UNROUND])):
            tried = ((like, self._try(exploration, like, numbers)) for like in _covering(exploration))
            rounds.append([(exploration, like, trial) for like, trial in tried if trial])
            whole = ((like, trial) for _, like, trial in rounds[0] if trial.attempt.is_whole)
            if not any(_open(like) - _open(trial.attempt) for like, trial in whole):
                break
        else:
            self._decide(*([trial.attempt for _, _, trial in each if trial.attempt.is_whole] for each in rounds))
        for exploration, like, trial in chain(*rounds):
            for finding in list(self._general(exploration, like, trial)):
                self._found.add(finding.location)
                yield finding
        for exploration, like, _ in rounds[0] if self.coverage.places else ():
            self._doubt_at_extremes(exploration, like)

    def _doubt_at_extremes(self, exploration: Exploration, like: Attempt) -> None:
        """Two rounds of large and equal numbers must not decide what small or unequal ones make a fault."""
        shaping = _shaping(like)
        trials = [self._try(exploration, like, [exploration.size or _SMALL])] if shaping else []
        for each in (shaping[0], shaping[-1]) if len(shaping) > 1 else ():
            trials.append(self._try(exploration, like, [_USUAL], {each: 2 * _USUAL}))
        for trial in filter(None, trials):
            for suspect in () if trial.attempt.names_missing_rank else self._news(trial.attempt):
                self._doubt(suspect, trial.given(shaping))

    def _try(
        self, exploration: Exploration, like: Attempt, numbers: Sequence[int], own: Mapping[Input, int] | None = None
    ) -> Trial | None:
        """Other numbers stand in where the program rejects these."""
        path = like.path
        assert path is not None
        # Loops are short enough to be run whole, but for one round that shows what their length leaves open.
        size, iterations = exploration.size or 1, _ODD if _ODD in numbers else _SMALL
        wanted = {
            each: [own[each]] if own and each in own else [*numbers, size, *_OTHERS[:4], *path.thresholds(each), 1]
            for each in path.shaping
        }
        positive = {each: [n for n in wanted[each] if n > 0] for each in wanted}
        trial = try_values(exploration, like, positive, iterations, may_stray=True)
        if trial is None or trial.attempt.has_overflowed:
            return None
        self._trials.append(trial)
        return trial

    def _general(self, exploration: Exploration, like: Attempt, trial: Trial) -> Iterator[Finding]:
        """A program may rely on a rule for its inputs that it never checks, so no other number may remove a fault."""
        shaping = _shaping(like)
        suspects = self._news(trial.attempt)
        given = trial.given([*shaping, *like.guessed_inputs])
        has_defaults = all(trial.values[each] == each.default for each in shaping)
        others = self._other_numbers(exploration, like)
        # Numbers that lead to a rank that is missing are not meant for this many ranks.
        alive = [] if trial.attempt.names_missing_rank else suspects
        while not has_defaults and (alive := [each for each in alive if not self._is_cleared(each, trial)]):
            if next(others, False) is False:
                break
        for suspect in suspects:
            shown = (each for each in self._trials if key_of(suspect) in each.attempt.findings)
            is_general = suspect in alive and len({tuple(each.values.get(x) for x in shaping) for each in shown}) > 1
            is_general = is_general and _shows_if_uneven(suspect, trial)
            if (is_general or (has_defaults and suspect in alive)) and (
                finding := weigh(trial.exploration, trial.attempt, suspect)
            ):
                yield replace(finding, given=given)
            else:
                self._doubt(suspect, given)

    def _is_cleared(self, suspect: Finding, trial: Trial) -> bool:
        """By other numbers on the same path."""
        judged = (each.attempt for each in self._trials if each.attempt.coverage.places)
        fitting = (each for each in judged if not _has_overflowed(each) or _has_overflowed(trial.attempt))
        same = (each for each in fitting if each.choices == trial.attempt.choices)
        return any(clears(each, suspect, must_be_whole=trial.attempt.is_whole) for each in same)

    def _other_numbers(self, exploration: Exploration, like: Attempt) -> Iterator[Trial | None]:
        shaping = _shaping(like)
        # One input may have to be smaller than another, or to divide it.
        for each in shaping if len(shaping) > 1 else ():
            for own, rest in ((_SMALL, _USUAL), (_USUAL, _SMALL))[: len(shaping) - 1]:
                yield self._try(exploration, like, [rest], {each: own})
        for number in (exploration.size or _SMALL, *_OTHERS):
            yield self._try(exploration, like, [number])
        for each in shaping if len(shaping) > 1 else ():
            yield self._try(exploration, like, [_SMALL], {each: _OTHERS[-2]})

    def _decide(self, *rounds: Sequence[Attempt]) -> None:
        coverages = [Coverage() for _ in rounds]
        for coverage, attempts in zip(coverages, rounds, strict=True):
            for attempt in attempts:
                coverage.add(attempt.coverage)
        for place in set.intersection(*(set(each.places) for each in coverages)):
            for each in coverages:
                self.coverage.note(place, Sight.WITNESS, each.places[place][1])

    def _doubt(self, suspect: Finding, given: Sequence[tuple[str, int]]) -> None:
        values = ", ".join(f"{name} = {value}" for name, value in given)
        reason = f"a fault ({suspect.rule}) shows with {values}, but may not with the input that is meant; "
        reason += "let the program reject what it cannot handle"
        self.coverage.doubt(Undecided(suspect.location, pages()[suspect.rule].check, reason))


def _covering(exploration: Exploration) -> Iterator[Attempt]:
    """A few runs with windows or loops of unknown size, which between them reach the most undecided calls."""
    runs = [
        attempt
        for attempt in exploration.attempts
        if attempt.path and len(_shaping(attempt)) <= _MOST_SHAPING and not attempt.has_failed
        if not (exploration.task.is_client and attempt.path.has_switch)
        if _shaping(attempt) or (attempt.omitted and attempt.loop_bounds)
    ]
    reached: set[Place] = set()
    for _ in range(_MOST_PATHS):
        best = max(runs, key=lambda attempt: len(_open(attempt) - reached), default=None)
        if best is None or _open(best) <= reached:
            return
        reached |= _open(best)
        yield best


def _shows_if_uneven(suspect: Finding, trial: Trial) -> bool:
    """One rank may be meant to pass a function the size of all the data, and the others less or nothing."""
    exploration, attempt = trial.exploration, trial.attempt
    if not exploration.task.is_client:
        return True
    targets = {target for _, place, target in attempt.partners if place == suspect.location}
    roots = [each for each, rank in ((FIRST_RANK, 0), (LAST_RANK, (exploration.size or 0) - 1)) if targets == {rank}]
    uneven = [{each: _USUAL} for each in roots] + [{FIRST_RANK: 1, OTHER_RANKS: 0}] * (suspect.rule not in _OF_SIZES)
    others = (exploration.with_inputs(each).attempt(attempt.choices) for each in uneven)
    return all(each and (each.has_failed or each.shows(suspect)) for each in others)


def _has_overflowed(attempt: Attempt) -> bool:
    """Numbers that are too large for the program say nothing about its other faults."""
    return attempt.inputs.has_overflowed or any(each.rule == "window-size" for each in attempt.findings.values())


def _shaping(attempt: Attempt) -> list[Input]:
    return attempt.path.shaping if attempt.path else []


def _open(attempt: Attempt) -> set[Place]:
    return {place for place, (_, undecided) in attempt.coverage.places.items() if undecided}
