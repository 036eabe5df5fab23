"""What any front end may tell the interpreter about code that it cannot lower exactly."""

from __future__ import annotations

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.values import Pointer, Value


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
    rank.access_unseen(list(rank.heap.reach(roots)), str(what), may_store=may_store != 0)
    return 0
