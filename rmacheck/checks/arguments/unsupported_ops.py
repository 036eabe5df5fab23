"""Reduction operations that an atomic cannot apply."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.checks.arguments.mismatch import signature_fault
from rmacheck.checks.arguments.operands import SINGLE_ELEMENT, target_of, typing_flaws
from rmacheck.checks.registry import Fault, rule
from rmacheck.checks.wording import call_name, is_literal, mpi_constant, quoted
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.basic_types import BasicType, TypeClass
from rmacheck.model.events import Operation, OperationKind
from rmacheck.model.handles import Op

_INTEGERS = {TypeClass.C_INTEGER, TypeClass.FORTRAN_INTEGER, TypeClass.ADDRESS}
_BITWISE = (Op.BAND, Op.BOR, Op.BXOR)

# The classes on which each op is defined, and those in words.
_DOMAINS = {
    **dict.fromkeys(
        (Op.SUM, Op.PROD), (_INTEGERS | {TypeClass.FLOATING, TypeClass.COMPLEX}, "an integer, floating or complex type")
    ),
    **dict.fromkeys((Op.MAX, Op.MIN), (_INTEGERS | {TypeClass.FLOATING}, "an integer or floating type")),
    **dict.fromkeys(
        (Op.LAND, Op.LOR, Op.LXOR), ({TypeClass.C_INTEGER, TypeClass.LOGICAL}, "a logical or C integer type")
    ),
    **dict.fromkeys(_BITWISE, (_INTEGERS | {TypeClass.BYTE}, "an integer or byte type")),
    **dict.fromkeys((Op.MAXLOC, Op.MINLOC), ({TypeClass.PAIR}, "a pair type of value and index")),
}


@rule("op-not-supported", Operation)
def unusable_ops(graph: EventGraph) -> Iterator[Fault]:
    return typing_flaws(graph, lambda each: [_refused_by_call(each) or _undefined_on_type(each)] if each.op else ())


def _refused_by_call(operation: Operation) -> Fault | None:
    call, spelled = operation.site.title, operation.site.spelling.constant
    op = quoted(operation, "op", "its op")
    match operation.op:
        case Op.USER:
            message = f"{call} takes only predefined operations, but {op} is user-defined"
            repair = (
                f"use a predefined one such as {spelled('SUM')} or {spelled('MAX')}, "
                "or get, combine and put back under an exclusive lock"
            )
        case Op.NULL:
            message = f"{call} has no operation to apply: {op} is null"
            repair = f"pass a predefined operation such as {spelled('SUM')} or {spelled('REPLACE')}"
        case Op.OTHER_LIBRARY:
            library = operation.site.spelling.library
            message = f"{call} takes {library}'s own operations, but {op} is one of MPI's"
            repair = f"pass {library}'s constant of the same name, such as {spelled('SUM')} for MPI_SUM"
        case Op.NO_OP if operation.kind is OperationKind.ACCUMULATE:
            message = f"{call} fetches nothing, so it does not take {spelled('NO_OP')}"
            repair = f"read atomically with {call_name(operation, 'Get_accumulate')}, or drop the call"
        case _:
            return None
    return Fault(at=operation, message=message, help=repair)


def _undefined_on_type(operation: Operation) -> Fault | None:
    layout, op = target_of(operation).layout, operation.op
    if op is None or op not in _DOMAINS or not layout or len(layout.basic_types) != 1 or operation.target_count == 0:
        return None
    (basic,), (classes, wanted) = layout.basic_types, _DOMAINS[op]
    if basic.type_class in classes or _is_extension(operation, basic) or signature_fault(operation):
        return None
    is_char = basic.name == "CHAR" and TypeClass.C_INTEGER in classes
    op_name = operation.site.spelling.constant(op.name)
    return Fault(
        at=operation,
        is_warning=is_char,
        is_local=is_literal(operation, "op", "datatype" if operation.kind in SINGLE_ELEMENT else "target_type"),
        message=f"{operation.site.title} applies {op_name} to {mpi_constant(operation, basic.name)}, "
        "on which it is not defined",
        label="MPICH and Open MPI accept it" if is_char else "",
        help=f"pass {mpi_constant(operation, 'SIGNED_CHAR')} or {mpi_constant(operation, 'UNSIGNED_CHAR')}"
        if is_char
        else f"give {op_name} {wanted}, or choose another operation",
    )


def _is_extension(operation: Operation, basic: BasicType) -> bool:
    return operation.bitwise_on_double and operation.op in _BITWISE and basic.name == "DOUBLE"
