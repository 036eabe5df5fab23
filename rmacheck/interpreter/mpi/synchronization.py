"""Fences, locks, flushes and post-start-complete-wait."""

from __future__ import annotations

from rmacheck.api import constants
from rmacheck.interpreter.mpi.handles import group_of, window_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.meetings import meet
from rmacheck.interpreter.mpi.requests import test_succeeds
from rmacheck.interpreter.values import Steps
from rmacheck.model.events import Sync, SyncKind
from rmacheck.model.handles import Assertion, LockType
from rmacheck.model.numbers import Affine

_COMPLETING_ALL = (SyncKind.FENCE, SyncKind.COMPLETE, SyncKind.UNLOCK_ALL, SyncKind.FLUSH_ALL)


@models(*(kind.value for kind in SyncKind))
def synchronize(call: Invocation) -> Steps[Outputs]:
    if (win := window_of(call)) is None:
        return {}
    event = Sync(**call.place, window=win.model, kind=SyncKind(call.spec.base))
    if call.takes("target"):
        event.target = call.target()
    if call.takes("assertion"):
        event.assertion = _assertion(call)
    if call.takes("group"):
        event.group = group_of(call)
    if event.kind is SyncKind.LOCK:
        event.lock_type = _lock_type(call)
        if isinstance(event.target, Affine):  # or a later `if (locked >= 0)` could be guessed to be false
            call.rank.symbols.assume(call.rank.symbols.compare(">=", event.target), True)
    call.check(event, win.returns_errors)
    if event.kind is SyncKind.TEST:
        event.flag = test_succeeds(call, win)
    call.rank.emit(event)
    if event.kind in _COMPLETING_ALL:
        win.in_flight.clear()
    elif event.kind in (SyncKind.UNLOCK, SyncKind.FLUSH):
        win.in_flight.pop(event.target, None)
    if event.kind is SyncKind.FENCE and win.comm is not None and not win.is_freed:
        yield from meet(call, win.comm, None, key=("window", win.model.id, next(win.collectives)))
    return {"flag": int(event.flag)}


def _assertion(call: Invocation) -> Assertion | None:
    bits = call.integer("assertion")
    if bits is None:
        return None
    flags = Assertion.NONE
    for name, bit in constants.MODES.items():
        # foMPI's flags are MPICH's, so programs pass it either spelling.
        spellings = bit | constants.FOMPI[name] if call.is_fompi else bit
        if bits > 0 and bits & (spellings | bit << 1):
            flags |= Assertion[name.removeprefix("MODE_")] | (Assertion.DOUBLED if bits & bit << 1 else Assertion.NONE)
            bits &= ~(spellings | bit << 1)
    return Assertion.STRAY if bits else flags  # a value that is no assertion promises nothing


def _lock_type(call: Invocation) -> LockType | None:
    value = call.integer("lock_type")
    if value is None:
        return None
    for lock_type in (LockType.SHARED, LockType.EXCLUSIVE):
        if value == call.constant(f"LOCK_{lock_type.name}"):
            return lock_type
    is_mpis = value in (constants.MPI["LOCK_SHARED"], constants.MPI["LOCK_EXCLUSIVE"])
    return LockType.OTHER_LIBRARY if is_mpis else LockType.INVALID
