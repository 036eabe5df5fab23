"""Info objects, user-defined operations and attribute keys."""

from __future__ import annotations

from rmacheck.interpreter.mpi.handles import info_of, nulled
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.objects import Info, UserOp


@models("Info_create")
def create_info(call: Invocation) -> Outputs:
    return {"info": call.rank.mpi.add(Info({}))}


@models("Info_dup")
def copy_info(call: Invocation) -> Outputs:
    return {"newinfo": call.rank.mpi.add(Info(info_of(call)))}


@models("Info_set", "Info_delete")
def change_info(call: Invocation) -> None:
    info = call.rank.mpi.find(call.value("info"), Info)
    if info is None or info.entries is None:
        return
    key, value = call.text("key"), call.text("value") if call.takes("value") else ""
    if key is None or value is None or call.rank.summary is not None:
        info.entries = None
    elif call.takes("value"):
        info.entries[key.strip()] = value.strip()
    else:
        info.entries.pop(key.strip(), None)


@models("Info_free")
def free_info(call: Invocation) -> Outputs:
    return {"info": nulled(call, "info", "INFO_NULL")}


@models("Op_create")
def create_op(call: Invocation) -> Outputs:
    return {"op": call.rank.mpi.add(UserOp())}


@models("Op_free")
def free_op(call: Invocation) -> Outputs:
    return {"op": nulled(call, "op", "OP_NULL")}


@models("Win_create_keyval", "Win_free_keyval", "Wtime", "Query_thread")
def give_unknowns(call: Invocation) -> None:
    """Their results are unknown, as every result is that a model leaves out."""
