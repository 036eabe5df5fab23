"""Operations whose datatypes, counts or reduction are not known well enough to compare."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.arguments.operands import SINGLE_ELEMENT, buffers_of, target_of, typing_flaws
from rmacheck.checks.registry import Doubt, question
from rmacheck.checks.undecided.wording import unknown
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.events import Operation, OperationKind
from rmacheck.model.findings import Check
from rmacheck.model.handles import HandleState
from rmacheck.model.numbers import equal, less, product

_MOVING = (OperationKind.PUT, OperationKind.GET)
_REDUCING = (OperationKind.ACCUMULATE, OperationKind.GET_ACCUMULATE, OperationKind.FETCH_AND_OP)


@question(Check.TYPES, Operation)
def unknown_signatures(graph: EventGraph) -> Iterator[Doubt]:
    return typing_flaws(graph, lambda each: [Doubt(each, reason)] if (reason := _missing(each)) else ())


def _missing(operation: Operation) -> str | None:
    target, buffers = target_of(operation), buffers_of(operation)
    # A datatype matches itself, whatever it describes. Only a reduction asks for more.
    is_same = (text := operation.site.text("origin_type")) and text == operation.site.text("target_type")
    if is_same and operation.kind in _MOVING and equal(buffers[0].count, target.count):
        return None
    for side in (*buffers, target):
        if side.datatype.layout is None and side.datatype.state is HandleState.VALID:
            return unknown(operation, "datatype" if operation.kind in SINGLE_ELEMENT else f"{side.role}_type")
    if operation.kind in _REDUCING and operation.op is None:
        return unknown(operation, "op")
    for buffer in buffers:
        sender, receiver = (target, buffer) if buffer.is_written else (buffer, target)
        if sender.layout and receiver.layout:
            sent, room = product(sender.count, sender.layout.size), product(receiver.count, receiver.layout.size)
            if less(room, sent) is None:
                side = receiver if isinstance(sender.count, int) else sender
                return unknown(operation, f"{side.role}_count", side.count)
    return None
