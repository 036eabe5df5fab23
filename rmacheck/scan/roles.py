"""Leaves out what only a made-up caller may have caused, by giving the ranks the wrong parts to play."""

from __future__ import annotations

from collections.abc import Collection

from rmacheck.catalogue.pages import pages
from rmacheck.checks.engine import Judgement
from rmacheck.interpreter.inputs import Usage
from rmacheck.interpreter.world import World
from rmacheck.model.coverage import Coverage, Sight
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
from rmacheck.model.findings import Check, Finding, Severity, Undecided
from rmacheck.model.handles import Flavor
from rmacheck.model.location import Location
from rmacheck.model.run import Run

# The faults that take several ranks to show, and that no later call can make right.
_RULES = frozenset({"bad-assertion", "collective-mismatch", "deadlock", "out-of-bounds", "window-race"})
_MADE_UP = "it depends on which ranks call this, and when; scan it with a program that uses it, or trace one"


def for_any_caller(judgement: Judgement, world: World, run: Run, known: Collection[Location]) -> Judgement:
    """The calls of a finding that is left out stay undecided, and so do the races of a rank that acts by itself."""
    usage = world.inputs.usage
    if not (world.is_client or usage.is_life):
        return judgement
    events = [event for stream in run.streams for event in stream.events]
    operations = [event for event in events if isinstance(event, Operation)]
    creations = [event for event in events if isinstance(event, WindowCreate)]
    if _lacks_an_owner(creations, operations) or _needs_another_user(usage, run):
        return Judgement([], Coverage())
    kept = [each for each in judgement.findings if not _is_up_to_caller(each, usage, operations, creations)]
    if world.is_client:
        kept = [each for each in kept if each.location not in known and _counts_in_a_client(each, usage)]
    checks = {each.site.location: Check.RACES for each in operations if usage.has_one_user}
    checks |= {stack[0]: pages()[x.rule].check for x in judgement.findings if x not in kept for stack in x.stacks}
    coverage = Coverage(world_sizes=judgement.coverage.world_sizes)
    for place, (_, items) in judgement.coverage.places.items():
        doubts = [Undecided(place[0], checks[place[1]], _MADE_UP)] if place[1] in checks else []
        coverage.note(place, Sight.CLIENT, items.union(doubts))
    return Judgement(kept, coverage)


def _is_up_to_caller(
    finding: Finding, usage: Usage, operations: list[Operation], creations: list[WindowCreate]
) -> bool:
    own = [each for each in operations if each.site.location == finding.location]
    if finding.rule == "window-race":  # all ranks but one may have nothing to send
        return (
            finding.spans_ranks
            and len(finding.stacks) == 1
            and not all(isinstance(each.target_count, int) for each in own)
        )
    if finding.rule != "out-of-bounds":
        return False
    sizes = {each.size for each in creations if own and each.window.id == own[0].window.id}
    is_for_the_root = usage.has_one_user and len(sizes) > 1 and any(each.target == each.rank for each in own)
    is_for_the_others = finding.ranks == (0,) and any(each.rank for each in own)
    return is_for_the_root or is_for_the_others


def _counts_in_a_client(finding: Finding, usage: Usage) -> bool:
    if finding.rule not in _RULES or finding.severity is not Severity.ERROR:
        return False
    # A function that does the same on all ranks may be meant for one of them, and so may a method.
    is_one_role = "Comm_rank" not in usage.asked or (usage.is_life and len(finding.stacks) == 1)
    return finding.rule == "out-of-bounds" or not is_one_role


def _needs_another_user(usage: Usage, run: Run) -> bool:
    """Whether a method is not for the last rank by itself."""
    events = run.streams[-1].events
    if usage.has_one_user and any(isinstance(x, Operation | Sync) and x.target == len(run.streams) for x in events):
        return True
    return usage.use_begins is not None and any(map(_needs_other_ranks, events[usage.use_begins :]))


def _needs_other_ranks(event: Event) -> bool:
    is_active = isinstance(event, Sync) and event.kind in (SyncKind.FENCE, SyncKind.START, SyncKind.POST)
    return is_active or isinstance(event, Collective | Send | Receive | UnseenCommunication | WindowCreate | WindowFree)


def _lacks_an_owner(all_creations: list[WindowCreate], operations: list[Operation]) -> bool:
    """Whether a window in use is empty on all ranks. Those with its memory must be calling another function."""
    creations = [each for each in all_creations if each.window.flavor is not Flavor.DYNAMIC]
    empty = {each.window.id for each in creations} - {each.window.id for each in creations if each.size != 0}
    is_shared = any(each.window.flavor is Flavor.SHARED and each.window.id in empty for each in creations)
    return is_shared or any(each.window.id in empty for each in operations)
