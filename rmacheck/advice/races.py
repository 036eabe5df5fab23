"""Candidate repairs for accesses that lack an order, cheapest first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeAlias

from rmacheck.advice.calls import WAIT, Call, barrier, on_window
from rmacheck.advice.changes import Alteration, Change, Insertion, Move, Rendezvous
from rmacheck.advice.script import Script, Spot, meeting
from rmacheck.checks.registry import EventNote, Fault
from rmacheck.graph.completion import writes_target
from rmacheck.graph.epochs import LOCKS, Epoch
from rmacheck.model.events import (
    Access,
    BufferUse,
    Event,
    Operation,
    OperationKind,
    Receive,
    SymmetricCall,
    Sync,
    SyncKind,
    WindowCreate,
)
from rmacheck.model.handles import Flavor, LockType, Window

Candidates: TypeAlias = Iterator[Sequence[Change]]


def for_buffer(script: Script, fault: Fault) -> Candidates:
    """An operation's own buffer is used, or dies, before the operation is complete."""
    noted = (note.event for note in fault.related if isinstance(note, EventNote))
    operation = next((each for each in (fault.counterpart, *noted, fault.at) if isinstance(each, Operation)), None)
    if operation is None or operation.thread != fault.at.thread or operation.rank != fault.at.rank:
        return
    if _fills_same_buffer(operation, fault.at):
        return  # in any order, the second would wipe out what the first has fetched
    epoch = script.graph.epochs.of.get(operation)
    if operation.request is not None:
        yield [Insertion(Spot(operation), [Call(WAIT, operation)], is_after=True)]
    if epoch is None or epoch.kind in LOCKS:
        yield from _flushes(script, operation, fault.at, SyncKind.FLUSH_LOCAL, SyncKind.FLUSH_LOCAL_ALL)
    else:
        yield from _in_active_epoch(script, operation, fault.at, epoch)


def _fills_same_buffer(one: Operation, other: Event) -> bool:
    if not isinstance(other, Operation) or one.site.location == other.site.location:
        return False
    return one.kind is other.kind is OperationKind.GET and one.origin.memory.address == other.origin.memory.address


def for_window(script: Script, fault: Fault) -> Candidates:
    if fault.counterpart is None:
        return
    orders = _orders(script, fault.counterpart, fault.at)
    operation = next((each for each in orders[0] if isinstance(each, Operation)), None)
    epoch = script.graph.epochs.of.get(operation) if operation else None
    if operation and epoch and epoch.kind not in LOCKS:
        for first, second in orders:
            yield from _in_active_epoch(script, first, second, epoch)
        return
    first, second = orders[0]
    if orders[1:] and isinstance(second, Operation) and _writes(second):
        yield from islice(_flushes(script, second, first, SyncKind.FLUSH, SyncKind.FLUSH_ALL), 1)
    if isinstance(first, Operation):
        # A lock on another window, too, keeps two accesses apart once each is complete within it.
        yield from _flushes(script, first, second, SyncKind.FLUSH, SyncKind.FLUSH_ALL)
        for notified in script.graph.consumers.get(first, ()):
            yield from ([move] for move in _move_above(notified, second))
    windows = [operation.window] if operation else _shared_windows(script, first)
    if first.rank == second.rank and first.thread != second.thread:
        return
    for window in windows:
        yield from _before_creation(script, first, window)
        for first, second in orders:
            yield from _meetings(script, first, second, window, Insertion)
        yield from _exclusive_locks(script, first, second)
        yield from _meetings(script, *orders[0], window, Rendezvous)
        yield from _around_both(script, *orders[0], window)


def for_first_store(script: Script, fault: Fault) -> Candidates:
    """An order helps only memory that its owner does set up."""
    if any(isinstance(each, Access) and each.is_store for each in (fault.at, fault.counterpart)):
        yield from for_window(script, fault)


def for_visibility(script: Script, fault: Fault) -> Candidates:
    """A store is ordered before a load, and lacks `Win_sync` on one side or both."""
    if (store := fault.counterpart) is None:
        return
    own, other = meeting(store, fault.at)
    for window in _shared_windows(script, store):
        first, second = (on_window(script, spot, SyncKind.SYNC, window) for spot in (own, other))
        if first and second:
            release, acquire = Insertion(own, [first], True, other), Insertion(other, [second], False, own)
            yield from ([release], [acquire], [release, acquire])


