"""The nearest of some events before or after another."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable

from rmacheck.graph.timeline import Timeline
from rmacheck.model.events import Event


class Milestones:
    """Looks among the events of the same rank. An event is its own nearest milestone, if it is one."""

    def __init__(self, timeline: Timeline, events: Iterable[Event]) -> None:
        self._tick = timeline.tick.__getitem__
        self._by_rank: dict[int, list[Event]] = defaultdict(list)
        for event in sorted(events, key=self._tick):
            self._by_rank[event.rank].append(event)

    def before(self, event: Event) -> Event | None:
        events = self._by_rank[event.rank]
        count = bisect_right(events, self._tick(event), key=self._tick)
        return events[count - 1] if count else None

    def after(self, event: Event) -> Event | None:
        events = self._by_rank[event.rank]
        index = bisect_left(events, self._tick(event), key=self._tick)
        return events[index] if index < len(events) else None
