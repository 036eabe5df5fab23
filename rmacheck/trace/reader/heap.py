"""Says which heap block an address lies in: that of the next release which covers it."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from rmacheck.model.memory import Address, Block, Storage
from rmacheck.trace.loops import Words

_FIRST_LOOK = 8


class HeapHistory:
    def __init__(self, space: int, releases: Words, resumed_at: int) -> None:
        """Of a call before `resumed_at`, the release may have gone unrecorded."""
        self._space, self._releases, self._resumed_at = space, releases, resumed_at
        self._known: dict[int, tuple[float, Block | None]] = {}

    def block(self, start: int, size: int, is_whole: int) -> Block:
        return Block(Address(self._space, start), size if is_whole else None, Storage.HEAP)

    def block_at(self, address: int, position: int) -> Block | None:
        """Positions must not decrease from one question to the next."""
        if position < self._resumed_at or not len(self._releases) or not 0 <= address < 1 << 62:
            return None
        until, block = self._known.get(address, (0, None))
        if until <= position:
            found = (self._first_covering(shift, address, position) for shift in self._pages)
            until, *release = min(filter(None, found), default=[math.inf])
            block = self.block(*map(int, release)) if release else None
            self._known[address] = until, block
        return block

    def _first_covering(self, shift: int, address: int, position: int) -> list[float] | None:
        pages, positions, numbers = self._pages[shift]
        first, end = pages.searchsorted((address >> shift, (address >> shift) + 1)).tolist()
        first, step = first + int(positions[first:end].searchsorted(position)) if first < end else end, _FIRST_LOOK
        while first < end:
            some = self._releases[numbers[first : min(first + step, end)]]
            if len(covering := some[(some[:, 1] <= address) & (address < some[:, 1] + some[:, 2])]):
                return list(covering[0].tolist())
            first, step = first + step, 4 * step
        return None

    @cached_property
    def _pages(self) -> dict[int, tuple[Words, Words, Words]]:
        """Each block is filed under the one or two pages that it touches, with a page size to suit it."""
        positions, starts, sizes, _ = self._releases.T
        shifts, filed = np.frexp(sizes)[1] | 3, {}
        for shift in np.unique(shifts).tolist():
            own = np.flatnonzero(shifts == shift)
            first, last = starts[own] >> shift, (starts[own] + sizes[own] - 1) >> shift
            pages, numbers = np.append(first, last[last != first]), np.append(own, own[last != first])
            order = np.lexsort((numbers, pages))
            filed[shift] = pages[order], positions[numbers[order]], numbers[order]
        return filed
