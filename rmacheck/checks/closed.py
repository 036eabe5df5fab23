"""What holds for every caller of a project that keeps its windows to itself.

If each lock on a window is released by the function that takes it, an unlock without a lock of its own has none,
whoever calls it. The same goes for the other direction, and for the other pairs of calls.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from rmacheck.catalogue.pages import pages
from rmacheck.graph.brackets import OPENER_OF
from rmacheck.model.brackets import Bracket, Pairing, unknown_bracket
from rmacheck.model.findings import Finding, Severity
from rmacheck.model.location import Location, Spelling

CREATIONS = ("Win_create", "Win_allocate", "Win_allocate_shared", "Win_create_dynamic")
_CLOSER_OF = {
    opener: closer for closer, opener in reversed(OPENER_OF.items()) if opener not in ("Win_create", "Win_attach")
}
_NOWHERE = Location("", 0)
_ACCESS_OPENERS = ("Win_fence", "Win_lock", "Win_lock_all", "Win_start")
_RULE_OF_CLOSER = {
    "Win_unlock": "lock-not-held",
    "Win_unlock_all": "lock-not-held",
    "Win_complete": "pscw-mismatch",
    "Win_wait": "pscw-mismatch",
    "Win_detach": "unattached-memory",
}


class Calls:
    """All that is known of the calls on some windows. `unseen` names those that no run has reached."""

    def __init__(self, brackets: Iterable[Bracket], unseen: Collection[str] = ()) -> None:
        self._all = [*brackets, *(unknown_bracket(_NOWHERE, _NOWHERE, name) for name in unseen)]
        self._seen = {each.call for each in self._all}
        self._loose = {each.call for each in self._all if each.pairing is not Pairing.TIGHT}

    def has(self, *calls: str) -> bool:
        return not self._seen.isdisjoint(calls)

    def has_loose(self, *calls: str) -> bool:
        """Whether one of these calls may have its partner in another function."""
        return not self._loose.isdisjoint(calls)

    @property
    def has_helpers(self) -> bool:
        """Whether a function locks or unlocks for a creation or a free, which a caller may also use by itself."""
        return any(each.is_through_helper for each in self._all)

    @property
    def fences(self) -> list[Bracket]:
        return [each for each in self._all if each.call == "Win_fence"]

    def are_locked_without(self, creation: Bracket) -> bool:
        """Whether each lasting lock follows another creation than this."""
        own = (each for each in (creation, *self._all) if each.location == creation.location)
        return self.are_lifelong("Win_lock_all") and not any(each.is_lifelong for each in own)

    def are_lifelong(self, *calls: str) -> bool:
        """Whether each of these that reaches beyond its function is next to its window's creation or free."""
        return all(each.is_lifelong for each in self._all if each.call in calls and each.pairing is not Pairing.TIGHT)


def suspects(brackets: Iterable[Bracket]) -> Iterator[Bracket]:
    """One for each call that never has a partner in its own function, or not on one side of a branch."""
    for _, group in groupby(sorted(brackets), lambda each: (each.location, each.written_at, each.call)):
        fates = list(group)
        loose = [each for each in fates if each.pairing is Pairing.LOOSE]
        if any(each.pairing is Pairing.TIGHT for each in fates):
            loose = [each for each in loose if each.is_bypassed and each.call in (*_CLOSER_OF, *_CLOSER_OF.values())]
        if loose:
            is_lent, is_lifelong = any(each.is_lent for each in fates), any(each.is_lifelong for each in fates)
            worst = max(loose, key=lambda each: (each.has_operation, each.looks_back + each.looks_ahead))
            yield replace(worst, is_lent=is_lent, is_lifelong=is_lifelong)


def closed_fault(call: Bracket, calls: Calls) -> Finding | None:
    """For a suspect, given all the calls that its window can meet."""
    if not calls.has(*CREATIONS):
        return None
    if call.call in CREATIONS and not calls.has("Win_free"):
        return _never_freed(call)
    if call.call in CREATIONS:
        is_expected = calls.has_loose("Win_free") and calls.are_lifelong("Win_free")
        is_unlocked = not calls.has_loose("Win_lock_all") or calls.are_locked_without(call)
        return _never_locked(call) if is_expected and is_unlocked else None
    if call.call == "Win_free":
        is_expected = calls.has_loose("Win_unlock_all") and calls.are_lifelong("Win_unlock_all", *CREATIONS)
        return _still_locked(call) if is_expected and calls.has_loose(*CREATIONS) and not call.is_lifelong else None
    if call.call == "Win_unlock_all" and not call.is_lifelong and calls.has_loose("Win_lock_all"):
        is_last = calls.are_lifelong("Win_lock_all", "Win_free") and not (call.is_bypassed or calls.has_helpers)
        return _left_unfreed(call) if is_last and calls.has_loose("Win_free") else None
    if call.call in _RULE_OF_CLOSER:
        return None if calls.has_loose(OPENER_OF[call.call]) else _nothing_to_end(call)
    if call.call in _CLOSER_OF:
        closers = [name for name in OPENER_OF if OPENER_OF[name] == call.call]
        return None if calls.has_loose(*closers) else _never_ended(call)
    if call.call != "Put" or calls.has(*_RULE_OF_CLOSER) > calls.has(*_ACCESS_OPENERS):
        return None  # the closer speaks for the operations before it
    if not calls.has(*_ACCESS_OPENERS):
        return _no_epoch(call)
    if not calls.has(*_ACCESS_OPENERS[1:]):
        if call.looks_back and not any(fence.looks_ahead for fence in calls.fences):
            return _never_opened(call)
        if call.looks_ahead and not any(fence.looks_back for fence in calls.fences):
            return _never_completed(call)
    return None if calls.has(*CREATIONS[:-1], "Win_attach", "Win_detach") else _no_memory(call)


