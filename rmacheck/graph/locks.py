"""The lock epochs on each target, and the locks that are held around an access."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rmacheck.graph.epochs import LOCKS, Epoch, Epochs, target_rank
from rmacheck.graph.order import Order
from rmacheck.graph.timeline import Timeline
from rmacheck.model.events import Event, Sync, SyncKind, ThreadAction, ThreadSync
from rmacheck.model.handles import Flavor, LockType, Window


class WindowLock(NamedTuple):
    window: int
    target: int | None  # a world rank; None for every rank, or for an unknown one
    is_exclusive: bool


@dataclass(eq=False, slots=True)
class Lockset:
    """`Locks` makes each only once."""

    windows: frozenset[WindowLock] = frozenset()
    mutexes: frozenset[Hashable] = frozenset()

    def excludes_rank(self, other: Lockset) -> bool:
        """Whether two ranks cannot hold these at once."""
        for window, target, is_exclusive in self.windows:
            for its_window, its_target, it_is_exclusive in other.windows:
                is_on_same_part = window == its_window and (target == its_target or None in (target, its_target))
                if is_on_same_part and (is_exclusive or it_is_exclusive):
                    return True
        return False

    def excludes_thread(self, other: Lockset) -> bool:
        """Whether two threads of one rank cannot hold these at once."""
        return not self.mutexes.isdisjoint(other.mutexes)


@dataclass(slots=True)
class _Hold:
    first: int
    last: int
    lock: Hashable
    guards_loads: bool = True  # it is certainly granted when the call returns


class _Holds:
    """What one rank or thread holds at each tick."""

    def __init__(self, holds: Iterable[_Hold]) -> None:
        self._ticks = [0]
        self._held: list[list[_Hold]] = [[]]
        for hold in sorted(holds, key=lambda hold: hold.first):
            self._ticks.append(hold.first)
            self._held.append([*(earlier for earlier in self._held[-1] if earlier.last > hold.first), hold])

    def over(self, first: int, last: int) -> list[_Hold]:
        held = self._held[bisect_right(self._ticks, first) - 1]
        return held and [hold for hold in held if hold.last >= last]


def is_granted_at_once(window: Window, origin: int, target: int | None) -> bool:
    """Any other lock may be taken as late as its first operation completes."""
    return target in (None, origin) or window.flavor in (Flavor.SHARED, Flavor.MUTEXES)


class Locks:
    def __init__(self, timeline: Timeline, epochs: Epochs) -> None:
        self._timeline, self._epochs = timeline, epochs
        self._locksets: dict[tuple[object, ...], Lockset] = {}
        # By window, target (None for `lock_all`) and whether exclusive; then by lane.
        self._sure: dict[tuple[int, int | None, bool], dict[int, list[Epoch]]] = {}
        self._lock_epochs = [epoch for epoch in epochs.all if epoch.kind in LOCKS]
        for epoch in self._lock_epochs:
            opener = epoch.opener
            target = target_rank(opener)
            if (target is not None or epoch.kind is SyncKind.LOCK_ALL) and not epoch.is_doubtful:
                key = opener.window.id, target, opener.lock_type is LockType.EXCLUSIVE
                self._sure.setdefault(key, {}).setdefault(timeline.lane[opener], []).append(epoch)

    @cached_property
    def may_exclude(self) -> bool:
        """Whether any lock of the run can keep another rank or thread out."""
        locks = (call for call in self._timeline.events(Sync) if call.kind is SyncKind.LOCK)
        is_exclusive = any(lock.lock_type is not LockType.SHARED for lock in locks)
        return is_exclusive or bool(self._epochs.unknown_spans or self._mutex_holds)

    def end(self, epoch: Epoch) -> Event:
        return epoch.closer or self._timeline.end_of_thread(epoch.opener)

    def on(self, window: int, target: int, *, only_exclusive: bool = False) -> Iterator[list[Epoch]]:
        """The epochs that certainly lock a target, as series in program order."""
        keys = [(window, target, True), (window, target, False), (window, None, False)]
        for key in keys[: 1 if only_exclusive else None]:
            yield from self._sure.get(key, {}).values()

    def rivalries(self) -> Iterator[tuple[int, Epoch, list[Epoch]]]:
        """Each target and epoch on it, with each series of another rank's epochs that conflict with that epoch."""
        for window, target, is_exclusive in self._sure:
            if is_exclusive and target is not None:
                for series in self.on(window, target):
                    is_shared = series[0].opener.lock_type is not LockType.EXCLUSIVE
                    for rivals in self.on(window, target, only_exclusive=is_shared):
                        if rivals[0].opener.rank != series[0].opener.rank:
                            yield from ((target, epoch, rivals) for epoch in series)

    def overlapping(self, epoch: Epoch, series: Sequence[Epoch], order: Order) -> Epoch | None:
        """One of the series that is ordered neither wholly before the epoch nor wholly after it."""
        other = last_where(series, lambda other: not order.precedes(self.end(epoch), other.opener))
        return other if other and not order.precedes(self.end(other), epoch.opener) else None

    def held(self, start: Event, end: Event | None, *, by_loads: bool) -> Lockset:
        """The locks held from one event of a rank to another."""
        first = self._timeline.tick[start]
        last = self._timeline.tick[end] if end and end.rank == start.rank else first
        return self._lockset(start, first, last, by_loads)

    def held_before(self, call: Event) -> Lockset:
        tick = self._timeline.tick[call]
        return self._lockset(call, tick - 1, tick, by_loads=False)

    def release_after(self, event: Event) -> Event:
        """The call that ends the lock epoch of an operation, or the innermost one around another event."""
        if epoch := self._epochs.of.get(event):
            return self.end(epoch) if epoch.kind in LOCKS else event
        tick = self._timeline.tick[event]
        holds = self._window_holds[event.rank].over(tick, tick)
        events = self._timeline.streams[event.rank].events
        return events[min(holds[-1].last, len(events)) - 1] if holds else event

    def mutex_release_after(self, event: Event, rival: Lockset) -> Event:
        """Where a thread stops keeping out the holder of other mutexes."""
        tick, own = self._timeline.tick[event], self._mutex_holds.get(self._timeline.lane[event])
        holds = own.over(tick, tick) if own else ()
        last = max((hold.last for hold in holds if hold.lock in rival.mutexes), default=tick)
        events = self._timeline.streams[event.rank].events
        return events[last - 1] if last <= len(events) else event

    def _lockset(self, start: Event, first: int, last: int, by_loads: bool) -> Lockset:
        holds = self._window_holds[start.rank].over(first, last)
        windows = tuple([hold.lock for hold in holds if hold.guards_loads or not by_loads]) if holds else ()
        own = self._mutex_holds.get(self._timeline.lane[start])
        mutexes = tuple(hold.lock for hold in own.over(first, last)) if own else ()
        if (windows, mutexes) not in self._locksets:
            locks = frozenset(lock for lock in windows if isinstance(lock, WindowLock))
            self._locksets[windows, mutexes] = Lockset(locks, frozenset(mutexes))
        return self._locksets[windows, mutexes]

    @cached_property
    def _window_holds(self) -> dict[int, _Holds]:
        tick = self._timeline.tick
        holds: dict[int, list[_Hold]] = {rank: [] for rank in self._timeline.streams}
        for epoch in self._lock_epochs:
            opener = epoch.opener
            target = target_rank(opener)
            is_exclusive = epoch.kind is SyncKind.LOCK and opener.lock_type is not LockType.SHARED
            lock = WindowLock(opener.window.id, target, is_exclusive)
            at_once = is_granted_at_once(opener.window, opener.rank, target)
            holds[opener.rank].append(_Hold(tick[opener], tick[self.end(epoch)], lock, at_once))
        for escape, fix in self._epochs.unknown_spans.items():
            last = tick[fix or self._timeline.end_of_thread(escape)]
            holds[escape.rank].append(_Hold(tick[escape], last, WindowLock(escape.window.id, None, True)))
        return {rank: _Holds(own) for rank, own in holds.items()}

    @cached_property
    def _mutex_holds(self) -> dict[int, _Holds]:
        timeline = self._timeline
        holds: dict[int, list[_Hold]] = defaultdict(list)
        taken: dict[tuple[int, Hashable], list[ThreadSync]] = defaultdict(list)
        for event in timeline.events(ThreadSync):
            lane = timeline.lane[event]
            if event.action is ThreadAction.LOCK:
                taken[lane, event.key].append(event)
            elif event.action is ThreadAction.UNLOCK and taken[lane, event.key]:
                holds[lane].append(_Hold(timeline.tick[taken[lane, event.key].pop()], timeline.tick[event], event.key))
        for (lane, key), locks in taken.items():
            holds[lane] += [
                _Hold(timeline.tick[lock], timeline.tick[timeline.end_of_thread(lock)], key) for lock in locks
            ]
        return {lane: _Holds(own) for lane, own in holds.items()}


def last_where(series: Sequence[Epoch], holds: Callable[[Epoch], bool]) -> Epoch | None:
    """The last epoch with a property that a series has up to some point and then no more."""
    count = bisect_left(series, True, key=lambda epoch: not holds(epoch))
    return series[count - 1] if count else None


def last_begun_before(event: Event, series: Sequence[Epoch], order: Order) -> Epoch | None:
    return last_where(series, lambda epoch: order.precedes(epoch.opener, event))
