"""Put, Get, the atomics, and notifications."""

from __future__ import annotations

from rmacheck.api import building
from rmacheck.interpreter.mpi.arguments import WindowArguments
from rmacheck.interpreter.mpi.buffers import forget_buffer
from rmacheck.interpreter.mpi.handles import window_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.objects import Pending, Request
from rmacheck.interpreter.mpi.transfers import move_values, target_of
from rmacheck.model.events import NotifyInit, NotifyStart, OperationKind
from rmacheck.model.handles import ANY_SOURCE, ANY_TAG, PROC_NULL


@models(*(kind.name.capitalize() for kind in OperationKind))
def operate(call: Invocation) -> Outputs:
    if (win := window_of(call)) is None:
        return {}
    rank = call.rank
    request, is_used = (
        next(rank.mpi.request_ids) if call.takes("request") else None,
        False if call.ignores_result else None,
    )
    event = building.operation(WindowArguments(call), win.model, call.place, request, is_used)
    call.check(event, win.returns_errors)
    rank.emit(event)
    rank.world.has_operations = True
    buffers = (rank.heap.pointer(call.value(role)) for role in ("origin", "result", "compare") if call.takes(role))
    win.in_flight.setdefault(event.target, set()).update(at.block for at in buffers if at)
    fetched = event.origin if event.kind is OperationKind.GET else event.result
    if fetched is not None and event.target != PROC_NULL:
        forget_buffer(call, fetched)
    move_values(call, target_of(call, win, event), event)
    return {} if event.request is None else {"request": rank.mpi.add(Request(Pending(event.request)))}


@models("Notify_init")
def prepare_notification(call: Invocation) -> Outputs:
    if (win := window_of(call)) is None:
        return {}
    rank, count = call.rank, call.number("count")
    source, tag = call.number("source"), call.number("tag")
    source = ANY_SOURCE if source == call.constant("ANY_SOURCE") else source
    tag = ANY_TAG if tag == call.constant("ANY_TAG") else tag
    rank.emit(NotifyInit(**call.place, window=win.model, source=source, tag=tag))

    def start() -> Pending:
        pending, site = Pending(next(rank.mpi.request_ids)), rank.site("Start", call.site.spelling, call.site.texts)
        rank.emit(
            NotifyStart(
                rank=rank.index, site=site, window=win.model, source=source, tag=tag, count=count, request=pending.id
            )
        )
        return pending

    return {"request": rank.mpi.add(Request(None, start))}
