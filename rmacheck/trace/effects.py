"""What each call does to the set of memory whose loads and stores the shim records."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum, auto

from rmacheck.api.acts import Act, Meaning
from rmacheck.api.signature import Kind
from rmacheck.model.datatypes import PREDEFINED
from rmacheck.model.events import SyncKind
from rmacheck.model.synchronization import EFFECTS, Does
from rmacheck.trace.fields import BYTES, RESULT, Wrapped


class Change(IntEnum):
    NOTHING = 0
    EXPOSES = auto()
    ALLOCATES = auto()
    SHARES = auto()
    FREES = auto()
    DETACHES = auto()
    POINTS = auto()  # to another rank's symmetric memory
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
_SYMMETRIC_CHANGES = {
    Act.ALLOCATE: Change.ALLOCATES,
    Act.OPERATE: Change.STARTS,
    Act.FREE: Change.DETACHES,
    Act.POINT: Change.POINTS,
    **dict.fromkeys((Act.COMPLETE, Act.BARRIER, Act.UNLOCK, Act.FREE_CONTEXT), Change.COMPLETES),
}


def effect_of(call: Wrapped) -> str:
    """The initializer of the call's `struct effect`."""
    spec, at = call.spec, call.position
    if spec.meaning:
        return _symmetric_effect(call, spec.meaning)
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
    return _initializer(change, fields)


def _symmetric_effect(call: Wrapped, meaning: Meaning) -> str:
    at = call.position
    change = _SYMMETRIC_CHANGES.get(meaning.act, Change.NOTHING)
    size = PREDEFINED[meaning.item].size if meaning.item else 0
    buffers = ", ".join(f"{{{at(role)}, {at('target_count')}, -1, {size}}}" for role in ("origin", "result", ""))
    fields = {
        "win": at("context"),
        "target": at("target"),
        "base": at("old") if change is Change.DETACHES else RESULT,
        "size": at("address") if change is Change.POINTS else BYTES,
        "op": -1,
        "is_blocking": int(meaning.is_blocking),
        "buffers": f"{{{buffers}}}",
    }
    return _initializer(change, fields)


def _initializer(change: Change, fields: Mapping[str, object]) -> str:
    return f"{{CHANGE_{change.name}, {', '.join(f'.{name} = {value}' for name, value in fields.items())}}}"
