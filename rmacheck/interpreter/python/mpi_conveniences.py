"""What mpi4py offers beyond the calls of MPI."""

from __future__ import annotations

import math

from rmacheck.api import constants
from rmacheck.api.calls import CALLS
from rmacheck.api.mpi4py import METHODS
from rmacheck.interpreter.mpi.objects import Comm, Win
from rmacheck.interpreter.python import arrays, dtypes, handles, mpi_calls, unseen
from rmacheck.interpreter.python.handles import COMM, WIN, Handle
from rmacheck.interpreter.python.mpi_arguments import Translation
from rmacheck.interpreter.python.mpi_calls import Status, invoke
from rmacheck.interpreter.python.objects import NONE, Dictionary, exact_items
from rmacheck.interpreter.python.runtime import Arguments, Python, attribute, native
from rmacheck.interpreter.values import Steps, Value


def _call(py: Python, handle: Handle, name: str, *arguments: Value) -> Steps[Value]:
    texts: dict[int | str, str] = {0: py.arguments.texts.get(0, "")}
    return invoke(py, handle.kind.removeprefix("MPI."), name, Arguments([handle, *arguments], texts=texts))


def _is_allowed_on_null(py: Python, handle: Handle) -> bool:
    if handle.value == handle.null:
        py.rank.world.analysed.add(py.rank.site().location)
    return handle.value == handle.null


@native(" ".join(f"MPI.{kind}" for kind, methods in METHODS.items() if "Free" in methods), "free")
def _free(py: Python, handle: Handle) -> Steps[Value]:
    """Unlike `Free`, it does nothing with a null or predefined handle."""
    return NONE if _is_allowed_on_null(py, handle) or handle.is_constant else (yield from _call(py, handle, "Free"))


@native(WIN, "Get_name")
def _name(py: Python, window: Handle) -> Steps[Value]:
    return py.unknown() if _is_allowed_on_null(py, window) else (yield from _call(py, window, "Get_name"))


@native(WIN, "name=")
def _set_name(py: Python, window: Handle, name: Value) -> Steps[Value]:
    return _call(py, window, "Set_name", name)


@native(WIN, "info=")
def _set_info(py: Python, window: Handle, info: Value) -> Steps[Value]:
    return _call(py, window, "Set_info", info)


@native(WIN, "tomemory")
@attribute(WIN, "memory")
def _memory(py: Python, window: Handle) -> Value:
    return handles.memory_of(py, window) or py.unknown()


@attribute("memoryview", "address")
def _address(py: Python, memory: arrays.Array) -> Value:
    return memory.at


@native("MPI.buffer MPI.memory", "fromaddress")
def _from_address(py: Python, address: Value, nbytes: Value, readonly: Value = 0) -> Value | None:
    return handles.bytes_at(py, address, py.plain(nbytes))


@attribute(WIN, "attrs")
def _attributes(py: Python, window: Handle) -> Value:
    win = py.rank.mpi.find(window.value, Win)
    return py.tuple_of(win.own.base, win.own.size, win.own.disp_unit) if win and win.own else py.unknown()


@attribute(WIN, "model")
def _model(py: Python, window: Handle) -> Steps[Value]:
    return _call(py, window, "Get_attr", constants.MPI["WIN_MODEL"])


@attribute(WIN, "group_size")
def _group_size(py: Python, window: Handle) -> Value:
    win = py.rank.mpi.find(window.value, Win)
    return win.comm.size if win and win.comm else py.symbols.named((window, "size"), 1)


@attribute(WIN, "group_rank")
def _group_rank(py: Python, window: Handle) -> Value:
    win = py.rank.mpi.find(window.value, Win)
    return win.comm.rank if win and win.comm else py.symbols.named((window, "rank"), 0)


@native(WIN, "py2f toint tohandle")
@attribute(WIN, "handle")
def _raw_handle(py: Python, window: Handle) -> Value:
    py.kept.append(window)
    return py.unknown([window])


@native(COMM, "Get_name Set_name Set_errhandler Get_errhandler Get_attr Get_topology Is_intra")
@native("MPI.Datatype", "Get_name Set_name")
@native(COMM, "Compare")
def _harmless(py: Python, *operands: Value, **options: Value) -> Value:
    return py.unknown()


@attribute("MPI.Datatype", "extent")
def _extent(py: Python, datatype: Handle) -> Steps[Value | None]:
    bounds = exact_items((yield from _call(py, datatype, "Get_extent")))
    return bounds[1] if bounds else None


