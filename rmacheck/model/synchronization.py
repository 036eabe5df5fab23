"""What each synchronization call opens, needs and completes, for scans, the graph and the reduction of traces."""

from __future__ import annotations

from enum import Flag, auto

from rmacheck.model.events import SyncKind


class Does(Flag):
    NOTHING = 0
    ONE_TARGET = auto()  # it concerns only the rank that it names
    ORIGIN = auto()  # it completes operations at their origin
    TARGET = auto()  # and at their target, as far as their origin is concerned
    NEEDS_LOCK = auto()  # it is legal in a passive epoch, and neither opens nor ends one
    PUBLISH = auto()  # in the separate model, it brings the rank's stores into the public copy
    REFRESH = auto()  # and updates into the private one


_COMPLETES = Does.ORIGIN | Does.TARGET
EFFECTS = {
    SyncKind.FENCE: _COMPLETES | Does.PUBLISH | Does.REFRESH,
    SyncKind.START: Does.NOTHING,
    SyncKind.COMPLETE: _COMPLETES,
    SyncKind.POST: Does.PUBLISH,
    SyncKind.WAIT: Does.REFRESH,
    SyncKind.TEST: Does.REFRESH,
    SyncKind.LOCK: Does.ONE_TARGET | Does.REFRESH,
    SyncKind.LOCK_ALL: Does.REFRESH,
    SyncKind.UNLOCK: Does.ONE_TARGET | _COMPLETES | Does.PUBLISH,
    SyncKind.UNLOCK_ALL: _COMPLETES | Does.PUBLISH,
    SyncKind.FLUSH: Does.ONE_TARGET | _COMPLETES | Does.NEEDS_LOCK,
    SyncKind.FLUSH_ALL: _COMPLETES | Does.NEEDS_LOCK,
    SyncKind.FLUSH_LOCAL: Does.ONE_TARGET | Does.ORIGIN | Does.NEEDS_LOCK,
    SyncKind.FLUSH_LOCAL_ALL: Does.ORIGIN | Does.NEEDS_LOCK,
    SyncKind.SYNC: Does.NEEDS_LOCK | Does.PUBLISH | Does.REFRESH,
    SyncKind.ORDER: Does.NOTHING,
}
# The calls that open an epoch, with those that end it.
CLOSERS = {
    SyncKind.FENCE: SyncKind.FENCE,
    SyncKind.START: SyncKind.COMPLETE,
    SyncKind.POST: SyncKind.WAIT,
    SyncKind.LOCK: SyncKind.UNLOCK,
    SyncKind.LOCK_ALL: SyncKind.UNLOCK_ALL,
}


def calls_that(do: Does, but_not: Does = Does.NOTHING) -> frozenset[SyncKind]:
    return frozenset(kind for kind, effect in EFFECTS.items() if do in effect and not but_not & effect)
