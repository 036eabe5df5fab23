"""Calls that do not fit the epochs of their own rank."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import (
    call_at,
    call_name,
    call_on_target,
    line_of,
    target_name,
    window_name,
    without_request,
)
from rmacheck.graph.epochs import LOCKS, Breach, BreachKind, Epoch
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.window_matching import asserts
from rmacheck.model.events import Event, Finalize, Operation, Sync, SyncKind, WindowFree
from rmacheck.model.findings import Note
from rmacheck.model.handles import Assertion
from rmacheck.model.synchronization import CLOSERS

_Call = TypeVar("_Call", bound=Event)
_OF_ACCESS_EPOCHS = {kind for pair in CLOSERS.items() if SyncKind.POST not in pair for kind in pair}
_MOST_EVENTS_AHEAD = 2000


def _breaches(graph: EventGraph, kind: BreachKind, call_type: type[_Call]) -> Iterator[tuple[_Call, Breach]]:
    for breach in graph.epochs.breaches:
        if breach.kind is kind and isinstance(breach.event, call_type):
            yield breach.event, breach


@rule("no-sync", Operation)
def operations_outside_epochs(graph: EventGraph) -> Iterator[Fault]:
    for operation, breach in _breaches(graph, BreachKind.NO_EPOCH, Operation):
        closer, target = breach.last_closer, target_name(operation)
        access = [epoch for epoch in breach.open_epochs if epoch.kind is not SyncKind.POST]
        if access and access[0].kind is SyncKind.START:
            repair = (
                f"add {target} to the group of {call_at(access[0].opener, operation)}, and have it post to this rank"
            )
        elif access:
            repair = f"lock {target} too, or make {call_at(access[0].opener, operation)} name it"
        elif missing := _missing_opener(graph, operation):
            repair = missing
        elif closer and asserts(closer, Assertion.NOSUCCEED):
            repair = f"remove {closer.site.spelling.constant('MODE_NOSUCCEED')} from {call_at(closer, operation)}"
        elif closer:
            repair = f"move the call above {call_at(closer, operation)}, or open a new epoch for it"
        else:
            lock, unlock, fence = (
                call_name(operation, kind) for kind in (SyncKind.LOCK, SyncKind.UNLOCK, SyncKind.FENCE)
            )
            repair = f"put the call between {lock} and {unlock} of {target}, or between two {fence} calls of all ranks"
        yield Fault(
            at=operation,
            message=f"{operation.site.title} on {window_name(operation)} has no access epoch open to {target}",
            label="no epoch is open to the target",
            related=(*_closer_notes(breach), *(_opener_note(epoch) for epoch in access[:1])),
            help=repair,
        )


def _missing_opener(graph: EventGraph, call: Operation | Sync, kinds: Iterable[SyncKind] = CLOSERS) -> str:
    """The repair if the rank's next call that changes its access epochs on the window ends one."""
    events, first = graph.timeline.streams[call.rank].events, graph.position(call)
    calls = (each for each in events[first : first + _MOST_EVENTS_AHEAD] if isinstance(each, Sync))
    end = next((each for each in calls if each.window == call.window and each.kind in _OF_ACCESS_EPOCHS), None)
    opener = next((kind for kind in kinds if end and CLOSERS[kind] is end.kind), None)
    if end is None or opener is None:
        return ""
    ranks = " on every rank" * (opener is SyncKind.FENCE)
    return f"call {call_name(end, opener)}{ranks} before this call, to begin the epoch that {call_at(end, call)} ends"


@rule("lock-not-held", Sync)
def calls_without_lock(graph: EventGraph) -> Iterator[Fault]:
    for call, breach in _breaches(graph, BreachKind.NO_LOCK, Sync):
        if call.kind is SyncKind.UNLOCK_ALL:
            needed = f"no {call_name(call, SyncKind.LOCK_ALL)} epoch is open"
        elif call.kind in (SyncKind.UNLOCK, SyncKind.FLUSH, SyncKind.FLUSH_LOCAL):
            needed = f"no {call_name(call, SyncKind.LOCK)} of {target_name(call)} is held"
        else:
            needed = "no lock is held"
        yield Fault(
            at=call,
            message=f"{call.site.title} is called on {window_name(call)} while {needed}",
            label="the lock is not held here",
            related=(*_closer_notes(breach), *(_opener_note(epoch) for epoch in breach.open_epochs[:1])),
            help=_lock_repair(graph, call, breach),
        )


