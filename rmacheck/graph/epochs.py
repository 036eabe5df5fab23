"""The epochs of each rank on each window, and the calls that do not fit them."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum, auto

from rmacheck.graph.timeline import Timeline
from rmacheck.model.events import (
    Escape,
    Event,
    Finalize,
    NotifyInit,
    Operation,
    Sync,
    SyncKind,
    WindowEvent,
    WindowFree,
)
from rmacheck.model.handles import PROC_NULL, Assertion, Flavor, Window
from rmacheck.model.numbers import Number, equal
from rmacheck.model.ranks import world_rank
from rmacheck.model.synchronization import CLOSERS

LOCKS = (SyncKind.LOCK, SyncKind.LOCK_ALL)
_OPENERS = {closer: opener for opener, closer in CLOSERS.items()} | {SyncKind.TEST: SyncKind.POST}


def legal_target(call: Operation | Sync) -> Number | None:
    """The target, or None for a rank that the window lacks: that is a fault of its own, and any may have been meant."""
    target, members = call.target, call.window.members
    if isinstance(target, int) and target != PROC_NULL and (target < 0 or (members and target >= len(members))):
        return None
    return target


def target_rank(call: Operation | Sync) -> int | None:
    """The target as a world rank. A mutex stands for one."""
    if call.window.flavor is Flavor.MUTEXES:
        return call.target if isinstance(call.target, int) else None
    return world_rank(call.window.members, call.target)


@dataclass(eq=False, slots=True)
class Epoch:
    """A fence epoch exists from its fence, but stands in no call's way until it has an operation."""

    opener: Sync
    closer: Event | None = None
    operations: list[Operation] = field(default_factory=list)
    is_doubtful: bool = False  # it may be over: it still permits calls, and forbids none
    reopened_by: Epoch | None = None  # the one that a second lock, start or post began inside it

    @property
    def kind(self) -> SyncKind:
        return self.opener.kind

    @property
    def is_binding(self) -> bool:
        return not self.is_doubtful and (self.kind is not SyncKind.FENCE or bool(self.operations))

    def may_reach(self, target: Number | None) -> bool:
        opener = self.opener
        if opener.kind is SyncKind.LOCK:
            return equal(legal_target(opener), target) is not False
        if opener.kind is SyncKind.START and opener.group is not None:
            process = world_rank(opener.window.members, target)
            return bool(opener.group) if process is None else process in opener.group
        return opener.kind is not SyncKind.POST

    def surely_reaches(self, target: Number | None) -> bool:
        opener = self.opener
        if opener.kind is SyncKind.LOCK:
            return bool(equal(opener.target, target))
        if opener.kind is SyncKind.START:
            return opener.group is not None and isinstance(target, int) and self.may_reach(target)
        return opener.kind is not SyncKind.POST


class BreachKind(Enum):
    NO_EPOCH = auto()  # an operation
    NO_LOCK = auto()  # an unlock, flush or sync
    NOTHING_TO_CLOSE = auto()  # a complete, wait or test
    OVERLAP = auto()  # an epoch opens inside one that it cannot coexist with
    LEFT_OPEN = auto()  # a free or finalize


@dataclass(frozen=True, slots=True)
class Breach:
    kind: BreachKind
    event: Event
    open_epochs: tuple[Epoch, ...]  # for an overlap or an epoch left open, just the one in the way
    last_closer: Sync | None  # what ended the last epoch that would have permitted the call


class Epochs:
    def __init__(self, timeline: Timeline) -> None:
        self.all: list[Epoch] = []
        self.breaches: list[Breach] = []
        self.mutex_breaches: list[Breach] = []  # apart, since they leave no operation without its epoch
        self.of: dict[Event, Epoch] = {}  # the epoch of an operation, or the one that a call opens
        self.closed_by: dict[Event, Epoch] = {}
        self.closed_twice: set[Epoch] = set()  # opened twice, so that the first call to close each leaves it open
        self.unknown_spans: dict[WindowEvent, Event | None] = {}  # from an escape to the call that fixes the state
        self.unsettled: dict[WindowEvent, Escape] = {}  # calls that may or may not fit what unseen code left
        self.loosely_matched: dict[Operation | Sync, Sync] = {}  # each with an opener whose target it may not name
        self.notified_windows = {event.window.id for event in timeline.events(NotifyInit)} | {
            operation.window.id for operation in timeline.events(Operation) if operation.notifies
        }
        states: dict[int, dict[int, _WindowState]] = {rank: {} for rank in timeline.streams}
        for event in timeline.events(Operation, Sync, WindowFree, Escape, Finalize):
            windows = states[event.rank]
            if isinstance(event, WindowEvent):
                if event.window.flavor is not Flavor.SYMMETRIC and not timeline.is_stale(event):
                    if event.window.id not in windows:
                        windows[event.window.id] = _WindowState(self, event.window)
                    windows[event.window.id].step(event)
            else:
                for state in windows.values():
                    state.step(event)

    def is_closed(self, epoch: Epoch) -> bool:
        """Whether the call that ends it is there, whatever else is wrong."""
        while epoch.reopened_by and epoch.reopened_by in self.closed_twice:
            epoch = epoch.reopened_by
        return epoch.closer in self.closed_by and self.closed_by[epoch.closer] is epoch


