"""Asks each check's questions of a run, and notes what every RMA call is left with."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from rmacheck.catalogue.pages import pages
from rmacheck.checks.registry import QUESTIONS, Doubt
from rmacheck.checks.undecided.wording import unknown_members, unknown_window
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.coverage import Coverage, Place, Sight
from rmacheck.model.events import Blind, Escape, Event, HandleLost, InvalidWindowUse, Operation, Sync, WindowEvent
from rmacheck.model.findings import Check, Undecided


def account_for(graph: EventGraph, rules: Collection[str]) -> Coverage:
    """A check counts if any of its rules ran."""
    checks = {pages()[rule].check for rule in rules}
    left_open: dict[Event, dict[Check, str]] = defaultdict(dict)
    for check in checks:
        for doubt in _doubts(graph, check):
            left_open[doubt.at].setdefault(check, doubt.reason)
    calls = (each for each in graph.events(WindowEvent, InvalidWindowUse) if not isinstance(each, Escape | HandleLost))
    coverage = Coverage(world_sizes=set() if graph.run.is_fragment else {len(graph.run.streams)})
    if graph.run.is_fragment or left_open:  # or else one call of each site will do
        events: Collection[Event] = [*calls, *left_open]
    else:
        events = {id(call.site): call for call in calls}.values()
    seen = set()
    for event in events:
        reasons, sight = left_open.get(event, {}), _sight(graph, event)
        if (key := (id(event.site), sight, *reasons.items())) not in seen:
            seen.add(key)
            written_at, window = _place(event)[0], event.site.variable("win")
            items = (Undecided(written_at, check, reason, window) for check, reason in reasons.items())
            coverage.note(_place(event), sight, frozenset(items))
    return coverage


def _place(event: Event) -> Place:
    return event.site.written_at or event.site.location, event.site.location


def _sight(graph: EventGraph, event: Event) -> Sight:
    if not graph.run.is_fragment:
        return Sight.PROGRAM
    return Sight.CREATION if isinstance(event, WindowEvent) and event.window.flavor else Sight.FUNCTION


def _doubts(graph: EventGraph, check: Check) -> Iterator[Doubt]:
    """The first reason for an event is the one that is given, so the deepest causes come first."""
    for call in graph.events(WindowEvent):
        window = call.window
        if (window.flavor is None or window.members is None) and check in _needing_the_window(call):
            if window.flavor is None:
                yield Doubt(call, unknown_window(graph, call))
            elif check is not Check.LIFETIME:
                yield Doubt(call, unknown_members(graph))
    for find in QUESTIONS.get(check, ()):
        yield from find(graph)
    yield from (Doubt(limit, limit.reason) for limit in graph.events(Blind) if limit.check is check)


def _needing_the_window(call: WindowEvent) -> tuple[Check, ...]:
    """The checks of a call that need to know how its window was made, and by whom."""
    if isinstance(call, Operation):
        return Check.EPOCH, Check.BOUNDS, Check.RACES
    if isinstance(call, Escape | HandleLost):
        return ()
    return (Check.EPOCH,) if isinstance(call, Sync) or call.window.flavor else (Check.LIFETIME,)
