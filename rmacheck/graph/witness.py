"""Cuts chosen events out of an event graph, with their epochs, completions and order, as plain data."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from rmacheck.graph.captions import caption, epoch_caption
from rmacheck.graph.completion import writes_target
from rmacheck.graph.epochs import Epoch
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.order import Link
from rmacheck.model import events as ev
from rmacheck.model.events import Event, Operation, Sync, SyncKind
from rmacheck.model.witness import Arrow, ArrowKind, Band, Flight, RaceSide, Role, Step, Witness

Lane: TypeAlias = tuple[int, int]  # a rank and a thread

# These only tell the rules something about the call that follows them, or about what is not seen.
ANNOTATIONS = (ev.NarrowArgument, ev.MissingArgument, ev.UnprotectedBuffer, ev.UnseenAccess, ev.Blind)
_MOST_PASSING_BANDS = 3  # in a lane: epochs whose opener and closer are both left out


def lane_of(event: Event) -> Lane:
    return event.rank, event.thread


@dataclass(slots=True)
class Selection:
    events: set[Event]
    marks: dict[Event, tuple[Role, str]] = field(default_factory=dict)
    detours: list[tuple[Event, Event]] = field(default_factory=list)  # ordered, perhaps by calls that are left out
    race: RaceSide = ""


class Cutter:
    """Indexes a graph once, so that each cut costs little."""

    def __init__(self, graph: EventGraph) -> None:
        self.graph = graph
        self.tick = graph.timeline.tick.__getitem__
        self.lanes: dict[Lane, list[Event]] = defaultdict(list)  # each closes with its end
        for stream in graph.run.streams:
            for event in (*stream.events, *graph.timeline.ends[stream.rank].values()):
                if not isinstance(event, ANNOTATIONS):
                    self.lanes[lane_of(event)].append(event)
        self.lanes = dict(sorted(self.lanes.items()))
        self.epochs: dict[int, list[Epoch]] = defaultdict(list)  # by rank
        for epoch in filter(_is_used, graph.epochs.all):
            self.epochs[epoch.opener.rank].append(epoch)
        self._kinds: dict[Link, ArrowKind] = dict.fromkeys(graph.order.links, "possible")
        self._kinds.update(dict.fromkeys(graph.channels.certain, "order"))
        self._kinds.update(dict.fromkeys(graph.channels.blocking, "match"))
        # The order that calls with unknown partners may give. It matters only to races, which it would prevent.
        loose = {*graph.channels.loose.sources}
        self.vague = {link for link, kind in self._kinds.items() if kind == "possible" and link.sources[0] in loose}
        self.links: dict[Event, list[Link]] = defaultdict(list)
        for link in self._kinds:
            for event in {*link.sources, *link.sinks}:
                self.links[event].append(link)

    def place(self, event: Event) -> int:
        """An event's index in its lane; for an annotation, that of its call."""
        return bisect_left(self.lanes[lane_of(event)], self.tick(event), key=self.tick)

    def target_ends(self, operation: Operation) -> list[Event]:
        """Its completion, and the first wait that may take its notification."""
        return self.graph.target_ends(operation)[:2]

    def cut(self, selection: Selection) -> Witness:
        ends = {self.lanes[lane_of(event)][-1] for event in selection.events}
        events = sorted(selection.events | ends, key=lambda event: (event.rank, self.tick(event)))
        numbers = {event: number for number, event in enumerate(events)}
        return Witness(
            len(self.graph.run.streams),
            tuple(self._steps(events, selection.marks)),
            tuple(self._bands(numbers)),
            tuple(self._flights(numbers)),
            tuple(self._arrows(numbers, selection)),
            selection.race,
            self.graph.run.is_thinned,
        )

    def _steps(self, events: Iterable[Event], marks: Mapping[Event, tuple[Role, str]]) -> Iterator[Step]:
        passed: dict[Lane, int] = defaultdict(int)
        for event in events:
            kind, title, detail = caption(event, self.graph.timeline.streams[event.rank].ending)
            lane, place = lane_of(event), self.place(event)
            hidden, passed[lane] = place - passed[lane], place + 1
            role, remark = marks.get(event, ("", ""))
            yield Step(event.rank, event.thread, kind, title, detail, event.site.location, hidden, role, remark)

    def _bands(self, numbers: Mapping[Event, int]) -> Iterator[Band]:
        shown: dict[Lane, list[Event]] = defaultdict(list)
        for event in numbers:
            shown[lane_of(event)].append(event)
        for lane, events in shown.items():
            passing = 0
            for epoch in (epoch for epoch in self.epochs[lane[0]] if lane_of(epoch.opener) == lane):
                first = bisect_left(events, self.tick(epoch.opener), key=self.tick)
                last = bisect_right(events, self.tick(epoch.closer or events[-1]), key=self.tick) - 1
                begins_earlier, ends_later = epoch.opener not in numbers, epoch.closer not in numbers
                if first > last:
                    continue
                passing += begins_earlier and ends_later
                if not (begins_earlier and ends_later) or passing <= _MOST_PASSING_BANDS:
                    kind, title = epoch_caption(epoch.opener)
                    yield Band(kind, title, numbers[events[first]], numbers[events[last]], begins_earlier, ends_later)

    def _flights(self, numbers: Mapping[Event, int]) -> Iterator[Flight]:
        graph = self.graph
        for operation in (event for event in numbers if isinstance(event, Operation)):
            end, gate = graph.origin_completion(operation), graph.gate(operation)
            if end is None or end in numbers:
                yield Flight(
                    numbers[operation],
                    graph.target_rank(operation),
                    writes_target(operation),
                    numbers[end] if end else None,
                    _numbered(self.target_ends(operation), numbers),
                    numbers.get(gate) if gate else None,
                )

    def _arrows(self, numbers: Mapping[Event, int], selection: Selection) -> list[Arrow]:
        arrows = []
        left_out = self.vague if selection.marks and not selection.race else ()
        for link in dict.fromkeys(link for event in numbers for link in self.links.get(event, ())):
            sources, sinks = _numbered(link.sources, numbers), _numbered(link.sinks, numbers)
            if sources and sinks and len({*sources, *sinks}) > 1 and link not in left_out:
                arrows.append(Arrow(self._kinds[link], sources, sinks))
        for source, sink in ((numbers[source], numbers[sink]) for source, sink in selection.detours):
            if not any(source in arrow.sources and sink in arrow.sinks for arrow in arrows):
                arrows.append(Arrow("indirect", (source,), (sink,)))
        return arrows


def _is_used(epoch: Epoch) -> bool:
    """The last fence of a series opens an epoch only in name."""
    is_closed_by_fence = isinstance(epoch.closer, Sync) and epoch.closer.kind is SyncKind.FENCE
    return epoch.kind is not SyncKind.FENCE or bool(epoch.operations) or is_closed_by_fence


def _numbered(events: Sequence[Event], numbers: Mapping[Event, int]) -> tuple[int, ...]:
    return tuple(numbers[event] for event in events if event in numbers)
