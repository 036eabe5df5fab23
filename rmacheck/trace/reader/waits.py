"""Works out from a hung job's events which ranks a blocked call is waiting for."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from rmacheck.model.events import (
    Collective,
    Event,
    Finalize,
    Operation,
    Receive,
    RequestDone,
    Send,
    Sync,
    SyncKind,
    WindowCreate,
    WindowFree,
)
from rmacheck.model.handles import LockType
from rmacheck.model.run import Ending, Run


def _meeting(event: Event) -> tuple[Hashable, tuple[int, ...]] | None:
    """For a collective call, what it counts under and who takes part."""
    if isinstance(event, Collective):
        return (event.comm.id, event.site.call), event.comm.members or ()
    if isinstance(event, WindowCreate | WindowFree) or (isinstance(event, Sync) and event.kind is SyncKind.FENCE):
        return (event.window.id, event.site.call), event.window.members or ()
    return None


class Waits:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._meetings: Counter[tuple[Hashable, int]] = Counter()
        self._starts: dict[tuple[int, int], Event] = {}  # by rank and request
        self._groups: dict[tuple[int, int, SyncKind], tuple[int, ...]] = {}  # of the last start and post
        self._named: Counter[tuple[int, SyncKind, int, int]] = Counter()  # how often a rank's call named another
        self._locks: dict[tuple[int, object], dict[int, bool]] = defaultdict(dict)  # whether each is exclusive
        for stream in run.streams:
            for event in stream.events:
                self._follow(event)
        lasts = (stream.events[-1] for stream in run.streams if stream.ending is Ending.BLOCKED)
        self._queued = {
            (each.window.id, each.target, each.rank) for each in lasts if isinstance(each, Sync | Operation)
        }

    def _follow(self, event: Event) -> None:
        if meeting := _meeting(event):
            self._meetings[meeting[0], event.rank] += 1
        if isinstance(event, Send | Receive | Collective | Operation) and event.request:
            self._starts[event.rank, event.request] = event
        if not isinstance(event, Sync):
            return
        window, rank = event.window.id, event.rank
        if event.kind in (SyncKind.START, SyncKind.POST):
            self._groups[window, rank, event.kind] = event.group or ()
        if event.kind in (SyncKind.START, SyncKind.POST, SyncKind.COMPLETE):
            others = self._groups.get((window, rank, SyncKind.POST if event.kind is SyncKind.POST else SyncKind.START))
            self._named.update((window, event.kind, rank, other) for other in others or ())
        elif event.kind in (SyncKind.LOCK, SyncKind.LOCK_ALL):
            self._locks[window, event.target][rank] = event.lock_type is LockType.EXCLUSIVE
        elif event.kind in (SyncKind.UNLOCK, SyncKind.UNLOCK_ALL):
            self._locks[window, event.target].pop(rank, None)

    def awaited(self, event: Event) -> set[int]:
        """Empty if that cannot be told, as for a receive from any source."""
        if isinstance(event, RequestDone):
            event = self._starts.get((event.rank, event.request), event)
        if meeting := _meeting(event):
            key, members = meeting
            return {rank for rank in members if self._meetings[key, rank] < self._meetings[key, event.rank]}
        if isinstance(event, Send | Receive):
            return {rank for index, rank in enumerate(event.comm.members or ()) if index == event.peer}
        if isinstance(event, Finalize):
            return {stream.rank for stream in self._run.streams if stream.ending is not Ending.FINISHED}
        if isinstance(event, Sync) and event.kind in (SyncKind.WAIT, SyncKind.TEST):
            return set(self._unanswered(event, SyncKind.POST, SyncKind.COMPLETE))
        if isinstance(event, Sync | Operation):
            return {*self._unanswered(event, SyncKind.START, SyncKind.POST), *self._lock_holders(event)} - {event.rank}
        return set()

    def _unanswered(self, event: Sync | Operation, own: SyncKind, answer: SyncKind) -> Iterable[int]:
        window, rank = event.window.id, event.rank
        for other in self._groups.get((window, rank, own), ()):
            if self._named[window, answer, other, rank] < self._named[window, own, rank, other]:
                yield other

    def _lock_holders(self, event: Sync | Operation) -> Iterable[int]:
        """A target of None is `lock_all`, which meets the locks on every target."""
        is_exclusive = self._locks[event.window.id, event.target].get(event.rank, False)
        for (window, target), holders in self._locks.items():
            if window == event.window.id and (target == event.target or None in (target, event.target)):
                rivals = (rank for rank, excludes in holders.items() if excludes or is_exclusive)
                yield from (rank for rank in rivals if (window, target, rank) not in self._queued)
