"""Finds the files of the surrounding project through which a fault in the scanned ones may show."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

from rmacheck.frontends.sources import UnreadableError, read_source

if TYPE_CHECKING:
    from rmacheck.ir.program import Frontend, Unit

MOST_CALLERS = 8  # files for each language, which keeps the hook quick in a large project

_WORD = re.compile(r"\w+")


def offered_names(unit: Unit) -> set[str]:
    """The words by which another file would get to the unit's RMA calls: a function's name, and its owner's."""
    own = (entry for entry in unit.entries if entry.location.path == unit.path)
    return {word.lower() for entry in own for word in _WORD.findall(entry.name)[-2:]}


def likely_callers(frontend: Frontend, candidates: Iterable[str], names: Collection[str]) -> list[str]:
    """The relevant files that use any of the names, those that use the most first."""
    uses = {path: _count_uses(path, names) for path in (candidates if names else ()) if frontend.is_relevant(path)}
    return sorted((path for path in uses if uses[path]), key=lambda path: (-uses[path], path))


def _count_uses(path: str, names: Collection[str]) -> int:
    try:
        return len(set(_WORD.findall(read_source(path).lower())).intersection(names))
    except UnreadableError:
        return 0
