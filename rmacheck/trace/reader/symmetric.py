"""Translates the calls on symmetric memory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

from rmacheck.api.acts import Act
from rmacheck.api.symmetric import active_set, allocated_size, does_nothing, events_of, mutex_at
from rmacheck.model.datatypes import PREDEFINED, Datatype
from rmacheck.model.events import Access, Release, RequestDone, SymmetricCall
from rmacheck.model.handles import Communicator, Flavor, Window
from rmacheck.model.memory import Address, Block, Death, Expiry, Memory, Storage
from rmacheck.model.numbers import Number
from rmacheck.trace.format import STATIC_END, STATIC_START, State
from rmacheck.trace.reader.call import Call, OnReturn
from rmacheck.trace.reader.memory import process_space
from rmacheck.trace.reader.process import Process
from rmacheck.trace.records import Fields

_STATICS = 0  # their number among the allocations


class Symmetric:
    """Each rank's copy of each allocation is a space, so that any rank can name another's."""

    def __init__(self, process: Process, constants: Mapping[str, int]) -> None:
        self.process, self._world = process, process.world
        self.numbers: dict[int, int] = {}  # of this rank's allocations, by space
        self.ends: dict[Block, Expiry] = {}
        self.default = self._context("default", self._world.everyone)
        self.contexts: dict[int, Window] = {}  # those that the program has made, by handle
        self.requests = count(-1, -1)  # apart from MPI's
        self._made = count(1)
        self._copies: dict[int, list[Block]] = {}  # of other ranks, to which this one has pointers; by number
        if STATIC_START in constants:
            self._allocate(_STATICS, constants[STATIC_START], constants[STATIC_END] - constants[STATIC_START], None)

    def space(self, number: int, rank: int) -> int:
        return process_space(self._world.size) + self._world.id_of(("symmetric", number, rank))

    def translate(self, call: Call) -> OnReturn:
        assert call.spec.meaning
        given, act = _Arguments(call, self), call.spec.meaning.act
        is_void = does_nothing(given, call.arguments.get("old"))
        events = events_of(given, call.origin, has_succeeded=call.state != State.IDLE and not is_void)
        head = events[0]
        assert isinstance(head, SymmetricCall)
        if call.state == State.ENTERED:
            head.is_stuck = act is Act.WATCH and not call.spec.meaning.failure
            events = [each for each in events if not isinstance(each, RequestDone | Access)]
        self.process.events += events
        return None if is_void else lambda results: self._returned(call, given, head, results)

    def _returned(self, call: Call, given: _Arguments, head: SymmetricCall, results: Fields) -> None:
        assert call.spec.meaning
        act, memory = call.spec.meaning.act, self.process.memory
        if head.freed and (block := head.freed.memory.block) and block.storage is Storage.SYMMETRIC:
            self.ends[block] = end = Expiry(Death.FREED if act is Act.FREE else Death.REALLOCATED, head.site)
            for copy in (block, *self._copies.pop(self.numbers[block.start.space], ())):
                memory.forget(copy)
            self.process.events.append(Release(block=block, cause=end.cause, **call.origin))
        if act is Act.ALLOCATE and isinstance(size := allocated_size(given), int) and (number := next(self._made)):
            self._allocate(number, results["return"], size * bool(results["return"]), call)
        elif act is Act.MAKE_CONTEXT:
            members = None if "team" in call.arguments else self._world.everyone
            self.contexts[results["made"]] = self._context((self.process.rank, call.position), members)
        elif act is Act.FREE_CONTEXT:
            self.contexts.pop(call.arguments["context"], None)
        elif act is Act.POINT and results["return"] not in (0, own := call.arguments["address"]):
            there, whole = given.twin("address", call.arguments["target"]), memory.memory(own).block
            if there and whole and memory.address(results["return"]) != there:
                copy = replace(whole, start=Address(there.space, 0))
                self._copies.setdefault(self.numbers[whole.start.space], []).append(copy)
                memory.map(results["return"], int(memory.next_boundary(own)) - own, there, copy)

    def _allocate(self, number: int, start: int, size: int, call: Call | None) -> None:
        address = Address(self.space(number, self.process.rank), 0)
        self.numbers[address.space] = number
        block = (
            Block(address, size, Storage.SYMMETRIC, made_at=call.origin["site"])
            if call
            else Block(address, None, Storage.STATIC)
        )
        self.process.memory.map(start, size, address, block)

    def _context(self, key: object, members: tuple[int, ...] | None) -> Window:
        return Window(self._world.id_of(("context", key)), members, Flavor.SYMMETRIC, domain=0)


class _Arguments:
    def __init__(self, call: Call, symmetric: Symmetric) -> None:
        self.spec, self._given, self._position = call.spec, call.arguments, call.position
        self._symmetric, self._process = symmetric, symmetric.process

    def number(self, role: str) -> int:
        return int(self._given[role])

    def memory(self, role: str) -> Memory:
        space, pointer = self._process.memory, self._given[role]
        if (is_symmetric := self._given.get(f"{role}_is_symmetric")) is None:
            return space.memory(pointer, self._position)
        memory = space.memory(pointer)
        if memory.address and memory.block and memory.block.storage is Storage.STATIC:
            return replace(memory, block=replace(memory.block, start=memory.address))  # its variable is not known
        if memory.block or not (pointer and memory.address):
            return memory
        if (gone := space.freed_at(pointer)) and gone[1] in self._symmetric.ends:
            return Memory(*gone, expired=self._symmetric.ends[gone[1]])
        return memory if is_symmetric else replace(memory, block=Block(memory.address, None, Storage.HEAP))

    def twin(self, role: str, rank: int) -> Address | None:
        own = self._process.memory.address(self._given[role])
        number = self._symmetric.numbers.get(own.space)
        return None if number is None else Address(self._symmetric.space(number, rank), own.offset)

    def item(self) -> Datatype | None:
        assert self.spec.meaning
        return PREDEFINED.get(self.spec.meaning.item)

    def context(self) -> Window:
        return self._symmetric.contexts.get(self._given.get("context", 0), self._symmetric.default)

    def contexts(self, every: bool) -> list[Window]:
        return [self._symmetric.default, *self._symmetric.contexts.values()] if every else [self.context()]

    def team(self) -> tuple[Communicator, int | None]:
        """The members of a team that has a handle are not recorded."""
        world, rank = self._process.world, self._process.rank
        members = None if "team" in self._given else world.everyone
        if is_active_set := "log_stride" in self._given:
            members = active_set(self.number, world.size)
        comm = Communicator(world.id_of(("team", is_active_set, members)), members)
        return comm, members.index(rank) if members and rank in members else None

    def mutex(self) -> Number | None:
        address = self.twin("remote", 0)
        return mutex_at(address.space, address.offset) if address else None

    def request(self) -> int:
        return next(self._symmetric.requests)
