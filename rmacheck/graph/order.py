"""Happens-before, as vector clocks over a set of links."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from rmacheck.graph.timeline import E, Timeline
from rmacheck.model.events import Event

Clock: TypeAlias = tuple[int, ...]  # by lane, the tick of the last event known to have begun


@dataclass(eq=False, slots=True)
class Link:
    """Every source is entered before any sink returns."""

    sources: Sequence[Event]
    sinks: Sequence[Event]


@dataclass(eq=False, slots=True)
class Pool:
    """Any source may have been entered before any sink returned, unless it is ordered after that sink."""

    sources: list[Event]
    sinks: list[Event]


_Node: TypeAlias = Event | Link
_Needs: TypeAlias = dict[_Node, list[_Node]]


class _Graph(NamedTuple):
    merged: dict[Event, Link]
    needs: _Needs
    components: list[list[_Node]]
    has_cycle: bool


class Order:
    """What program order and the links imply.

    Only links and their sinks are nodes; other events share the clock of the sink before them. The links may form
    cycles, because a program may deadlock and because a pool takes every possible order at once. All nodes of a
    cycle get one clock, so no input can stall the computation.
    """

    def __init__(self, timeline: Timeline, links: Sequence[Link]) -> None:
        self.links = links
        self.timeline = timeline
        self._lane, self._tick = timeline.lane, timeline.tick
        self._zero: Clock = (0,) * timeline.lane_count
        self._sinks: list[list[Event]] = [[] for _ in self._zero]
        self._links_into: dict[Event, list[Link]] = {}
        for link in links:
            for sink in link.sinks:
                self._links_into.setdefault(sink, []).append(link)
        for sink in sorted(self._links_into, key=self._tick.__getitem__):
            self._sinks[self._lane[sink]].append(sink)
        self._sink_ticks = [[self._tick[sink] for sink in sinks] for sinks in self._sinks]

    def precedes(self, first: Event, second: Event) -> bool:
        """Whether `first` is entered before `second` returns."""
        lane = self._lane[first]
        if lane == self._lane[second]:
            return self._tick[first] < self._tick[second]
        return self._tick[first] <= self.clock(second)[lane]

    def clock(self, event: Event) -> Clock:
        """What is known of the other lanes when the event returns."""
        lane = self._lane[event]
        count = bisect_right(self._sink_ticks[lane], self._tick[event])
        return self._clocks[lane][count - 1] if count else self._zero

    def last_before(self, event: Event, lane: int) -> int:
        """The last tick of a lane that precedes the event."""
        return self._tick[event] - 1 if self._lane[event] == lane else self.clock(event)[lane]

    def first_after(self, event: Event, lane: int) -> float:
        """The first tick of a lane that the event precedes."""
        own, ticks = self._lane[event], self._sink_ticks[lane]
        if own == lane:
            return self._tick[event] + 1
        index = bisect_left(self._clocks[lane], self._tick[event], key=itemgetter(own)) if ticks else 0
        return ticks[index] if index < len(ticks) else math.inf

    def height(self, event: Event) -> int:
        """A number that grows along every path."""
        clock, lane = self.clock(event), self._lane[event]
        return sum(clock) - clock[lane] + self._tick[event]

    def common_past(self, events: Sequence[Event]) -> Clock:
        """By lane, the last tick that precedes all of the events, which are of different lanes."""
        sharers: dict[int, list[Event]] = {}  # after a collective, thousands may have one clock
        for event in events:
            sharers.setdefault(id(self.clock(event)), []).append(event)
        pasts = []
        for same in sharers.values():
            pasts.append(past := list(self.clock(same[0])))
            for event in same:
                lane, before = self._lane[event], self._tick[event] - 1
                past[lane] = before if len(same) == 1 else min(past[lane], before)
        return tuple(map(min, zip(*pasts, strict=True)))

    def extended(self, links: Sequence[Link]) -> Order:
        return Order(self.timeline, [*self.links, *links]) if links else self

    def widest_links(self, pool: Pool) -> Iterator[Link]:
        """Links that give each sink the last source of each other lane that is not ordered after it."""
        if not pool.sources or not pool.sinks or len(self._zero) == 1:
            return
        for (source_lane, sources), (sink_lane, sinks) in product(
            self.by_lane(pool.sources).items(), self.by_lane(pool.sinks).items()
        ):
            for source, sink in self.latest_sources(sources, sinks) if source_lane != sink_lane else ():
                if not self.precedes(source, sink):
                    yield Link([source], [sink])

    def latest_sources(self, sources: Sequence[Event], sinks: Sequence[Event]) -> Iterator[tuple[Event, Event]]:
        """Pair sinks of one lane with the last source of another that is not after them, each time that changes."""
        count = index = 0
        while count < len(sources):
            index = bisect_left(sinks, True, index, key=partial(self._may_follow, sources[count]))
            if index == len(sinks):
                return
            count = bisect_left(sources, True, count + 1, key=partial(self.precedes, sinks[index]))
            yield sources[count - 1], sinks[index]

    def _may_follow(self, first: Event, second: Event) -> bool:
        return not self.precedes(second, first)

    def by_lane(self, events: Iterable[E]) -> dict[int, list[E]]:
        lanes: dict[int, list[E]] = {}
        for event in sorted(events, key=self._tick.__getitem__):
            lanes.setdefault(self._lane[event], []).append(event)
        return lanes

    def stalls(self) -> Iterator[dict[Event, list[Event]]]:
        """For each cycle, the call in which each of its lanes is stuck, with the stuck calls that it waits for."""
        for component in _components(self._needs({})) if self._graph.has_cycle else ():
            if len(component) > 1:
                sinks = self.by_lane(node for node in component if isinstance(node, Event))
                stuck = {lane: events[0] for lane, events in sorted(sinks.items())}
                yield {call: self._awaited(call, stuck) for call in stuck.values()}

    def _awaited(self, call: Event, stuck: dict[int, Event]) -> list[Event]:
        sources = (source for link in self._links_into[call] for source in link.sources)
        holdups = ((stuck.get(self._lane[source]), source) for source in sources)
        return [holdup for holdup, source in holdups if holdup and self._tick[holdup] < self._tick[source]]

    def _needs(self, merged: Mapping[Event, Link]) -> _Needs:
        """The nodes that each node directly follows. A sink that is merged with a link is no node of its own."""
        needs: _Needs = {}
        lanes, ticks = self._lane, self._tick
        nodes = [[merged.get(sink, sink) for sink in sinks] for sinks in self._sinks]
        for link in self.links:
            needs[link] = own = []
            for source in link.sources:
                lane = lanes[source]
                if count := bisect_left(self._sink_ticks[lane], ticks[source]):
                    own.append(nodes[lane][count - 1])
        for sinks in nodes:
            for index, sink in enumerate(sinks):
                if isinstance(sink, Event):
                    needs[sink] = [*self._links_into[sink], *sinks[max(index - 1, 0) : index]]
        return needs

    @cached_property
    def _graph(self) -> _Graph:
        """A call that enters its only link, as one in a barrier does, knows just what that link knows."""
        into = self._links_into
        merged = {call: link for link in self.links for call in link.sources if into.get(call) == [link]}
        needs = self._needs(merged)
        components = list(_components(needs))
        has_cycle = len(components) < len(needs) or any(link in needs[link] for link in self.links)
        return _Graph(merged, needs, components, has_cycle)

    @cached_property
    def _clocks(self) -> list[list[Clock]]:
        """Of each lane's sinks."""
        merged, needs, components, _ = self._graph
        lanes, ticks = self._lane, self._tick
        clocks: dict[_Node, Clock] = {}
        for component in components:
            known = {id(clocks[need]): clocks[need] for node in component for need in needs[node] if need in clocks}
            clock = _join(list(known.values()) or [self._zero])
            if sources := [source for node in component if isinstance(node, Link) for source in node.sources]:
                raised = list(clock)
                for source in sources:
                    raised[lanes[source]] = max(raised[lanes[source]], ticks[source])
                clock = tuple(raised)
            for node in component:
                clocks[node] = clock
        return [[clocks[merged.get(sink, sink)] for sink in sinks] for sinks in self._sinks]


