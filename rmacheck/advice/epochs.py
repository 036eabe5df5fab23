"""Candidate repairs for calls that do not fit their epochs, and for windows and assertions, cheapest first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from rmacheck.advice.calls import FREE, Call, on_window
from rmacheck.advice.changes import Alteration, Insertion, Removal, Rendezvous, Substitution
from rmacheck.advice.races import Candidates
from rmacheck.advice.script import Script, Spot, changes_epochs, meeting
from rmacheck.checks.registry import EventNote, Fault
from rmacheck.checks.wording import call_at
from rmacheck.graph.epochs import LOCKS, Breach, BreachKind, Epoch
from rmacheck.graph.window_matching import asserts
from rmacheck.model.events import (
    Access,
    Event,
    Finalize,
    Operation,
    OperationKind,
    Release,
    Sync,
    SyncKind,
    WindowCreate,
    WindowEvent,
    WindowFree,
)
from rmacheck.model.handles import Assertion, LockType
from rmacheck.model.synchronization import CLOSERS

_MOST_PLACES = 4  # that are tried for a call that ends an epoch
_MEANT = {  # by the open epoch and the call that does not fit it
    (SyncKind.LOCK, SyncKind.FLUSH): SyncKind.FLUSH_ALL,
    (SyncKind.LOCK, SyncKind.FLUSH_LOCAL): SyncKind.FLUSH_LOCAL_ALL,
    (SyncKind.LOCK_ALL, SyncKind.UNLOCK): SyncKind.UNLOCK_ALL,
}


def for_epoch(script: Script, fault: Fault) -> Candidates:
    if (breach := _breach_of(script, fault)) is None:
        return
    if breach.kind in (BreachKind.OVERLAP, BreachKind.LEFT_OPEN):
        yield from _closers(script, breach.open_epochs[0], breach.event)
        return
    call = breach.event
    assert isinstance(call, Operation | Sync)
    closer = breach.last_closer
    if isinstance(call, Operation) and closer and asserts(closer, Assertion.NOSUCCEED):
        yield [_without(closer, Assertion.NOSUCCEED)]
    if isinstance(call, Sync):
        yield from _other_arguments(call, breach.open_epochs)
        previous = next((each for each in script.before(call) if isinstance(each, WindowEvent | Access)), None)
        if closer and previous is closer and closer.site.location != call.site.location:
            yield [Removal(call, f"{call_at(closer, call)} has ended the epoch")]
    yield from _openers(script, call)


def for_leak(script: Script, fault: Fault) -> Candidates:
    creation = fault.at
    assert isinstance(creation, WindowCreate)
    later = list(script.after(creation))
    uses = [each for each in later if isinstance(each, WindowEvent) and each.site.call]
    last = next((each for each in reversed(uses) if each.window == creation.window), creation)
    ends = (each for each in script.after(last) if isinstance(each, Finalize | Release) and each.site.call)
    places = [*((end, False) for end in islice(ends, _MOST_PLACES)), (last, True)]
    for event, is_after in places:
        spot = meeting(event, creation)[0]
        if free := on_window(script, spot, FREE, creation.window):
            yield from _in_or_around_loop(Insertion(spot, [free], is_after))


def for_assertion(script: Script, fault: Fault) -> Candidates:
    if isinstance(call := fault.at, Sync) and call.assertion:
        partners = [
            each for note in fault.related if isinstance(note, EventNote) and isinstance(each := note.event, Sync)
        ]
        for flag in call.assertion & ~(Assertion.STRAY | Assertion.DOUBLED):
            yield [_without(call, flag)]
            for partner in partners:
                if partner.site.location != call.site.location and asserts(partner, flag):
                    yield [_without(call, flag), _without(partner, flag)]


def _without(call: Sync, flag: Assertion) -> Alteration:
    assert call.assertion is not None
    site, rest = call.site, call.assertion & ~flag
    names = {each: site.spelling.constant(f"MODE_{each.name}") for each in call.assertion}
    written = site.text("assertion")
    is_spelled_out = all(name.lower() in written.lower() for name in names.values()) and "?" not in written
    new = (" + " if site.is_fortran else " | ").join(names[each] for each in rest) or "0"
    return Alteration(call, {"assertion": rest}, written * is_spelled_out, new, f"remove {names[flag]} from {{}}")


def _breach_of(script: Script, fault: Fault) -> Breach | None:
    epochs = script.graph.epochs
    own = (each for each in epochs.breaches if each.event is fault.at)
    final = (each for each in epochs.breaches if isinstance(each.event, Finalize))
    return next(own, None) or next((each for each in final if epochs.of.get(fault.at) in each.open_epochs), None)


def _other_arguments(call: Sync, open_epochs: Sequence[Epoch]) -> Candidates:
    """The call names another rank than the one that is locked."""
    for epoch in open_epochs[:1]:
        lock, written = epoch.opener, call.site.text("target")
        if lock.kind is SyncKind.LOCK and call.target is not None and Spot(lock).frame == Spot(call).frame:
            name = lock.site.text("target")
            phrase = f"pass {f'`{name}`' if name else 'the rank'}, which {call_at(lock, call)} locks, to {{}}"
            yield [Alteration(call, {"target": lock.target}, written, name, phrase, like=lock)]
        if (lock.kind, call.kind) in _MEANT:
            yield [Substitution(call, _MEANT[lock.kind, call.kind].value)]


def _on_same_window(events: Iterator[Event], call: Operation | Sync) -> Iterator[Operation | Sync | WindowFree]:
    return (each for each in events if isinstance(each, Operation | Sync | WindowFree) and each.window == call.window)


def _openers(script: Script, call: Operation | Sync) -> Candidates:
    """An epoch for the call, and for its neighbours that lack one too."""

    def is_inside(event: Event) -> bool:
        return not changes_epochs(event)

    earlier = list(takewhile(is_inside, _on_same_window(script.before(call), call)))[::-1]
    later = [call, *_on_same_window(script.after(call), call)]
    calls = [*earlier, *takewhile(is_inside, later)]
    closer = next(filter(changes_epochs, later), None)
    # A lock with no operation in it guards the rank's own loads and stores.
    accesses = list(takewhile(lambda each: isinstance(each, Access), script.before(call)))
    first = calls[0] if calls else accesses[-1] if accesses else None
    if first is None:
        return
    kind = closer.kind if isinstance(closer, Sync) else None
    operations = [each for each in calls if isinstance(each, Operation)]
    if isinstance(closer, Sync) and kind in (SyncKind.UNLOCK, SyncKind.UNLOCK_ALL, SyncKind.FENCE):
        spot = meeting(first, closer)[0]
        for opener in _opening_calls(script, spot, closer, operations):
            yield from _in_or_around_loop(Insertion(spot, [opener], False, spot.like(closer)))
    if kind is SyncKind.UNLOCK_ALL and (creation := script.graph.creation(call.window, call.rank)):
        yield [Insertion(Spot(creation), [Call(SyncKind.LOCK_ALL.value, creation)], is_after=True)]
    if kind is SyncKind.FENCE and (previous := next((x for x in script.before(first) if x.site.call), None)):
        spot, other = meeting(previous, first)
        if fence := on_window(script, spot, SyncKind.FENCE, call.window):
            yield [Rendezvous(spot, [fence], True, other)]
    if isinstance(call, Operation) and kind not in (SyncKind.COMPLETE, SyncKind.UNLOCK, SyncKind.UNLOCK_ALL):
        yield from _own_epoch(script, call)


def _own_epoch(script: Script, operation: Operation) -> Candidates:
    """A helper's other callers may have an epoch open, so it belongs to the function that makes the window."""
    creation = script.graph.creation(operation.window, operation.rank)
    spot = meeting(operation, creation)[0] if creation else Spot(operation)
    pairs = [
        (Call(SyncKind.LOCK.value, operation, each), Call(SyncKind.UNLOCK.value, operation))
        for each in _lock_types([operation])
    ]
    if spot.depth:
        lock, unlock = (
            on_window(script, spot, kind, operation.window) for kind in (SyncKind.LOCK_ALL, SyncKind.UNLOCK_ALL)
        )
        pairs = [(lock, unlock)] if lock and unlock else []
    for opener, closer in pairs:
        yield [Insertion(spot, [opener], is_after=False), Insertion(spot, [closer], is_after=True)]


