"""What any front end may tell the interpreter about code that it cannot lower exactly."""

from __future__ import annotations

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.mpi.buffers import address_of
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.model.events import View
from rmacheck.model.memory import Memory
from rmacheck.model.numbers import Affine


@model("rmacheck.unseen_access", does=Behaviour.READS)
def access_somewhere(rank: Rank, call: LibraryCall) -> Value:
    """Takes an address, a clause such as "a mask chooses its elements", and perhaps 0 if the access only loads."""
    address, what, *may_store = call.arguments
    if at := rank.heap.pointer(address):
        rank.access_unseen([at, *map(Pointer, at.block.aliases)], str(what), may_store=may_store != [0])
    return 0


@model("rmacheck.unseen_accesses_from", does=Behaviour.READS)
def access_all_reached(rank: Rank, call: LibraryCall) -> Value:
    """Takes a clause, 0 if the accesses only load, and the addresses from which their memory is reached."""
    what, may_store, *roots = call.arguments
    rank.access_unseen(rank.heap.reach(roots), str(what), may_store=may_store != 0)
    return 0


@model("rmacheck.view", does=Behaviour.READS)
def lay_array(rank: Rank, call: LibraryCall) -> Value:
    """Takes an address, the bytes of an array that is laid over it, and the array's name."""
    at, size, name = call.arguments
    is_certain = rank.summary is None or rank.summary.guard is None
    if isinstance(at, Pointer) and at.block.is_from_mpi and isinstance(size, int | Affine) and is_certain:
        site, memory = rank.site(texts={"access": str(name)}), Memory(address_of(at), at.block.describe())
        rank.emit(View(rank=rank.index, site=site, memory=memory, size=size))
    return 0
