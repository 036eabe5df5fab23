"""Window memory that may be used before anything has written it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rmacheck.checks.registry import Fault, note, rule, shared
from rmacheck.checks.wording import call_name, quoted, window_name
from rmacheck.graph.completion import writes_target
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.places import is_plain, object_of
from rmacheck.graph.spatial import RangeIndex
from rmacheck.graph.touches import Side, Touch
from rmacheck.model.events import (
    Access,
    Blind,
    Escape,
    Event,
    Gap,
    Operation,
    OperationKind,
    UnseenAccess,
    WindowCreate,
)
from rmacheck.model.handles import PROC_NULL, Op
from rmacheck.model.memory import Address
from rmacheck.model.numbers import bounds

_FAR = 1 << 62  # further than any offset
_MOST_COMPANIONS = 16  # operations of an epoch that are searched for a second fetch


class _Write(NamedTuple):
    """The first of one thread's writes to some bytes. A rank's missing rest may write anything."""

    event: Event
    defines: bool  # it does not depend on what the bytes held


@rule("uninitialized-window", WindowCreate)
def undefined_bytes(graph: EventGraph) -> Iterator[Fault]:
    """One fault for each window and owner, since one repair ends all."""
    creations = [each for each in graph.events(WindowCreate) if each.is_undefined and each.size and each.window.members]
    if not creations or graph.run.is_thinned or not _sees_every_write(graph):
        return
    tested = [load for load in graph.events(Access) if load.steers]
    for creation in creations if tested or graph.locks.may_exclude else ():
        if (part := graph.touches.part_of(creation)) and is_plain(part):
            memory = _Memory(graph, creation, part.low, part.high)
            if fault := next(memory.faults(tested), None):
                yield fault


def _sees_every_write(graph: EventGraph) -> bool:
    if graph.events(Escape, Blind) or graph.epochs.breaches or any(each.unseen_accesses for each in graph.run.streams):
        return False
    return all(
        operation in graph.touches.at_target or operation.target == PROC_NULL or operation.target_count == 0
        for operation in graph.events(Operation)
        if writes_target(operation)
    ) and all(operation.window.members and isinstance(operation.target, int) for operation in graph.events(Operation))


class _Memory:
    """One rank's part of a window."""

    def __init__(self, graph: EventGraph, creation: WindowCreate, low: int, high: int) -> None:
        assert creation.memory
        assert creation.memory.address
        self._graph, self._creation, self._low, self._high = graph, creation, low, high
        self._space = creation.memory.address.space
        self._calls = [each for each in graph.touches.of_calls if object_of(each.extent) == self._space]
        self._accesses = [each for each in graph.touches.accesses if each.address.space == self._space]
        self._firsts_by_bytes: dict[tuple[int, int, int, int, bool], Event] = {}
        for touch in (*self._calls, *graph.touches.vague_of_calls):
            if touch.is_write and object_of(touch.extent) == self._space and is_plain(touch.extent):
                self._add(touch.event, touch.extent.low, touch.extent.high, _defines(touch))
        for store in self._accesses:
            if store.is_store:
                self._add(store, *_hull(store))
        unseen = (each for each in graph.events(UnseenAccess) if each.may_store and each.address.space == self._space)
        open_ends = filter(None, map(graph.timeline.open_end, graph.timeline.streams))
        for event in (*unseen, *graph.events(Gap), *open_ends):
            self._add(event, low, high)
        self._writes: RangeIndex[_Write] = RangeIndex()
        for (_, _, start, end, defines), event in self._firsts_by_bytes.items():
            self._writes.add(_Write(event, defines), start, end)

    def _add(self, event: Event, low: int, high: int, defines: bool = True) -> None:
        if low < high:
            first = self._firsts_by_bytes.get(key := (event.rank, event.thread, low, high, defines), event)
            self._firsts_by_bytes[key] = min(first, event, key=self._graph.position)

    def faults(self, tested: list[Access]) -> Iterator[Fault]:
        graph = self._graph
        if graph.locks.may_exclude:
            guarded = (each for each in self._accesses if graph.locks.held(each, None, by_loads=True).windows)
            fetches = (each for each in self._calls if self._is_read_by_program(each))
            touches = self._firsts([*graph.touches.of_accesses(guarded), *fetches])
            for touch in sorted(touches, key=lambda each: not (each.is_write and each.side is Side.PLAIN)):
                if rival := self._rival(touch):
                    yield self._unordered(touch, rival)
        own = graph.touches.of_accesses(load for load in tested if load.address.space == self._space)
        deciding = {fetch for fetch, use in _first_uses(graph).items() if use.steers and use.is_certain}
        fetched = (each for each in self._calls if each.side is Side.TARGET and each.event in deciding)
        for touch in self._firsts([*own, *fetched]):
            writes = (write for write in self._overlapping(touch) if write.defines)
            if all(graph.certain_order.precedes(touch.ends[0], write.event) for write in writes):
                yield self._never_written(touch)

    def _firsts(self, touches: list[Touch]) -> list[Touch]:
        """A thread's later touches of the same bytes know no less."""
        graph, firsts = self._graph, {}
        free = graph.free(self._creation.window, self._creation.rank)
        for touch in reversed(touches):
            event, extent = touch.event, touch.extent
            is_inside = is_plain(extent) and self._low <= extent.low and extent.high <= self._high
            is_outside_life = event.rank == self._creation.rank and (
                graph.position(event) < graph.position(self._creation)
                or (free and graph.position(free) < graph.position(event))
            )
            is_on_window = not isinstance(event, Operation) or event.window == self._creation.window
            if is_inside and is_on_window and not is_outside_life and touch.is_certain and touch.ends:
                firsts[event.rank, event.thread, extent, touch.is_write] = touch
        return list(reversed(firsts.values()))

    def _overlapping(self, touch: Touch) -> Iterator[_Write]:
        writes = self._writes.overlapping(touch.extent.low, touch.extent.high)
        return (write for write in writes if write.event is not touch.event)

    def _is_read_by_program(self, touch: Touch) -> bool:
        """A Get that is issued with others may be one whose value counts only if another's says so."""
        graph, fetch = self._graph, touch.event
        if not isinstance(fetch, Operation) or touch.side is not Side.TARGET or fetch.is_used is False:
            return False
        if (epoch := graph.epochs.of.get(fetch)) is None or not _fetches(fetch):
            return False
        end = graph.origin_completion(fetch)
        is_alone = not any(
            other is not fetch and _fetches(other) and graph.origin_completion(other) is end
            for other in epoch.operations[:_MOST_COMPANIONS]
        )
        return is_alone and (fetch.is_used or fetch in _first_uses(graph))

    def _rival(self, touch: Touch) -> Event | None:
        """Another rank's write from which only a lock keeps the touch apart, if no write comes before it."""
        graph, event = self._graph, touch.event
        is_store = touch.is_write and touch.side is Side.PLAIN
        if is_store and event.rank != self._creation.rank:
            return None
        # What a load acquires by itself does not order it.
        (start,) = (event,) if isinstance(event, Operation) else graph.timeline.previous(event) or (event,)
        rival = None
        for write, defines in self._overlapping(touch):
            if write is start or graph.happens_before(write, start):
                if defines:
                    return None
            elif isinstance(event, Operation) and graph.may_admit(write, event):
                return None
            elif (
                rival is None and write.rank != event.rank and (defines or is_store) and self._is_kept_out(write, touch)
            ):
                rival = write
        return rival

    def _is_kept_out(self, write: Event, touch: Touch) -> bool:
        graph = self._graph
        if isinstance(write, Operation):
            other, is_later = graph.touches.at_target.get(write), graph.may_admit(touch.event, write)
        elif isinstance(write, Access):
            other = next(iter(graph.touches.of_accesses([write])), None)
            is_later = graph.happens_before(touch.event, write)
        else:
            return False
        # Which of two ranks gets the lock is open; a rank that reads first and then tells the writer may mean to.
        return bool(
            other
            and other.is_certain
            and not is_later
            and touch.is_excluded_by(other)
            and touch.extent.meet(other.extent)
        )

    def _repair(self) -> str:
        barrier = call_name(self._creation, "Barrier")
        return f"give the memory its first value on rank {self._creation.rank}, and call {barrier} before any other use"

    def _unordered(self, touch: Touch, write: Event) -> Fault:
        event, place = touch.event, f"{window_name(self._creation)} on rank {self._creation.rank}"
        theirs = f"rank {write.rank}'s {write.site.title if write.site.call else 'store'}"
        if touch.is_write and touch.side is Side.PLAIN:
            message = f"the first store to {place} may come after {theirs}, and wipe it out"
        else:
            message = f"rank {event.rank} may read {place} before {theirs} has given it a value"
        return Fault(
            at=event,
            message=message,
            label="a lock keeps the two apart, but does not say which comes first",
            counterpart=write,
            related=(note(write, f"rank {write.rank} writes it here"),),
            help=self._repair(),
        )

    def _never_written(self, touch: Touch) -> Fault:
        event, creation = touch.event, self._creation
        value = quoted(event, "access", "a load") if isinstance(event, Access) else f"what {event.site.title} fetches"
        return Fault(
            at=event,
            message=f"{value} decides a branch, but nothing has written it "
            f"since {window_name(creation)} on rank {creation.rank} got its memory",
            label="the value is undefined",
            related=(note(creation, "the memory is not cleared here"),),
            help=self._repair(),
            spans_ranks=True,
        )


def _fetches(operation: Operation) -> bool:
    return operation.kind is OperationKind.GET or operation.result is not None


def _defines(touch: Touch) -> bool:
    event = touch.event
    if not isinstance(event, Operation) or touch.side is not Side.TARGET:
        return True
    return event.kind is OperationKind.PUT or (event.op in (Op.REPLACE, None) and event.compare is None)


def _hull(access: Access) -> tuple[int, int]:
    low, high = bounds(access.address.offset)
    high += bounds(access.size)[1]
    for count, stride in access.repeats:
        low, high = low + min((count - 1) * stride, 0), high + max((count - 1) * stride, 0)
    return int(max(low, -_FAR)), int(min(high, _FAR))


@shared
def _first_uses(graph: EventGraph) -> dict[Operation, Access]:
    """For each fetch, the load that first looks at the start of what it has brought, unless that is overwritten."""
    pending: dict[tuple[int, Address | None], Operation] = {}
    uses = {}
    for event in graph.events(Operation, Access):
        if isinstance(event, Operation):
            if _fetches(event):
                pending[event.rank, (event.result or event.origin).memory.address] = event
        elif pending and (fetch := pending.pop((event.rank, event.address), None)) and not event.is_store:
            uses[fetch] = event
    return uses
