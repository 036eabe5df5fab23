"""A run, seen as executions of the statements that a user could edit."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import (
    Access,
    Blind,
    Collective,
    Event,
    SymmetricCall,
    Sync,
    SyncKind,
    WindowCreate,
    WindowFree,
)
from rmacheck.model.location import Location
from rmacheck.model.synchronization import Does, calls_that

_WITHIN_EPOCH = calls_that(Does.NEEDS_LOCK)


class Spot(NamedTuple):
    """The statement that makes an event, or the call in one of its callers."""

    event: Event
    depth: int = 0

    @property
    def location(self) -> Location:
        return self.event.site.stack[self.depth]

    @property
    def frame(self) -> tuple[str, tuple[Location, ...]]:
        """It stands for the function, since one call has one callee."""
        return self.location.path, self.event.site.stack[self.depth + 1 :]

    @property
    def is_access(self) -> bool:
        return not self.depth and isinstance(self.event, Access)

    def like(self, event: Event) -> Spot | None:
        """The statement of this function that leads to another event."""
        depth = len(event.site.stack) - len(self.event.site.stack) + self.depth
        return Spot(event, depth) if depth >= 0 and Spot(event, depth).frame == self.frame else None


class Execution(NamedTuple):
    first: Event
    last: Event


def meeting(one: Event, other: Event) -> tuple[Spot, Spot]:
    """The statements that lead to two events in the innermost function that holds both, or else their own."""
    spots = (Spot(one, depth) for depth in range(len(one.site.stack)))
    return next(((spot, twin) for spot in spots if (twin := spot.like(other))), (Spot(one), Spot(other)))


def members_of(event: Event) -> frozenset[int] | None:
    """The ranks that all make this call, if it is a blocking collective."""
    if isinstance(event, Collective):
        return frozenset(event.comm.members or ()) if event.request is None else None
    if isinstance(event, WindowCreate | WindowFree) or (isinstance(event, Sync) and event.kind is SyncKind.FENCE):
        return frozenset(event.window.members or ())
    return None


def changes_epochs(event: Event) -> bool:
    return isinstance(event, WindowFree) or (isinstance(event, Sync) and event.kind not in _WITHIN_EPOCH)


def _follows_head(last: Event, event: Event) -> bool:
    """Whether both may be events of one call on symmetric memory, which has several."""
    return last.site is event.site and last.site.spelling.statement(last.site.call, last.site) is not None


class Script:
    def __init__(self, graph: EventGraph) -> None:
        self.graph = graph
        self.lanes: dict[int, list[Event]] = defaultdict(list)  # each thread's events
        self.index: dict[Event, int] = {}  # in its lane
        for stream in graph.run.streams:
            for event in stream.events:
                lane = self.lanes[graph.timeline.lane[event]]
                self.index[event] = len(lane)
                lane.append(event)

    def lane_of(self, event: Event) -> list[Event]:
        return self.lanes[self.graph.timeline.lane[event]]

    def after(self, event: Event) -> Iterator[Event]:
        lane = self.lane_of(event)
        return (lane[index] for index in range(self.index[event] + 1, len(lane)))

    def before(self, event: Event) -> Iterator[Event]:
        lane = self.lane_of(event)
        return (lane[index] for index in range(self.index[event] - 1, -1, -1))

    def events_of(self, execution: Execution) -> list[Event]:
        return self.lane_of(execution.first)[self.index[execution.first] : self.index[execution.last] + 1]

    def at(self, location: Location) -> list[Event]:
        """The events that the statement on this line makes, by itself or through its callees."""
        return self._by_line[location.path, location.line]

    def executions(self, spot: Spot, joins_loops: bool = False) -> list[Execution]:
        """On every route. With `joins_loops`, those between which no epoch changes and no ranks meet count as one."""
        found: list[Execution] = []
        latest: dict[int, int] = {}  # by lane, the position in `found`
        for event in self.at(spot.location):
            position = latest.get(lane := self.graph.timeline.lane[event])
            if position is not None and self._continues(found[position].last, event, spot, joins_loops):
                found[position] = Execution(found[position].first, event)
            else:
                latest[lane] = len(found)
                found.append(Execution(event, event))
        return found

    def _continues(self, last: Event, event: Event, spot: Spot, joins_loops: bool) -> bool:
        between = self.lane_of(event)[self.index[last] + 1 : self.index[event]]
        if joins_loops or spot.is_access:
            # The statements of a loop that only loads and stores are one step of the program.
            is_plain = joins_loops or all(isinstance(each, Access) for each in between)
            return is_plain and not any(changes_epochs(each) or members_of(each) for each in between)
        if not spot.depth and (isinstance(event, SymmetricCall) or _follows_head(last, event)):
            return not between and not isinstance(event, SymmetricCall)
        is_new_call = not spot.depth and type(last) is type(spot.event) and last.site.call == spot.event.site.call
        return not between and not (is_new_call and (type(event) is type(last) or isinstance(event, Access)))

    def in_frame(self, spot: Spot) -> list[Event]:
        """The calls that the spot's function makes itself, nearest first."""
        return sorted(self._by_frame[spot.frame], key=lambda each: abs(each.site.location.line - spot.location.line))

    @cached_property
    def _by_line(self) -> dict[tuple[str, int], list[Event]]:
        events = defaultdict(list)
        for stream in self.graph.run.streams:
            for event in (each for each in stream.events if not isinstance(each, Blind)):
                for line in {(place.path, place.line) for place in event.site.stack}:
                    events[line].append(event)
        return events

    @cached_property
    def _by_frame(self) -> dict[tuple[str, tuple[Location, ...]], list[Event]]:
        events = defaultdict(list)
        for event in self.index:
            if event.site.call:
                events[Spot(event).frame].append(event)
        return events
