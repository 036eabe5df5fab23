"""MPI's calls, in whose terms the model speaks. A row is a name, with `=Base` if it means another, and parameters."""

from __future__ import annotations

from rmacheck.api import constants
from rmacheck.api.dialects.dialect import Dialect
from rmacheck.api.signature import Kind, parse_rows
from rmacheck.model.location import Spelling

_ORIGIN = "origin=origin_addr:buffer origin_count:count origin_type=origin_datatype:datatype"
_RESULT = ">result=result_addr:buffer result_count:count result_type=result_datatype:datatype"
_PLACE = "target=target_rank:int target_disp:aint"
_TARGET = f"{_PLACE} target_count:count target_type=target_datatype:datatype"
PUT = f"{_ORIGIN} {_TARGET} win"
GET = f">{PUT}"
_ACCUMULATE = f"{_ORIGIN} {_TARGET} op win"
_GET_ACCUMULATE = f"{_ORIGIN} {_RESULT} {_TARGET} op win"
_ALLOCATE = "size:aint disp_unit:displacement info comm >baseptr:pointer >win"
_ASSERT = "assertion=assert:int"

_SEND = "sendbuf=buf:buffer sendcount=count:count sendtype=datatype:datatype dest:int sendtag=tag:int comm"
_RECEIVED = ">recvbuf=buf:buffer recvcount=count:count recvtype=datatype:datatype"
_RECEIVE = f"{_RECEIVED} source:int recvtag=tag:int comm"
_PROBE = "source:int recvtag=tag:int comm"
_OUT = "sendbuf:buffer sendcount:count sendtype:datatype"
_IN = ">recvbuf:buffer recvcount:count recvtype:datatype"
_OUT_V = "sendbuf:buffer sendcounts[*]:count sdispls[*]:displacement sendtype:datatype"
_IN_V = ">recvbuf:buffer recvcounts[*]:count rdispls[*]:displacement recvtype:datatype"
_GATHER_V = _IN_V.replace("rdispls", "rdispls=displs")
_ALLTOALL_W = f"{_OUT_V} {_IN_V} comm".replace("type:", "types[*]:")
_REDUCE = "sendbuf:buffer >recvbuf:buffer count datatype op"
_REQUESTS = "<>requests=array_of_requests[count]:request"
_STATUSES = ">statuses=array_of_statuses[*]:status"
_SOME = f"count=incount:int {_REQUESTS} >outcount:int >indices=array_of_indices[count]:int {_STATUSES}"

_LENGTH = "length=blocklength:count"
_LENGTHS = "lengths=array_of_blocklengths[count]:count"
_DISPLACEMENTS = "displacements=array_of_displacements[count]"
_DERIVE = "oldtype:datatype >newtype:datatype"
_MEMBERS = "types=array_of_types[count]:datatype >newtype:datatype"

