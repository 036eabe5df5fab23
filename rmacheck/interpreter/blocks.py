"""One variable or allocation of an abstract run."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass, field

from rmacheck.interpreter.contents import Contents
from rmacheck.interpreter.values import Value
from rmacheck.model import memory
from rmacheck.model.location import Site
from rmacheck.model.memory import Element, Expiry, Storage
from rmacheck.model.numbers import Affine, Number

EVERYWHERE = ((-math.inf, math.inf),)


@dataclass(eq=False, slots=True)
class Block:
    id: int
    born: int  # a block that is older than a summary may or may not be changed by it
    contents: Contents
    size: Number | None = None
    storage: Storage | None = None
    name: str = ""
    element: Element | None = None
    made_at: Site | None = None
    is_foreign: bool = False  # known only as what an unknown pointer points to, so it may be any other block
    is_watched: bool = False  # RMA has named it, so its accesses and its end are events
    is_referenced: bool = False  # a pointer to it was stored or returned, and may outlive it
    is_per_thread: bool = False  # a global of which each thread has its own
    expiry: Expiry | None = None
    exposed: tuple[tuple[float, float], ...] = ()  # ranges that other ranks may change at any time
    indexed: dict[Affine, tuple[int, Value]] = field(default_factory=dict)  # cells at offsets that are not known
    members: dict[tuple[Number, str], Block] = field(default_factory=dict)
    twin: Hashable = None  # of a symmetric object: what names it on all ranks
    filed: tuple[Value, ...] = ()  # of a foreign block, such as a map's nodes: pointers stored at unknown offsets
    aliases: tuple[Block, ...] = ()  # those that a foreign block stands for, or that share its bytes

    @property
    def space(self) -> int:
        return -self.id if self.is_foreign else self.id

    @property
    def is_from_mpi(self) -> bool:
        return self.storage is Storage.WINDOW or self.storage is Storage.ALLOC_MEM or self.storage is Storage.SYMMETRIC

    def describe(self) -> memory.Block:
        return memory.Block(memory.Address(self.space, 0), self.size, self.storage, self.name, self.made_at)

    def __repr__(self) -> str:
        return f"<{self.name or 'block'} {self.space}>"
