"""Calls that read or set what a window is: its segments, group, name, info and attributes."""

from __future__ import annotations

from rmacheck.api.constants import INTEGERS
from rmacheck.interpreter.blocks import EVERYWHERE
from rmacheck.interpreter.mpi.handles import handler_returns, info_of, window_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.objects import Group, Info, Segment, Win
from rmacheck.interpreter.mpi.windows import allocate
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.model.events import SetInfo, SetName, SharedQuery, WindowQuery
from rmacheck.model.handles import PROC_NULL, Flavor
from rmacheck.model.memory import Storage
from rmacheck.model.numbers import Number


def _queried(call: Invocation, *, asks_for_model: bool = False) -> Win | None:
    if (win := window_of(call)) is not None:
        call.rank.emit(WindowQuery(**call.place, window=win.model, asks_for_model=asks_for_model))
    return win


@models("Win_get_name", "Win_delete_attr", "Win_get_errhandler", "Win_call_errhandler")
def use_window(call: Invocation) -> None:
    _queried(call)


@models("Win_set_errhandler")
def set_handler(call: Invocation) -> None:
    if (win := _queried(call)) is not None:
        win.returns_errors = handler_returns(call)


@models("Win_set_attr")
def set_attribute(call: Invocation) -> None:
    call.rank.heap.mislay([call.value("value")])
    _queried(call)


@models("Win_get_group")
def get_group(call: Invocation) -> Outputs:
    win = _queried(call)
    return {"group": call.rank.mpi.add(Group(win.model.members if win else None))}


@models("Win_get_info")
def get_info(call: Invocation) -> Outputs:
    _queried(call)
    return {"info": call.rank.mpi.add(Info(None))}


@models("Win_set_info")
def set_info(call: Invocation) -> None:
    if (win := window_of(call)) is not None:
        call.rank.emit(SetInfo(**call.place, window=win.model, info=info_of(call)))


@models("Win_set_name")
def set_name(call: Invocation) -> None:
    if (win := window_of(call)) is not None:
        name = call.text("name")
        length = None if name is None else len(name.rstrip(" ").encode(errors="replace"))
        call.rank.emit(SetName(**call.place, window=win.model, length=length, limit=INTEGERS["MAX_OBJECT_NAME"] - 1))


@models("Win_get_attr")
def get_attribute(call: Invocation) -> Outputs:
    key = call.value("keyval")
    win = _queried(call, asks_for_model=key == call.constant("WIN_MODEL"))
    if win is None or win.own is None:
        return {}
    if key == call.constant("WIN_BASE"):
        # That of a dynamic window is MPI_BOTTOM, which programs also compare with null.
        return {"flag": 1} if win.model.flavor is Flavor.DYNAMIC else {"value": win.own.base, "flag": 1}
    if key == call.constant("WIN_SIZE"):
        return {"value": _attribute(call, win.own.size, 8), "flag": 1}
    if key == call.constant("WIN_DISP_UNIT"):
        return {"value": _attribute(call, win.own.disp_unit, 4), "flag": 1}
    flavor = call.constant(f"WIN_FLAVOR_{win.model.flavor.name}") if win.model.flavor else None
    if key == call.constant("WIN_CREATE_FLAVOR") and flavor is not None:
        return {"value": _attribute(call, flavor, 4), "flag": 1}
    return {"flag": 1} if key in (call.constant("WIN_MODEL"), call.constant("WIN_CREATE_FLAVOR")) else {}


def _attribute(call: Invocation, value: Value, size: int) -> Value:
    """C gets the address of a predefined attribute. Fortran, which counts from 1, gets its value."""
    if call.first_index or call.dialect.gives_attributes_by_value:
        return value
    at = Pointer(call.rank.heap.allocate(size, Storage.STATIC))
    call.rank.heap.store(at, size, value)
    return at


@models("Win_shared_query")
def shared_query(call: Invocation) -> Outputs:
    if (win := window_of(call)) is None:
        return {}
    target = call.number("target")
    call.rank.emit(SharedQuery(**call.place, window=win.model, target=target))
    if (segment := _segment(win, target)) is not None:
        size = segment.size
        if win.model.flavor is not Flavor.SHARED and isinstance(size, int):  # the library may have no way to map it
            size = call.rank.symbols.named("other windows can be mapped", 0, 1) * size
        return {"baseptr": segment.base, "size": size, "disp_unit": segment.disp_unit}
    if win.may_have_one_owner and win.made_at:
        return {"baseptr": allocate(call.rank, win.made_at, None, Flavor.SHARED)}
    base = call.rank.symbols.fresh(1)
    at = call.rank.heap.pointer(base)
    assert at is not None
    at.block.exposed = EVERYWHERE
    call.rank.world.window_memory.is_followed = False
    return {"baseptr": base}


def _segment(win: Win, target: Number | None) -> Segment | None:
    if win.segments is None or win.model.flavor is Flavor.DYNAMIC or not isinstance(target, int):
        return None
    if target == PROC_NULL:
        return next((segment for segment in win.segments if segment.size != 0), None)
    return win.segments[target] if 0 <= target < len(win.segments) else None
