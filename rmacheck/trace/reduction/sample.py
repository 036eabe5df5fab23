"""Runs the reader over the few records of a rank that say what all its others mean."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from rmacheck.model.events import (
    Attach,
    Detach,
    Escape,
    Event,
    InvalidWindowUse,
    NotifyInit,
    Operation,
    SetInfo,
    Sync,
    ThreadSync,
    UnseenCommunication,
    WindowCreate,
    WindowEvent,
    WindowFree,
)
from rmacheck.model.handles import LockType
from rmacheck.model.location import Location
from rmacheck.model.memory import Address
from rmacheck.model.run import Stream
from rmacheck.trace.format import Kind, Layout, State
from rmacheck.trace.header import DamagedError
from rmacheck.trace.reader.communicators import World
from rmacheck.trace.reader.rank import RankReader, RankTrace
from rmacheck.trace.records import RecordFile
from rmacheck.trace.reduction.arrays import digest
from rmacheck.trace.reduction.table import IrreducibleError
from rmacheck.trace.symbols.resolver import Place, Use

_UNFOLLOWED = (Escape, UnseenCommunication, InvalidWindowUse, NotifyInit)


class _Nowhere(dict[Use, Place]):
    def __missing__(self, use: Use) -> Place:
        return Place((Location("", 0),), use.call, {})


class _LoneWorld(World):
    """Gives the same ids in each process, without seeing the other ranks."""

    def id_of(self, history: Hashable) -> int:
        return digest(history)


class Sample:
    def __init__(self, excerpt: RecordFile, calls: Sequence[Layout]) -> None:
        self.rank, self.world_size = excerpt.header.rank, excerpt.header.size
        self.events: list[Sequence[Event]] = []  # by record
        self.oddities: list[int] = []  # the positions of records whose effects the passes do not follow
        self.creations: list[WindowCreate] = []
        self.attachments: list[tuple[int, Attach | Detach]] = []  # with their positions
        self.hints: dict[int, set[tuple[str, str]]] = defaultdict(set)  # all info entries that a window ever has
        self._freed: set[int] = set()
        try:
            self._read(excerpt, calls)
        except (DamagedError, LookupError, ValueError, ArithmeticError) as error:
            raise IrreducibleError from error

    def pointer(self, address: Address) -> int:
        """Where an address, which may be one of a shared window, lies in the process."""
        assert isinstance(address.offset, int)
        for start, end, seen_at, _ in self._memory.mapped if address.space != self._memory.space else ():
            assert isinstance(seen_at.offset, int)
            if seen_at.space == address.space and 0 <= address.offset - seen_at.offset < end - start:
                return start + address.offset - seen_at.offset
        return address.offset

    def block_edges(self) -> Iterator[int]:
        """Where any block that MPI has allocated begins or ends."""
        for region in self._memory.mapped:
            yield from (region.start, region.end)

    def slack(self) -> list[tuple[int, int]]:
        return [(each.start, each.end) for each in self._memory.all_slack]

    def shared_memory(self) -> list[tuple[int, int]]:
        return [(each.start, each.end) for each in self._memory.mapped if each.address.space != self._memory.space]

    def _read(self, excerpt: RecordFile, calls: Sequence[Layout]) -> None:
        trace = RankTrace(Stream(self.rank), excerpt)
        reader = RankReader(trace, excerpt, _LoneWorld(self.world_size), calls, _Nowhere())
        self._memory, self.nobody = reader.memory, excerpt.constants()["PROC_NULL"]
        events = trace.stream.events
        for record in excerpt.records():
            first = len(events)
            reader.step(record)
            self.events.append(made := [event for event in events[first:] if type(event) is not ThreadSync])
            has_failed = record.kind == Kind.CALL and record.state == State.FAILED
            if has_failed or trace.raised or any(map(self._is_odd, made)):
                self.oddities.append(record.position)
            for event in made:
                self._note(event)
                if isinstance(event, Attach | Detach):
                    self.attachments.append((record.position, event))
        self.has_finalized = reader.finalize is not None

    def _is_odd(self, event: Event) -> bool:
        if isinstance(event, WindowEvent) and (event.window.id in self._freed or not event.window.members):
            return True
        if isinstance(event, Sync):
            return event.lock_type in (LockType.INVALID, LockType.OTHER_LIBRARY)
        return event.notifies if isinstance(event, Operation) else isinstance(event, _UNFOLLOWED)

    def _note(self, event: Event) -> None:
        if isinstance(event, WindowCreate | SetInfo):
            self.hints[event.window.id].update((event.info or {}).items())
        if isinstance(event, WindowCreate):
            self.creations.append(event)
        elif isinstance(event, WindowFree):
            self._freed.add(event.window.id)
