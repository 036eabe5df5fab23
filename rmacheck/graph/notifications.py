"""Which wait consumes the notification of which operation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from rmacheck.graph.channels import Channels
from rmacheck.graph.messages import known_tag
from rmacheck.graph.order import Pool
from rmacheck.model.events import Event, Gap, NotifyStart, Operation
from rmacheck.model.handles import ANY_TAG, PROC_NULL
from rmacheck.model.ranks import world_rank


def match_notifications(channels: Channels) -> dict[Operation, list[Event]]:
    """Link notifying operations to waits. Return, for each operation, the waits that may have consumed it."""
    timeline = channels.timeline
    arrivals: dict[tuple[int, int | None], list[Operation]] = defaultdict(list)
    for operation in timeline.events(Operation):
        if operation.notifies and operation.target != PROC_NULL:
            arrivals[operation.window.id, world_rank(operation.window.members, operation.target)].append(operation)
    starts: dict[tuple[int, int], list[NotifyStart]] = defaultdict(list)
    for start in timeline.events(NotifyStart):
        starts[start.window.id, start.rank].append(start)
    skips_some = any("notify" in call for gap in timeline.events(Gap) for call in gap.calls)
    consumers: dict[Operation, list[Event]] = defaultdict(list)
    for (window, rank), requests in starts.items():
        strays = arrivals[window, None]
        unconsumed = dict.fromkeys([*arrivals[window, rank], *strays])
        can_count = not strays and not skips_some
        pool = Pool([], [])
        for start in requests:
            wait = channels.end_of(start)
            taken = _oldest_matches(start, unconsumed) if can_count else None
            if taken is None:
                can_count = False
                pool.sinks += [wait] if wait else []
                continue
            for operation in taken:
                del unconsumed[operation]
                consumers[operation] += [wait] if wait else []
            channels.link(taken, [wait] if wait else [], is_certain=True)
        if pool.sinks:
            pool.sources += unconsumed
            channels.pools.append(pool)
            for operation in unconsumed:
                consumers[operation] += pool.sinks
    return consumers


def _oldest_matches(start: NotifyStart, unconsumed: dict[Operation, None]) -> list[Operation] | None:
    """The notifications that one start consumes; None if that depends on timing or on an unknown value."""
    if not isinstance(start.count, int) or not isinstance(start.tag, int):
        return None
    source = world_rank(start.window.members, start.source)
    taken: list[Operation] = []
    for operation in _matches(start, source, unconsumed):
        if source is not None and len(taken) == start.count:
            break
        if start.tag != ANY_TAG and known_tag(operation.tag) is None:
            return None
        taken.append(operation)
    if len(taken) < start.count:
        return None
    has_rivals = len(taken) > start.count and len({operation.rank for operation in taken}) > 1
    return None if has_rivals else taken[: start.count]


def _matches(start: NotifyStart, source: int | None, unconsumed: dict[Operation, None]) -> Iterator[Operation]:
    for operation in unconsumed:
        tag = known_tag(operation.tag)
        if source in (None, operation.rank) and (tag is None or start.tag in (ANY_TAG, tag)):
            yield operation