def _components(needs: _Needs) -> Iterator[list[_Node]]:
    """Tarjan's strongly connected components, each after those that it follows."""
    finished = len(needs)
    lowest: dict[_Node, int] = {}  # the least stack depth that a node reaches
    stack: list[_Node] = []
    for root in needs:
        if root in lowest:
            continue
        lowest[root] = 0
        stack.append(root)
        path = [(root, 0, iter(needs[root]))]
        while path:
            node, depth, unvisited = path[-1]
            for need in unvisited:
                if need not in lowest:
                    lowest[need] = len(stack)
                    path.append((need, len(stack), iter(needs[need])))
                    stack.append(need)
                    break
                lowest[node] = min(lowest[node], lowest[need])
            else:
                path.pop()
                if lowest[node] < depth:
                    parent = path[-1][0]
                    lowest[parent] = min(lowest[parent], lowest[node])
                else:
                    component = stack[depth:]
                    del stack[depth:]
                    lowest.update(dict.fromkeys(component, finished))
                    yield component


def _join(clocks: list[Clock]) -> Clock:
    """The elementwise maximum, which is one of the given tuples if it can be: ranks share a collective's clock."""
    if len(clocks) == 1:
        return clocks[0]
    joined = tuple(map(max, *clocks))
    return next((clock for clock in clocks if clock == joined), joined)