@native("MPI.Datatype", "fromcode")
@native("MPI._typedict", "get __getitem__")
def _datatype_for(py: Python, description: Value) -> Value:
    name = dtypes.dtype_of(py, description).datatype
    return Handle("MPI.Datatype", constants.DATATYPES[name] if name else py.symbols.fresh(1), is_constant=True)


@native("mpi4py.util.dtlib", "from_numpy_dtype")
def _from_dtype(py: Python, dtype: Value) -> Steps[Value]:
    kind = dtypes.dtype_of(py, dtype)
    if not kind.fields or not all(each.dtype.datatype for each in kind.fields):
        return _datatype_for(py, kind)
    rows = ((math.prod(each.shape), each.offset, _datatype_for(py, each.dtype)) for each in kind.fields)
    columns = [py.tuple_of(*column) for column in zip(*rows, strict=True)]
    members = yield from invoke(py, "Datatype", "Create_struct", Arguments(columns))
    return (yield from invoke(py, "Datatype", "Create_resized", Arguments([members, 0, kind.size])))


@native("MPI.Info", "Create")
def _create_info(py: Python, items: Value = NONE) -> Steps[Value]:
    info = yield from invoke(py, "Info", "Create", Arguments())
    if items is not NONE and isinstance(info, Handle):
        yield from _update_info(py, info, items)
    return info


@native("MPI.Info", "update")
def _update_info(py: Python, info: Handle, items: Value) -> Steps[Value]:
    is_known = isinstance(items, Dictionary) and items.is_exact
    for key, value in items.entries.values() if isinstance(items, Dictionary) and is_known else [(items, items)]:
        yield from _call(py, info, "Set", key, value)
    return NONE


@native("MPI.Info", "__setitem__")
def _set_entry(py: Python, info: Handle, key: Value, value: Value) -> Steps[Value]:
    return _call(py, info, "Set", key, value)


@native("MPI.File", "Open")
def _open_file(py: Python, comm: Value, *operands: Value, **options: Value) -> Value:
    """Its other collective calls have no model either, and may order the ranks too."""
    unseen.hand_over(py, [comm], "a file is opened on it")
    return Handle("MPI.File", py.unknown(), held=[comm])


@native("MPI.Session", "Init")
def _start_session(py: Python, info: Value = NONE, errhandler: Value = NONE) -> Value:
    return Handle("MPI.Session", py.unknown())


@native("MPI", "Status")
def _status(py: Python) -> Value:
    return Status(born=py.heap.now())


@attribute("MPI.Status", "source")
@native("MPI.Status", "Get_source")
def _source(py: Python, status: Status) -> Value | None:
    return status.attributes.get("source")


@attribute("MPI.Status", "tag")
@native("MPI.Status", "Get_tag")
def _tag(py: Python, status: Status) -> Value | None:
    return status.attributes.get("tag")


@native("MPI", "Is_initialized")
def _is_initialized(py: Python) -> Value:
    return True


@native("MPI", "Is_finalized")
def _is_finalized(py: Python) -> Value:
    return py.rank.mpi.is_finalized


@native("MPI", "Get_processor_name")
def _processor_name(py: Python) -> Value:
    """All ranks are on one node."""
    return py.symbols.named("the processor's name")


@native(COMM, "Get_topo")
@attribute(COMM, "topo dims periods coords")
def _topology(py: Python, comm: Handle) -> Steps[Value]:
    name, known = py.native_name.rpartition(".")[2], py.rank.mpi.find(comm.value, Comm)
    if known is None or known.grid is None:
        return py.unknown()
    parts = {
        "dims": py.sequence("list", known.grid.dims),
        "periods": py.sequence("list", map(int, known.grid.periods)),
        "coords": (yield from _call(py, comm, "Get_coords", known.rank)),
    }
    return parts.get(name) or py.tuple_of(*parts.values())


@native("MPI", "Compute_dims")
def _compute_dims(py: Python, nnodes: Value, dims: Value) -> Steps[Value | None]:
    given = [0] * dims if isinstance(dims, int) and dims < 16 else exact_items(dims)
    if given is None:
        return None
    call = Translation({}, {}, {"nnodes": nnodes, "ndims": len(given), "dims": list(given)})
    found = (yield from mpi_calls.make_call(py, CALLS["Dims_create"], call)).get("dims")
    return py.sequence("list", found) if isinstance(found, list) else None
