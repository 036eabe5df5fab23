"""Pointer arguments: how events describe them, and how data moves in and out."""

from __future__ import annotations

import math
from dataclasses import replace

from rmacheck.api.constants import POINTERS
from rmacheck.interpreter.contents import WIDEST_CELL, Contents, unknown_fill
from rmacheck.interpreter.heap import handles_in
from rmacheck.interpreter.mpi.handles import type_of
from rmacheck.interpreter.mpi.invocation import Invocation
from rmacheck.interpreter.mpi.network import Payload
from rmacheck.interpreter.symbols import Symbols, settled
from rmacheck.interpreter.threads import use_block
from rmacheck.interpreter.values import UNINITIALIZED, Pointer
from rmacheck.model.handles import TypeUse
from rmacheck.model.memory import NO_SPACE, Address, Buffer, Memory, PointerFlaw
from rmacheck.model.numbers import Affine, Number, less, product

_MOST_FIELDS = 64  # memory with more known values is an array of data, and is not searched for handles


def address_of(at: Pointer) -> Address:
    offset = settled(at.offset)
    assert isinstance(offset, int | Affine)
    return Address(at.block.space, offset)


def flaw_of(pointer: object) -> PointerFlaw | None:
    return PointerFlaw.UNINITIALIZED if pointer is UNINITIALIZED else PointerFlaw.NULL if pointer == 0 else None


def subarrays_supported(symbols: Symbols) -> Affine:
    """Fortran's `MPI_SUBARRAYS_SUPPORTED`, which is true wherever the program has made sure of it."""
    return symbols.named("MPI_SUBARRAYS_SUPPORTED", 0, 1)


def memory_of(call: Invocation, role: str) -> Memory:
    value = call.value(role)
    at = call.rank.heap.pointer(value)
    if at is None:
        if value == POINTERS["BOTTOM"]:
            return Memory(Address(NO_SPACE, 0))
        return Memory(None, flaw=flaw_of(value))
    block, detail = at.block, call.details.get(role)
    use_block(call.rank, block)
    block.is_watched |= call.spec.is_rma or call.takes("request")
    if call.spec.is_rma:
        call.rank.heap.used_by_rma[block] = None
    element = detail.element if detail else None
    if element is None and block.element and isinstance(at.offset, int) and at.offset % block.element.size == 0:
        element = block.element
    flaw = PointerFlaw.STRIDED if detail and detail.is_strided else None
    _, held = block.contents.cells.get(at.offset, (0, 0)) if isinstance(at.offset, int) else (0, 0)
    pointee = held.block.describe() if isinstance(held, Pointer) and held.offset == 0 else None
    return Memory(address_of(at), block.describe(), element, flaw, block.expiry, pointee, detail.axes if detail else ())


def buffer_of(call: Invocation, role: str, count: Number | None, type_role: str) -> Buffer:
    buffer = Buffer(role, memory_of(call, role), count, type_of(call, call.value(type_role)))
    _escape_handles(call, buffer)
    if buffer.datatype.layout is None and less(buffer.memory.room, WIDEST_CELL + 1):  # there is nothing to skip to
        buffer = replace(buffer, datatype=replace(buffer.datatype, skips_start=False))
    symbols = call.rank.symbols
    if buffer.memory.flaw is PointerFlaw.STRIDED and symbols.truth(subarrays_supported(symbols)):
        # The library follows the section's strides, which the event cannot tell.
        return Buffer(
            role, replace(buffer.memory, flaw=None), count, TypeUse(None, buffer.datatype.state, skips_start=False)
        )
    return buffer


def _escape_handles(call: Invocation, buffer: Buffer) -> None:
    """A handle that is sent as data may come back as an unknown value."""
    at = call.rank.heap.pointer(call.value(buffer.role))
    if at is not None and isinstance(at.offset, int) and 0 < len(cells := at.block.contents.cells) <= _MOST_FIELDS:
        size = dense_size(buffer.count, buffer.datatype)
        sent = at.block.contents.overlapping(at.offset, math.inf if size is None else at.offset + size)
        call.rank.heap.mislaid.update(handles_in(cells[offset][1] for offset in sent))


def dense_size(count: Number | None, datatype: TypeUse) -> int | None:
    """The bytes of a buffer, if they are known and have no holes."""
    layout = datatype.layout
    if layout is None or not isinstance(count, int) or count < 0:
        return None
    return count * layout.size if layout.true_bounds == (0, layout.size) and layout.extent == layout.size else None


def read_payload(call: Invocation, buffer: Buffer, offset: int = 0) -> Payload:
    heap, size = call.rank.heap, dense_size(buffer.count, buffer.datatype)
    at = heap.pointer(call.value(buffer.role))
    if at is None or size is None:
        return Payload(Contents([unknown_fill()]), size)
    contents = heap.read(at + offset, size)
    contents.fills = [unknown_fill(x.start, x.end) if x.value is UNINITIALIZED else x for x in contents.fills]
    return Payload(contents, size)


def forget_buffer(call: Invocation, buffer: Buffer) -> None:
    at = call.rank.heap.pointer(call.value(buffer.role))
    if at is None:
        return
    layout, size = buffer.datatype.layout, None
    if layout is not None and layout.extent >= 0 and buffer.count is not None:
        low, high = layout.true_bounds
        repeated = product(buffer.count - 1, layout.extent)
        at, size = at + low, None if repeated is None else repeated + (high - low)
    if buffer.count != 0:
        call.rank.heap.forget(at, size, spare_references=True, is_data=True)


def write_payload(call: Invocation, buffer: Buffer, payload: Payload, offset: int = 0) -> None:
    """The buffer must have been forgotten before, in case the data cannot be placed."""
    at, room = call.rank.heap.pointer(call.value(buffer.role)), dense_size(buffer.count, buffer.datatype)
    if at is not None and room is not None and payload.size is not None and 0 < payload.size <= room:
        call.rank.heap.write(at + offset, payload.size, payload.contents)
