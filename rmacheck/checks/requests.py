"""Requests of operations that are never waited for."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import call_name, variable_name, without_request
from rmacheck.graph.completion import waits_for_requests
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import (
    Drop,
    Event,
    Finalize,
    Gap,
    Operation,
    RequestDone,
    RequestDropped,
)


@rule("request-leak", RequestDropped, Finalize)
def requests_never_waited_for(graph: EventGraph) -> Iterator[Fault]:
    pending: dict[int, dict[int, Operation]] = {rank: {} for rank in graph.timeline.streams}
    for event in graph.events(Operation, RequestDone, RequestDropped, Gap, Finalize):
        requests = pending[event.rank]
        if isinstance(event, Operation):
            if event.request is not None:
                requests[event.request] = event
        elif isinstance(event, RequestDone | RequestDropped):
            operation = requests.pop(event.request, None)
            if operation and isinstance(event, RequestDropped) and event.how is not Drop.ESCAPED:
                fate = "freed here, which MPI forbids" if event.how is Drop.FREED else "overwritten or lost here"
                yield _request_leak(operation, event, f"the request is {fate}")
        elif isinstance(event, Finalize):
            yield from (_request_leak(operation, event, "MPI is finalized here") for operation in requests.values())
        elif isinstance(event, Gap) and waits_for_requests(event):
            requests.clear()


def _request_leak(operation: Operation, end: Event, fate: str) -> Fault:
    request = variable_name(operation, "request", "")
    return Fault(
        at=operation,
        message=f"the request {request + ' ' if request else ''}of {operation.site.title} is never waited for",
        label="the request starts here",
        related=(note(end, fate),),
        help=f"call {call_name(operation, 'Wait')} on it, even after a flush or unlock, "
        f"or use {without_request(operation)}",
    )
