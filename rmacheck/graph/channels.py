"""Pairs the k-th call of one rank with the k-th of the others, as far as counting can be trusted."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import auto
from typing import Generic

from rmacheck.graph.gaps import calls_with_partners, gaps_together
from rmacheck.graph.order import Link, Pool
from rmacheck.graph.timeline import E, Timeline
from rmacheck.model.enums import KeyEnum
from rmacheck.model.events import (
    Collective,
    Drop,
    Escape,
    Event,
    Gap,
    Operation,
    RequestDone,
    RequestDropped,
    Resumption,
    Send,
    Sync,
    UnseenCommunication,
    WindowCreate,
)
from rmacheck.model.handles import MUTEXES


class Topic(KeyEnum):
    """What a rank's calls are counted for. A window's id is a topic too."""

    MESSAGES = auto()
    COLLECTIVES = auto()


@dataclass(frozen=True, slots=True)
class Row(Generic[E]):
    """Calls that match, one for each side of a channel; None where a side never got that far."""

    calls: Sequence[E | None]
    is_certain: bool


class Channels:
    """Collects what matching finds out about order."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.certain: list[Link] = []
        self.presumed: list[Link] = []  # matched by counting, though calls that were not seen could shift the count
        self.blocking: list[Link] = []  # waits that can deadlock, and that give no order
        self.mismatches: list[dict[int, Collective | None]] = []  # by rank, the first of a team's calls that disagree
        self.paired: set[Event] = set()  # the collectives that have all their partners
        self.loose = Pool([], [])  # calls whose partners are unknown
        self.pools = [self.loose]
        self._doubts: dict[tuple[int, Hashable], int] = {}
        self._request_ends = {
            (event.rank, event.request): event
            for event in timeline.events(RequestDone, RequestDropped)
            if isinstance(event, RequestDone) or event.how is Drop.ESCAPED
        }
        for unseen in timeline.events(UnseenCommunication):
            self.doubt(unseen, *Topic)
        if timeline.events(UnseenCommunication):  # it may take or release the same locks
            self.loosen(call for call in timeline.events(Sync) if call.window is MUTEXES)
        self._resumed = {event.rank: timeline.tick[event] for event in timeline.events(Resumption)}
        if self._resumed:
            self._pool_the_pause()
        for escape in timeline.events(Escape):
            self.doubt(escape, escape.window.id)
        self._skipping: set[tuple[int, Hashable]] = set()  # the doubts that gaps have caused
        for gaps, is_in_step in gaps_together(timeline) if len(timeline.streams) > 1 else ():
            if is_in_step:  # the calls that they stand for may order what comes before and after
                self.pools.append(Pool([*gaps], [*gaps]))
            else:
                for gap in gaps:
                    self._doubt_gap(gap)

    def doubt(self, event: Event, *topics: Hashable) -> None:
        """From this event on, the rank's count of calls on these topics may be wrong."""
        tick = self.timeline.tick[event]
        for topic in topics:
            self._doubts[event.rank, topic] = min(tick, self._doubts.get((event.rank, topic), tick))
        self.loosen([event])

    def is_doubted(self, event: Event, topic: Hashable) -> bool:
        """Whether the rank's count may be wrong by this event."""
        tick = self.timeline.tick[event]
        return self._doubts.get((event.rank, topic), tick) < tick

    def loosen(self, calls: Iterable[Event]) -> None:
        for call in calls:
            self.loose.sources.append(call)
            is_one_way = isinstance(call, Send) and not call.synchronous
            if not is_one_way and (end := self.end_of(call)):
                self.loose.sinks.append(end)

    def link(self, sources: Sequence[Event], sinks: Sequence[Event], is_certain: bool) -> None:
        if sources and sinks:
            (self.certain if is_certain else self.presumed).append(Link(sources, sinks))

    def end_of(self, call: Event) -> Event | None:
        """Where a call returns: at its request's wait if it has one."""
        request = getattr(call, "request", None)
        return call if request is None else self._request_ends.get((call.rank, request))

    def align(self, sides: Sequence[tuple[int, Sequence[E]]], *topics: Hashable) -> tuple[list[Row[E]], list[E]]:
        """Match the calls of some ranks by count. Return the rows, and the calls that counting cannot place."""
        longest = max(len(calls) for _, calls in sides)
        counts = {self._trusted(rank, calls, topics, longest) for rank, calls in sides}
        trusted = min(counts)
        # Gaps at different counts have shifted the calls between them.
        is_shifted = len(counts) > 1 and any((rank, topic) in self._skipping for rank, _ in sides for topic in topics)
        placed = longest if not is_shifted and all(len(calls) == longest for _, calls in sides) else trusted
        rows = [
            Row([calls[index] if index < len(calls) else None for _, calls in sides], index < trusted)
            for index in range(placed)
        ]
        return rows, [call for _, calls in sides for call in calls[placed:]]

    def is_uncounted(self, call: Event, members: Sequence[int] | None = None) -> bool:
        """Whether its partner may have been called in a pause. A collective call has `members`."""
        if call.rank not in self._resumed:
            return False
        if members is None or getattr(call, "request", None) is not None:
            return True
        is_counted = isinstance(call, WindowCreate) or len(members) == len(self.timeline.streams)
        return not is_counted and not self.is_before_pause(call)

    def is_before_pause(self, call: Event) -> bool:
        return self.timeline.tick[call] < self._resumed.get(call.rank, 0)

    def _pool_the_pause(self) -> None:
        """A rank that resumed later may have heard from the others meanwhile."""
        timeline = self.timeline
        resumptions: list[Event] = [*timeline.events(Resumption)]
        self.loosen(resumptions)
        atomics = (each for each in timeline.events(Operation) if each.op or each.compare)
        self.pools.append(Pool([*atomics], resumptions))

    def _trusted(self, rank: int, calls: Sequence[Event], topics: Sequence[Hashable], longest: int) -> int:
        ticks = [self._doubts[rank, topic] for topic in topics if (rank, topic) in self._doubts]
        if not ticks:
            return longest if rank in self.timeline.streams else 0
        first_doubt = min(ticks)
        return sum(self.timeline.tick[call] < first_doubt for call in calls)

    def _doubt_gap(self, gap: Gap) -> None:
        calls = calls_with_partners(gap)
        on_windows = {call for call in calls if call.startswith("Win_") and not _makes_window(call)}
        topics = *(window.id for window in gap.windows), *(Topic if calls - on_windows else ())
        self._skipping.update((gap.rank, topic) for topic in topics)
        self.doubt(gap, *topics)


def _makes_window(call: str) -> bool:
    return call.startswith(("Win_create", "Win_allocate"))
