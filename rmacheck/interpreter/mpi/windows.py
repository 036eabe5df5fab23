"""Creating and freeing windows, and attaching memory to them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from rmacheck.api.constants import MPI
from rmacheck.interpreter.blocks import EVERYWHERE
from rmacheck.interpreter.contents import unknown_fill
from rmacheck.interpreter.mpi.buffers import address_of, flaw_of, memory_of
from rmacheck.interpreter.mpi.handles import comm_of, info_of, nulled, window_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, RejectedError, models
from rmacheck.interpreter.mpi.meetings import meet
from rmacheck.interpreter.mpi.objects import Comm, Segment, Win
from rmacheck.interpreter.values import UNINITIALIZED, Overflowed, Pointer, Steps, Value
from rmacheck.model.events import Attach, Detach, Release, WindowCreate, WindowFree
from rmacheck.model.formulas import may_be_left_empty
from rmacheck.model.handles import FLAVORS_BY_CALL, Flavor, Window
from rmacheck.model.location import Site
from rmacheck.model.memory import Death, Expiry, Memory, Storage
from rmacheck.model.numbers import Affine, Number, bounds

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank


@models(*FLAVORS_BY_CALL)
def create(call: Invocation) -> Steps[Outputs]:
    rank, comm, flavor, info = call.rank, comm_of(call), FLAVORS_BY_CALL[call.spec.base], info_of(call)
    window = Window(rank.world.network.identity((comm.model.id, next(comm.windows))), comm.model.members, flavor)
    win = Win(window, comm, made_at=call.site)
    size, disp_unit = (0, 1) if flavor is Flavor.DYNAMIC else (call.number("size"), call.number("disp_unit"))
    event = WindowCreate(
        **call.place,
        window=window,
        comm=comm.model,
        memory=None,
        size=size,
        disp_unit=disp_unit,
        info=info,
        overflowed_at=_overflow(size),
        is_unified=call.dialect.is_unified,
        baseptr_flaw=flaw_of(call.inputs.get("baseptr")),
    )
    call.check(event, comm.returns_errors)
    if call.value("comm") == MPI["COMM_NULL"] and any(each.returns_errors for _, each in rank.mpi.every(Comm)):
        raise RejectedError  # by the handler of a communicator that is valid
    rank.world.inputs.shapes.append(size or 0)
    if flavor is Flavor.CREATE:
        base, event.memory = call.value("base"), memory_of(call, "base")
        event.is_undefined = _is_untouched(base)
        _expose(call, base, size)
    else:
        event.is_undefined = flavor is not Flavor.DYNAMIC
        base = 0 if flavor is Flavor.DYNAMIC else allocate(rank, call.site, size, flavor)
    win.own = Segment(base, call.value("size") if size is None else size, disp_unit or call.value("disp_unit"))
    win.segments = yield from meet(call, comm, win.own)
    if flavor is Flavor.SHARED and win.segments and info is not None and "alloc_shared_noncontig" not in info:
        win.segments = _joined(call, win.segments)
        assert isinstance(comm.rank, int)
        win.own = win.segments[comm.rank]
    if flavor in (Flavor.ALLOCATE, Flavor.SHARED):
        base = win.own.base
        assert isinstance(base, Pointer)
        win.may_have_one_owner = flavor is Flavor.SHARED and win.segments is None and may_be_left_empty(size)
        if flavor is Flavor.SHARED and (win.segments is None or info is None):
            base.block.size = None  # another rank's segment may follow
        pointer = call.details.get("baseptr")
        event.memory = Memory(address_of(base), base.block.describe(), axes=pointer.axes if pointer else ())
    rank.world.window_memory.is_followed &= win.segments is not None
    rank.emit(event)
    return {"win": rank.mpi.add(win), "baseptr": base}


def _is_untouched(base: Value) -> bool:
    """Whether it points into an allocation to which nothing has been stored."""
    if not isinstance(base, Pointer) or (block := base.block).storage not in (Storage.HEAP, Storage.ALLOC_MEM):
        return False
    is_blank = not (block.contents.cells or block.members or block.indexed)
    return is_blank and all(fill.value is UNINITIALIZED for fill in block.contents.fills)


def _overflow(size: Number | None) -> Site | None:
    return size.site if isinstance(size, Overflowed) else None


def allocate(rank: Rank, creation: Site, size: Number | None, flavor: Flavor) -> Pointer:
    block = rank.heap.allocate(size, Storage.WINDOW, creation.variable("baseptr"), fill=unknown_fill())
    block.made_at, block.is_watched, block.exposed = creation, True, EVERYWHERE
    rank.heap.used_by_rma[block] = None
    rank.world.exposed[block] = flavor
    return Pointer(block)


def _joined(call: Invocation, segments: list[Segment]) -> list[Segment]:
    """Each member has brought a block, and contiguous segments all lie in the first member's."""
    first, placed = segments[0].base, []
    assert isinstance(first, Pointer)
    end: Number = 0
    for segment in segments:
        placed.append(Segment(first + end, segment.size, segment.disp_unit))
        end = end + (segment.size if isinstance(segment.size, int | Affine) else call.rank.symbols.fresh(0))
    first.block.size = end
    return placed


