"""Datatypes that an operation cannot use."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.arguments.operands import (
    SINGLE_ELEMENT,
    Operand,
    is_atomic,
    operands_of,
    typing_flaws,
)
from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import byte_range, mpi_constant
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.basic_types import TypeClass
from rmacheck.model.events import Operation, OperationKind
from rmacheck.model.footprint import repeated_bytes
from rmacheck.model.handles import HandleState
from rmacheck.model.location import Spelling

_COMPARABLE = (TypeClass.C_INTEGER, TypeClass.LOGICAL, TypeClass.BYTE)

# What is wrong with the handle, what happened at `changed_at`, and the repair.
_STATES = {
    HandleState.NULL: (
        "is the null datatype",
        "it is freed here",
        "pass a live datatype, and free it after its last use",
    ),
    HandleState.UNINITIALIZED: ("is never set", "", "create and commit the datatype before this call"),
    HandleState.UNCOMMITTED: ("is not committed", "it is created here", "call {commit} on it before this call"),
    HandleState.FREED: ("has been freed", "it is freed here", "free the datatype after its last use"),
}


@rule("datatype-not-supported", Operation)
def unusable_datatypes(graph: EventGraph) -> Iterator[Fault]:
    return typing_flaws(graph, lambda operation: map(_unusable, operands_of(operation)))


def _unusable(operand: Operand) -> Fault | None:
    return None if operand.count == 0 else _dead(operand) or _forbidden(operand) or _overlapping(operand)


def _dead(operand: Operand) -> Fault | None:
    operation, use = operand.operation, operand.datatype
    if use.state is HandleState.VALID:
        return None
    problem, history, repair = _STATES[use.state]
    commit = "Commit()" if operation.site.spelling is Spelling.MPI4PY else "MPI_Type_commit"
    return Fault(
        at=operation,
        message=f"{operation.site.title} uses {operand.type_name}, which {problem}",
        related=(note(use.changed_at, history),) if use.changed_at and history else (),
        help=repair.format(commit=commit),
    )


def _forbidden(operand: Operand) -> Fault | None:
    """What atomics do not take."""
    operation, layout = operand.operation, operand.layout
    if not (layout and layout.size and is_atomic(operation)):
        return None
    call, basics = operation.site.title, layout.basic_types
    if len(basics) > 1:
        mixed = " and ".join(mpi_constant(operation, basic.name) for basic in basics[:2])
        return Fault(
            at=operation,
            message=f"{call} needs a datatype of one basic type, but {operand.type_name} mixes {mixed}",
            help="make one call for each basic type, with a datatype that selects just those members",
        )
    if operation.kind in SINGLE_ELEMENT and not layout.name:
        return Fault(
            at=operation,
            message=f"{call} takes only predefined datatypes, but {operand.type_name} is derived",
            help=f"pass {mpi_constant(operation, basics[0].name)}, with one call for each element",
        )
    if operation.kind is OperationKind.COMPARE_AND_SWAP and basics[0].type_class.family not in _COMPARABLE:
        is_char = layout.name == "CHAR"
        substitute = mpi_constant(operation, f"INT{8 * min(layout.size, 8)}_T")
        return Fault(
            at=operation,
            is_warning=is_char,
            message=f"{call} takes only integer, logical and byte types, not {operand.type_name}",
            label="MPICH and Open MPI accept it" if is_char else "",
            help=f"keep the value in an integer, and pass {substitute}",
        )
    return None


def _overlapping(operand: Operand) -> Fault | None:
    layout = operand.layout
    is_derived = layout and not layout.name
    twice = repeated_bytes((operand.whole or layout).runs) if layout and is_derived and operand.is_written else None
    if not twice:
        return None
    return Fault(
        at=operand.operation,
        message=f"{operand.operation.site.title} writes {byte_range(twice[0], twice[-1])} of the {operand.role} "
        f"more than once: the entries of {operand.amount} overlap",
        help="choose block lengths, strides and an extent that name each byte once",
    )
