"""Accesses of which it is not known whether they race."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.arguments.operands import checked_operations
from rmacheck.checks.registry import Doubt, question
from rmacheck.checks.undecided.wording import lacking, unknown
from rmacheck.checks.wording import quoted, variable_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.suspects import Want, find_suspects
from rmacheck.graph.touches import Side, Touch
from rmacheck.model.coverage import TRACE_IT
from rmacheck.model.events import Access, Operation, UnseenAccess, WindowCreate
from rmacheck.model.findings import Check
from rmacheck.model.handles import Flavor

_REASONS = {
    Want.PARTNERS: f"only calls with unknown partners, or code that was not followed, may order it; {TRACE_IT}",
    Want.VALUES: "its accesses are ordered only by a flag or counter, whose values are not followed; "
    "make sure that each reader waits for the right value",
    Want.BRANCH: f"another rank's load meets it, behind a branch that may never be taken; {TRACE_IT}",
}


@question(Check.RACES)
def ranks_whose_accesses_are_unseen(graph: EventGraph) -> Iterator[Doubt]:
    if not (reasons := {stream.rank: stream.unseen_accesses for stream in graph.run.streams if stream.unseen_accesses}):
        return
    for operation in {id(each.site): each for each in checked_operations(graph)}.values():
        yield Doubt(operation, reasons.get(operation.rank) or next(iter(reasons.values())))
    for creation in graph.events(WindowCreate):
        if creation.window.flavor is Flavor.SHARED and creation.rank in reasons:
            yield Doubt(creation, reasons[creation.rank])


@question(Check.RACES)
def accesses_that_may_meet(graph: EventGraph) -> Iterator[Doubt]:
    for first, second, want in find_suspects(graph):
        vague = sorted(
            (each for each in (first, second) if each.span), key=lambda x: not isinstance(x.event, UnseenAccess)
        )
        reason = _unknown_bytes(vague[0]) if want is Want.BYTES else _REASONS[want]
        calls = [touch.event for touch in (*vague, first, second) if isinstance(touch.event, Operation)]
        yield Doubt(calls[0] if calls else (vague or [second])[0].event, reason)


@question(Check.RACES)
def operations_that_cannot_be_placed(graph: EventGraph) -> Iterator[Doubt]:
    for operation in checked_operations(graph):
        if graph.origin_completion(operation) is operation and operation in graph.epochs.of:
            yield Doubt(operation, "the call that should complete it is missing; repair that fault first")
        elif operation.origin.memory.address is None and not operation.origin.memory.flaw and not operation.result:
            yield Doubt(operation, lacking(f"the memory that {quoted(operation, 'origin', 'the origin')} points to"))
        elif (creation := graph.creation(operation.window, graph.target_rank(operation))) and creation.memory:
            address = creation.memory.address
            if not creation.memory.flaw and (address is None or address.space < 0):
                yield Doubt(operation, lacking("the memory that the window exposes"))


def _unknown_bytes(touch: Touch) -> str:
    event = touch.event
    assert touch.span is not None
    if isinstance(event, UnseenAccess):
        return event.reason
    if isinstance(event, Access):
        value = event.size if isinstance(event.address.offset, int) else event.address
        return lacking(f"the place of {variable_name(event, 'access', 'a load or store')}", value)
    if isinstance(event, Operation) and touch.side is Side.TARGET:
        for role, given in (
            ("target", event.target),
            ("target_disp", event.displacement),
            ("target_count", event.target_count),
        ):
            if not isinstance(given, int):
                return unknown(event, role, given)
        return lacking("the place of its data in the target's memory", touch.span.low)
    known = touch.span.high if isinstance(touch.span.low, int) else touch.span.low
    return lacking(f"the part of {variable_name(event, touch.role, 'the buffer')} that {event.site.title} uses", known)
