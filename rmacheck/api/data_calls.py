"""The memory that packing, file access and local reductions use, for scans and traces alike."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from rmacheck.api.signature import ArgumentType, CallSpec, Direction
from rmacheck.model.datatypes import PREDEFINED
from rmacheck.model.handles import TypeUse
from rmacheck.model.memory import Address, Buffer, Memory
from rmacheck.model.numbers import Number, product

_BYTES = TypeUse(PREDEFINED["PACKED"])


def buffers_used(
    spec: CallSpec, buffer: Callable[[str], Buffer], position: Number | None
) -> tuple[tuple[Buffer, ...], tuple[Buffer, ...]]:
    """Those that are read, and those that are written. `buffer` gives a role's, with the call's count and datatype."""
    reads: list[Buffer] = []
    writes: list[Buffer] = []
    for parameter in spec.parameters:
        if parameter.type is ArgumentType.BUFFER:
            used = buffer(parameter.role)
            (reads if parameter.direction is Direction.IN else writes).append(
                _packed(used, position) if parameter.role == "packed" else used
            )
    return tuple(reads), tuple(writes)


def _packed(items: Buffer, position: Number | None) -> Buffer:
    address, layout = items.memory.address, items.datatype.layout
    if address is None or position is None or layout is None:
        return replace(items, count=None, datatype=_BYTES)
    memory = Memory(Address(address.space, address.offset + position), items.memory.block)
    return Buffer(items.role, memory, product(items.count, layout.size), _BYTES)
