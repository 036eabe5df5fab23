"""Operations of which it is not known whether they stay inside the window and their buffers."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.arguments.bounds import buffer_overrun, is_inside, is_misshapen, not_plainly_inside, window_overrun
from rmacheck.checks.arguments.operands import Operand, buffers_of, exposures, target_of
from rmacheck.checks.registry import Doubt, question
from rmacheck.checks.undecided.wording import lacking, unknown
from rmacheck.checks.wording import quoted
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Access, Attach, Event, Operation, View, WindowCreate
from rmacheck.model.findings import Check
from rmacheck.model.formulas import exceeds
from rmacheck.model.handles import Flavor
from rmacheck.model.location import Spelling
from rmacheck.model.memory import NO_SPACE, Address, Block
from rmacheck.model.numbers import Affine, Number, less, product

_WIDEST_NUMBER = 8  # bytes


@question(Check.BOUNDS, Operation)
def operations_of_unknown_reach(graph: EventGraph) -> Iterator[Doubt]:
    seen = set()
    for operation in not_plainly_inside(graph):
        key = operation.site.location, operation.site.written_at, operation.window.flavor is None
        if key not in seen and (reason := _missing(graph, operation)):
            seen.add(key)
            yield Doubt(operation, reason)


@question(Check.BOUNDS, WindowCreate, Attach)
def exposures_of_unknown_size(graph: EventGraph) -> Iterator[Doubt]:
    for call in exposures(graph):
        memory = call.memory
        if call.window.flavor in (Flavor.ALLOCATE, Flavor.SHARED) or memory is None or memory.flaw or call.size == 0:
            continue
        if memory.block is None:
            # mpi4py measures it, and whatever a pointer points to has room for one number.
            if call.site.spelling is not Spelling.MPI4PY and less(_WIDEST_NUMBER, call.size) is not False:
                yield Doubt(call, lacking("the size of its memory"))
        elif less(memory.room, call.size) is None:
            is_size_known = isinstance(call.size, int)
            yield Doubt(
                call,
                lacking("the size of its memory", memory.room) if is_size_known else unknown(call, "size", call.size),
            )


@question(Check.BOUNDS, Access, View)
def uses_of_memory_of_unknown_size(graph: EventGraph) -> Iterator[Doubt]:
    """One for each creation whose memory a load, a store or an array may overrun."""
    creations = {each.site: each for each in graph.events(WindowCreate)}
    for use, block, end in _ends(graph):
        if block.size is None or block.made_at is None or block.made_at not in creations:
            continue
        if less(block.size, end) is None and not exceeds(end, block.size):
            what = f"how far {quoted(use, 'access', 'an access')} reaches in its memory"
            yield Doubt(creations.pop(block.made_at), lacking(what, end - block.size))


def _ends(graph: EventGraph) -> Iterator[tuple[Event, Block, Number]]:
    for view in graph.events(View):
        if (block := view.memory.block) and view.memory.address:
            yield view, block, view.memory.address.offset - block.start.offset + view.size
    for access in graph.events(Access):
        if (block := access.block) and isinstance(block.size, Affine):
            yield access, block, access.address.offset - block.start.offset + access.size


def _missing(graph: EventGraph, operation: Operation) -> str | None:
    members, target = operation.window.members, operation.target
    if members is None or operation.target_count == 0:
        return None
    if not isinstance(target, int) and (less(target, 0), less(target, len(members))) != (False, True):
        return unknown(operation, "target", target)
    owner = graph.target_rank(operation)
    owners = () if operation.remote else (() if isinstance(target, int) else members) if owner is None else (owner,)
    reasons = (_past_window(target_of(operation), graph.creation(operation.window, each)) for each in owners)
    if (reason := next(filter(None, reasons), None)) and not window_overrun(graph, operation):
        return reason
    return next(filter(None, map(_past_buffer, buffers_of(operation))), None)


def _past_window(target: Operand, creation: WindowCreate | None) -> str | None:
    operation = target.operation
    displacement = operation.displacement
    if creation is None:
        return lacking("the target's part of the window")
    if isinstance(displacement, Address):
        return None  # asked with the attachments
    if is_misshapen(creation):
        return None  # which is a finding
    if displacement is not None and _fits(target, product(displacement, creation.disp_unit), creation.size):
        return None
    if not isinstance(displacement, int):
        return unknown(operation, "target_disp", displacement)
    if not isinstance(creation.disp_unit, int):
        return unknown(creation, "disp_unit", creation.disp_unit)
    if isinstance(creation.size, int) and not isinstance(operation.target, int):
        return _unknown_amount(target) or unknown(operation, "target", operation.target)  # some parts are too small
    return _unknown_amount(target) or lacking("the size of the window", creation.size)


def _past_buffer(buffer: Operand) -> str | None:
    memory, operation = buffer.memory, buffer.operation
    if memory is None or memory.flaw or memory.expired or (memory.address and memory.address.space == NO_SPACE):
        return None
    if operation.site.spelling is Spelling.MPI4PY and not operation.site.text(buffer.role).startswith(("[", "(")):
        return None  # mpi4py measures a buffer that comes without a count
    block, layout = memory.block, buffer.layout
    if block is None or block.size is None or memory.address is None:
        if buffer.count == 1 and layout and layout.name:
            return None  # whatever a pointer points to has room for one of its own type
        return lacking(f"the size of {buffer.buffer_name}")
    start = memory.address.offset - block.start.offset
    if _fits(buffer, start, block.size) or buffer_overrun(buffer):
        return None
    if not isinstance(start, int):
        return unknown(operation, buffer.role, start)
    if isinstance(block.size, int):  # so the datatype may hold the distances to other variables
        return _unknown_amount(buffer) or lacking(
            f"the memory that {buffer.type_name} names beyond {buffer.buffer_name}"
        )
    return _unknown_amount(buffer) or lacking(f"the size of {buffer.buffer_name}", block.size)


def _fits(operand: Operand, start: Number | None, size: Number | None) -> bool:
    if operand.count == 0 or (operand.datatype.layout and not (operand.layout and operand.layout.size)):
        return True  # it has no bytes, or its datatype or count is a finding
    return is_inside(operand.layout, operand.count, start, size)


def _unknown_amount(operand: Operand) -> str | None:
    if operand.datatype.layout is None:
        return unknown(operand.operation, f"{operand.role}_type")
    return (
        None if isinstance(operand.count, int) else unknown(operand.operation, f"{operand.role}_count", operand.count)
    )
