"""What a made-up caller does between its calls."""

from __future__ import annotations

from rmacheck.interpreter.contents import forgotten_fill
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.ir.clients import BETWEEN_CALLS, IS_USER
from rmacheck.model.events import UnseenCommunication


@model(IS_USER)
def is_user(rank: Rank, call: LibraryCall) -> Value:
    """The last rank is, since the first is too often special."""
    if rank.index + 1 == rank.world.size:
        rank.world.inputs.usage.has_one_user = True
        rank.world.inputs.usage.use_begins = len(rank.stream.events)
    return int(rank.index + 1 == (rank.world.size or 1))


@model(BETWEEN_CALLS)
def between_calls(rank: Rank, call: LibraryCall) -> Value:
    """A real one may synchronize, and call other methods that move counters on from their first values."""
    if not rank.world.is_client:
        return 0
    rank.world.inputs.usage.is_life = True
    rank.emit(UnseenCommunication(rank=rank.index, site=rank.site()))
    roots = (*rank.globals.values(), *filter(None, rank.frame.locals))
    for block in (at.block for at in rank.heap.reach(map(Pointer, roots)) if isinstance(at, Pointer)):
        cells, fills = block.contents.cells, block.contents.fills
        fills[:] = [forgotten_fill(each.start, each.end) if each.value == 0 else each for each in fills]
        for offset, (size, value) in cells.items():
            if type(value) is int and (block, offset, value) in rank.first_values:
                cells[offset] = size, rank.symbols.forgotten("what other calls have made of it")
    return 0
