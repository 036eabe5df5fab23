"""Windows that are used outside their life, or whose life never ends."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.arguments.misplaced import misplaced_window
from rmacheck.checks.epochs import is_settled_by_notifications
from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import call_at, call_name, window_name
from rmacheck.graph.epochs import BreachKind
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import (
    Attach,
    Detach,
    Escape,
    Event,
    Finalize,
    Gap,
    HandleLost,
    InvalidWindowUse,
    SharedQuery,
    UnseenCommunication,
    WindowCreate,
    WindowEvent,
    WindowFree,
)
from rmacheck.model.handles import Flavor, HandleState
from rmacheck.model.location import Spelling
from rmacheck.model.run import Ending


@rule("invalid-window", InvalidWindowUse)
def handles_without_window(graph: EventGraph) -> Iterator[Fault]:
    for use in graph.events(InvalidWindowUse):
        if use.site.call == "Win_get_name" and use.state is HandleState.NULL and use.freed is None:
            continue  # since MPI 4.1 the null window has a name
        if free := use.freed and graph.free(use.freed, use.rank):
            yield _use_after_free(use, free)
            continue
        null = use.site.spelling.constant("WIN_NULL")
        state = {HandleState.NULL: f"is {null}", HandleState.FREED: "has been freed"}.get(
            use.state, "was never created"
        )
        yield misplaced_window(graph, use) or Fault(
            at=use,
            message=f"{use.site.title} is called on {window_name(use)}, which {state}",
            label="this handle names no window",
            help=f"create the window before this call, or start the handle as {null} and skip the call while it is",
        )


@rule("invalid-window", WindowFree)
def stale_handles(graph: EventGraph) -> Iterator[Fault]:
    for call in graph.events(WindowEvent):
        if graph.is_stale(call) and not isinstance(call, Escape | HandleLost):
            free = graph.free(call.window, call.rank)
            assert free
            yield _use_after_free(call, free)


@rule("invalid-window", WindowFree)
def frees_after_finalize(graph: EventGraph) -> Iterator[Fault]:
    finalized: dict[int, Finalize] = {}
    for event in graph.events(Finalize, WindowFree, UnseenCommunication):
        if isinstance(event, Finalize):
            finalized[event.rank] = event
        elif not isinstance(event, WindowFree):
            finalized.pop(event.rank, None)  # unseen code may have ended the process
        elif (end := finalized.get(event.rank)) and event.site.spelling is not Spelling.MPI4PY:
            yield Fault(
                at=event,
                message=f"{window_name(event)} is freed after MPI is finalized",
                label="MPI calls are no longer allowed",
                related=(note(end, "MPI is finalized here"),),
                help=f"free the window before {call_at(end, event)}; if a destructor frees it, "
                "end the object's scope before that call",
            )


def _use_after_free(call: Event, free: WindowFree) -> Fault:
    if call.site.call == "Win_free":
        message = f"{window_name(call)} is freed twice"
        repair = "free the window once, and let only one handle own it"
    else:
        message = f"{call.site.title} is called on {window_name(call)} after it was freed"
        repair = f"move {call_at(free, call)} after the window's last use"
    related = (note(free, "the window is freed here"),)
    return Fault(at=call, message=message, label="the window is gone", related=related, help=repair)


@rule("invalid-window", Attach, Detach, SharedQuery)
def calls_for_another_flavor(graph: EventGraph) -> Iterator[Fault]:
    attached: set[tuple[int, int]] = set()
    for call in graph.events(Attach, Detach, SharedQuery):
        creation, is_query = graph.creation(call.window, call.rank), isinstance(call, SharedQuery)
        is_refused = isinstance(call, SharedQuery) and call.is_fatal and call.window.flavor is not Flavor.SHARED
        is_wrong = is_refused or (call.window.flavor is Flavor.DYNAMIC) == is_query
        if creation is None or not is_wrong or graph.is_stale(call):
            continue
        if isinstance(call, Detach) and (call.window.id, call.rank) in attached:
            continue
        attached.add((call.window.id, call.rank))
        needed = call_name(call, "Win_allocate_shared" if is_query else "Win_create_dynamic")
        yield Fault(
            at=call,
            message=f"{call.site.title} is called on {window_name(call)}, which {creation.site.title} made",
            label=f"this needs a window from {needed}",
            related=(note(creation, "the window is made here"),),
            help=f"make the window with {needed}, or remove the call",
        )


@rule("window-leak", WindowCreate)
def windows_never_freed(graph: EventGraph) -> Iterator[Fault]:
    # A window that only some ranks make or free is a mismatch, and one with an epoch open has its own rule.
    excused = {event.window.id for event in graph.events(Escape, WindowFree)}
    excused |= {divergence.window.id for divergence in graph.matching.divergences}
    left_open = (breach.open_epochs[0] for breach in graph.epochs.breaches if breach.kind is BreachKind.LEFT_OPEN)
    excused |= {epoch.opener.window.id for epoch in left_open if not is_settled_by_notifications(graph, epoch)}
    skipped_frees = {gap.rank: gap for gap in graph.events(Gap) if "Win_free" in gap.calls}
    losses = {(loss.window.id, loss.rank): loss for loss in graph.events(HandleLost)}
    finalizes = {call.rank: call for call in graph.events(Finalize)}
    for creation in graph.events(WindowCreate):
        rank = creation.rank
        loss, finalize, gap = losses.get((creation.window.id, rank)), finalizes.get(rank), skipped_frees.get(rank)
        if creation.window.id in excused or (gap and graph.position(gap) > graph.position(creation)):
            continue
        free = call_name(creation, "Win_free")
        if loss and finalize and graph.position(finalize) < graph.position(loss):
            loss = None
        if loss and (finalize or graph.timeline.streams[rank].ending in (Ending.FINISHED, Ending.RETURNED)):
            related = note(loss, "its last handle is lost here")
            repair = f"keep the handle, and call {free} on every rank after the window's last use"
        elif finalize:
            related = note(finalize, "MPI is finalized here")
            repair = f"call {free} on every rank before MPI is finalized"
        else:
            continue
        message = f"{window_name(creation)} is never freed"
        yield Fault(at=creation, message=message, label="the window is made here", related=(related,), help=repair)
