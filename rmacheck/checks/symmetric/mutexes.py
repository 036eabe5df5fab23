"""Locks in symmetric memory that are taken twice, released without being held, or never released."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.registry import Fault, note, rule, shared
from rmacheck.checks.wording import call_name, window_name
from rmacheck.graph.epochs import Breach, BreachKind
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Gap, SymmetricCall, Sync, SyncKind, UnseenCommunication
from rmacheck.model.handles import MUTEXES


@shared
def _seen_whole(graph: EventGraph) -> set[int]:
    """The ranks that cannot have taken or released a lock unseen."""
    gaps = (
        gap for gap in graph.events(Gap) if (SyncKind.LOCK.value in gap.calls) != (SyncKind.UNLOCK.value in gap.calls)
    )
    return set(graph.timeline.streams) - {each.rank for each in (*graph.events(UnseenCommunication), *gaps)}


def _breaches(graph: EventGraph, kind: BreachKind) -> Iterator[Breach]:
    return (each for each in graph.epochs.mutex_breaches if each.kind is kind and each.event.rank in _seen_whole(graph))


@rule("lock-not-held", SymmetricCall)
def releases_without_lock(graph: EventGraph) -> Iterator[Fault]:
    for breach in _breaches(graph, BreachKind.NO_LOCK):
        call, earlier = breach.event, breach.last_closer
        if earlier or not graph.run.is_fragment:
            yield Fault(
                at=call,
                message=f"{call.site.title} releases {window_name(call)}, which this rank does not hold",
                related=(note(earlier, "it was released here"),) if earlier else (),
                help=f"call {call_name(call, SyncKind.LOCK)} first, or remove this call",
            )


@rule("sync-conflict", SymmetricCall)
def locks_taken_twice(graph: EventGraph) -> Iterator[Fault]:
    for breach in _breaches(graph, BreachKind.OVERLAP):
        call, first = breach.event, breach.open_epochs[0].opener
        if isinstance(call, Sync) and not call.flag and call.thread == first.thread:
            yield Fault(
                at=call,
                message=f"{call.site.title} waits for {window_name(call)}, which this rank holds itself",
                related=(note(first, "it is taken here"),),
                help=f"call {call_name(call, SyncKind.UNLOCK)} in between",
            )


@rule("epoch-not-closed", SymmetricCall)
def locks_never_released(graph: EventGraph) -> Iterator[Fault]:
    """One that is got by trying may be kept for good, to choose one rank."""
    for epoch in graph.epochs.all:
        lock = epoch.opener
        is_kept = lock.window is MUTEXES and not (isinstance(epoch.closer, Sync) or epoch.is_doubtful or lock.flag)
        if is_kept and lock.rank in _seen_whole(graph) and graph.timeline.has_finished(lock.rank):
            yield Fault(
                at=lock,
                message=f"{window_name(lock)} is never released, so the next rank that asks for it waits for ever",
                help=f"call {call_name(lock, SyncKind.UNLOCK)} at the end of the critical section",
            )
