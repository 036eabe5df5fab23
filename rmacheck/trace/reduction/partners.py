"""What a call owes to calls of other ranks, as numbers that can be added up over the job."""

from __future__ import annotations

from collections.abc import Hashable

from rmacheck.model.events import (
    Collective,
    Event,
    Pattern,
    Receive,
    Send,
    SetInfo,
    Sync,
    SyncKind,
    WindowCreate,
    WindowFree,
)
from rmacheck.model.handles import PROC_NULL, Assertion
from rmacheck.trace.reduction.arrays import digest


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


def meeting_place(event: Event, world_size: int) -> int:
    """The window or communicator of a blocking call in which all ranks may wait for each other, or else 0."""
    if isinstance(event, Sync) and _is_fence(event):
        return event.window.id if len(event.window.members or ()) == world_size else 0
    if isinstance(event, Collective) and event.pattern is Pattern.ALL_TO_ALL and event.request is None:
        return event.comm.id if len(event.comm.members or ()) == world_size else 0
    return 0


def waits_for_all(call: Event) -> bool:
    """For a call that has a meeting place."""
    if isinstance(call, Sync):
        return Assertion.NOPRECEDE not in (call.assertion or Assertion.NONE)
    return isinstance(call, Collective) and call.sources is None


def _is_fence(event: Event) -> bool:
    return isinstance(event, Sync) and event.kind is SyncKind.FENCE


def _message_debt(call: Send | Receive) -> int:
    if call.peer == PROC_NULL or (isinstance(call, Receive) and call.is_probe):
        return 0
    members = call.comm.members or ()
    peer = members[call.peer] if isinstance(call.peer, int) and 0 <= call.peer < len(members) else None
    if isinstance(call, Send):
        return digest((call.comm.id, call.rank, peer, call.tag))
    return -digest((call.comm.id, peer, call.rank, call.tag))


def _share(topic: Hashable, members: tuple[int, ...] | None, rank: int) -> int:
    """Each member takes over what the one before it owes."""
    before = members[members.index(rank) - 1] if members and rank in members else None
    return digest((topic, rank)) - digest((topic, before))