def _exposed_range(at: Pointer, size: Value | None) -> tuple[float, float]:
    low, high = bounds(at.offset)
    return low, high + (bounds(size)[1] if isinstance(size, int | Affine) else math.inf)


def _expose(call: Invocation, base: Value, size: Number | None) -> None:
    if (at := call.rank.heap.pointer(base)) is not None:
        at.block.exposed += (_exposed_range(at, size),)
        call.rank.world.exposed[at.block] = None
        call.rank.world.window_memory.is_followed &= not at.block.is_foreign


def _withdraw(call: Invocation, at: Pointer) -> None:
    """Other ranks can no longer change the memory that was exposed from here."""
    block, start = at.block, bounds(at.offset)[0]
    for index, (low, high) in enumerate(block.exposed):
        if low == start:
            block.exposed = block.exposed[:index] + block.exposed[index + 1 :]
            call.rank.heap.cover(block, unknown_fill(low, high), spare_references=True)
            return


@models("Win_free")
def free(call: Invocation) -> Steps[Outputs]:
    if (win := window_of(call)) is not None:
        call.rank.emit(WindowFree(**call.place, window=win.model))
        if win.comm is not None and not win.is_freed:
            yield from meet(call, win.comm, None, key=("window", win.model.id, next(win.collectives)))
            _release_memory(call, win)
        win.is_freed = True
    return {"win": nulled(call, "win", "WIN_NULL")}


def _release_memory(call: Invocation, win: Win) -> None:
    at = call.rank.heap.pointer(win.own.base) if win.own else None
    if at is None:
        return
    if win.model.flavor is Flavor.CREATE:
        _withdraw(call, at)
        return
    # A shared block dies on each rank in turn, so this cannot go through `Rank.release`.
    block = at.block
    block.expiry = Expiry(Death.WINDOW_FREED, call.site)
    call.rank.emit(Release(**call.place, block=block.describe(), cause=Death.WINDOW_FREED))


@models("Win_attach")
def attach(call: Invocation) -> None:
    if (win := window_of(call)) is not None:
        size, memory = call.number("size"), memory_of(call, "base")
        call.rank.world.inputs.shapes.append(size or 0)
        event = Attach(**call.place, window=win.model, memory=memory, size=size, overflowed_at=_overflow(size))
        call.check(event, win.returns_errors)
        call.rank.emit(event)
        _expose(call, call.value("base"), size)


@models("Win_detach")
def detach(call: Invocation) -> None:
    if (win := window_of(call)) is not None:
        call.rank.emit(Detach(**call.place, window=win.model, memory=memory_of(call, "base")))
        if (at := call.rank.heap.pointer(call.value("base"))) is not None:
            _withdraw(call, at)
