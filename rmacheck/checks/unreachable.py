"""Windows whose memory other ranks still write, though its owner can no longer reach it."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import variable_name
from rmacheck.graph.completion import writes_target
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Access, Escape, Event, MemoryLost, Operation, UnseenAccess, WindowCreate, WindowEvent
from rmacheck.model.memory import Address
from rmacheck.model.numbers import bounds
from rmacheck.model.run import Ending


@rule("unreachable-window", MemoryLost)
def writes_that_nobody_can_read(graph: EventGraph) -> Iterator[Fault]:
    for loss in graph.events(MemoryLost):
        stream, position = graph.timeline.streams[loss.rank], graph.position(loss)
        before, after = stream.events[:position], stream.events[position + 1 :]
        made = (each for each in reversed(before) if isinstance(each, WindowCreate) and each.memory)
        creation = next((each for each in made if each.memory and each.memory.address == loss.address), None)
        if creation is None or stream.ending is not Ending.FINISHED or _is_out_of_sight(graph, creation):
            continue
        free = graph.free(creation.window, loss.rank)
        operations = [
            each
            for each in graph.events(Operation)
            if each.window.id == creation.window.id and graph.target_rank(each) in (loss.rank, None)
        ]
        later = [each for each in operations if not graph.happens_before(each, loss)]
        loads = (each for each in reversed(before[graph.position(creation) :]) if isinstance(each, Access))
        load = next((each for each in loads if not each.is_store and _is_within(each.address, creation)), None)
        writes = (each for each in later if each.rank != loss.rank and graph.target_rank(each) == loss.rank)
        write = next((each for each in writes if graph.may_admit(loss, each)), None)
        rest = after[: graph.position(free) - position] if free else after
        if load and write and not any(map(_fetches, later)) and not any(_uses(each, creation) for each in rest):
            yield _fault(loss, creation, load, write)


def _is_out_of_sight(graph: EventGraph, creation: WindowEvent) -> bool:
    return any(each.window.id == creation.window.id for each in graph.events(Escape))


def _fetches(operation: Operation) -> bool:
    return operation.result is not None or not writes_target(operation)


def _is_within(address: Address | None, creation: WindowCreate) -> bool:
    assert creation.memory
    base = creation.memory.address
    if address is None or base is None or address.space != base.space:
        return False
    low, high = bounds(address.offset - base.offset)
    return high >= 0 and (creation.size is None or low < bounds(creation.size)[1])


def _uses(event: Event, creation: WindowCreate) -> bool:
    """The window itself still gives the memory to whoever asks for it."""
    return isinstance(event, Access | UnseenAccess) and _is_within(event.address, creation)


def _fault(loss: MemoryLost, creation: WindowCreate, load: Access, write: Operation) -> Fault:
    name = variable_name(creation, "base", "the array")
    return Fault(
        at=loss,
        message=f"rank {loss.rank} drops its last reference to the memory of a window, "
        f"which rank {write.rank} goes on writing",
        label=f"{name} no longer names the window's memory",
        counterpart=write,
        related=(
            note(write, f"this {write.site.title} still writes the old array"),
            note(load, "the old array is last read here"),
            note(creation, "the window is made from it here"),
        ),
        help="store into the array instead of replacing it, as in `a[:] = ...` or `a += ...`",
    )
