"""Code that works only where a window's public and private copies are one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace

from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import call_name, variable_name, window_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.milestones import Milestones
from rmacheck.graph.races import find_races, is_over_before
from rmacheck.graph.touches import Side, Touch
from rmacheck.model.events import Attach, Escape, Operation, Sync, SyncKind, WindowCreate, WindowEvent, WindowQuery
from rmacheck.model.handles import Flavor
from rmacheck.model.synchronization import Does, calls_that

_PUBLISHING, _REFRESHING = calls_that(Does.PUBLISH), calls_that(Does.REFRESH)


@rule("separate-model", Operation)
def reliance_on_one_copy(graph: EventGraph) -> Iterator[Fault]:
    if any(query.asks_for_model for query in graph.events(WindowQuery)):
        return
    remote: dict[WindowCreate, list[Touch]] = defaultdict(list)
    for operation, touch in graph.touches.at_target.items():
        creation = graph.creation(operation.window, graph.target_rank(operation))
        if creation and creation.window.flavor is not Flavor.SHARED and not creation.is_unified:
            remote[creation].append(touch)
    calls: dict[Hashable, list[WindowEvent]] = defaultdict(list)
    for call in graph.events(Sync, WindowCreate, Attach, Escape):
        calls[call.window.id, call.rank].append(call)
    for creation, operations in remote.items():
        owned = graph.touches.local_during(creation)
        yield from _copies_out_of_step(graph, calls[creation.window.id, creation.rank], owned, operations)
        yield from _polls(graph, creation, owned, operations)
        yield from _stores_beside_writes(graph, creation, owned, operations)


def _owner_first(one: Touch, other: Touch) -> tuple[Touch, Touch]:
    return (other, one) if one.side is Side.TARGET else (one, other)


def _is_mixed(one: Touch, other: Touch) -> bool:
    return (one.side is Side.TARGET) != (other.side is Side.TARGET) and one.event is not other.event


def _copies_out_of_step(
    graph: EventGraph, calls: list[WindowEvent], owned: list[Touch], operations: list[Touch]
) -> Iterator[Fault]:
    """The races that appear if a store lasts until it is published, and any access begins at the last refresh."""
    publications, refreshes = (
        Milestones(graph.timeline, (call for call in calls if not isinstance(call, Sync) or call.kind in kinds))
        for kinds in (_PUBLISHING, _REFRESHING)
    )
    originals: dict[Touch, Touch] = {}
    for touch in owned:
        if not touch.is_poll:
            ends = [end for own in touch.ends if (end := publications.after(own))] if touch.is_write else touch.ends
            originals[replace(touch, start=refreshes.before(touch.event) or touch.event, ends=ends)] = touch

    def is_stale(own: Touch, operation: Touch) -> bool:
        is_refreshed = own.start in operation.ends
        return operation.is_write and not is_refreshed and is_over_before(operation, originals[own], graph.order)

    def is_out_of_step(one: Touch, other: Touch) -> bool:
        if not _is_mixed(one, other):
            return False
        own, operation = _owner_first(one, other)
        return is_stale(own, operation) or (own.is_write and is_over_before(originals[own], operation, graph.order))

    for first, second, _ in find_races([*originals, *operations], graph.order, is_out_of_step):
        own, operation = _owner_first(first, second)
        sync, title = call_name(operation.event, SyncKind.SYNC), operation.event.site.title
        if is_stale(own, operation):
            problem = f"without refreshing its view after the {title} of rank {operation.event.rank}"
            yield _fault(
                own, operation, problem, f"lock the rank's own window around this access, or call {sync} before it"
            )
        else:
            problem = f"without publishing that before the {title} of rank {operation.event.rank}"
            yield _fault(
                own, operation, problem, f"lock the rank's own window around this store, or call {sync} after it"
            )


def _polls(graph: EventGraph, creation: WindowCreate, owned: list[Touch], operations: list[Touch]) -> Iterator[Fault]:
    if polls := [touch for touch in owned if touch.is_poll]:
        for first, second, _ in find_races([*polls, *operations], graph.unflagged_order, _is_mixed):
            poll, operation = _owner_first(first, second)
            fetch = f"{call_name(creation, 'Fetch_and_op')} and {creation.site.spelling.constant('NO_OP')}"
            yield _fault(
                poll,
                operation,
                f"in a loop that polls for the {operation.event.site.title} of rank {operation.event.rank}",
                f"poll with {fetch}, and write the flag with {call_name(creation, 'Accumulate')}",
            )


def _stores_beside_writes(
    graph: EventGraph, creation: WindowCreate, owned: list[Touch], operations: list[Touch]
) -> Iterator[Fault]:
    whole = graph.touches.part_of(creation)
    if whole is None:
        return
    originals = {replace(touch, extent=whole): touch for touch in owned if touch.is_write and touch.extent.meet(whole)}

    def are_beside(one: Touch, other: Touch) -> bool:
        store, write = _owner_first(one, other)
        return _is_mixed(one, other) and not originals[store].extent.meet(write.extent)

    writes = [touch for touch in operations if touch.is_write] if originals else []
    for first, second, _ in find_races([*originals, *writes], graph.order, are_beside):
        store, write = _owner_first(first, second)
        problem = f"while the {write.event.site.title} of rank {write.event.rank} may be writing other bytes of it"
        yield _fault(store, write, problem, "make the store in another epoch than the operation, or use two windows")


def _fault(own: Touch, operation: Touch, problem: str, repair: str) -> Fault:
    event, verb = own.event, "writes" if own.is_write else "reads"
    memory = variable_name(event, own.role, "memory")
    return Fault(
        at=event,
        message=f"rank {event.rank} {verb} {memory} in {window_name(operation.event)} {problem}",
        label="this relies on the unified memory model",
        counterpart=operation.event,
        related=(note(operation.event, f"rank {operation.event.rank} accesses the window here"),),
        help=repair,
    )
