"""Finds the pairs of touches that share bytes while neither is over before the other begins."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from rmacheck.graph.order import Order
from rmacheck.graph.spatial import RangeIndex
from rmacheck.graph.touches import Side, Touch
from rmacheck.model.events import Event, Operation

Conflict: TypeAlias = Callable[[Touch, Touch], bool]

_LEAST_WORK_TO_RETIRE = 16
_MOST_PAIRS_OF_RANKS = 64


class Race(NamedTuple):
    first: Touch
    second: Touch
    bytes: range


def is_over_before(one: Touch, other: Touch, order: Order) -> bool:
    for end in one.ends:
        if order.precedes(end, other.start) or any(end is gate or order.precedes(end, gate) for gate in other.gates):
            return True
    return False


def find_races(touches: Iterable[Touch], order: Order, conflict: Conflict) -> Iterator[Race]:
    """The races that `_Found` takes for new. Two reads never race, nor two plain touches of a rank."""
    spaces: dict[Hashable, list[Touch]] = {}
    for touch in touches:
        spaces.setdefault(touch.extent.space, []).append(touch)
    found = _Found()
    for group in spaces.values():
        if len(group) < 2 or not any(touch.is_write for touch in group):
            continue
        for first, second in _Sweep(group, order).candidates():
            if (
                first.event is second.event
                or found.covers(first, second)
                or is_over_before(first, second, order)
                or is_over_before(second, first, order)
            ):
                continue
            if first.is_excluded_by(second):
                continue
            if (shared := first.extent.meet(second.extent)) and conflict(first, second):
                found.add(first, second)
                yield Race(first, second, shared)


class _Found:
    """Two places get a race for each two ranks. Past a number of those, they get one only for a rank that has none."""

    def __init__(self) -> None:
        self._places: dict[Hashable, int] = {}
        self._names: dict[Touch, tuple[int, int]] = {}  # a place and a rank
        self._races: dict[tuple[int, int, bool], tuple[set[tuple[int, int]], set[tuple[int, int]]]] = {}

    def covers(self, first: Touch, second: Touch) -> bool:
        if not self._races:
            return False
        one, other = sorted((self._name(first), self._name(second)))
        pairs, names = self._races.get((one[0], other[0], one[1] == other[1]), ((), ()))
        return (one[1], other[1]) in pairs or (len(pairs) >= _MOST_PAIRS_OF_RANKS and one in names and other in names)

    def add(self, first: Touch, second: Touch) -> None:
        one, other = sorted((self._name(first), self._name(second)))
        pairs, names = self._races.setdefault((one[0], other[0], one[1] == other[1]), (set(), set()))
        pairs.add((one[1], other[1]))
        names.update((one, other))

    def _name(self, touch: Touch) -> tuple[int, int]:
        if (name := self._names.get(touch)) is None:
            place = self._places.setdefault(_place(touch), len(self._places))
            name = self._names[touch] = place, touch.event.rank
        return name


def _place(touch: Touch) -> Hashable:
    return touch.event.site.stack, touch.role, touch.is_write, touch.is_certain


def _manner(touch: Touch) -> Hashable:
    """What else decides the conflicts of a touch."""
    event = touch.event
    if touch.is_atomic and isinstance(event, Operation) and event.target_type.layout:
        return event.window.id, event.kind, event.op, event.target_type.layout.pieces[0].basic.name
    return touch.is_poll, touch.is_atomic


class _Sweep:
    """Goes through the touches of one space in causal order, and keeps only those that may still race.

    A touch is dropped when every lane has passed its end, or when a later one repeats it: whatever would race with
    the earlier one from then on races with the later one too.
    """

    def __init__(self, touches: list[Touch], order: Order) -> None:
        self._order = order
        self._touches = sorted(touches, key=lambda touch: max(map(order.height, (touch.start, *touch.gates))))
        self._has_one_plain_rank = len({touch.event.rank for touch in touches if touch.side is Side.PLAIN}) <= 1
        self._live: dict[Hashable, Touch] = {}
        self._indexes: dict[tuple[bool, bool], RangeIndex[Touch]] = defaultdict(
            RangeIndex
        )  # by whether they write, and are private
        # For each lane, the earliest start among the touches that are still to come, last first.
        self._upcoming: dict[int, list[Event]] = {}
        timeline = order.timeline
        for touch in reversed(self._touches):
            starts = self._upcoming.setdefault(timeline.lane[touch.start], [])
            starts.append(min([touch.start, *starts[-1:]], key=timeline.tick.__getitem__))

    def candidates(self) -> Iterator[tuple[Touch, Touch]]:
        work = 0  # since the last pass over the live touches, which it pays for
        for touch in self._touches:
            work += 2
            if work > len(self._live) + len(self._upcoming) + _LEAST_WORK_TO_RETIRE:
                self._retire()
                work = 0
            is_write, is_private = self._category(touch)
            for (writes, are_private), index in self._indexes.items():
                if (writes or is_write) and not (are_private and is_private):
                    for earlier in index.overlapping(touch.extent.low, touch.extent.high):
                        work += 1
                        yield earlier, touch
            self._upcoming[self._order.timeline.lane[touch.start]].pop()
            self._admit(touch)

    def _category(self, touch: Touch) -> tuple[bool, bool]:
        return touch.is_write, touch.side is Side.PLAIN and self._has_one_plain_rank

    def _admit(self, touch: Touch) -> None:
        key: Hashable = _place(touch), self._order.timeline.lane[touch.event], touch.extent, touch.locks, _manner(touch)
        if earlier := self._live.pop(key, None):
            if self._outlasts(touch, earlier):
                self._drop(earlier)
            else:
                self._live[earlier] = earlier
        self._live[key] = touch
        self._indexes[self._category(touch)].add(touch, touch.extent.low, touch.extent.high)

    def _outlasts(self, touch: Touch, earlier: Touch) -> bool:
        return all(any(own is end or self._order.precedes(own, end) for own in earlier.ends) for end in touch.ends)

    def _retire(self) -> None:
        horizon = self._order.common_past([starts[-1] for starts in self._upcoming.values() if starts])
        lane, tick = self._order.timeline.lane, self._order.timeline.tick
        for key, touch in list(self._live.items()):
            if any(tick[end] <= horizon[lane[end]] for end in touch.ends):
                del self._live[key]
                self._drop(touch)

    def _drop(self, touch: Touch) -> None:
        self._indexes[self._category(touch)].remove(touch, touch.extent.low, touch.extent.high)