def _lock_repair(graph: EventGraph, call: Sync, breach: Breach) -> str:
    is_unlock = call.kind in (SyncKind.UNLOCK, SyncKind.UNLOCK_ALL)
    epoch = next((epoch for epoch in breach.open_epochs if epoch.kind is not SyncKind.POST), None)
    if epoch and epoch.kind is SyncKind.FENCE and is_unlock:
        epoch = None  # any fence leaves one open
    if epoch and epoch.kind not in LOCKS:
        closer = call_name(call, CLOSERS[epoch.kind])
        needless = f"remove the call: {closer} completes the epoch that {call_at(epoch.opener, call)} opens"
        return needless if is_unlock else _missing_opener(graph, call, LOCKS) or needless
    if epoch and is_unlock:
        return f"end the epoch that begins on {line_of(epoch.opener, call)} with {_closing_call(epoch)}"
    if epoch:
        return f"name the rank that {call_at(epoch.opener, call)} locks, or lock {target_name(call)} too"
    if is_unlock:
        opener = SyncKind.LOCK if call.kind is SyncKind.UNLOCK else SyncKind.LOCK_ALL
        return f"call {call_name(call, opener)} before the accesses that this call ends; if there is none, remove it"
    return (
        _missing_opener(graph, call, LOCKS) or "take a lock on the window before this call, and release it afterwards"
    )


@rule("lock-not-held", Operation)
def requests_in_active_epochs(graph: EventGraph) -> Iterator[Fault]:
    for operation in graph.events(Operation):
        epoch = graph.epochs.of.get(operation)
        if operation.request is None or epoch is None or epoch.kind in LOCKS or epoch.is_doubtful:
            continue
        if operation.window.id in graph.epochs.notified_windows:
            continue
        yield Fault(
            at=operation,
            message=f"{operation.site.title} on {window_name(operation)} is in an epoch of {epoch.opener.site.title}, "
            "but MPI allows request-based operations only under a lock",
            label="no lock is held here",
            related=(_opener_note(epoch),),
            help=f"use {without_request(operation)}, which {call_name(operation, CLOSERS[epoch.kind])} completes, "
            f"or open the epoch with {call_name(operation, SyncKind.LOCK_ALL)}",
            is_warning=True,
        )


@rule("sync-conflict", Sync)
def overlapping_epochs(graph: EventGraph) -> Iterator[Fault]:
    return (_overlap(graph, call, epoch) for call, epoch in _overlaps(graph) if not _reopens(call, epoch))


@rule("pscw-mismatch", Sync)
def reopened_epochs(graph: EventGraph) -> Iterator[Fault]:
    return (_overlap(graph, call, epoch) for call, epoch in _overlaps(graph) if _reopens(call, epoch))


def _overlaps(graph: EventGraph) -> Iterator[tuple[Sync, Epoch]]:
    return ((call, breach.open_epochs[0]) for call, breach in _breaches(graph, BreachKind.OVERLAP, Sync))


def _reopens(call: Sync, epoch: Epoch) -> bool:
    return call.kind is epoch.kind and call.kind not in LOCKS


def _overlap(graph: EventGraph, call: Sync, epoch: Epoch) -> Fault:
    if call.kind is epoch.kind is SyncKind.LOCK:
        problem = f"locks {target_name(call)} of {window_name(call)}, which this rank has locked already"
    else:
        problem = f"is called on {window_name(call)} while the epoch of an earlier {epoch.opener.site.title} is open"
    repair = f"end the epoch that begins on {line_of(epoch.opener, call)} with {_closing_call(epoch)} before this call"
    if graph.epochs.is_closed(epoch):
        repair = f"epochs do not nest: let the one that begins on {line_of(epoch.opener, call)} serve for both"
    if epoch.opener.thread != call.thread:
        repair = "the threads of a rank share its epochs: open one for all of them, or let one thread at a time in"
    return Fault(
        at=call,
        message=f"{call.site.title} {problem}",
        label="a second epoch begins here",
        related=_epoch_notes(epoch),
        help=repair,
    )


