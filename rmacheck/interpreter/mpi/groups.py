"""Groups, which hold world ranks."""

from __future__ import annotations

from collections.abc import Iterable

from rmacheck.api.constants import MPI
from rmacheck.interpreter.mpi.handles import group_of, nulled
from rmacheck.interpreter.mpi.invocation import LONGEST_ARRAY, Invocation, Outputs, models
from rmacheck.interpreter.mpi.objects import Group
from rmacheck.model.handles import PROC_NULL


def _new(call: Invocation, members: Iterable[int] | None) -> Outputs:
    return {"newgroup": call.rank.mpi.add(Group(None if members is None else tuple(members)))}


def _position(members: tuple[int, ...], world_rank: int) -> int:
    return members.index(world_rank) if world_rank in members else MPI["UNDEFINED"]


@models("Group_size", "Group_rank")
def describe(call: Invocation) -> Outputs:
    members = group_of(call)
    return {} if members is None else {"size": len(members), "rank": _position(members, call.rank.index)}


@models("Group_incl", "Group_excl", "Group_range_incl", "Group_range_excl")
def select(call: Invocation) -> Outputs:
    members, count = group_of(call), call.integer("n")
    ranks = _ranges(call, count) if call.takes("ranges") else call.integers("ranks", count)
    outputs: Outputs = {"ranges": []}
    if members is None or ranks is None or not all(0 <= rank < len(members) for rank in ranks):
        return outputs | _new(call, None)
    if call.spec.base.endswith("incl"):
        return outputs | _new(call, (members[rank] for rank in ranks))
    return outputs | _new(call, (member for rank, member in enumerate(members) if rank not in ranks))


def _ranges(call: Invocation, count: int | None) -> list[int] | None:
    triples = call.integers("ranges", None if count is None else 3 * count)
    if triples is None or 0 in triples[2::3] or any(abs(part) > LONGEST_ARRAY for part in triples):
        return None
    return [
        rank
        for first, last, stride in zip(triples[::3], triples[1::3], triples[2::3], strict=False)
        for rank in range(first, last + (1 if stride > 0 else -1), stride)
    ]


@models("Group_union", "Group_intersection", "Group_difference")
def combine(call: Invocation) -> Outputs:
    first, second = group_of(call, "group1"), group_of(call, "group2")
    if first is None or second is None:
        return _new(call, None)
    if call.spec.base == "Group_union":
        return _new(call, dict.fromkeys((*first, *second)))
    return _new(call, (member for member in first if (member in second) == (call.spec.base == "Group_intersection")))


@models("Group_translate_ranks")
def translate(call: Invocation) -> Outputs:
    first, second = group_of(call, "group1"), group_of(call, "group2")
    ranks = call.integers("ranks1", call.number("n"))
    if first is None or second is None or ranks is None:
        return {}
    if not all(rank == PROC_NULL or 0 <= rank < len(first) for rank in ranks):
        return {}
    return {"ranks2": [rank if rank == PROC_NULL else _position(second, first[rank]) for rank in ranks]}


@models("Group_from_session_pset")
def from_process_set(call: Invocation) -> Outputs:
    name, size = (call.text("name") or "").strip(), call.rank.world.size
    if name == "mpi://WORLD":
        return {"newgroup": call.rank.mpi.add(Group(None if size is None else tuple(range(size)), is_world=True))}
    return _new(call, [call.rank.index] if name == "mpi://SELF" else None)


@models("Group_free")
def free(call: Invocation) -> Outputs:
    return {"group": nulled(call, "group", "GROUP_NULL")}
