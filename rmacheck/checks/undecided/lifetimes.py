"""Windows, buffers and requests whose end was not seen."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.arguments.operands import buffers_of, checked_operations
from rmacheck.checks.registry import Doubt, question
from rmacheck.checks.undecided.wording import escaped, lacking, unfinished
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.coverage import TRACE_IT
from rmacheck.model.events import Drop, Escape, HandleLost, Operation, RequestDone, RequestDropped, WindowCreate
from rmacheck.model.findings import Check


@question(Check.LIFETIME, WindowCreate)
def windows_without_seen_end(graph: EventGraph) -> Iterator[Doubt]:
    escapes = {(escape.window.id, escape.rank): escape for escape in reversed(graph.events(Escape))}
    lost = {(loss.window.id, loss.rank) for loss in graph.events(HandleLost)}
    for creation in graph.events(WindowCreate):
        key = creation.window.id, creation.rank
        if graph.free(creation.window, creation.rank) is None and key not in lost:
            reason = escaped(escapes[key]) if key in escapes else unfinished(graph, creation, "free the window")
            if reason:
                yield Doubt(creation, reason)


@question(Check.LIFETIME, Operation)
def buffers_and_requests_without_seen_end(graph: EventGraph) -> Iterator[Doubt]:
    ends = {(end.rank, end.request): end for end in graph.events(RequestDone, RequestDropped)}
    for operation in checked_operations(graph):
        if operation.request is not None:
            end = ends.get((operation.rank, operation.request))
            if isinstance(end, RequestDropped) and end.how is Drop.ESCAPED:
                yield Doubt(operation, f"its request goes where it could not be followed; {TRACE_IT}")
            elif end is None and (reason := unfinished(graph, operation, "wait for the request")):
                yield Doubt(operation, reason)
        if (address := operation.origin.memory.address) is None or address.space < 0 or operation.result:
            for buffer in buffers_of(operation):
                memory = buffer.memory
                if memory and not memory.flaw and (memory.address is None or memory.address.space < 0):
                    yield Doubt(operation, lacking(f"the memory that {buffer.buffer_name} points to"))
