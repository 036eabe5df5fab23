"""Translates the records of loads and stores."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from rmacheck.model.events import Access, Event, MemoryLost, UnseenAccess
from rmacheck.trace.format import Mode
from rmacheck.trace.reader.blindness import SCATTERED, Blindness, handed_over
from rmacheck.trace.reader.call import Origin
from rmacheck.trace.reader.memory import AddressSpace

_LOOP_CONDITION = re.compile(r"\bwhile\b", re.IGNORECASE)
_WIDEST_FLAG = 16
_MOST_SCATTERED_RUNS = 1 << 16


class Accesses:
    def __init__(self, memory: AddressSpace, blindness: Blindness, has_survived: bool = True) -> None:
        self._memory, self._blindness, self._has_survived = memory, blindness, has_survived
        self._last_load: dict[int, Access] = {}  # of a possible flag, by site, since the last call that orders ranks

    def translate(self, site: int, words: list[int], origin: Origin) -> Iterator[Event]:
        start, end, count, stride, mode = words[:5]
        is_store, is_atomic = bool(mode & Mode.STORE), bool(mode & Mode.ATOMIC)
        if mode & Mode.UNMAPPED and self._has_survived:  # so it did not take place
            return
        reached = None
        for first, size, repeats in self._pieces(start, end - start, count, stride, origin):
            stray = (
                self._memory.freed_at(first)
                if mode & Mode.UNMAPPED
                else self._memory.overrun_at(first, first == reached)
            )
            address, block = stray or (self._memory.address(first), None)
            reached = first + size
            if mode & Mode.LOST:
                yield MemoryLost(address=address, **origin)
                return
            if mode & Mode.UNSEEN:
                reach = sum((times - 1) * step for times, step in repeats)
                yield UnseenAccess(address=address, size=size + reach, reason=handed_over(origin["site"]), **origin)
                continue
            access = partial(
                Access, address=address, size=size, repeats=repeats, is_atomic=is_atomic, block=block, **origin
            )
            if not is_store or mode & Mode.UPDATE:
                self._mark_poll(load := access(is_store=False), site, mode)
                yield load
            if is_store:
                yield access(is_store=True)

    def end_loops(self) -> None:
        """The rank waits for others by other means, so a load that is repeated after this is no poll."""
        self._last_load.clear()

    def _mark_poll(self, load: Access, site: int, mode: int) -> None:
        """A poll that succeeds at once looks like any other load, except in the source."""
        load.is_poll = bool(mode & Mode.VOLATILE or _LOOP_CONDITION.search(load.site.texts.get("statement", "")))
        if load.repeats or (isinstance(load.size, int) and load.size > _WIDEST_FLAG):
            return
        load.is_poll |= bool(mode & Mode.REPEATED)
        earlier, self._last_load[site] = self._last_load.get(site), load
        if earlier and earlier.address == load.address:
            earlier.is_poll = load.is_poll = True

    def _pieces(
        self, start: int, size: int, count: int, stride: int, origin: Origin
    ) -> Iterator[tuple[int, int, tuple[tuple[int, int], ...]]]:
        """Each lies in one region, since one instruction may reach into several windows."""
        if size <= 0 or count <= 0:
            raise ValueError("an access to nothing")
        start, stride = min(start, start + (count - 1) * stride), abs(stride)
        end = start + (count - 1) * stride + size
        if count == 1 or stride <= size:
            while start < end:
                cut = min(end, self._memory.next_boundary(start))
                yield start, int(cut) - start, ()
                start = int(cut)
        elif end <= self._memory.next_boundary(start):
            yield start, size, ((count, stride),)
        else:
            if count > _MOST_SCATTERED_RUNS:
                self._blindness.note(origin["site"], SCATTERED)
            for index in range(min(count, _MOST_SCATTERED_RUNS)):
                yield from self._pieces(start + index * stride, size, 1, 0, origin)
