"""Hands each executable statement to the code that lowers it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from rmacheck.frontends.fortran.lowering import (
    assignments,
    branches,
    calls,
    expressions,
    input_output,
    intrinsic_subroutines,
    loops,
    openmp,
    procedures,
)
from rmacheck.frontends.fortran.lowering.arithmetic import UNKNOWN, binary
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.values import Value
from rmacheck.frontends.fortran.source.preprocessor import NOT_FOUND, UNSEEN_INCLUDE
from rmacheck.frontends.fortran.syntax.expressions import Reference, parse
from rmacheck.frontends.fortran.syntax.outline import ENTRY
from rmacheck.frontends.fortran.syntax.statements import OPENMP, Statement
from rmacheck.frontends.fortran.syntax.text import ASSIGNMENT, Form, first_form
from rmacheck.ir.expressions import LONG, Constant
from rmacheck.ir.instructions import Opaque, Store

_ALTERNATE_RETURN = Form(r"[*&] (\d+)")


def lower_all(context: Context, body: Sequence[Statement]) -> None:
    depth = len(context.constructs)
    for statement, context.following in zip(body, [*body[1:], None], strict=False):
        context.move_to(statement)
        if statement.label is not None:
            context.enter(context.labelled(statement.label))
        is_atomic = bool(context.constructs) and context.constructs[-1].keyword == openmp.ATOMIC
        _lower(context, statement.text)
        if is_atomic:
            branches.end(context, openmp.ATOMIC)
        while statement.label is not None and any(each.label == statement.label for each in context.constructs):
            context.constructs.pop().close()
    while len(context.constructs) > depth:
        context.constructs.pop().close()


def _lower(context: Context, text: str) -> None:
    if found := first_form(_HANDLERS, text):
        handler, groups = found
        with suppress(branches.MisplacedError):
            handler(context, *groups)
            return
    if text == UNSEEN_INCLUDE:
        context.emit(Opaque(context.location, NOT_FOUND, may_call_mpi=True))
    else:
        expressions.not_understood(context, text)


def _call(context: Context, text: str) -> None:
    if not isinstance(node := parse(text), Reference):
        expressions.not_understood(context, text)
        return
    *owners, last = node.parts
    listed = last.lists[0] if last.lists else ()
    labels = {each: int(star[1]) for each in listed if each.text[:1] in "*&" and (star := _ALTERNATE_RETURN(each.text))}
    if labels:
        data = tuple(each for each in listed if each not in labels)
        node = replace(node, parts=(*owners, replace(last, lists=(data,))))
    result = calls.call(context, node, is_statement=True)
    for number, label in enumerate((labels[each] for each in listed if labels and each in labels), 1):
        taken = result.expression if isinstance(result, Value) else UNKNOWN
        with context.when(binary("==", taken, Constant(number)), f"{last.name} returns to {label}"):
            context.jump(context.labelled(label))


def _one_line(keyword: str, open_construct: Callable[[Context, str], None]) -> Callable[[Context, str, str], None]:
    """The statement form of a construct, such as `if (x) call y`."""

    def handler(context: Context, header: str, action: str) -> None:
        open_construct(context, header)
        if action:
            _lower(context, action)
            branches.end(context, keyword)

    return handler


def _where(context: Context, mask: str) -> None:
    _else_where(context, mask)
    branches.open_choice(context, "where")


def _else_where(context: Context, mask: str) -> None:
    if mask:
        expressions.discard(context, expressions.evaluate(context, parse(mask)))


def _stop(context: Context, is_error: str, code: str) -> None:
    intrinsic_subroutines.stop(context, is_failure=bool(is_error) or (code.isdecimal() and code != "0"))


def _return(context: Context, number: str) -> None:
    if number and context.way_back:
        context.emit(Store(context.location, context.way_back, expressions.scalar(context, number), LONG))
    context.jump(context.exit)


def _entry(context: Context, *_: str) -> None:
    if context.statement is context.head:
        context.enter(context.start())


def _synchronize_images(context: Context) -> None:
    context.emit(Opaque(context.location, "the order that images give each other is not followed"))


def _nothing(_: Context) -> None:
    """The statement has no effect on memory or control."""


_HANDLERS: list[tuple[Form, Callable[..., None]]] = [
    (ASSIGNMENT, assignments.assignment),
    (Form("call (.+)"), _call),
    (Form("end (if|do|select|associate|where|forall)\\b.*"), branches.end),
    (Form("if <> then"), branches.if_then),
    (Form(r"if <> (\d+) , (\d+) , (\d+)"), branches.arithmetic_if),
    (Form("if <> (.+)"), _one_line("if", branches.if_then)),
    (Form("else if <> then.*"), branches.else_if),
    (Form("else where (?:<>)?.*"), _else_where),
    (Form(r"else(?:\s+\w+)?"), branches.else_if),
    (Form(r"do (\d*) ,? (|while \(~*\)|concurrent \(.*|\w+ =.*)"), loops.do),
    (Form(r"(exit|cycle)\b (\w*)"), branches.leave),
    (Form("select case <>"), branches.select_case),
    (Form("select (?:type|rank) <>"), branches.select_type),
    (Form("case <>.*"), branches.case),
    (Form("(?:case|class|rank) default.*"), branches.case_default),
    (Form(r"(type|class|rank) (?:is)? <> \w*"), branches.type_guard),
    (Form("associate <>"), branches.associate),
    (Form("where <> (.*)"), _one_line("where", _where)),
    (Form("forall <> (.*)"), _one_line("forall", loops.forall)),
    (Form("allocate <>"), assignments.allocate_statement),
    (Form("deallocate <>"), assignments.deallocate_statement),
    (Form("nullify <>"), assignments.nullify_statement),
    (Form("(read|write|open|close|inquire|rewind|backspace|end file|flush|wait) <>(.*)"), input_output.with_controls),
    (Form(r"(print|read)\b(.*)"), input_output.without_controls),
    (Form(r"go to (\d+)"), branches.go_to),
    (Form("go to <> ,?(.+)"), branches.computed_go_to),
    (Form(r"(error)? stop\b(.*)"), _stop),
    (Form(r"return\b (.*)"), _return),
    (ENTRY, _entry),
    (Form("block"), lambda context: procedures.block(context)),
    (Form(f"{OPENMP} (.*)"), openmp.directive),
    (Form(r"(?:continue|pause|rewind|backspace|end file|flush)\b.*"), _nothing),
    (Form(r"(?:sync|critical|end critical)\b.*"), _synchronize_images),
]
