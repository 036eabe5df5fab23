"""Where each event stands in its rank and its thread."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypeVar, cast, overload

from rmacheck.model.events import Access, Event, Finalize, WindowCreate, WindowEvent, WindowFree
from rmacheck.model.handles import Window
from rmacheck.model.run import Ending, Run

E = TypeVar("E", bound=Event)
F = TypeVar("F", bound=Event)


@dataclass(eq=False, slots=True, kw_only=True)
class ThreadEnd(Event):
    """Stands after a thread's last event, for all that the thread might still have done."""


class Timeline:
    """Indexes a run. A *lane* is one thread of one rank, and a *tick* an event's place in its rank's stream."""

    def __init__(self, run: Run) -> None:
        self.streams = {stream.rank: stream for stream in run.streams}
        self.lane: dict[Event, int] = {}
        self.tick: dict[Event, int] = {}
        self.lane_count = 0
        self.ends: dict[int, dict[int, ThreadEnd]] = {}  # by rank and thread
        self._all: list[Event] = []
        self._selections: dict[tuple[type[Event], ...], list[Event]] = {}
        for stream in run.streams:
            self._index(stream.rank, stream.events)
        self._types: dict[type[Event], list[Event]] = defaultdict(list)
        for event in self._all:
            self._types[type(event)].append(event)
        self._calls = [event for event in self._all if type(event) is not Access]
        self.has_threads = any(len(ends) > 1 for ends in self.ends.values())
        self.kinds = frozenset(self._types)  # the types that the run has events of
        self._creations = {(event.window.id, event.rank): event for event in self.events(WindowCreate)}
        self._frees = {(event.window.id, event.rank): event for event in reversed(self.events(WindowFree))}
        self._finalized = {event.rank for event in self.events(Finalize)}

    def _index(self, rank: int, events: list[Event]) -> None:
        last = {event.thread: event for event in events}
        lanes = {thread: self.lane_count + index for index, thread in enumerate(last)}
        self.lane_count += len(lanes)
        self.ends[rank] = {thread: ThreadEnd(rank=rank, site=last[thread].site, thread=thread) for thread in last}
        events = [*events, *self.ends[rank].values()]
        self.lane.update({event: lanes[event.thread] for event in events})
        self.tick.update(zip(events, range(1, len(events) + 1), strict=True))
        self._all += events

    @overload
    def events(self, one: type[E], other: type[F], /) -> list[E | F]: ...

    @overload
    def events(self, *types: type[E]) -> list[E]: ...

    def events(self, *types: type[Event]) -> list[Any]:
        """The events of these types, rank by rank in program order."""
        selection = self._selections.get(types)
        if selection is None:
            kinds = _among(self.kinds, cast("tuple[type, ...]", types))
            if len(kinds) > 1:
                selection = [each for each in (self._all if Access in kinds else self._calls) if type(each) in kinds]
            else:
                selection = self._types[next(iter(kinds))] if kinds else []
            self._selections[types] = selection
        return selection

    @cached_property
    def call_ticks(self) -> dict[int, list[int]]:
        """By rank, those of all events but loads and stores."""
        ticks = defaultdict(list)
        for event in self._calls:
            ticks[event.rank].append(self.tick[event])
        return ticks

    def creation(self, window: Window, rank: int | None) -> WindowCreate | None:
        return None if rank is None else self._creations.get((window.id, rank))

    def free(self, window: Window, rank: int) -> WindowFree | None:
        return self._frees.get((window.id, rank))

    def is_stale(self, event: WindowEvent) -> bool:
        """Whether the rank had freed the window before this call."""
        free = self._frees.get((event.window.id, event.rank))
        return free is not None and self.tick[free] < self.tick[event]

    def has_finished(self, rank: int) -> bool:
        """Whether the rank will never make a call that its stream lacks."""
        return rank in self._finalized or (rank in self.streams and self.streams[rank].ending is Ending.FINISHED)

    def is_done_with(self, window: Window, rank: int) -> bool:
        """Whether the rank will never make a call on the window that its stream lacks."""
        return self.has_finished(rank) or self.free(window, rank) is not None

    def previous(self, event: Event) -> tuple[Event] | tuple[()]:
        """The event before it in its thread, if there is one."""
        events = self.streams[event.rank].events
        earlier = (events[index] for index in range(self.tick[event] - 2, -1, -1))
        return next(((each,) for each in earlier if each.thread == event.thread), ())

    def end_of_thread(self, event: Event) -> ThreadEnd:
        return self.ends[event.rank][event.thread]

    def open_end(self, rank: int) -> ThreadEnd | None:
        """The end of an unfinished rank, after which come all the calls that its stream lacks."""
        stream = self.streams.get(rank)
        if stream is None or not stream.events or self.has_finished(rank):
            return None
        return self.end_of_thread(stream.events[-1])


@cache
def _among(kinds: frozenset[type[Event]], types: tuple[type, ...]) -> frozenset[type[Event]]:
    return frozenset(kind for kind in kinds if issubclass(kind, types))
