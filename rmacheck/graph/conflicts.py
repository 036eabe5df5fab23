"""Which two touches may not be in flight at once."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING

from rmacheck.graph.touches import FETCHES, Side, Touch
from rmacheck.model.basic_types import TypeClass
from rmacheck.model.events import Access, Operation, OperationKind
from rmacheck.model.handles import Op

if TYPE_CHECKING:
    from rmacheck.graph.event_graph import EventGraph

_EVERY_ORDERING = "rar,raw,war,waw"


def may_conflict(graph: EventGraph, one: Touch, other: Touch) -> bool:
    """For two unordered touches of the same bytes, at least one of them a write: whether their kinds allow a race."""
    are_of_one_rank = one.event.rank == other.event.rank
    if one.side is other.side is Side.PLAIN and (are_of_one_rank or (one.is_atomic and other.is_atomic)):
        return False
    if one.side is other.side is Side.TARGET and one.is_atomic and other.is_atomic and not clash(graph, one, other):
        return False
    pairs = (one, other), (other, one)
    if _is_symmetric(one) and any(graph.deliveries.is_queued_behind(*pair) for pair in pairs):
        return False
    return not any(first.is_poll and (second.side is Side.TARGET or not are_of_one_rank) for first, second in pairs)


def conflict(graph: EventGraph, one: Touch, other: Touch) -> bool:
    """Like `may_conflict`, with the benefit of every doubt."""
    if not may_conflict(graph, one, other):
        return False
    are_of_one_rank = one.event.rank == other.event.rank
    if not are_of_one_rank and _may_be_elected(one) and _may_be_elected(other):
        return False
    for first, second in ((one, other), (other, one)):
        # Such a load mostly feeds a failure message, or stands behind a test of what the other rank has done.
        if not (first.is_certain or first.is_write or are_of_one_rank):
            return False
        starts = second.start, *second.gates
        later = graph.deliveries.first_sightings(first) if _is_symmetric(first) else ()
        sightings = chain(graph.flags.first_sightings(first), later)
        if any(graph.happens_before(seen, start) for seen in sightings for start in starts):
            return False
    return True


def _may_be_elected(touch: Touch) -> bool:
    return isinstance(touch.event, Access) and touch.event.is_blind and not touch.event.is_certain


def _is_symmetric(touch: Touch) -> bool:
    return isinstance(touch.event, Operation) and touch.event.remote is not None


def clash(graph: EventGraph, one: Touch, other: Touch) -> str | None:
    """Why two atomic operations on the same bytes are not atomic with each other; None if they may be."""
    first, second = one.event, other.event
    assert isinstance(first, Operation)
    assert isinstance(second, Operation)
    domain, other_domain = first.window.domain, second.window.domain
    if domain != other_domain and None not in (domain, other_domain):
        return "use contexts that come from different predefined teams"
    if first.window != second.window and None in (domain, other_domain):
        return "go through different windows"
    basics = [
        {piece.basic for piece in each.target_type.layout.pieces} for each in (first, second) if each.target_type.layout
    ]
    if [len(basic) for basic in basics] != [1, 1]:
        return None
    (basic,), (other_basic,) = basics
    if basic != other_basic:
        spelled = first.site.spelling.mpi_constant
        return f"use different basic types, {spelled(basic.name)} and {spelled(other_basic.name)}"
    if basic.type_class is not TypeClass.PAIR and _are_misaligned(one, other, basic.size):
        return "split their elements at different bytes"
    if (
        domain is not None
        or _have_compatible_ops(graph, first, second)
        or _keep_order(graph, first, second)
        or _keep_order(graph, second, first)
    ):
        return None
    return f"use different operations, {_op_name(first)} and {_op_name(second)}"


def _are_misaligned(one: Touch, other: Touch, size: int) -> bool:
    """Runs hold whole elements, so two whose elements coincide share a whole number of them."""
    if one.span or other.span or len({run.start % size for run in (*one.extent.runs, *other.extent.runs)}) == 1:
        return False
    return len(one.extent.meet(other.extent) or ()) % size != 0


def _have_compatible_ops(graph: EventGraph, first: Operation, second: Operation) -> bool:
    ops = {Op.REPLACE if each.kind is OperationKind.COMPARE_AND_SWAP else each.op for each in (first, second)}
    if len(ops) == 1 or not ops.isdisjoint((None, Op.USER, Op.NULL, Op.OTHER_LIBRARY)):
        return True
    return Op.NO_OP in ops and all(
        (graph.info(each) or {}).get("accumulate_ops") != "same_op" for each in (first, second)
    )


def _keep_order(graph: EventGraph, first: Operation, second: Operation) -> bool:
    if first.rank != second.rank or not graph.happens_before(first, second):
        return False
    kept = (graph.info(second) or {}).get("accumulate_ordering", _EVERY_ORDERING)
    return all(
        f"{later}a{earlier}" in kept
        for earlier in _halves(first)
        for later in _halves(second)
        if "w" in earlier + later
    )


def _halves(operation: Operation) -> str:
    return ("r" if operation.kind in FETCHES else "") + ("w" if operation.op is not Op.NO_OP else "")


def _op_name(operation: Operation) -> str:
    return operation.site.spelling.constant(operation.op.name) if operation.op else "compare-and-swap"
