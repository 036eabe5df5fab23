"""Assertions and info keys that promise what the program does not keep."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import call_at, call_name, rank_list, window_name
from rmacheck.graph.epochs import LOCKS
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.milestones import Milestones
from rmacheck.graph.places import least
from rmacheck.graph.touches import certainly_writes
from rmacheck.graph.window_matching import asserts
from rmacheck.model.events import Escape, Event, Gap, Operation, SetInfo, Sync, SyncKind, WindowCreate
from rmacheck.model.handles import PROC_NULL, Assertion
from rmacheck.model.numbers import equal

_ALLOWED = {
    SyncKind.FENCE: Assertion.NOSTORE | Assertion.NOPUT | Assertion.NOPRECEDE | Assertion.NOSUCCEED,
    SyncKind.POST: Assertion.NOCHECK | Assertion.NOSTORE | Assertion.NOPUT,
    SyncKind.START: Assertion.NOCHECK,
    SyncKind.LOCK: Assertion.NOCHECK,
    SyncKind.LOCK_ALL: Assertion.NOCHECK,
}


def _names(call: Event, flags: Assertion) -> str:
    return ", ".join(call.site.spelling.constant(f"MODE_{flag.name}") for flag in flags)


def _claims(call: Sync, flag: Assertion) -> bool:
    """Whether a well-formed assertion holds the flag."""
    return (
        asserts(call, flag) and call.assertion is not None and call.assertion in _ALLOWED.get(call.kind, Assertion.NONE)
    )


def _broken(call: Sync, flag: Assertion, problem: str, other: Event, what: str, alternative: str = "") -> Fault:
    return Fault(
        at=call,
        message=f"{call.site.title} on rank {call.rank} asserts {_names(call, flag)}, but {problem}",
        label="this promise is not kept",
        related=(note(other, what),),
        help=f"remove {_names(call, flag)}{alternative}",
        other_ranks=(other.rank,),
    )


@rule("bad-assertion", Sync)
def flags_of_other_calls(graph: EventGraph) -> Iterator[Fault]:
    for call in graph.events(Sync):
        if call.assertion is None or call.kind not in _ALLOWED or call.assertion in _ALLOWED[call.kind]:
            continue
        allowed = _ALLOWED[call.kind]
        repair = f"pass 0, or combine only {_names(call, allowed)}"
        if Assertion.STRAY in call.assertion:
            problem = f"is no combination of {call.site.spelling.constant('MODE_*')} flags"
        elif Assertion.DOUBLED in call.assertion:
            problem, repair = "adds a flag twice, which makes it another", "name each flag once"
        else:
            problem = f"has {_names(call, call.assertion & ~allowed)}, which this call does not take"
        yield Fault(at=call, message=f"the assertion of {call.site.title} {problem}", label="in this call", help=repair)


@rule("bad-assertion", WindowCreate)
def stores_before_nostore(graph: EventGraph) -> Iterator[Fault]:
    if not any(_claims(call, Assertion.NOSTORE) for call in graph.events(Sync)):
        return
    calls: dict[WindowCreate | None, list[Event]] = {}
    for call in graph.events(Sync, Escape):
        calls.setdefault(graph.creation(call.window, call.rank), []).append(call)
    for creation, own in calls.items():
        if creation is None or (part := graph.touches.part_of(creation)) is None:
            continue
        syncs = Milestones(graph.timeline, [*own, *graph.events(Gap)])
        for touch in graph.touches.local_during(creation):
            promise = syncs.after(touch.event) if touch.is_write and touch.extent.meet(part) else None
            if isinstance(promise, Sync) and _claims(promise, Assertion.NOSTORE):
                problem = f"the rank has written to {window_name(promise)} since its last synchronization call"
                fault = _broken(promise, Assertion.NOSTORE, problem, touch.event, "it is written here")
                yield replace(fault, is_warning=not touch.is_certain)


@rule("bad-assertion", Operation)
def puts_after_noput(graph: EventGraph) -> Iterator[Fault]:
    if not any(_claims(call, Assertion.NOPUT) for call in graph.events(Sync)):
        return
    certain = {call for calls in (*graph.matching.collectives, *graph.matching.pairs) for call in calls}
    for operation in graph.events(Operation):
        gate = graph.gate(operation)
        if not (isinstance(gate, Sync) and gate in certain and _claims(gate, Assertion.NOPUT)):
            continue
        if certainly_writes(operation) and least(operation.target_count) and not graph.epochs.of[operation].is_doubtful:
            problem = f"the {operation.site.title} of rank {operation.rank} writes to it in this epoch"
            yield _broken(
                gate,
                Assertion.NOPUT,
                problem,
                operation,
                f"rank {operation.rank} writes here",
                " on the ranks that are written to",
            )


@rule("bad-assertion", Operation)
def operations_before_noprecede(graph: EventGraph) -> Iterator[Fault]:
    for fence, epoch in graph.epochs.closed_by.items():
        if isinstance(fence, Sync) and _claims(fence, Assertion.NOPRECEDE) and epoch.is_binding:
            operation = epoch.operations[0]
            problem = f"it has to complete {call_at(operation, fence)}"
            yield _broken(fence, Assertion.NOPRECEDE, problem, operation, "this is still pending", " on every rank")


@rule("bad-assertion", Sync)
def flags_of_some_ranks(graph: EventGraph) -> Iterator[Fault]:
    for calls in graph.matching.collectives:
        fences = [call for call in calls if isinstance(call, Sync)]
        for flag in (Assertion.NOPRECEDE, Assertion.NOSUCCEED) if any(fence.assertion for fence in fences) else ():
            claiming = [fence for fence in fences if _claims(fence, flag)]
            silent = [fence for fence in fences if fence.assertion is not None and flag not in fence.assertion]
            if claiming and silent:
                problem = f"it is not asserted by {rank_list(fence.rank for fence in silent)}"
                what = f"the matching fence of rank {silent[0].rank}"
                yield _broken(claiming[0], flag, problem, silent[0], what, ", or pass it on every rank")


@rule("bad-assertion", Sync)
def unchecked_starts(graph: EventGraph) -> Iterator[Fault]:
    flag = Assertion.NOCHECK
    for start, post in graph.matching.pairs:
        for call, partner in ((start, post), (post, start)):
            if _claims(call, flag) and partner.assertion is not None and flag not in partner.assertion:
                problem = f"the matching {partner.site.title} of rank {partner.rank} does not"
                yield _broken(call, flag, problem, partner, "the matching call", ", or pass it on both sides")
        if _claims(start, flag) and _claims(post, flag) and not graph.happens_before(post, start):
            problem = f"nothing makes rank {post.rank} post before it"
            alternative = f" on both sides, or put {call_name(start, 'Barrier')} between the post and the start"
            yield _broken(start, flag, problem, post, f"rank {post.rank} posts here", alternative)


@rule("bad-assertion", Sync)
def unchecked_locks(graph: EventGraph) -> Iterator[Fault]:
    for target, epoch, rivals in graph.locks.rivalries():
        if _claims(epoch.opener, Assertion.NOCHECK) and (rival := graph.locks.overlapping(epoch, rivals, graph.order)):
            other = rival.opener
            problem = f"rank {other.rank} may hold a conflicting lock on rank {target} meanwhile"
            yield _broken(epoch.opener, Assertion.NOCHECK, problem, other, f"rank {other.rank} locks here")


@rule("bad-assertion", WindowCreate, SetInfo)
def locks_despite_no_locks(graph: EventGraph) -> Iterator[Fault]:
    """The key is a promise of the rank whose part is locked."""
    for lock in graph.events(Sync):
        if lock.kind in LOCKS and lock.target != PROC_NULL and (setter := graph.infos.promises(lock, "no_locks")):
            at_target = graph.creation(lock.window, graph.target_rank(lock))
            if isinstance(setter, WindowCreate) and at_target and not graph.infos.promises(at_target, "no_locks"):
                continue
            yield Fault(
                at=lock,
                message=f"{lock.site.title} locks {window_name(lock)}, whose info promises `no_locks`",
                label="locked here",
                related=(note(setter, "`no_locks` is set here"),),
                help="remove `no_locks` from the info, or synchronize with fences",
            )


@rule("bad-assertion", WindowCreate)
def values_that_differ(graph: EventGraph) -> Iterator[Fault]:
    for calls in graph.matching.collectives:
        creations = [call for call in calls if isinstance(call, WindowCreate)]
        for key, field in (("same_size", "size"), ("same_disp_unit", "disp_unit")):
            call = next((each for each in creations if graph.infos.promises(each, key)), None)
            differing = (each for each in creations if equal(getattr(each, field), getattr(call, field, None)) is False)
            if call and (other := next(differing, None)):
                yield Fault(
                    at=call,
                    message=f"the info of {call.site.title} promises `{key}`, but rank {call.rank} passes "
                    f"{getattr(call, field)} and rank {other.rank} passes {getattr(other, field)}",
                    label="this promise is not kept",
                    help=f"remove `{key}` from the info, or pass one `{field}` on every rank",
                    other_ranks=(other.rank,),
                )
