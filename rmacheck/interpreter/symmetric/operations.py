"""Puts, gets and atomics on symmetric memory, with the values that they move."""

from __future__ import annotations

from rmacheck.api.acts import SIGNAL_OPS, Act
from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.mpi.buffers import forget_buffer
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.transfers import move_values
from rmacheck.interpreter.symmetric.arguments import SymmetricArguments
from rmacheck.interpreter.symmetric.memory import share, twin_of
from rmacheck.interpreter.symmetric.teams import context_of
from rmacheck.interpreter.values import UNINITIALIZED, Pointer, Value
from rmacheck.model.events import Operation, OperationKind
from rmacheck.model.handles import Op
from rmacheck.model.ranks import world_rank


@models(Act.OPERATE)
def operate(call: Invocation) -> Outputs:
    rank = call.rank
    outputs: Outputs = {}
    rank.world.has_operations = True
    for event in SymmetricArguments(call).emit():
        if not (isinstance(event, Operation) and event.remote):
            continue
        own, owner = rank.heap.pointer(call.value(event.remote.role)), world_rank(event.window.members, event.target)
        if own:
            share(rank, own.block, is_written=event.kind is not OperationKind.GET and event.op is not Op.NO_OP)
        there = twin_of(rank, own, owner) if own and owner is not None else None
        for buffer in (event.origin, event.result) if event.request is None else ():
            if buffer and call.takes(buffer.role) and (at := rank.heap.pointer(call.value(buffer.role))):
                context_of(call).in_flight.setdefault(event.target, set()).add(at.block)
        fetched = event.origin if event.kind is OperationKind.GET else event.result
        if fetched and call.takes(fetched.role):
            forget_buffer(call, fetched)
        if call.takes("origin") and not event.is_signal:
            move_values(call, there, event)
        else:
            outputs |= _move_one(call, there, event)
    return outputs


def _move_one(call: Invocation, at: Pointer | None, operation: Operation) -> Outputs:
    """For an item that is passed or returned by value. What an atomic fetches depends on who comes first."""
    rank, memory, item = call.rank, call.rank.world.window_memory, operation.target_type.layout
    if not memory.is_trusted or at is None or item is None or not isinstance(at.offset, int) or operation.result:
        memory.is_in_step = False
        return {}
    is_get = operation.kind is OperationKind.GET
    memory.note_use(rank.index, at.block, at.offset, operation.site.location, is_store=not is_get)
    held = rank.heap.value_in(at.block.contents, at.offset, item.size)
    if is_get:
        is_known = memory.is_in_step and held is not UNINITIALIZED and at.offset in at.block.contents.cells
        memory.was_read |= is_known
        memory.is_in_step = is_known
        return {"return": held} if is_known else {}
    at.block.contents.put(at.offset, item.size, _updated(call, operation, held))
    return {}


def _updated(call: Invocation, operation: Operation, held: Value) -> Value:
    op, value = operation.op, call.value("value") if call.takes("value") else 1
    if operation.is_signal:
        op, value = dict(enumerate(SIGNAL_OPS)).get(call.integer("signal_op") or 0), call.value("signal_value")
        op = Op.USER if call.integer("signal_op") is None else op
    if op in (None, Op.REPLACE):
        return value
    is_sum = op is Op.SUM and isinstance(held, int) and isinstance(value, int)
    return arithmetic.binary(call.rank.symbols, "+", held, value) if is_sum else call.rank.symbols.fresh()