def _never_freed(call: Bracket) -> Finding:
    message = f"{_window(call)} is never freed: no {_call(call, 'Win_free')} of the project can get it"
    repair = f"call {_call(call, 'Win_free')} on every rank after the window's last use"
    return _found(call, "window-leak", message, "the window is made here", repair)


def _never_locked(call: Bracket) -> Finding:
    lock, unlock = _call(call, "Win_lock_all"), _call(call, "Win_unlock_all")
    message = f"{_window(call)} never gets a lasting {lock}, but each function that can free it calls {unlock} first"
    return _found(call, "lock-not-held", message, "the window is made here", f"call {lock} after this call")


def _left_unfreed(call: Bracket) -> Finding:
    unlock, free = _call(call, "Win_unlock_all"), _call(call, "Win_free")
    message = (
        f"{_window(call)} cannot be freed after this {unlock}: "
        f"nothing locks it again, and each function that can free it calls {unlock} first"
    )
    return _found(call, "window-leak", message, "its last epoch ends here", f"call {free} after this call")


def _still_locked(call: Bracket) -> Finding:
    lock, unlock = _call(call, "Win_lock_all"), _call(call, "Win_unlock_all")
    message = f"{_window(call)} is freed while the {lock} that follows its creation is still held"
    return _found(call, "epoch-not-closed", message, "the epoch is open here", f"call {unlock} before this call")


def _nothing_to_end(call: Bracket) -> Finding:
    opener = _call(call, OPENER_OF[call.call])
    message = (
        f"{_call(call, call.call)} on {_window(call)} has no {opener} before it: "
        f"there is none {'on one path of' if call.is_bypassed else 'in'} this function, "
        "and no other function leaves one open on this window"
    )
    repair = f"call {opener} before the accesses that this call ends"
    return _found(call, _RULE_OF_CLOSER[call.call], message, "there is nothing to end", repair)


def _never_ended(call: Bracket) -> Finding:
    closer = _call(call, _CLOSER_OF[call.call])
    message = (
        f"the epoch of {_call(call, call.call)} on {_window(call)} is never ended: "
        f"{'one path of ' * call.is_bypassed}this function returns "
        f"with it open, and no {closer} on this window ends another function's"
    )
    repair = f"call {closer} after the epoch's last operation"
    return _found(call, "epoch-not-closed", message, "this is never ended", repair)


def _no_epoch(call: Bracket) -> Finding:
    message = f"this operation on {_window(call)} has no access epoch: the project opens none on this window"
    repair = f"put the call between {_call(call, 'Win_lock')} and {_call(call, 'Win_unlock')} of its target"
    return _found(call, "no-sync", message, "no epoch is open to the target", repair)


def _never_opened(call: Bracket) -> Finding:
    fence = _call(call, "Win_fence")
    message = (
        f"the first operation on {_window(call)} has no access epoch: no {fence} of the project can open one before it"
    )
    return _found(call, "no-sync", message, "no epoch is open here", f"call {fence} on every rank before this call")


def _never_completed(call: Bracket) -> Finding:
    fence = _call(call, "Win_fence")
    message = f"the last operation on {_window(call)} is never completed: no {fence} of the project can come after it"
    return _found(
        call, "epoch-not-closed", message, "this stays pending", f"call {fence} on every rank after this call"
    )


def _no_memory(call: Bracket) -> Finding:
    message = f"{_window(call)} is dynamic, and the project never attaches memory to it"
    repair = f"call {_call(call, 'Win_attach')} at the target first"
    return _found(call, "unattached-memory", message, "there is no memory to reach", repair)


def _found(call: Bracket, rule: str, message: str, label: str, repair: str) -> Finding:
    """A function that only begins or ends an epoch may have its counterpart in a file that the scan lacks."""
    page = pages()[rule]
    severity = page.severity if call.has_operation and call.call != "Put" and not call.is_bypassed else Severity.WARNING
    return Finding(rule, severity, message, call.location, (), (), repair, page.fompi_code, label)


def _call(like: Bracket, name: str) -> str:
    return Spelling.of(like.spelling).call(name)


def _window(call: Bracket) -> str:
    return f"`{call.window}`" if call.window else "the window"
