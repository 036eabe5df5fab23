"""Findings as a baseline's entries."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from rmacheck.model.findings import Finding, Route
from rmacheck.model.location import Location
from rmacheck.report.fingerprints import digest, line_text, neighbours
from rmacheck.report.medium import SourceLines
from rmacheck.suppress.baseline_file import Entry, StoredRoute

_Stacks = frozenset[tuple[Location, ...]]  # a fault's one or two places, each followed by callers


class Found(NamedTuple):
    entry: Entry
    routes: list[list[Route]]  # what each of the entry's routes stands for: the finding's that have the same culprits
    is_blind: bool  # a source is not at hand


class Describer(NamedTuple):
    source_lines: SourceLines
    name: Callable[[str], str]  # a file's name in the baseline
    is_trace: bool

    def found(self, finding: Finding) -> Found:
        alike: dict[_Stacks, list[Route]] = defaultdict(list)
        for route in finding.routes:
            alike[_stacks(finding, *route.culprits)].append(route)
        places = finding.identity[1]
        entry = Entry(
            tuple(sorted({self.name(place.path) for place in places})),
            finding.rule,
            digest(sorted(map(self._text, places)))[:16],
            digest(sorted(neighbours(place, self.source_lines) for place in places))[:8],
            "trace" if self.is_trace else "scan",
            finding.message,
            tuple(self._route(finding, stacks, routes) for stacks, routes in alike.items()),
        )
        paths = {place.path for stacks in alike for stack in stacks for place in stack}
        return Found(entry, list(alike.values()), not all(map(self.source_lines, paths)))

    def line(self, place: Location) -> str:
        return digest(self._text(place))[:8]

    def _route(self, finding: Finding, stacks: _Stacks, routes: list[Route]) -> StoredRoute:
        whole = {_stacks(finding, route.callers, route.other_callers) for route in routes}
        callers = [caller for stack in stacks for caller in stack[1:]]
        numbers = sorted([(place.line, place.function) for place in stack] for stack in stacks)
        return StoredRoute(
            tuple(sorted({self.name(caller.path) for caller in callers})),
            self._lines(stacks),
            digest(sorted(neighbours(caller, self.source_lines) for caller in callers))[:8],
            digest((numbers, finding.message))[:16] if self.is_trace else "",
            tuple(sorted(digest(self._lines(each))[:8] for each in whole)),
        )

    def _lines(self, stacks: _Stacks) -> tuple[str, ...]:
        """The two sides of a race are in no order: which one a run meets first is chance."""
        return tuple(line for side in sorted(list(map(self.line, stack)) for stack in stacks) for line in side)

    def _text(self, place: Location) -> str:
        """A place whose source is not at hand has nothing but its position."""
        return line_text(place, self.source_lines) or f"{place.line}{place.function}"


def _stacks(finding: Finding, own: tuple[Location, ...], other: tuple[Location, ...]) -> _Stacks:
    stack = (finding.location, *own)
    return frozenset({stack, (finding.counterpart, *other) if finding.counterpart else stack})
