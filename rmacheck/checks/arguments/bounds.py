"""Operations that reach past the target's window or their own buffers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rmacheck.checks.arguments.indirection import pointer_for_data
from rmacheck.checks.arguments.mismatch import signature_fault
from rmacheck.checks.arguments.operands import Operand, buffers_of, checked_operations, target_of
from rmacheck.checks.registry import Fault, note, rule, shared
from rmacheck.checks.wording import WIDEN_FIRST, byte_count, is_literal, window_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.datatypes import Datatype
from rmacheck.model.events import Operation, WindowCreate
from rmacheck.model.formulas import exceeds, ratio
from rmacheck.model.memory import Address
from rmacheck.model.numbers import Number, less, product

_WRAP = 1 << 32


class Overrun(NamedTuple):
    """The bytes from `low` to before `high`, of which some are not among the `size` that there are."""

    low: Number
    high: Number
    size: Number

    def describe(self, memory: str) -> str:
        if isinstance(self.low, int) and isinstance(self.high, int) and isinstance(self.size, int):
            return f"bytes {self.low} to {self.high - 1} of {memory}, which has {byte_count(self.size)}"
        if (times := round(ratio(self.high, self.size) or 1, 1)) > 1 and not less(self.low, 0):
            return f"{times:g} times the size of {memory}"
        excess, side = (-self.low, "before the start") if less(self.low, 0) else (self.high - self.size, "past the end")
        return f"{byte_count(excess)} {side} of {memory}" if isinstance(excess, int) else f"{side} of {memory}"


@rule("out-of-bounds", Operation)
def operations_out_of_bounds(graph: EventGraph) -> Iterator[Fault]:
    """Where the sides disagree, one of them is misdescribed, and that is the fault."""
    for operation in not_plainly_inside(graph):
        if fault := next(overruns(graph, operation), None):
            mismatch = signature_fault(operation)
            if mismatch is None or mismatch.is_warning:
                yield fault


@shared
def not_plainly_inside(graph: EventGraph) -> list[Operation]:
    """The operations that take more than a look at a few known numbers."""
    return [operation for operation in checked_operations(graph) if not _is_plainly_inside(graph, operation)]


def _is_plainly_inside(graph: EventGraph, operation: Operation) -> bool:
    creation, displacement = graph.creation(operation.window, graph.target_rank(operation)), operation.displacement
    if not (creation and isinstance(displacement, int) and isinstance(creation.disp_unit, int)):
        return False
    for buffer in (operation.origin, operation.result, operation.compare):
        if buffer:
            address, block = buffer.memory.address, buffer.memory.block
            if not (address and block) or buffer.memory.pointee:
                return False
            if not is_inside(buffer.datatype.layout, buffer.count, address.offset - block.start.offset, block.size):
                return False
    start = displacement * creation.disp_unit
    return is_inside(operation.target_type.layout, operation.target_count, start, creation.size)


def is_inside(layout: Datatype | None, count: Number | None, start: Number | None, size: Number | None) -> bool:
    """Whether the items at `start` are certainly among the first `size` bytes."""
    if layout is None or count is None or start is None:
        return False
    low, high = layout.reach(start, count)
    return less(low, 0) is False and less(size, high) is False


def overruns(graph: EventGraph, operation: Operation) -> Iterator[Fault]:
    yield from filter(None, map(buffer_overrun, buffers_of(operation)))
    if fault := window_overrun(graph, operation):
        yield fault


def window_overrun(graph: EventGraph, operation: Operation) -> Fault | None:
    """A target that is not known is one of the members, so the fault is certain if it holds for each."""
    owner = graph.target_rank(operation)
    is_any_member = owner is None and not isinstance(operation.target, int)
    owners = operation.window.members if is_any_member else None if owner is None else (owner,)
    first = None
    for rank in owners or ():
        fault = _past_window(target_of(operation), graph.creation(operation.window, rank), is_any_member)
        if fault is None:
            return None
        first = first or fault
    return first


def _overrun(operand: Operand, start: Number | None, size: Number | None) -> Overrun | None:
    layout, count = operand.layout, operand.count
    if not (layout and layout.size) or count is None or count == 0 or start is None or size is None:
        return None
    overrun = Overrun(*layout.reach(start, count), size)
    if less(0, count):
        return overrun if less(overrun.low, 0) or exceeds(overrun.high, size) else None
    # The count may be zero. What still counts is an overrun whatever it is.
    excess = overrun.high - size
    is_certain = excess > 0 if isinstance(excess, int) else less(0, excess) is None and exceeds(overrun.high, size)
    return overrun if is_certain else None


def buffer_overrun(buffer: Operand) -> Fault | None:
    memory, layout = buffer.memory, buffer.layout
    if not (layout and memory and memory.address and memory.block) or memory.flaw or memory.expired:
        return None
    size, verb = product(buffer.count, layout.size), "overwrites" if buffer.is_written else "sends"
    if not layout.may_span_objects and (fault := pointer_for_data(buffer.operation, buffer.role, memory, size, verb)):
        return fault
    block = memory.block
    start = memory.address.offset - block.start.offset
    overrun = _overrun(buffer, start, block.size)
    if overrun is None or _may_name_other_objects(layout, start, overrun.size):
        return None
    name = f"`{block.name}`" if block.name else buffer.buffer_name
    return Fault(
        at=buffer.operation,
        message=f"{_action(buffer)} {overrun.describe(name)}",
        label=f"the {buffer.role} is {buffer.amount}",
        related=(note(block.made_at, f"{name} gets its size here"),) if block.made_at else (),
        help=_datatype_repair(buffer) or _repair(buffer, overrun, name, "the start of the buffer"),
        detail=f"{block.made_at and block.made_at.location} {overrun.describe(name)}",
    )


def _may_name_other_objects(layout: Datatype, start: Number, size: Number) -> bool:
    return layout.may_span_objects and any(
        less(start + run.high, 1) or less(size - 1, start + run.low) for run in layout.runs[1:]
    )


def is_misshapen(creation: WindowCreate) -> bool:
    return bool(creation.overflowed_at or less(creation.size, 0) or less(creation.disp_unit, 1))


def _past_window(target: Operand, creation: WindowCreate | None, is_any_member: bool) -> Fault | None:
    operation = target.operation
    if creation is None or creation.memory is None or isinstance(operation.displacement, Address):
        return None
    if is_misshapen(creation):
        return None  # the window is at fault
    overrun = _overrun(target, product(operation.displacement, creation.disp_unit), creation.size)
    if overrun is None:
        return None
    name = f"{window_name(operation)} on {'any rank' if is_any_member else f'rank {creation.rank}'}"
    exposed = byte_count(overrun.size) if isinstance(overrun.size, int) else "its memory"
    unit = f" in units of {creation.disp_unit}" if isinstance(creation.disp_unit, int) else ""
    at = f" at displacement {operation.displacement}" if isinstance(operation.displacement, int) else ""
    has_wrapped = _has_wrapped(target, creation)
    repair = _unit_repair(target, creation) or _repair(target, overrun, "the window", "the displacement")
    return Fault(
        at=operation,
        message=f"{_action(target)} {overrun.describe(name)}"
        + ": the displacement has overflowed a 4-byte integer" * has_wrapped,
        label=f"the target is {target.amount}{at}",
        related=(note(creation, f"rank {creation.rank} exposes {exposed}{unit}"),),
        help=WIDEN_FIRST if has_wrapped else repair,
        spans_ranks=creation.rank != operation.rank,
        is_local=is_literal(operation, "target_disp", "target_count"),
        detail=overrun.describe(""),
    )


def _has_wrapped(target: Operand, creation: WindowCreate) -> bool:
    """Whether a negative displacement is what 32 bits keep of one that fits."""
    displacement = target.operation.displacement
    if not isinstance(displacement, int) or not -_WRAP // 2 <= displacement < 0:
        return False
    return is_inside(target.layout, target.count, product(displacement + _WRAP, creation.disp_unit), creation.size)


def _action(operand: Operand) -> str:
    return f"{operand.operation.site.title} {'writes' if operand.is_written else 'reads'}"


def _repair(operand: Operand, overrun: Overrun, memory: str, position: str) -> str:
    if less(overrun.low, 0):
        return f"raise {position}, so that the data begins inside {memory}"
    needed = f"at least {overrun.high} bytes" if isinstance(overrun.high, int) else "more room"
    return f"lower the {operand.role} count or {position}, or give {memory} {needed}"


def _datatype_repair(buffer: Operand) -> str | None:
    """For a datatype that is wider than the declared elements."""
    element, layout = buffer.memory and buffer.memory.element, buffer.layout
    if not (element and len(element.members) == 1 and layout and layout.name and 1 < element.size < layout.size):
        return None
    return (
        f"use the datatype for {element.members[0].name}: it has {element.size} bytes, and {buffer.type_name} has more"
    )


def _unit_repair(target: Operand, creation: WindowCreate) -> str | None:
    """For a displacement that would fit if it counted bytes."""
    displacement, unit = target.operation.displacement, creation.disp_unit
    if not (isinstance(displacement, int) and isinstance(unit, int)) or displacement % unit:
        return None
    last = creation.size // unit if isinstance(creation.size, int) else displacement
    # One just past the end is an off-by-one, not a confusion of units.
    if displacement <= last + 1 or _overrun(target, displacement, creation.size):
        return None
    return f"a displacement counts units of {unit} bytes: if {displacement} means bytes, divide it by {unit}"
