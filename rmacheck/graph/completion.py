"""The call that completes each operation, at its origin and at its target."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator

from rmacheck.graph.epochs import BreachKind, Epochs, legal_target
from rmacheck.graph.order import Order
from rmacheck.graph.timeline import ThreadEnd, Timeline
from rmacheck.model.events import (
    Drop,
    Escape,
    Event,
    Finalize,
    Gap,
    Operation,
    OperationKind,
    RequestDone,
    RequestDropped,
    Sync,
    WindowFree,
)
from rmacheck.model.handles import PROC_NULL, Op
from rmacheck.model.numbers import Number, equal
from rmacheck.model.run import Ending
from rmacheck.model.synchronization import Does, calls_that

_BROKEN_OFF = (Ending.CUT, Ending.PAUSED, Ending.BLOCKED)
_LOCAL, _REMOTE = calls_that(Does.ORIGIN, but_not=Does.TARGET), calls_that(Does.TARGET)
_OF_ONE_TARGET = calls_that(Does.ONE_TARGET | Does.ORIGIN)


def writes_target(operation: Operation) -> bool:
    return operation.kind is not OperationKind.GET and operation.op is not Op.NO_OP


def waits_for_requests(gap: Gap) -> bool:
    return any(call.startswith(("Wait", "Test")) for call in gap.calls)


def _has_one_target(call: Event) -> bool:
    return isinstance(call, Sync) and call.kind in _OF_ONE_TARGET


def _may_miss(call: Event, operation: Operation) -> bool:
    return isinstance(call, Sync) and call.kind in _OF_ONE_TARGET and equal(call.target, operation.target) is None


def _distinct(first: Event | None, *others: Event) -> list[Event]:
    if first is None:
        return []
    return list(dict.fromkeys((first, *others))) if others else [first]


class _Side:
    """The operations that are pending on one side, and the ends of the others."""

    def __init__(self, order: Order) -> None:
        self.ends: dict[Operation, Event] = {}
        # For those that end at a call which may have another target: the first call that has theirs for certain.
        self.sure_ends: dict[Operation, Event | None] = {}
        self._unsure: dict[tuple[int, int], dict[Number | None, list[Operation]]] = {}
        self._order = order
        self._pending: dict[int, dict[int, dict[Number | None, list[Operation]]]] = {}  # by rank, window and target
        self._calls: dict[tuple[int, int, Number | None], dict[int, list[Event]]] = {}  # the same, then by thread

    def add(self, operation: Operation) -> None:
        targets = self._pending.setdefault(operation.rank, {}).setdefault(operation.window.id, {})
        targets.setdefault(legal_target(operation), []).append(operation)

    def windows(self, rank: int) -> list[int]:
        return list(self._pending.get(rank, ()))

    def complete(self, call: Event, window: int, target: Number | None = None) -> None:
        """End the operations that precede the call and may go to the target; None stands for every target."""
        if self._order.timeline.has_threads and len(self._order.timeline.ends[call.rank]) > 1:
            self._calls.setdefault((call.rank, window, target), {}).setdefault(call.thread, []).append(call)
        targets = self._pending.get(call.rank, {}).get(window, {})
        if self._unsure:
            self._settle(call, window, target)
        for key in [key for key in targets if equal(key, target) is not False] if targets else ():
            for operation in targets.pop(key):
                if operation.thread == call.thread or self._order.precedes(operation, call):
                    if self.ends.setdefault(operation, call) is call and _may_miss(call, operation):
                        self.sure_ends[operation] = None
                        self._unsure.setdefault((call.rank, window), {}).setdefault(key, []).append(operation)
                elif operation not in self.ends:
                    targets.setdefault(key, []).append(operation)

    def _settle(self, call: Event, window: int, target: Number | None) -> None:
        unsure = self._unsure.get((call.rank, window), {})
        for key in list(unsure) if not _has_one_target(call) else () if target is None else (target,):
            self.sure_ends.update(dict.fromkeys(unsure.pop(key, ()), call))

    def ends_among_threads(self, operation: Operation) -> Iterator[Event]:
        """Each thread's first call that completes the operation. None of them need be ordered before the others."""
        for target in dict.fromkeys((legal_target(operation), None)) if self._calls else ():
            for calls in self._calls.get((operation.rank, operation.window.id, target), {}).values():
                index = bisect_left(calls, True, key=lambda call: self._order.precedes(operation, call))
                yield from calls[index : index + 1]

    def forgive(self, rank: int, window: int, lacks_end: Callable[[Operation], bool]) -> None:
        """The call that should have completed these is missing, and that is reported: they were never in flight."""
        for operations in self._pending.get(rank, {}).get(window, {}).values():
            for operation in filter(lacks_end, operations):
                self.ends.setdefault(operation, operation)
            operations[:] = [operation for operation in operations if operation not in self.ends]


