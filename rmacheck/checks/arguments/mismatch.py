"""Type signatures that disagree between the sides of an operation."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.arguments.operands import Operand, buffers_of, is_atomic, target_of, typing_flaws
from rmacheck.checks.registry import Fault, rule
from rmacheck.checks.wording import is_literal, mpi_constant
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.basic_types import BasicType, TypeClass
from rmacheck.model.datatypes import Datatype
from rmacheck.model.events import Operation
from rmacheck.model.handles import Op
from rmacheck.model.numbers import less, product
from rmacheck.model.signatures import Difference, first_difference


@rule("datatype-mismatch", Operation)
def mismatched_signatures(graph: EventGraph) -> Iterator[Fault]:
    return typing_flaws(graph, lambda operation: [signature_fault(operation)])


def signature_fault(operation: Operation) -> Fault | None:
    """The worst disagreement between a side that sends and the side that receives from it."""
    target = target_of(operation)
    transfers = [(target, buffer) if buffer.is_written else (buffer, target) for buffer in buffers_of(operation)]
    faults = filter(None, (_transfer_fault(sender, receiver) for sender, receiver in transfers))
    return min(faults, key=lambda fault: fault.is_warning, default=None)


def _transfer_fault(sender: Operand, receiver: Operand) -> Fault | None:
    sent, received = sender.layout, receiver.layout
    if not (sent and received and sent.size) or sender.count == 0:
        return None
    operation = sender.operation
    if is_atomic(operation) and len(sent.basic_types + received.basic_types) > 2:
        return None  # a mixed type is `datatype-not-supported`
    if sent is received and sender.count == receiver.count:
        return None
    is_too_short = less(product(receiver.count, received.size), product(sender.count, sent.size))
    difference = None
    if not (_is_only(sent, TypeClass.PACKED) or _is_only(received, TypeClass.PACKED)):
        difference = _difference(sender, sent, receiver, received)
    if difference is None or difference.received is None:
        return _overflow(sender, receiver) if is_too_short else None

    is_copy = not is_atomic(operation) or operation.op in (Op.REPLACE, Op.NO_OP)
    is_raw = is_copy and (_is_only(sent, TypeClass.BYTE) or _is_only(received, TypeClass.BYTE))
    strict = _difference(sender, sent, receiver, received, by_alias=True)
    is_tolerated = is_raw or strict is None or strict.received is None
    if is_tolerated and is_too_short:
        return _overflow(sender, receiver)
    return _disagreement(sender, receiver, difference if is_tolerated or not strict else strict, is_tolerated)


def _difference(
    sender: Operand, sent: Datatype, receiver: Operand, received: Datatype, by_alias: bool = False
) -> Difference | None:
    same = _are_aliases if by_alias else BasicType.__eq__
    if is_atomic(sender.operation) and received.size:
        # An atomic takes a pair type as one element, which a signature does not.
        (one,), (other,) = sent.basic_types, received.basic_types
        return None if same(one, other) else Difference(0, one, other)
    # Whatever an unknown count is, the first item is sent and received.
    return first_difference((sender.whole or sent).signature, (receiver.whole or received).signature, same)


def _is_only(layout: Datatype, type_class: TypeClass) -> bool:
    return all(basic.type_class is type_class for basic in layout.basic_types) and bool(layout.size)


def _are_aliases(one: BasicType, other: BasicType) -> bool:
    return _representation(one) == _representation(other)


def _representation(basic: BasicType) -> tuple[object, int, bool]:
    if basic.type_class is TypeClass.PAIR:
        return basic.name, basic.size, False
    family = TypeClass.C_INTEGER if basic.type_class is TypeClass.CHARACTER else basic.type_class.family
    return family, basic.size, basic.unsigned


def _transfer(sender: Operand, receiver: Operand) -> str:
    return (
        f"{sender.operation.site.title} sends {sender.amount} from the {sender.role} "
        f"into {receiver.amount} at the {receiver.role}"
    )


def _overflow(sender: Operand, receiver: Operand) -> Fault:
    sent, received = sender.whole, receiver.whole
    sizes = f": {sent.size} bytes do not fit in {received.size}" if sent and received else ", where it does not fit"
    return Fault(
        at=sender.operation,
        message=_transfer(sender, receiver) + sizes,
        label=f"the {receiver.role} side is too short",
        help=f"make the {sender.role} and {receiver.role} counts describe the same amount of data",
        is_local=is_literal(
            sender.operation, *(f"{side.role}_{part}" for side in (sender, receiver) for part in ("count", "type"))
        ),
    )


def _disagreement(sender: Operand, receiver: Operand, difference: Difference, is_warning: bool) -> Fault:
    assert difference.received
    operation = sender.operation
    sent, received = (mpi_constant(operation, basic.name) for basic in (difference.sent, difference.received))
    are_named = (sender.type_name, receiver.type_name) == (sent, received)
    detail = "" if are_named else f": element {difference.position} leaves as {sent} and arrives as {received}"
    return Fault(
        at=operation,
        is_warning=is_warning,
        message=_transfer(sender, receiver) + detail,
        label="the bytes fit here, but the types differ" if is_warning else "MPI does not convert between types",
        help=f"describe both sides with the same basic types, as in {sender.amount}",
        is_local=is_literal(operation, f"{sender.role}_type", f"{receiver.role}_type"),
        detail=f"{sent} {received}",
    )
