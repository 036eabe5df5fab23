"""Races whose bytes are not known, but of which one side covers the whole object that the other touches."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from rmacheck.graph.conflicts import conflict
from rmacheck.graph.places import Extent, is_plain, least, object_of
from rmacheck.graph.races import Race, find_races
from rmacheck.graph.touches import Side, Span, Touch
from rmacheck.model.events import Access, Operation, WindowCreate
from rmacheck.model.footprint import Strided
from rmacheck.model.handles import TypeUse
from rmacheck.model.memory import Buffer
from rmacheck.model.numbers import Number, equal, product

if TYPE_CHECKING:
    from rmacheck.graph.event_graph import EventGraph


def races_on_whole_objects(graph: EventGraph) -> Iterator[Race]:
    """Any access within an object meets one that covers it. Each is given one byte of a space of that object's own."""
    exact, vague = graph.touches.contested
    if not vague or graph.flags.links or graph.has_hand_overs:  # these are worked out for known bytes
        return
    sizes = _object_sizes(graph)
    by_object: dict[object, list[Touch]] = defaultdict(list)
    for touch in vague:
        if object_of(touch.extent) in sizes and _surely_touches(touch):
            by_object[object_of(touch.extent)].append(touch)
    for touch in exact if by_object else ():
        if is_plain(touch.extent) and object_of(touch.extent) in by_object:
            by_object[object_of(touch.extent)].append(touch)
    for space, touches in by_object.items():
        covering = {touch for touch in touches if _covers(touch, sizes[space])}
        if covering := covering.union(_covering_together(graph, touches, sizes[space])):
            yield from _races(graph, touches, covering, Extent((space, "whole"), (Strided(0, 1),), 0, 1))


def _races(graph: EventGraph, touches: list[Touch], covering: set[Touch], byte: Extent) -> Iterator[Race]:
    originals = {replace(touch, extent=byte, span=None): touch for touch in touches}

    def do_conflict(*copies: Touch) -> bool:
        one, other = map(originals.__getitem__, copies)
        is_new = bool(one.span or other.span) and one.event is not other.event
        return is_new and not covering.isdisjoint((one, other)) and conflict(graph, one, other)

    return find_races(originals, graph.order, do_conflict)


def _covering_together(graph: EventGraph, touches: list[Touch], size: Number) -> Iterator[Touch]:
    """The first access of each loop that goes through the whole object with no call in between."""
    loops: dict[object, list[Touch]] = defaultdict(list)
    calls, tick = graph.timeline.call_ticks, graph.timeline.tick
    for touch in touches:
        if (
            isinstance(event := touch.event, Access)
            and touch.span is None
            and touch.is_certain
            and touch.extent.is_solid()
        ):
            after = bisect(calls[event.rank], tick[event])
            loops[event.rank, event.thread, event.site.stack, touch.is_write, after].append(touch)
    for loop in loops.values():
        parts = sorted({(each.extent.low, each.extent.high) for each in loop})
        if (parts[0][0], parts[-1][1]) == (0, size) and all(one[1] >= other[0] for one, other in pairwise(parts)):
            yield loop[0]


def _object_sizes(graph: EventGraph) -> dict[object, Number]:
    memories = [each.memory for each in graph.events(WindowCreate)]
    memories += [buffer.memory for each in graph.events(Operation) for buffer in (each.origin, each.result) if buffer]
    blocks = (memory.block for memory in memories if memory and memory.block)
    return {each.start.space: each.size for each in blocks if each.size is not None and each.start.offset == 0}


def _amount(touch: Touch) -> tuple[Number | None, TypeUse] | None:
    """The count and datatype of an operation's side."""
    event = touch.event
    if not isinstance(event, Operation):
        return None
    if touch.side is Side.TARGET:
        return event.target_count, event.target_type
    buffer: Buffer = getattr(event, touch.role)
    return buffer.count, buffer.datatype


def _surely_touches(touch: Touch) -> bool:
    event = touch.event
    if isinstance(event, Access):
        return least(event.size) > 0
    if not isinstance(event, Operation) or touch.stands_for or (amount := _amount(touch)) is None:
        return False
    is_placed = touch.side is not Side.TARGET or isinstance(event.target, int)
    is_as_it_seems = event.op is not None or event.result is None
    return is_placed and is_as_it_seems and least(amount[0]) > 0 and least(event.target_count) > 0


def _covers(touch: Touch, size: Number) -> bool:
    if touch.span is None:
        return touch.extent.is_solid() and (touch.extent.low, touch.extent.high) == (0, size)
    if isinstance(touch.event, Access):
        return not touch.event.repeats and _is_all(touch.span, size)
    assert isinstance(touch.event, Operation)
    count, datatype = _amount(touch) or (None, touch.event.target_type)
    layout, target = datatype.layout, touch.event.target_type.layout
    if not (layout and target and _is_all(touch.span, size) and equal(product(count, layout.size), size)):
        return False
    origin = touch.event.origin
    sent = product(origin.count, origin.datatype.layout.size) if origin.datatype.layout else None
    return bool(equal(product(touch.event.target_count, target.size), size) and equal(sent, size))


def _is_all(span: Span, size: Number) -> bool:
    return bool(equal(span.low, 0) and equal(span.high, size))