def for_request(script: Script, fault: Fault) -> Candidates:
    yield [Insertion(Spot(fault.at), [Call(WAIT, fault.at)], is_after=True)]


def _orders(script: Script, one: Event, other: Event) -> list[tuple[Event, Event]]:
    """Which of two accesses the program means to come first. In a loop, it may be either."""
    graph = script.graph
    for first, second in ((one, other), (other, one)):
        if graph.happens_before(first, second):
            return [(first, second)]
    spots = meeting(one, other)
    first, second = (one, other) if spots[0].location <= spots[1].location else (other, one)
    ranks = [{each.rank for each in script.at(spot.location)} for spot in spots]
    if spots[0].location.line != spots[1].location.line and ranks[0] & ranks[1]:
        return [(first, second), (second, first)]
    # Memory is set up by its owner, then written by others, and then read.
    first, second = sorted((first, second), key=lambda each: (not _writes(each), isinstance(each, Operation)))
    return [(first, second)]


def _writes(event: Event) -> bool:
    if isinstance(event, Operation):
        return writes_target(event)
    if isinstance(event, BufferUse):
        return bool(event.writes) and not event.reads
    return isinstance(event, Receive) or (isinstance(event, Access) and event.is_store)


def _shared_windows(script: Script, access: Event) -> list[Window]:
    """The one that holds the access, if that is known."""
    own = [each for each in script.graph.events(WindowCreate) if each.rank == access.rank]
    space = access.address.space if isinstance(access, Access) else None
    holding = [each for each in own if each.memory and each.memory.address and each.memory.address.space == space]
    shared = [each.window for each in holding or own if holding or each.window.flavor is Flavor.SHARED]
    return (shared or [each.window for each in script.graph.events(SymmetricCall)[:1]])[:1]


def _flushes(script: Script, operation: Operation, use: Event, of_one: SyncKind, of_all: SyncKind) -> Candidates:
    """Operations that a loop issues are completed together, so that they still overlap."""
    at_once = [Insertion(Spot(operation), [Call(of_one.value, operation)], is_after=True)]
    is_batch = len(script.executions(Spot(operation), joins_loops=True)) < len(script.executions(Spot(operation)))
    is_batch &= operation.site.location != use.site.location
    if not is_batch:
        yield at_once
    if use.rank == operation.rank:
        issue, later = meeting(operation, use)
        if flush := on_window(script, later, of_all, operation.window):
            yield [Insertion(later, [flush], False, issue)]
    elif is_batch and (flush := on_window(script, Spot(operation), of_all, operation.window)):
        yield [Insertion(Spot(operation), [flush], is_after=True, is_once=True)]
    if is_batch:
        yield at_once


def _in_active_epoch(script: Script, first: Event, second: Event, epoch: Epoch) -> Candidates:
    moves = list(_out_of_epoch(script, first, second))
    # A call that is made inside another may be a destructor's, at the end of a scope.
    near = (move for move in moves if abs(move.spot.location.line - move.past.location.line) == 1)
    yield from ([move] for move in near if not move.past.depth)
    earlier, later = meeting(first, second)
    window = epoch.opener.window if epoch.kind is SyncKind.FENCE else None

    def fences(*places: tuple[Spot, bool, Spot]) -> Candidates:
        # A call between two others is not in a loop of its own, as a load may be.
        for spot, is_after, other in sorted(places, key=lambda place: place[0].is_access):
            if window and (fence := on_window(script, spot, SyncKind.FENCE, window)):
                yield from ([Insertion(spot, [fence], is_after, other, is_once)] for is_once in (False, True))

    yield from fences((later, False, earlier), (earlier, True, later))
    yield from ([move] for move in moves)
    if window and (fence := on_window(script, earlier, SyncKind.FENCE, window)):
        yield [Rendezvous(earlier, [fence], True, later)]
    yield from fences((Spot(first), True, later), (Spot(second), False, earlier))


def _out_of_epoch(script: Script, first: Event, second: Event) -> Iterator[Move]:
    graph = script.graph
    if isinstance(first, Operation) and not isinstance(second, Operation):
        epoch = graph.epochs.of.get(first)
        own = epoch and epoch.closer if first.rank == second.rank else graph.target_completion(first)
        spot, past = meeting(second, own) if isinstance(own, Sync) else (None, None)
        if spot and past and spot.frame == past.frame and spot.location.line < past.location.line:
            yield Move(spot, past)
    elif isinstance(second, Operation) and not isinstance(first, Operation) and (gate := graph.gate(second)):
        yield from _move_above(first, gate)


