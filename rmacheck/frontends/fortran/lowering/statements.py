"""Hands each executable statement to the code that lowers it."""

from __future__ import annotations

from collections.abc import Sequence

from rmacheck.frontends.fortran.lowering import (
    assignments,
    branches,
    calls,
    expressions,
    input_output,
    intrinsic_subroutines,
    loops,
    masks,
    openmp,
    procedures,
)
from rmacheck.frontends.fortran.lowering.arithmetic import UNKNOWN, binary
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.values import Value
from rmacheck.frontends.fortran.source.preprocessor import NOT_FOUND, UNSEEN_INCLUDE
from rmacheck.frontends.fortran.syntax.actions import (
    Action,
    Assignment,
    Association,
    Call,
    GoTo,
    Head,
    Listing,
    Loop,
    Named,
    parse_action,
)
from rmacheck.frontends.fortran.syntax.expressions import Argument
from rmacheck.frontends.fortran.syntax.statements import OPENMP, Statement
from rmacheck.ir.expressions import LONG, Constant
from rmacheck.ir.instructions import Opaque, Store


def lower_all(context: Context, body: Sequence[Statement]) -> None:
    depth = len(context.constructs)
    for statement, context.following in zip(body, [*body[1:], None], strict=False):
        context.move_to(statement)
        if statement.label is not None:
            context.enter(context.labelled(statement.label))
        is_atomic = bool(context.constructs) and context.constructs[-1].keyword == openmp.ATOMIC
        try:
            _lower(context, parse_action(statement.text))
        except branches.MisplacedError:
            expressions.not_understood(context, statement.text)
        if is_atomic:
            branches.end(context, openmp.ATOMIC)
        while statement.label is not None and any(each.label == statement.label for each in context.constructs):
            context.constructs.pop().close()
    while len(context.constructs) > depth:
        context.constructs.pop().close()


def _lower(context: Context, action: Action) -> None:
    match action:
        case Assignment():
            assignments.assignment(context, action)
        case Call():
            _call(context, action)
        case Head(keyword, subject, governed):
            _head(context, keyword, subject)
            _governed(context, keyword, governed)
        case Named("end", keyword):
            branches.end(context, keyword)
        case Named("exit" | "cycle" as keyword, name):
            branches.leave(context, keyword, name)
        case Named(keyword, text) if keyword == OPENMP:
            openmp.directive(context, text)
        case Named(keyword, type_spec):
            branches.type_guard(context, keyword, type_spec)
        case Loop():
            loops.begin(context, action)
            _governed(context, action.keyword, action.action)
        case Listing(keyword):
            _LISTINGS.get(keyword, input_output.transfer)(context, action)
        case Association():
            branches.associate(context, action)
        case GoTo():
            branches.go_to(context, action)
        case _ if action.text == UNSEEN_INCLUDE:
            context.emit(Opaque(context.location, NOT_FOUND, may_call_mpi=True))
        case _:
            expressions.not_understood(context, action.text)


def _governed(context: Context, keyword: str, action: Action | None) -> None:
    if action is not None:
        try:
            _lower(context, action)
        finally:
            branches.end(context, keyword)


def _call(context: Context, call: Call) -> None:
    result = calls.call(context, call.reference, is_statement=True)
    for number, label in enumerate(call.labels, 1):
        taken = result.expression if isinstance(result, Value) else UNKNOWN
        with context.when(binary("==", taken, Constant(number)), f"{call.reference.parts[-1].name} returns to {label}"):
            context.jump(context.labelled(label))


def _head(context: Context, keyword: str, subject: Argument | None) -> None:
    match keyword:
        case "if" | "elseif" | "else":
            if keyword == "if":
                branches.open_choice(context, keyword)
            branches.else_if(context, subject)
        case "selectcase" if subject:
            branches.select_case(context, subject)
        case "default":
            branches.case_default(context)
        case "where":
            masks.where(context, subject)
        case "elsewhere":
            masks.elsewhere(context, subject)
        case "stop" | "errorstop":
            has_code = subject is not None and subject.text.isdecimal() and subject.text != "0"
            intrinsic_subroutines.stop(context, is_failure=keyword != "stop" or has_code)
        case "return":
            if subject and context.way_back:
                context.emit(Store(context.location, context.way_back, expressions.scalar(context, subject.node), LONG))
            context.jump(context.exit)
        case "entry" if context.statement is context.head:
            context.enter(context.start())
        case "block":
            procedures.block(context)
        case "sync":
            context.emit(Opaque(context.location, "the order that images give each other is not followed"))


_LISTINGS = {
    "case": branches.case,
    "allocate": assignments.allocate_statement,
    "deallocate": assignments.deallocate_statement,
    "nullify": assignments.nullify_statement,
}
