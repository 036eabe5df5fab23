"""Finds the pairs of touches that share bytes while neither is over before the other begins."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from rmacheck.graph.order import Order
from rmacheck.graph.spatial import RangeIndex, clusters
from rmacheck.graph.touches import Side, Touch
from rmacheck.model.events import Event, Operation
from rmacheck.model.numbers import Affine

Conflict: TypeAlias = Callable[[Touch, Touch], bool]
# Live touches that a later one treats alike: whether they write, their kin, and whether each has enough races.
_Shelf: TypeAlias = tuple[bool, Hashable, bool]

_LEAST_WORK_TO_RETIRE = 16
_MOST_PAIRS_OF_RANKS = 64
_MOST_KINS = 8  # each costs every touch a search
_MOST_PLACES_ALIKE = 24  # that a later race can name, among those with one lane, bytes, locks and manner
_ENOUGH_RACES = 12  # more than a finding shows


class Race(NamedTuple):
    first: Touch
    second: Touch
    bytes: range


def is_over_before(one: Touch, other: Touch, order: Order) -> bool:
    if one.is_result_of_collective and one.event.rank != other.event.rank:
        lane, tick = order.timeline.lane[one.event], order.timeline.tick[one.event]
        return any(order.last_before(each, lane) > tick for each in (other.start, *other.gates))
    for end in one.ends:
        if order.precedes(end, other.start):
            return True
        for gate in other.gates:
            if end is gate or order.precedes(end, gate):
                return True
    return False


def meeting(touches: Iterable[Touch]) -> list[Touch]:
    """Those whose range of bytes is linked with that of another touch, and with that of a write."""
    kept: list[Touch] = []
    for group in _written_spaces(touches):
        near = filter(_has_write_and_other, clusters(group, attrgetter("extent.low", "extent.high")))
        met = {touch for cluster in near for touch in cluster}
        kept += filter(met.__contains__, group)
    return kept


def find_races(touches: Iterable[Touch], order: Order, conflict: Conflict) -> Iterator[Race]:
    """The races that `_Found` takes for new. Two reads never race, nor two touches of one kin."""
    found = _Found()

    def race(first: Touch, second: Touch) -> Race | None:
        if (
            (first.event is second.event and (first.side is Side.TARGET) == (second.side is Side.TARGET))
            or is_over_before(first, second, order)
            or found.covers(first, second)
            or first.is_excluded_by(second)
            or is_over_before(second, first, order)
        ):
            return None
        if (shared := first.extent.meet(second.extent)) and conflict(first, second):
            found.add(first, second)
            return Race(first, second, shared)
        return None

    for group in _written_spaces(touches):
        yield from _Sweep(group, order).races(race)


def _written_spaces(touches: Iterable[Touch]) -> Iterable[list[Touch]]:
    spaces: dict[Hashable, list[Touch]] = defaultdict(list)
    for touch in touches:
        spaces[touch.extent.space].append(touch)
    return filter(_has_write_and_other, spaces.values())


def _has_write_and_other(touches: list[Touch]) -> bool:
    return len(touches) > 1 and any(map(attrgetter("is_write"), touches))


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
    if touch.is_atomic and isinstance(event, Operation) and (layout := event.target_type.layout):
        return event.window.id, event.kind, event.op, *(basic.name for basic in layout.basic_types[:1])
    return touch.is_poll, touch.is_atomic


def _kin(touch: Touch) -> Hashable:
    """Touches of one kin need not be compared. None is no kin."""
    event, span = touch.event, touch.span
    if touch.stands_for:
        return "stand-in"
    if touch.side is Side.PLAIN:
        return event.rank
    assert isinstance(event, Operation)
    if touch.is_atomic and (layout := event.target_type.layout) and len(basics := layout.basic_types) == 1:
        starts = {run.start % basics[0].size for run in touch.extent.runs}
        if len(starts) == 1:
            return event.window.id, event.kind, event.op, basics[0].name, *starts
    if span and isinstance(span.low, Affine) and isinstance(span.high, Affine) and span.low.terms == span.high.terms:
        # Their distances are known, so their exact touches are compared, in a space of their own.
        return span.low.terms if touch.side is Side.ORIGIN or isinstance(event.target, int) else None
    return None


class _Sweep:
    """Goes through the touches of one space in causal order, and keeps only those that may still race.

    A touch is dropped when every lane has passed its end, or when a later one repeats it: whatever would race with
    the earlier one from then on races with the later one too. So that a crowd on the same bytes costs in proportion
    to its size, a touch at another place counts as a repeat once there are many, and two touches that have enough
    races each are not compared.
    """

    def __init__(self, touches: list[Touch], order: Order) -> None:
        self._order = order
        kins = {touch: _kin(touch) for touch in touches}
        largest = set(kins.values())
        if len(largest) > _MOST_KINS:
            largest = {kin for kin, _ in Counter(kins.values()).most_common(_MOST_KINS)}
        self._shelves: dict[Touch, _Shelf] = {
            touch: (touch.is_write, kin if kin in largest else None, False) for touch, kin in kins.items()
        }
        is_one_kin = len(largest) == 1 and None not in largest
        self._touches = [] if is_one_kin else sorted(touches, key=self._height)
        self._live: dict[Hashable, Touch] = {}
        self._places: dict[Hashable, dict[Hashable, None]] = defaultdict(dict)  # the latest keys, for each form
        self._indexes: dict[_Shelf, RangeIndex[Touch]] = defaultdict(RangeIndex)
        self._counts: Counter[Touch] = Counter()  # of races
        # For each lane, the earliest start among the touches that are still to come, last first.
        self._upcoming: dict[int, list[Event]] = defaultdict(list)
        lane, tick = order.timeline.lane, order.timeline.tick
        for touch in reversed(self._touches):
            starts = self._upcoming[lane[touch.start]]
            starts.append(starts[-1] if starts and tick[starts[-1]] < tick[touch.start] else touch.start)

    def races(self, race: Callable[[Touch, Touch], Race | None]) -> Iterator[Race]:
        work = 0  # since the last pass over the live touches, which it pays for
        for touch in self._touches:
            work += 2
            if work > len(self._live) + len(self._upcoming) + _LEAST_WORK_TO_RETIRE:
                self._retire()
                work = 0
            is_write, kin, _ = self._shelves[touch]
            races: list[Race] = []
            for (writes, their_kin, is_crowd), index in self._indexes.items():
                if (writes or is_write) and (kin is None or kin != their_kin):
                    enough = len(races) + _ENOUGH_RACES if is_crowd else None
                    for earlier in index.overlapping(touch.extent.low, touch.extent.high):
                        work += 1
                        if found := race(earlier, touch):
                            races.append(found)
                            if len(races) == enough:
                                break
            self._upcoming[self._order.timeline.lane[touch.start]].pop()
            for found in races:
                self._count(found.first, 1)
            self._admit(touch)
            if races:
                self._count(touch, len(races))
                yield from races

    def _height(self, touch: Touch) -> int:
        height = self._order.height
        return max(map(height, (touch.start, *touch.gates))) if touch.gates else height(touch.start)

    def _count(self, touch: Touch, races: int) -> None:
        self._counts[touch] += races
        is_write, kin, is_crowd = self._shelves[touch]
        if self._counts[touch] >= _ENOUGH_RACES and not is_crowd:
            self._drop(touch)
            self._shelves[touch] = is_write, kin, True
            self._shelve(touch)

    def _admit(self, touch: Touch) -> None:
        lane, kin = self._order.timeline.lane[touch.event], self._shelves[touch][1]
        form = lane, touch.extent, touch.locks, touch.is_write, touch.is_certain, kin, _manner(touch)
        key, places = (form, _place(touch)), self._places[form]
        places.pop(key, None)
        places[key] = None
        if len(places) > _MOST_PLACES_ALIKE:
            del places[oldest := next(iter(places))]
            self._supersede(oldest, touch)
        self._supersede(key, touch)
        self._live[key] = touch
        self._shelve(touch)

    def _supersede(self, key: Hashable, touch: Touch) -> None:
        if earlier := self._live.pop(key, None):
            if self._outlasts(touch, earlier):
                self._drop(earlier)
            else:
                self._live[earlier] = earlier

    def _outlasts(self, touch: Touch, earlier: Touch) -> bool:
        if len(touch.ends) == len(earlier.ends) == 1:
            return earlier.ends[0] is touch.ends[0] or self._order.precedes(earlier.ends[0], touch.ends[0])
        return all(any(own is end or self._order.precedes(own, end) for own in earlier.ends) for end in touch.ends)

    def _retire(self) -> None:
        horizon = self._order.common_past([starts[-1] for starts in self._upcoming.values() if starts])
        lane, tick = self._order.timeline.lane, self._order.timeline.tick
        over = {
            key: each
            for key, each in self._live.items()
            for end in each.ends
            if tick[end] + each.is_result_of_collective <= horizon[lane[end]]
        }
        for key, touch in over.items():
            del self._live[key]
            self._drop(touch)

    def _shelve(self, touch: Touch) -> None:
        self._indexes[self._shelves[touch]].add(touch, touch.extent.low, touch.extent.high)

    def _drop(self, touch: Touch) -> None:
        self._indexes[self._shelves[touch]].remove(touch, touch.extent.low, touch.extent.high)
