"""From a handle's value to the object that it names, making one up for a handle from unseen code."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from rmacheck.api.constants import DATATYPES, HANDLES, MPI
from rmacheck.interpreter.mpi.escapes import beware_of_aliases, escape_window
from rmacheck.interpreter.mpi.invocation import Invocation
from rmacheck.interpreter.mpi.objects import Comm, Group, Info, Type, Win
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import UNINITIALIZED, Nulled, Value
from rmacheck.model.datatypes import PREDEFINED
from rmacheck.model.events import InvalidWindowUse
from rmacheck.model.handles import Communicator, HandleState, TypeUse, Window
from rmacheck.model.location import Spelling
from rmacheck.model.numbers import Affine

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

_PREDEFINED_TYPES = {DATATYPES[name]: TypeUse(layout) for name, layout in PREDEFINED.items()}
_COMMS = HANDLES["COMM"]


def comm_of(call: Invocation, role: str = "comm") -> Comm:
    return comm_named(call, call.value(role))


def comm_named(call: Invocation, handle: Value) -> Comm:
    rank = call.rank
    if (comm := rank.mpi.find(handle, Comm)) is not None:
        return comm
    world = rank.world
    if handle == _COMMS["COMM_SELF"]:
        comm = Comm(Communicator(world.network.identity(("self", rank.index)), (rank.index,)), 0, 1)
        world.self_communicators.add(comm.model.id)
    elif handle == _COMMS["COMM_WORLD"] and world.size is not None and not (world.is_client and rank.mpi.has_all_ranks):
        comm = of_all_ranks(rank, "world", is_world=True)
    elif world.is_client and isinstance(handle, Affine) and not rank.mpi.has_all_ranks:
        comm = of_all_ranks(rank, "given")
    else:
        comm = unknown_comm(call, is_world=handle == _COMMS["COMM_WORLD"])
    if isinstance(handle, int | Affine):
        rank.mpi.adopt(handle, comm)
    return comm


def of_all_ranks(rank: Rank, key: Hashable, *, is_world: bool = False) -> Comm:
    """Under a made-up caller, that is the first communicator in use. How others relate to it is not known."""
    size = rank.world.size or 1
    rank.mpi.has_all_ranks |= rank.world.is_client or not is_world
    return Comm(Communicator(rank.world.network.identity(key), tuple(range(size)), is_world), rank.index, size)


def unknown_comm(call: Invocation, *, is_world: bool = False, is_inter: bool = False) -> Comm:
    symbols = call.rank.symbols
    model = Communicator(call.rank.world.network.identity(object()), None, is_world, is_inter)
    comm = Comm(model, symbols.fresh(0), symbols.fresh(1))
    symbols.assume(symbols.compare("<", comm.rank - comm.size), True)
    return comm


def window_of(call: Invocation) -> Win | None:
    """None, after the event that says so, if the handle is no window's."""
    rank, handle = call.rank, call.value("win")
    win = rank.mpi.find(handle, Win)
    if win is None and (handle is UNINITIALIZED or handle in (0, MPI["WIN_NULL"])):
        freed = rank.mpi.find(handle.was, Win) if isinstance(handle, Nulled) else None
        is_null = handle == call.constant("WIN_NULL")
        state = HandleState.NULL if is_null else HandleState.UNINITIALIZED
        rank.emit(InvalidWindowUse(**call.place, state=state, freed=freed.model if freed else None))
        given = (rank.mpi.find(each, Win) for each in call.inputs.values() if isinstance(each, int))
        for meant in filter(None, given):
            meant.is_dirty = True
            escape_window(rank, meant, "it is passed in the place of another argument")
            meant.first_escape = None  # the finding says it all
        return None
    if win is None:
        symbol = sole_unknown(handle)
        win = Win(Window(rank.world.network.identity(object()), None, None))
        win.is_distinct = symbol is not None and symbol.is_input
        rank.mpi.adopt(handle, win)
    beware_of_aliases(rank, win)
    return win


def type_of(call: Invocation, handle: Value) -> TypeUse:
    if isinstance(handle, int) and handle in _PREDEFINED_TYPES:
        return _PREDEFINED_TYPES[handle]
    if handle is UNINITIALIZED:
        return TypeUse(None, HandleState.UNINITIALIZED)
    known = call.rank.mpi.find(handle.was if isinstance(handle, Nulled) else handle, Type)
    if known is not None:
        return TypeUse(known.layout, known.state, known.changed_at, known.skips_start)
    return TypeUse(None, HandleState.NULL if handle == DATATYPES["DATATYPE_NULL"] else HandleState.VALID)


def group_of(call: Invocation, role: str = "group") -> tuple[int, ...] | None:
    handle = call.value(role)
    if handle == MPI["GROUP_EMPTY"]:
        return ()
    return (call.rank.mpi.find(handle, Group) or Group(None)).members


def info_of(call: Invocation) -> dict[str, str] | None:
    handle = call.value("info")
    if handle == MPI["INFO_NULL"]:
        return {}
    entries = (call.rank.mpi.find(handle, Info) or Info(None)).entries
    return None if entries is None else dict(entries)


def handler_returns(call: Invocation) -> bool:
    """Whether a call that fails under this handler may return, as under a program's own. With mpi4py it raises."""
    is_fatal = call.value("errhandler") in (MPI["ERRORS_ARE_FATAL"], MPI["ERRORS_ABORT"])
    return not is_fatal and call.site.spelling is not Spelling.MPI4PY


def nulled(call: Invocation, role: str, null: str) -> Value:
    """What a call that frees an object leaves in its handle."""
    handle, value = call.value(role), call.constant(null)
    value = MPI[null] if value is None else value
    return Nulled(value, handle) if isinstance(handle, int) and not isinstance(handle, Nulled) else value
