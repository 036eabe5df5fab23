"""Picks the loads and stores that some other touch may be in flight beside. Most lie between epochs, and are not."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from rmacheck.graph.order import Order
from rmacheck.graph.timeline import E

if TYPE_CHECKING:
    from rmacheck.graph.touches import Touch


def concurrent(events: Sequence[E], touches: Collection[Touch], order: Order) -> list[E]:
    """Of the events of one lane, those that are neither before a touch begins nor after it is over, for some touch."""
    if not (events and touches):
        return []
    lane, ticks = order.timeline.lane[events[0]], list(map(order.timeline.tick.__getitem__, events))
    spans = set()
    for touch in touches:
        before = order.last_before(touch.start, lane)
        for gate in touch.gates:
            before = max(before, order.last_before(gate, lane))
        after = math.inf
        for end in touch.ends if touch.sure_ends is None else touch.sure_ends:
            after = min(after, order.first_after(end, lane))
        spans.add((bisect_right(ticks, before), bisect_left(ticks, after)))
    picked: list[E] = []
    done = 0
    for first, last in sorted(spans):
        picked += events[max(first, done) : last]
        done = max(done, last)
    return picked