class _WindowState:
    """One rank's epochs on one window.

    After a breach, every reading in which the call was right stays possible, so that one fault gives one breach.
    """

    def __init__(self, epochs: Epochs, window: Window) -> None:
        self._epochs = epochs
        self._window = window
        self._open: list[Epoch] = []
        self._access_unknown = self._exposure_unknown = window.flavor is None
        self._released: list[Number | None] = []  # targets known to be unlocked while the access side is unknown
        self._escape: WindowEvent | None = None
        self._last_escape: Escape | None = None
        self._excuse: BreachKind | None = None  # a call has gone on as if some epoch were open
        self._doubled: set[Epoch] = set()  # opened twice, and so may be closed twice
        self._last_closed: dict[tuple[SyncKind, Number | None], Epoch] = {}  # oldest first

    def step(self, event: Event) -> None:
        if self._last_escape and isinstance(event, Operation | Sync | WindowFree) and self._is_unknown_to(event):
            self._epochs.unsettled[event] = self._last_escape
        if isinstance(event, Operation):
            if event.target != PROC_NULL:
                self._operate(event)
        elif isinstance(event, Sync):
            if event.target != PROC_NULL:
                self._synchronize(event)
        elif isinstance(event, Escape):
            self._forget(event)
            self._last_escape = event
            if self._escape is None:
                self._escape = event
                self._epochs.unknown_spans[event] = None
        else:
            self._end(event)

    def _is_unknown_to(self, call: Operation | Sync | WindowFree) -> bool:
        if isinstance(call, WindowFree):
            return self._access_unknown
        if isinstance(call, Sync) and SyncKind.POST in (call.kind, _OPENERS.get(call.kind)):
            return self._exposure_unknown
        is_opener = isinstance(call, Sync) and call.kind in CLOSERS
        return self._access_unknown and (
            is_opener or not any(each.may_reach(legal_target(call)) for each in self._open)
        )

    def _note_if_loose(self, call: Operation | Sync, epochs: list[Epoch]) -> None:
        """For the epochs that may be those of a call."""
        for epoch in epochs:
            if epoch.surely_reaches(call.target):
                return
        possible = (epoch for epoch in epochs if epoch.may_reach(legal_target(call)))
        self._epochs.loosely_matched[call] = next(possible).opener

    def _operate(self, operation: Operation) -> None:
        epoch = next((epoch for epoch in reversed(self._open) if epoch.may_reach(legal_target(operation))), None)
        if epoch:
            epoch.operations.append(operation)
            self._epochs.of[operation] = epoch
            self._note_if_loose(operation, self._open)
        elif not self._may_hold_unseen(legal_target(operation)) and self._excuse in (None, BreachKind.NO_EPOCH):
            self._breach(
                BreachKind.NO_EPOCH, operation, self._open, self._last_closer(legal_target(operation), CLOSERS)
            )
            self._excuse = BreachKind.NO_EPOCH

    def _synchronize(self, call: Sync) -> None:
        if call.kind in CLOSERS:
            self._begin(call)
        elif call.kind in _OPENERS:
            self._close(call)
        else:
            self._flush(call)

    def _begin(self, call: Sync) -> None:
        if obstacles := [epoch for epoch in self._open if epoch.is_binding and _cannot_coexist(epoch.opener, call)]:
            self._breach(BreachKind.OVERLAP, call, obstacles[:1])
            for epoch in obstacles:
                epoch.is_doubtful = True
        superseded = [epoch for epoch in self._open if _is_superseded(epoch, call)]
        for epoch in superseded:
            self._finish(epoch, call)
        if call.kind in (SyncKind.FENCE, SyncKind.POST):
            self._exposure_unknown = False
        if call.kind not in (SyncKind.LOCK, SyncKind.POST):
            self._fix_access(call)
        self._excuse = None
        epoch = Epoch(call, is_doubtful=bool(obstacles))
        if call.kind is not SyncKind.FENCE and any(earlier.kind is call.kind for earlier in superseded):
            self._doubled.add(epoch)
            superseded[-1].reopened_by = epoch
        if call.kind is SyncKind.FENCE and Assertion.NOSUCCEED in (call.assertion or Assertion.NONE):
            epoch.closer = call
            self._remember(epoch)
        else:
            self._open.append(epoch)
            self._epochs.all.append(epoch)
            self._epochs.of[call] = epoch

    def _close(self, call: Sync) -> None:
        kind = _OPENERS[call.kind]
        candidates = [epoch for epoch in self._open if epoch.kind is kind]
        if kind is SyncKind.LOCK:
            exact = [epoch for epoch in candidates if equal(legal_target(epoch.opener), legal_target(call))]
            candidates = exact[-1:] or [epoch for epoch in candidates if epoch.may_reach(legal_target(call))]
            if candidates:
                self._note_if_loose(call, candidates)
        if not candidates and not self._may_close_unseen(call) and not self._excuse:
            breach = BreachKind.NO_LOCK if kind in LOCKS else BreachKind.NOTHING_TO_CLOSE
            self._breach(breach, call, self._open, self._last_closer(legal_target(call), (kind,)))
            for epoch in self._open:
                epoch.is_doubtful = True
        if call.kind is SyncKind.TEST and not call.flag:
            return
        if len(candidates) == 1 and candidates[0] not in self._doubled:
            self._finish(candidates[0], call)
        else:
            self._epochs.closed_twice.update(self._doubled.intersection(candidates))
            self._doubled.difference_update(candidates)
            for epoch in candidates:
                epoch.is_doubtful = True
        self._excuse = None
        if kind is SyncKind.POST:
            self._exposure_unknown = False
        elif kind is not SyncKind.LOCK:
            self._fix_access(call)
        elif self._access_unknown and legal_target(call) not in self._released:
            self._released.append(legal_target(call))

    def _flush(self, call: Sync) -> None:
        permitting = (*LOCKS, SyncKind.FENCE) if self._window.id in self._epochs.notified_windows else LOCKS
        if epochs := [each for each in self._open if each.kind in permitting and each.may_reach(legal_target(call))]:
            if call.kind in (SyncKind.FLUSH, SyncKind.FLUSH_LOCAL):
                self._note_if_loose(call, epochs)
            return
        if not self._may_hold_unseen(legal_target(call)) and not self._excuse:
            self._breach(BreachKind.NO_LOCK, call, self._open, self._last_closer(legal_target(call), LOCKS))
            self._excuse = BreachKind.NO_LOCK

    def _end(self, event: Event) -> None:
        if left_open := [epoch for epoch in self._open if epoch.is_binding]:
            self._breach(BreachKind.LEFT_OPEN, event, left_open[:1])
            for epoch in left_open:
                epoch.is_doubtful = True
        for epoch in list(self._open):
            self._finish(epoch, event)
        self._fix_access(event)

    def _forget(self, event: Event) -> None:
        for epoch in list(self._open):
            epoch.is_doubtful = True
            self._finish(epoch, event)
        self._access_unknown = self._exposure_unknown = True
        self._released.clear()

    def _finish(self, epoch: Epoch, closer: Event) -> None:
        self._open.remove(epoch)
        epoch.closer = closer
        if isinstance(closer, Sync) and _OPENERS.get(closer.kind) is epoch.kind:
            self._epochs.closed_by[closer] = epoch
            self._remember(epoch)

    def _remember(self, epoch: Epoch) -> None:
        key = epoch.kind, legal_target(epoch.opener)
        self._last_closed.pop(key, None)
        self._last_closed[key] = epoch

    def _last_closer(self, target: Number | None, kinds: Collection[SyncKind]) -> Sync | None:
        for epoch in reversed(self._last_closed.values()):
            if epoch.kind in kinds and (epoch.may_reach(target) or kinds == (SyncKind.POST,)):
                return epoch.closer if isinstance(epoch.closer, Sync) else None
        return None

    def _fix_access(self, event: Event) -> None:
        self._access_unknown = False
        if self._escape:
            self._epochs.unknown_spans[self._escape] = event
            self._escape = None

    def _may_hold_unseen(self, target: Number | None) -> bool:
        return self._access_unknown and not any(equal(target, released) for released in self._released)

    def _may_close_unseen(self, call: Sync) -> bool:
        if _OPENERS[call.kind] is SyncKind.POST:
            return self._exposure_unknown
        if call.kind is SyncKind.UNLOCK:
            return self._may_hold_unseen(legal_target(call))
        return self._access_unknown and not any(epoch.kind is SyncKind.LOCK for epoch in self._open)

    def _breach(self, kind: BreachKind, event: Event, epochs: list[Epoch], last_closer: Sync | None = None) -> None:
        is_mutex = self._window.flavor is Flavor.MUTEXES
        (self._epochs.mutex_breaches if is_mutex else self._epochs.breaches).append(
            Breach(kind, event, tuple(epochs), last_closer)
        )


def _cannot_coexist(opener: Sync, call: Sync) -> bool:
    kinds = {opener.kind, call.kind}
    if kinds == {SyncKind.LOCK}:
        return bool(equal(legal_target(opener), legal_target(call)))
    if kinds == {SyncKind.FENCE}:
        return False
    return SyncKind.POST not in kinds or kinds <= {SyncKind.POST, SyncKind.FENCE}


def _is_superseded(epoch: Epoch, call: Sync) -> bool:
    if epoch.kind is SyncKind.FENCE:
        return call.kind is SyncKind.FENCE or not epoch.operations
    return epoch.kind is call.kind and (epoch.kind is not SyncKind.LOCK or _cannot_coexist(epoch.opener, call))
