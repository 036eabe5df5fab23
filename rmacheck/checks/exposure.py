"""Epochs of different ranks or threads that must not be open on one target at once."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import call_at, call_name, target_name, window_name
from rmacheck.graph.epochs import LOCKS, Epoch
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Event, Operation, Sync, SyncKind


@rule("sync-conflict", Sync)
def locks_while_exposed(graph: EventGraph) -> Iterator[Fault]:
    for exposure in graph.epochs.all:
        post = exposure.opener
        if exposure.kind is not SyncKind.POST or exposure.is_doubtful:
            continue
        for series in graph.locks.on(post.window.id, post.rank):
            if epoch := graph.locks.overlapping(exposure, series, graph.order):
                lock = epoch.opener
                yield Fault(
                    at=lock,
                    message=f"rank {lock.rank} may lock {window_name(lock)} on rank {post.rank} "
                    f"while {post.site.title} exposes it",
                    label=f"rank {lock.rank} locks it here",
                    counterpart=post,
                    related=(note(post, f"rank {post.rank} exposes it here"),),
                    help=f"separate the phases with {call_name(lock, 'Barrier')}: unlock before the post, "
                    f"or lock after the {call_name(post, SyncKind.WAIT)} of rank {post.rank}",
                )


@rule("sync-conflict", Operation)
def epochs_between_fences(graph: EventGraph) -> Iterator[Fault]:
    """A lock or post needs a target that no rank reaches through the fences around it."""
    after_fence = _openers_after_fences(graph)
    for fences in graph.matching.collectives if after_fence else ():
        intruders = [opener for fence in fences for opener in after_fence.get(fence, ())]
        reached = _reached_targets(graph, [graph.epochs.of.get(fence) for fence in fences]) if intruders else {}
        for call in intruders:
            target = call.rank if call.kind is SyncKind.POST else graph.target_rank(call)
            operation = next(iter(reached.values()), None) if call.kind is SyncKind.LOCK_ALL else reached.get(target)
            if operation:
                yield Fault(
                    at=call,
                    message=f"rank {call.rank} calls {call.site.title} on {window_name(call)} between the same two "
                    f"fences in which rank {operation.rank} accesses {target_name(operation)}",
                    label="this epoch overlaps a fence epoch",
                    counterpart=operation,
                    related=(note(operation, f"rank {operation.rank} uses the fence epoch here"),),
                    help=f"move this epoch below the fence that completes {call_at(operation, call)}",
                )


def _openers_after_fences(graph: EventGraph) -> dict[Event, list[Sync]]:
    last_fence: dict[tuple[int, int], Sync] = {}
    openers: dict[Event, list[Sync]] = {}
    for call in graph.events(Sync):
        key, epoch = (call.rank, call.window.id), graph.epochs.of.get(call)
        if call.kind is SyncKind.FENCE:
            last_fence[key] = call
        elif call.kind in (*LOCKS, SyncKind.POST) and key in last_fence and epoch and not epoch.is_doubtful:
            openers.setdefault(last_fence[key], []).append(call)
    return openers


def _reached_targets(graph: EventGraph, epochs: list[Epoch | None]) -> dict[int | None, Operation]:
    operations = (operation for epoch in epochs if epoch and epoch.is_binding for operation in epoch.operations)
    return {target: operation for operation in operations if (target := graph.target_rank(operation)) is not None}


@rule("sync-conflict", Sync)
def epochs_of_rival_threads(graph: EventGraph) -> Iterator[Fault]:
    """Epochs that followed each other in this run, though nothing keeps their threads apart."""
    last: dict[tuple[object, ...], Epoch] = {}
    for epoch in graph.epochs.all:
        if (
            epoch.kind not in LOCKS
            or epoch.is_doubtful
            or (epoch.kind is SyncKind.LOCK and epoch.opener.target is None)
        ):
            continue
        lock = epoch.opener
        key = lock.rank, lock.window.id, lock.target
        earlier, last[key] = last.get(key), epoch
        if earlier is None or graph.happens_before(graph.locks.end(earlier), lock):
            continue
        one, other = (graph.locks.held(each.opener, each.closer, by_loads=False) for each in (earlier, epoch))
        if not one.excludes_thread(other):
            yield Fault(
                at=lock,
                message=f"two threads of rank {lock.rank} may hold the same lock of {window_name(lock)} at once",
                label=f"thread {lock.thread} locks here",
                counterpart=earlier.opener,
                related=(note(earlier.opener, f"thread {earlier.opener.thread} locks here"),),
                help="the threads of a rank share its epochs: lock once outside the threads, "
                "or put each epoch in a critical section",
            )
