"""Datatypes that are unlike the declared type of the memory that they describe."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from rmacheck.checks.arguments.bounds import overruns
from rmacheck.checks.arguments.mismatch import signature_fault
from rmacheck.checks.arguments.operands import Operand, operands_of, typings
from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import mpi_constant, variable_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.basic_types import BasicType, TypeClass
from rmacheck.model.datatypes import Datatype
from rmacheck.model.events import Operation, WindowCreate
from rmacheck.model.footprint import Strided, common_bytes, repeated_bytes
from rmacheck.model.memory import Element, Scalar
from rmacheck.model.numbers import product

_ARITHMETIC = (TypeClass.C_INTEGER, TypeClass.FLOATING, TypeClass.COMPLEX, TypeClass.LOGICAL)


@rule("datatype-mismatch", Operation)
def unlike_declared_types(graph: EventGraph) -> Iterator[Fault]:
    """Silent where the wrong type already shows as a mismatch between the sides, or as an overrun."""
    clashes: dict[Hashable, tuple[BasicType, Scalar] | None] = {}
    seen = set()
    for operation, typing in typings(graph).items():
        for role, element, start, creation in _declared_memory(graph, operation):
            form = typing, role, id(element), start
            if form not in clashes:
                sides = (side for side in operands_of(operation) if side.role == role)
                clashes[form] = next((_clash(side, element, start) for side in sides), None)
            if (clash := clashes[form]) and (key := (form, operation.rank, operation.site.stack)) not in seen:
                seen.add(key)
                if not signature_fault(operation) and not any(overruns(graph, operation)):
                    yield _fault(next(side for side in operands_of(operation) if side.role == role), *clash, creation)


def _declared_memory(
    graph: EventGraph, operation: Operation
) -> Iterator[tuple[str, Element, int, WindowCreate | None]]:
    """The role of each side whose memory has a declared type, with the byte of an element at which it starts."""
    for role, buffer in (("origin", operation.origin), ("compare", operation.compare), ("result", operation.result)):
        if buffer and buffer.memory.element:
            yield role, buffer.memory.element, 0, None
    creation = graph.creation(operation.window, graph.target_rank(operation))
    element = creation.memory.element if creation and creation.memory else None
    if creation and element and element.size and isinstance(operation.displacement, int):
        start = product(operation.displacement, creation.disp_unit)
        if isinstance(start, int):
            yield "target", element, start % element.size, creation


def _clash(operand: Operand, element: Element, start: int) -> tuple[BasicType, Scalar] | None:
    """A basic type that lies on a member unlike it."""
    basics = operand.layout.basic_types if operand.layout else ()
    if not any(_are_unlike(basic, member) for basic in basics for member in element.members):
        return None
    layout = operand.whole or operand.layout
    members = [(member, Strided(member.offset, member.size * member.count)) for member in element.members]
    if not layout or not element.size or _is_untyped_storage(layout, members):
        return None
    low, high = layout.true_bounds
    first, last = (start + low) // element.size, (start + high) // element.size
    for member, run in members:
        in_every_element = run.repeated(last - first + 1, element.size).shifted(first * element.size - start)
        for basic, covered in layout.pieces:
            if _are_unlike(basic, member) and common_bytes(covered, in_every_element):
                return basic, member
    return None


def _is_untyped_storage(layout: Datatype, members: list[tuple[Scalar, Strided]]) -> bool:
    """A union has no one type, and a struct type may start at its first member or lie in a plain array."""
    return (len(members) == 1 and len(layout.basic_types) > 1) or bool(repeated_bytes(run for _, run in members))


def _are_unlike(basic: BasicType, member: Scalar) -> bool:
    both = (basic, member)
    if any(it.type_class.family not in _ARITHMETIC or it.size == 1 for it in both):
        return False
    return _component(basic) != _component(member)


def _component(scalar: BasicType | Scalar) -> tuple[TypeClass, int]:
    """A complex number is laid out as two reals, and is often sent as such."""
    if scalar.type_class is TypeClass.COMPLEX:
        return TypeClass.FLOATING, scalar.size // 2
    return scalar.type_class.family, scalar.size


def _fault(operand: Operand, basic: BasicType, member: Scalar, creation: WindowCreate | None) -> Fault:
    operation = operand.operation
    memory = f"{variable_name(creation, 'base', 'the window')} at the target" if creation else operand.buffer_name
    return Fault(
        at=operation,
        is_warning=True,
        message=f"{operation.site.title} treats the {member.name} data of {memory} "
        f"as {mpi_constant(operation, basic.name)}",
        label=f"{member.name} has {member.size} bytes" if member.size != basic.size else "the bits are not converted",
        related=(note(creation, f"the window is made of {member.name} here"),) if creation else (),
        help=f"use the datatype for {member.name}, or declare the memory to match {operand.type_name}",
        spans_ranks=creation is not None,
    )
