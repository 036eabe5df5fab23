"""The values that operations move to and from window memory."""

from __future__ import annotations

from rmacheck.interpreter.contents import Contents
from rmacheck.interpreter.mpi.buffers import dense_size, read_payload, write_payload
from rmacheck.interpreter.mpi.invocation import Invocation
from rmacheck.interpreter.mpi.network import Payload
from rmacheck.interpreter.mpi.objects import Win
from rmacheck.interpreter.values import UNINITIALIZED, Pointer
from rmacheck.interpreter.window_memory import forget_data
from rmacheck.model.events import Operation, OperationKind
from rmacheck.model.handles import PROC_NULL, Flavor

_MOST_CELLS = 64  # what is moved in bulk is data, and costs time to follow


def move_values(call: Invocation, at: Pointer | None, operation: Operation) -> None:
    """`at` is where it lands. The buffer that the operation fetches into must have been forgotten before."""
    rank, memory = call.rank, call.rank.world.window_memory
    if not memory.is_trusted or operation.target == PROC_NULL or operation.target_count == 0:
        return
    count, layout = operation.target_count, operation.target_type.layout
    if at is None or not (isinstance(at.offset, int) and isinstance(count, int) and layout) or operation.result:
        memory.is_in_step = False
        return
    size = dense_size(count, operation.target_type)
    if operation.kind is OperationKind.GET:
        memory.note_use(rank.index, at.block, at.offset, operation.site.location, is_store=False)
        fetched = at.block.contents.cut(at.offset, at.offset + size) if size and _is_small(at, size) else None
        if memory.is_in_step and size and fetched and _is_known(fetched, size):
            memory.was_read = True
            write_payload(call, operation.origin, Payload(fetched, size))
        else:
            memory.is_in_step = False  # it may be a flag
        return
    low, high = layout.reach(at.offset, count)
    assert isinstance(low, int)
    assert isinstance(high, int)
    forget_data(at.block, low, high)
    origin = rank.heap.pointer(call.value("origin"))
    is_copy = operation.kind is OperationKind.PUT and size == dense_size(
        operation.origin.count, operation.origin.datatype
    )
    if is_copy and size and origin and _is_small(origin, size):
        memory.note_use(rank.index, at.block, at.offset, None, is_store=True)
        at.block.contents.paste(at.offset, size, read_payload(call, operation.origin).contents)


def target_of(call: Invocation, win: Win, operation: Operation) -> Pointer | None:
    if win.model.flavor is Flavor.DYNAMIC:
        address = call.value("target_disp")
        return address if isinstance(address, Pointer) and address.block.exposed else None
    target, displacement = operation.target, operation.displacement
    if not (win.segments and isinstance(target, int) and 0 <= target < len(win.segments)):
        return None
    base, unit = win.segments[target].base, win.segments[target].disp_unit
    if isinstance(base, Pointer) and isinstance(unit, int) and isinstance(displacement, int):
        return base + displacement * unit
    return None


def _is_small(at: Pointer, size: int) -> bool:
    return size <= 4 * _MOST_CELLS or len(at.block.contents.cells) <= _MOST_CELLS


def _is_known(contents: Contents, size: int) -> bool:
    if sum(held for held, _ in contents.cells.values()) == size:
        return True
    return all(fill.value is not None and fill.value is not UNINITIALIZED for fill in contents.fills)
