"""Follows which memory a rank's calls still use."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import defaultdict
from typing import Generic, TypeVar

from rmacheck.checks.arguments.operands import Exposure, Operand, buffers_of
from rmacheck.model.events import (
    Attach,
    Detach,
    Escape,
    Event,
    Finalize,
    HandleLost,
    Operation,
    WindowCreate,
    WindowFree,
)
from rmacheck.model.handles import PROC_NULL, Flavor
from rmacheck.model.memory import Address, Block, Memory

_User = TypeVar("_User")


class _Users(Generic[_User]):
    """What refers to each piece of memory, in a form that finds everything within a block."""

    def __init__(self) -> None:
        self._places: list[tuple[int, int]] = []
        self._users: dict[tuple[int, int], list[_User]] = {}

    def add(self, memory: Memory | None, user: _User) -> None:
        address = memory and (memory.block.start if memory.block else memory.address)
        if address and isinstance(address.offset, int):
            place = (address.space, address.offset)
            if place not in self._users:
                insort(self._places, place)
            self._users.setdefault(place, []).append(user)

    def take(self, block: Block) -> list[_User]:
        space, start = block.start.space, block.start.offset
        if not (self._places and isinstance(start, int)):
            return []
        end = start + (block.size if isinstance(block.size, int) and block.size else 1)
        within = slice(bisect_left(self._places, (space, start)), bisect_left(self._places, (space, end)))
        places = self._places[within]
        del self._places[within]
        return [user for place in places for user in self._users.pop(place)]


class MemoryInUse:
    """One rank's operation buffers and exposed memory, as its events go by."""

    def __init__(self) -> None:
        self.buffers: _Users[Operand] = _Users()
        self._exposures: _Users[Exposure] = _Users()
        self._live: defaultdict[int, dict[Address | None, Exposure]] = defaultdict(dict)  # by window, then by base

    def follow(self, event: Event) -> None:
        match event:
            case Operation() if event.target != PROC_NULL:
                for buffer in buffers_of(event):
                    if buffer.count != 0:
                        self.buffers.add(buffer.memory, buffer)
            case WindowCreate() | Attach() if event.memory:
                self._exposures.add(event.memory, event)
                self._live[event.window.id][event.memory.address] = event
            case Detach() if event.memory.address in self._live[event.window.id]:
                del self._live[event.window.id][event.memory.address]
            case Detach() | WindowFree() | Escape() | HandleLost():  # a detach of who knows what may end any
                self._live.pop(event.window.id, None)
            case Finalize():
                self._live.clear()

    def take_exposures(self, block: Block) -> list[Exposure]:
        return [
            exposure
            for exposure in self._exposures.take(block)
            if exposure.memory and self._live[exposure.window.id].get(exposure.memory.address) is exposure
            if exposure.size != 0 or exposure.window.flavor is Flavor.SHARED  # the others' segments are in its block
        ]
