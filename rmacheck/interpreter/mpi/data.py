"""Packing, file access and local reductions."""

from __future__ import annotations

from rmacheck.api.calls import CALLS
from rmacheck.api.data_calls import buffers_used
from rmacheck.api.signature import Kind
from rmacheck.interpreter.mpi.buffers import buffer_of, forget_buffer
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.objects import Pending, Request
from rmacheck.model.events import BufferUse, UnseenCommunication


@models(*(spec.name for spec in CALLS.values() if spec.kind is Kind.DATA))
def move_data(call: Invocation) -> Outputs:
    rank, count = call.rank, call.number("count")
    position = call.number("position") if call.takes("position") else None
    reads, writes = buffers_used(call.spec, lambda role: buffer_of(call, role, count, "datatype"), position)
    for buffer in writes:
        if buffer.role != "packed":
            forget_buffer(call, buffer)
        elif (at := rank.heap.pointer(call.value("packed"))) is not None:
            rank.heap.forget(at, spare_references=True)
    outputs: Outputs = {}
    if rank.summary is not None and (rank.summary.guard is not None or call.takes("request")):
        for buffers, may_store in ((reads, False), (writes, True)):
            pointers = [call.value(buffer.role) for buffer in buffers]
            rank.access_unseen(pointers, f"{call.site.title} may or may not be called", may_store=may_store)
    else:
        request = next(rank.mpi.request_ids) if call.takes("request") else None
        rank.emit(BufferUse(**call.place, reads=reads, writes=writes, request=request))
        outputs = {} if request is None else {"request": rank.mpi.add(Request(Pending(request)))}
    packed = next((each for each in (*reads, *writes) if each.role == "packed"), None)
    if packed and packed.count is not None and position is not None and not call.takes("datarep"):
        outputs["position"] = position + packed.count
    if call.takes("file") and ("_all" in call.spec.name or "_ordered" in call.spec.name):
        rank.emit(UnseenCommunication(**call.place))  # a collective access may wait for the other ranks
    return outputs
