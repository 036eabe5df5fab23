"""What a call owes to calls of other ranks, as numbers that can be added up over the job."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Set
from typing import NamedTuple

from rmacheck.model.events import (
    Collective,
    Event,
    NotifyStart,
    Operation,
    Pattern,
    Receive,
    Send,
    SetInfo,
    Sync,
    SyncKind,
    WindowCreate,
    WindowEvent,
    WindowFree,
)
from rmacheck.model.handles import PROC_NULL, Assertion
from rmacheck.trace.reduction.arrays import digest


class Side(NamedTuple):
    """One end of a channel, on which the k-th call of a rank meets the k-th of its peer."""

    topic: Hashable
    rank: int
    peer: int | None  # None if it is not known
    gives: bool

    @property
    def opposite(self) -> Side:
        return Side(self.topic, -1 if self.peer is None else self.peer, self.rank, not self.gives)


def debt(event: Event) -> int:
    """The debts of calls that match add up to 0, modulo 2**64, and those of others do not."""
    if isinstance(event, Send | Receive):
        return _message_debt(event)
    if isinstance(event, Collective):
        return _share((event.comm.id, event.pattern.name), event.comm.members, event.rank)
    if isinstance(event, WindowCreate | WindowFree | SetInfo) or _is_fence(event):
        assert isinstance(event, WindowCreate | WindowFree | SetInfo | Sync)
        return _share((event.window.id, type(event).__name__), event.window.members, event.rank)
    if isinstance(event, Sync) and event.kind in (SyncKind.START, SyncKind.POST):
        window, peers = event.window.id, (None,) if event.group is None else event.group
        if event.kind is SyncKind.START:
            return sum(digest((window, event.rank, target)) for target in peers)
        return -sum(digest((window, origin, event.rank)) for origin in peers)
    return 0


def sides(event: Event) -> Iterator[Side]:
    """Those that the call is counted on. A loop may make its handles anew, so their members name them."""
    if isinstance(event, Send | Receive):
        if _message_debt(event):
            yield Side("message", event.rank, _peer(event), isinstance(event, Send))
    elif isinstance(event, Collective):
        yield from _ring(event.pattern.name, event.comm.members, event.rank)
    elif isinstance(event, WindowEvent) and debt(event):
        if isinstance(event, Sync) and not _is_fence(event):
            yield from (
                Side("epoch", event.rank, peer, event.kind is SyncKind.START) for peer in event.group or (None,)
            )
        else:
            yield from _ring(type(event).__name__, event.window.members, event.rank)
    elif isinstance(event, NotifyStart) or (isinstance(event, Operation) and event.notifies):
        yield Side("notification", event.rank, None, True)


def _ring(topic: str, members: tuple[int, ...] | None, rank: int) -> Iterator[Side]:
    if members and rank in members:
        index = members.index(rank)
        yield Side((topic, hash(members)), rank, members[(index + 1) % len(members)], True)
        yield Side((topic, hash(members)), rank, members[index - 1], False)


def meeting_place(event: Event, world_size: int) -> int:
    """The window or communicator of a blocking call in which all ranks may wait for each other, or else 0."""
    if isinstance(event, WindowCreate | WindowFree) or (isinstance(event, Sync) and _is_fence(event)):
        return event.window.id if len(event.window.members or ()) == world_size else 0
    if isinstance(event, Collective) and event.pattern is Pattern.ALL_TO_ALL and event.request is None:
        return event.comm.id if len(event.comm.members or ()) == world_size else 0
    return 0


def waits_for_all(call: Event, hints: Mapping[int, Set[tuple[str, str]]]) -> bool:
    """For a call that has a meeting place. `hints` are all that each window ever has."""
    if isinstance(call, WindowCreate | WindowFree):
        return ("no_locks", "true") not in hints[call.window.id]
    if isinstance(call, Sync):
        return Assertion.NOPRECEDE not in (call.assertion or Assertion.NONE)
    return isinstance(call, Collective) and call.sources is None


def _is_fence(event: Event) -> bool:
    return isinstance(event, Sync) and event.kind is SyncKind.FENCE


def _message_debt(call: Send | Receive) -> int:
    if call.peer == PROC_NULL or (isinstance(call, Receive) and call.is_probe):
        return 0
    # Where all ranks have met, no message is under way if each has received as many as it was sent.
    return digest((call.comm.id, _peer(call))) if isinstance(call, Send) else -digest((call.comm.id, call.rank))


def _peer(call: Send | Receive) -> int | None:
    members = call.comm.members or ()
    return members[call.peer] if isinstance(call.peer, int) and 0 <= call.peer < len(members) else None


def _share(topic: Hashable, members: tuple[int, ...] | None, rank: int) -> int:
    """Each member takes over what the one before it owes."""
    before = members[members.index(rank) - 1] if members and rank in members else None
    return digest((topic, rank)) - digest((topic, before))
