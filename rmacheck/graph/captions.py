"""What a picture says of an event or an epoch."""

from __future__ import annotations

from collections.abc import Iterable

from rmacheck.graph.completion import writes_target
from rmacheck.graph.timeline import ThreadEnd
from rmacheck.model import events as ev
from rmacheck.model.handles import ANY_SOURCE, PROC_NULL, Assertion, Flavor, LockType
from rmacheck.model.numbers import Number
from rmacheck.model.ranks import world_rank
from rmacheck.model.run import Ending
from rmacheck.model.witness import EpochKind, StepKind

_MOST_RANKS = 4
_FLAGS = (Assertion.NOCHECK, Assertion.NOSTORE, Assertion.NOPUT, Assertion.NOPRECEDE, Assertion.NOSUCCEED)
_ENDINGS = {
    Ending.FINISHED: "ends",
    Ending.RETURNED: "returns",
    Ending.CUT: "the rest is unknown",
    Ending.PAUSED: "recording pauses",
    Ending.BLOCKED: "hangs",
}
_ON_SYMMETRIC_MEMORY = {
    ev.SyncKind.FLUSH_ALL: "completes",
    ev.SyncKind.ORDER: "orders",
    ev.SyncKind.LOCK: "holds the lock",
    ev.SyncKind.UNLOCK: "releases the lock",
}
_THREAD_ACTIONS = {
    ev.ThreadAction.SIGNAL: "signals threads",
    ev.ThreadAction.OBSERVE: "awaits threads",
    ev.ThreadAction.LOCK: "takes a mutex",
    ev.ThreadAction.UNLOCK: "releases a mutex",
    ev.ThreadAction.MEMORY_FENCE: "memory fence",
}


def caption(event: ev.Event, ending: Ending) -> tuple[StepKind, str, str]:
    """An event's kind, its title and a few words more. `ending` is that of its rank."""
    title = event.site.title if event.site.call else ""
    match event:
        case ThreadEnd():
            return "end", "ends" if event.thread else _ENDINGS[ending], ""
        case ev.Operation():
            is_write = writes_target(event)
            buffer = event.site.variable("result" if event.result and not is_write else "origin")
            peer = _rank(event, "target", event.target, event.window.members)
            return "operation", title, _words(buffer, "→" if is_write else "←", peer)
        case ev.Access():
            return "access", "store" if event.is_store else "load", event.site.variable("access")
        case ev.SymmetricCall():
            return "call", title, event.site.variable("remote")
        case ev.Sync() if event.window.flavor in (Flavor.SYMMETRIC, Flavor.MUTEXES):
            return "sync", title, _ON_SYMMETRIC_MEMORY[event.kind]
        case ev.Sync():
            return "sync", title, _sync_detail(event)
        case ev.Send() | ev.Receive():
            way = "to" if isinstance(event, ev.Send) else "from"
            return "sync", title, _words(way, _rank(event, "peer", event.peer, event.comm.members))
        case ev.Collective() | ev.RequestDone():
            return "sync", title or "request done", "meets" * (isinstance(event, ev.Collective) and bool(event.purpose))
        case ev.ThreadSync():
            return "sync", _THREAD_ACTIONS[event.action], ""
        case ev.Gap():
            return "gap", "further iterations", ", ".join(sorted(map(event.site.spelling.call, event.calls)))
        case ev.Escape() | ev.UnseenCommunication():
            return "gap", "code not followed", ""
        case ev.Resumption():
            return "gap", "calls not recorded", ""
        case ev.Release():
            return "call", "memory released", event.block.name
        case ev.HandleLost():
            return "call", "window's handle lost", ""
        case ev.RequestDropped():
            return "call", title or f"request {event.how.name.lower()}", ""
        case ev.Finalize():
            return "call", title or "MPI is finalized", ""
    return "call", title or "statement", event.site.variable("win")


def epoch_caption(opener: ev.Sync) -> tuple[EpochKind, str]:
    match opener.kind:
        case ev.SyncKind.FENCE:
            return "fence", "fence epoch"
        case ev.SyncKind.START:
            return "access", "access epoch"
        case ev.SyncKind.POST:
            return "exposure", "exposure epoch"
        case ev.SyncKind.LOCK_ALL:
            return "lock", "lock_all epoch"
    return "lock", "lock epoch"


def _sync_detail(call: ev.Sync) -> str:
    parts = [call.site.variable("win")]
    if call.target is not None or call.site.variable("target"):
        parts.append(_rank(call, "target", call.target, call.window.members))
    if call.lock_type in (LockType.SHARED, LockType.EXCLUSIVE):
        parts.append(call.lock_type.name.lower())
    if call.group is not None:
        parts.append(_group(call.group))
    parts += [str(flag.name) for flag in _FLAGS if flag in (call.assertion or Assertion.NONE)]
    return ", ".join(filter(None, parts))


def _rank(event: ev.Event, role: str, rank: Number | None, members: tuple[int, ...] | None) -> str:
    """Lanes are world ranks, so a known rank is given as one."""
    if rank == PROC_NULL:
        return event.site.spelling.constant("PROC_NULL")
    if rank == ANY_SOURCE:
        return "any rank"
    known = world_rank(members, rank)
    name = known if known is not None else rank if isinstance(rank, int) else event.site.variable(role)
    return "an unknown rank" if name == "" else f"rank {name}"


def _group(ranks: Iterable[int]) -> str:
    names = [str(rank) for rank in ranks]
    if not 0 < len(names) <= _MOST_RANKS:
        return f"{len(names)} ranks"
    return f"{'rank' if len(names) == 1 else 'ranks'} {' '.join(names)}"


def _words(*words: str) -> str:
    return " ".join(filter(None, words))
