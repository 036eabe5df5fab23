"""What each call does to the set of memory whose loads and stores the shim records."""

from __future__ import annotations

from enum import IntEnum, auto

from rmacheck.api.signature import Kind
from rmacheck.model.events import SyncKind
from rmacheck.model.synchronization import EFFECTS, Does
from rmacheck.trace.fields import Wrapped


class Change(IntEnum):
    NOTHING = 0
    EXPOSES = auto()
    ALLOCATES = auto()
    SHARES = auto()
    FREES = auto()
    DETACHES = auto()
    # The rest matter only while loads and stores are recorded.
    STARTS = auto()  # an operation, whose buffers are then in flight
    COMPLETES = auto()
    RESERVES = auto()  # memory that may become a window
    RETURNS = auto()


_CHANGES = {
    "Win_create": Change.EXPOSES,
    "Win_attach": Change.EXPOSES,
    "Win_allocate": Change.ALLOCATES,
    "Win_allocate_shared": Change.SHARES,
    "Win_free": Change.FREES,
    "Win_detach": Change.DETACHES,
    "Alloc_mem": Change.RESERVES,
    "Free_mem": Change.RETURNS,
}


def effect_of(call: Wrapped) -> str:
    """The initializer of the call's `struct effect`."""
    spec, at = call.spec, call.position
    change = Change.STARTS if spec.kind is Kind.OPERATION else _CHANGES.get(spec.name, Change.NOTHING)
    if spec.kind is Kind.SYNC and Does.ORIGIN in EFFECTS[SyncKind(spec.name)]:
        change = Change.COMPLETES
    if change is Change.NOTHING:
        return f"{{CHANGE_NOTHING, .target = {at('target')}}}"
    buffers = (
        f"{{{at(role)}, {at(f'{role}_count')}, {max(at(f'{role}_type'), at('datatype'))}}}"
        for role in ("origin", "result", "compare")
    )
    fields = {
        "win": at("win"),
        "win_width": call.dialect.handle_widths.get("MPI_Win", 4)
        * ("win" in spec.roles and spec.parameters[at("win")].by_address),
        "target": at("target"),
        "base": max(at("base"), at("baseptr")),
        "size": at("size"),
        "op": at("op"),
        "is_large": int(call.is_large),
        "buffers": f"{{{', '.join(buffers)}}}",
    }
    return f"{{CHANGE_{change.name}, {', '.join(f'.{name} = {value}' for name, value in fields.items())}}}"
