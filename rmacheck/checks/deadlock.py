"""Ranks that wait for each other."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import call_at, call_name, rank_list, window_name
from rmacheck.graph.epochs import Epoch
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.locks import last_begun_before
from rmacheck.graph.stalls import Stall, final_unanswered, has_crossed_collectives, is_rma_call
from rmacheck.graph.window_matching import asserts
from rmacheck.model.events import Collective, Event, Operation, Sync, SyncKind
from rmacheck.model.handles import MUTEXES, Assertion, LockType

_MOST_NOTES = 4

_Lock: TypeAlias = tuple[int, int]  # a window and a target
_Nesting: TypeAlias = tuple[Epoch, Epoch]  # the outer epoch and the inner one


@rule("deadlock")
def cycles_of_waits(graph: EventGraph) -> Iterator[Fault]:
    if graph.matching.divergences or graph.channels.mismatches or final_unanswered(graph):
        return
    for stall in graph.stalls[:1]:  # no rank gets past the first
        if has_crossed_collectives(stall):
            continue
        call = next(filter(is_rma_call, stall))
        on = "" if isinstance(call, Collective) else f" on {window_name(call)}"
        others = {other.site.location: other for other in reversed(stall) if other is not call}
        yield Fault(
            at=call,
            message=f"rank {call.rank} waits in {call.site.title}{on} for "
            f"{rank_list(other.rank for other in stall[call])}, and that wait is part of a cycle that never ends",
            label=_waiting(call, stall),
            related=tuple(note(other, _waiting(other, stall)) for other in reversed(others.values()))[:_MOST_NOTES],
            help=_repair(call, stall[call][0]),
            other_ranks=tuple(other.rank for other in stall),
        )


def _waiting(call: Event, stall: Stall) -> str:
    return f"rank {call.rank} waits here for {rank_list(other.rank for other in stall[call])}"


def _repair(call: Event, awaited: Event) -> str:
    kind = call.kind if isinstance(call, Sync) else None
    if kind is SyncKind.START:
        return f"have rank {awaited.rank} call {call_name(call, SyncKind.POST)} before {call_at(awaited, call)}"
    if kind in (SyncKind.WAIT, SyncKind.TEST):
        return f"have rank {awaited.rank} call {call_name(call, SyncKind.COMPLETE)} before {call_at(awaited, call)}"
    if isinstance(call, Operation) or kind not in (None, SyncKind.FENCE):
        return (
            f"have rank {awaited.rank} unlock before {call_at(awaited, call)}, or take locks in one order on all ranks"
        )
    return f"make all ranks reach this {call.site.title} and {call_at(awaited, call)} in the same order"


@rule("deadlock", Sync)
def locks_held_together(graph: EventGraph) -> Iterator[Fault]:
    """Conflicting locks, neither of which can be released before the other is taken."""
    order, locks = graph.certain_order, graph.locks
    for _, epoch, rivals in () if graph.stalls else locks.rivalries():
        lock, end = epoch.opener, locks.end(epoch)
        rival = last_begun_before(end, rivals, order)
        if rival and order.precedes(lock, locks.end(rival)) and _both_block(epoch, rival):
            shared = f", or take both locks with {lock.site.spelling.constant('LOCK_SHARED')}"
            part = (
                window_name(lock)
                if lock.window is MUTEXES
                else f"rank {graph.target_rank(lock)} of {window_name(lock)}"
            )
            yield Fault(
                at=lock,
                message=f"{rank_list((lock.rank, rival.opener.rank))} need conflicting locks on {part} "
                "at once: each waits for the other before it unlocks",
                label=f"rank {lock.rank} locks here",
                counterpart=rival.opener,
                related=(note(rival.opener, f"rank {rival.opener.rank} locks here"),),
                help="unlock before the message or collective that waits for the other rank"
                + shared * (lock.window is not MUTEXES),
            )


def _both_block(*epochs: Epoch) -> bool:
    return not any(epoch.opener.flag or asserts(epoch.opener, Assertion.NOCHECK) for epoch in epochs)


@rule("deadlock", Sync)
def locks_in_opposite_orders(graph: EventGraph) -> Iterator[Fault]:
    nestings = {} if graph.stalls else _nestings(graph)
    for (outer_lock, inner_lock), by_place in nestings.items():
        for ours in by_place.values() if outer_lock < inner_lock else ():
            for theirs in nestings.get((inner_lock, outer_lock), {}).values():
                if pair := _concurrent(graph, ours, theirs):
                    (outer, inner), (other_outer, other_inner) = ((one.opener, two.opener) for one, two in pair)
                    yield Fault(
                        at=inner,
                        message=f"rank {inner.rank} locks {_lock_name(outer)} and then {_lock_name(inner)}, "
                        f"while rank {other_inner.rank} may take the same two locks in the opposite order",
                        label=f"rank {inner.rank} may wait here",
                        counterpart=other_inner,
                        related=(
                            note(other_inner, f"rank {other_inner.rank} may wait here for {_lock_name(other_inner)}"),
                            note(outer, f"rank {outer.rank} holds {_lock_name(outer)} from here"),
                            note(other_outer, f"rank {other_outer.rank} holds {_lock_name(other_outer)} from here"),
                        ),
                        help="take nested locks in one order on every rank, such as the lower target first",
                        is_warning=True,
                    )


def _nestings(graph: EventGraph) -> dict[tuple[_Lock, _Lock], dict[object, list[_Nesting]]]:
    """By outer and inner lock, then as series of one rank and place."""
    nestings: dict[tuple[_Lock, _Lock], dict[object, list[_Nesting]]] = {}
    held: dict[int, dict[_Lock, Epoch]] = {}
    contested = {epoch for _, epoch, _ in graph.locks.rivalries()}
    for inner in graph.epochs.all:
        opener, target = inner.opener, graph.target_rank(inner.opener)
        if inner not in contested or target is None or not _both_block(inner):
            continue
        now, inner_lock = graph.position(opener), (opener.window.id, target)
        still_held = held.get(opener.rank, {}).items()
        outers = {lock: epoch for lock, epoch in still_held if graph.position(graph.locks.end(epoch)) > now}
        for outer_lock, outer in outers.items():
            place = opener.rank, opener.site, opener.lock_type, outer.opener.lock_type
            nestings.setdefault((outer_lock, inner_lock), {}).setdefault(place, []).append((outer, inner))
        held[opener.rank] = {**outers, inner_lock: inner}
    return nestings


def _concurrent(graph: EventGraph, ours: list[_Nesting], theirs: list[_Nesting]) -> tuple[_Nesting, _Nesting] | None:
    """Two nestings in which each rank can hold its outer lock and wait for its inner one."""
    (outer, inner), (other_outer, other_inner) = ours[0], theirs[0]
    if outer.opener.rank == other_outer.opener.rank or not (_clash(outer, other_inner) and _clash(inner, other_outer)):
        return None
    by_outer = {nesting[0]: nesting for nesting in theirs}
    series = list(by_outer)
    for nesting in ours:
        rival = graph.locks.overlapping(nesting[0], series, graph.order)
        # A third lock that both take first keeps them apart.
        guards = graph.locks.held_before(nesting[0].opener)
        if rival and not guards.excludes_rank(graph.locks.held_before(rival.opener)):
            return nesting, by_outer[rival]
    return None


def _clash(*epochs: Epoch) -> bool:
    return any(epoch.opener.lock_type is LockType.EXCLUSIVE for epoch in epochs)


def _lock_name(lock: Sync) -> str:
    return window_name(lock) if lock.window is MUTEXES else f"rank {lock.target} of {window_name(lock)}"
