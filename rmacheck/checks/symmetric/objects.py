"""Symmetric objects that are none, are too small, or are gone."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.arguments.accesses import of_allocated_memory
from rmacheck.checks.arguments.bounds import Overrun, is_inside
from rmacheck.checks.registry import Doubt, Fault, note, question, rule, shared
from rmacheck.checks.undecided.wording import lacking, unknown
from rmacheck.checks.wording import call_at, call_name, object_name, quoted, variable_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Release, SymmetricCall
from rmacheck.model.findings import Check
from rmacheck.model.memory import Buffer, Death, PointerFlaw, Storage
from rmacheck.model.numbers import less

_OWN_STORAGE = {
    Storage.STACK: "is a local variable",
    Storage.TEMPORARY: "is a temporary",
    Storage.HEAP: "is private memory",
    Storage.ALLOC_MEM: "is private memory",
    Storage.WINDOW: "is the memory of a window",
}
_FLAWS = {PointerFlaw.NULL: "is a null pointer", PointerFlaw.UNINITIALIZED: "is an uninitialized pointer"}


@shared
def _uses(graph: EventGraph) -> list[tuple[SymmetricCall, Buffer]]:
    """Those that name some bytes."""
    return [(call, each) for call in graph.events(SymmetricCall) for each in call.objects if each.count != 0]


def _is_private(buffer: Buffer) -> bool:
    return bool(buffer.memory.block and buffer.memory.block.storage in _OWN_STORAGE)


@rule("not-symmetric", SymmetricCall)
def private_objects(graph: EventGraph) -> Iterator[Fault]:
    for call, buffer in _uses(graph):
        block = buffer.memory.block
        if block and block.storage in _OWN_STORAGE:
            name = object_name(call, buffer)
            yield Fault(
                at=call,
                message=f"{call.site.title} needs a symmetric object, but {name} {_OWN_STORAGE[block.storage]}",
                label="other ranks have no copy of it at this place",
                related=(note(block.made_at, "it is allocated here"),) if block.made_at else (),
                help=f"make it global or static, or allocate it with {call_name(call, 'Alloc_mem')} on every rank",
            )
    for call in graph.events(SymmetricCall):
        block = call.freed.memory.block if call.freed else None
        if block and block.storage not in (None, Storage.SYMMETRIC):
            yield Fault(
                at=call,
                message=f"{call.site.title} is given {quoted(call, 'old', 'memory')}, which is no symmetric allocation",
                help=f"pass what {call_name(call, 'Alloc_mem')} has returned",
            )


@rule("invalid-argument", SymmetricCall)
def missing_objects(graph: EventGraph) -> Iterator[Fault]:
    for call, buffer in _uses(graph):
        if buffer.memory.flaw in _FLAWS and less(0, buffer.count):
            yield Fault(
                at=call,
                message=f"{call.site.title} is given {quoted(call, buffer.role, 'an address')}, "
                f"which {_FLAWS[buffer.memory.flaw]}",
                help="pass the address of this rank's own copy of a symmetric object",
            )


@rule("out-of-bounds", SymmetricCall)
def objects_too_small(graph: EventGraph) -> Iterator[Fault]:
    for call, buffer in _uses(graph):
        if (overrun := _overrun(buffer)) and (block := buffer.memory.block):
            reach = overrun.describe(object_name(call, buffer))
            yield Fault(
                at=call,
                message=f"{call.site.title} reaches {reach}",
                related=(note(block.made_at, "it gets its size here"),) if block.made_at else (),
                help="lower the count or the offset, or enlarge the object on every rank",
                detail=reach,
            )


def _overrun(buffer: Buffer) -> Overrun | None:
    memory, layout = buffer.memory, buffer.datatype.layout
    if not (layout and memory.address and memory.block) or memory.expired or _is_private(buffer):
        return None
    if memory.block.size is None or buffer.count is None or not less(0, buffer.count):
        return None
    overrun = Overrun(*layout.reach(memory.address.offset - memory.block.start.offset, buffer.count), memory.block.size)
    return overrun if less(overrun.low, 0) or less(overrun.size, overrun.high) else None


@question(Check.BOUNDS, SymmetricCall)
def objects_of_unknown_reach(graph: EventGraph) -> Iterator[Doubt]:
    for call, buffer in _uses(graph):
        memory, layout, name = buffer.memory, buffer.datatype.layout, variable_name(call, buffer.role, "its object")
        if memory.flaw or memory.expired or _is_private(buffer) or _overrun(buffer):
            continue
        if not (memory.address and memory.block and memory.block.storage):
            yield Doubt(call, lacking(f"whether {name} is symmetric"))
        elif memory.block.size is None:
            if buffer.count != 1:  # whatever a pointer points to has room for one of its own type
                yield Doubt(call, lacking(f"the size of {name}"))
        elif not is_inside(
            layout, buffer.count, start := memory.address.offset - memory.block.start.offset, memory.block.size
        ):
            if not isinstance(buffer.count, int):
                yield Doubt(call, unknown(call, "target_count", buffer.count))
            else:
                yield Doubt(
                    call,
                    lacking(f"the place or size of {name}", memory.block.size if isinstance(start, int) else start),
                )


@rule("buffer-expired", SymmetricCall)
def objects_that_are_gone(graph: EventGraph) -> Iterator[Fault]:
    freed = [(call, call.freed) for call in graph.events(SymmetricCall) if call.freed]
    for call, buffer in (*_uses(graph), *freed):
        if (expiry := buffer.memory.expired) and not _is_private(buffer):
            yield Fault(
                at=call,
                message=f"{call.site.title} uses {object_name(call, buffer)}, which was freed",
                related=(note(expiry.site, "it was freed here"),),
                help="free it only once" if buffer is call.freed else "free it only after its last use on any rank",
            )


@rule("buffer-expired", Release)
def allocations_ended_wrongly(graph: EventGraph) -> Iterator[Fault]:
    releases = {
        (each.rank, each.block.start): each for each in graph.events(Release) if each.block.storage is Storage.SYMMETRIC
    }
    for release in releases.values():
        if not release.site.call and release.cause is Death.FREED and (made_at := release.block.made_at):
            yield Fault(
                at=release,
                message=f"the program frees memory from {made_at.title} by itself, though it belongs to the library",
                related=(note(made_at, "it is allocated here"),),
                help=f"call {made_at.spelling.call('Free_mem')} on every rank",
            )
    for access, block in of_allocated_memory(graph) if releases else ():
        end = releases.get((access.rank, block.start))
        if end and graph.position(end) < graph.position(access):
            del releases[access.rank, block.start]
            yield Fault(
                at=access,
                message=f"{quoted(access, 'access', 'memory')} is {'written' if access.is_store else 'read'} "
                "after it was freed",
                related=(note(end, "it is freed here"),),
                help=f"copy the data out before {call_at(end, access)}, or free it later",
            )
