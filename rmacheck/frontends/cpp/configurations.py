"""Chooses sets of macros under which conditions hold."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TypeVar

from rmacheck.frontends.cpp.conditions import Condition, read
from rmacheck.frontends.cpp.macros import defined_by

MAX_TRIALS = 4_096  # for one condition

Defines = dict[str, str]
_Value = TypeVar("_Value")


def passes(guard: Condition, defines: Mapping[str, str]) -> bool:
    """Also if only a compiler can tell."""
    return guard.value(_values(guard, defines)) != 0


@lru_cache(maxsize=1 << 10)
def is_impossible(guard: Condition) -> bool:
    """Whether it is false, whichever of its names are defined, and as whatever."""
    names = guard.names
    return 1 << len(names) <= MAX_TRIALS and all(guard.value(trial) == 0 for trial in _trials(names, [None]))


def solutions(guard: Condition, defines: Mapping[str, str]) -> Iterator[Defines]:
    """The further macros that let a guard pass, fewest first."""
    given = _values(guard, defines)
    numbers = [step for step in guard.steps if isinstance(step, int) and step > 0]
    values = dict.fromkeys([1, *(number + step for number in numbers for step in (0, 1)), 0])
    for trial in itertools.islice(_trials([name for name in guard.names if name not in given], values), MAX_TRIALS):
        if guard.value({**given, **trial}) != 0:
            yield {name: str(value) for name, value in trial.items()}


def cover(guards: Iterable[Condition], given: Mapping[str, str]) -> list[Defines]:
    """Few sets of macros, each holding the given ones, so that every guard that can be passed is passed by one."""
    configurations: list[tuple[Defines, list[Condition]]] = []
    for guard in dict.fromkeys(guards):
        if passes(guard, given):
            continue
        for defines, served in [*configurations, (dict(given), [])]:
            options = (defines | more for more in solutions(guard, defines))
            found = next((each for each in options if all(passes(kept, each) for kept in served)), None)
            if found is not None:
                if not served:
                    configurations.append((defines, served))
                defines.update(found)
                served.append(guard)
                break
    return [defines for defines, _ in configurations]


def _values(guard: Condition, defines: Mapping[str, str]) -> dict[str, int | None]:
    """What `-D` makes of the names in a guard. The call of a macro has no known value."""
    macros = defined_by(defines)
    names = (name for name in guard.names if name.partition("(")[0] in macros)
    return {name: None if "(" in name else read("if", name, macros).value({}) for name in names}


def _trials(names: Sequence[str], values: Collection[_Value]) -> Iterator[dict[str, _Value]]:
    """Each way to give values to some of the names, the fewest names first."""
    return (
        dict(zip(chosen, assigned, strict=True))
        for count in range(len(names) + 1)
        for chosen in itertools.combinations(names, count)
        for assigned in itertools.product(values, repeat=count)
    )
