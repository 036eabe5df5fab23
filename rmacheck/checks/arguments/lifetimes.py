"""Memory that dies while an operation or a window still uses it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator

from rmacheck.checks.arguments.accesses import freed_memory
from rmacheck.checks.arguments.memory_in_use import MemoryInUse
from rmacheck.checks.arguments.operands import Exposure, Operand, buffers_of, exposures, with_unusable_buffers
from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import call_at, quoted, variable_name, window_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.milestones import Milestones
from rmacheck.model.events import (
    Attach,
    Detach,
    Escape,
    Event,
    Finalize,
    HandleLost,
    Operation,
    Release,
    RequestDone,
    Sync,
    WindowCreate,
    WindowEvent,
    WindowFree,
)
from rmacheck.model.handles import Flavor
from rmacheck.model.memory import Death, Memory, PointerFlaw, Storage
from rmacheck.model.numbers import equal

_LIBRARY_FLAVORS = (Flavor.ALLOCATE, Flavor.SHARED)

# How it dies, how it has died, and how to keep it alive `{until}` some point.
_DEATHS = {
    Death.FREED: ("is freed", "was freed", "keep it allocated until after {until}"),
    Death.REALLOCATED: ("is reallocated", "was reallocated", "size it beforehand, and resize it only after {until}"),
    Death.OUT_OF_SCOPE: ("goes out of scope", "went out of scope", "declare it in a scope that also holds {until}"),
    Death.COLLECTED: ("is garbage-collected", "was garbage-collected", "keep it in a variable until after {until}"),
    Death.TEMPORARY: (
        "is a temporary copy, which is gone",
        "was a temporary copy",
        "copy the data to a contiguous variable that lives until after {until}, and pass that",
    ),
    Death.WINDOW_FREED: (
        "is freed with the window that allocated it",
        "was freed with the window that allocated it",
        "free that window only after {until}",
    ),
}


@rule("buffer-expired", Release)
def memory_released_in_use(graph: EventGraph) -> Iterator[Fault]:
    """One fault for each place that releases: the window that exposes the memory, or else the first operation."""
    releases, tick = Milestones(graph.timeline, graph.events(Release)), graph.timeline.tick
    by_rank: dict[int, MemoryInUse] = defaultdict(MemoryInUse)
    reported: set[Hashable] = set()
    calls = Operation, WindowCreate, Attach, Detach, WindowFree, Escape, HandleLost, Finalize
    for event in graph.events(Release, *calls):
        in_use = by_rank[event.rank]
        if isinstance(event, Operation):
            release = releases.after(event)
            if release and not ((end := graph.origin_completion(event)) and tick[end] < tick[release]):
                in_use.follow(event)
        elif not isinstance(event, Release):
            in_use.follow(event)
        elif not reported or (event.rank, event.site, event.block.made_at) not in reported:
            faults = [_released_while_exposed(graph, it, event) for it in in_use.take_exposures(event.block)]
            faults += [_released_in_flight(graph, it, event) for it in in_use.buffers.take(event.block)]
            if any(faults):
                reported.add((event.rank, event.site, event.block.made_at))
                yield min(filter(None, faults), key=lambda fault: fault.is_warning)


@rule("buffer-expired", Operation, WindowCreate, Attach)
def dead_memory_passed(graph: EventGraph) -> Iterator[Fault]:
    for operation in with_unusable_buffers(graph):
        for buffer in buffers_of(operation):
            if buffer.count != 0 and (fault := _unusable(operation, buffer.role, buffer.memory)):
                yield fault
    for exposure in exposures(graph):
        if exposure.size != 0 and (fault := _unusable(exposure, "base", exposure.memory)):
            yield fault


@rule("buffer-expired", WindowFree)
def window_memory_freed_again(graph: EventGraph) -> Iterator[Fault]:
    for release in graph.events(Release):
        is_by_program = release.cause is Death.FREED and release.block.storage is Storage.WINDOW
        free = freed_memory(graph).get((release.rank, release.block.start)) if is_by_program else None
        if free and graph.position(free) < graph.position(release):
            yield _freed_by_program(release, free, "the library has freed it here")


def _freed_by_program(release: Release, call: WindowEvent, what_the_call_does: str) -> Fault:
    return Fault(
        at=release,
        message=f"the program frees the memory of {window_name(call)}, which belongs to the library",
        related=(note(call, what_the_call_does),),
        help="remove this call: freeing the window frees its memory",
    )


def _name(event: Event, role: str, memory: Memory | None) -> str:
    declared = f"`{memory.block.name}`" if memory and memory.block and memory.block.name else None
    return declared or variable_name(event, role, "the memory" if role == "base" else f"the {role} buffer")


def _unusable(event: WindowEvent, role: str, memory: Memory | None) -> Fault | None:
    if memory and memory.expired:
        _, died, repair = _DEATHS[memory.expired.cause]
        return Fault(
            at=event,
            message=f"{event.site.title} uses {_name(event, role, memory)}, which {died}",
            related=(note(memory.expired.site, f"it {died} here"),),
            help=repair.format(until="its last use in RMA"),
        )
    if memory and memory.flaw is PointerFlaw.STRIDED:
        is_operation = isinstance(event, Operation)
        outcome = "Open MPI 4.1 passes a copy that dies on return" if is_operation else "window memory has no stride"
        return Fault(
            at=event,
            is_warning=is_operation,
            message=f"{event.site.title} is given {quoted(event, role, 'an array')}, which is not contiguous: "
            + outcome,
            help="pass a contiguous array" + (", or its first element with a vector datatype" if is_operation else ""),
        )
    return None


def _released_in_flight(graph: EventGraph, buffer: Operand, release: Release) -> Fault | None:
    operation = buffer.operation
    completion = graph.origin_completion(operation)
    if completion and graph.position(completion) < graph.position(release):
        return None
    dies, _, repair = _DEATHS[release.cause]
    notes = [] if release.site.location == operation.site.location else [note(release, f"it {dies} here")]
    until = "the call that completes the operation"
    if isinstance(completion, Sync | RequestDone):
        notes.append(note(completion, "the operation is complete only here"))
        until = call_at(completion, operation)
    use = "writing to" if buffer.is_written else "reading"
    return Fault(
        at=operation,
        message=f"{_name(operation, buffer.role, buffer.memory)} {dies} "
        f"while {operation.site.title} may still be {use} it",
        related=tuple(notes),
        help=repair.format(until=until),
    )


def _released_while_exposed(graph: EventGraph, exposure: Exposure, release: Release) -> Fault | None:
    if exposure.window.flavor in _LIBRARY_FLAVORS:
        is_by_program = release.cause in (Death.FREED, Death.REALLOCATED)
        return _freed_by_program(release, exposure, "the library allocates it here") if is_by_program else None
    end, later_use = _rest_of_exposure(graph, exposure, release)
    if isinstance(end, Finalize | HandleLost) and not later_use:
        return None  # the window is never freed, which is `window-leak`
    dies, _, repair = _DEATHS[release.cause]
    notes = [] if release.site.location == exposure.site.location else [note(release, f"it {dies} here")]
    if later_use:
        notes.append(note(later_use, "the window is still in use here"))
    until = "the call that detaches it" if isinstance(exposure, Attach) else "the call that frees the window"
    if isinstance(end, Detach | WindowFree):
        notes.append(note(end, "the window lets go of it only here"))
        until = call_at(end, exposure)
    return Fault(
        at=exposure,
        is_warning=later_use is None and release.cause is not Death.TEMPORARY,
        message=f"{_name(exposure, 'base', exposure.memory)} {dies} while {window_name(exposure)} still exposes it",
        related=tuple(notes),
        help=repair.format(until=until),
    )


def _rest_of_exposure(graph: EventGraph, exposure: Exposure, release: Release) -> tuple[Event | None, Event | None]:
    """The event after a release that may end the exposure, and the first use of the window before that."""
    events = graph.run.streams[exposure.rank].events
    later_use = None
    for position in range(graph.position(release) + 1, len(events)):
        event = events[position]
        if isinstance(event, Finalize):
            return event, later_use
        if not isinstance(event, WindowEvent) or event.window.id != exposure.window.id:
            continue
        if isinstance(event, WindowFree | Escape | HandleLost) or _may_detach(event, exposure):
            return event, later_use
        if later_use is None and isinstance(event, Operation | Sync):
            later_use = event
    return None, later_use


def _may_detach(event: Event, exposure: Exposure) -> bool:
    if not (isinstance(event, Detach) and isinstance(exposure, Attach)):
        return False
    detached, attached = event.memory.address, exposure.memory.address
    if detached is None or attached is None or detached.space < 0 or attached.space < 0:
        return True
    return detached.space == attached.space and equal(detached.offset, attached.offset) is not False
