"""Making communicators, and asking them for ranks and sizes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from rmacheck.api.constants import MPI
from rmacheck.interpreter.mpi.handles import comm_of, group_of, nulled, unknown_comm
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.meetings import join
from rmacheck.interpreter.mpi.objects import Comm, Grid, Group, Pending, Request
from rmacheck.interpreter.values import GroupSize, Steps, Value
from rmacheck.model.events import Collective, Pattern, UnseenCommunication
from rmacheck.model.handles import Communicator


@models("Comm_rank", "Comm_size", "Comm_test_inter")
def describe(call: Invocation) -> Outputs:
    comm = comm_of(call)
    is_known = comm.model.members is not None or comm.model.is_inter or comm.model.is_world
    size = GroupSize(comm.size) if isinstance(comm.size, int) and comm.size == call.rank.world.size else comm.size
    return {"rank": comm.rank, "size": size} | ({"flag": int(comm.model.is_inter)} if is_known else {})


@models("Comm_group")
def get_group(call: Invocation) -> Outputs:
    return {"group": call.rank.mpi.add(Group(comm_of(call).model.members))}


@models("Comm_free")
def free(call: Invocation) -> Outputs:
    return {"comm": nulled(call, "comm", "COMM_NULL") if not call.is_fompi else MPI["COMM_NULL"]}


def _announce(call: Invocation, parent: Comm, request: int | None = None) -> None:
    call.rank.emit(Collective(**call.place, comm=parent.model, pattern=Pattern.ALL_TO_ALL, request=request))


def _made(call: Invocation, key: Hashable, members: Sequence[int], grid: Grid | None = None) -> Value:
    rank = call.rank
    if rank.index not in members:
        return MPI["COMM_NULL"]
    model = Communicator(rank.world.network.identity((key, tuple(members))), tuple(members))
    return rank.mpi.add(Comm(model, members.index(rank.index), len(members), grid))


@models("Comm_dup", "Graph_create", "Dist_graph_create", "Dist_graph_create_adjacent")
def duplicate(call: Invocation) -> Outputs:
    rank, parent = call.rank, comm_of(call)
    request = next(rank.mpi.request_ids) if call.takes("request") else None
    _announce(call, parent, request)
    old, is_dup = parent.model, call.spec.base == "Comm_dup"
    identity = rank.world.network.identity(("copy", join(call, parent, None).key))
    model = Communicator(identity, old.members, old.is_world and is_dup, old.is_inter)
    copy = Comm(model, parent.rank, parent.size, parent.grid if is_dup else None)
    if not is_dup and (call.integer("reorder") != 0 or call.takes("nnodes")):
        copy = unknown_comm(call)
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
        return {"newcomm": call.rank.mpi.add(unknown_comm(call))} if isinstance(color, int) else {}
    keys = {peer: its_key for peer, (its_color, its_key) in shares.items() if its_color == color}
    known = {peer: its_key for peer, its_key in keys.items() if isinstance(its_key, int)}
    if len(known) < len(keys) and len(set(keys.values())) > 1:
        return {"newcomm": call.rank.mpi.add(unknown_comm(call))}
    order = sorted(keys, key=lambda peer: (known.get(peer, 0), peer))
    return {"newcomm": _made(call, meeting.key, [members[peer] for peer in order], grid)}


def _differ(first: Value, second: Value) -> bool:
    return isinstance(first, int) and isinstance(second, int)


@models("Comm_split")
def split_by_color(call: Invocation) -> Steps[Outputs]:
    call.rank.world.inputs.shapes.append(call.value("color"))
    return split(call, comm_of(call), call.value("color"), call.value("key"))


@models("Comm_split_type")
def split_by_node(call: Invocation) -> Steps[Outputs]:
    """All ranks are on one node."""
    kind = call.value("split_type")
    is_plain = kind in (MPI["COMM_TYPE_SHARED"], MPI["UNDEFINED"])
    return split(call, comm_of(call), kind if is_plain else call.rank.symbols.fresh(), call.value("key"))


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
    handle = _made(call, ("group", earlier), members)
    if (comm := rank.mpi.find(handle, Comm)) is not None:
        _announce(call, comm)
    return {"newcomm": handle}


@models("Intercomm_create", "Intercomm_merge")
def bridge(call: Invocation) -> Outputs:
    _announce(call, parent := comm_of(call))
    join(call, parent, None)
    call.rank.emit(UnseenCommunication(**call.place))
    return {"newcomm": call.rank.mpi.add(unknown_comm(call, is_inter=call.spec.base == "Intercomm_create"))}