_COLLECTIVES = {
    "Barrier": "comm",
    "Bcast": "<>buffer count datatype root:int comm",
    "Gather": f"{_OUT} {_IN} root:int comm",
    "Gatherv": f"{_OUT} {_GATHER_V} root:int comm",
    "Scatter": f"{_OUT} {_IN} root:int comm",
    "Scatterv": f"{_OUT_V.replace('sdispls', 'sdispls=displs')} {_IN} root:int comm",
    "Allgather": f"{_OUT} {_IN} comm",
    "Allgatherv": f"{_OUT} {_GATHER_V} comm",
    "Alltoall": f"{_OUT} {_IN} comm",
    "Alltoallv": f"{_OUT_V} {_IN_V} comm",
    "Alltoallw": _ALLTOALL_W,
    "Reduce": f"{_REDUCE} root:int comm",
    "Allreduce": f"{_REDUCE} comm",
    "Reduce_scatter": "sendbuf:buffer >recvbuf:buffer recvcounts[*]:count datatype op comm",
    "Reduce_scatter_block": "sendbuf:buffer >recvbuf:buffer recvcount:count datatype op comm",
    "Scan": f"{_REDUCE} comm",
    "Exscan": f"{_REDUCE} comm",
    "Neighbor_allgather": f"{_OUT} {_IN} comm",
    "Neighbor_allgatherv": f"{_OUT} {_GATHER_V} comm",
    "Neighbor_alltoall": f"{_OUT} {_IN} comm",
    "Neighbor_alltoallv": f"{_OUT_V} {_IN_V} comm",
    "Neighbor_alltoallw": _ALLTOALL_W.replace(":displacement", ":aint"),
}
_SEND_MODES = ("Send", "Ssend", "Bsend", "Rsend")
_EXCHANGE = f"{_OUT} dest:int sendtag:int {_IN} source:int recvtag:int comm"
_REPLACE = "<>buffer=buf count datatype dest:int sendtag:int source:int recvtag:int comm"
_PACK = "sendbuf=inbuf:buffer count=incount datatype >packed=outbuf:buffer size=outsize:{0} <>position:{0}"
_UNPACK = "packed=inbuf:buffer size=insize:{0} <>position:{0} >recvbuf=outbuf:buffer count=outcount datatype"
_FILE_ACCESSES = {
    f"File_{start}{verb}{way}{end}": f"file=fh {'offset:big_count' * ('_at' in way)} {buffer} count datatype {result}"
    for verb, buffer in (("read", ">recvbuf=buf:buffer"), ("write", "sendbuf=buf:buffer"))
    for start, end, result, ways in (
        ("", "", ">status", ("", "_all", "_at", "_at_all", "_shared", "_ordered")),
        ("i", "", ">request", ("", "_all", "_at", "_at_all", "_shared")),
        ("", "_begin", "", ("_all", "_at_all", "_ordered")),
    )
    for way in ways
}

