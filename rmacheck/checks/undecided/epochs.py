"""Calls of which it is not known whether they fit the epochs."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.registry import Doubt, question
from rmacheck.checks.undecided.wording import escaped, lacking, unfinished, unknown
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.coverage import TRACE_IT
from rmacheck.model.events import Escape, Operation, Sync, SyncKind, WindowFree
from rmacheck.model.findings import Check
from rmacheck.model.handles import PROC_NULL
from rmacheck.model.numbers import equal

_UNCOUNTED = (
    f"code or iterations that were not run may have made calls on the window, so these cannot be paired; {TRACE_IT}"
)


@question(Check.EPOCH, Operation, Sync, WindowFree)
def calls_in_unknown_states(graph: EventGraph) -> Iterator[Doubt]:
    yield from (Doubt(call, escaped(escape)) for call, escape in graph.epochs.unsettled.items())
    for call, opener in graph.epochs.loosely_matched.items():
        if not isinstance(call.target, int):
            yield Doubt(call, unknown(call, "target", call.target))
        elif opener.kind is SyncKind.START and opener.group is None:
            yield Doubt(call, lacking(f"the group of its {opener.site.title}"))
        elif opener.kind is SyncKind.LOCK and not isinstance(opener.target, int):
            yield Doubt(call, lacking(f"the target of its {opener.site.title}", opener.target))
        else:
            yield Doubt(call, "it or its epoch names a rank that the window lacks; repair that fault first")


@question(Check.EPOCH, Sync)
def unknown_arguments(graph: EventGraph) -> Iterator[Doubt]:
    for call in graph.events(Sync):
        if call.assertion is None:
            yield Doubt(call, unknown(call, "assertion"))
        if call.kind is SyncKind.LOCK and call.lock_type is None:
            yield Doubt(call, unknown(call, "lock_type"))
        if call.kind in (SyncKind.START, SyncKind.POST) and call.group is None:
            yield Doubt(call, unknown(call, "group"))


@question(Check.EPOCH, Operation, Sync)
def epochs_without_seen_end(graph: EventGraph) -> Iterator[Doubt]:
    for epoch in graph.epochs.all:
        calls: list[Operation] | list[Sync] = epoch.operations if epoch.kind is SyncKind.FENCE else [epoch.opener]
        if isinstance(epoch.closer, Escape):
            yield from (Doubt(call, escaped(epoch.closer)) for call in calls)
        elif epoch.closer is None and (reason := unfinished(graph, epoch.opener, "end the epoch")):
            yield from (Doubt(call, reason) for call in calls if not equal(call.target, PROC_NULL))


@question(Check.EPOCH, Sync, WindowFree)
def calls_that_cannot_be_paired(graph: EventGraph) -> Iterator[Doubt]:
    matching = graph.matching
    doubted = [call for call in graph.events(Sync, WindowFree) if graph.channels.is_doubted(call, call.window.id)]
    paired = {call for calls in (*matching.collectives, *matching.pairs) for call in calls} if doubted else set()
    for call in doubted:
        needs_partner = isinstance(call, WindowFree) or call.kind in (SyncKind.FENCE, SyncKind.START, SyncKind.POST)
        if needs_partner and call not in paired:
            yield Doubt(call, _UNCOUNTED)
