"""Sizes that the memory of a window cannot have."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.arguments.indirection import pointer_for_data
from rmacheck.checks.arguments.operands import Exposure, exposures
from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import WIDEN_FIRST, variable_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Attach, WindowCreate
from rmacheck.model.formulas import exceeds
from rmacheck.model.numbers import less


@rule("window-size", WindowCreate, Attach)
def impossible_sizes(graph: EventGraph) -> Iterator[Fault]:
    for event in exposures(graph):
        if fault := _overflowed(event) or _negative(event) or _pointer_exposed(event) or _larger_than_memory(event):
            yield fault


def _size(event: Exposure) -> str:
    return f"the size given to {event.site.title}"


def _overflowed(event: Exposure) -> Fault | None:
    if event.overflowed_at is None:
        return None
    result = f" to {event.size}" if isinstance(event.size, int) else ""
    return Fault(
        at=event,
        message=f"{_size(event)} overflows{result} before it is widened to an address",
        related=(note(event.overflowed_at, "this is computed in a narrower integer"),),
        help=WIDEN_FIRST,
    )


def _negative(event: Exposure) -> Fault | None:
    if not less(event.size, 0):
        return None
    return Fault(
        at=event,
        message=f"{_size(event)} is negative" + (f": {event.size}" if isinstance(event.size, int) else ""),
        help="pass the number of bytes, 0 or more, and compute it in an integer as wide as an address",
    )


def _pointer_exposed(event: Exposure) -> Fault | None:
    return pointer_for_data(event, "base", event.memory, event.size, "exposes")


def _larger_than_memory(event: Exposure) -> Fault | None:
    memory, size = event.memory, event.size
    if not (memory and memory.block) or memory.flaw or memory.expired or size is None:
        return None
    block, room = memory.block, memory.room
    if room is None or not exceeds(size, room) or size == 0:
        return None
    name = f"`{block.name}`" if block.name else variable_name(event, "base", "the memory")
    call = event.site.title
    if isinstance(size, int) and isinstance(room, int):
        message = f"{call} exposes {size} bytes, but {name} ends after {room}"
        repair = f"pass the size {max(room, 0)}, or give {name} {size - room} more bytes"
    else:
        message = f"{call} exposes more bytes than {name} has"
        repair = f"compute the size from the same count and element size as {name}"
    related = (note(block.made_at, f"{name} gets its size here"),) if block.made_at else ()
    return Fault(at=event, message=message, related=related, help=repair)