@rule("pscw-mismatch", Sync)
def closers_without_epoch(graph: EventGraph) -> Iterator[Fault]:
    for call, breach in _breaches(graph, BreachKind.NOTHING_TO_CLOSE, Sync):
        opener = call_name(call, SyncKind.START if call.kind is SyncKind.COMPLETE else SyncKind.POST)
        repair = f"call {opener} before the accesses that this call ends"
        if breach.last_closer and breach.last_closer.site == call.site:
            repair = f"call {opener} before each time that this call runs"
        elif breach.last_closer:
            repair = f"remove the call: {call_at(breach.last_closer, call)} has ended the epoch"
        elif binding := [epoch for epoch in breach.open_epochs if epoch.kind is not SyncKind.FENCE or epoch.operations]:
            repair = f"end the epoch that begins on {line_of(binding[0].opener, call)} with {_closing_call(binding[0])}"
        yield Fault(
            at=call,
            message=f"{call.site.title} is called on {window_name(call)} with no {opener} epoch open",
            label="there is no epoch to end",
            related=_closer_notes(breach),
            help=repair,
        )


@rule("epoch-not-closed", WindowFree, Finalize)
def epochs_left_open(graph: EventGraph) -> Iterator[Fault]:
    for end, breach in _breaches(graph, BreachKind.LEFT_OPEN, Event):
        epoch = breach.open_epochs[0]
        if is_settled_by_notifications(graph, epoch):
            continue
        opener, notes = epoch.opener, _epoch_notes(epoch)
        if epoch.kind is SyncKind.FENCE:
            state = f"a call of {epoch.operations[0].site.title} that no fence has completed"
        elif epoch.kind is SyncKind.LOCK:
            state = f"{target_name(opener)} still locked"
        else:
            state = f"the epoch of {opener.site.title} still open"
        if isinstance(end, Finalize):
            yield Fault(
                at=epoch.operations[0] if epoch.kind is SyncKind.FENCE else opener,
                message=f"MPI is finalized with {state} on {window_name(opener)}",
                label="this is never ended",
                related=(note(end, "MPI is finalized here"),),
                help=f"call {_closing_call(epoch)}, and then {call_name(opener, 'Win_free')}, before the program ends",
            )
        else:
            yield Fault(
                at=end,
                message=f"{window_name(end)} is freed with {state}",
                label="the epoch is still open here",
                related=notes,
                help=f"call {_closing_call(epoch)} before {end.site.title}",
            )


def is_settled_by_notifications(graph: EventGraph, epoch: Epoch) -> bool:
    if epoch.kind is not SyncKind.FENCE or epoch.opener.window.id not in graph.epochs.notified_windows:
        return False
    return all(
        _may_be_consumed(graph, operation) or graph.target_completion(operation) is not epoch.closer
        for operation in epoch.operations
    )


def _may_be_consumed(graph: EventGraph, operation: Operation) -> bool:
    """Only a target that was followed to the window's end is known to have left a notification waiting."""
    if graph.consumers.get(operation):
        return True
    target = graph.target_rank(operation)
    return operation.notifies and (target is None or not graph.timeline.is_done_with(operation.window, target))


def _closing_call(epoch: Epoch) -> str:
    if epoch.kind is SyncKind.LOCK:
        return call_on_target(epoch.opener, SyncKind.UNLOCK)
    name = call_name(epoch.opener, CLOSERS[epoch.kind])
    return f"{name} on every rank" if epoch.kind is SyncKind.FENCE else name


def _opener_note(epoch: Epoch) -> Note:
    if epoch.kind is SyncKind.LOCK:
        return note(epoch.opener, f"{target_name(epoch.opener)} is locked here")
    return note(epoch.opener, "the open epoch begins here")


def _epoch_notes(epoch: Epoch) -> tuple[Note, ...]:
    pending = epoch.operations[:1] if epoch.kind is SyncKind.FENCE else []
    return (*(note(operation, "this operation is still pending") for operation in pending), _opener_note(epoch))


def _closer_notes(breach: Breach) -> tuple[Note, ...]:
    closer = breach.last_closer
    if closer is None:
        return ()
    is_fence = closer.kind is SyncKind.FENCE
    return (note(closer, "this fence promises that no operation follows" if is_fence else "the last epoch ends here"),)
