"""Loads, stores and arrays that reach outside the memory that MPI allocated, or outlive it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from rmacheck.checks.arguments.bounds import Overrun, is_misshapen
from rmacheck.checks.registry import Fault, note, rule, shared
from rmacheck.checks.wording import call_at, quoted, window_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Access, Event, View, WindowCreate, WindowFree
from rmacheck.model.formulas import exceeds, may_be_left_empty
from rmacheck.model.handles import Flavor
from rmacheck.model.location import Site
from rmacheck.model.memory import Address, Block, Memory, Storage
from rmacheck.model.numbers import less


@shared
def of_allocated_memory(graph: EventGraph) -> list[tuple[Access, Block]]:
    return [(access, access.block) for access in graph.events(Access) if access.block and access.is_certain]


@rule("out-of-bounds", Access, View)
def accesses_past_the_end(graph: EventGraph) -> Iterator[Fault]:
    """One fault for each place that allocates: the first access, or else the array that is too large."""
    blamed: set[Site | None] = {creation.site for creation in graph.events(WindowCreate) if is_misshapen(creation)}
    for access, block in of_allocated_memory(graph):
        low = access.address.offset - block.start.offset
        high = low + access.size
        for count, stride in access.repeats:
            low, high = low + min((count - 1) * stride, 0), high + max((count - 1) * stride, 0)
        if block.size is not None and (exceeds(high, block.size) or less(low, 0)) and block.made_at not in blamed:
            blamed.add(block.made_at)
            action = f"the {'store to' if access.is_store else 'load of'} {quoted(access, 'access', 'memory')} reaches"
            yield _outside(graph, access, action, block, Overrun(low, high, block.size))
    for view in graph.events(View):
        memory = _with_owners_size(graph, view)
        whole, room = memory.block, memory.room
        # A rank without memory of its own often lays the array all the same, and never uses it.
        if (
            whole
            and whole.size
            and room
            and less(0, room) is not False
            and exceeds(view.size, room)
            and whole.made_at not in blamed
        ):
            blamed.add(whole.made_at)
            overrun = Overrun(whole.size - room, whole.size - room + view.size, whole.size)
            yield _outside(graph, view, f"{quoted(view, 'access', 'the array')} is laid over", whole, overrun)


def _with_owners_size(graph: EventGraph, view: View) -> Memory:
    """Where other ranks bring nothing to a shared window, an array has to fit the segment of one that does."""
    if (block := view.memory.block) is None or block.size is not None:
        return view.memory
    sizes = [each.size for each in graph.events(WindowCreate) if (each.rank, each.site) == (view.rank, block.made_at)]
    is_known = len(sizes) == 1 and may_be_left_empty(sizes[0])
    return replace(view.memory, block=replace(block, size=sizes[0])) if is_known else view.memory


def _outside(graph: EventGraph, event: Event, action: str, block: Block, overrun: Overrun) -> Fault:
    made_at, repair = block.made_at, "allocate enough bytes, and not just that many elements, or keep the index inside"
    creation = next((each for each in graph.events(WindowCreate) if each.site == made_at), None)
    own = graph.creation(creation.window, event.rank) if creation else None
    if own and own.size == 0 and own.window.flavor is Flavor.SHARED and not less(overrun.low, overrun.size):
        query = own.site.spelling.call("Win_shared_query")
        repair = f"rank {event.rank} has a segment of 0 bytes: get the owner's address from {query}, or {repair}"
    memory = f"the memory of {window_name(creation)}" if creation else "the memory that MPI allocated"
    memory = "a symmetric allocation" if block.storage is Storage.SYMMETRIC else memory
    return Fault(
        at=event,
        is_warning=isinstance(event, View),
        message=f"{action} {overrun.describe(memory)}",
        related=(note(made_at, "the memory gets its size here"),) if made_at else (),
        help=repair,
    )


@shared
def freed_memory(graph: EventGraph) -> dict[tuple[int, Address], WindowFree]:
    """By rank and start, the blocks that went with a window."""
    freed = {}
    for free in graph.events(WindowFree):
        window = free.window
        if window.flavor in (Flavor.ALLOCATE, Flavor.SHARED) and not graph.is_stale(free):
            for owner in window.members or (free.rank,):
                creation = graph.creation(window, owner)
                if creation and creation.memory and creation.memory.block:
                    freed[free.rank, creation.memory.block.start] = free
    return freed


@rule("buffer-expired", WindowFree)
def accesses_after_free(graph: EventGraph) -> Iterator[Fault]:
    reported = set()
    for access, block in of_allocated_memory(graph):
        free = freed_memory(graph).get((access.rank, block.start))
        is_inside = not less(block.size, access.address.offset - block.start.offset + 1)
        if free and is_inside and free not in reported and graph.position(free) < graph.position(access):
            reported.add(free)
            yield Fault(
                at=access,
                message=f"{quoted(access, 'access', 'memory')} is {'written' if access.is_store else 'read'} "
                f"after {window_name(free)}, which allocated it, was freed",
                related=(note(free, "the memory goes with the window here"),),
                help=f"copy the data out before {call_at(free, access)}, or free the window later",
            )
