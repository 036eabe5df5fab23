"""The memory of dynamic windows."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from rmacheck.checks.arguments.operands import checked_operations
from rmacheck.checks.registry import Doubt, Fault, note, question, rule, shared
from rmacheck.checks.undecided.wording import lacking, unknown
from rmacheck.checks.wording import call_at, call_name, quoted, variable_name, window_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.graph.places import Place, place_of, runs_at
from rmacheck.graph.spatial import RangeIndex
from rmacheck.model.events import Attach, Detach, Escape, Gap, Operation, WindowCreate
from rmacheck.model.findings import Check
from rmacheck.model.footprint import Strided, common_bytes_of
from rmacheck.model.handles import Flavor
from rmacheck.model.memory import NO_SPACE, Address
from rmacheck.model.numbers import bounds

_UNBOUNDED = 1 << 62


@dataclass(eq=False, slots=True)
class _Region:
    attach: Attach
    detach: Detach | None = None


class _Attachments:
    """What one rank attaches to one window in the course of a run."""

    def __init__(self, is_complete: bool) -> None:
        self.is_complete = is_complete  # nothing is attached but what was seen
        self.has_unknown_size = False
        self.faults: list[Fault] = []
        self.spans: dict[Hashable, RangeIndex[tuple[int, int]]] = defaultdict(RangeIndex)  # by space
        self.regions: dict[tuple[Hashable, int, int], list[_Region]] = defaultdict(list)  # those of one span, in order
        self.spaces: dict[int, set[Hashable]] = defaultdict(set)  # the symbolic offsets at which an object is attached
        self._live: dict[Address, _Region] = {}
        self._certain: dict[Hashable, RangeIndex[Attach]] = defaultdict(RangeIndex)  # the live bytes

    def attach(self, call: Attach) -> None:
        address = call.memory.address
        if address is None or address.space < NO_SPACE or (address.space == NO_SPACE and address.offset != 0):
            self.is_complete = False
        if address is None:
            return
        space, low, high = _certain_span(call, address)
        if other := next(self._certain[space].overlapping(low, high), None):
            self.faults.append(_overlap(call, other))
            self.is_complete = False
            return
        self._certain[space].add(call, low, high)
        high = low + call.size if isinstance(call.size, int) else _UNBOUNDED
        self.has_unknown_size |= high == _UNBOUNDED
        self._live[address] = region = _Region(call)
        self.spaces[address.space].add(space)
        self.spans[space].add((low, high), low, high)
        self.regions[space, low, high].append(region)

    def detach(self, call: Detach) -> None:
        address = call.memory.address
        if address and (region := self._live.pop(address, None)):
            region.detach = call
            space, low, high = _certain_span(region.attach, address)
            self._certain[space].remove(region.attach, low, high)
            return
        if address and self.is_complete and self.can_place(address):
            self.faults.append(self._stray_detach(call, address))
        self.forget()

    def forget(self) -> None:
        self.is_complete = False
        self._live.clear()
        self._certain.clear()

    def can_place(self, address: Address) -> bool:
        """Whether an address can be compared with everything that was attached."""
        if address.space < NO_SPACE or (address.space == NO_SPACE and not isinstance(address.offset, int)):
            return False
        return self.spaces[address.space] <= {place_of(address).space}

    def _stray_detach(self, call: Detach, address: Address) -> Fault:
        past = (regions[-1] for regions in self.regions.values() if regions[-1].attach.memory.address == address)
        earlier = next((region.detach for region in past), None)
        live = [region.attach for region in self._live.values()]
        live.sort(key=lambda attach: attach.memory.address is not None and attach.memory.address.space == address.space)
        if earlier:
            related = [note(earlier, "it is detached here already")]
            repair = "detach the memory only once"
        elif live:
            related = [note(live[-1], f"{variable_name(live[-1], 'base', 'other memory')} is attached here")]
            repair = f"pass the very base that {call_at(live[-1], call)} was given"
        else:
            related, repair = [], f"call {call_name(call, 'Win_attach')} first, or remove the call"
        return Fault(
            at=call,
            message=f"{call.site.title} is given {quoted(call, 'base', 'an address')}, "
            f"which is not the base of memory attached to {window_name(call)}",
            label="nothing is attached at this address",
            related=tuple(related),
            help=repair,
        )


def _certain_span(call: Attach, address: Address) -> tuple[Hashable, int, int]:
    space, low = place_of(address)
    return space, low, low + (0 if call.size is None else int(max(bounds(call.size)[0], 0)))


def _overlap(call: Attach, other: Attach) -> Fault:
    return Fault(
        at=call,
        message=f"{variable_name(call, 'base', 'this memory')} overlaps memory already attached to {window_name(call)}",
        label="attached again here",
        related=(note(other, "the overlapping memory is attached here"),),
        help=f"call {call_name(call, 'Win_detach')} on the earlier region first, or attach only the bytes beyond it",
    )


@shared
def _attachments(graph: EventGraph) -> dict[tuple[int, int], _Attachments]:
    """By window and rank."""
    attachments: dict[tuple[int, int], _Attachments] = {}
    for event in graph.events(Attach, Detach, Escape, Gap):
        if isinstance(event, Gap):
            windows = list(event.windows) if event.calls & {"Win_attach", "Win_detach"} else []
        else:
            assert isinstance(event, Attach | Detach | Escape)
            windows = [] if graph.is_stale(event) else [event.window]
        for window in (window for window in windows if window.flavor in (Flavor.DYNAMIC, None)):
            if (window.id, event.rank) not in attachments:
                attachments[window.id, event.rank] = _Attachments(window.flavor is not None)
            own = attachments[window.id, event.rank]
            if isinstance(event, Attach):
                own.attach(event)
            elif isinstance(event, Detach):
                own.detach(event)
            else:
                own.forget()
    return attachments


@rule("unattached-memory", WindowCreate, Attach, Detach)
def memory_not_attached(graph: EventGraph) -> Iterator[Fault]:
    attachments = _attachments(graph)
    for own in attachments.values():
        yield from own.faults
    for operation in graph.events(Operation):
        if isinstance(operation.displacement, Address) and (at_target := _at_target(graph, operation, attachments)):
            yield from _unattached_access(graph, operation, place_of(operation.displacement), at_target)


@question(Check.BOUNDS, Operation)
def addresses_that_cannot_be_placed(graph: EventGraph) -> Iterator[Doubt]:
    operations = [
        each for each in checked_operations(graph) if isinstance(each.displacement, Address) and not each.remote
    ]
    for operation in operations:
        at_target = _at_target(graph, operation, _attachments(graph))
        if at_target is None or at_target.has_unknown_size:
            yield Doubt(
                operation, lacking("the memory that the target has attached at that address", operation.displacement)
            )
        elif not isinstance(operation.target_count, int):
            yield Doubt(operation, unknown(operation, "target_count", operation.target_count))


def _at_target(
    graph: EventGraph, operation: Operation, known: dict[tuple[int, int], _Attachments]
) -> _Attachments | None:
    """None unless all is known that the target may have attached at the operation's address."""
    address, target = operation.displacement, graph.target_rank(operation)
    if not isinstance(address, Address) or target is None or not graph.creation(operation.window, target):
        return None
    own, end = (
        known.get((operation.window.id, target)) or _Attachments(is_complete=True),
        graph.timeline.open_end(target),
    )
    return own if own.is_complete and own.can_place(address) and not (end and graph.may_admit(end, operation)) else None


