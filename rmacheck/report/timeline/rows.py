"""Gives each step a row, such that arrows point down, collectives line up and racing accesses overlap."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import permutations, product

import networkx as nx

from rmacheck.model.witness import ArrowKind, Witness

# Where not all wishes can be met, as in a deadlock, the weakest go first.
_POSSIBLE, _RACE, _CERTAIN = range(3)


class Rows:
    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        steps = witness.steps
        self.lanes = sorted({(step.rank, step.thread) for step in steps})
        self.column = [self.lanes.index((step.rank, step.thread)) for step in steps]
        self.pairs: dict[tuple[int, int], ArrowKind] = {}  # by source and sink
        for arrow in witness.arrows:
            for source, sink in product(arrow.sources, arrow.sinks):
                if self.column[source] != self.column[sink]:
                    self.pairs.setdefault((source, sink), arrow.kind)
        # Calls that wait for each other, such as those of one barrier.
        self.meetings = sorted(
            sorted(group) for group in nx.strongly_connected_components(nx.DiGraph(list(self.pairs))) if len(group) > 1
        )
        self.meeting_of = {number: group for group in self.meetings for number in group}
        self._needs: dict[int, list[tuple[int, int]]] = defaultdict(list)  # earlier steps, with how much that matters
        self._reaches_far: set[int] = set()
        self._gather_wishes()
        self.row: dict[int, int] = {}
        self.count = 0
        self._schedule()

    def target_column(self, rank: int | None) -> int | None:
        return next((column for column, lane in enumerate(self.lanes) if lane[0] == rank), None)

    def racers(self) -> Iterator[tuple[list[int], Sequence[int]]]:
        """For both sides of a race, the steps after all of which it begins, and after any of which it is over."""
        witness = self._witness
        flights = {flight.operation: flight for flight in witness.flights}
        for number, step in enumerate(witness.steps if witness.race else ()):
            if step.role not in ("fault", "counterpart"):
                continue
            if (flight := flights.get(number)) is None:
                yield [number], [number]
            elif witness.race == "origin":
                yield [number], [] if flight.origin_end is None else [flight.origin_end]
            else:
                yield [number, *([] if flight.gate is None else [flight.gate])], flight.target_ends

    def _gather_wishes(self) -> None:
        for (source, sink), kind in self.pairs.items():
            if sink not in self.meeting_of.get(source, ()):
                self._needs[sink].append((source, _POSSIBLE if kind == "possible" else _CERTAIN))
                if abs(self.column[source] - self.column[sink]) > 1:
                    self._reaches_far.add(source)
        for flight in self._witness.flights:
            target = self.target_column(flight.target)
            if target is not None and abs(self.column[flight.operation] - target) > 1:
                self._reaches_far.add(flight.operation)
        for (starts, _), (other_starts, ends) in permutations(self.racers(), 2):
            for start, end in product(starts, ends):
                if start not in other_starts and start not in self.meeting_of.get(end, ()):
                    self._needs[end].append((start, _RACE))

    def _schedule(self) -> None:
        steps = self._witness.steps
        queues: list[deque[int]] = [deque() for _ in self.lanes]
        for number, step in enumerate(steps):
            if step.kind != "end":
                queues[self.column[number]].append(number)
        while heads := [queue[0] for queue in queues if queue]:
            choices = (self._next_row(heads, weakest) for weakest in (_POSSIBLE, _RACE, _CERTAIN))
            for number in next(filter(None, choices), heads):
                self.row[queues[self.column[number]].popleft()] = self.count
            self.count += 1
        self.row.update((number, self.count) for number, step in enumerate(steps) if step.kind == "end")
        self.count += 1

    def _next_row(self, heads: list[int], weakest: int) -> list[int]:
        """A meeting, or a step whose arrow crosses a lane, has a row to itself."""
        ready = [
            head
            for head in heads
            if all(need in self.row or weight < weakest for need, weight in self._needs.get(head, ()))
        ]
        singles = [head for head in ready if head not in self.meeting_of]
        meetings = (self.meeting_of[head] for head in ready if head in self.meeting_of)
        waiting = ([number for number in meeting if number not in self.row] for meeting in meetings)
        return (
            [head for head in singles if head not in self._reaches_far]
            or singles[:1]
            or next((meeting for meeting in waiting if set(meeting) <= set(ready)), [])
        )
