"""Repeats a run with concrete inputs, and looks for some that the program accepts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rmacheck.interpreter.inputs import ARGC, Input
from rmacheck.scan.exploration import Attempt, Exploration
from rmacheck.scan.input_values import Path, Values

_MOST_REJECTIONS = 10  # each is a short run, since a program checks its input first
_MOST_INPUTS = 24


class Trial(NamedTuple):
    """A run with concrete inputs, which the program has accepted."""

    exploration: Exploration  # of all runs with these inputs
    attempt: Attempt
    values: Values

    def given(self, wanted: Sequence[Input]) -> tuple[tuple[str, int], ...]:
        """The names and values of these inputs, as far as the run has read them."""
        taken = self.attempt.inputs.taken
        read = (each for each in self.values if each in wanted and not taken.isdisjoint(each.readings))
        return tuple({name_of(each): self.values[each] for each in read}.items())


def name_of(read: Input) -> str:
    return read.name or f"the number read on line {read.readings[0].path[0].line}"


def try_values(
    exploration: Exploration,
    like: Attempt,
    wanted: Mapping[Input, Sequence[int]],
    iterations: int = 2,
    *,
    may_stray: bool = False,
) -> Trial | None:
    """Repeat a run with the first accepted values of those that are `wanted`.

    The inputs that only steer it get values too, since a check on an unknown one hides the checks that follow it.
    Those that bound a loop get `iterations`, if they can.
    """
    path = like.path
    assert path is not None
    if len(wanted) > _MOST_INPUTS:
        return None
    private = {each for guess in like.guesses.values() if guess.private_to for each in guess.inputs}
    others, bounds = {*private, *path.passed}, like.loop_bounds
    # Of a function's parameters, one that only steers may well be the number of the rank.
    tested = () if exploration.task.is_client else path.tested
    steering = [each for each in tested if each not in others and not is_one_of_many(path, each)]
    offered: dict[Input, Sequence[int]] = {
        each: [iterations, iterations + 1, iterations + 2] * (each in bounds) + _steering_values(path, each)
        for each in steering[:_MOST_INPUTS]
    }
    offered = {each: numbers for each, numbers in offered.items() if path.solve({each: numbers})} | dict(wanted)
    chosen = [each for each in path.inputs if each in offered]
    candidates = {each: list(dict.fromkeys(offered[each])) for each in chosen}
    required = [each for each in chosen if each in wanted or each.default is None]
    choices = {key: guess.choice for key, guess in like.guesses.items()}

    def run(candidates: Mapping[Input, Sequence[int]]) -> Trial | None:
        if (values := path.solve(candidates, may_stray=may_stray)) is None:
            return None
        other = exploration.with_inputs({reading: values[each] for each in values for reading in each.readings})
        attempt = other.attempt(choices)
        return Trial(other, attempt, values) if attempt else None

    def is_accepted(trial: Trial) -> bool:
        # A program that stops reading has met a fault in its input, even if its way out is not seen.
        has_read_all = all(not trial.attempt.inputs.taken.isdisjoint(each.readings) for each in required)
        is_rejected = trial.attempt.has_failed or trial.attempt.may_be_rejected(like)
        return not is_rejected and bool(trial.attempt.analysed) and has_read_all

    best, rejections = run(candidates), 0
    while best is not None and not is_accepted(best):
        # The input that was read last is most likely at fault. Another value is better if the run gets further.
        read = [each for each in reversed(chosen) if not best.attempt.inputs.taken.isdisjoint(each.readings)]
        changes = [(each, value) for each in read for value in candidates[each] if value != best.values[each]]
        changes.sort(key=lambda change: candidates[change[0]].index(change[1]) // 3)
        for each, value in changes:
            if (other := run(changed := {**candidates, each: [value]})) is None:
                continue
            if is_accepted(other) or _progress(other) > _progress(best):
                best, candidates = other, changed
                break
            if (rejections := rejections + 1) >= _MOST_REJECTIONS:
                return None
        else:
            return None
    return best


def is_one_of_many(path: Path, read: Input) -> bool:
    """Whether a loop reads it into a table, whose entries may have to fit each other."""
    return sum(each.name == read.name and each.readings[0].path == read.readings[0].path for each in path.inputs) > 1


def _progress(trial: Trial) -> tuple[int, int]:
    return len(trial.attempt.inputs.taken), len(trial.attempt.reached)


def _steering_values(path: Path, read: Input) -> list[int]:
    if ARGC not in read.readings:
        return list(path.small_values(read))
    # With the most arguments, no optional input is left out.
    return [count for each in reversed(path.thresholds(read)) for count in (each + 1, each) if count > 0] or [2]