def _opening_calls(script: Script, spot: Spot, closer: Sync, operations: Sequence[Operation]) -> Iterator[Call]:
    if closer.kind is not SyncKind.UNLOCK:
        kind = SyncKind.FENCE if closer.kind is SyncKind.FENCE else SyncKind.LOCK_ALL
        yield from filter(None, [on_window(script, spot, kind, closer.window)])
    elif like := next((each for each in (closer, *operations[:1]) if Spot(each).frame == spot.frame), None):
        yield from (Call(SyncKind.LOCK.value, like, lock_type) for lock_type in _lock_types(operations))


def _lock_types(operations: Sequence[Operation]) -> tuple[LockType, ...]:
    """Whatever writes without being atomic, or reads and then updates, is taken to need the target to itself."""
    kinds = {each.kind for each in operations}
    may_share = len(kinds) == 1 and OperationKind.PUT not in kinds
    return (LockType.SHARED, LockType.EXCLUSIVE)[:: 1 if may_share else -1]


def _in_or_around_loop(insertion: Insertion) -> Candidates:
    yield [insertion]
    yield [Insertion(insertion.spot, insertion.calls, insertion.is_after, insertion.other, is_once=True)]


def _closers(script: Script, epoch: Epoch, obstacle: Event) -> Candidates:
    """The call that ends an epoch, as early as it can be. One that lasts as long as its window ends with that."""
    opener, kind = epoch.opener, CLOSERS[epoch.kind]
    if opener.thread != obstacle.thread:
        return
    inside = [opener, *takewhile(lambda each: each is not obstacle, script.after(opener))]
    own = [each for each in inside if isinstance(each, Operation | Sync) and each.window == opener.window]
    if epoch.kind in LOCKS:
        own = [each for each in own if each.target is None or epoch.may_reach(each.target)]
    last: Event = own[-1] if epoch.kind is not SyncKind.START else (epoch.operations or own[:1])[-1]
    if last is opener and epoch.kind in LOCKS:
        last = [opener, *takewhile(lambda each: isinstance(each, Access), inside[1:])][-1]
    spots = (opener_spot for each in inside[inside.index(last) :] if (opener_spot := Spot(opener).like(each)))
    places = [(spot, True) for spot in islice({spot.location: spot for spot in spots}.values(), _MOST_PLACES)]
    final = meeting(obstacle, opener)[0], False
    # In another function, the call would also meet windows without the epoch, unless each gets one when it is made.
    creation = script.graph.creation(opener.window, opener.rank)
    is_from_start = creation is not None and Spot(creation).frame == Spot(opener).frame
    if epoch.kind is SyncKind.LOCK_ALL and isinstance(obstacle, WindowFree):
        places.insert(0, (Spot(obstacle), False) if is_from_start else final)
    places.append(final)
    for spot, is_after in dict.fromkeys(places):
        like = next((each for each in (opener, last) if Spot(each).frame == spot.frame), None)
        if epoch.kind is not SyncKind.LOCK:
            closer = on_window(script, spot, kind, opener.window)
        else:
            closer = Call(kind.value, like) if isinstance(like, Operation | Sync) else None
        if closer:
            yield from _in_or_around_loop(Insertion(spot, [closer], is_after, spot.like(opener)))
    if epoch.kind is SyncKind.FENCE and (fence := on_window(script, final[0], kind, opener.window)):
        yield [Rendezvous(final[0].like(last) or Spot(last), [fence], True, final[0])]
