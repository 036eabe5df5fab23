"""Which callers make a fault one, and so how many findings the routes to one place are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeAlias

from rmacheck.checks.registry import EventNote, Fault
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Event, Sync, WindowCreate, WindowEvent
from rmacheck.model.findings import ALSO, Finding, Route, Severity
from rmacheck.model.location import Location

_Stack: TypeAlias = tuple[Location, ...]


class Blame:
    """Tells the routes of one run's faults from those on which the same calls are right."""

    def __init__(self, graph: EventGraph, faults: Iterable[tuple[str, Fault]]) -> None:
        self._graph = graph
        self._faulty = {(rule, event.site.stack) for rule, fault in faults for event in _involved(fault)}
        self._places = {stack[0] for _, stack in self._faulty}
        self._right: dict[tuple[str, Location], set[_Stack]] = {}

    def route(self, rule: str, fault: Fault) -> tuple[Route, int]:
        """With the number of callers that it takes to tell it from each route on which the call is right."""
        callers, other = fault.at.site.callers, fault.counterpart.site.callers if fault.counterpart else ()
        if fault.is_local:
            return Route(callers, other, len(callers)), 0
        events = _involved(fault)
        innocent = _shared([event.site.callers[::-1] for event in events]) if len(events) > 1 else 0
        right = self._beginnings_of_right_routes(rule, fault.at.site.location) if callers else ()
        depth = next((depth for depth in range(len(callers)) if callers[:depth] not in right), len(callers))
        return Route(callers, other, min(innocent, len(callers) - depth)), depth

    def _beginnings_of_right_routes(self, rule: str, location: Location) -> set[_Stack]:
        if (rule, location) not in self._right:
            right = (each for each in self._routes[location] if (rule, (location, *each)) not in self._faulty)
            self._right[rule, location] = {each[:depth] for each in right for depth in range(len(each) + 1)}
        return self._right[rule, location]

    @cached_property
    def _routes(self) -> dict[Location, set[_Stack]]:
        """The callers of each faulty place. After a breach, synchronization is given the benefit of the doubt."""
        breaches = {each.event.rank: self._graph.position(each.event) for each in reversed(self._graph.epochs.breaches)}
        routes = defaultdict(set)
        for stream in self._graph.run.streams:
            first = breaches.get(stream.rank, len(stream.events))
            events = (*stream.events[:first], *(each for each in stream.events[first:] if not isinstance(each, Sync)))
            for event in events:
                if event.site.location in self._places:
                    routes[event.site.location].add(event.site.callers)
        return routes


def _involved(fault: Fault) -> list[Event]:
    """One event for each place that makes the fault. A window's creation only says how large it is."""
    noted = (note.event for note in fault.related if isinstance(note, EventNote))
    others = (event for event in noted if not (isinstance(event, WindowCreate) and isinstance(fault.at, WindowEvent)))
    events = fault.at, *([fault.counterpart] if fault.counterpart else ()), *others
    return list({event.site.stack: event for event in events}.values())


def _shared(sequences: Sequence[_Stack]) -> int:
    """The length of their common beginning."""
    columns = list(zip(*sequences, strict=False))
    return next((index for index, column in enumerate(columns) if len(set(column)) > 1), len(columns))


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each mistake, in source order."""
    by_place: dict[Hashable, list[Finding]] = defaultdict(list)
    for finding in findings:
        by_place[finding.identity].append(finding)
    merged = [united(same) for alike in by_place.values() for same in _mistakes(alike, 0)]
    merged.sort(key=lambda each: (each.location, each.rule, each.counterpart or each.location, each.routes))
    return list(_without_further_places(merged))


def _without_further_places(findings: Iterable[Finding]) -> Iterator[Finding]:
    """One run may first meet a pending buffer at a place that another run lists after its own first."""
    listed: set[Hashable] = set()
    for each in findings:
        cause = each.rule, each.severity, each.counterpart
        if each.rule != "origin-race" or (cause, each.location) not in listed:
            listed.update((cause, note.location) for note in each.related if note.message.startswith(ALSO))
            yield each


def united(same: Sequence[Finding]) -> Finding:
    """The first error speaks for the others, or else the first warning."""
    speaker = min(same, key=lambda finding: finding.severity is not Severity.ERROR)
    others = {
        route if finding.location == speaker.location else Route(route.other_callers, route.callers, route.innocent)
        for finding in same
        for route in finding.routes
    }
    routes = dict.fromkeys((*speaker.routes, *sorted(others)))
    ranks = tuple(sorted({rank for finding in same for rank in finding.ranks}))
    return replace(speaker, ranks=ranks).through(routes)


def _mistakes(alike: list[Finding], depth: int) -> Iterator[list[Finding]]:
    """Findings that agree in their first `depth` culprits part where a right call, or another value, lies between."""
    if any(max(map(len, each.routes[0].culprits)) <= depth for each in alike):
        yield [_cleared_beyond(each, depth) for each in alike]  # no further caller is needed for the fault
        return
    details: dict[Hashable, str] = {}
    for each in alike:
        details.setdefault(_culprits(each, None), each.detail)
    if all(each.depth <= depth for each in alike) and len(set(details.values())) == 1:
        yield alike
        return
    parts: dict[Hashable, list[Finding]] = defaultdict(list)
    for each in alike:
        parts[_culprits(each, depth + 1)].append(each)
    for part in parts.values():
        yield from _mistakes(part, depth + 1)


def _culprits(finding: Finding, depth: int | None) -> Hashable:
    own, other = finding.routes[0].culprits
    sides = [(finding.location, own), *([(finding.counterpart, other)] if finding.counterpart else ())]
    return frozenset((place, callers[:depth]) for place, callers in sides)


def _cleared_beyond(finding: Finding, depth: int) -> Finding:
    def cleared(route: Route) -> Route:
        return replace(route, innocent=max(route.innocent, max(len(route.callers), len(route.other_callers)) - depth))

    return replace(finding, routes=tuple(map(cleared, finding.routes)))
