"""What calls are given, in one form for all rules: the sides of an operation, and the memory of a window."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from rmacheck.checks.registry import shared
from rmacheck.checks.wording import mpi_constant, quoted, variable_name
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.datatypes import Datatype, contiguous
from rmacheck.model.events import Attach, Operation, OperationKind, WindowCreate
from rmacheck.model.handles import PROC_NULL, HandleState, Op, TypeUse
from rmacheck.model.memory import Buffer, Memory
from rmacheck.model.numbers import Number, less

Exposure: TypeAlias = WindowCreate | Attach
_Flaw = TypeVar("_Flaw")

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
        if not (layout and isinstance(self.count, int)):
            return None
        return layout if self.count == 1 else contiguous(self.count, layout)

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


def exposures(graph: EventGraph) -> list[Exposure]:
    return [*graph.events(WindowCreate), *graph.events(Attach)]


@shared
def checked_operations(graph: EventGraph) -> list[Operation]:
    """Every operation whose arguments matter."""
    return [operation for operation in graph.events(Operation) if operation.target != PROC_NULL]


@shared
def with_unusable_buffers(graph: EventGraph) -> list[Operation]:
    """The operations that have a pointer with a flaw, or one to dead memory."""
    found = {
        operation: None
        for operation in checked_operations(graph)
        for buffer in (operation.origin, operation.result, operation.compare)
        if buffer and (buffer.memory.flaw or buffer.memory.expired)
    }
    return list(found)


@shared
def typings(graph: EventGraph) -> dict[Operation, Operation]:
    """For each checked operation, the first with the same counts, datatypes and op."""
    firsts: dict[Hashable, Operation] = {}
    return {operation: firsts.setdefault(_typing(operation), operation) for operation in checked_operations(graph)}


def typing_flaws(graph: EventGraph, find: Callable[[Operation], Iterable[_Flaw | None]]) -> Iterator[_Flaw]:
    """For flaws that counts, datatypes and op decide. A typing without one is looked at only once."""
    flawed = {first for first in _notable_typings(graph) if any(find(first))}
    seen = set()
    for operation, first in typings(graph).items() if flawed else ():
        if first in flawed and (key := (first, operation.rank, operation.site.stack)) not in seen:
            seen.add(key)
            yield from filter(None, find(operation))


@shared
def _notable_typings(graph: EventGraph) -> set[Operation]:
    return {first for first in set(typings(graph).values()) if not _is_plain_copy(first)}


def _is_plain_copy(operation: Operation) -> bool:
    """A Put or Get of one count of one predefined type, as most are. No typing is better."""
    origin, count, target = operation.origin, operation.target_count, operation.target_type
    layout = target.layout
    is_alike = origin.count == count and origin.datatype.layout is layout and origin.datatype.state is target.state
    is_sound = layout and layout.name and target.state is HandleState.VALID and count is not None and not less(count, 0)
    return bool(is_alike and is_sound and operation.op is None and not is_atomic(operation))


def _typing(operation: Operation) -> Hashable:
    """A type map goes by identity: it can be huge."""
    target = operation.target_type
    key: list[Hashable] = [operation.kind, operation.op, operation.bitwise_on_double]
    key += operation.target_count, id(target.layout), target.state
    for buffer in (operation.origin, operation.result, operation.compare):
        if buffer:
            key += buffer.count, id(buffer.datatype.layout), buffer.datatype.state
    return tuple(key)


def _may_only_fetch(operation: Operation) -> bool:
    return operation.kind in _FETCHING and operation.op in (Op.NO_OP, None)
