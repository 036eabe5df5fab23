"""Symmetric objects, and each rank's copy of them.

Only the objects that calls name are watched, and only those that other ranks write are exposed. Loads and stores may
come before the first such call, so a run that learns of one is made again.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from rmacheck.api.acts import Act
from rmacheck.interpreter.blocks import EVERYWHERE, Block
from rmacheck.interpreter.contents import UNINITIALIZED_FILL, ZERO_FILL, unknown_fill
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.values import Pointer
from rmacheck.model.handles import Flavor
from rmacheck.model.memory import Storage
from rmacheck.model.numbers import Number

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

_NOWHERE = ((0, 0),)  # other ranks reach the block, and change none of it


def share(rank: Rank, block: Block, is_written: bool) -> None:
    """Note that other ranks read an object, or write it."""
    if not block.twin:
        return
    known, key = rank.world.knowledge.symmetric, _kind_of(block)
    if key not in known or (is_written and not known[key]):
        known[key] = is_written
        rank.world.has_learned = True
    recall(rank, block)


def recall(rank: Rank, block: Block) -> None:
    """Treat an object as earlier runs have found it to be used."""
    is_written = rank.world.knowledge.symmetric.get(_kind_of(block))
    if is_written is not None:
        block.is_watched, block.exposed = True, EVERYWHERE if is_written else _NOWHERE
        rank.heap.used_by_rma[block] = None
        rank.world.exposed[block] = Flavor.SYMMETRIC


def _kind_of(block: Block) -> Hashable:
    """The same in every run."""
    return block.made_at.stack if block.storage is Storage.SYMMETRIC and block.made_at else block.twin


def twin_of(rank: Rank, at: Pointer, owner: int) -> Pointer | None:
    key, other = at.block.twin, rank.world.ranks[owner]
    if other is rank:
        return at if key else None
    if isinstance(key, str) and other.has_started:
        return Pointer(other.global_block(key), at.offset)
    block = rank.world.allocations.get((key, owner))
    return Pointer(block, at.offset) if block else None


def allocate(call: Invocation, size: Number | None, key: Hashable) -> Block:
    """`key` names the allocation on all ranks."""
    rank = call.rank
    fill = ZERO_FILL if call.takes("zeroed") else unknown_fill() if call.takes("old") else UNINITIALIZED_FILL
    block = rank.world.allocations[key, rank.index] = rank.heap.allocate(size, Storage.SYMMETRIC, fill=fill)
    block.made_at, block.twin, block.is_watched = call.site, key, True
    recall(rank, block)
    return block


@models(Act.IS_SYMMETRIC)
def is_symmetric(call: Invocation) -> Outputs:
    at = call.rank.heap.pointer(call.value("address"))
    return {"return": int(bool(at.block.twin))} if at and at.block.storage else {}
