"""Chooses the events that a picture shows, so that its size does not grow with the run."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from itertools import islice, permutations

from rmacheck.graph.witness import Cutter, Lane, Selection, lane_of
from rmacheck.model.events import Access, Event, Operation, Release
from rmacheck.model.witness import RaceSide, Role

MOST_LANES_OF_FAULT = 4
MOST_LANES_OF_RUN = 8
FIRST_EVENTS, LAST_EVENTS = 80, 20  # of each lane, in the picture of a long run
_MOST_EPOCHS = 2  # around one event
_NEIGHBOUR_REACH = 50  # how far to look past loads and stores for the next call


def around_fault(
    cutter: Cutter, marks: Mapping[Event, tuple[Role, str]], ranks: Iterable[int], race: RaceSide
) -> Selection:
    """The marked events, the most important first, with what bounds them: epochs, completions and order."""
    calls: dict[Event, tuple[Role, str]] = {}
    for event, mark in marks.items():
        calls.setdefault(cutter.lanes[lane_of(event)][cutter.place(event)], mark)
    lanes = _lanes_of_fault(cutter, calls, ranks)
    focus = [event for event in calls if lane_of(event) in lanes]
    chosen = set(focus)
    for event in focus:
        chosen.update(_neighbours(cutter, event), _epoch_bounds(cutter, event))
    pair = [event for event in focus if calls[event][0] != "related"]
    detours = [link for one, other in permutations(pair, 2) for link in _nearest_order(cutter, one, lane_of(other))]
    chosen.update(event for link in detours for event in link)
    chosen = _completed(cutter, chosen, lanes)
    for lane in set(lanes).difference(map(lane_of, chosen)):
        chosen.add(_stand_in(cutter, focus, lane))
    return Selection(_completed(cutter, chosen | set(_lone_holes(cutter, chosen)), lanes), calls, detours, race)


def overview(cutter: Cutter, ranks: Collection[int] | None) -> Selection:
    """The start and the end of the first lanes of these ranks, or of all ranks."""
    lanes = list(islice(_lanes_of_ranks(cutter, ranks), MOST_LANES_OF_RUN))
    ends = (part for lane in lanes for part in (cutter.lanes[lane][:FIRST_EVENTS], cutter.lanes[lane][-LAST_EVENTS:]))
    return Selection(_completed(cutter, {event for part in ends for event in part}, lanes))


def everything(cutter: Cutter, ranks: Collection[int] | None) -> Selection:
    return Selection({event for lane in _lanes_of_ranks(cutter, ranks) for event in cutter.lanes[lane]})


def _lanes_of_ranks(cutter: Cutter, ranks: Collection[int] | None) -> Iterator[Lane]:
    return (lane for lane in cutter.lanes if ranks is None or lane[0] in ranks)


def _lanes_of_fault(cutter: Cutter, marks: Mapping[Event, tuple[Role, str]], ranks: Iterable[int]) -> list[Lane]:
    main = [event for event, (role, _) in marks.items() if role != "related"]
    targets = [cutter.graph.target_rank(event) for event in main if isinstance(event, Operation)]
    first_lanes = {lane[0]: lane for lane in reversed(cutter.lanes)}
    lanes = dict.fromkeys(map(lane_of, main))
    for rank in (*targets, *(event.rank for event in marks)):
        if rank in first_lanes and all(rank != lane[0] for lane in lanes):
            lanes[next((lane_of(event) for event in marks if event.rank == rank), first_lanes[rank])] = None
    lanes.update(dict.fromkeys(map(lane_of, marks)))
    lanes.update(dict.fromkeys(lane_of(epoch.opener) for event in main if (epoch := cutter.graph.epochs.of.get(event))))
    if len(lanes) == 1:  # one rank stands for all those that the fault is about
        others = (first_lanes[rank] for rank in ranks if rank != main[0].rank and rank in first_lanes)
        lanes.update(dict.fromkeys(islice(others, 1)))
    return list(lanes)[:MOST_LANES_OF_FAULT]


def _neighbours(cutter: Cutter, event: Event) -> Iterator[Event]:
    """The call before an event, and the call after it."""
    events, place = cutter.lanes[lane_of(event)], cutter.place(event)
    for side in (events[max(place - _NEIGHBOUR_REACH, 0) : place][::-1], events[place + 1 : place + _NEIGHBOUR_REACH]):
        yield from islice((other for other in side if not isinstance(other, Access | Release)), 1)


def _stand_in(cutter: Cutter, focus: Iterable[Event], lane: Lane) -> Event:
    """For a lane that takes no part: where a passive target makes its window, or an absent partner's last call."""
    for operation in (event for event in focus if isinstance(event, Operation)):
        if (creation := cutter.graph.creation(operation.window, lane[0])) and lane_of(creation) == lane:
            return creation
    end = cutter.lanes[lane][-1]
    return next(_neighbours(cutter, end), end)


def _epoch_bounds(cutter: Cutter, event: Event) -> Iterator[Event]:
    tick, own = cutter.tick, cutter.graph.epochs.of.get(event)
    around = [
        epoch
        for epoch in cutter.epochs[event.rank]
        if tick(epoch.opener) < tick(event) and (epoch.closer is None or tick(event) <= tick(epoch.closer))
    ]
    for epoch in (*around[-_MOST_EPOCHS:], *([own] if own else [])):
        yield from filter(None, (epoch.opener, epoch.closer))


def _nearest_order(cutter: Cutter, event: Event, lane: Lane) -> Iterator[tuple[Event, Event]]:
    """How the event's lane last heard from another before the event, and how it first tells the other afterwards."""
    if lane == lane_of(event):
        return
    precedes = cutter.graph.happens_before
    own, other = cutter.lanes[lane_of(event)], cutter.lanes[lane]

    def last_before(sink: Event, events: list[Event]) -> Event | None:
        count = bisect_left(events, True, key=lambda source: not precedes(source, sink))
        return events[count - 1] if count else None

    def first_after(source: Event, events: list[Event]) -> Event | None:
        index = bisect_left(events, True, key=partial(precedes, source))
        return events[index] if index < len(events) else None

    if (source := last_before(event, other)) and (sink := first_after(source, own)):
        yield source, sink
    if (sink := first_after(event, other)) and (source := last_before(sink, own)):
        yield source, sink


def _completed(cutter: Cutter, events: set[Event], lanes: Collection[Lane]) -> set[Event]:
    """The events with the ends of their operations, and then with the partners of their calls."""
    graph, chosen = cutter.graph, set(events)
    for operation in (event for event in events if isinstance(event, Operation)):
        bounds = graph.origin_completion(operation), graph.gate(operation), *cutter.target_ends(operation)
        chosen.update(filter(None, bounds))
    chosen = {event for event in chosen if lane_of(event) in lanes}
    links = {link for event in chosen for link in cutter.links.get(event, ()) if link not in cutter.vague}
    return chosen | {event for link in links for event in (*link.sources, *link.sinks) if lane_of(event) in lanes}


def _lone_holes(cutter: Cutter, events: set[Event]) -> Iterator[Event]:
    """Single events between chosen ones: saying that they are left out would take as much room."""
    for event in events:
        place = cutter.place(event)
        following = cutter.lanes[lane_of(event)][place + 1 : place + 3]
        if len(following) == 2 and following[1] in events:
            yield following[0]
