"""The state of one process that the translators share."""

from __future__ import annotations

from rmacheck.model.events import Event
from rmacheck.model.memory import Buffer
from rmacheck.trace.format import WATCHES_ALLOC_MEM
from rmacheck.trace.reader.communicators import Communicators, World
from rmacheck.trace.reader.datatypes import Datatypes
from rmacheck.trace.reader.memory import AddressSpace
from rmacheck.trace.reader.requests import Requests
from rmacheck.trace.records import RecordFile


class Process:
    def __init__(self, world: World, file: RecordFile, events: list[Event]) -> None:
        rank, constants = file.header.rank, file.constants()
        self.world, self.rank, self.events = world, rank, events
        self.memory = AddressSpace(rank, file.releases(), file.resumed_at)
        self.watches_alloc_mem = WATCHES_ALLOC_MEM in constants
        self.datatypes = Datatypes(constants)
        self.requests = Requests(events)
        self.communicators = Communicators(world, rank, constants, events, self.requests)

    def buffer(self, role: str, pointer: int, count: int, datatype: int, position: int | None = None) -> Buffer:
        return self.memory.buffer(role, pointer, count, self.datatypes.use(datatype), position)
