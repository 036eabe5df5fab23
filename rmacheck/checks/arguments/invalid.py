"""Argument values that a call does not take."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.arguments.misplaced import misplaced_window
from rmacheck.checks.arguments.operands import (
    Operand,
    buffers_of,
    checked_operations,
    exposures,
    operands_of,
    typing_flaws,
    with_unusable_buffers,
)
from rmacheck.checks.registry import Fault, rule
from rmacheck.checks.wording import quoted, text, variable_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Attach, Event, MissingArgument, NotifyInit, Operation, WindowCreate
from rmacheck.model.footprint import common_bytes_of
from rmacheck.model.handles import ANY_TAG
from rmacheck.model.location import Spelling
from rmacheck.model.memory import FIRST_PAGE_END, Memory, PointerFlaw
from rmacheck.model.numbers import Number, less

_LAST_TAG = 32767  # of a notification
_POINTER_FLAWS = {PointerFlaw.NULL: "a null pointer", PointerFlaw.UNINITIALIZED: "an uninitialized pointer"}


@rule("invalid-argument", Operation)
def operation_arguments(graph: EventGraph) -> Iterator[Fault]:
    yield from typing_flaws(graph, lambda operation: map(_negative_count, operands_of(operation)))
    for operation in with_unusable_buffers(graph):
        yield from filter(None, map(_missing_buffer, buffers_of(operation)))
    for operation in checked_operations(graph):
        if operation.result and (fault := _result_on_origin(operation)):
            yield fault


@rule("invalid-argument", WindowCreate)
def window_arguments(graph: EventGraph) -> Iterator[Fault]:
    for creation in graph.events(WindowCreate):
        call = creation.site.title
        if less(creation.disp_unit, 1):
            yield Fault(
                at=creation,
                message=f"the displacement unit of {call}, {_value(creation, 'disp_unit', creation.disp_unit)}, "
                "is not positive",
                help="pass the size of one element, or 1 to count bytes; a rank that exposes nothing needs one too",
            )
        if creation.baseptr_flaw and less(0, creation.size) is not False:
            yield Fault(
                at=creation,
                message=f"{call} stores the address of the memory through {quoted(creation, 'baseptr', 'baseptr')}, "
                f"which is {_POINTER_FLAWS[creation.baseptr_flaw]}",
                help="pass the address of your pointer, as in `&base`",
            )
        if creation.comm.is_inter:
            yield Fault(
                at=creation,
                message=f"{call} is given an intercommunicator, {quoted(creation, 'comm', 'which has two groups')}",
                help="join the two groups with MPI_Intercomm_merge, and create the window on the result",
            )


@rule("invalid-argument", WindowCreate, Attach)
def exposed_pointers(graph: EventGraph) -> Iterator[Fault]:
    for event in exposures(graph):
        if (flaw := _pointer_flaw(event.memory)) and less(0, event.size):
            yield Fault(
                at=event,
                message=f"{event.site.title} exposes memory at {quoted(event, 'base', 'its base')}, which is {flaw}",
                help="allocate the memory first, or pass the size 0 on a rank that exposes none",
            )


@rule("invalid-argument", Operation, NotifyInit)
def notification_tags(graph: EventGraph) -> Iterator[Fault]:
    tagged: list[Operation | NotifyInit] = [operation for operation in checked_operations(graph) if operation.notifies]
    tagged += [init for init in graph.events(NotifyInit) if init.tag != ANY_TAG]
    for event in tagged:
        if less(event.tag, 0) or less(_LAST_TAG, event.tag):
            tag = "MPI_ANY_TAG" if event.tag == ANY_TAG else _value(event, "tag", event.tag)
            yield Fault(
                at=event,
                message=f"the tag of {event.site.title}, {tag}, is out of range",
                help=f"use a tag from 0 to {_LAST_TAG}",
            )


@rule("invalid-argument", MissingArgument)
def missing_arguments(graph: EventGraph) -> Iterator[Fault]:
    for missing in graph.events(MissingArgument):
        yield (None if missing.role else misplaced_window(graph, missing)) or Fault(
            at=missing,
            is_local=True,
            message=f"{missing.site.title} is called without its {missing.role} argument"
            if missing.role
            else f"{missing.site.title} is called with one argument too few",
            help="add an integer variable as the last argument; only `use mpi_f08` makes it optional"
            if missing.role == "ierror"
            else f"pass {missing.role or 'each argument that the standard lists'}",
        )


def _value(event: Event, role: str, value: Number | None) -> str:
    """An argument as it is written, with its value if that says more."""
    given = text(event, role) or str(value)
    if given == str(value):
        return given
    return f"`{given}` = {value}" if isinstance(value, int) else f"`{given}`"


def _pointer_flaw(memory: Memory | None) -> str | None:
    return _POINTER_FLAWS.get(memory.flaw) if memory and memory.flaw else None


def _negative_count(operand: Operand) -> Fault | None:
    if not less(operand.count, 0):
        return None
    operation = operand.operation
    count = _value(operation, f"{operand.role}_count", operand.count)
    return Fault(
        at=operation,
        message=f"the {operand.role} count of {operation.site.title}, {count}, is negative",
        help="pass a count of 0 or more",
    )


def _missing_buffer(operand: Operand) -> Fault | None:
    flaw, layout = _pointer_flaw(operand.memory), operand.layout
    if not (flaw and operand.memory and layout and layout.size and less(0, operand.count)):
        return None
    # In C the null pointer is also MPI_BOTTOM, which goes with a type made of absolute addresses.
    if operand.memory.flaw is PointerFlaw.NULL and not 0 <= layout.true_bounds[0] < FIRST_PAGE_END:
        return None
    verb = "writes" if operand.is_written else "reads"
    return Fault(
        at=operand.operation,
        message=f"{operand.operation.site.title} {verb} {operand.amount} at {operand.buffer_name}, which is {flaw}",
        help=f"pass the address of memory that holds {operand.amount}",
    )


def _result_on_origin(operation: Operation) -> Fault | None:
    source, destination = operation.origin.memory.address, operation.result and operation.result.memory.address
    if not (source and destination and source.space == destination.space):
        return None
    sides = {operand.role: operand for operand in buffers_of(operation)}
    origin, result = sides.get("origin"), sides["result"]
    if origin is None:
        return None
    distance, sent, fetched = destination.offset - source.offset, origin.whole, result.whole
    if not (isinstance(distance, int) and sent and fetched):
        return None
    if not common_bytes_of(sent.runs, [run.shifted(distance) for run in fetched.runs]):
        return None
    is_python = operation.site.spelling is Spelling.MPI4PY
    return Fault(
        at=operation,
        message=f"{operation.site.title} fetches into {result.buffer_name}, "
        f"which overlaps {variable_name(operation, 'origin', 'the buffer')} that it sends",
        help=f"fetch into a separate {'array' if is_python else 'variable'}",
    )
