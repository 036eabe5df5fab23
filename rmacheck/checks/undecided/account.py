"""Asks each check's questions of a run, and notes what every RMA call is left with."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache
from typing import TypeAlias

from rmacheck.catalogue.pages import pages
from rmacheck.checks.registry import QUESTIONS, Question
from rmacheck.checks.undecided.wording import for_a_trace, unknown_members, unknown_window
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.coverage import Coverage, Place, Sight
from rmacheck.model.events import (
    Blind,
    Escape,
    Event,
    HandleLost,
    InvalidWindowUse,
    Operation,
    SymmetricCall,
    Sync,
    SyncKind,
    WindowEvent,
)
from rmacheck.model.findings import Check, Undecided
from rmacheck.model.handles import Flavor
from rmacheck.model.location import Location, Site
from rmacheck.model.synchronization import EFFECTS, Does

_NO_CALLS = Escape, HandleLost
_OF_AN_OPERATION = Check.EPOCH, Check.BOUNDS, Check.RACES
_WITHOUT_PARTNERS = Flavor.SYMMETRIC, Flavor.MUTEXES
# Their rank's own locks decide whether they fit. What other ranks may do meanwhile is asked of those.
_UP_TO_ITS_RANK = frozenset(kind for kind, does in EFFECTS.items() if does & Does.NEEDS_LOCK) | {
    SyncKind.UNLOCK,
    SyncKind.UNLOCK_ALL,
}
_Reasons: TypeAlias = dict[Check, str]


class _Account:
    """The first reason for a place is the one that is given, so the deepest causes are noted first."""

    def __init__(self, graph: EventGraph) -> None:
        self._is_fragment, self._is_traced = graph.run.is_fragment, graph.run.is_traced
        self._places: dict[Place, tuple[Sight, Site, _Reasons]] = {}
        self.calls = [
            call
            for call in {
                (each.site.location, each.site.written_at, type(each), id(getattr(each, "window", None))): each
                for each in graph.events(WindowEvent, InvalidWindowUse)
            }.values()
            if not isinstance(call, _NO_CALLS)
        ]
        for call in self.calls:
            self.reasons(call)

    def reasons(self, event: Event) -> _Reasons:
        """Those of its place. They are forgotten at once if the run has seen more of that place than this event."""
        site, sight = event.site, self._sight(event)
        place = site.written_at or site.location, site.location
        known = self._places.get(place)
        if known is None or known[0] < sight:
            known = self._places[place] = sight, site, {}
        return known[2] if known[0] is sight or not isinstance(event, WindowEvent) else {}

    def doubts_all(self, check: Check, events: Iterable[Event]) -> bool:
        for event in events:
            known = self._places.get((event.site.written_at or event.site.location, event.site.location))
            if known is None or check not in known[2]:
                return False
        return True

    def fill(self, coverage: Coverage) -> None:
        for place, (sight, site, reasons) in self._places.items():
            worded = (
                ((check, for_a_trace(why)) for check, why in reasons.items()) if self._is_traced else reasons.items()
            )
            worded = ((check, site.spelling.phrase(why)) for check, why in worded)
            items = _items(place[0], site.variable("win"), *worded) if reasons else frozenset()
            coverage.note(place, sight, items)

    def _sight(self, event: Event) -> Sight:
        if not self._is_fragment:
            return Sight.PROGRAM
        is_made = isinstance(event, WindowEvent) and event.window.flavor not in (None, *_WITHOUT_PARTNERS)
        return Sight.CREATION if is_made else Sight.FUNCTION


def account_for(graph: EventGraph, rules: frozenset[str]) -> Coverage:
    account, checks = _Account(graph), _checks_of(rules)
    for call, needing, reason in _calls_on_unknown_windows(graph, account.calls):
        reasons = account.reasons(call)
        for check in checks.intersection(needing):
            reasons.setdefault(check, reason)
    for check, find, about in _questions(checks, graph.timeline.kinds):
        if not account.doubts_all(check, graph.events(*about)):
            for at, reason in find(graph):
                account.reasons(at).setdefault(check, reason)
    for limit in graph.events(Blind):
        if limit.check in checks:
            account.reasons(limit).setdefault(limit.check, limit.reason)
    coverage = Coverage(world_sizes=set() if graph.run.is_fragment else {len(graph.run.streams)})
    account.fill(coverage)
    return coverage


@cache
def _checks_of(rules: frozenset[str]) -> frozenset[Check]:
    """A check counts if any of its rules runs."""
    return frozenset(pages()[rule].check for rule in rules)


@cache
def _questions(checks: frozenset[Check], kinds: frozenset[type[Event]]) -> list[Question]:
    return [each for each in QUESTIONS if each.check in checks and any(issubclass(kind, each.about) for kind in kinds)]


@lru_cache(maxsize=4096)  # the runs of a scan mostly repeat each other
def _items(location: Location, window: str, *reasons: tuple[Check, str]) -> frozenset[Undecided]:
    return frozenset(Undecided(location, check, reason, window) for check, reason in reasons)


def _calls_on_unknown_windows(
    graph: EventGraph, calls: Collection[Event]
) -> Iterator[tuple[Event, tuple[Check, ...], str]]:
    """With the checks that need to know how the window was made, or by whom."""
    for call in calls:
        if isinstance(call, SymmetricCall) or (isinstance(call, Sync) and call.window.flavor in _WITHOUT_PARTNERS):
            continue
        if isinstance(call, WindowEvent) and (call.window.flavor is None or call.window.members is None):
            is_made = call.window.flavor is not None
            if is_made and isinstance(call, Sync) and call.kind in _UP_TO_ITS_RANK:
                continue
            other = Check.EPOCH if is_made or isinstance(call, Sync) else Check.LIFETIME
            needing = _OF_AN_OPERATION if isinstance(call, Operation) else (other,)
            yield call, needing, unknown_members(graph) if is_made else unknown_window(graph)
