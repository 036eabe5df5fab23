"""The order that ranks and threads get from flags, counters and hand-made mutexes.

Events carry no values, so a read acquires from every write to its bytes that is not ordered after it. That can hide
a race, and never invents one.
"""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rmacheck.graph.completion import writes_target
from rmacheck.graph.order import Link, Order, Pool
from rmacheck.graph.spatial import RangeIndex
from rmacheck.graph.touches import FETCHES, TRANSFERS, Side, Touch
from rmacheck.model.events import Access, Event, Operation, OperationKind, Sync
from rmacheck.model.footprint import common_bytes_of
from rmacheck.model.handles import LockType
from rmacheck.model.memory import Address

if TYPE_CHECKING:
    from rmacheck.graph.event_graph import EventGraph


@dataclass(eq=False, slots=True)
class _Series:
    """Like touches of one lane on the same bytes, in program order."""

    touches: list[Touch] = field(default_factory=list)
    # For a series of writes, one list for each series of reads: how many writes each acquiring event has seen.
    sightings: list[list[tuple[int, Event]]] = field(default_factory=list)


class Flags:
    def __init__(self, graph: EventGraph, order: Order) -> None:
        self._graph, self._order = graph, order
        self.links: list[Link] = []
        self._places: dict[Touch, tuple[_Series, int]] = {}
        touches = graph.touches.all if graph.timeline.lane_count > 1 else []
        reads = self._series([touch for touch in touches if self._acquires(touch)])
        spaces = {series.touches[0].space for series in reads}
        writes: dict[Hashable, RangeIndex[_Series]] = defaultdict(RangeIndex)
        for series in self._series([touch for touch in touches if touch.is_write and touch.space in spaces]):
            model = series.touches[0]
            writes[model.space].add(series, model.low, model.high)
            self._places.update({touch: (series, index) for index, touch in enumerate(series.touches)})
        for series in reads:
            model = series.touches[0]
            for written in writes[model.space].overlapping(model.low, model.high):
                self._connect(written, series)
        for pool in self._vague_pools([touch for series in reads for touch in series.touches]):
            self.links += order.widest_links(pool)

    def first_sightings(self, write: Touch) -> Iterator[Event]:
        """The events at which a reader has seen the write, which is then complete for that reader."""
        series, index = self._places.get(write, (None, 0))
        for sightings in series.sightings if series else ():
            later = bisect_right(sightings, index, key=lambda sighting: sighting[0])
            yield from (event for _, event in sightings[later : later + 1])

    def _acquires(self, touch: Touch) -> bool:
        event = touch.event
        if isinstance(event, Access):
            is_guarded = bool(touch.locks.windows or touch.locks.mutexes) and event.steers is not False
            return not event.is_store and (event.is_poll or event.is_atomic or is_guarded)
        return touch.side is Side.TARGET and isinstance(event, Operation) and self._fetches_flag(event)

    def _fetches_flag(self, operation: Operation) -> bool:
        is_read = operation.kind in FETCHES or operation.kind is OperationKind.GET
        return is_read and operation.steers is not False and self._graph.origin_completion(operation) is not None

    def _series(self, touches: list[Touch]) -> list[_Series]:
        timeline = self._graph.timeline
        series: dict[Hashable, _Series] = defaultdict(_Series)
        for touch in sorted(touches, key=lambda touch: timeline.tick[touch.event]):
            key = timeline.lane[touch.event], touch.space, touch.runs, touch.locks, touch.is_atomic, touch.is_poll
            series[key].touches.append(touch)
        return list(series.values())

    def _connect(self, writes: _Series, reads: _Series) -> None:
        write, read = writes.touches[0], reads.touches[0]
        is_excluded = write.is_excluded_by(read)
        can_see = is_excluded or read.is_poll or (read.is_atomic and write.is_atomic)
        if not can_see or not common_bytes_of(write.runs, read.runs):
            return
        timeline = self._graph.timeline
        sinks = sorted((self._acquisition(touch.event) for touch in reads.touches), key=timeline.tick.__getitem__)
        if timeline.lane[write.event] == timeline.lane[read.event]:
            # A fetch has seen the earlier writes of its own thread, but not its own.
            ticks = [timeline.tick[touch.event] for touch in writes.touches]
            counts = (bisect_right(ticks, timeline.tick[touch.event] - 1) for touch in reads.touches)
            writes.sightings.append(list(zip(counts, sinks, strict=True)))
            return
        sources = [touch.event for touch in writes.touches]
        writes.sightings.append(list(self._order.latest_sources(sources, sinks)))
        for count, sink in writes.sightings[-1]:
            # A reader that a lock kept out sees the writer's whole epoch.
            source = self._graph.locks.release_after(sources[count - 1]) if is_excluded else sources[count - 1]
            if not self._order.precedes(source, sink):
                self.links.append(Link([source], [sink]))

    def _acquisition(self, read: Event) -> Event:
        return (self._graph.origin_completion(read) if isinstance(read, Operation) else None) or read

    def _vague_pools(self, reads: list[Touch]) -> Iterator[Pool]:
        """An operation on unknown bytes may use any flag of its window, and the lost part of a stream any at all."""
        graph = self._graph
        exclusive = {call.window.id for call in graph.events(Sync) if call.lock_type is LockType.EXCLUSIVE}
        polls = [touch.event for touch in reads if touch.is_poll]
        loads = [touch.event for touch in reads if touch.side is Side.PLAIN]
        windows: dict[int, list[Operation]] = defaultdict(list)
        for operation in graph.events(Operation) if graph.timeline.lane_count > 1 else ():
            windows[operation.window.id].append(operation)
        every_sink = [*loads]
        for window, operations in windows.items():
            usable = [each for each in operations if window in exclusive or each.kind not in TRANSFERS]
            release = graph.locks.release_after if window in exclusive else lambda event: event
            sources = {each: release(each) for each in usable if writes_target(each)}
            sinks = {each: self._acquisition(each) for each in usable if self._fetches_flag(each)}
            vague = [each for each in operations if self._is_vague(each)]
            every_sink += sinks.values()
            yield Pool([each for each in vague if writes_target(each)], polls)
            yield Pool(
                [sources[each] for each in vague if each in sources],
                [*sinks.values(), *(loads if window in exclusive else ())],
            )
            yield Pool(list(sources.values()), [sinks[each] for each in vague if each in sinks])
        yield Pool([end for rank in graph.timeline.streams if (end := graph.timeline.open_end(rank))], every_sink)

    def _is_vague(self, operation: Operation) -> bool:
        displacement = operation.displacement
        offset = displacement.offset if isinstance(displacement, Address) else displacement
        if self._graph.completion.at_target.get(operation) is operation or operation.target_count == 0:
            return False
        return not (
            isinstance(offset, int) and isinstance(operation.target, int) and operation in self._graph.touches.at_target
        )
