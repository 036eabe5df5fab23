"""Lowers loops, in the shape by which the interpreter knows a counted one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rmacheck.frontends.c.lowering import declarations, expressions, places, statements
from rmacheck.frontends.c.lowering.arithmetic import plus
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.ir.expressions import POINTER, Binary, Constant, Expression, Load, Unknown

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
    """libclang hides the calls that it makes, so they are found by name. If that fails, the items are not known."""
    variable, sequence, repeated = node.children[-3:]
    names = (each.referenced for each in (variable.initializer or variable).walk() if each.kind == Kind.NAME)
    iterator = next((each for each in names if each and each.name.startswith("__begin")), None)
    following, after = context.blocks(2)
    with context.scope(node) as scope:
        address = context.hold(places.place(context, sequence, scope))
        with _items(context, address, sequence.type, iterator.type if iterator else None, after) as position:
            if iterator is not None:
                context.variables[iterator] = position
            with (
                context.target(context.breaks, after),
                context.target(context.continues, following),
                context.scope(repeated),
            ):
                declarations.declare(context, variable)
                statements.statement(context, repeated)
            context.enter(following)
        context.enter(after)


@contextmanager
def _items(
    context: Context, address: Expression, sequence: CType, iterator: CType | None, after: int
) -> Iterator[Expression]:
    """Put what is emitted meanwhile in a loop over a range. Gives the address of its iterator."""
    ends = [_method(context, sequence, name) for name in ("begin", "end")]
    if iterator and iterator.is_record and ends[0] and ends[1]:
        step, differs = _method(context, iterator, "operator++"), _method(context, iterator, "operator!=", 1)
        if step and (compare := differs or _method(context, iterator, "operator==", 1)):
            position, last = _iterator(context, ends[0], address), _iterator(context, ends[1], address)
            head, body = context.blocks(2)
            context.enter(head)
            other = compare[0].type.parameters[0]
            result = _call(
                context, compare, position, last if other.is_reference or other.is_object else Load(last, other.ir)
            )
            context.builder.branch(context.location, result, *((body, after) if differs else (after, body)))
            context.enter(body)
            yield position
            _call(context, step, position)
            context.jump(head)
            return
    first: Expression = address
    count: Expression = Unknown() if sequence.length is None else Constant(sequence.length)
    item = iterator.target if iterator and iterator.is_pointer and (sequence.is_array or all(ends)) else None
    if item is None:
        first = context.builder.call(context.location, "?", address)
    elif ends[0] and ends[1]:
        first = _call(context, ends[0], address)
        count = Binary("/", Binary("-", _call(context, ends[1], address), first), places.stride(context, item))
    position = context.scratch(POINTER)
    with context.repeat(count) as index:
        context.store(position, places.step(context, first, index, item) if item else first, POINTER)
        yield first if iterator and iterator.is_record else position


def _method(context: Context, record: CType, name: str, count: int = 0) -> tuple[Node, int] | None:
    """With the offset of its class."""
    owners = [(record, 0), *((each, at) for each, at in context.classes.ancestors(record) if at is not None)]
    methods = ((each, offset) for owner, offset in owners for each in context.classes.methods(owner.declaration))
    fitting = [(each, at) for each, at in methods if each.name == name and len(each.arguments) == count and each.owner]
    return min(fitting, key=lambda pair: pair[0].holds("CXXMethod_isConst") != record.is_const, default=None)


def _call(context: Context, method: tuple[Node, int], this: Expression, *arguments: Expression) -> Expression:
    name = context.symbols.function_name(method[0])
    return context.builder.call(context.location, name, plus(this, method[1]), *arguments)


def _iterator(context: Context, method: tuple[Node, int], sequence: Expression) -> Expression:
    ctype = method[0].type.result
    place = context.declare("", ctype)
    if ctype.is_object:
        _call(context, method, sequence, place)
    else:
        context.store(place, _call(context, method, sequence), ctype.ir)
    return place
