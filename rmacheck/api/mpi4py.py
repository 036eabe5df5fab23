"""mpi4py's methods, each mapped to a row of the call table.

A row is a method, with `=Call` if the call is not named after it, and its parameters as `keyword[:role][=DEFAULT]`.
A default is a constant of `api.constants`, a number or `None`. A role that the call lacks stands for several of its
own, as a buffer's does for its count and datatype.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from rmacheck.api import constants
from rmacheck.api.calls import CALLS
from rmacheck.api.signature import CallSpec


@dataclass(frozen=True, slots=True)
class Keyword:
    name: str
    role: str
    is_required: bool
    default: int | None


@dataclass(frozen=True, slots=True)
class Method:
    spec: CallSpec
    keywords: tuple[Keyword, ...]


_PLACE = "target_rank:target target:place=None"
_ELEMENT = "target_rank:target target_disp=0"
_OPERATIONS = {
    "Put": f"origin {_PLACE}",
    "Get": f"origin {_PLACE}",
    "Accumulate": f"origin {_PLACE} op=SUM",
    "Get_accumulate": f"origin result {_PLACE} op=SUM",
}
_WHERE = "info=INFO_NULL comm=COMM_SELF"
_WIN = {
    "Create": f"memory:base disp_unit=1 {_WHERE}",
    "Allocate": f"size disp_unit=1 {_WHERE}",
    "Allocate_shared": f"size disp_unit=1 {_WHERE}",
    "Create_dynamic": _WHERE,
    "Attach": "memory:base",
    "Detach": "memory:base",
    "Shared_query": "rank:target",
    "Set_name": "name",
    "Set_info": "info",
    "Get_attr": "keyval",
    "Set_attr": "keyval attrval:value",
    "Delete_attr": "keyval",
    "Set_errhandler": "errhandler",
    "Call_errhandler": "errorcode",
    **dict.fromkeys(("Free", "Get_group", "Get_name", "Get_info", "Get_errhandler"), ""),
    **_OPERATIONS,
    **{f"R{name.lower()}": row for name, row in _OPERATIONS.items()},
    "Fetch_and_op": f"origin result {_ELEMENT} op=SUM",
    "Compare_and_swap": f"origin compare result {_ELEMENT}",
    **dict.fromkeys(("Fence", "Lock_all"), "assertion=0"),
    **dict.fromkeys(("Start", "Post"), "group assertion=0"),
    "Lock": "rank:target lock_type=LOCK_EXCLUSIVE assertion=0",
    **dict.fromkeys(("Unlock", "Flush", "Flush_local"), "rank:target"),
    **dict.fromkeys(("Complete", "Wait", "Test", "Unlock_all", "Flush_all", "Flush_local_all", "Sync"), ""),
}

_SEND = "buf:sendbuf dest tag:sendtag=0"
_FROM = "source=ANY_SOURCE tag:recvtag=ANY_TAG"
_SEND_MODES = ("Send", "Ssend", "Bsend", "Rsend")
_EXCHANGE = "sendbuf dest sendtag=0 recvbuf=None source=ANY_SOURCE recvtag=ANY_TAG"
_REPLACE = "buf:buffer dest sendtag=0 source=ANY_SOURCE recvtag=ANY_TAG"
_PAIR = "sendbuf recvbuf"
_COLLECTIVES = {
    "Barrier": "",
    "Bcast": "buf:buffer root=0",
    **dict.fromkeys(("Gather", "Gatherv", "Scatter", "Scatterv"), f"{_PAIR} root=0"),
    **dict.fromkeys(("Allgather", "Allgatherv", "Alltoall", "Alltoallv", "Alltoallw"), _PAIR),
    **dict.fromkeys(("Neighbor_allgather", "Neighbor_allgatherv", "Neighbor_alltoall", "Neighbor_alltoallv"), _PAIR),
    "Neighbor_alltoallw": _PAIR,
    "Reduce": f"{_PAIR} op=SUM root=0",
    **dict.fromkeys(("Allreduce", "Scan", "Exscan", "Reduce_scatter_block"), f"{_PAIR} op=SUM"),
    "Reduce_scatter": f"{_PAIR} recvcounts=None op=SUM",
}
_COMM = {
    **{name: _SEND for mode in _SEND_MODES for name in (mode, f"I{mode.lower()}", f"{mode}_init")},
    "Recv": f"buf:recvbuf {_FROM} status=None",
    **dict.fromkeys(("Irecv", "Recv_init"), f"buf:recvbuf {_FROM}"),
    **dict.fromkeys(("Probe", "Iprobe", "Mprobe"), f"{_FROM} status=None"),
    "Sendrecv": f"{_EXCHANGE} status=None",
    "Isendrecv": _EXCHANGE,
    "Sendrecv_replace": f"{_REPLACE} status=None",
    "Isendrecv_replace": _REPLACE,
    **_COLLECTIVES,
    **{f"I{name.lower()}": row for name, row in _COLLECTIVES.items()},
    **{f"{name}_init": f"{row} info=INFO_NULL" for name, row in _COLLECTIVES.items()},
    "Get_rank=Comm_rank": "",
    "Get_size=Comm_size": "",
    "Get_group=Comm_group": "",
    "Is_inter=Comm_test_inter": "",
    "Free": "",
    "Dup": "info=None",
    "Clone=Comm_dup": "",
    "Dup_with_info": "info",
    "Idup": "info=None",
    "Idup_with_info": "info",
    "Create_from_group": "group stringtag=None info=INFO_NULL errhandler=None",
    "Create_dist_graph=Dist_graph_create": "sources degrees destinations weights=None info=INFO_NULL reorder=0",
    "Split": "color=0 key=0",
    "Split_type": "split_type key=0 info=INFO_NULL",
    "Create": "group",
    "Create_group": "group tag=0",
    "Create_cart=Cart_create": "dims periods=None reorder=0",
    "Create_graph=Graph_create": "index edges reorder=0",
    "Create_dist_graph_adjacent=Dist_graph_create_adjacent": "sources destinations sourceweights=None "
    "destweights=None info=INFO_NULL reorder=0",
    "Create_intercomm=Intercomm_create": "local_leader peer_comm remote_leader tag=0",
    "Merge=Intercomm_merge": "high=0",
    "Sub=Cart_sub": "remain_dims",
    "Shift=Cart_shift": "direction disp",
    "Get_cart_rank=Cart_rank": "coords",
    "Get_coords=Cart_coords": "rank",
    "Abort": "errorcode=0",
}
_BLOCKS = "blocklengths:lengths displacements"
_DATATYPE = {
    "Create_contiguous=Type_contiguous": "count",
    "Create_vector=Type_vector": "count blocklength:length stride",
    "Create_hvector": "count blocklength:length stride",
    "Create_indexed=Type_indexed": _BLOCKS,
    "Create_hindexed": _BLOCKS,
    "Create_indexed_block": "blocklength:length displacements",
    "Create_hindexed_block": "blocklength:length displacements",
    "Create_struct": f"{_BLOCKS} datatypes:types",
    "Create_subarray": "sizes subsizes starts order=ORDER_C",
    "Create_darray": "size rank gsizes:sizes distribs:distributions dargs:lengths psizes:grid order=ORDER_C",
    "Create_resized": "lb extent",
    "Get_size=Type_size": "",
    "Pack": "inbuf:sendbuf outbuf:packed position comm",
    "Unpack": "inbuf:packed position outbuf:recvbuf comm",
    "Pack_external": "datarep inbuf:sendbuf outbuf:packed position",
    "Unpack_external": "datarep inbuf:packed position outbuf:recvbuf",
    **dict.fromkeys(("Dup", "Commit", "Free", "Get_extent", "Get_true_extent"), ""),
}
_GROUP = {
    "Get_size=Group_size": "",
    "Get_rank=Group_rank": "",
    **dict.fromkeys(("Incl", "Excl"), "ranks"),
    **dict.fromkeys(("Range_incl", "Range_excl"), "ranks:ranges"),
    **dict.fromkeys(("Union", "Intersection", "Difference"), "group1 group2"),
    "Create_from_session_pset=Group_from_session_pset": "session pset_name:name",
    "Translate_ranks": "ranks:ranks1 group:group2",
    "Free": "",
}
_INFO = {"Create": "items=None", "Set": "key value", "Delete": "key", "Dup": "", "Free": ""}
_OF_FILES = ("offset", "offset"), ("sendbuf", "buf:sendbuf"), ("recvbuf", "buf:recvbuf"), ("status", "status=None")
_OP = {"Create": "function:user_fn commute=0", "Free": "", "Reduce_local": "inbuf:sendbuf inoutbuf:recvbuf"}
_MESSAGE = {"Recv=Mrecv": "buf:recvbuf status=None", "Irecv=Imrecv": "buf:recvbuf"}
_FILE = {
    name.removeprefix("File_").capitalize(): " ".join(words for role, words in _OF_FILES if role in spec.roles)
    for name, spec in CALLS.items()
    if name.startswith("File_")
}
_REQUEST = {
    **dict.fromkeys(("Wait", "Test", "Get_status"), "status=None"),
    **dict.fromkeys(("Waitall", "Testall", "Waitsome", "Testsome"), "requests statuses=None"),
    **dict.fromkeys(("Get_status_all", "Get_status_some"), "requests statuses=None"),
    **dict.fromkeys(("Waitany", "Testany", "Get_status_any"), "requests status=None"),
    **dict.fromkeys(("Free", "Cancel", "Start"), ""),
    "Startall": "requests",
}
_FUNCTIONS = {
    "Alloc_mem": "size info=INFO_NULL",
    "Free_mem": "mem:base",
    "Get_address": "location",
    "Aint_add": "base disp",
    "Aint_diff": "addr1 addr2",
    "Init": "",
    "Init_thread": "required=THREAD_MULTIPLE",
    "Finalize": "",
}

_KEYWORD = re.compile(r"(\w+)(?::(\w+))?(?:=(\w+))?")


def _keyword(word: str) -> Keyword:
    ((name, role, default),) = _KEYWORD.findall(word)
    return Keyword(name, role or name, not default, int(default) if default.isdigit() else constants.MPI.get(default))


def _methods(prefix: str, rows: dict[str, str]) -> dict[str, Method]:
    methods = {}
    for head, row in rows.items():
        name, _, call = head.partition("=")
        spec = CALLS.get(call or f"{prefix}_{name.lower()}") or CALLS[name]
        methods[name] = Method(spec, tuple(map(_keyword, row.split())))
    return methods


# By the name of the class; the module's own functions are under `MPI`.
METHODS = {
    "Win": _methods("Win", _WIN),
    "Comm": _methods("Comm", _COMM),
    "Datatype": _methods("Type", _DATATYPE),
    "Group": _methods("Group", _GROUP),
    "Info": _methods("Info", _INFO),
    "Op": _methods("Op", _OP),
    "Request": _methods("Request", _REQUEST),
    "Message": _methods("", _MESSAGE),
    "File": _methods("File", _FILE),
    "Session": _methods("", {"Create_group=Group_from_session_pset": "pset_name:name"}),
    "MPI": _methods("", _FUNCTIONS),
}

# The methods that carry any Python object, each with the call that orders the ranks in the same way.
PICKLING = _methods(
    "",
    {
        **{f"{name}={name.capitalize()}": "obj dest tag:sendtag=0" for name in ("send", "ssend", "bsend")},
        **{f"{name}={name.capitalize()}": "obj dest tag:sendtag=0" for name in ("isend", "issend", "ibsend")},
        "recv=Recv": f"buf=None {_FROM} status=None",
        "irecv=Irecv": f"buf=None {_FROM}",
        "sendrecv=Sendrecv": "sendobj:obj dest sendtag=0 recvbuf:buf=None source=ANY_SOURCE recvtag=ANY_TAG "
        "status=None",
        "bcast=Bcast": "obj=None root=0",
        "gather=Gather": "sendobj:obj root=0",
        "scatter=Scatter": "sendobj:obj=None root=0",
        "allgather=Allgather": "sendobj:obj",
        "alltoall=Alltoall": "sendobj:obj",
        "reduce=Reduce": "sendobj:obj op=SUM root=0",
        **{f"{name}={name.capitalize()}": "sendobj:obj op=SUM" for name in ("allreduce", "scan", "exscan")},
    },
)

# Other names for a method, in whichever class has it.
ALIASES = {name.lower(): name for name in ("Barrier", "Probe", "Iprobe", "Cancel", "Get_status")}

# Attributes that call a method.
PROPERTIES = {"rank": "Get_rank", "size": "Get_size", "group": "Get_group", "name": "Get_name", "info": "Get_info"}

WINDOW_CONSTRUCTORS = frozenset({"Create", "Allocate", "Allocate_shared", "Create_dynamic"})

# No other class that programs commonly use has a method of these names.
WINDOW_ONLY = frozenset(
    name for name in _WIN if name.startswith(("Flush_", "Rput", "Rget", "Racc")) or name.endswith("_all")
) | {"Fence", "Accumulate", "Get_accumulate", "Fetch_and_op", "Compare_and_swap", "Shared_query"}
