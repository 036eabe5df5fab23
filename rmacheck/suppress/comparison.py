"""Compares a report with a baseline's entries."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from rmacheck.model.findings import Report, Route
from rmacheck.report.medium import SourceLines
from rmacheck.suppress.ageing import Ageing
from rmacheck.suppress.baseline_file import Entry, StoredRoute
from rmacheck.suppress.entries import Describer
from rmacheck.suppress.pairing import Likeness, pair_up
from rmacheck.suppress.scope import Scope
from rmacheck.suppress.whereabouts import Whereabouts

_Index = tuple[int, int]  # of an entry, and of one of its routes
_Routes = dict[_Index, tuple[Entry, StoredRoute]]


class Comparison:
    """Routes pair up one to one. An entry of version 1 has none, and pairs with all findings at its places."""

    def __init__(
        self, path: Path, stored: Sequence[Entry], report: Report, source_lines: SourceLines, scope: Scope
    ) -> None:
        self._report, self._scope, self._stored = report, scope, stored
        self._whereabouts = Whereabouts(path, scope.project)
        self._describer = Describer(source_lines, self._whereabouts.name, scope.is_trace)
        self._found = [self._describer.found(finding) for finding in report.findings]
        self._pairs = self._pair_routes()
        self._old_pairs = pair_up(
            {
                each.identity: self._likeness(found.entry)
                for each, found in zip(report.findings, self._found, strict=True)
            },
            {index: self._likeness(entry) for index, entry in enumerate(self._stored) if not entry.routes},
        )
        self._paired, self._old_paired = set(self._pairs.values()), set(self._old_pairs.values())

    def _pair_routes(self) -> dict[_Index, _Index]:
        """By their culprits, or else by their whole call paths: a new caller that is right can move the blame."""
        found, stored = _routes_of([each.entry for each in self._found]), _routes_of(self._stored)
        pairs = pair_up(
            {index: self._likeness(*each, self._found[index[0]].is_blind) for index, each in found.items()},
            {index: self._likeness(*each, True) for index, each in stored.items()},
        )
        later = pair_up(self._call_paths(found, set(pairs)), self._call_paths(stored, set(pairs.values())))
        return pairs | {ours: theirs for (ours, _), (theirs, _) in later.items()}

    def _call_paths(self, routes: _Routes, paired: set[_Index]) -> dict[tuple[_Index, int], Likeness]:
        return {
            (index, number): self._likeness(entry)._replace(marks=((entry.rule, path),))
            for index, (entry, route) in routes.items()
            if index not in paired
            for number, path in enumerate(route.whole)
        }

    def _likeness(self, entry: Entry, route: StoredRoute | None = None, by_position: bool = False) -> Likeness:
        paths = (*entry.paths, *(route.paths if route else ()))
        same = (entry.rule, entry.lines, route and route.lines)
        near = route and route.context
        position = (entry.rule, route.position) if route and route.position and by_position else None
        marks = ((same, entry.context, near), (same, None, near), (same, entry.context), same, position)
        return Likeness(paths, marks if route else marks[2:4], any(map(self._whereabouts.is_displaced, paths)))

    @cached_property
    def _ageing(self) -> Ageing:
        return Ageing(self._report, self._scope, self._whereabouts, self._describer)

    def new_routes(self, index: int) -> list[Route]:
        """Those of a finding that the baseline does not hide."""
        return [] if self._report.findings[index].identity in self._old_pairs else self._unpaired(index)

    def _unpaired(self, index: int) -> list[Route]:
        alike = enumerate(self._found[index].routes)
        return [route for number, routes in alike if (index, number) not in self._pairs for route in routes]

    def is_inexact(self) -> bool:
        findings = enumerate(self._report.findings)
        return any(finding.identity in self._old_pairs and self._unpaired(index) for index, finding in findings)

    def count_gone(self) -> int:
        """The entries that are gone, whole or for some callers."""
        return len({index for index, _ in self._gone})

    @cached_property
    def _gone(self) -> set[tuple[int, int | None]]:
        unpaired: list[tuple[int, int | None, StoredRoute | None]] = []
        for index, entry in enumerate(self._stored):
            unpaired += [(index, n, route) for n, route in enumerate(entry.routes) if (index, n) not in self._paired]
            if not entry.routes and index not in self._old_paired:
                unpaired.append((index, None, None))
        return {(index, n) for index, n, route in unpaired if self._ageing.is_gone(self._stored[index], route)}

    def updated(self) -> Iterator[Entry]:
        """What the run found, and what it says nothing against."""
        renewed: set[tuple[int, int | None]] = set()
        for index, (entry, _, is_blind) in enumerate(self._found):
            routes, message = [], entry.message
            for number, route in enumerate(entry.routes):
                pair = self._pairs.get((index, number))
                if pair is None:
                    routes.append(route)
                elif not is_blind and self._supersedes(entry, self._stored[pair[0]]):
                    routes.append(route)
                    renewed.add(pair)
                    # Another wording of the message is no change to the file, unless the position rests on it.
                    message = message if route.position else self._stored[pair[0]].message
            if routes:
                yield replace(entry, message=message, routes=tuple(sorted(routes)))
            old = self._old_pairs.get(self._report.findings[index].identity)
            is_complete = self._scope.is_trace or (old is not None and self._ageing.covers(entry))
            if old is not None and is_complete and self._supersedes(entry, self._stored[old]):
                renewed.add((old, None))
        yield from _without(self._stored, renewed | self._gone)

    def _supersedes(self, found: Entry, stored: Entry) -> bool:
        """What another kind of run recorded stays as it is, and so does what another copy of the project needs."""
        is_here = stored.paths == found.paths or any(map(self._whereabouts.is_missing, stored.paths))
        return is_here and stored.source == found.source


def _routes_of(entries: Sequence[Entry]) -> _Routes:
    return {(index, n): (entry, route) for index, entry in enumerate(entries) for n, route in enumerate(entry.routes)}


def _without(entries: Sequence[Entry], dropped: set[tuple[int, int | None]]) -> Iterator[Entry]:
    for index, entry in enumerate(entries):
        routes = tuple(route for number, route in enumerate(entry.routes) if (index, number) not in dropped)
        if routes or not (entry.routes or (index, None) in dropped):
            yield replace(entry, routes=routes)
