"""Ranks and lock types that a window does not have."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import mpi_constant, quoted, text, window_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import NotifyInit, Operation, SharedQuery, Sync, SyncKind, WindowEvent
from rmacheck.model.handles import ANY_SOURCE, PROC_NULL, Flavor, LockType
from rmacheck.model.location import Spelling
from rmacheck.model.numbers import Number
from rmacheck.model.rejection import is_outside


@rule("invalid-argument", Operation, Sync, SharedQuery)
def targets(graph: EventGraph) -> Iterator[Fault]:
    """The calls in the epoch of a faulty lock repeat its fault, so only the lock is reported."""
    faulty_locks: set[tuple[int, int, Number | None]] = set()
    calls: list[Operation | Sync | SharedQuery] = graph.events(Operation, Sync, SharedQuery)
    firsts = {(each.window.id, each.target, getattr(each, "lock_type", None), type(each)): each for each in calls}
    for event in calls if any(_target_fault(graph, each) for each in firsts.values()) else ():
        kind = event.kind if isinstance(event, Sync) else None
        epoch = (event.rank, event.window.id, event.target)
        if epoch in faulty_locks and kind is not SyncKind.LOCK:
            if kind is SyncKind.UNLOCK:
                faulty_locks.remove(epoch)
        elif fault := _target_fault(graph, event):
            if kind is SyncKind.LOCK:
                faulty_locks.add(epoch)
            yield fault


@rule("invalid-argument", NotifyInit)
def notification_sources(graph: EventGraph) -> Iterator[Fault]:
    for init in graph.events(NotifyInit):
        if init.source != ANY_SOURCE and is_outside(init, init.source):
            yield _outside(graph, init, "source", init.source)


def _target_fault(graph: EventGraph, event: Operation | Sync | SharedQuery) -> Fault | None:
    if isinstance(event, Sync) and event.lock_type in (LockType.INVALID, LockType.OTHER_LIBRARY):
        return _bad_lock_type(event)
    if event.target != PROC_NULL:
        return _outside(graph, event, "target", event.target) if is_outside(event, event.target) else None
    if not isinstance(event, Sync):
        return None
    null = mpi_constant(event, "PROC_NULL")
    return Fault(
        at=event,
        is_warning=True,
        message=f"{event.site.title} is given {null}, which MPICH ignores and Open MPI refuses",
        help=f"skip the lock, its flushes and its unlock when the rank is {null}",
    )


def _bad_lock_type(lock: Sync) -> Fault:
    spelling, call = lock.site.spelling, lock.site.title
    given = quoted(lock, "lock_type", "the value")
    choices = f"{spelling.constant('LOCK_SHARED')} or {spelling.constant('LOCK_EXCLUSIVE')}"
    if lock.lock_type is LockType.OTHER_LIBRARY:
        message = f"{call} is given MPI's lock type {given}, and {spelling.library} numbers its own differently"
        return Fault(at=lock, message=message, help=f"pass {choices}")
    order = "the rank first, then " if spelling is Spelling.MPI4PY else ""
    return Fault(at=lock, message=f"{given} is no lock type of {call}", help=f"pass {order}{choices}")


def _outside(graph: EventGraph, event: WindowEvent, role: str, rank: Number | None) -> Fault:
    members, given = event.window.members, text(event, role)
    is_python = event.site.spelling is Spelling.MPI4PY
    if "LOCK_" in given:
        order = "the rank, then the lock type" if is_python else "the lock type, then the rank"
        return Fault(at=event, message=f"{event.site.title} is given `{given}` as its rank", help=f"pass {order}")

    if isinstance(rank, int) and rank != ANY_SOURCE:
        named = f"rank {rank}" if given in ("", str(rank)) else f"rank {rank} (`{given}`)"
    else:
        named = quoted(event, role, "a rank")
    if members is None:
        group = "no negative rank"
    else:
        group = "only rank 0" if len(members) == 1 else f"only ranks 0 to {len(members) - 1}"
    if is_python and members is not None and len(members) == 1:
        repair = "pass `comm=` when creating the window: the default, MPI.COMM_SELF, holds only the caller"
    else:
        repair = "pass a rank of the communicator on which the window was created"
        if isinstance(event, Operation):
            repair += f", or {mpi_constant(event, 'PROC_NULL')} where there is no partner"
    creation, holder = graph.creation(event.window, event.rank), window_name(event)
    if event.window.flavor is Flavor.SYMMETRIC:
        holder = f"the team of {quoted(event, 'context', '')}" if text(event, "context") else "the job"
        repair = "pass a rank that exists, or skip the call where there is no partner"
    return Fault(
        at=event,
        message=f"{event.site.title} names {named}, but {holder} has {group}",
        related=(note(creation, "the window gets its group here"),) if creation else (),
        help=repair,
        detail=named,
    )
