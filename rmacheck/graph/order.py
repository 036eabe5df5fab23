"""Happens-before, as vector clocks over a set of links."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import TypeAlias

from rmacheck.graph.timeline import Timeline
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
        return self._clocks[self._sinks[lane][count - 1]] if count else self._zero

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
        if not pool.sources or not pool.sinks:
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

    def by_lane(self, events: Iterable[Event]) -> dict[int, list[Event]]:
        lanes: dict[int, list[Event]] = {}
        for event in sorted(events, key=self._tick.__getitem__):
            lanes.setdefault(self._lane[event], []).append(event)
        return lanes

    def stalls(self) -> Iterator[dict[Event, list[Event]]]:
        """For each cycle, the call in which each of its lanes is stuck, with the stuck calls that it waits for."""
        for component in self._components():
            if len(component) > 1:
                sinks = self.by_lane(node for node in component if isinstance(node, Event))
                stuck = {lane: events[0] for lane, events in sorted(sinks.items())}
                yield {call: self._awaited(call, stuck) for call in stuck.values()}

    def _awaited(self, call: Event, stuck: dict[int, Event]) -> list[Event]:
        sources = (source for link in self._links_into[call] for source in link.sources)
        holdups = ((stuck.get(self._lane[source]), source) for source in sources)
        return [holdup for holdup, source in holdups if holdup and self._tick[holdup] < self._tick[source]]

    @cached_property
    def _needs(self) -> dict[Event | Link, list[Event | Link]]:
        """The nodes that each node directly follows."""
        needs: dict[Event | Link, list[Event | Link]] = {}
        for link in self.links:
            needs[link] = [sink for source in link.sources if (sink := self._sink_before(source))]
        for sinks in self._sinks:
            for index, sink in enumerate(sinks):
                needs[sink] = [*self._links_into[sink], *sinks[max(index - 1, 0) : index]]
        return needs

    def _sink_before(self, event: Event) -> Event | None:
        lane = self._lane[event]
        count = bisect_left(self._sink_ticks[lane], self._tick[event])
        return self._sinks[lane][count - 1] if count else None

    @cached_property
    def _clocks(self) -> dict[Event | Link, Clock]:
        clocks: dict[Event | Link, Clock] = {}
        for component in self._components():
            known = {
                id(clocks[need]): clocks[need] for node in component for need in self._needs[node] if need in clocks
            }
            clock = _join(list(known.values()) or [self._zero])
            if sources := [source for node in component if isinstance(node, Link) for source in node.sources]:
                ticks = list(clock)
                for source in sources:
                    ticks[self._lane[source]] = max(ticks[self._lane[source]], self._tick[source])
                clock = tuple(ticks)
            clocks.update(dict.fromkeys(component, clock))
        return clocks

    def _components(self) -> Iterator[list[Event | Link]]:
        """Tarjan's strongly connected components, each after those that it follows."""
        needs = self._needs
        finished = len(needs)
        lowest: dict[Event | Link, int] = {}  # the least stack depth that a node reaches
        stack: list[Event | Link] = []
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
