"""Gathers how the calls of one entry were paired in its runs."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import permutations

from rmacheck.analysis.flow import flow_of
from rmacheck.api.calls import CALLS
from rmacheck.interpreter.world import Guess
from rmacheck.ir.instructions import MpiCall
from rmacheck.model.brackets import Bracket, Pairing, unknown_bracket
from rmacheck.model.location import Location
from rmacheck.scan.exploration import Attempt, Exploration

_VARIABLE = re.compile(r"[\s&*(]*(\w+)\)?(?:\s*[(\[][^.%>]*)?")  # with subscripts, but without a field


def shown_brackets(exploration: Exploration) -> set[Bracket]:
    """What the runs have shown, and that nothing is known of the entry's own calls that they have missed."""
    entry = exploration.entry
    brackets = {each for attempt in exploration.attempts for each in attempt.brackets}
    if exploration.size is not None:
        return brackets
    shown, doomed = {each.location for each in brackets}, flow_of(entry).doomed
    steps = (step for index, block in enumerate(entry.blocks) if index not in doomed for step in block.instructions)
    missed = (
        step for step in steps if isinstance(step, MpiCall) and CALLS[step.name].is_rma and step.location not in shown
    )
    brackets |= {unknown_bracket(step.location, step.written_at, CALLS[step.name].base) for step in missed}
    # A driver of rmacheck's own stands for the function that it names.
    functions = exploration.task.knowledge.calls.named_by(entry) if entry.is_library else [entry]
    lent = {variable.name.lower() for each in functions for variable in each.locals[: each.parameter_count]}
    runs = [] if exploration.is_incomplete or entry.is_library else exploration.attempts
    made = [{(each.location, each.pairing) for each in attempt.brackets} for attempt in runs]
    certain = set.intersection(*made) if made else set()
    bypassed = set() if exploration.is_incomplete else _bypassed(exploration.attempts)
    return {
        replace(
            each,
            is_lent=_variable(each.window) in lent,
            is_certain=(each.location, each.pairing) in certain,
            is_bypassed=each.location in bypassed,
        )
        for each in brackets
    }


def _bypassed(attempts: Sequence[Attempt]) -> set[Location]:
    """The calls whose partner depends on one guess alone. If they depend on another too, the two may go together."""
    fates: dict[Hashable, dict[bool, list[dict[Location, Pairing]]]] = {}
    for attempt in attempts:
        worst = {each.location: each.pairing for each in sorted(attempt.brackets, key=lambda each: each.pairing)}
        for guess in attempt.guesses.values():
            sides = fates.setdefault(guess.key, {True: [], False: []})
            sides[guess.choice].append(worst if _is_free(guess, attempt) else {})
    return {
        place
        for sides in fates.values()
        for one, other in permutations(sides.values())
        for place in (one[0] if one else ())
        if all(run.get(place) is Pairing.LOOSE for run in one)
        and all(place in run for run in other)
        and any(run[place] is Pairing.TIGHT for run in other)
    }


def _is_free(guess: Guess, attempt: Attempt) -> bool:
    """Not what is left after the cases of a `switch`, nor a side with a call without source, which may not return."""
    others = (each for each in attempt.guesses.values() if each is not guess)
    is_own = not (guess.is_blind or guess.has_callers or guess.ends_loop)
    is_seen = attempt.last_unseen_call < guess.positions[0]
    return is_own and is_seen and all(each.subjects.isdisjoint(guess.subjects) for each in others)


def _variable(handle: str) -> str | None:
    return match[1].lower() if (match := _VARIABLE.fullmatch(handle)) else None
