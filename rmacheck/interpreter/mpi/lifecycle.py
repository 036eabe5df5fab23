"""The start and end of MPI, and the memory that it hands out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rmacheck.interpreter.heap import handles_in
from rmacheck.interpreter.mpi.escapes import escape_window
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.objects import Request, Win
from rmacheck.interpreter.signals import Exited
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.model.events import Drop, Finalize, HandleLost, RequestDropped
from rmacheck.model.memory import Death, Storage

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank


@models("Init")
def initialize(call: Invocation) -> Outputs:
    call.rank.mpi.is_initialized = True
    return {"provided": call.value("required")}


@models("Initialized", "Finalized")
def tell_state(call: Invocation) -> Outputs:
    objects = call.rank.mpi
    if call.spec.base == "Finalized":
        return {"flag": int(objects.is_finalized)}
    is_known = objects.is_initialized or (call.rank.world.is_program and not objects.has_run_unseen_code)
    return {"flag": int(objects.is_initialized)} if is_known else {}


@models("Finalize")
def finalize(call: Invocation) -> None:
    rank = call.rank
    if left := {handle: win for handle, win in rank.mpi.every(Win) if not win.is_freed}:
        handed_over = set(handles_in(rank.heap.reach(rank.heap.handed_over)))
        for handle, win in left.items():
            if rank.mpi.has_delete_callbacks or handle in handed_over:
                escape_window(rank, win, "a callback or a container may have freed it")
    call.rank.mpi.is_finalized = True
    call.rank.emit(Finalize(**call.place))


@models("Abort")
def abort(call: Invocation) -> None:
    raise Exited(is_failure=True)


@models("Alloc_mem")
def allocate(call: Invocation) -> Outputs:
    block = call.rank.heap.allocate(call.number("size"), Storage.ALLOC_MEM, call.site.variable("baseptr"))
    block.made_at = call.site
    return {"baseptr": Pointer(block)}


@models("Free_mem")
def free(call: Invocation) -> None:
    if (at := call.rank.heap.pointer(call.value("base"))) is not None:
        call.rank.release(at.block, Death.FREED)


def report_lost_handles(rank: Rank, kept: Sequence[Value]) -> None:
    """A function that ran on its own has returned: its caller can reach only what it `kept`, and globals."""
    heap = rank.heap
    roots = [*kept, *map(Pointer, (*rank.globals.values(), *heap.foreign_blocks()))]
    reachable = heap.mislaid.union(value for value in heap.reach(roots) if isinstance(value, int))
    for handle, win in rank.mpi.every(Win):
        if win.made_at is not None and not win.is_freed and not win.has_escaped and handle not in reachable:
            rank.emit(HandleLost(rank=rank.index, site=rank.site(), window=win.model))
    for handle, request in rank.mpi.every(Request):
        if request.pending is not None and handle not in reachable:
            rank.emit(RequestDropped(rank=rank.index, site=rank.site(), request=request.pending.id, how=Drop.LOST))
