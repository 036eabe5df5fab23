"""Lowers statements."""

from __future__ import annotations

import re
from collections.abc import Callable

from rmacheck.frontends.c.lowering import (
    declarations,
    exceptions,
    expressions,
    initializers,
    loops,
    openmp,
    places,
    recovery,
)
from rmacheck.frontends.c.lowering.context import Context, Exit
from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.kinds import Kind, TypeKind
from rmacheck.frontends.c.syntax.nodes import Node, Position
from rmacheck.ir.expressions import Binary, Expression
from rmacheck.ir.instructions import Opaque, Return

_LABELS = (Kind.LABEL, Kind.CASE, Kind.DEFAULT)
_IF_CONSTEXPR = re.compile(r"if\s+constexpr\b")


def statement(context: Context, node: Node) -> None:
    context.location = location = context.at(node)
    try:
        if not (context.directives and openmp.lower_directives(context, node)):
            _HANDLERS.get(node.kind, _expression)(context, node)
    except (ValueError, IndexError):  # the tree of code with errors can have any shape
        context.emit(Opaque(location, "statement not understood", may_call_mpi=True))


def block(context: Context, node: Node, lower_last: Callable[[Node], None] | None = None) -> None:
    has_errors = bool(node.tree.errors or node.tree.empty_includes)
    previous_end = node.start
    # Its place among the others is not known, so it may come before or after each.
    vanished = [Opaque(context.at(node), "a call in this macro is not understood", may_call_mpi=True)]
    vanished *= has_errors and recovery.vanished_from_macro(context, node)
    with context.scope(node):
        for child in node.children:
            if has_errors:
                recovery.between(context, previous_end, child.start)
                previous_end = _end_of(child)
            for each in vanished:
                context.emit(each)
            if lower_last is not None and child is node.children[-1]:
                lower_last(child)
            else:
                statement(context, child)
        if has_errors:
            recovery.between(context, previous_end, node.end)
        for each in vanished:
            context.emit(each)
        if context.directives and node.end:
            openmp.lower_standalone(context, node.end.offset - 1)


def body(context: Context, node: Node) -> None:
    """A statement that is part of another, and so has a scope even without braces."""
    with context.scope(node):
        statement(context, node)


def _end_of(node: Node) -> Position | None:
    """With the rest of the macro call that a statement may end in."""
    if node.end is None or node.start is None or node.end.source is not node.start.source:
        return node.end
    source, end = node.end
    text = source.statements[node.start.offset : end]
    if text.count("(") > text.count(")") or end <= node.start.offset:
        return Position(source, max(source.statements.find(";", end), end))
    return node.end


def _expression(context: Context, node: Node) -> None:
    if node.kind in kinds.EXPRESSIONS:
        with context.scope():
            expressions.discard(context, node)
        if node.tree.errors:
            recovery.within(context, node)
    elif node.start and node.end:
        recovery.lost(context, node.start, node.end.offset)


def _declarations(context: Context, node: Node) -> None:
    for child in node.children:
        declarations.declare(context, child)
    if node.tree.errors:
        recovery.within(context, node)


def condition_of(context: Context, parts: list[Node]) -> list[Node]:
    """Lower the declarations that C++ allows before a condition, and give the parts from the condition on."""
    first = next(index for index, part in enumerate(parts) if part.kind not in (Kind.VARIABLE, Kind.DECLARATIONS))
    for part in sorted(parts[:first], key=lambda part: part.kind == Kind.VARIABLE):
        if part.kind == Kind.VARIABLE:
            declarations.declare(context, part)
        else:
            statement(context, part)
    return parts[first:]


def _if(context: Context, node: Node) -> None:
    after = context.builder.new_block()
    with context.scope(node):
        rest: Node | None = node
        # A chain of `else if` is a loop here, because generated code has long ones.
        while rest is not None and rest.kind == Kind.IF and (rest is node or _is_plain_if(context, rest)):
            condition, then_part, *else_part = condition_of(context, rest.children)
            then, otherwise = context.blocks(2)
            expressions.branch(context, condition, then, otherwise, _is_constexpr(rest, condition))
            context.enter(then)
            body(context, then_part)
            context.jump(after)
            context.enter(otherwise)
            rest = else_part[-1] if else_part else None
        if rest is not None:
            body(context, rest)
        context.enter(after)