class Completion:
    """Ends are calls of the origin. That an exposure epoch or a notification ends a write is not recorded here."""

    def __init__(self, timeline: Timeline, epochs: Epochs, order: Order) -> None:
        self._origin, self._target = _Side(order), _Side(order)
        self.at_origin, self.at_target = self._origin.ends, self._target.ends
        self._timeline, self._epochs = timeline, epochs
        self._requests: dict[tuple[int, int], Operation] = {}
        self._waits: dict[tuple[int, int | None], list[Event]] = {}  # by rank and request
        self._breached: dict[Event, list[int]] = {}  # the windows on which a call breaks the rules of epochs
        for breach in epochs.breaches:
            event = breach.event
            window = event.window if isinstance(event, Sync | Operation) else breach.open_epochs[0].opener.window
            if breach.kind is not BreachKind.LEFT_OPEN or window.id not in epochs.notified_windows:
                self._breached.setdefault(event, []).append(window.id)
        kinds = Operation, Sync, RequestDone, RequestDropped, WindowFree, Escape, Gap, Finalize, ThreadEnd
        for event in timeline.events(*kinds) if timeline.events(Operation) else ():
            self._step(event)

    def sure_ends(self, operation: Operation, at_target: bool) -> list[Event] | None:
        """None unless its first end may be a call for another target."""
        ends = (self._target if at_target else self._origin).sure_ends
        if operation not in ends:
            return None
        waits = () if at_target else self._waits.get((operation.rank, operation.request), ())
        return [end for end in (ends[operation], *waits) if end]

    def origin_ends(self, operation: Operation) -> list[Event]:
        """The first end, and those that other threads may rely on."""
        if not self._timeline.has_threads:
            return _distinct(self.at_origin.get(operation))
        waits = self._waits.get((operation.rank, operation.request), ())
        return _distinct(self.at_origin.get(operation), *self._origin.ends_among_threads(operation), *waits)

    def target_ends(self, operation: Operation) -> list[Event]:
        if not self._timeline.has_threads:
            return _distinct(self.at_target.get(operation))
        return _distinct(self.at_target.get(operation), *self._target.ends_among_threads(operation))

    def _lacks_end(self, operation: Operation) -> bool:
        epoch = self._epochs.of.get(operation)
        return epoch is None or not self._epochs.is_closed(epoch)

    def _step(self, event: Event) -> None:
        if isinstance(event, Operation):
            self._issue(event)
            return
        for window in self._breached.get(event, ()):
            self._origin.forgive(event.rank, window, self._lacks_end)
            self._target.forgive(event.rank, window, self._lacks_end)
        if isinstance(event, Sync):
            if event.kind in _LOCAL or event.kind in _REMOTE:
                self._origin.complete(event, event.window.id, legal_target(event))
            if event.kind in _REMOTE:
                self._target.complete(event, event.window.id, legal_target(event))
        elif isinstance(event, (RequestDone, RequestDropped)):
            if isinstance(event, RequestDone):
                self._waits.setdefault((event.rank, event.request), []).append(event)
            operation = self._requests.pop((event.rank, event.request), None)
            if operation and (isinstance(event, RequestDone) or event.how is Drop.ESCAPED):
                self.at_origin.setdefault(operation, event)
            if operation and isinstance(event, RequestDone) and event.is_whole:
                self.at_target.setdefault(operation, event)
        elif isinstance(event, (WindowFree, Escape)):
            self._complete_all(event, [event.window.id])
        elif isinstance(event, Gap):
            self._skip(event)
        elif isinstance(event, Finalize) or self._timeline.streams[event.rank].ending in _BROKEN_OFF:
            self._complete_all(event, self._target.windows(event.rank))

    def _issue(self, operation: Operation) -> None:
        if operation.target == PROC_NULL or operation in self._breached or self._timeline.is_stale(operation):
            self.at_origin[operation] = self.at_target[operation] = operation
            return
        self._origin.add(operation)
        self._target.add(operation)
        if operation.request is not None:
            self._requests[operation.rank, operation.request] = operation

    def _skip(self, gap: Gap) -> None:
        if any(kind.value in gap.calls for kind in _REMOTE):
            self._complete_all(gap, [window.id for window in gap.windows])
        if any(kind.value in gap.calls for kind in _LOCAL):
            for window in gap.windows:
                self._origin.complete(gap, window.id)
        if waits_for_requests(gap):
            for key in [key for key in self._requests if key[0] == gap.rank]:
                self.at_origin.setdefault(self._requests.pop(key), gap)

    def _complete_all(self, event: Event, windows: Iterable[int]) -> None:
        for window in windows:
            self._origin.complete(event, window)
            self._target.complete(event, window)
