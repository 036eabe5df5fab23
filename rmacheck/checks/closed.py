"""What holds for every caller of a project that keeps its windows to itself.

If each lock in the project is released by the function that takes it, an unlock without a lock of its own has none,
whoever calls it. The same goes for the other direction, and for the other pairs of calls.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from rmacheck.catalogue.pages import pages
from rmacheck.graph.brackets import OPENER_OF
from rmacheck.model.brackets import Bracket, Pairing
from rmacheck.model.findings import Finding, Severity
from rmacheck.model.location import Location, Spelling

CREATIONS = ("Win_create", "Win_allocate", "Win_allocate_shared", "Win_create_dynamic")
_CLOSER_OF = {opener: closer for closer, opener in reversed(OPENER_OF.items()) if opener != "Win_create"}
_ACCESS_OPENERS = ("Win_fence", "Win_lock", "Win_lock_all", "Win_start")
_RULE_OF_CLOSER = {
    "Win_unlock": "lock-not-held",
    "Win_unlock_all": "lock-not-held",
    "Win_complete": "pscw-mismatch",
    "Win_wait": "pscw-mismatch",
    "Win_detach": "unattached-memory",
}


class Project:
    """All that is known of a project's calls on windows. `unseen` names those that no run has reached."""

    def __init__(self, brackets: Iterable[Bracket], unseen: Collection[str]) -> None:
        self._by_call: dict[str, dict[tuple[Location, Location], list[Bracket]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for bracket in sorted(brackets):
            self._by_call[bracket.call][bracket.location, bracket.written_at].append(bracket)
        self._unseen = unseen

    def has(self, *calls: str) -> bool:
        return any(self._by_call.get(call) or call in self._unseen for call in calls)

    def has_loose(self, *calls: str) -> bool:
        """Whether one of these calls may have its partner in another function."""
        fates = (each for call in calls for place in self._by_call.get(call, {}).values() for each in place)
        return any(call in self._unseen for call in calls) or any(each.pairing is not Pairing.TIGHT for each in fates)

    def always_loose(self, *calls: str) -> Iterator[Bracket]:
        """The calls that never have a partner in their function, on a handle that no caller lends it."""
        for fates in (place for call in calls for place in self._by_call.get(call, {}).values()):
            loose = [each for each in fates if each.pairing is Pairing.LOOSE]
            if loose and not any(each.pairing is Pairing.TIGHT or each.is_lent for each in fates):
                yield max(loose, key=lambda each: each.has_operation)


def closed_faults(project: Project, is_kept: Callable[[Bracket], bool]) -> Iterator[tuple[Bracket, Finding]]:
    """`is_kept` tells whether a window's handle stays where its creation puts it, and is given to no free there."""
    if not project.has(*CREATIONS):
        return
    faults = [*_closers_without_opener(project), *_openers_without_closer(project)]
    yield from faults or _operations_without_epoch(project)
    if not project.has("Win_attach", "Win_detach"):
        yield from _operations_without_memory(project)
    for creation in project.always_loose(*CREATIONS):
        if is_kept(creation):
            message = f"{_window(creation)} is never freed: no {_call(creation, 'Win_free')} of the project can get it"
            repair = f"call {_call(creation, 'Win_free')} on every rank after the window's last use"
            yield _found(creation, "window-leak", message, "the window is made here", repair)


def _closers_without_opener(project: Project) -> Iterator[tuple[Bracket, Finding]]:
    for closer, rule in _RULE_OF_CLOSER.items():
        opener = OPENER_OF[closer]
        for call in () if project.has_loose(opener) else project.always_loose(closer):
            message = (
                f"{_call(call, closer)} on {_window(call)} has no {_call(call, opener)} before it: "
                "there is none in this function, and no other in the project leaves one open"
            )
            repair = f"call {_call(call, opener)} first, or remove the call"
            yield _found(call, rule, message, "there is nothing to end", repair)


def _openers_without_closer(project: Project) -> Iterator[tuple[Bracket, Finding]]:
    for opener, closer in _CLOSER_OF.items():
        closers = [name for name in OPENER_OF if OPENER_OF[name] == opener]
        for call in () if opener == "Win_attach" or project.has_loose(*closers) else project.always_loose(opener):
            message = (
                f"the epoch of {_call(call, opener)} on {_window(call)} is never ended: this function returns "
                f"with it open, and no {_call(call, closer)} of the project ends another function's"
            )
            repair = f"call {_call(call, closer)} after the epoch's last operation"
            yield _found(call, "epoch-not-closed", message, "this is never ended", repair)


def _operations_without_epoch(project: Project) -> Iterator[tuple[Bracket, Finding]]:
    for call in () if project.has(*_ACCESS_OPENERS) else project.always_loose("Put"):
        message = f"this operation on {_window(call)} has no access epoch: the project opens none"
        repair = f"put the call between {_call(call, 'Win_lock')} and {_call(call, 'Win_unlock')} of its target"
        yield _found(call, "no-sync", message, "no epoch is open to the target", repair)


def _operations_without_memory(project: Project) -> Iterator[tuple[Bracket, Finding]]:
    if project.has(*CREATIONS[:-1]):
        return
    for call in project.always_loose("Put"):
        message = f"{_window(call)} is dynamic, and the project never attaches memory to it"
        repair = f"call {_call(call, 'Win_attach')} at the target first"
        yield _found(call, "unattached-memory", message, "there is no memory to reach", repair)


def _found(call: Bracket, rule: str, message: str, label: str, repair: str) -> tuple[Bracket, Finding]:
    """A function that only begins or ends an epoch may have its counterpart in a file that the scan lacks."""
    page = pages()[rule]
    severity = page.severity if call.has_operation and call.call != "Put" else Severity.WARNING
    return call, Finding(rule, severity, message, call.location, (), (), repair, page.fompi_code, label)


def _call(like: Bracket, name: str) -> str:
    return Spelling(like.spelling).call(name)


def _window(call: Bracket) -> str:
    return f"`{call.window}`" if call.window else "the window"