def _move_above(event: Event, goal: Event) -> Iterator[Move]:
    """None unless it stands below the goal, in the same function."""
    spot, past = meeting(event, goal)
    if spot.frame == past.frame and past.location.line < spot.location.line:
        yield Move(spot, past)


def _before_creation(script: Script, store: Event, window: Window) -> Candidates:
    """Memory that the program owns can be set up before any other rank can reach it."""
    creation = script.graph.creation(window, store.rank)
    if creation and window.flavor is Flavor.CREATE and isinstance(store, Access) and store.is_store:
        is_next = next((each for each in script.before(store) if not isinstance(each, Access)), None) is creation
        if is_next:
            yield from ([move] for move in _move_above(store, creation))


def _lock_around(script: Script, event: Event) -> Epoch | None:
    graph = script.graph
    if isinstance(event, Operation):
        epoch = graph.epochs.of.get(event)
        return epoch if epoch and epoch.kind is SyncKind.LOCK else None
    own = (each for each in graph.epochs.all if each.kind is SyncKind.LOCK and each.opener.rank == event.rank)
    at = graph.position(event)
    return next((x for x in own if x.closer and graph.position(x.opener) < at < graph.position(x.closer)), None)


def _meetings(script: Script, first: Event, second: Event, window: Window, kind: type[Insertion]) -> Candidates:
    """Calls at which all ranks wait until the first access is over."""
    locks = _lock_around(script, first), _lock_around(script, second)
    end = (locks[0] and locks[0].closer) or first
    start = locks[1].opener if locks[1] else second
    earlier, later = meeting(end, start)
    places = [(earlier, True, later), (later, False, earlier)][: 1 if kind is Rendezvous else 2]
    if isinstance(end, Operation) and (done := script.graph.target_completion(end)) and isinstance(done, Sync):
        places.insert(0, (meeting(done, start)[0], True, later))
    if earlier.depth or later.depth:
        places += [(Spot(end), True, Spot(start))]
    are_plain = not isinstance(first, Operation) and not isinstance(second, Operation)
    for spot, is_after, other in sorted(dict.fromkeys(places), key=lambda place: place[0].is_access):
        for calls in _waiting_calls(script, spot, window, are_plain, needs_flush=isinstance(end, Operation)):
            yield [kind(spot, calls, is_after, other)]
            if kind is Insertion and not spot.is_access:
                yield [Insertion(spot, calls, is_after, other, is_once=True)]


def _waiting_calls(script: Script, spot: Spot, window: Window, are_plain: bool, needs_flush: bool) -> list[list[Call]]:
    kinds = {each.kind for each in script.graph.events(Sync) if each.window == window}
    wait = barrier(script, spot, window)

    def sync(kind: SyncKind, if_among: SyncKind) -> Call | None:
        return on_window(script, spot, kind, window) if if_among in kinds else None

    choices = [[wait], *[[sync(SyncKind.FLUSH_ALL, SyncKind.LOCK_ALL), wait]] * needs_flush]
    if are_plain:
        memory = sync(SyncKind.SYNC, SyncKind.LOCK_ALL)
        choices = [[memory, wait, memory], [sync(SyncKind.FENCE, SyncKind.FENCE)], *choices]
    return [[call for call in calls if call] for calls in choices if all(calls)]


def _around_both(script: Script, first: Event, second: Event, window: Window) -> Candidates:
    """In a loop, the next pass must also wait for the second access."""
    for forth in _meetings(script, first, second, window, Insertion):
        for back in _meetings(script, second, first, window, Insertion):
            yield [*forth, *back]
        return


def _exclusive_locks(script: Script, first: Event, second: Event) -> Candidates:
    epochs = [_lock_around(script, each) for each in sorted((first, second), key=lambda each: not _writes(each))]
    shared = {x.opener.site.location: x.opener for x in epochs if x and x.opener.lock_type is LockType.SHARED}
    for lock in shared.values() if all(epochs) else ():
        written = lock.site.text("lock_type")
        new = written.replace("SHARED", "EXCLUSIVE").replace("shared", "exclusive")
        new = new or lock.site.spelling.constant("LOCK_EXCLUSIVE")
        if not written or written.upper().endswith("LOCK_SHARED"):
            yield [Alteration(lock, {"lock_type": LockType.EXCLUSIVE}, written, new, f"pass {new} to {{}}")]
