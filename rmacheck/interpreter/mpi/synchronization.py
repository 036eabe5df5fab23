"""Fences, locks, flushes and post-start-complete-wait."""

from __future__ import annotations

from rmacheck.api import building
from rmacheck.interpreter.mpi.arguments import WindowArguments
from rmacheck.interpreter.mpi.handles import window_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.meetings import meet
from rmacheck.interpreter.mpi.objects import Win
from rmacheck.interpreter.mpi.requests import test_succeeds
from rmacheck.interpreter.values import Steps
from rmacheck.model.events import SyncKind
from rmacheck.model.numbers import Affine, equal
from rmacheck.model.synchronization import Does, calls_that

_COMPLETING_ALL = calls_that(Does.TARGET, but_not=Does.ONE_TARGET)
_COMPLETING_ONE = calls_that(Does.TARGET | Does.ONE_TARGET)


@models(*(kind.value for kind in SyncKind))
def synchronize(call: Invocation) -> Steps[Outputs]:
    if (win := window_of(call)) is None:
        return {}
    event = building.sync(WindowArguments(call), win.model, call.place)
    # Or else a later `if (locked >= 0)` could be guessed to be false.
    if event.kind is SyncKind.LOCK and isinstance(event.target, Affine):
        call.rank.symbols.assume(call.rank.symbols.compare(">=", event.target), True)
    if event.kind in _COMPLETING_ONE and call.rank.world.size is None and event.target == 0:
        _guess_other_targets(call, win)
    call.check(event, win.returns_errors)
    if event.kind is SyncKind.TEST:
        event.flag = test_succeeds(call, win)
    call.rank.emit(event)
    if event.kind in _COMPLETING_ALL:
        win.in_flight.clear()
    elif event.kind in _COMPLETING_ONE:
        win.in_flight.pop(event.target, None)
    if event.kind is SyncKind.FENCE and win.comm is not None and not win.is_freed:
        yield from meet(call, win.comm, None, key=("window", win.model.id, next(win.collectives)))
    return {"flag": int(event.flag)}


def _guess_other_targets(call: Invocation, win: Win) -> None:
    """A function that is told its target may be told any, and not just rank 0. A loop may go on to the others."""
    rank = call.rank
    for target in () if rank.frame.flow.loops else win.in_flight:
        if target in rank.arguments and isinstance(target, Affine) and equal(target, 0) is None:
            wordings = "the caller's target is rank 0", "the caller's target is not rank 0"
            is_other = rank.guess(("target", call.site.location), target, True, wordings)
            rank.symbols.assume(rank.symbols.compare(">" if is_other else "==", target), True)
