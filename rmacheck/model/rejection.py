"""The calls that every library rejects. Under an error handler that returns, they have no effect."""

from __future__ import annotations

from rmacheck.model.events import Attach, Detach, Operation, Sync, WindowCreate, WindowEvent
from rmacheck.model.handles import PROC_NULL, Flavor, HandleState, LockType, Op
from rmacheck.model.numbers import Number, less


def is_rejected(call: WindowEvent) -> bool:
    match call:
        case WindowCreate():
            return bool(less(call.size, 0) or less(call.disp_unit, 1))
        case Attach() | Detach():
            return call.window.flavor not in (None, Flavor.DYNAMIC)
        case Sync():
            return call.lock_type is LockType.INVALID or is_outside(call, call.target)
        case Operation() if call.target != PROC_NULL:
            sides = [(call.target_count, call.target_type)]
            sides += [(call.origin.count, call.origin.datatype)] if call.op is not Op.NO_OP else []
            is_malformed = any(less(count, 0) or datatype.state is HandleState.NULL for count, datatype in sides)
            return is_malformed or call.op in (Op.NULL, Op.USER) or is_outside(call, call.target)
    return False


def is_outside(call: WindowEvent, rank: Number | None) -> bool:
    """Whether a rank is surely neither a member of the call's window nor `MPI_PROC_NULL`."""
    members = call.window.members
    return rank != PROC_NULL and bool(less(rank, 0) or (members is not None and less(len(members) - 1, rank)))
