"""The order that ranks and threads get from flags, counters and hand-made mutexes.

Events carry no values, so a read acquires from every write to its bytes that is not ordered after it. That can hide
a race, and never invents one. But the updates of a counter take effect in one order, so two ranks cannot each have
seen the other's last: `ties` gives such pairs, for both orders to be tried.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from rmacheck.graph.completion import writes_target
from rmacheck.graph.order import Link, Order, Pool
from rmacheck.graph.places import object_of
from rmacheck.graph.spatial import RangeIndex
from rmacheck.graph.touches import FETCHES, TRANSFERS, Touch
from rmacheck.model.events import (
    Access,
    Escape,
    Event,
    Operation,
    OperationKind,
    SymmetricCall,
    Sync,
    SyncKind,
    UnseenCommunication,
)
from rmacheck.model.handles import MUTEXES, LockType, Op
from rmacheck.model.memory import NO_SPACE, Address

if TYPE_CHECKING:
    from rmacheck.graph.event_graph import EventGraph


@dataclass(eq=False, slots=True)
class _Series:
    """Like touches of one lane on the same bytes, in program order."""

    touches: list[Touch]
    events: list[Event]  # where each write releases, or each read acquires
    readers: list[_Series] = field(default_factory=list)  # of a series of writes


class Flags:
    def __init__(self, graph: EventGraph, order: Order) -> None:
        self._graph, self._order = graph, order
        self._lane, self._tick = graph.timeline.lane, graph.timeline.tick
        self.links: list[Link] = []
        self._series_of: dict[Touch, _Series] = {}
        loads = self._acquiring_loads()
        reads = [touch for operation, touch in graph.touches.at_target.items() if self._fetches_flag(operation)]
        fetches = (read.event for read in reads if read.is_write)
        self._updates = [each for each in fetches if isinstance(each, Operation) and each.op is Op.SUM]
        reads += graph.touches.of_accesses(loads)
        writes: dict[Hashable, RangeIndex[_Series]] = defaultdict(RangeIndex)
        for touches in self._alike(self._writes(reads)) if reads else ():
            series, extent = _Series(touches, [touch.event for touch in touches]), touches[0].extent
            writes[extent.space].add(series, extent.low, extent.high)
            self._series_of.update(dict.fromkeys(touches, series))
        for touches in self._alike([read for read in reads if read.extent.space in writes]):
            sinks = sorted((self._acquisition(touch.event) for touch in touches), key=self._tick.__getitem__)
            series, extent = _Series(touches, sinks), touches[0].extent
            for written in writes[extent.space].overlapping(extent.low, extent.high):
                self._connect(written, series)
        for pool in self._vague_pools(loads) if graph.timeline.lane_count > 1 else ():
            self.links += order.widest_links(pool)

    def ties(self) -> Iterator[tuple[Operation, Operation]]:
        """Two ranks' updates of one counter, each of which is taken to have been seen by the other rank."""
        touches, order = self._graph.touches.at_target, self._order
        updates: dict[Hashable, dict[int, Operation]] = defaultdict(dict)  # the last of each rank
        for update in self._updates:
            updates[touches[update].extent, update.site][update.rank] = update
        for by_rank in updates.values():
            first, second, *_ = *by_rank.values(), None
            if first and second and not (order.precedes(first, second) or order.precedes(second, first)):
                yield first, second

    def links_if_first(self, first: Operation, second: Operation) -> list[Link]:
        """All order that flags may give if one of two updates takes effect before the other."""
        decision = Link([self._acquisition(first)], [second])
        return [decision, *Flags(self._graph, self._order.extended([decision])).links]

    def first_sightings(self, write: Touch) -> Iterator[Event]:
        """The events at which a reader may have seen the write, which is then complete for that reader."""
        series, event = self._series_of.get(write), write.event
        for reads in series.readers if series else ():
            if self._lane[reads.events[0]] == self._lane[event]:
                # A fetch sees the earlier writes of its own thread, but not its own.
                index = bisect_right(reads.touches, self._tick[event], key=lambda read: self._tick[read.event])
            else:
                index = bisect_left(reads.events, True, key=lambda sink: not self._order.precedes(sink, event))
            yield from reads.events[index : index + 1]

    def _acquiring_loads(self) -> list[Access]:
        """A lock makes a load one, if it can keep a writer out or a rank's end is missing."""
        graph, timeline = self._graph, self._graph.timeline
        do_locks_count = timeline.lane_count > 1 and (
            graph.locks.may_exclude or any(map(timeline.open_end, timeline.streams))
        )

        def is_guarded(load: Access) -> bool:
            locks = graph.locks.held(load, None, by_loads=True)
            return bool(locks.windows or locks.mutexes)

        return [
            load
            for load in graph.touches.accesses
            if not load.is_store
            if load.is_poll or load.is_atomic or (do_locks_count and load.steers is not False and is_guarded(load))
        ]

    def _writes(self, reads: list[Touch]) -> list[Touch]:
        """Those that the reads may see."""
        graph = self._graph
        touches, spaces = graph.touches, {read.extent.space for read in reads}
        objects = {object_of(read.extent) for read in reads}
        are_all_seen = graph.locks.may_exclude or any(read.is_poll for read in reads)
        stores = (
            store
            for store in touches.accesses
            if store.is_store and store.address.space in objects and (are_all_seen or store.is_atomic)
        )
        writes = (*touches.of_calls, *touches.of_accesses(stores))
        return [touch for touch in writes if touch.is_write and touch.extent.space in spaces]

    def _fetches_flag(self, operation: Operation) -> bool:
        is_read = operation.kind in FETCHES or operation.kind is OperationKind.GET
        end = self._graph.origin_completion(operation) if is_read and operation.is_used is not False else None
        # A fence orders all that the value could.
        return end is not None and not (isinstance(end, Sync) and end.kind is SyncKind.FENCE)

    def _alike(self, touches: list[Touch]) -> Iterable[list[Touch]]:
        groups: dict[Hashable, list[Touch]] = defaultdict(list)
        for touch in sorted(touches, key=lambda touch: self._tick[touch.event]):
            groups[self._lane[touch.event], touch.extent, touch.locks, touch.is_atomic, touch.is_poll].append(touch)
        return groups.values()

    def _connect(self, writes: _Series, reads: _Series) -> None:
        write, read = writes.touches[0], reads.touches[0]
        is_excluded = write.is_excluded_by(read)
        can_see = is_excluded or read.is_poll or (read.is_atomic and write.is_atomic)
        if not can_see or not write.extent.meet(read.extent):
            return
        writes.readers.append(reads)
        if self._lane[write.event] == self._lane[read.event]:
            return
        release_after = self._graph.locks.release_after
        if write.event.rank == read.event.rank:
            release_after = partial(self._graph.locks.mutex_release_after, rival=read.locks)
        for source, sink in self._order.latest_sources(writes.events, reads.events):
            # A reader that a lock kept out sees the writer's whole epoch.
            release = release_after(source) if is_excluded else source
            if not self._order.precedes(release, sink):
                self.links.append(Link([release], [sink]))

    def _acquisition(self, read: Event) -> Event:
        return (self._graph.origin_completion(read) if isinstance(read, Operation) else None) or read

    def _vague_pools(self, loads: list[Access]) -> Iterator[Pool]:
        """An operation on unknown bytes may use any flag of its window, and the lost part of a stream any at all."""
        graph = self._graph
        yield from self._symmetric_pools(loads) if graph.events(SymmetricCall) else ()
        if not loads and not any(map(self._fetches_flag, graph.events(Operation))):
            return
        exclusive = {call.window.id for call in graph.events(Sync) if call.lock_type is LockType.EXCLUSIVE}
        polls: list[Event] = [load for load in loads if load.is_poll]
        windows: dict[int, list[Operation]] = defaultdict(list)
        for operation in graph.events(Operation):
            windows[MUTEXES.id if operation.remote else operation.window.id].append(operation)  # all contexts as one
        every_sink: list[Event] = [*loads]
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
            ids = {each.window.id for each in operations}
            unseen: list[Event] = [each for each in graph.events(Escape) if each.window.id in ids]
            yield Pool(unseen, [*(sink for each, sink in sinks.items() if each.kind not in TRANSFERS), *polls])
            yield Pool(list(sources.values()), [sinks[each] for each in vague if each in sinks])
        yield Pool([end for rank in graph.timeline.streams if (end := graph.timeline.open_end(rank))], every_sink)

    def _symmetric_pools(self, loads: list[Access]) -> Iterator[Pool]:
        """There a wait is a call, which may name bytes that are not known, or lie in code that was not followed."""
        graph = self._graph
        writes: dict[int, list[Event]] = defaultdict(list)  # by object
        for each in graph.events(Operation):
            if each.remote and writes_target(each):
                writes[each.displacement.space if isinstance(each.displacement, Address) else NO_SPACE].append(each)
        polls: dict[int, list[Event]] = defaultdict(list, {NO_SPACE: [*graph.events(UnseenCommunication)]})
        for load in loads:
            if load.is_poll and not is_placed(load):
                polls[max(load.address.space, NO_SPACE)].append(load)
        for space, own in polls.items():
            yield Pool(writes[space] if space else [each for some in writes.values() for each in some], own)

    def _is_vague(self, operation: Operation) -> bool:
        displacement = operation.displacement
        offset = displacement.offset if isinstance(displacement, Address) else displacement
        if self._graph.completion.at_target.get(operation) is operation or operation.target_count == 0:
            return False
        if operation.remote and not isinstance(operation.target_count, int):
            return True
        is_known = isinstance(offset, int) and isinstance(operation.target, int) and operation.target_type.layout
        return not (is_known and operation in self._graph.touches.at_target)


def is_placed(load: Access) -> bool:
    return isinstance(load.address.offset, int) and isinstance(load.size, int) and load.address.space > NO_SPACE
