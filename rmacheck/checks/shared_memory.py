"""Loads and stores on a shared window that are ordered, but not made visible to each other."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace

from rmacheck.checks.registry import Fault, note, rule, shared
from rmacheck.checks.wording import call_name, line_of, quoted
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.milestones import Milestones
from rmacheck.graph.races import find_races, is_over_before
from rmacheck.graph.touches import Side, Touch
from rmacheck.model.events import (
    Access,
    Escape,
    Event,
    Gap,
    Sync,
    SyncKind,
    ThreadSync,
    UnseenCommunication,
    WindowCreate,
    WindowFree,
)


@shared
def _plain_touches(graph: EventGraph) -> list[Touch]:
    """The loads and stores in spaces that several ranks load or store."""
    if not graph.has_shared_memory:
        return []
    plain = [touch for touch in graph.touches.all if touch.side is Side.PLAIN]
    ranks: dict[Hashable, set[int]] = {}
    for touch in plain:
        ranks.setdefault(touch.extent.space, set()).add(touch.event.rank)
    return [touch for touch in plain if len(ranks[touch.extent.space]) > 1]


def _memory_syncs(graph: EventGraph) -> list[Event]:
    calls = graph.events(Sync, WindowCreate, WindowFree, ThreadSync, Escape, UnseenCommunication)
    gaps = [gap for gap in graph.events(Gap) if any(kind.value in gap.calls for kind in SyncKind)]
    return [*calls, *gaps, *(access for access in graph.events(Access) if access.is_atomic)]


def _sync_name(graph: EventGraph) -> str:
    return call_name(graph.events(WindowCreate)[0], SyncKind.SYNC)


@rule("missing-win-sync", WindowCreate)
def stores_not_made_visible(graph: EventGraph) -> Iterator[Fault]:
    """The races that appear if a store lasts until the next synchronization, and any access begins at the last."""
    touches = [touch for touch in _plain_touches(graph) if not touch.is_poll]
    if not touches:
        return
    order, syncs = graph.order, _memory_syncs(graph)
    releases = Milestones(graph.timeline, syncs)
    # A poll's loop is judged on its own.
    acquisitions = Milestones(graph.timeline, [*syncs, *(access for access in graph.events(Access) if access.is_poll)])
    originals: dict[Touch, Touch] = {}
    for touch in touches:
        end = releases.after(touch.ends[0]) or graph.timeline.end_of_thread(touch.event)
        start = acquisitions.before(touch.event) or touch.event
        originals[replace(touch, start=start, gates=(), ends=(end,) if touch.is_write else touch.ends)] = touch

    def publishes(store: Touch, other: Touch) -> bool:
        are_atomic = store.is_atomic and other.is_atomic
        is_between_ranks = store.event.rank != other.event.rank and not are_atomic
        return is_between_ranks and store.is_write and is_over_before(originals[store], originals[other], order)

    reported: set[Hashable] = set()
    for first, second, _ in find_races(originals, order, lambda one, two: publishes(one, two) or publishes(two, one)):
        store, access = (first, second) if publishes(first, second) else (second, first)
        cause = store.ends[0].site.location, access.start.site.location
        if cause not in reported:
            reported.add(cause)
            yield _invisible_store(graph, store, access)


def _invisible_store(graph: EventGraph, store: Touch, access: Touch) -> Fault:
    writer, reader, sync = store.event, access.event, _sync_name(graph)
    after = f"on rank {writer.rank} after {line_of(writer, reader)}, before the barrier or message"
    before = f"on rank {reader.rank} before {line_of(reader, reader)}, after the barrier or message"
    places = [before]
    if not graph.happens_before(store.ends[0], reader):
        places = [after] if graph.happens_before(writer, access.start) else [after, before]
    return Fault(
        at=reader,
        message=f"rank {reader.rank} {'overwrites' if access.is_write else 'reads'} "
        f"{quoted(reader, access.role, 'shared window memory')}, which rank {writer.rank} has stored, "
        "with no memory synchronization between them",
        label=f"rank {reader.rank} may not see the store yet",
        counterpart=writer,
        related=(note(writer, f"rank {writer.rank} stores it here"),),
        help=f"inside an epoch of {call_name(graph.events(WindowCreate)[0], SyncKind.LOCK_ALL)}, "
        f"call {sync} {', and '.join(places)}",
    )


@rule("missing-win-sync", WindowCreate)
def polls_without_sync(graph: EventGraph) -> Iterator[Fault]:
    polls = [touch for touch in _plain_touches(graph) if touch.is_poll and not touch.is_atomic]
    syncs = Milestones(graph.timeline, _memory_syncs(graph) if polls else ())
    last: dict[Hashable, Event] = {}
    for touch in polls:
        poll = touch.event
        key = poll.rank, poll.thread, poll.site.location, touch.extent
        earlier, last[key] = last.get(key), poll
        if earlier and syncs.before(earlier) is syncs.before(poll):
            yield Fault(
                at=poll,
                message=f"{quoted(poll, 'access', 'shared window memory')} is polled in a loop "
                "that has no memory synchronization",
                label="this load may never see the new value",
                help=f"call {_sync_name(graph)} inside the loop",
            )
