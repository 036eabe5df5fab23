"""Making communicators, and asking them for ranks and sizes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from rmacheck.api.communicators import keeps_members
from rmacheck.api.constants import MPI
from rmacheck.interpreter.mpi.handles import comm_of, group_of, handler_returns, nulled, unknown_comm
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.meetings import join
from rmacheck.interpreter.mpi.objects import Comm, Grid, Group, Pending, Request
from rmacheck.interpreter.values import GroupSize, Steps, Value
from rmacheck.model.events import Collective, Pattern, UnseenCommunication
from rmacheck.model.handles import Communicator
from rmacheck.model.location import Spelling


@models("Comm_rank", "Comm_size", "Comm_test_inter")
def describe(call: Invocation) -> Outputs:
    comm = comm_of(call)
    call.rank.world.inputs.usage.asked.add(call.spec.base)
    is_known = comm.model.members is not None or comm.model.is_inter or comm.model.is_world
    size = GroupSize(comm.size) if isinstance(comm.size, int) and comm.size == call.rank.world.size else comm.size
    return {"rank": comm.rank, "size": size} | ({"flag": int(comm.model.is_inter)} if is_known else {})


@models("Comm_group")
def get_group(call: Invocation) -> Outputs:
    model = comm_of(call).model
    return {"group": call.rank.mpi.add(Group(model.members, model.is_world))}


@models("Comm_compare")
def compare(call: Invocation) -> Outputs:
    one, other = comm_of(call).model, comm_of(call, "other").model
    if one is other:
        return {"result": MPI["IDENT"]}
    if one.members is None or other.members is None:
        return {}
    likeness = "SIMILAR" if set(one.members) == set(other.members) else "UNEQUAL"
    return {"result": MPI["CONGRUENT" if one.members == other.members else likeness]}


@models("Comm_set_errhandler")
def set_handler(call: Invocation) -> None:
    comm_of(call).returns_errors = handler_returns(call)


@models("Comm_free")
def free(call: Invocation) -> Outputs:
    return {"comm": nulled(call, "comm", "COMM_NULL") if not call.dialect.is_layered else MPI["COMM_NULL"]}


def _announce(call: Invocation, parent: Comm, request: int | None = None) -> None:
    call.rank.emit(Collective(**call.place, comm=parent.model, pattern=Pattern.ALL_TO_ALL, request=request))


def _made(call: Invocation, key: Hashable, members: Sequence[int], is_world: bool, grid: Grid | None = None) -> Value:
    rank = call.rank
    if rank.index not in members:
        return MPI["COMM_NULL"]
    is_world = is_world and len(members) == rank.world.size
    model = Communicator(rank.world.network.identity((key, tuple(members))), tuple(members), is_world)
    returns_errors = handler_returns(call) if call.takes("errhandler") else comm_of(call).returns_errors
    return rank.mpi.add(Comm(model, members.index(rank.index), len(members), grid, returns_errors))


def _keeps_everyone(call: Invocation, parent: Comm) -> bool:
    """Whether a constructor leaves out no rank of the job. A computed colour may be the same only in a small job."""
    if call.takes("group"):
        return (call.rank.mpi.find(call.value("group"), Group) or Group(None)).is_world
    has_no_arguments = call.spec.name == "Comm_split" and call.site.spelling is Spelling.MPI4PY and not call.site.texts
    return parent.model.is_world and (has_no_arguments or keeps_members(call.spec.base, call.site))


@models("Comm_dup", "Graph_create", "Dist_graph_create", "Dist_graph_create_adjacent")
def duplicate(call: Invocation) -> Outputs:
    rank, parent = call.rank, comm_of(call)
    request = next(rank.mpi.request_ids) if call.takes("request") else None
    _announce(call, parent, request)
    old, is_dup = parent.model, call.spec.base == "Comm_dup"
    identity = rank.world.network.identity(("copy", join(call, parent, None).key))
    model = Communicator(identity, old.members, old.is_world, old.is_inter)
    copy = Comm(model, parent.rank, parent.size, parent.grid if is_dup else None, parent.returns_errors)
    if not is_dup and (call.integer("reorder") != 0 or call.takes("nnodes")):
        copy = unknown_comm(call, is_world=old.is_world and keeps_members(call.spec.base, call.site))
    outputs: Outputs = {"newcomm": rank.mpi.add(copy)}
    return outputs if request is None else outputs | {"request": rank.mpi.add(Request(Pending(request)))}


def split(call: Invocation, parent: Comm, color: Value, key: Value, grid: Grid | None = None) -> Steps[Outputs]:
    _announce(call, parent)
    meeting = join(call, parent, (color, key))
    yield from call.rank.wait_until(meeting.is_complete)
    shares, members = meeting.result(), parent.model.members
    if color == MPI["UNDEFINED"]:
        return {"newcomm": MPI["COMM_NULL"]}
    if (
        shares is None
        or members is None
        or not all(other == color or _differ(other, color) for other, _ in shares.values())
    ):
        is_world = _keeps_everyone(call, parent)
        return {"newcomm": call.rank.mpi.add(unknown_comm(call, is_world=is_world))} if isinstance(color, int) else {}
    keys = {peer: its_key for peer, (its_color, its_key) in shares.items() if its_color == color}
    known = {peer: its_key for peer, its_key in keys.items() if isinstance(its_key, int)}
    if len(known) < len(keys) and len(set(keys.values())) > 1:
        return {"newcomm": call.rank.mpi.add(unknown_comm(call))}
    order = sorted(keys, key=lambda peer: (known.get(peer, 0), peer))
    return {"newcomm": _made(call, meeting.key, [members[peer] for peer in order], _keeps_everyone(call, parent), grid)}


def _differ(first: Value, second: Value) -> bool:
    return isinstance(first, int) and isinstance(second, int)


@models("Comm_split")
def split_by_color(call: Invocation) -> Steps[Outputs]:
    call.rank.world.inputs.shapes.append(call.value("color"))
    return split(call, comm_of(call), call.value("color"), call.value("key"))


@models("Comm_split_type")
def split_by_node(call: Invocation) -> Steps[Outputs]:
    rank, color = call.rank, call.value("split_type")
    if color == MPI["COMM_TYPE_SHARED"]:
        rank.world.inputs.usage.has_asked_for_node = True
        color = rank.index // rank.world.ranks_per_node if rank.world.ranks_per_node else 0
    elif color != MPI["UNDEFINED"]:
        color = rank.symbols.fresh()
    return split(call, comm_of(call), color, call.value("key"))


@models("Comm_create")
def create(call: Invocation) -> Steps[Outputs]:
    members, me = group_of(call), call.rank.index
    if members is None:
        return split(call, comm_of(call), call.rank.symbols.fresh(), 0)
    color, key = (members[0], members.index(me)) if me in members else (MPI["UNDEFINED"], 0)
    return split(call, comm_of(call), color, key)


@models("Comm_create_group")
def create_from_group(call: Invocation) -> Outputs:
    rank, members = call.rank, group_of(call)
    if members is None:
        rank.emit(UnseenCommunication(**call.place))
        return {}
    earlier = sum(comm.model.members == members for _, comm in rank.mpi.every(Comm))
    handle = _made(call, ("group", earlier), members, rank.mpi.find(call.value("group"), Group) == Group(members, True))
    if (comm := rank.mpi.find(handle, Comm)) is not None:
        _announce(call, comm)
    return {"newcomm": handle}


@models("Intercomm_create", "Intercomm_merge")
def bridge(call: Invocation) -> Outputs:
    _announce(call, parent := comm_of(call))
    join(call, parent, None)
    call.rank.emit(UnseenCommunication(**call.place))
    return {"newcomm": call.rank.mpi.add(unknown_comm(call, is_inter=call.spec.base == "Intercomm_create"))}
