"""Every access to memory that RMA can reach, with its bytes and the time for which it is in flight."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.graph.completion import writes_target
from rmacheck.graph.locks import Lockset
from rmacheck.graph.places import Extent, Extents, Place, is_plain, least, place_of, split
from rmacheck.model.events import (
    Access,
    Attach,
    Collective,
    Event,
    Operation,
    OperationKind,
    Receive,
    Release,
    Send,
    UnseenAccess,
    WindowCreate,
)
from rmacheck.model.handles import PROC_NULL, Flavor, TypeUse
from rmacheck.model.memory import NO_SPACE, Address, Buffer
from rmacheck.model.numbers import Number, product

if TYPE_CHECKING:
    from rmacheck.graph.event_graph import EventGraph

TRANSFERS = (OperationKind.PUT, OperationKind.GET)
FETCHES = (OperationKind.GET_ACCUMULATE, OperationKind.FETCH_AND_OP, OperationKind.COMPARE_AND_SWAP)


class Span(NamedTuple):
    """The first byte that may be touched, and the one after the last."""

    low: Number | None
    high: Number | None


class Side(Enum):
    PLAIN = auto()  # a load, a store, or the buffer of a call that is not RMA
    ORIGIN = auto()
    TARGET = auto()


@dataclass(eq=False, slots=True)
class Touch:
    event: Event
    role: str  # the key of its text in `Site.texts`
    side: Side
    is_write: bool
    extent: Extent
    locks: Lockset
    start: Event
    ends: Sequence[Event]  # it is over after any of these; none if it never ends
    gates: Sequence[Event] = ()  # it begins only after these, too
    span: Span | None = None  # given if the bytes are not known, and `extent` holds all that they may be

    @property
    def is_atomic(self) -> bool:
        """Whether it is the target side of an atomic operation, or an atomic of the language."""
        if isinstance(self.event, Operation):
            return self.side is Side.TARGET and self.event.kind not in TRANSFERS
        return isinstance(self.event, Access) and self.event.is_atomic

    @property
    def is_poll(self) -> bool:
        return isinstance(self.event, Access) and self.event.is_poll

    @property
    def is_certain(self) -> bool:
        return not isinstance(self.event, Access) or self.event.is_certain

    def is_excluded_by(self, other: Touch) -> bool:
        """Whether locks keep the two apart."""
        if self.event.rank != other.event.rank:
            return self.locks.excludes_rank(other.locks)
        return self.event.thread != other.event.thread and self.locks.excludes_thread(other.locks)


class Touches:
    def __init__(self, graph: EventGraph) -> None:
        self._graph = graph
        self._tick = graph.timeline.tick.__getitem__
        self._extents = Extents()
        self.all: list[Touch] = []
        self.vague: list[
            Touch
        ] = []  # each access whose bytes are not all known, once for each object that it may reach
        self.at_target: dict[Operation, Touch] = {}
        self._releases: dict[tuple[int, Address], list[Release]] = {}
        for release in graph.events(Release):
            self._releases.setdefault((release.rank, release.block.start), []).append(release)
        for operation in graph.events(Operation):
            if graph.origin_completion(operation) is not operation:
                self._add_origin_sides(operation)
            if graph.completion.at_target.get(operation) is not operation:
                self._add_target_side(operation)
        objects = set(self._reachable_objects())
        for access in graph.events(Access):
            if access.address.space in objects:
                self._add_access(access)
        for unseen in graph.events(UnseenAccess):
            locks, offset = graph.locks.held(unseen, None, by_loads=True), unseen.address.offset
            span = Span(None, None) if unseen.size is None else Span(offset, offset + unseen.size)
            self._add_vague(
                unseen.address.space, span, unseen, "access", Side.PLAIN, unseen.may_store, locks, (unseen,)
            )
        for call, buffer, is_write in self._message_buffers():
            if buffer.memory.address and buffer.memory.address.space in objects:
                self._add_buffer(call, buffer, Side.PLAIN, is_write, graph.channels.end_of(call) or call)

    def part_of(self, creation: WindowCreate) -> Extent | None:
        """The bytes that a rank certainly exposes."""
        address = creation.memory.address if creation.memory else None
        return self._extents.of_bytes(address, creation.size) if address else None

    def local_during(self, creation: WindowCreate) -> list[Touch]:
        """What a rank does to its own memory during the life of a window."""
        touches, free = self._local[creation.rank], self._graph.free(creation.window, creation.rank)
        first, last = (
            bisect_left(touches, self._tick(limit), key=lambda touch: self._tick(touch.event)) if limit else None
            for limit in (creation, free)
        )
        return touches[first:last]

    @cached_property
    def _local(self) -> dict[int, list[Touch]]:
        local: dict[int, list[Touch]] = {rank: [] for rank in self._graph.timeline.streams}
        for touch in sorted(self.all, key=lambda touch: self._tick(touch.event)):
            if touch.side is not Side.TARGET:
                local[touch.event.rank].append(touch)
        return local

    def _reachable_objects(self) -> Iterator[int]:
        for operation in self._graph.events(Operation):
            for buffer in (operation.origin, operation.result, operation.compare):
                if buffer and buffer.memory.address:
                    yield buffer.memory.address.space
        for call in self._graph.events(WindowCreate, Attach):
            if call.memory and call.memory.address:
                yield call.memory.address.space
        yield from (access.address.space for access in self._graph.events(Access) if access.is_atomic or access.is_poll)

    def _add_origin_sides(self, operation: Operation) -> None:
        end = self._graph.origin_completion(operation)
        fetched = _size(operation.target_count, operation.target_type)
        if operation.kind is OperationKind.GET:
            self._add_buffer(operation, operation.origin, Side.ORIGIN, True, end, fetched)
        elif certainly_writes(operation):
            self._add_buffer(operation, operation.origin, Side.ORIGIN, False, end, None if fetched != 0 else 0)
        if operation.compare:
            self._add_buffer(operation, operation.compare, Side.ORIGIN, False, end)
        if operation.result:
            self._add_buffer(operation, operation.result, Side.ORIGIN, True, end, fetched)

    def _add_target_side(self, operation: Operation) -> None:
        graph, is_write = self._graph, certainly_writes(operation)
        end = graph.completion.at_target.get(operation) if is_write else graph.origin_completion(operation)
        locks = graph.locks.held(operation, end, by_loads=False)
        ends = graph.target_ends(operation) if is_write else graph.completion.origin_ends(operation)
        gates = (gate,) if (gate := graph.gate(operation)) else ()
        place, window_bytes = self._target_place(operation)
        if not (place and is_plain(place) and isinstance(operation.target_count, int) and operation.target_type.layout):
            for space, span in self._possible_targets(operation):
                may_write = writes_target(operation)
                self._add_vague(space, span, operation, "target", Side.TARGET, may_write, locks, ends, gates)
        if place is None:
            return
        sent = _size(operation.origin.count, operation.origin.datatype) if is_write else None
        extent = self._extents.of_items(place, operation.target_count, operation.target_type, sent)
        if extent is None:
            return
        if window_bytes is not None and (extent.low < window_bytes.start or extent.high > window_bytes.stop):
            return  # out of bounds, which is a fault of its own
        touch = Touch(operation, "target", Side.TARGET, is_write, extent, locks, operation, ends, gates)
        self.all.append(touch)
        self.at_target[operation] = touch

    def _possible_targets(self, operation: Operation) -> Iterator[tuple[int, Span]]:
        """The objects in which an operation may land, with the bytes."""
        graph, window, displacement = self._graph, operation.window, operation.displacement
        count, datatype = operation.target_count, operation.target_type
        if isinstance(displacement, Address) and displacement.space > NO_SPACE:
            yield displacement.space, _span(displacement.offset, count, datatype)
            return
        known = graph.target_rank(operation)
        ranks = (window.members or ()) if known is None and not isinstance(operation.target, int) else (known,)
        for call in graph.events(Attach) if window.flavor is Flavor.DYNAMIC else ():
            if call.window == window and call.rank in ranks and call.memory.address:
                yield call.memory.address.space, Span(None, None)
        for creation in filter(None, (graph.creation(window, rank) for rank in ranks)):
            if creation.memory and (base := creation.memory.address) and not isinstance(displacement, Address):
                offset = product(displacement, creation.disp_unit)
                yield base.space, _span(None if offset is None else base.offset + offset, count, datatype)

    def _add_vague(
        self,
        space: int,
        span: Span,
        event: Event,
        role: str,
        side: Side,
        is_write: bool,
        locks: Lockset,
        ends: Sequence[Event],
        gates: Sequence[Event] = (),
    ) -> None:
        if extent := self._extents.between(space, *span):
            self.vague.append(Touch(event, role, side, is_write, extent, locks, event, ends, gates, span))

    def _target_place(self, operation: Operation) -> tuple[Place | None, range | None]:
        """Where an operation lands, and the bytes of the window there if they are known."""
        window, displacement, target = operation.window, operation.displacement, operation.target
        if displacement is None or target is None:
            return None, None
        if isinstance(displacement, Address):
            return place_of(displacement) if displacement.space != NO_SPACE else None, None
        creation = self._graph.creation(window, self._graph.target_rank(operation))
        if creation is None and window.members is not None and isinstance(target, int):
            return None, None
        offset = product(displacement, creation.disp_unit) if creation else None
        if creation is None or offset is None:
            # Without the unit, only equal displacements are known to meet.
            return Place((window, target, displacement), 0), None
        base = creation.memory.address if creation.memory else None
        if base is None or base.space == NO_SPACE:
            terms, constant = split(offset)
            return Place((window, target, "bytes", terms), constant), None
        place, first = place_of(Address(base.space, base.offset + offset)), split(base.offset)[1]
        is_comparable = isinstance(offset, int) and isinstance(creation.size, int)
        return place, range(first, first + least(creation.size)) if is_comparable else None

    def _add_access(self, access: Access) -> None:
        locks, address = self._graph.locks.held(access, None, by_loads=True), access.address
        if extent := self._extents.of_bytes(address, access.size, access.repeats):
            self.all.append(Touch(access, "access", Side.PLAIN, access.is_store, extent, locks, access, (access,)))
        if not (isinstance(address.offset, int) and isinstance(access.size, int)):
            spreads = [(count - 1) * stride for count, stride in access.repeats]
            low = address.offset + sum(min(spread, 0) for spread in spreads)
            span = Span(low, low + access.size + sum(map(abs, spreads)))
            self._add_vague(address.space, span, access, "access", Side.PLAIN, access.is_store, locks, (access,))

    def _message_buffers(self) -> Iterator[tuple[Event, Buffer, bool]]:
        for message in self._graph.events(Send, Receive):
            if message.buffer and message.peer != PROC_NULL:
                yield message, message.buffer, isinstance(message, Receive)
        for call in self._graph.events(Collective):
            yield from ((call, buffer, False) for buffer in call.reads)
            yield from ((call, buffer, True) for buffer in call.writes)

    def _add_buffer(
        self, call: Event, buffer: Buffer, side: Side, is_write: bool, end: Event | None, most: int | None = None
    ) -> None:
        memory = buffer.memory
        if memory.address is None or memory.address.space == NO_SPACE or memory.expired or memory.flaw:
            return
        if memory.block and (releases := self._releases.get((call.rank, memory.block.start))):
            end = self._cut_short(call, end, releases)
        locks = self._graph.locks.held(call, end, by_loads=True)
        others = self._graph.completion.origin_ends(call)[1:] if isinstance(call, Operation) else ()
        address, ends = memory.address, (end, *others) if end else ()
        if extent := self._extents.of_items(place_of(address), buffer.count, buffer.datatype, most):
            self.all.append(Touch(call, buffer.role, side, is_write, extent, locks, call, ends))
        if not (isinstance(address.offset, int) and isinstance(buffer.count, int) and buffer.datatype.layout):
            span = _span(address.offset, buffer.count, buffer.datatype)
            self._add_vague(address.space, span, call, buffer.role, side, is_write, locks, ends)

    def _cut_short(self, call: Event, end: Event | None, releases: list[Release]) -> Event | None:
        """A buffer that dies early is a fault of its own, and what gets its address next is another object."""
        index = bisect_right(releases, self._tick(call), key=self._tick)
        is_early = index < len(releases) and (end is None or self._tick(releases[index]) < self._tick(end))
        return releases[index] if is_early else end


def certainly_writes(operation: Operation) -> bool:
    """A fetch with an unknown operation may be one with `NO_OP`."""
    may_be_no_op = operation.op is None and operation.kind in (OperationKind.GET_ACCUMULATE, OperationKind.FETCH_AND_OP)
    return writes_target(operation) and not may_be_no_op


def _size(count: Number | None, datatype: TypeUse) -> int | None:
    return count * datatype.layout.size if isinstance(count, int) and datatype.layout else None


def _span(start: Number | None, count: Number | None, datatype: TypeUse) -> Span:
    layout = datatype.layout
    if start is None or layout is None or layout.extent < 0:
        return Span(None, None)
    low, high = layout.true_bounds
    return Span(start + low, None if count is None else start + high + (count - 1) * layout.extent)
