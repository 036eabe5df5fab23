"""Teams and contexts."""

from __future__ import annotations

from dataclasses import dataclass

from rmacheck.api import acts
from rmacheck.api.acts import Act
from rmacheck.api.constants import MPI
from rmacheck.api.symmetric import active_set
from rmacheck.interpreter.mpi.handles import comm_named, unknown_comm
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.objects import Comm, Win
from rmacheck.interpreter.values import GroupSize, Value
from rmacheck.model.handles import Communicator, Flavor, Window


@dataclass(eq=False, slots=True)
class Team:
    comm: Comm
    domain: int = acts.WORLD_TEAM  # the predefined team that it comes from


def team_of(call: Invocation, role: str = "team") -> Team | None:
    """The ranks that a call names, by a handle or as an active set, or else all. None for the invalid team."""
    rank = call.rank
    if call.takes("log_stride"):
        members = active_set(call.number, rank.world.size or 0)
        key = "active set", members
        return rank.mpi.find(repr(key), Team) or _adopted(call, repr(key), Team(_comm(call, key, members)))
    handle = call.value(role) if call.takes(role) else acts.WORLD_TEAM
    if handle == acts.NO_TEAM:
        return None
    return rank.mpi.find(handle, Team) or _adopted(call, handle, _first_use(call, handle))


def _first_use(call: Invocation, handle: Value) -> Team:
    if handle not in (acts.WORLD_TEAM, acts.NODE_TEAM):
        return Team(unknown_comm(call))
    assert isinstance(handle, int)
    world = comm_named(call, MPI["COMM_WORLD"])
    if handle == acts.NODE_TEAM and world.model.members is None:
        return Team(unknown_comm(call), handle)
    model = Communicator(call.rank.world.network.identity(handle), world.model.members, handle == acts.WORLD_TEAM)
    return Team(Comm(model, world.rank, world.size), handle)


def _adopted(call: Invocation, handle: Value, team: Team) -> Team:
    call.rank.mpi.adopt(handle, team)
    return team


def _comm(call: Invocation, key: object, members: tuple[int, ...] | None) -> Comm:
    if members is None or call.rank.index not in members:
        return unknown_comm(call)
    model = Communicator(call.rank.world.network.identity(key), members)
    return Comm(model, members.index(call.rank.index), len(members))


def context_of(call: Invocation) -> Win:
    """All handles that are not known count as one context."""
    objects = call.rank.mpi
    handle = call.value("context") if call.takes("context") else acts.DEFAULT_CONTEXT
    if (found := objects.find(handle, Win)) is None:
        is_default = handle == acts.DEFAULT_CONTEXT
        handle = acts.DEFAULT_CONTEXT if is_default else acts.NO_CONTEXT
        if (found := objects.find(handle, Win)) is None:
            members = comm_named(call, MPI["COMM_WORLD"]).model.members if is_default else None
            objects.adopt(handle, found := _context(call, handle, members, acts.WORLD_TEAM))
    return found


def contexts_of(call: Invocation, every: bool) -> list[Win]:
    own, unknown = context_of(call), call.rank.mpi.find(acts.NO_CONTEXT, Win)
    live = (win for _, win in call.rank.mpi.every(Win) if win.model.flavor is Flavor.SYMMETRIC and not win.is_freed)
    return [win for win in live if every or own is unknown or win in (own, unknown)]


def _context(call: Invocation, key: object, members: tuple[int, ...] | None, domain: int) -> Win:
    """Any code without source can complete its operations."""
    return Win(
        Window(call.rank.world.network.identity(("context", key)), members, Flavor.SYMMETRIC, domain), has_escaped=True
    )


def make_context(call: Invocation) -> Outputs:
    if (team := team_of(call)) is None:
        return {"made": acts.NO_CONTEXT, "return": 1}
    return {"made": call.rank.mpi.add(_context(call, object(), team.comm.model.members, team.domain))}


def split(call: Invocation) -> Outputs:
    roles = ("made",) if call.takes("made") else ("row", "column")
    if (parent := team_of(call)) is None:
        return {**dict.fromkeys(roles, acts.NO_TEAM), "return": 1}
    members, own, number = parent.comm.model.members, parent.comm.rank, next(parent.comm.windows)
    given = [call.integer(role) for role in (("first", "stride", "size") if call.takes("made") else ("width",))]
    if members is None or not isinstance(own, int) or None in given:
        return {}
    first, *others = (each or 0 for each in given)
    if others:
        parts = [[first + index * others[0] for index in range(min(others[1], len(members) + 1))]]
    else:
        width = max(first, 1)
        parts = [list(range(own - own % width, len(members)))[:width], list(range(own % width, len(members), width))]
    outputs: Outputs = {}
    for role, part in zip(roles, parts, strict=True):
        if not (part and all(0 <= index < len(members) for index in part)):
            return {role: acts.NO_TEAM, "return": 1}
        ranks = tuple(dict.fromkeys(members[index] for index in part))
        team = Team(_comm(call, (parent.comm.model.id, number, role, ranks), ranks), parent.domain)
        outputs[role] = call.rank.mpi.add(team) if own in part else acts.NO_TEAM
    return outputs


@models(Act.RANK, Act.SIZE)
def describe(call: Invocation) -> Outputs:
    assert call.spec.meaning
    if (team := team_of(call)) is None:
        return {"return": -1}
    size = team.comm.size
    if call.spec.meaning.act is Act.RANK:
        return {"return": team.comm.rank}
    return {"return": GroupSize(size) if isinstance(size, int) and size == call.rank.world.size else size}


@models(Act.TRANSLATE)
def translate(call: Invocation) -> Outputs:
    one, other, number = team_of(call), team_of(call, "other"), call.integer("rank")
    if one is None or other is None:
        return {"return": -1}
    ours, theirs = one.comm.model.members, other.comm.model.members
    if ours is None or theirs is None or number is None:
        return {}
    return {"return": theirs.index(ours[number]) if 0 <= number < len(ours) and ours[number] in theirs else -1}
