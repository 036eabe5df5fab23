"""The pairs of accesses that are neither known to race nor known not to."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.graph.conflicts import conflict, may_conflict
from rmacheck.graph.places import is_plain
from rmacheck.graph.races import find_races, is_over_before
from rmacheck.graph.touches import Side, Span, Touch
from rmacheck.model.numbers import less

if TYPE_CHECKING:
    from rmacheck.graph.event_graph import EventGraph


class Want(Enum):
    """What it would take to tell."""

    BYTES = auto()
    PARTNERS = auto()  # of the calls that may order them
    VALUES = auto()  # of the flags that may order them
    BRANCH = auto()  # whether a load is made at all


class Suspect(NamedTuple):
    first: Touch
    second: Touch
    want: Want


def find_suspects(graph: EventGraph) -> Iterator[Suspect]:
    """The races that appear if every access reaches all that it may, and nothing orders that is not known to."""
    touches, order = graph.touches, graph.sure_order
    has_doubtful_order = len(order.links) < len(graph.order.links)
    if not (touches.vague or has_doubtful_order or not all(touch.is_certain for touch in touches.all)):
        return
    widened = {(touch.event, touch.role) for touch in touches.vague}
    exact = [each for each in touches.all if is_plain(each.extent) and (each.event, each.role) not in widened]
    racing = {(race.first.event, race.second.event) for race in graph.races}

    def is_suspect(one: Touch, other: Touch) -> bool:
        is_known = (one.event, other.event) in racing or (other.event, one.event) in racing
        return not is_known and may_conflict(graph, one, other) and _want(graph, one, other) is not None

    for first, second, _ in find_races([*exact, *touches.vague], order, is_suspect):
        want = _want(graph, first, second)
        assert want is not None
        yield Suspect(first, second, want)


def _want(graph: EventGraph, one: Touch, other: Touch) -> Want | None:
    if _are_apart(one, other):
        return None
    pairs = (one, other), (other, one)
    if any(is_over_before(*pair, graph.unflagged_order) for pair in pairs):
        return Want.BYTES if _is_unseen(one) or _is_unseen(other) else Want.PARTNERS
    if any(is_over_before(*pair, graph.order) for pair in pairs):
        return Want.VALUES
    if one.span or other.span:
        return Want.BYTES
    if conflict(graph, one, other):
        return None  # a race, for which another one at the same places speaks
    return Want.VALUES if one.is_certain and other.is_certain else Want.BRANCH


def _is_unseen(touch: Touch) -> bool:
    return touch.side is Side.PLAIN and touch.span == Span(None, None)


def _are_apart(one: Touch, other: Touch) -> bool:
    first, second = (touch.span or Span(touch.extent.low, touch.extent.high) for touch in (one, other))
    return less(second.low, first.high) is False or less(first.low, second.high) is False
