"""Put, Get, the atomics, and foMPI's notifications."""

from __future__ import annotations

from rmacheck.api import constants
from rmacheck.interpreter.mpi.buffers import address_of, buffer_of, forget_buffer
from rmacheck.interpreter.mpi.handles import type_of, window_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.objects import Pending, Request, UserOp, Win
from rmacheck.interpreter.mpi.transfers import move_values
from rmacheck.interpreter.values import Nulled, Pointer
from rmacheck.model.events import NotifyInit, NotifyStart, Operation, OperationKind
from rmacheck.model.handles import ANY_SOURCE, ANY_TAG, PROC_NULL, Flavor, Op
from rmacheck.model.memory import NO_SPACE, Address, Buffer
from rmacheck.model.numbers import Number

_MPI_OPS = {handle: Op["NULL" if name == "OP_NULL" else name] for name, handle in constants.HANDLES["OP"].items()}


@models(*(kind.name.capitalize() for kind in OperationKind))
def operate(call: Invocation) -> Outputs:
    if (win := window_of(call)) is None:
        return {}
    rank, kind = call.rank, OperationKind[call.spec.base.upper()]
    is_single = call.takes("datatype")

    def buffer(role: str) -> Buffer | None:
        if not call.takes(role):
            return None
        if is_single:
            return buffer_of(call, role, 1, "datatype")
        return buffer_of(call, role, call.number(f"{role}_count"), f"{role}_type")

    origin = buffer("origin")
    assert origin is not None
    event = Operation(
        **call.place,
        window=win.model,
        kind=kind,
        target=call.target(),
        displacement=_displacement(call, win),
        target_count=1 if is_single else call.number("target_count"),
        target_type=type_of(call, call.value("datatype" if is_single else "target_type")),
        origin=origin,
        result=buffer("result"),
        compare=buffer("compare"),
        op=_op(call) if call.takes("op") else None,
        request=next(rank.mpi.request_ids) if call.takes("request") else None,
        notifies=call.takes("tag"),
        tag=call.number("tag") if call.takes("tag") else None,
        bitwise_on_double=call.is_fompi,
        is_used=False if call.ignores_result else None,
    )
    call.check(event, win.returns_errors)
    rank.emit(event)
    rank.world.has_operations = True
    buffers = (rank.heap.pointer(call.value(role)) for role in ("origin", "result", "compare") if call.takes(role))
    win.in_flight.setdefault(event.target, set()).update(at.block for at in buffers if at)
    fetched = origin if kind is OperationKind.GET else event.result
    if fetched is not None and event.target != PROC_NULL:
        forget_buffer(call, fetched)
    move_values(call, win, event)
    return {} if event.request is None else {"request": rank.mpi.add(Request(Pending(event.request)))}


def _displacement(call: Invocation, win: Win) -> Number | Address | None:
    if win.model.flavor is not Flavor.DYNAMIC:
        return call.number("target_disp")
    value = call.value("target_disp")
    if isinstance(value, Pointer):
        return address_of(value)
    return Address(NO_SPACE, value) if isinstance(value, int) else None


def _op(call: Invocation) -> Op | None:
    handle = call.value("op")
    is_users = call.rank.mpi.find(handle, UserOp) is not None
    if not isinstance(handle, int):
        return None
    if not call.is_fompi:
        return Op.USER if is_users else Op.NULL if isinstance(handle, Nulled) else _MPI_OPS.get(handle)
    if is_users or handle in _MPI_OPS:
        return Op.OTHER_LIBRARY
    return Op(handle) if 0 <= handle <= Op.NO_OP.value else None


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
