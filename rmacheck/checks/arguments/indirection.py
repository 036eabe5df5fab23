"""Recognizes the address of a pointer, or of a vector, where the address of its data was meant."""

from __future__ import annotations

from rmacheck.checks.registry import Fault, note
from rmacheck.checks.wording import quoted
from rmacheck.model.events import Event
from rmacheck.model.memory import Memory
from rmacheck.model.numbers import Number, equal, less


def pointer_for_data(event: Event, role: str, memory: Memory | None, size: Number | None, verb: str) -> Fault | None:
    """The `size` bytes fit what the memory points to, and not the memory itself."""
    if not (memory and memory.pointee) or memory.expired or size is None:
        return None
    room, data = memory.room, memory.pointee
    if not isinstance(room, int):
        return None
    if isinstance(size, int):
        is_mistaken = size > room and less(data.size, size) is False
    else:
        is_mistaken = bool(equal(size, data.size)) and less(room, size) is not False
    if not is_mistaken:
        return None
    return Fault(
        at=event,
        message=f"{event.site.title} {verb} the memory at {quoted(event, role, 'its argument')}, "
        f"whose {room} bytes only point to the data",
        label="this is given the address of a pointer",
        related=(note(data.made_at, "the data is allocated here"),) if data.made_at else (),
        help="pass the address of the first item: `p` for a pointer, `v.data()` for a vector, `m[0]` for rows",
    )
