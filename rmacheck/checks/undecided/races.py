"""Accesses of which it is not known whether they race."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.arguments.operands import SINGLE_ELEMENT, buffers_of, checked_operations
from rmacheck.checks.registry import Doubt, question, shared
from rmacheck.checks.undecided.wording import lacking, unknown
from rmacheck.checks.wording import variable_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.suspects import Want, find_suspects
from rmacheck.graph.touches import Side, Touch, certainly_writes
from rmacheck.model.coverage import BY_A_FLAG, TRACE_IT
from rmacheck.model.events import Access, Event, Operation, Sync, UnseenAccess, WindowCreate
from rmacheck.model.findings import Check
from rmacheck.model.handles import Flavor
from rmacheck.model.memory import NO_SPACE, Address

_REASONS = {
    Want.PARTNERS: f"only calls with unknown partners, or code that was not followed, may order it; {TRACE_IT}",
    Want.VALUES: BY_A_FLAG,
    Want.BRANCH: f"another rank's load meets it, behind a branch that may never be taken; {TRACE_IT}",
}


@question(Check.RACES, Operation, WindowCreate)
def ranks_whose_accesses_are_unseen(graph: EventGraph) -> Iterator[Doubt]:
    if not (reasons := {stream.rank: stream.unseen_accesses for stream in graph.run.streams if stream.unseen_accesses}):
        return
    for operation in {(each.site.location, each.site.written_at): each for each in checked_operations(graph)}.values():
        yield Doubt(operation, reasons.get(operation.rank) or next(iter(reasons.values())))
    for creation in graph.events(WindowCreate):
        if creation.window.flavor is Flavor.SHARED and creation.rank in reasons:
            yield Doubt(creation, reasons[creation.rank])


@question(Check.RACES, Operation)
def operations_that_may_be_met(graph: EventGraph) -> Iterator[Doubt]:
    return iter(_suspected(graph))


@question(Check.RACES, Access, UnseenAccess)
def shared_memory_that_may_be_met(graph: EventGraph) -> Iterator[Doubt]:
    doubts = _suspected(graph) if graph.has_shared_memory else ()
    return (doubt for doubt in doubts if not isinstance(doubt.at, Operation))


@shared
def _suspected(graph: EventGraph) -> list[Doubt]:
    """Operations stand for the loads and stores that they meet, and those with unknown bytes for the others."""
    doubts: dict[Event, Doubt] = {}
    for first, second, want in find_suspects(graph):
        vague = [each for each in (first, second) if each.span]
        calls = [each for each in (first, second) if isinstance(each.event, Operation)]
        vague_calls = [each for each in vague if each in calls]
        for touch in (first,) if want is Want.FLUSH else vague_calls or calls or vague[:1] or (second,):
            if touch.event in doubts:
                continue
            if want is Want.BYTES:
                unseen = [each for each in vague if isinstance(each.event, UnseenAccess)]
                reason = _unknown_bytes(unseen[0] if unseen else touch if touch.span else vague[0])
            else:
                reason = _unknown_flush(touch) if want is Want.FLUSH else _REASONS[want]
            doubts[touch.event] = Doubt(touch.event, reason)
    return list(doubts.values())


@question(Check.RACES, Operation)
def operations_that_cannot_be_placed(graph: EventGraph) -> Iterator[Doubt]:
    for operation in checked_operations(graph):
        if graph.origin_completion(operation) is operation and operation in graph.epochs.of:
            yield Doubt(operation, "the call that should complete it is missing; repair that fault first")
        for buffer in buffers_of(operation) if operation.origin.memory.address is None or operation.result else ():
            if buffer.memory and buffer.memory.address is None and not buffer.memory.flaw:
                yield Doubt(operation, lacking(f"the memory that {buffer.buffer_name} points to"))
        if operation.remote and operation.displacement is None and operation.target_count != 0:
            is_target_known = isinstance(operation.target, int)
            name = variable_name(operation, operation.remote.role, "its object")
            yield Doubt(
                operation,
                lacking(f"the target's copy of {name}")
                if is_target_known
                else unknown(operation, "target", operation.target),
            )
        if (creation := graph.creation(operation.window, graph.target_rank(operation))) and creation.memory:
            address = creation.memory.address
            if (address is None or address.space < 0) and not creation.memory.flaw:
                yield Doubt(operation, lacking("the memory that the window exposes"))


def _unknown_flush(touch: Touch) -> str:
    calls = (end for end in touch.ends if isinstance(end, Sync))
    title = next((call.site.title for call in calls), "flush")
    return f"it is not known whether the {title} that follows it has the same target; {TRACE_IT}"


def _unknown_bytes(touch: Touch) -> str:
    event = touch.event
    assert touch.span is not None
    if isinstance(event, UnseenAccess):
        return event.reason
    if isinstance(event, Access):
        value = event.size if isinstance(event.address.offset, int) else event.address
        return lacking(f"the place of {variable_name(event, 'access', 'a load or store')}", value)
    if isinstance(event, Operation) and touch.side is Side.TARGET:
        displacement = event.displacement
        address = displacement if isinstance(displacement, Address) and displacement.space > NO_SPACE else None
        for role, given, is_known in (
            ("target", event.target, address or isinstance(event.target, int)),
            ("target_disp", displacement, isinstance(address.offset if address else displacement, int)),
            ("target_count", event.target_count, isinstance(event.target_count, int)),
            ("datatype" if event.kind in SINGLE_ELEMENT else "target_type", None, event.target_type.layout),
            ("op", None, certainly_writes(event) == touch.is_write),
        ):
            if not is_known:
                return unknown(event, role, given)
        return lacking("the place of its data in the target's memory", touch.span.low)
    known = touch.span.high if isinstance(touch.span.low, int) else touch.span.low
    return lacking(f"the part of {variable_name(event, touch.role, 'the buffer')} that {event.site.title} uses", known)