def _is_constexpr(node: Node, condition: Node) -> bool:
    """Not in a macro, where all conditions have the same text."""
    is_written = node.start and _IF_CONSTEXPR.match(node.start.source.code, node.start.offset)
    return bool(is_written and condition.text)


def _is_plain_if(context: Context, node: Node) -> bool:
    return node.children[0].kind in kinds.EXPRESSIONS and not context.directives


def _switch(context: Context, node: Node) -> None:
    dispatch, after = context.blocks(2)
    with context.scope(node):
        condition, cases = condition_of(context, node.children)
        chosen = context.hold(expressions.full_value(context, condition))
        location = context.at(condition)
        context.jump(dispatch)
        labels: list[tuple[Node, int]] = []
        context.cases.append(labels)
        with context.target(context.breaks, after):
            body(context, cases)
        context.cases.pop()
        context.jump(after)
        context.enter(dispatch)
        for label, target in labels:
            if label.kind == Kind.CASE:
                following = context.builder.new_block()
                text = f"{condition.text} == {label.children[0].text}"
                context.builder.branch(location, _matches(context, chosen, label), target, following, text)
                context.enter(following)
        context.jump(next((target for label, target in labels if label.kind == Kind.DEFAULT), after))
        context.enter(after)


def _matches(context: Context, chosen: Expression, label: Node) -> Expression:
    low, *high = (expressions.value(context, bound) for bound in label.children[:-1])
    return (
        Binary("and", Binary(">=", chosen, low), Binary("<=", chosen, high[0])) if high else Binary("==", chosen, low)
    )


def _labelled(context: Context, node: Node) -> None:
    while node.kind in _LABELS:
        context.enter(target := _label_block(context, node) if node.kind == Kind.LABEL else context.builder.new_block())
        if node.kind != Kind.LABEL:
            context.cases[-1].append((node, target))
        node = node.children[-1]
    statement(context, node)


def _label_block(context: Context, label: Node) -> int:
    if label.cursor.item not in context.labels:
        context.labels[label.cursor.item] = context.builder.new_block()
    return context.labels[label.cursor.item]


def _goto(context: Context, node: Node) -> None:
    label = node.children[0].referenced
    if label is None or label.start is None:
        raise ValueError("a jump to no label")
    offset = label.start.offset
    around = (scope.node for scope in context.scopes)
    enclosing = [
        at
        for at, each in enumerate(around)
        if each and each.start and each.end and each.start.offset <= offset < each.end.offset
    ]
    depth = max([context.outermost_depth, *(at + 1 for at in enclosing)])
    context.leave(Exit(_label_block(context, label), depth))


def _return(context: Context, node: Node) -> None:
    location, wanted = context.location, context.node.type.result
    result: Expression | None = None
    with context.scope():
        for operand in node.operands:
            if context.result is not None:
                if context.returned_variable is None:
                    initializers.initialize(context, context.result, wanted, operand)
            elif wanted.kind == TypeKind.VOID:
                expressions.discard(context, operand)
            elif wanted.is_reference:
                result = places.place(context, operand)
            else:
                result = expressions.value(context, operand)
        if result is not None and any(scope.cleanups for scope in context.scopes):
            result = context.hold(result)
    context.location = location
    context.clean_up(0)
    context.builder.terminate(Return(location, result))


def _with_attributes(context: Context, node: Node) -> None:
    for child in node.children:
        statement(context, child)


_HANDLERS: dict[int, Callable[[Context, Node], None]] = {
    **dict.fromkeys(_LABELS, _labelled),
    Kind.BLOCK: block,
    Kind.DECLARATIONS: _declarations,
    Kind.IF: _if,
    Kind.SWITCH: _switch,
    Kind.WHILE: lambda context, node: loops.lower_while(context, node),
    Kind.DO: lambda context, node: loops.lower_do(context, node),
    Kind.FOR: lambda context, node: loops.lower_for(context, node),
    Kind.RANGE_FOR: lambda context, node: loops.lower_range_for(context, node),
    Kind.GOTO: _goto,
    Kind.BREAK: lambda context, node: context.leave(context.breaks[-1]),
    Kind.CONTINUE: lambda context, node: context.leave(context.continues[-1]),
    Kind.RETURN: _return,
    Kind.TRY: lambda context, node: exceptions.lower_try(context, node),
    Kind.EMPTY: lambda context, node: None,
    Kind.UNEXPOSED_STATEMENT: _with_attributes,
}