_ROWS: dict[Kind, dict[str, str]] = {
    Kind.WINDOW_CREATE: {
        "Win_create": "<>base:buffer size:aint disp_unit:displacement info comm >win",
        "Win_allocate": _ALLOCATE,
        "Win_allocate_shared": _ALLOCATE,
        "Win_create_dynamic": "info comm >win",
    },
    Kind.WINDOW: {
        "Win_free": "<>win",
        "Win_attach": "win <>base:buffer size:aint",
        "Win_detach": "win base:buffer",
        "Win_shared_query": "win target=rank:int >size:aint >disp_unit:displacement >baseptr:pointer",
        "Win_get_group": "win >group",
        "Win_set_name": "win name=win_name:string",
        "Win_get_name": "win >name=win_name:string >resultlen:int",
        "Win_set_info": "win info",
        "Win_get_info": "win >info=info_used",
        "Win_set_attr": "win keyval=win_keyval:int value=attribute_val:pointer",
        "Win_get_attr": "win keyval=win_keyval:int >value=attribute_val:pointer >flag:logical",
        "Win_delete_attr": "win keyval=win_keyval:int",
        "Win_set_errhandler": "win errhandler",
        "Win_get_errhandler": "win >errhandler",
        "Win_call_errhandler": "win errorcode:int",
    },
    Kind.SYNC: {
        "Win_fence": f"{_ASSERT} win",
        "Win_start": f"group {_ASSERT} win",
        "Win_complete": "win",
        "Win_post": f"group {_ASSERT} win",
        "Win_wait": "win",
        "Win_test": "win >flag:logical",
        "Win_lock": f"lock_type:int target=rank:int {_ASSERT} win",
        "Win_lock_all": f"{_ASSERT} win",
        "Win_unlock": "target=rank:int win",
        "Win_unlock_all": "win",
        "Win_flush": "target=rank:int win",
        "Win_flush_all": "win",
        "Win_flush_local": "target=rank:int win",
        "Win_flush_local_all": "win",
        "Win_sync": "win",
    },
    Kind.OPERATION: {
        "Put": PUT,
        "Get": GET,
        "Accumulate": _ACCUMULATE,
        "Get_accumulate": _GET_ACCUMULATE,
        "Fetch_and_op": f"origin=origin_addr:buffer >result=result_addr:buffer datatype {_PLACE} op win",
        "Compare_and_swap": "origin=origin_addr:buffer compare=compare_addr:buffer >result=result_addr:buffer "
        f"datatype {_PLACE} win",
        "Rput=Put": f"{PUT} >request",
        "Rget=Get": f"{GET} >request",
        "Raccumulate=Accumulate": f"{_ACCUMULATE} >request",
        "Rget_accumulate=Get_accumulate": f"{_GET_ACCUMULATE} >request",
    },
    Kind.MESSAGE: {
        **dict.fromkeys(_SEND_MODES, _SEND),
        **{f"I{name.lower()}={name}": f"{_SEND} >request" for name in _SEND_MODES},
        **{f"{name}_init={name}": f"{_SEND} >request" for name in _SEND_MODES},
        "Recv": f"{_RECEIVE} >status",
        "Irecv=Recv": f"{_RECEIVE} >request",
        "Recv_init=Recv": f"{_RECEIVE} >request",
        "Sendrecv": f"{_EXCHANGE} >status",
        "Isendrecv=Sendrecv": f"{_EXCHANGE} >request",
        "Sendrecv_replace": f"{_REPLACE} >status",
        "Isendrecv_replace=Sendrecv_replace": f"{_REPLACE} >request",
        "Probe": f"{_PROBE} >status",
        "Iprobe=Probe": f"{_PROBE} >flag:logical >status",
        "Mprobe": f"{_PROBE} >message >status",
        "Improbe=Mprobe": f"{_PROBE} >flag:logical >message >status",
        "Mrecv": f"{_RECEIVED} <>message >status",
        "Imrecv=Mrecv": f"{_RECEIVED} <>message >request",
    },
    Kind.COLLECTIVE: {
        **_COLLECTIVES,
        **{f"I{name.lower()}={name}": f"{row} >request" for name, row in _COLLECTIVES.items()},
        **{f"{name}_init={name}": f"{row} info >request" for name, row in _COLLECTIVES.items()},
    },
    Kind.REQUEST: {
        "Wait": "<>request >status",
        "Test=Wait": "<>request >flag:logical >status",
        "Waitall": f"count:int {_REQUESTS} {_STATUSES}",
        "Testall=Waitall": f"count:int {_REQUESTS} >flag:logical {_STATUSES}",
        "Waitany": f"count:int {_REQUESTS} >index:int >status",
        "Testany=Waitany": f"count:int {_REQUESTS} >index:int >flag:logical >status",
        "Waitsome": _SOME,
        "Testsome=Waitsome": _SOME,
        "Request_get_status": "request >flag:logical >status",
        "Request_get_status_all=Waitall": f"count:int {_REQUESTS[2:]} >flag:logical {_STATUSES}",
        "Request_get_status_any=Waitany": f"count:int {_REQUESTS[2:]} >index:int >flag:logical >status",
        "Request_get_status_some=Waitsome": _SOME.replace("<>", ""),
        "Request_free": "<>request",
        "Cancel": "<>request",
        "Start": "<>request",
        "Startall=Start": f"count:int {_REQUESTS}",
    },
    Kind.COMMUNICATOR: {
        "Comm_dup": "comm >newcomm:comm",
        "Comm_dup_with_info=Comm_dup": "comm info >newcomm:comm",
        "Comm_idup=Comm_dup": "comm >newcomm:comm >request",
        "Comm_idup_with_info=Comm_dup": "comm info >newcomm:comm >request",
        "Comm_split": "comm color:int key:int >newcomm:comm",
        "Comm_split_type": "comm split_type:int key:int info >newcomm:comm",
        "Comm_create": "comm group >newcomm:comm",
        "Comm_create_group": "comm group tag:int >newcomm:comm",
        "Comm_create_from_group=Comm_create_group": "group stringtag:string info errhandler >newcomm:comm",
        "Cart_create": "comm=comm_old ndims:int dims[ndims]:int periods[ndims]:logical reorder:logical "
        ">newcomm=comm_cart:comm",
        "Cart_sub": "comm remain_dims[*]:logical >newcomm:comm",
        "Graph_create": "comm=comm_old nnodes:int index[nnodes]:int edges[*]:int reorder:logical "
        ">newcomm=comm_graph:comm",
        "Dist_graph_create": "comm=comm_old n:int sources[n]:int degrees[n]:int destinations[*]:int weights[*]:int "
        "info reorder:logical >newcomm=comm_dist_graph:comm",
        "Dist_graph_create_adjacent": "comm=comm_old indegree:int sources[indegree]:int sourceweights[*]:int "
        "outdegree:int destinations[outdegree]:int destweights[*]:int info reorder:logical "
        ">newcomm=comm_dist_graph:comm",
        "Intercomm_create": "comm=local_comm local_leader:int peer_comm:comm remote_leader:int tag:int "
        ">newcomm=newintercomm:comm",
        "Intercomm_merge": "comm=intercomm high:logical >newcomm=newintracomm:comm",
    },
    Kind.DATATYPE: {
        "Type_contiguous": f"count {_DERIVE}",
        "Type_vector": f"count {_LENGTH} stride:count {_DERIVE}",
        "Type_create_hvector": f"count {_LENGTH} stride:bytes {_DERIVE}",
        "Type_hvector=Type_create_hvector": f"count {_LENGTH} stride:old_aint {_DERIVE}",
        "Type_indexed": f"count {_LENGTHS} {_DISPLACEMENTS}:count {_DERIVE}",
        "Type_create_hindexed": f"count {_LENGTHS} {_DISPLACEMENTS}:bytes {_DERIVE}",
        "Type_hindexed=Type_create_hindexed": f"count {_LENGTHS} {_DISPLACEMENTS}:old_aint {_DERIVE}",
        "Type_create_indexed_block": f"count {_LENGTH} {_DISPLACEMENTS}:count {_DERIVE}",
        "Type_create_hindexed_block": f"count {_LENGTH} {_DISPLACEMENTS}:bytes {_DERIVE}",
        "Type_create_struct": f"count {_LENGTHS} {_DISPLACEMENTS}:bytes {_MEMBERS}",
        "Type_struct=Type_create_struct": f"count {_LENGTHS} {_DISPLACEMENTS}:old_aint {_MEMBERS}",
        "Type_create_subarray": "ndims:int sizes=array_of_sizes[ndims]:count subsizes=array_of_subsizes[ndims]:count "
        f"starts=array_of_starts[ndims]:count order:int {_DERIVE}",
        "Type_create_darray": "size:int rank:int ndims:int sizes=array_of_gsizes[ndims]:count "
        "distributions=array_of_distribs[ndims]:int lengths=array_of_dargs[ndims]:int "
        f"grid=array_of_psizes[ndims]:int order:int {_DERIVE}",
        "Type_create_resized": "oldtype:datatype lb:bytes extent:bytes >newtype:datatype",
        "Type_dup": _DERIVE,
        "Type_commit": "<>datatype",
        "Type_free": "<>datatype",
    },
    Kind.DATA: {
        "Pack": f"{_PACK.format('count')} comm",
        "Pack_external": f"datarep:string {_PACK.format('bytes')}",
        "Unpack": f"{_UNPACK.format('count')} comm",
        "Unpack_external": f"datarep:string {_UNPACK.format('bytes')}",
        "Reduce_local": "sendbuf=inbuf:buffer <>recvbuf=inoutbuf:buffer count datatype op",
        **_FILE_ACCESSES,
    },
    Kind.MEMORY: {
        "Alloc_mem": "size:aint info >baseptr:pointer",
        "Free_mem": "<>base:buffer",
    },
    Kind.LIFECYCLE: {
        "Init": "<>argc <>argv",
        "Init_thread=Init": "<>argc <>argv required:int >provided:int",
        "Finalize": "",
        "Abort": "comm errorcode:int",
    },
    Kind.LOCAL: {
        "Initialized": ">flag:logical",
        "Finalized": ">flag:logical",
        "Query_thread": ">provided:int",
        "Wtime": "",
        "Comm_rank": "comm >rank:int",
        "Comm_size": "comm >size:int",
        "Comm_group": "comm >group",
        "Comm_test_inter": "comm >flag:logical",
        "Comm_compare": "comm=comm1 other=comm2:comm >result:int",
        "Comm_set_errhandler": "comm errhandler",
        "Errhandler_set=Comm_set_errhandler": "comm errhandler",
        "Comm_free": "<>comm",
        "Group_from_session_pset": "session name=pset_name:string >newgroup:group",
        "Dims_create": "nnodes:int ndims:int <>dims[ndims]:int",
        "Cart_coords": "comm rank:int maxdims:int >coords[maxdims]:int",
        "Cart_rank": "comm coords[*]:int >rank:int",
        "Cart_shift": "comm direction:int disp:int >source=rank_source:int >dest=rank_dest:int",
        "Cart_get": "comm maxdims:int >dims[maxdims]:int >periods[maxdims]:logical >coords[maxdims]:int",
        "Group_size": "group >size:int",
        "Group_rank": "group >rank:int",
        "Group_incl": "group n:int ranks[n]:int >newgroup:group",
        "Group_excl": "group n:int ranks[n]:int >newgroup:group",
        "Group_range_incl": "group n:int <>ranges[*]:int >newgroup:group",
        "Group_range_excl": "group n:int <>ranges[*]:int >newgroup:group",
        "Group_union": "group1:group group2:group >newgroup:group",
        "Group_intersection": "group1:group group2:group >newgroup:group",
        "Group_difference": "group1:group group2:group >newgroup:group",
        "Group_translate_ranks": "group1:group n:int ranks1[n]:int group2:group >ranks2[n]:int",
        "Group_free": "<>group",
        "Info_create": ">info",
        "Info_set": "info key:string value:string",
        "Info_delete": "info key:string",
        "Info_dup": "info >newinfo:info",
        "Info_free": "<>info",
        "Op_create": "user_fn:callback commute:logical >op",
        "Op_free": "<>op",
        "Type_size": "datatype >size:count",
        "Type_size_x=Type_size": "datatype >size:big_count",
        "Type_get_extent": "datatype >lb:bytes >extent:bytes",
        "Type_get_extent_x=Type_get_extent": "datatype >lb:big_count >extent:big_count",
        "Type_extent=Type_get_extent": "datatype >extent:old_aint",
        "Type_lb=Type_get_extent": "datatype >lb=displacement:old_aint",
        "Type_ub=Type_get_extent": "datatype >ub=displacement:old_aint",
        "Type_get_true_extent": "datatype >lb=true_lb:bytes >extent=true_extent:bytes",
        "Type_get_true_extent_x=Type_get_true_extent": "datatype >lb=true_lb:big_count >extent=true_extent:big_count",
        "Get_address": "location:buffer >address:aint",
        "Address=Get_address": "location:buffer >address:old_aint",
        "Aint_add": "base:aint disp:aint",
        "Aint_diff": "addr1:aint addr2:aint",
        "Win_create_keyval": "copy=win_copy_attr_fn:callback delete=win_delete_attr_fn:callback "
        ">keyval=win_keyval:int extra_state:pointer",
        "Win_free_keyval": "<>keyval=win_keyval:int",
    },
}

_RETURNS = {"Wtime": "double", "Aint_add": "MPI_Aint", "Aint_diff": "MPI_Aint"}


MPI = Dialect(
    spelling=Spelling.MPI,
    headers=("mpi.h",),
    calls=parse_rows(_ROWS, _RETURNS),
    constants=constants.MPI,
    versions=(
        {f"MPI_{name}": str(constants.INTEGERS[name]) for name in ("VERSION", "SUBVERSION")},
        {"MPI_VERSION": "3"},
        {"MPI_VERSION": "2"},
    ),
    fortran_modules={"mpif.h": "mpi", "mpif.f90": "mpi"},
)
