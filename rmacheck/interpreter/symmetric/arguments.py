"""The arguments of a call on symmetric memory, as the builder of events asks for them."""

from __future__ import annotations

from dataclasses import replace

from rmacheck.api.symmetric import SYMMETRIC_ROLES, events_of, mutex_at
from rmacheck.interpreter.mpi.buffers import address_of, memory_of
from rmacheck.interpreter.mpi.invocation import Invocation
from rmacheck.interpreter.symmetric.memory import twin_of
from rmacheck.interpreter.symmetric.teams import context_of, contexts_of, team_of
from rmacheck.model.basic_types import TypeClass
from rmacheck.model.datatypes import PREDEFINED, Datatype
from rmacheck.model.events import Event
from rmacheck.model.handles import Communicator, Window
from rmacheck.model.memory import Address, Memory
from rmacheck.model.numbers import Number

_FLOATS = {4: "FLOAT", 8: "DOUBLE"}
_BY_SIZE = {1: "CHAR", 2: "SHORT", 4: "INT", 8: "LONG", 16: "LONG_DOUBLE"}


class SymmetricArguments:
    def __init__(self, call: Invocation) -> None:
        self._call, self.spec = call, call.spec

    def emit(self, has_succeeded: bool = True) -> list[Event]:
        events = events_of(self, self._call.place, has_succeeded)
        for event in events:
            self._call.rank.emit(event)
        return events

    def number(self, role: str) -> Number | None:
        return self._call.target() if role == "target" else self._call.number(role)

    def memory(self, role: str) -> Memory:
        """The compiler compares a pointer's type with the call's, so the rules need not."""
        return replace(memory_of(self._call, role), element=None)

    def twin(self, role: str, rank: int) -> Address | None:
        at = self._call.rank.heap.pointer(self._call.value(role))
        there = twin_of(self._call.rank, at, rank) if at else None
        return address_of(there) if there else None

    def item(self) -> Datatype | None:
        assert self.spec.meaning
        if self.spec.meaning.item:
            return PREDEFINED[self.spec.meaning.item]
        details = (self._call.details.get(role) for role in SYMMETRIC_ROLES)
        element = next((each.element for each in details if each and each.element), None)
        if element is None or len(element.members) != 1:
            return None
        scalar = element.members[0]
        names = _BY_SIZE | _FLOATS if scalar.type_class is TypeClass.FLOATING else _BY_SIZE
        return PREDEFINED.get(names.get(scalar.size, ""))

    def context(self) -> Window:
        (win := context_of(self._call)).is_dirty = True
        return win.model

    def contexts(self, every: bool) -> list[Window]:
        return [win.model for win in contexts_of(self._call, every)]

    def team(self) -> tuple[Communicator, Number | None] | None:
        team = team_of(self._call)
        return (team.comm.model, team.comm.rank) if team else None

    def mutex(self) -> Number | None:
        rank = self._call.rank
        at = rank.heap.pointer(self._call.value("remote"))
        if at is None or not at.block.twin:
            return self._call.number("remote")
        return mutex_at(rank.world.network.identity(at.block.twin), address_of(at).offset)

    def request(self) -> int:
        return next(self._call.rank.mpi.request_ids)
