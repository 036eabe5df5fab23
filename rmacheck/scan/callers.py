"""Analyses the files of the surrounding project through which a fault in the scanned ones may show."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING

from rmacheck.frontends.sources import UnreadableError, read_source
from rmacheck.scan.results import FileResult

if TYPE_CHECKING:
    from rmacheck.ir.program import Frontend, Unit

# For each language. They keep the hook quick in a large project.
MOST_CALLERS = 8
STEPS_FOR_CALLERS = 25_000  # no further one is started after these
_AT_ONCE = 2  # whatever the number of jobs, which must not change a result

_WORD = re.compile(r"\w+")


def offered_names(unit: Unit) -> set[str]:
    """The words by which another file would get to the unit's RMA calls: a function's name, and its owner's."""
    own = (entry for entry in unit.entries if entry.location.path == unit.path)
    return {word.lower() for entry in own for word in _WORD.findall(entry.name)[-2:]}


def analyse_callers(
    frontend: Frontend,
    candidates: Iterable[str],
    names: Collection[str],
    analyse: Callable[[Frontend, list[str]], FileResult],
) -> FileResult:
    """The likeliest users of the names first, then their users."""
    total, untried, room = FileResult(), set(candidates), MOST_CALLERS
    while room and (callers := _likely_callers(frontend, untried, names)[:room]):
        untried.difference_update(callers)
        room -= len(callers)
        names = set()
        for start in range(0, len(callers), _AT_ONCE):
            total.add(result := analyse(frontend, callers[start : start + _AT_ONCE]))
            names |= result.offered
            if total.steps > STEPS_FOR_CALLERS:
                return total
    return total


def _likely_callers(frontend: Frontend, candidates: Iterable[str], names: Collection[str]) -> list[str]:
    """The relevant files that use any of the names, those that use the most first."""
    uses = {path: _count_uses(path, names) for path in (candidates if names else ()) if frontend.is_relevant(path)}
    return sorted((path for path in uses if uses[path]), key=lambda path: (-uses[path], path))


def _count_uses(path: str, names: Collection[str]) -> int:
    try:
        return len(set(_WORD.findall(read_source(path).lower())).intersection(names))
    except UnreadableError:
        return 0