def _unattached_access(graph: EventGraph, operation: Operation, place: Place, own: _Attachments) -> Iterator[Fault]:
    runs = runs_at(place, operation.target_count, operation.target_type)
    if not runs or graph.is_stale(operation):
        return
    low, high = min(run.low for run in runs), max(run.high for run in runs)
    holes: list[Strided] = []
    untimely: _Region | None = None
    for span in sorted(own.spans[place.space].overlapping(low, high)):
        regions = own.regions[place.space, *span]
        count = bisect_left(regions, True, key=lambda region: not graph.may_admit(region.attach, operation))
        if any(_outlasts(graph, region, operation) for region in regions[max(count - 1, 0) : count]):
            holes += [Strided(low, span[0] - low)] if span[0] > low else []
            low = max(low, span[1])
        else:
            untimely = regions[max(count - 1, 0)]
    holes += [Strided(low, high - low)] if high > low else []
    if missing := common_bytes_of(runs, holes):
        yield _access_fault(graph, operation, untimely, missing.start - place.offset)


def _outlasts(graph: EventGraph, region: _Region, operation: Operation) -> bool:
    ends, detach = graph.target_ends(operation), region.detach
    return detach is None or not ends or any(graph.happens_before(end, detach) for end in ends)


def _access_fault(graph: EventGraph, operation: Operation, region: _Region | None, offset: int) -> Fault:
    target, window = graph.target_rank(operation), window_name(operation)
    assert target is not None
    if region is None:
        where = f"from byte {offset} of its data on, memory" if offset else "an address"
        problem = f"{where} that rank {target} has not attached to {window}"
        related = []
        repair = (
            f"have rank {target} attach all of that memory, and send its address from "
            f"{call_name(operation, 'Get_address')} to use as the displacement"
        )
    elif region.detach and graph.may_admit(region.attach, operation):
        problem = f"memory that rank {target} may have detached from {window} before the operation completes"
        related = [note(region.detach, f"rank {target} detaches it here")]
        repair = f"complete the operation, then synchronize, before {call_at(region.detach, operation)}"
    else:
        problem = f"memory that rank {target} may not have attached to {window} yet"
        related = [note(region.attach, f"rank {target} attaches it here")]
        repair = (
            f"have rank {target} send the address, or enter a barrier, only after {call_at(region.attach, operation)}"
        )
    return Fault(
        at=operation,
        message=f"{operation.site.title} reaches {problem}",
        label=f"rank {operation.rank} accesses it here",
        related=tuple(related),
        help=repair,
        other_ranks=(target,),
    )
