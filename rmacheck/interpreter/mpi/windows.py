"""Creating and freeing windows, and attaching memory to them."""

from __future__ import annotations

import math

from rmacheck.interpreter.blocks import EVERYWHERE
from rmacheck.interpreter.contents import unknown_fill
from rmacheck.interpreter.mpi.buffers import address_of, flaw_of, memory_of
from rmacheck.interpreter.mpi.handles import comm_of, info_of, nulled, window_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.meetings import meet
from rmacheck.interpreter.mpi.objects import Comm, Segment, Win
from rmacheck.interpreter.values import Overflowed, Pointer, Steps, Value
from rmacheck.model.events import Attach, Detach, Release, WindowCreate, WindowFree
from rmacheck.model.handles import FLAVORS_BY_CALL, Flavor, Window
from rmacheck.model.location import Site
from rmacheck.model.memory import Death, Expiry, Memory, Storage
from rmacheck.model.numbers import Affine, Number, bounds


@models(*FLAVORS_BY_CALL)
def create(call: Invocation) -> Steps[Outputs]:
    rank, comm, flavor, info = call.rank, comm_of(call), FLAVORS_BY_CALL[call.spec.base], info_of(call)
    window = Window(rank.world.network.identity((comm.model.id, next(comm.windows))), comm.model.members, flavor)
    win = Win(window, comm, made_at=call.site)
    size, disp_unit = (0, 1) if flavor is Flavor.DYNAMIC else (call.number("size"), call.number("disp_unit"))
    rank.world.inputs.shapes.append(size or 0)
    base: Value = 0
    memory = None
    if flavor is Flavor.SHARED:
        win.shared = yield from _allocate_shared(call, comm, is_split=info is None or "alloc_shared_noncontig" in info)
    else:
        yield from meet(call, comm, None)
    if flavor is Flavor.CREATE:
        base, memory = call.value("base"), memory_of(call, "base")
        _expose(call, base, size)
    elif flavor is not Flavor.DYNAMIC:
        base = win.shared[comm.rank].base if win.shared and isinstance(comm.rank, int) else _allocate(call, size)
        assert isinstance(base, Pointer)
        base.block.size = base.block.size if flavor is Flavor.ALLOCATE or win.shared else None
        memory = Memory(address_of(base), base.block.describe())
    win.own = Segment(base, call.value("size") if size is None else size, disp_unit or call.value("disp_unit"))
    rank.emit(
        WindowCreate(
            **call.place,
            window=window,
            comm=comm.model,
            memory=memory,
            size=size,
            disp_unit=disp_unit,
            info=info,
            overflowed_at=_overflow(size),
            baseptr_flaw=flaw_of(call.inputs.get("baseptr")),
        )
    )
    return {"win": rank.mpi.add(win), "baseptr": base}


def _overflow(size: Number | None) -> Site | None:
    return size.site if isinstance(size, Overflowed) else None


def _allocate(call: Invocation, size: Number | None) -> Pointer:
    name = call.site.variable("baseptr")
    block = call.rank.heap.allocate(size, Storage.WINDOW, name, fill=unknown_fill())
    block.made_at, block.is_watched, block.exposed = call.site, True, EVERYWHERE
    call.rank.heap.used_by_rma[block] = None
    call.rank.world.exposed[block] = FLAVORS_BY_CALL[call.spec.base]
    return Pointer(block)


def _allocate_shared(call: Invocation, comm: Comm, is_split: bool) -> Steps[list[Segment] | None]:
    """Each member brings a block. Unless the segments are split, they all lie in the first member's."""
    size = call.number("size")
    segments = yield from meet(call, comm, Segment(_allocate(call, size), call.value("size"), call.value("disp_unit")))
    if segments is None or is_split:
        return segments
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
        call.rank.emit(Attach(**call.place, window=win.model, memory=memory, size=size, overflowed_at=_overflow(size)))
        _expose(call, call.value("base"), size)


@models("Win_detach")
def detach(call: Invocation) -> None:
    if (win := window_of(call)) is not None:
        call.rank.emit(Detach(**call.place, window=win.model, memory=memory_of(call, "base")))
        if (at := call.rank.heap.pointer(call.value("base"))) is not None:
            _withdraw(call, at)
