"""Chooses sets of macros under which the RMA calls of a project are compiled."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from rmacheck.frontends.fortran.source.conditions import as_condition, holds
from rmacheck.frontends.fortran.source.lines import Line
from rmacheck.frontends.fortran.source.macros import Macro
from rmacheck.frontends.fortran.source.preprocessor import directives
from rmacheck.frontends.macro_trials import trials

MAX_TRIALS = 2_000  # for one guard

Guard = tuple[tuple[str, bool], ...]  # the conditions around a line, each with the value that it must have
Defines = dict[str, str]

_NAME = re.compile(r"\b(?!defined\b)[A-Za-z_]\w*")
_NUMBER = re.compile(r"\b\d{1,9}\b")


def find_guards(lines: list[Line], places: Collection[tuple[str, int]]) -> list[Guard]:
    """The distinct guards of the lines that have these paths and numbers."""
    guards: dict[Guard, None] = {}
    open_ifs: list[list[tuple[str, bool]]] = []
    for line, keyword, text in directives(lines):
        if keyword in ("if", "ifdef", "ifndef"):
            open_ifs.append([(as_condition(keyword, text), True)])
        elif keyword in ("elif", "else") and open_ifs:
            open_ifs[-1] = [(condition, False) for condition, _ in open_ifs[-1]] + [(text, True)] * (keyword == "elif")
        elif keyword == "endif" and open_ifs:
            open_ifs.pop()
        elif any(place in places for place in ((line.path, line.number), *line.macros)):
            guards[tuple(itertools.chain.from_iterable(open_ifs))] = None
    return list(guards)


def passes(guard: Guard, defines: Mapping[str, str]) -> bool:
    macros = {name: Macro(value) for name, value in defines.items()}
    return all(holds(condition, macros) is wanted for condition, wanted in guard)


def names_in(guard: Guard) -> list[str]:
    return list(dict.fromkeys(name for condition, _ in guard for name in _NAME.findall(condition)))


def cover(guards: Iterable[Guard], given: Mapping[str, str]) -> list[Defines]:
    """Few sets of macros, each holding the given ones, so that every guard that can be passed is passed by one."""
    configurations: list[tuple[Defines, list[Guard]]] = []
    for guard in dict.fromkeys(guards):
        if passes(guard, given):
            continue
        for defines, served in [*configurations, (dict(given), [])]:
            options = _extensions(guard, defines)
            found = next((each for each in options if all(passes(kept, each) for kept in served)), None)
            if found is not None:
                if not served:
                    configurations.append((defines, served))
                defines.update(found)
                served.append(guard)
                break
    return [defines for defines, _ in configurations]


def _extensions(guard: Guard, defines: Defines) -> Iterator[Defines]:
    """The ways to pass a guard by defining more macros, fewest first."""
    free = [name for name in names_in(guard) if name not in defines]
    numbers = [int(number) for condition, _ in guard for number in _NUMBER.findall(condition)]
    values = [str(value) for value in dict.fromkeys([1, *numbers, *(number + 1 for number in numbers)])]
    extensions = (defines | trial for trial in itertools.islice(trials(free, values), MAX_TRIALS))
    return (extension for extension in extensions if passes(guard, extension))
