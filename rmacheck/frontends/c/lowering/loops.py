"""Lowers loops, in the shape by which the interpreter knows a counted one."""

from __future__ import annotations

from collections.abc import Callable

from rmacheck.frontends.c.lowering import calls, declarations, expressions, places, statements
from rmacheck.frontends.c.lowering.arithmetic import plus
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.ir.expressions import POINTER, Binary, Constant, Expression, Unknown

LowerBody = Callable[[Context, Node], None]


def lower_while(context: Context, node: Node) -> None:
    head, body, after = context.blocks(3)
    with context.scope(node):
        context.enter(head)
        condition, repeated = statements.condition_of(context, node.children)
        expressions.branch(context, condition, body, after)
        context.enter(body)
        _iteration(context, repeated, head, after)
        context.jump(head)
        context.enter(after)


def lower_do(context: Context, node: Node) -> None:
    repeated, condition = node.children
    body, test, after = context.blocks(3)
    context.enter(body)
    _iteration(context, repeated, test, after)
    context.enter(test)
    expressions.branch(context, condition, body, after)
    context.enter(after)


def lower_for(context: Context, node: Node, lower_body: LowerBody | None = None) -> None:
    start, condition, step = header_of(node)
    head, body, stepping, after = context.blocks(4)
    with context.scope(node):
        if start is not None:
            statements.statement(context, start)
        context.enter(head)
        if condition is not None:
            expressions.branch(context, condition, body, after)
        context.enter(body)
        _iteration(context, node.children[-1], stepping, after, lower_body)
        context.enter(stepping)
        if step is not None:
            statements.statement(context, step)
        context.jump(head)
        context.enter(after)


def header_of(node: Node) -> list[Node | None]:
    """The three parts between the parentheses. libclang lists only those that are written."""
    written = [child for child in node.children[:-1] if child.kind != Kind.VARIABLE]
    header: list[Node | None] = [None, None, None]
    if len(written) == len(header):
        return list(written)
    stretches = None
    if node.start and node.start.source.code.startswith("for", node.start.offset):
        stretches = node.start.source.split_parentheses(node.start.offset + len("for"), ";")
    earliest = 0
    for part in written:
        if stretches and part.start:
            index = sum(part.start.offset >= start for start, _ in stretches[1:])
        else:  # in a macro, where the parts' own form has to tell
            operator = (
                part.bare.operator if part.bare.kind in (Kind.UNARY, Kind.BINARY, Kind.COMPOUND_ASSIGNMENT) else ""
            )
            is_step = part.bare.kind == Kind.COMPOUND_ASSIGNMENT or operator.endswith(("++", "--"))
            is_start = part.kind == Kind.DECLARATIONS or operator == "="
            index = 2 if is_step or (is_start and earliest) else max(earliest, 0 if is_start else 1)
        header[index], earliest = part, index + 1
    return header


def _iteration(context: Context, node: Node, following: int, after: int, lower_body: LowerBody | None = None) -> None:
    with context.target(context.breaks, after), context.target(context.continues, following):
        (lower_body or statements.body)(context, node)


def lower_range_for(context: Context, node: Node) -> None:
    """Our containers have pointers for iterators. Any other range has items that are not known."""
    variable, sequence, repeated = node.children[-3:]
    names = (
        (each.referenced for each in variable.initializer.walk() if each.kind == Kind.NAME)
        if variable.initializer
        else ()
    )
    iterator = next((each for each in names if each and each.name.startswith("__begin")), None)
    following, after = context.blocks(2)
    with context.scope(node) as scope:
        address = context.hold(places.place(context, sequence, scope))
        bounds = _bounds(context, address, sequence) if iterator and iterator.type.is_pointer else None
        position = context.scratch(POINTER)
        if iterator is not None:
            context.variables[iterator] = position
        first, count = (Unknown(), Unknown()) if bounds is None else bounds
        if bounds is None:
            first = context.builder.call(context.location, "?", address)
        with context.repeat(count) as index:
            current = places.step(context, first, index, iterator.type.target) if bounds and iterator else first
            context.store(position, current, POINTER)
            with (
                context.target(context.breaks, after),
                context.target(context.continues, following),
                context.scope(repeated),
            ):
                declarations.declare(context, variable)
                statements.statement(context, repeated)
            context.enter(following)
        context.enter(after)


def _bounds(context: Context, address: Expression, sequence: Node) -> tuple[Expression, Expression] | None:
    """The first item's address, and the number of items."""
    ctype = sequence.type
    if ctype.is_array:
        return address, Unknown() if ctype.length is None else Constant(ctype.length)
    ends = []
    for name in ("begin", "end"):
        owners = [(ctype, 0), *context.classes.ancestors(ctype)]
        methods = [
            (each, offset)
            for owner, offset in owners
            for each in context.classes.methods(owner.declaration)
            if each.name == name
        ]
        if not methods or not methods[0][0].type.result.is_pointer:
            return None
        method, offset = methods[0]
        ends.append(calls.call_function(context, None, method, [plus(address, offset)], []))
    return ends[0], Binary("/", Binary("-", ends[1], ends[0]), places.stride(context, method.type.result.target))
