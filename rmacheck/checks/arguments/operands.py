"""What calls are given, in one form for all rules: the sides of an operation, and the memory of a window."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from rmacheck.checks.wording import mpi_constant, quoted, variable_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.datatypes import Datatype, contiguous
from rmacheck.model.events import Attach, Operation, OperationKind, WindowCreate
from rmacheck.model.handles import PROC_NULL, HandleState, Op, TypeUse
from rmacheck.model.memory import Buffer, Memory
from rmacheck.model.numbers import Number, less

Exposure: TypeAlias = WindowCreate | Attach

_FETCHING = (OperationKind.GET_ACCUMULATE, OperationKind.FETCH_AND_OP)
SINGLE_ELEMENT = (OperationKind.FETCH_AND_OP, OperationKind.COMPARE_AND_SWAP)


@dataclass(slots=True)
class Operand:
    operation: Operation
    role: str  # `origin`, `result`, `compare` or `target`
    count: Number | None
    datatype: TypeUse
    memory: Memory | None  # None for the target
    is_written: bool

    @property
    def layout(self) -> Datatype | None:
        """One item's type map; None also where the datatype or the count is at fault itself."""
        is_sound = self.datatype.state is HandleState.VALID and not less(self.count, 0)
        return self.datatype.layout if is_sound else None

    @property
    def whole(self) -> Datatype | None:
        """The type map of all items, if the count is known."""
        layout = self.layout
        return contiguous(self.count, layout) if layout and isinstance(self.count, int) else None

    @property
    def type_name(self) -> str:
        layout = self.datatype.layout
        if layout and layout.name:
            return mpi_constant(self.operation, layout.name)
        role = "datatype" if self.operation.kind in SINGLE_ELEMENT else f"{self.role}_type"
        return quoted(self.operation, role, f"the {self.role} datatype")

    @property
    def amount(self) -> str:
        """Such as `4 x MPI_INT`."""
        count = self.count if isinstance(self.count, int) else quoted(self.operation, f"{self.role}_count", "n")
        return f"{count} x {self.type_name}"

    @property
    def buffer_name(self) -> str:
        return variable_name(self.operation, self.role, f"the {self.role} buffer")


def is_atomic(operation: Operation) -> bool:
    return operation.kind not in (OperationKind.PUT, OperationKind.GET)


def target_of(operation: Operation) -> Operand:
    is_written = operation.kind is not OperationKind.GET and not _may_only_fetch(operation)
    return Operand(operation, "target", operation.target_count, operation.target_type, None, is_written)


def buffers_of(operation: Operation) -> list[Operand]:
    """The local sides that the call surely uses."""
    sides: list[tuple[str, Buffer | None, bool]] = [
        ("origin", None if _may_only_fetch(operation) else operation.origin, operation.kind is OperationKind.GET),
        ("compare", operation.compare, False),
        ("result", operation.result, True),
    ]
    return [
        Operand(operation, role, buffer.count, buffer.datatype, buffer.memory, is_written)
        for role, buffer, is_written in sides
        if buffer
    ]


def operands_of(operation: Operation) -> list[Operand]:
    return [*buffers_of(operation), target_of(operation)]


def exposures(graph: EventGraph) -> Iterator[Exposure]:
    yield from graph.events(WindowCreate)
    yield from graph.events(Attach)


def checked_operations(graph: EventGraph) -> Iterator[Operation]:
    """Every operation whose arguments matter."""
    return (operation for operation in graph.events(Operation) if operation.target != PROC_NULL)


def differently_typed_operations(graph: EventGraph) -> Iterator[Operation]:
    """Like `checked_operations`, without those that only repeat an earlier one's site, counts, datatypes and op."""
    seen = set()
    for operation in checked_operations(graph):
        key = (operation.rank, operation.site.stack, typing_key(operation))
        if key not in seen:
            seen.add(key)
            yield operation


def typing_key(operation: Operation) -> tuple[object, ...]:
    """Equal for operations with the same counts, datatypes and op. A type map goes by identity: it can be huge."""
    buffers = (operation.origin, operation.result)
    sides = [(operation.target_count, operation.target_type), *((it.count, it.datatype) for it in buffers if it)]
    return operation.kind, operation.op, *((count, id(use.layout), use.state) for count, use in sides)


def _may_only_fetch(operation: Operation) -> bool:
    return operation.kind in _FETCHING and operation.op in (Op.NO_OP, None)
