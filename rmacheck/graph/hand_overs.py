"""The order that locks force: a rank that asks for a lock while another is known to hold it gets it afterwards."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

from rmacheck.graph.epochs import Epoch
from rmacheck.graph.locks import is_granted_at_once, last_where
from rmacheck.graph.order import Link, Order
from rmacheck.graph.window_matching import asserts
from rmacheck.model.events import Event
from rmacheck.model.handles import Assertion

if TYPE_CHECKING:
    from rmacheck.graph.event_graph import EventGraph

# One hand-over can force another. Each round is a pass over the run, and chains this long are not seen in practice.
_MOST_ROUNDS = 8


class HandOvers:
    def __init__(self, graph: EventGraph, order: Order) -> None:
        self._graph = graph
        self.order = order
        self.links: list[Link] = []
        self.gates: dict[tuple[Epoch, int | None], list[Event]] = defaultdict(list)  # unlocks, by epoch and target
        self._first_completions: dict[Epoch, dict[int | None, Event]] = {}
        for _ in range(_MOST_ROUNDS):
            if not (links := self._new_links()):
                break
            self.links += links
            self.order = self.order.extended(links)

    def _new_links(self) -> list[Link]:
        links = []
        for target, epoch, rivals in self._graph.locks.rivalries():
            holder = last_where(rivals, partial(self._is_granted_before, epoch.opener, target))
            if holder is None or asserts(epoch.opener, Assertion.NOCHECK):
                continue
            unlock = self._graph.locks.end(holder)
            if not self.order.precedes(unlock, epoch.opener) and unlock not in self.gates.get((epoch, target), ()):
                self.gates[epoch, target].append(unlock)
                links.append(Link([unlock], [self._grant(epoch, target)]))
        return links

    def _is_granted_before(self, call: Event, target: int, epoch: Epoch) -> bool:
        return self.order.precedes(epoch.opener, call) and self.order.precedes(self._grant(epoch, target), call)

    def _grant(self, epoch: Epoch, target: int) -> Event:
        """The first call after which the lock on a target is certainly held, or has been."""
        graph, lock = self._graph, epoch.opener
        if is_granted_at_once(lock.window, lock.rank, target):
            return lock
        if epoch not in self._first_completions:
            ends = [(end, operation) for operation in epoch.operations if (end := graph.target_completion(operation))]
            ends.sort(key=lambda pair: -graph.position(pair[0]))
            self._first_completions[epoch] = {graph.target_rank(operation): end for end, operation in ends}
        return self._first_completions[epoch].get(target) or graph.locks.end(epoch)
