"""The pairs of accesses that are neither known to race nor known not to."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from enum import Enum, auto
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.graph.conflicts import conflict, may_conflict
from rmacheck.graph.races import find_races, is_over_before, meeting
from rmacheck.graph.touches import Side, Span, Touch
from rmacheck.model.numbers import less

if TYPE_CHECKING:
    from rmacheck.graph.event_graph import EventGraph


class Want(Enum):
    """What it would take to tell."""

    BYTES = auto()
    FLUSH = auto()  # the target of the call that may complete the first
    PARTNERS = auto()  # of the calls that may order them
    VALUES = auto()  # of the flags that may order them
    BRANCH = auto()  # whether a load is made at all


class Suspect(NamedTuple):
    first: Touch
    second: Touch
    want: Want


def find_suspects(graph: EventGraph) -> Iterator[Suspect]:
    """The races that appear if every access reaches all that it may, and nothing orders that is not known to."""
    touches = _doubtful_touches(graph)
    if not touches:
        return
    originals = {
        each if each.sure_ends is None else replace(each, ends=each.sure_ends): each.stands_for or each
        for each in touches
    }

    def may_race(one: Touch, other: Touch) -> bool:
        return (
            not (one.stands_for and other.stands_for) and not _are_apart(one, other) and may_conflict(graph, one, other)
        )

    racing = {frozenset((race.first.event, race.second.event)) for race in graph.races}
    for first, second, _ in find_races(originals, graph.sure_order, may_race):
        if frozenset((first.event, second.event)) not in racing:
            yield from _suspect(graph, originals[first], originals[second])


def _doubtful_touches(graph: EventGraph) -> list[Touch]:
    """Those of the spaces in which there may be more races than are found."""
    exact, vague = graph.touches.contested
    widened = {(each.event, each.role, each.extent.space) for each in vague}
    touches = meeting([*(each for each in exact if (each.event, each.role, each.extent.space) not in widened), *vague])
    if not touches or len(graph.sure_order.links) < len(graph.order.links):
        return touches
    spaces = {each.extent.space for each in touches if each.span or each.sure_ends is not None or not each.is_certain}
    return [each for each in touches if each.extent.space in spaces]


def _suspect(graph: EventGraph, one: Touch, other: Touch) -> Iterator[Suspect]:
    pairs = (one, other), (other, one)
    if early := next((pair for pair in pairs if is_over_before(*pair, graph.sure_order)), None):
        yield Suspect(*early, Want.FLUSH)
    elif any(is_over_before(*pair, graph.unflagged_order) for pair in pairs):
        yield Suspect(one, other, Want.BYTES if _is_unseen(one) or _is_unseen(other) else Want.PARTNERS)
    elif any(is_over_before(*pair, graph.order) for pair in pairs):
        yield Suspect(one, other, Want.VALUES)
    elif one.span or other.span:
        yield Suspect(one, other, Want.BYTES)
    elif not conflict(graph, one, other):  # or else a race, for which another one at the same places speaks
        yield Suspect(one, other, Want.VALUES if one.is_certain and other.is_certain else Want.BRANCH)


def _is_unseen(touch: Touch) -> bool:
    return touch.side is Side.PLAIN and touch.span == Span(None, None)


def _are_apart(one: Touch, other: Touch) -> bool:
    if not (one.span or other.span):
        return False
    first, second = (touch.span or Span(touch.extent.low, touch.extent.high) for touch in (one, other))
    return less(second.low, first.high) is False or less(first.low, second.high) is False
