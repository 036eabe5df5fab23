"""Datatypes that are unlike the declared type of the memory that they describe."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from rmacheck.checks.arguments.bounds import overruns
from rmacheck.checks.arguments.mismatch import signature_fault
from rmacheck.checks.arguments.operands import Operand, operands_of, typings
from rmacheck.checks.registry import Fault, note, rule
from rmacheck.checks.wording import byte_count, mpi_constant, variable_name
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


@rule("datatype-mismatch", Operation)
def elements_out_of_line(graph: EventGraph) -> Iterator[Fault]:
    seen = set()
    for operation, typing in typings(graph).items():
        for role, element, start, creation in _declared_memory(graph, operation, guess=True):
            is_in_line = start == 0 and len(element.members) == 1
            if is_in_line or (key := (typing, role, start, operation.rank, operation.site.stack)) in seen:
                continue
            seen.add(key)
            operand = next((side for side in operands_of(operation) if side.role == role), None)
            split = _split_member(operand, element, start) if operand and not _clash(operand, element, start) else None
            if operand and split and not signature_fault(operation) and not any(overruns(graph, operation)):
                yield _out_of_line(operand, *split, creation)
                break


def _split_member(operand: Operand, element: Element, start: int) -> tuple[BasicType, Scalar, int] | None:
    """A basic type that begins inside a member like it, with the byte of that member at which it does."""
    members = [(member, Strided(member.offset, member.size * member.count)) for member in element.members]
    layout = operand.whole or operand.layout
    if not layout or not element.size or _is_untyped_storage(layout, members):
        return None
    for basic, run in layout.pieces:
        width = _component(basic)[1]
        for first in (run.start, *(run.start + stride for _, stride in run.repeats)) if _is_number(basic) else ():
            at = (start + first) % element.size
            for member, bytes_ in members:
                is_like = _is_number(member) and _component(member)[1] == width
                if is_like and bytes_.low - width < at < bytes_.high and (shift := (at - member.offset) % width):
                    return basic, member, shift
    return None


def _out_of_line(
    operand: Operand, basic: BasicType, member: Scalar, shift: int, creation: WindowCreate | None
) -> Fault:
    operation, name = operand.operation, mpi_constant(operand.operation, basic.name)
    memory = f"{variable_name(creation, 'base', 'the window')} at the target" if creation else operand.buffer_name
    repair = f"take the displacements and the extent of {operand.type_name} from the declared type, padding included"
    if creation and isinstance(creation.disp_unit, int) and operand.layout and operand.layout.name:
        repair = (
            f"a displacement counts units of {byte_count(creation.disp_unit)}: "
            f"create the window with the displacement unit {member.size}, or pass a multiple of {member.size} bytes"
        )
    return Fault(
        at=operation,
        is_warning=True,
        message=f"{operation.site.title} places {name} {byte_count(shift)} into an element of {memory}",
        label="the elements do not line up",
        related=(note(creation, "the window is made here"),) if creation else (),
        help=repair,
        spans_ranks=creation is not None,
    )


def _declared_memory(
    graph: EventGraph, operation: Operation, guess: bool = False
) -> Iterator[tuple[str, Element, int, WindowCreate | None]]:
    """The role of each side whose memory has a declared type, with the byte of an element at which it starts."""
    for role, buffer in (("origin", operation.origin), ("compare", operation.compare), ("result", operation.result)):
        if buffer and buffer.memory.element:
            yield role, buffer.memory.element, 0, None
    creation = graph.creation(operation.window, graph.target_rank(operation))
    element = creation.memory.element if creation and creation.memory else None
    layout = operation.target_type.layout
    if (
        guess
        and creation
        and not element
        and layout
        and layout.name
        and layout.size
        and creation.site.is_left_out("disp_unit")
    ):
        # Whoever leaves the unit at one byte, and then splits the elements of a predefined type, has counted those.
        basic = layout.basic_types[0]
        element = Element(layout.size, (Scalar(basic.name, basic.type_class, basic.size),))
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
    return _is_number(basic) and _is_number(member) and _component(basic) != _component(member)


def _is_number(scalar: BasicType | Scalar) -> bool:
    """Bytes and characters fit anything."""
    return scalar.type_class.family in _ARITHMETIC and scalar.size > 1


def _component(scalar: BasicType | Scalar) -> tuple[TypeClass, int]:
    """A complex number is laid out as two reals, and is often sent as such."""
    if scalar.type_class is TypeClass.COMPLEX:
        return TypeClass.FLOATING, scalar.size // 2
    return scalar.type_class.family, scalar.size


def _fault(operand: Operand, basic: BasicType, member: Scalar, creation: WindowCreate | None) -> Fault:
    operation = operand.operation
    memory = f"{variable_name(creation, 'base', 'the window')} at the target" if creation else operand.buffer_name
    repair = f"use the datatype for {member.name}, or declare the memory to match {operand.type_name}"
    if operation.site.is_fortran and member.name.upper() == basic.name and member.size > basic.size:
        repair = (
            f"the build makes a plain {member.name} {member.size} bytes wide, while MPI_{basic.name} "
            f"keeps its {basic.size}: use MPI_{basic.name}{member.size}"
        )
    return Fault(
        at=operation,
        is_warning=True,
        message=f"{operation.site.title} treats the {member.name} data of {memory} "
        f"as {mpi_constant(operation, basic.name)}",
        label=f"{member.name} has {member.size} bytes" if member.size != basic.size else "the bits are not converted",
        related=(note(creation, f"the window is made of {member.name} here"),) if creation else (),
        help=repair,
        spans_ranks=creation is not None,
    )
