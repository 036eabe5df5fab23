"""Keeps what each line of control in a process knows of the others, and turns that into events.

A *strand* is a thread, or a section, task or chunk of iterations that any thread might have run. Most strands never
touch MPI, and the graph's clocks grow with each thread that it is told of. So a strand takes a *lane*, which is the
`thread` of its events, only when it makes one, and gives it back when it ends.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from rmacheck.model.events import Event, ThreadAction, ThreadSync
from rmacheck.trace.reader.call import Origin

_SPARE_LANES = 4  # taking over a lane orders two strands, which may hide a race but never invents one


class Knowledge(dict[int, int]):
    """By lane, how many of its steps are known to be over."""

    def learn(self, other: Knowledge) -> None:
        for lane, steps in other.items():
            if self.get(lane, 0) < steps:
                self[lane] = steps


@dataclass(eq=False, slots=True)
class Strand:
    known: Knowledge = field(default_factory=Knowledge)
    lane: int | None = None
    locks: int = 0  # how many it holds
    doubt: str = ""  # why it was taken to follow another strand


class Lanes:
    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self.progress = Knowledge()  # all that is over
        self._observed: dict[int, Knowledge] = defaultdict(Knowledge)
        self._free: list[int] = []
        self._count = 1  # lane 0 is the main thread's

    def lane_of(self, strand: Strand) -> int:
        if strand.lane is None:
            over = [lane for lane in self._free if strand.known.get(lane, 0) == self.progress.get(lane, 0)]
            if over or len(self._free) >= _SPARE_LANES:
                strand.lane = (over or self._free)[0]
                self._free.remove(strand.lane)
            else:
                strand.lane, self._count = self._count, self._count + 1
        return strand.lane

    def retire(self, strand: Strand) -> None:
        if strand.lane:
            self._free.append(strand.lane)
            strand.lane = None

    def begin_step(self, strand: Strand, origin: Origin, index: int) -> None:
        """Put what the strand has learned before the events from `index` on."""
        own = origin["thread"]
        observed = self._observed[own]
        news = [(lane, steps) for lane, steps in strand.known.items() if lane != own and observed.get(lane, 0) < steps]
        observed.update(news)
        self._events[index:index] = [ThreadSync(action=ThreadAction.OBSERVE, key=key, **origin) for key in news]

    def end_step(self, strand: Strand, origin: Origin) -> None:
        lane = origin["thread"]
        steps = strand.known[lane] = self.progress[lane] = self.progress.get(lane, 0) + 1
        self._events.append(ThreadSync(action=ThreadAction.SIGNAL, key=(lane, steps), **origin))
