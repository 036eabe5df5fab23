"""Pairs each call that begins an epoch, an attachment or a window with the one that ends it, by counting alone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from rmacheck.graph.window_matching import asserts
from rmacheck.model.brackets import Bracket, Pairing
from rmacheck.model.events import (
    Attach,
    Detach,
    Escape,
    Finalize,
    Gap,
    Operation,
    Sync,
    SyncKind,
    WindowCreate,
    WindowEvent,
    WindowFree,
)
from rmacheck.model.handles import Assertion, Flavor
from rmacheck.model.run import Ending, Run, Stream

_CREATE = "Win_create"
OPENER_OF = {
    "Win_unlock": "Win_lock",
    "Win_unlock_all": "Win_lock_all",
    "Win_complete": "Win_start",
    "Win_wait": "Win_post",
    "Win_test": "Win_post",
    "Win_detach": "Win_attach",
    "Win_free": _CREATE,
}
_OPENERS = frozenset(OPENER_OF.values())
_LIFELONG = {_CREATE: "Win_lock_all", "Win_lock_all": "", "Win_unlock_all": "Win_free", "Win_free": ""}
_FIXED_NAMES = {
    WindowCreate: _CREATE,
    WindowFree: "Win_free",
    Attach: "Win_attach",
    Detach: "Win_detach",
    Operation: "Put",
}


def brackets_of(run: Run) -> set[Bracket]:
    """Unlike the epochs, it takes code that was not followed to leave a window as it found it."""
    return {bracket for stream in run.streams for bracket in _pair(stream, run.is_fragment)}


def _pair(stream: Stream, is_fragment: bool) -> Iterator[Bracket]:
    open_calls: dict[str, list[WindowEvent]] = {name: [] for name in _OPENERS}
    operations: list[Operation] = []
    counts: dict[WindowEvent, int] = {}  # of the operations before each opener
    fates: dict[tuple[object, Pairing, bool, bool | None, tuple[bool, bool]], WindowEvent] = {}
    lifelong, looks = dict(_lifelong(stream)), dict(_looks(stream, is_fragment))

    def note(call: WindowEvent, pairing: Pairing, since: int = 0) -> None:
        # Where a window's handle can go is decided from the text, whichever run has shown its creation.
        if pairing is Pairing.LOOSE and not isinstance(call, WindowCreate) and (call.site.callers or not is_fragment):
            if is_fragment:
                return  # its own function's run tells
            pairing = Pairing.OTHER
        has_operation = pairing is Pairing.LOOSE and len(operations) > since
        place = call.site.location, call.site.written_at
        fates.setdefault((place, pairing, has_operation, lifelong.get(call), looks.get(call, (False, False))), call)

    for event in stream.events:
        if not isinstance(event, WindowEvent) or not (name := _name(event)):
            continue
        if isinstance(event, Operation):
            operations.append(event)
            note(event, Pairing.LOOSE)
        elif name in _OPENERS:
            open_calls[name].append(event)
            counts[event] = len(operations)
        elif name not in OPENER_OF or (isinstance(event, Sync) and event.kind is SyncKind.TEST and not event.flag):
            note(event, Pairing.TIGHT)
        elif opener := _partner(event, open_calls[OPENER_OF[name]]):
            for call in (opener, event):
                note(call, Pairing.TIGHT if _is_tight(opener, event) else Pairing.OTHER)
        else:
            note(event, Pairing.LOOSE)
    # The rules themselves judge what a program leaves open when it finalizes.
    is_judged = not is_fragment and any(isinstance(event, Finalize) for event in stream.events)
    is_left_open = stream.ending in (Ending.RETURNED, Ending.FINISHED) and not is_judged
    for call in (call for calls in open_calls.values() for call in calls):
        note(call, Pairing.LOOSE if is_left_open else Pairing.OTHER, counts[call])
    for (_, pairing, has_operation, is_apart, (back, ahead)), call in fates.items():
        site = call.site
        name = site.call if isinstance(call, WindowCreate) else _name(call)
        where = site.location, site.written_at or site.location
        bracket = Bracket(*where, name, pairing, site.variable("win"), site.spelling.prefix, has_operation)
        if is_apart is not None:
            bracket = replace(bracket, is_lifelong=True, is_through_helper=is_apart)
        yield replace(bracket, looks_back=back, looks_ahead=ahead) if back or ahead else bracket


def _looks(stream: Stream, is_fragment: bool) -> Iterator[tuple[WindowEvent, tuple[bool, bool]]]:
    """A function that leaves operations behind its fence cannot make the last fence of all. Likewise for the first."""
    is_whole = is_fragment and stream.ending is Ending.RETURNED
    is_whole &= not any(type(x) is Escape or (type(x) is Gap and "Win_fence" in x.calls) for x in stream.events)
    for life in _lives(stream, (_CREATE, "Put", "Win_fence")):
        first, last = (_name(life[0]), _name(life[-1])) if is_whole else ("", "")
        for at, call in enumerate(life):
            if isinstance(call, Sync):
                is_new = at == 1 and first == _CREATE
                can_end = last != "Put" and not is_new and not asserts(call, Assertion.NOPRECEDE)
                yield call, (can_end, first != "Put" and not asserts(call, Assertion.NOSUCCEED))
            elif isinstance(call, Operation) and is_whole and not call.notifies:  # its target may complete that
                yield call, (at == 0, at == len(life) - 1)


def _lives(stream: Stream, names: Collection[str]) -> Iterable[list[WindowEvent]]:
    """The calls of these names on each window."""
    lives: dict[object, list[WindowEvent]] = defaultdict(list)
    for event in stream.events:
        if isinstance(event, WindowEvent) and _name(event) in names:
            lives[event.window.id if event.window.flavor else event.site.variable("win")].append(event)
    return lives.values()


def _lifelong(stream: Stream) -> Iterator[tuple[WindowEvent, bool]]:
    """Creations and the `lock_all` after each, frees and the `unlock_all` before each, and if a helper makes one."""
    for calls in _lives(stream, _LIFELONG):
        life: list[WindowEvent] = []
        for call in calls:
            if (
                _name(call) == "Win_unlock_all"
                and life
                and _name(life[-1]) == "Win_lock_all"
                and _is_tight(life[-1], call)
            ):
                life.pop()
            else:
                life.append(call)
        for first, second in pairwise(life):
            if _LIFELONG[_name(first)] == _name(second):
                yield from ((each, first.site.callers != second.site.callers) for each in (first, second))


def _is_tight(opener: WindowEvent, closer: WindowEvent) -> bool:
    return opener.site.callers == closer.site.callers and _are_alike(opener, closer)


def _name(call: WindowEvent) -> str:
    if call.window.flavor in (Flavor.SYMMETRIC, Flavor.MUTEXES):
        return ""
    return call.kind.value if isinstance(call, Sync) else _FIXED_NAMES.get(type(call), "")


def _partner(closer: WindowEvent, openers: list[WindowEvent]) -> WindowEvent | None:
    """Takes the latest one on the same window, or else any that may be."""
    alike = (each for each in reversed(openers) if _are_alike(each, closer))
    possible = (each for each in reversed(openers) if None in (each.window.flavor, closer.window.flavor))
    if opener := next(alike, None) or next(possible, None):
        openers.remove(opener)
    return opener


def _are_alike(one: WindowEvent, other: WindowEvent) -> bool:
    """A handle that was forgotten in between is still written the same."""
    is_unknown = None in (one.window.flavor, other.window.flavor)
    return one.window.id == other.window.id or (is_unknown and one.site.variable("win") == other.site.variable("win"))
