"""Every access to memory that RMA can reach, with its bytes and the time for which it is in flight."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import auto
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from rmacheck.graph.completion import writes_target
from rmacheck.graph.concurrency import concurrent
from rmacheck.graph.locks import Lockset
from rmacheck.graph.places import Extent, Extents, Place, is_plain, least, object_of, place_of, split
from rmacheck.graph.private_memory import PrivateMemory
from rmacheck.model.enums import KeyEnum
from rmacheck.model.events import (
    Access,
    Attach,
    BufferUse,
    Collective,
    Event,
    Operation,
    OperationKind,
    Receive,
    Release,
    Send,
    SymmetricCall,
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

_MOST_THREADS_TO_SIFT = 8  # each costs a pass over the touches of an object

_Part: TypeAlias = tuple[int, int | None]  # a window and a rank
_Plain: TypeAlias = Access | UnseenAccess


class Span(NamedTuple):
    """The first byte that may be touched, and the one after the last."""

    low: Number | None
    high: Number | None


class Side(KeyEnum):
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
    sure_ends: Sequence[Event] | None = None  # given if `ends` may be calls for another target
    stands_for: Touch | None = None  # the one of which this is a copy in a wider space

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

    @property
    def is_result_of_collective(self) -> bool:
        """Other ranks may return from the call before this one has written it."""
        return type(self.event) is Collective and self.is_write and self.ends == (self.event,)

    def is_excluded_by(self, other: Touch) -> bool:
        """Whether locks keep the two apart."""
        if self.event.rank != other.event.rank:
            return self.locks.excludes_rank(other.locks)
        return self.event.thread != other.event.thread and self.locks.excludes_thread(other.locks)


class Contested(NamedTuple):
    exact: list[Touch]
    vague: list[Touch]  # each access whose bytes are not all known, once for each object that it may reach


class Touches:
    """Loads and stores far outnumber calls, so each gets its touches only when they are asked for."""

    def __init__(self, graph: EventGraph) -> None:
        self._graph = graph
        self._tick = graph.timeline.tick.__getitem__
        self._extents = Extents()
        self.of_calls: list[Touch] = []
        self.at_target: dict[Operation, Touch] = {}
        self.vague_of_calls: list[Touch] = []
        self._wholes: dict[_Part, Extent] = {}  # of the dynamic windows that get operations at unknown addresses
        self._of_access: dict[Access, Touch | None] = {}
        self._releases: dict[tuple[int, int, Number], list[Release]] = {}
        for release in graph.events(Release):
            start = release.block.start
            self._releases.setdefault((release.rank, start.space, start.offset), []).append(release)
        messages = list(self._message_buffers())
        self._private = PrivateMemory(graph, messages)
        for operation in graph.events(Operation):
            if graph.completion.at_origin.get(operation) is not operation:
                self._add_origin_sides(operation)
            if graph.completion.at_target.get(operation) is not operation:
                self._add_target_side(operation)
        flags = {access.address.space for access in graph.events(Access) if access.is_atomic or access.is_poll}
        objects = self._private.reachable | flags
        if graph.events(SymmetricCall) and graph.has_shared_memory:  # a pointer may lead to any rank's copy
            objects |= {access.address.space for access in graph.events(Access)}
        self.accesses = [access for access in graph.events(Access) if access.address.space in objects]
        for call, buffer, is_write in messages:
            if buffer.memory.address and buffer.memory.address.space in objects:
                self._add_buffer(call, buffer, Side.PLAIN, is_write, graph.channels.end_of(call) or call)

    @cached_property
    def all(self) -> list[Touch]:
        """Those whose bytes are known, but none that is alone in private memory."""
        return [*self.of_calls, *self.of_accesses(self.accesses)]

    def of_accesses(self, accesses: Iterable[Access]) -> list[Touch]:
        known = self._of_access
        return [touch for each in accesses if (touch := known[each] if each in known else self._exact(each))]

    @cached_property
    def contested(self) -> Contested:
        """Without the loads and stores that are ordered with all that they could race with."""
        by_object: dict[int, list[_Plain]] = defaultdict(list)
        for access in self.accesses + self._graph.events(UnseenAccess):
            if not self._private.is_alone(access, access.address):
                by_object[access.address.space].append(access)
        rivals: dict[Hashable, list[Touch]] = defaultdict(list)
        for touch in (*self.of_calls, *self.vague_of_calls) if by_object else ():
            rivals[object_of(touch.extent)].append(touch)
        kept = [each for space, accesses in by_object.items() for each in self._beside(accesses, rivals[space])]
        for part in self._wholes:
            accesses = [each for space in self._attached[part] for each in by_object.get(space, ())]
            kept = list(dict.fromkeys((*kept, *self._beside(accesses, rivals[part])))) if accesses else kept
        exact = [*self.of_calls, *self.of_accesses(each for each in kept if isinstance(each, Access))]
        vague = [*self.vague_of_calls, *filter(None, map(self._vague, kept))]
        for part, whole in self._wholes.items():
            attached = (touch for touch in (*exact, *vague) if object_of(touch.extent) in self._attached[part])
            vague += [replace(touch, extent=whole, span=Span(None, None), stands_for=touch) for touch in attached]
        return Contested(exact, vague)

    def _beside(self, accesses: list[_Plain], rivals: list[Touch]) -> list[_Plain]:
        makers = {(access.rank, access.thread) for access in accesses}
        if len({rank for rank, _ in makers}) > 1 or len(makers) > _MOST_THREADS_TO_SIFT:
            return accesses
        rivals = [touch for touch in rivals if touch.side is not Side.PLAIN or touch.event.rank != accesses[0].rank]
        order = self._graph.matched_order
        lanes = order.by_lane(accesses).values() if rivals else ()
        return [access for lane in lanes for access in concurrent(lane, rivals, order)]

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
        sure_ends = graph.completion.sure_ends(operation, at_target=is_write)
        place, window_bytes = self._target_place(operation)
        may_write = writes_target(operation)
        is_known = (
            place and is_plain(place) and isinstance(operation.target_count, int) and operation.target_type.layout
        )
        for space, span in () if is_known and is_write == may_write else self._possible_targets(operation):
            if widest := self._extents.between(space, *span):
                self.vague_of_calls.append(
                    Touch(
                        operation,
                        "target",
                        Side.TARGET,
                        may_write,
                        widest,
                        locks,
                        operation,
                        ends,
                        gates,
                        span,
                        sure_ends,
                    )
                )
        if place is None:
            return
        sent = _size(operation.origin.count, operation.origin.datatype) if is_write else None
        extent = self._extents.of_items(place, operation.target_count, operation.target_type, sent)
        if extent is None:
            return
        if window_bytes is not None and (extent.low < window_bytes.start or extent.high > window_bytes.stop):
            return  # out of bounds, which is a fault of its own
        touch = Touch(
            operation, "target", Side.TARGET, is_write, extent, locks, operation, ends, gates, None, sure_ends
        )
        self.of_calls.append(touch)
        self.at_target[operation] = touch

    def _possible_targets(self, operation: Operation) -> Iterator[tuple[Hashable, Span]]:
        """The objects in which an operation may land, with the bytes."""
        graph, window, displacement = self._graph, operation.window, operation.displacement
        count, datatype = operation.target_count, operation.target_type
        if isinstance(displacement, Address) and displacement.space > NO_SPACE:
            yield displacement.space, _span(displacement.offset, count, datatype)
            return
        known = graph.target_rank(operation)
        ranks = (window.members or ()) if known is None and not isinstance(operation.target, int) else (known,)
        for rank in ranks if window.flavor is Flavor.DYNAMIC else ():
            # All that a rank attaches counts as one object, in which the touches of the real ones have stand-ins.
            if self._attached[part := (window.id, rank)] and (whole := self._extents.between(part, None, None)):
                self._wholes[part] = whole
                yield part, Span(None, None)
        for creation in filter(None, (graph.creation(window, rank) for rank in ranks)):
            if creation.memory and (base := creation.memory.address) and not isinstance(displacement, Address):
                offset = product(displacement, creation.disp_unit)
                yield base.space, _span(None if offset is None else base.offset + offset, count, datatype)

    @cached_property
    def _attached(self) -> dict[_Part, dict[int, None]]:
        """The objects that each rank attaches to each window."""
        objects: dict[_Part, dict[int, None]] = defaultdict(dict)
        for call in self._graph.events(Attach):
            if call.memory.address:
                objects[call.window.id, call.rank][call.memory.address.space] = None
        return objects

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

    def _exact(self, access: Access) -> Touch | None:
        touch = None
        is_alone = self._private.is_alone(access, access.address)
        if not is_alone and (extent := self._extents.of_bytes(access.address, access.size, access.repeats)):
            locks = self._graph.locks.held(access, None, by_loads=True)
            touch = Touch(access, "access", Side.PLAIN, access.is_store, extent, locks, access, (access,))
        self._of_access[access] = touch
        return touch

    def _vague(self, access: _Plain) -> Touch | None:
        offset, size = access.address.offset, access.size
        if isinstance(access, UnseenAccess):
            is_write, span = access.may_store, Span(None, None) if size is None else Span(offset, offset + size)
        elif isinstance(offset, int) and isinstance(size, int):
            return None
        else:
            spreads = [(count - 1) * stride for count, stride in access.repeats]
            low = offset + sum(min(spread, 0) for spread in spreads)
            is_write, span = access.is_store, Span(low, low + access.size + sum(map(abs, spreads)))
        if extent := self._extents.between(access.address.space, *span):
            locks = self._graph.locks.held(access, None, by_loads=True)
            return Touch(access, "access", Side.PLAIN, is_write, extent, locks, access, (access,), span=span)
        return None

    def _message_buffers(self) -> Iterator[tuple[Event, Buffer, bool]]:
        for message in self._graph.events(Send, Receive):
            if message.buffer and message.peer != PROC_NULL:
                yield message, message.buffer, isinstance(message, Receive)
        for call in self._graph.events(BufferUse):
            yield from ((call, buffer, False) for buffer in call.reads)
            yield from ((call, buffer, True) for buffer in call.writes)

    def _add_buffer(
        self, call: Event, buffer: Buffer, side: Side, is_write: bool, end: Event | None, most: int | None = None
    ) -> None:
        memory = buffer.memory
        if memory.address is None or memory.address.space == NO_SPACE or memory.expired or memory.flaw:
            return
        if self._private.is_alone(call, memory.address):
            return
        graph, address, others, sure_ends = self._graph, memory.address, [], None
        if isinstance(call, Operation):
            others, sure_ends = (
                graph.completion.origin_ends(call)[1:],
                graph.completion.sure_ends(call, at_target=False),
            )
        start = memory.block and memory.block.start
        if start and (releases := self._releases.get((call.rank, start.space, start.offset))):
            end = self._cut_short(call, end, releases)
            if sure_ends is not None and (death := self._cut_short(call, None, releases)):
                sure_ends.append(death)
        locks, ends = graph.locks.held(call, end, by_loads=True), (end, *others) if end else ()
        role = buffer.role
        # A call reads its send buffer on entry, when it knows no more than the event before it.
        gates = graph.timeline.previous(call) if side is Side.PLAIN and end is call and not is_write else ()
        begin = gates[0] if gates else call
        if extent := self._extents.of_items(place_of(address), buffer.count, buffer.datatype, most):
            self.of_calls.append(Touch(call, role, side, is_write, extent, locks, begin, ends, gates, None, sure_ends))
        if not (isinstance(address.offset, int) and isinstance(buffer.count, int) and buffer.datatype.layout):
            span = _span(address.offset, buffer.count, buffer.datatype)
            if widest := self._extents.between(address.space, *span):
                self.vague_of_calls.append(
                    Touch(call, role, side, is_write, widest, locks, begin, ends, gates, span, sure_ends)
                )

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
    return Span(start + layout.true_bounds[0], None) if count is None else Span(*layout.reach(start, count))
