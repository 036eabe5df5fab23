"""Cycles of waits, and which of them come from a partner that is missing."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

from rmacheck.graph.epochs import Epoch
from rmacheck.graph.order import Link
from rmacheck.graph.window_matching import Divergence, Unanswered, asserts
from rmacheck.model.events import Collective, Event, Operation, RequestDone, Sync, SyncKind, WindowEvent
from rmacheck.model.handles import Assertion
from rmacheck.model.run import Ending

if TYPE_CHECKING:
    from rmacheck.graph.event_graph import EventGraph

Stall: TypeAlias = dict[Event, list[Event]]  # each stuck call, with the stuck calls of those that it waits for


def find_stalls(graph: EventGraph) -> list[Stall]:
    """The cycles of waits that include an RMA call."""
    if graph.timeline.lane_count == 1 and not graph.matching.pairs:
        return []
    stalls = graph.certain_order.extended([*graph.channels.blocking, *_waits_for_locks(graph)]).stalls()
    return [stall for stall in stalls if any(map(is_rma_call, stall))]


def is_rma_call(event: Event) -> bool:
    return isinstance(event, WindowEvent) or (isinstance(event, Collective) and bool(event.purpose))


def _waits_for_locks(graph: EventGraph) -> Iterator[Link]:
    """In a job that hung, a rank that is stuck on a lock waits for those that hold it."""
    last_calls = {
        stream.rank: stream.events[-1]
        for stream in graph.run.streams
        if stream.ending is Ending.BLOCKED and stream.events
    }
    for target, epoch, rivals in graph.locks.rivalries() if last_calls else ():
        call, holder = last_calls.get(epoch.opener.rank), rivals[-1]
        if call and _needs_lock(graph, call, epoch, target) and holder.closer is None:
            holders_call = last_calls.get(holder.opener.rank)
            if not (holders_call and _needs_lock(graph, holders_call, holder, target)):
                yield Link([graph.locks.end(holder)], [call])


def _needs_lock(graph: EventGraph, call: Event, epoch: Epoch, target: int) -> bool:
    """Whether the call can be the one in which a library takes the epoch's lock."""
    if asserts(epoch.opener, Assertion.NOCHECK) or epoch.closer not in (None, call):
        return False
    if isinstance(call, RequestDone):
        return any(operation.request == call.request for operation in epoch.operations)
    if not isinstance(call, Sync | Operation) or call.window != epoch.opener.window:
        return False
    return graph.target_rank(call) in (None, target)


def has_crossed_collectives(stall: Stall) -> bool:
    """Whether all ranks are in collectives on windows of one group."""
    calls = [
        call
        for call in stall
        if isinstance(call, WindowEvent) and (not isinstance(call, Sync) or call.kind is SyncKind.FENCE)
    ]
    return len(calls) == len(stall) and len({frozenset(call.window.members or ()) for call in calls}) == 1


def final_divergences(graph: EventGraph) -> list[Divergence]:
    """The first divergence of each group. Later ones may follow from it."""
    firsts: dict[frozenset[int], Divergence] = {}
    for divergence in sorted(graph.matching.divergences, key=lambda each: _first_tick(graph, each)):
        firsts.setdefault(frozenset(divergence.calls), divergence)
    return list(firsts.values())


def _first_tick(graph: EventGraph, divergence: Divergence) -> int:
    return min(graph.timeline.tick[call] for calls in divergence.calls.values() for call in calls[divergence.index :])


def final_unanswered(graph: EventGraph) -> list[Unanswered]:
    """The starts and posts whose partners will not come, on windows whose epochs are otherwise in order."""
    unanswered = graph.matching.unanswered
    if not unanswered:
        return []
    breached = {
        breach.event.window.id
        for breach in graph.epochs.breaches
        if isinstance(breach.event, Sync) and breach.event.kind in _PSCW
    }
    stuck = {call for stall in graph.stalls for call in stall}
    waiting = {(item.call.window.id, item.call.rank, item.call.kind) for item in unanswered}

    def is_final(item: Unanswered) -> bool:
        call = item.call
        if graph.timeline.is_done_with(call.window, item.rank):
            return True
        opposite = SyncKind.POST if call.kind is SyncKind.START else SyncKind.START
        is_stuck = call in stuck or graph.epochs.of[call].closer in stuck
        return is_stuck and (call.window.id, item.rank, opposite) in waiting

    return [item for item in unanswered if item.call.window.id not in breached and is_final(item)]


_PSCW = (SyncKind.START, SyncKind.COMPLETE, SyncKind.POST, SyncKind.WAIT, SyncKind.TEST)
