"""`do`, `do while`, `do concurrent` and `forall`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rmacheck.frontends.fortran.lowering import accesses, designators, expressions, openmp, types
from rmacheck.frontends.fortran.lowering.arithmetic import ONE, ZERO, add, binary, integer, multiply, trip_count
from rmacheck.frontends.fortran.lowering.context import Construct, Context
from rmacheck.frontends.fortran.lowering.values import Place, Value
from rmacheck.frontends.fortran.syntax.actions import Loop
from rmacheck.frontends.fortran.syntax.expressions import Node
from rmacheck.ir.expressions import LONG, Binary, Expression, Load, Unary
from rmacheck.ir.instructions import Store


def begin(context: Context, loop: Loop) -> None:
    if loop.keyword != "do":
        construct = _nest(context, loop)
    elif loop.counters:
        ((counter, bounds),) = loop.counters
        shared = openmp.begin_worksharing(context, counter.text)
        variable = designators.designate(context, counter.node, is_variable=True)
        construct = _counted(context, variable or _counter(context), bounds)
        if shared:
            openmp.share_iterations(context, construct, shared)
    else:
        head, after = context.builder.new_block(), context.builder.new_block()
        context.enter(head)
        if loop.condition:
            context.leave_unless(expressions.scalar(context, loop.condition.node), after, loop.condition.text)
        construct = _loop(context, head, after, lambda: None)
    construct.name, construct.label = context.statement.construct_name, loop.label
    context.constructs.append(construct)


def repeat(context: Context, count: Expression, body: Callable[[Expression], None]) -> None:
    """A loop that the source does not spell out. `body` gets the index, from 0."""
    counter = _counter(context)
    index, location = Load(counter.address, LONG), context.location
    context.emit(Store(location, counter.address, ZERO, LONG))
    head, after = context.builder.new_block(), context.builder.new_block()
    context.enter(head)
    context.leave_unless(Binary("<", index, count), after)
    body(index)
    _loop(context, head, after, lambda: context.emit(Store(location, counter.address, add(index, ONE), LONG))).close()


def _loop(context: Context, head: int, after: int, advance: Callable[[], None]) -> Construct:
    latch = context.builder.new_block()

    def close() -> None:
        context.enter(latch)
        advance()
        context.jump(head)
        context.builder.current = after

    return Construct("do", close, after=after, next_test=latch)


def _counter(context: Context) -> Place:
    return Place(context.scratch(LONG.size), types.ADDRESS_INTEGER)


def _counted(context: Context, variable: Place, bounds: Sequence[Node]) -> Construct:
    values = [expressions.scalar(context, bound) for bound in bounds]
    is_downward = len(values) > 2 and (
        (isinstance(values[2], Unary) and values[2].operator == "-") or (integer(values[2]) or 0) < 0
    )
    first, last, step = [*map(context.hold, values), ONE, ONE, ONE][:3]
    location, counter = context.location, variable
    start, bound, increment = first, last, step
    if integer(step) is None and not is_downward:
        # The step's sign is not known, so the loop runs on a count of its iterations.
        counter, start, increment = _counter(context), ONE, ONE
        bound = context.hold(trip_count(first, last, step))
    stored = counter.type.ir
    current: Expression = Load(counter.address, stored)
    context.emit(Store(location, counter.address, start, stored))
    head, after = context.builder.new_block(), context.builder.new_block()
    context.enter(head)
    if counter is not variable:
        accesses.write(context, variable, Value(add(first, multiply(binary("-", current, ONE), step))))
    context.leave_unless(Binary(">=" if is_downward else "<=", current, bound), after, context.statement.text)
    following = Binary("+", current, increment)
    return _loop(context, head, after, lambda: context.emit(Store(location, counter.address, following, stored)))


def _nest(context: Context, header: Loop) -> Construct:
    """One loop for each index of `i = 1:n, j = 1:m, mask`."""
    outer, loops, own = context.associations, [], context.program.declared.integer
    context.associations = outer.new_child()
    for counter, bounds in header.counters:
        variable = Place(context.scratch(own.size), own)
        loops.append(_counted(context, variable, bounds))
        context.associations[counter.text.lower()] = variable
    if header.condition and loops and loops[-1].next_test is not None:
        context.leave_unless(
            expressions.scalar(context, header.condition.node), loops[-1].next_test, header.condition.text
        )

    def close() -> None:
        for loop in reversed(loops):
            loop.close()
        context.associations = outer

    keyword = "forall" if header.keyword == "forall" else "do"
    return Construct(keyword, close, next_test=loops[-1].next_test if loops else None)
