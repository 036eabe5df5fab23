"""Says which space and block an address of one process belongs to."""

from __future__ import annotations

import math
from bisect import bisect_right, insort
from collections.abc import Sequence
from typing import NamedTuple

from rmacheck.model.handles import TypeUse
from rmacheck.model.location import Site
from rmacheck.model.memory import FIRST_PAGE_END, Address, Block, Buffer, Memory, PointerFlaw, Storage
from rmacheck.trace.loops import Words
from rmacheck.trace.reader.heap import HeapHistory

_ALIGNMENT = 8  # no allocator begins a block in between


class _Region(NamedTuple):
    """Memory that MPI allocated, from `start` in this process. It appears at `address`."""

    start: int
    end: int
    address: Address
    block: Block

    def address_of(self, pointer: int) -> Address:
        return Address(self.address.space, self.address.offset + pointer - self.start)


def process_space(rank: int) -> int:
    return rank + 1


class AddressSpace:
    def __init__(self, rank: int, releases: Words, resumed_at: int) -> None:
        self.space = process_space(rank)
        self.heap = HeapHistory(self.space, releases, resumed_at)
        self._regions: list[_Region] = []
        self.mapped: list[_Region] = []  # with those that are gone
        self._slack: list[_Region] = []  # from the end of a region, bytes that cannot be another object of the program
        self.all_slack: list[_Region] = []  # with that which is gone
        self._exposed: dict[int, range] = {}  # by window

    def expose(self, window: int, address: Address | None, size: int) -> None:
        if address and isinstance(address.offset, int):
            self._exposed[window] = range(address.offset, address.offset + size)

    def conceal(self, window: int) -> None:
        self._exposed.pop(window, None)

    def is_exposed(self, address: Address) -> bool:
        """Whether it is known to lie in a window. Attached memory is left out, since it may be a thread's own."""
        return address.space != self.space or any(address.offset in offsets for offsets in self._exposed.values())

    def allocate(self, start: int, size: int, storage: Storage, site: Site) -> Block:
        block = Block(Address(self.space, start), size, storage, made_at=site)
        self._add(_Region(start, start + size, block.start, block))
        self._add_slack(start + size, -(start + size) % _ALIGNMENT if size else 0, block)
        return block

    def share(self, space: int, segments: Sequence[tuple[int, int]], site: Site) -> list[Memory]:
        """Map a shared window's segments, given as local base and size, end to end into the space of all ranks."""
        block = Block(Address(space, 0), sum(size for _, size in segments), Storage.WINDOW, made_at=site)
        bases, offset = [], 0
        for start, size in segments:
            bases.append(Memory(address := Address(space, offset), block))
            self._add(_Region(start, start + size, address, block))
            offset += size
            # Several ranks share whole pages, and a rank without a segment may be given the null pointer.
            page = -(start + size) % FIRST_PAGE_END if start else FIRST_PAGE_END
            self._add_slack(start + size, page if len(segments) > 1 and block.size else 0, block)
        return bases

    def map(self, start: int, size: int, address: Address, block: Block) -> None:
        """Let bytes of this process stand for those of a block in another space."""
        self._regions = [each for each in self._regions if not start <= each.start < start + size]
        self._add(_Region(start, start + size, address, block))
        if block.size and address == block.start:
            self._add_slack(start + size, -(start + size) % _ALIGNMENT, block)

    def allocated_at(self, start: int) -> Block | None:
        region = self._region_at(start)
        return region.block if region and region.start == start else None

    def forget(self, block: Block) -> None:
        self._regions = [region for region in self._regions if region.block is not block]
        self._slack = [region for region in self._slack if region.block is not block]

    def overrun_at(self, pointer: int, is_continued: bool) -> tuple[Address, Block] | None:
        """For a byte past the end of what MPI allocated. `is_continued`: one access goes on from the byte before it."""
        if self._region_at(pointer):
            return None
        index = bisect_right(self._slack, pointer, key=lambda each: each.start)
        if index and pointer < (slack := self._slack[index - 1]).end:
            return slack.address_of(pointer), slack.block
        before = self._region_at(pointer - 1) if is_continued else None
        return (_end_of(before.block), before.block) if before else None

    def freed_at(self, pointer: int) -> tuple[Address, Block] | None:
        region = next((each for each in reversed(self.mapped) if each.start <= pointer < each.end), None)
        return (region.address_of(pointer), region.block) if region else None

    def address(self, pointer: int) -> Address:
        if region := self._region_at(pointer):
            return region.address_of(pointer)
        return Address(self.space, pointer)

    def next_boundary(self, pointer: int) -> float:
        """How far addresses go on as they do at `pointer`."""
        if region := self._region_at(pointer):
            return region.end
        index = bisect_right(self._regions, pointer, key=lambda each: each.start)
        return self._regions[index].start if index < len(self._regions) else math.inf

    def memory(self, pointer: int, position: int | None = None, first_byte: int = 0) -> Memory:
        """`first_byte` is where the data begins. With a position, the pointer is one that the shim has watched."""
        if region := self._region_at(pointer + first_byte):
            return Memory(region.address_of(pointer), region.block if pointer else None)
        if not pointer:  # MPI_BOTTOM is null too, and goes with a datatype of addresses
            return Memory(Address(self.space, 0), flaw=PointerFlaw.NULL if first_byte < FIRST_PAGE_END else None)
        block = None if position is None else self.heap.block_at(pointer + first_byte, position)
        return Memory(Address(self.space, pointer), block)

    def buffer(self, role: str, pointer: int, count: int, datatype: TypeUse, position: int | None = None) -> Buffer:
        if datatype.layout is None:
            return Buffer(role, Memory(Address(self.space, pointer) if pointer else None), count, datatype)
        first_byte = 0 if datatype.layout.name else datatype.layout.true_bounds[0]
        return Buffer(role, self.memory(pointer, position, first_byte), count, datatype)

    def _add(self, region: _Region) -> None:
        if region.end > region.start:
            self.mapped.append(region)
            insort(self._regions, region, key=lambda each: each.start)

    def _add_slack(self, start: int, size: int, block: Block) -> None:
        if size:
            self.all_slack.append(slack := _Region(start, start + size, _end_of(block), block))
            insort(self._slack, slack, key=lambda each: each.start)

    def _region_at(self, address: int) -> _Region | None:
        index = bisect_right(self._regions, address, key=lambda each: each.start)
        return self._regions[index - 1] if index and address < self._regions[index - 1].end else None


def _end_of(block: Block) -> Address:
    return Address(block.start.space, block.start.offset + (block.size or 0))
