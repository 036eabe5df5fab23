"""The order in which writes reach one target, where a call or a signal fixes it without completing them.

Whoever has seen a later write knows that the earlier ones have arrived, and that their buffers are free.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from rmacheck.graph.completion import writes_target
from rmacheck.graph.flags import is_placed
from rmacheck.graph.places import is_plain
from rmacheck.graph.touches import Side, Touch
from rmacheck.model.events import Access, Event, Operation, OperationKind, Sync, SyncKind, UnseenCommunication
from rmacheck.model.memory import NO_SPACE, Address
from rmacheck.model.numbers import equal

if TYPE_CHECKING:
    from rmacheck.graph.event_graph import EventGraph

_Frontier: TypeAlias = dict[int, Event]  # by lane, the first event at which one of some writes may have been seen


class Deliveries:
    def __init__(self, graph: EventGraph) -> None:
        self._graph, self._tick, self._lane = graph, graph.timeline.tick.__getitem__, graph.timeline.lane
        self._fences: dict[tuple[int, int], list[Sync]] = defaultdict(list)  # by rank and window
        for call in graph.events(Sync):
            if call.kind is SyncKind.ORDER:
                self._fences[call.rank, call.window.id].append(call)
        self._writes: dict[tuple[int, int], list[Operation]] = defaultdict(list)
        self._signals: dict[Operation, Operation] = {}
        latest: dict[int, Operation] = {}
        for operation in graph.events(Operation):
            if operation.is_signal:
                self._signals[latest[self._lane[operation]]] = operation
            latest[self._lane[operation]] = operation
            if operation.kind is not OperationKind.GET:
                self._writes[operation.rank, operation.window.id].append(operation)
        self._frontiers: dict[object, tuple[list[Operation], list[_Frontier]]] = {}

    def is_queued_behind(self, first: Touch, second: Touch) -> bool:
        """Whether both are one rank's, and reach their target in this order."""
        one, other = first.event, second.event
        if not (
            isinstance(one, Operation) and isinstance(other, Operation) and first.side is second.side is Side.TARGET
        ):
            return False
        if (one.rank, one.window) != (other.rank, other.window) or OperationKind.GET in (one.kind, other.kind):
            return False
        fence = self._fence_after(one) if writes_target(one) else None
        return fence is not None and self._graph.happens_before(fence, other)

    def first_sightings(self, touch: Touch) -> Iterator[Event]:
        """The events at which a reader may have seen the touch's write, or one that follows it."""
        operation = touch.event
        if not isinstance(operation, Operation) or operation.remote is None or not writes_target(operation):
            return
        if touch.side is Side.ORIGIN and touch.is_write:
            return  # what it fetches is still on its way
        yield from self._sightings(operation)
        if signal := self._signals.get(operation):
            yield from self._sightings(signal)
        if fence := self._fence_after(operation):
            writes, frontiers = self._later_writes(operation)
            index = bisect_right(writes, self._tick(fence), key=self._tick)
            while index < len(writes) and not self._graph.happens_before(fence, writes[index]):
                index += 1  # another thread's
            yield from frontiers[index].values()

    def _fence_after(self, operation: Operation) -> Sync | None:
        fences = self._fences[operation.rank, operation.window.id]
        later = range(bisect_right(fences, self._tick(operation), key=self._tick), len(fences))
        return next((fences[at] for at in later if self._graph.happens_before(operation, fences[at])), None)

    def _later_writes(self, like: Operation) -> tuple[list[Operation], list[_Frontier]]:
        """Those that may have the same target, each with the frontier of it and all after it."""
        key = like.rank, like.window.id, like.target
        if key not in self._frontiers:
            writes = [each for each in self._writes[key[:2]] if equal(each.target, like.target) is not False]
            frontiers: list[_Frontier] = [{}]
            for write in reversed(writes):
                known = frontiers[-1]
                for seen in self._sightings(write):
                    if (lane := self._lane[seen]) not in known or self._tick(seen) < self._tick(known[lane]):
                        known = {**known, lane: seen}
                frontiers.append(known)
            self._frontiers[key] = writes, frontiers[::-1]
        return self._frontiers[key]

    def _sightings(self, write: Operation) -> Iterator[Event]:
        graph = self._graph
        if touch := graph.touches.at_target.get(write):
            yield from graph.flags.first_sightings(touch)
        if write.result and (end := graph.origin_completion(write)):
            yield end
        there = write.displacement
        is_write_placed = touch is not None and is_plain(touch.extent) and isinstance(write.target_count, int)
        for (rank, _, space, is_poll_placed), polls in self._polls.items():
            may_meet = not (is_write_placed and is_poll_placed) and graph.target_rank(write) in (None, rank)
            if may_meet and (space <= NO_SPACE or not isinstance(there, Address) or there.space == space):
                index = bisect_left(polls, True, key=lambda poll: not graph.matched_order.precedes(poll, write))
                yield from polls[index : index + 1]

    @cached_property
    def _polls(self) -> dict[tuple[int, int, int, bool], list[Event]]:
        """By rank, thread and object, and by whether their bytes are known. Code that was not followed may be one."""
        polls: dict[tuple[int, int, int, bool], list[Event]] = defaultdict(list)
        for load in self._graph.events(Access, UnseenCommunication):
            if isinstance(load, UnseenCommunication):
                polls[load.rank, load.thread, NO_SPACE, False].append(load)
            elif load.is_poll:
                polls[load.rank, load.thread, load.address.space, is_placed(load)].append(load)
        return polls
