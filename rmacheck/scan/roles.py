"""Leaves out what only a made-up caller may have caused, by giving the ranks the wrong parts to play."""

from __future__ import annotations

from collections.abc import Collection

from rmacheck.catalogue.pages import pages
from rmacheck.checks.engine import Judgement
from rmacheck.interpreter.inputs import Usage
from rmacheck.interpreter.world import World
from rmacheck.model.coverage import NO_CALLER, Coverage
from rmacheck.model.events import (
    Collective,
    Event,
    Operation,
    Receive,
    Send,
    Sync,
    SyncKind,
    UnseenCommunication,
    WindowCreate,
    WindowFree,
)
from rmacheck.model.findings import Finding, Severity, Undecided
from rmacheck.model.handles import Flavor
from rmacheck.model.location import Location
from rmacheck.model.run import Run

# The faults that take several ranks to show, and that no later call can make right.
_RULES = frozenset({"bad-assertion", "collective-mismatch", "deadlock", "out-of-bounds", "window-race"})


def for_any_caller(judgement: Judgement, world: World, run: Run, known: Collection[Location]) -> Judgement:
    """The calls of a finding that is left out stay undecided."""
    if _is_miscast(world, run):
        return Judgement([], Coverage())
    if not world.is_client:
        return judgement
    kept = [each for each in judgement.findings if each.location not in known and _counts(each, world.inputs.usage)]
    left_out = (each for each in judgement.findings if each not in kept)
    checks = {stack[0]: pages()[each.rule].check for each in left_out for stack in each.stacks}
    for place, (sight, _) in list(judgement.coverage.places.items()):
        if check := checks.get(place[1]):
            judgement.coverage.note(place, sight, frozenset({Undecided(place[0], check, NO_CALLER)}))
    return Judgement(kept, judgement.coverage)


def _counts(finding: Finding, usage: Usage) -> bool:
    if finding.rule not in _RULES or finding.severity is not Severity.ERROR:
        return False
    # A function that does the same on all ranks may be meant for one of them, and so may a method.
    is_one_role = not usage.has_asked_for_rank or (usage.is_life and len(finding.stacks) == 1)
    return finding.rule == "out-of-bounds" or not is_one_role


def _is_miscast(world: World, run: Run) -> bool:
    usage = world.inputs.usage
    if usage.use_begins is not None and any(map(_needs_other_ranks, run.streams[-1].events[usage.use_begins :])):
        return True
    return (world.is_client or usage.is_life) and _lacks_an_owner(run)


def _needs_other_ranks(event: Event) -> bool:
    is_active = isinstance(event, Sync) and event.kind in (SyncKind.FENCE, SyncKind.START, SyncKind.POST)
    return is_active or isinstance(event, Collective | Send | Receive | UnseenCommunication | WindowCreate | WindowFree)


def _lacks_an_owner(run: Run) -> bool:
    """Whether a window in use is empty on all ranks. Those with its memory must be calling another function."""
    events = [event for stream in run.streams for event in stream.events]
    creations = [each for each in events if isinstance(each, WindowCreate) and each.window.flavor is not Flavor.DYNAMIC]
    empty = {each.window.id for each in creations} - {each.window.id for each in creations if each.size != 0}
    is_shared = any(each.window.flavor is Flavor.SHARED and each.window.id in empty for each in creations)
    return is_shared or any(isinstance(each, Operation) and each.window.id in empty for each in events)
