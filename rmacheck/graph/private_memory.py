"""Memory that only one thread reaches, where program order tells at a glance which uses can meet."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import TYPE_CHECKING

from rmacheck.graph.spatial import clusters
from rmacheck.model.events import (
    Access,
    Attach,
    Event,
    Operation,
    OperationKind,
    SymmetricCall,
    UnseenAccess,
    WindowCreate,
)
from rmacheck.model.memory import Address, Buffer

if TYPE_CHECKING:
    from rmacheck.graph.event_graph import EventGraph


class PrivateMemory:
    def __init__(self, graph: EventGraph, messages: Iterable[tuple[Event, Buffer, bool]]) -> None:
        tick, completion = graph.timeline.tick, graph.completion
        exposed = {
            call.memory.address.space
            for call in graph.events(WindowCreate, Attach)
            if call.memory and call.memory.address
        }
        for head in graph.events(SymmetricCall):
            exposed.update(each.memory.address.space for each in head.objects if each.memory.address)
        exposed.update(
            each.displacement.space
            for each in graph.events(Operation)
            if each.remote and isinstance(each.displacement, Address)
        )
        uses: dict[int, list[tuple[int, float, bool, Event]]] = defaultdict(list)  # from a tick to before another
        for operation in graph.events(Operation):
            end = completion.at_origin.get(operation)
            last = tick[end] if end and completion.sure_ends(operation, at_target=False) is None else math.inf
            for buffer in (operation.origin, operation.result, operation.compare):
                if buffer and buffer.memory.address:
                    is_write = buffer is operation.result or operation.kind is OperationKind.GET
                    uses[buffer.memory.address.space].append((tick[operation], last + 1, is_write, operation))
        self.reachable = exposed | uses.keys()  # the objects that RMA can reach
        exposed |= {
            each.displacement.space for each in graph.events(Operation) if isinstance(each.displacement, Address)
        }
        private = set() if graph.timeline.has_threads else uses.keys() - exposed
        for access in graph.events(Access, UnseenAccess) if private else ():
            if access.address.space in private:
                is_write = access.is_store if isinstance(access, Access) else access.may_store
                uses[access.address.space].append((tick[access], tick[access] + 1, is_write, access))
        for call, buffer, is_write in messages if private else ():
            if (address := buffer.memory.address) and address.space in private:
                uses[address.space].append((tick[call], tick[graph.channels.end_of(call) or call] + 1, is_write, call))
        self._busy: dict[int, set[Event]] = {}
        for space in private:
            if len({use[3].rank for use in uses[space]}) == 1:
                self._busy[space] = {
                    use[3]
                    for cluster in clusters(uses[space], itemgetter(0, 1))
                    if any(map(itemgetter(2), cluster))
                    for use in cluster
                }

    def is_alone(self, event: Event, address: Address) -> bool:
        """Whether the event uses a private object while nothing else does, or nothing but reads."""
        busy = self._busy.get(address.space)
        return busy is not None and event not in busy
