"""Accesses that are in flight at once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

from rmacheck.checks.elements import elements_at
from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import (
    actor,
    byte_range,
    call_at,
    call_name,
    line_of,
    object_name,
    quoted,
    variable_name,
    window_name,
)
from rmacheck.graph.conflicts import clash
from rmacheck.graph.epochs import Epoch
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.places import place_of
from rmacheck.graph.races import Race
from rmacheck.graph.stalls import final_unanswered
from rmacheck.graph.touches import Side, Touch
from rmacheck.model.events import Access, Event, Operation, SymmetricCall, Sync, SyncKind, WindowCreate
from rmacheck.model.findings import ALSO
from rmacheck.model.memory import Address, Buffer

_MOST_FURTHER_PLACES = 4
_ALIKE = (
    ", or give both the same basic type and operation on the same elements",
    ", or give both the same type, and contexts of the same team",
)


@rule("origin-race", Operation)
def buffers_touched_early(graph: EventGraph) -> Iterator[Fault]:
    for race, *further in _by_cause(graph, filter(_is_at_origin, graph.races)):
        pending, touch, _ = race
        operation = pending.event
        assert isinstance(operation, Operation)
        buffer = variable_name(touch.event, touch.role, variable_name(operation, pending.role, "a buffer"))
        by = f" by {touch.event.site.title}" if not isinstance(touch.event, Access) else ""
        is_same_call = not isinstance(touch.event, Access) and touch.event.site.location == operation.site.location
        when = "in an earlier pass" if touch.event.thread == operation.thread else "on another thread"
        same = f"the same call {when}" if is_same_call else ""
        fault = Fault(
            at=touch.event,
            message=f"{buffer} is {'written' if touch.is_write else 'read'}{by} while "
            f"{same or call_at(operation, touch.event)} may still be {'filling' if pending.is_write else 'reading'} it",
            label=f"{actor(touch.event, operation)} {_verb(touch)} it here",
            counterpart=operation,
            related=(note(operation, f"{actor(operation, touch.event)} starts the {operation.site.title} here"),),
            help=_missing_completion(operation, touch.event),
            alternative=", or use a buffer of its own for each operation" if touch.is_write else "",
        )
        yield _with_further(fault, race, further)


@rule("window-race", Operation, WindowCreate, SymmetricCall)
def unordered_window_accesses(graph: EventGraph) -> Iterator[Fault]:
    unpaired = _unpaired_epochs(graph)
    for race, *further in _by_cause(graph, (race for race in graph.races if not _is_at_origin(race))):
        other, touch, _ = race
        if any(graph.epochs.of.get(each.event) in unpaired for each in (other, touch)):
            continue
        place = _window_bytes(graph, race)
        if other.event is touch.event:
            yield _onto_itself(
                touch if other.side is Side.TARGET else other,
                place,
                other.extent is touch.extent and not (other.is_atomic or touch.is_atomic),
            )
            continue
        reason = clash(graph, other, touch) if _are_atomic_operations(race) else None
        ours, theirs = _name(touch, other), _name(other, touch)
        if ours == theirs:
            theirs = f"its earlier {other.event.site.title}"
        them = "it" if place.startswith("byte ") else "them"
        if reason:
            message = f"{ours} and {theirs} reach {place} at once, but {reason}"
        else:
            message = f"{ours} {_verb(touch)} {place} while {theirs} may be {_gerund(other)} {them}"
        fault = Fault(
            at=touch.event,
            message=message,
            label=f"{actor(touch.event, other.event)} {_verb(touch)} {them} here",
            counterpart=other.event,
            related=(note(other.event, f"{actor(other.event, touch.event)} {_verb(other)} {place}"),),
            help=_missing_order(graph, other.event, touch.event),
            alternative=_ALIKE[_means(other.event) != ""] if reason else "",
            detail=place.partition(" on rank")[0],
        )
        yield _with_further(fault, race, further)


def _onto_itself(buffer: Touch, place: str, is_same: bool) -> Fault:
    call, name = buffer.event, variable_name(buffer.event, buffer.role, "its buffer")
    return Fault(
        at=call,
        message=f"{call.site.title} has {place} both as its target and as {name}",
        label="the data overlaps itself",
        is_warning=is_same,  # a copy onto the very same bytes changes nothing, if the library accepts it
        help="pass a buffer that lies outside these bytes, or skip the call where the target is the rank itself",
    )


def _unpaired_epochs(graph: EventGraph) -> set[Epoch]:
    """The access epochs that lack order because a partner is missing, which has its own rule."""
    unanswered: dict[int, list[Sync]] = defaultdict(list)
    for item in final_unanswered(graph):
        unanswered[item.call.window.id].append(item.call)

    def is_over_before_all(epoch: Epoch) -> bool:
        calls = unanswered[epoch.opener.window.id]
        posts = graph.matching.partners.get(epoch.opener, {}).values()
        return not any(
            graph.certain_order.precedes(call, own) or call is own for call in calls for own in (epoch.opener, *posts)
        )

    starts = (epoch for epoch in graph.epochs.all if epoch.kind is SyncKind.START) if unanswered else ()
    return {epoch for epoch in starts if not is_over_before_all(epoch)}


def _is_at_origin(race: Race) -> bool:
    return race.first.event.rank == race.second.event.rank and Side.TARGET not in (race.first.side, race.second.side)


def _are_atomic_operations(race: Race) -> bool:
    return all(touch.side is Side.TARGET and touch.is_atomic for touch in (race.first, race.second))


def _by_cause(graph: EventGraph, races: Iterable[Race]) -> Iterator[list[Race]]:
    """Put the touch to report second in each race, and gather those that one repair ends.

    These are the loads and stores that meet one operation, and the earlier operations that one operation meets.
    """
    causes: dict[Hashable, list[Race]] = {}
    for race in races:
        first, second = sorted((race.first, race.second), key=lambda touch: _report_order(graph, race, touch))
        is_plain = second.side is Side.PLAIN
        cause = is_plain, first.event is second.event, (first if is_plain else second).event.site.stack
        causes.setdefault(cause, []).append(Race(first, second, race.bytes))
    for same in causes.values():
        yield sorted(
            same,
            key=lambda race: (not _is_certain(race), race.second.event.site.location, race.first.event.site.location),
        )


def _is_certain(race: Race) -> bool:
    return race.first.is_certain and race.second.is_certain


def _report_order(graph: EventGraph, race: Race, touch: Touch) -> tuple[object, ...]:
    other = race.second if touch is race.first else race.first
    is_later = graph.happens_before(other.event, touch.event)
    return touch.side is Side.PLAIN, is_later, not touch.is_write, touch.event.site.location, touch.event.rank


def _with_further(fault: Fault, race: Race, further: list[Race]) -> Fault:
    touches = {touch.event.site.location: touch for each in further for touch in (each.first, each.second)}
    for named in (race.first, race.second):
        touches.pop(named.event.site.location, None)
    notes = [note(touch.event, f"{ALSO}{'written' if touch.is_write else 'read'} here") for touch in touches.values()]
    return replace(
        fault,
        related=(*fault.related, *notes[:_MOST_FURTHER_PLACES]),
        is_warning=not _is_certain(race),
        other_ranks=tuple(touch.event.rank for each in further for touch in (each.first, each.second)),
        spans_ranks=race.first.event.rank != race.second.event.rank,
    )


def _verb(touch: Touch) -> str:
    if touch.side is Side.TARGET and touch.is_atomic and touch.is_write:
        return "updates"
    return "writes" if touch.is_write else "reads"


def _gerund(touch: Touch) -> str:
    return _verb(touch).removesuffix("s").removesuffix("e") + "ing"


def _name(touch: Touch, other: Touch) -> str:
    event, who = touch.event, actor(touch.event, other.event)
    if isinstance(event, Access):
        text = quoted(event, touch.role, "")
        return f"{who}'s {'store' if touch.is_write else 'load'}" + (
            f" {'to' if touch.is_write else 'of'} {text}" if text else ""
        )
    return f"{who}'s {event.site.title}"


def _window_bytes(graph: EventGraph, race: Race) -> str:
    """Such as "bytes 0-7 of `win` on rank 1"."""
    touch = race.first if race.first.side is Side.TARGET else race.second
    operation = touch.event if touch.side is Side.TARGET and isinstance(touch.event, Operation) else None
    if operation and operation.remote:
        return _symmetric_bytes(graph, operation, operation.remote, race.bytes)
    creations = (
        [graph.creation(operation.window, graph.target_rank(operation))] if operation else graph.events(WindowCreate)
    )
    for creation in reversed(creations):
        if creation and creation.memory and creation.memory.address:
            space, base = place_of(creation.memory.address)
            first, last = race.bytes.start - base, race.bytes.stop - 1 - base
            if (
                space == touch.extent.space
                and first >= 0
                and not (isinstance(creation.size, int) and first >= creation.size)
            ):
                place = f"{byte_range(first, last)} of {window_name(operation or creation)} on rank {creation.rank}"
                return place + elements_at(creation, first, last)
    if operation is None:
        return "bytes of symmetric memory" if graph.events(SymmetricCall) else "bytes of a shared window"
    target = graph.target_rank(operation)
    return f"bytes of {window_name(operation)}" + ("" if target is None else f" on rank {target}")


def _symmetric_bytes(graph: EventGraph, operation: Operation, remote: Buffer, shared: range) -> str:
    own, there, block = remote.memory.address, operation.displacement, remote.memory.block
    place = f"{object_name(operation, remote)} on rank {graph.target_rank(operation)}"
    if not (own and block and block.size and isinstance(there, Address) and isinstance(there.offset, int)):
        return f"bytes of {place}"
    first = shared.start - there.offset + (own.offset - block.start.offset)
    return f"{byte_range(first, first + len(shared) - 1)} of {place}" if isinstance(first, int) else f"bytes of {place}"


def _missing_completion(operation: Operation, event: Event) -> str:
    if event.thread != operation.thread:
        return f"complete the {operation.site.title}, and only then let the other thread go on"
    return f"{call_at(operation, event)} must be complete before {line_of(event, event)} runs{_means(operation)}"


def _means(*events: Event) -> str:
    """A program on symmetric memory has no epochs to choose from."""
    call = next((each for each in events if isinstance(each, Operation) and each.remote), None)
    if call is None:
        return ""
    return f"; {call_name(call, SyncKind.FLUSH_ALL)} completes, and {call_name(call, 'Barrier')} also orders all ranks"


def _missing_order(graph: EventGraph, rival: Event, event: Event) -> str:
    if rival.rank == event.rank and rival.thread != event.thread:
        return "one must be complete before the other thread begins its own, and nothing orders the threads"
    if isinstance(rival, Operation) and graph.happens_before(rival, event):
        return (
            f"{call_at(rival, event)} must be complete at its target before {line_of(event, event)} runs{_means(rival)}"
        )
    return f"one must be complete before the other begins, and nothing orders them{_means(rival, event)}"
