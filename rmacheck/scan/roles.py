"""Tells from a run that a made-up caller has given the ranks the wrong parts to play."""

from __future__ import annotations

from rmacheck.interpreter.world import World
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
from rmacheck.model.handles import Flavor
from rmacheck.model.run import Run


def is_miscast(world: World, run: Run) -> bool:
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
