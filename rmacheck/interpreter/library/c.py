"""The C library."""

from __future__ import annotations

from rmacheck.interpreter.instructions import as_number
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.model.memory import Death, Storage


@model("malloc")
def allocate(rank: Rank, call: LibraryCall) -> Value:
    block = rank.heap.allocate(as_number(rank, call.arguments[0]), Storage.HEAP)
    block.made_at = rank.site()
    return Pointer(block)


@model("free")
def free(rank: Rank, call: LibraryCall) -> Value:
    if (at := rank.heap.pointer(call.arguments[0])) is not None:
        rank.release(at.block, Death.FREED)
    return 0
