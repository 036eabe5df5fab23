"""`do`, `do while`, `do concurrent` and `forall`."""

from __future__ import annotations

from collections.abc import Callable

from rmacheck.frontends.fortran.lowering import accesses, designators, expressions, openmp, types
from rmacheck.frontends.fortran.lowering.arithmetic import ONE, ZERO, add, binary, integer, multiply, trip_count
from rmacheck.frontends.fortran.lowering.context import Construct, Context
from rmacheck.frontends.fortran.lowering.values import Place, Value
from rmacheck.frontends.fortran.syntax.text import KEYWORD_ARGUMENT, Form, split
from rmacheck.ir.expressions import LONG, Binary, Expression, Load, Unary
from rmacheck.ir.instructions import Store

_WHILE = Form("while <>")
_CONCURRENT = Form("concurrent <>.*")


def do(context: Context, label: str, control: str) -> None:
    if header := _CONCURRENT(control):
        construct = _nest(context, "do", header[1])
    elif counted := KEYWORD_ARGUMENT(control):
        shared = openmp.begin_worksharing(context, counted[1])
        variable = designators.designate_text(context, counted[1])
        construct = _counted(context, variable or _counter(context), split(counted[2]), context.statement.text)
        if shared:
            openmp.share_iterations(context, construct, shared)
    else:
        head, after = context.builder.new_block(), context.builder.new_block()
        context.enter(head)
        if control:
            condition = (_WHILE(control) or ["", control])[1]
            context.leave_unless(expressions.scalar(context, condition), after, condition)
        construct = _loop(context, head, after, lambda: None)
    construct.name, construct.label = context.statement.construct_name, int(label) if label else None
    context.constructs.append(construct)


def forall(context: Context, header: str) -> None:
    context.constructs.append(_nest(context, "forall", header))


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


def _counted(context: Context, variable: Place, bounds: list[str], text: str) -> Construct:
    values = [expressions.scalar(context, bound) for bound in bounds]
    is_downward = len(values) > 2 and (isinstance(values[2], Unary) or (integer(values[2]) or 0) < 0)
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
    context.leave_unless(Binary(">=" if is_downward else "<=", current, bound), after, text)
    if counter is not variable:
        accesses.write(context, variable, Value(add(first, multiply(binary("-", current, ONE), step))))
    following = Binary("+", current, increment)
    return _loop(context, head, after, lambda: context.emit(Store(location, counter.address, following, stored)))


def _nest(context: Context, keyword: str, header: str) -> Construct:
    """One loop for each index of `i = 1:n, j = 1:m, mask`."""
    outer, loops, own = context.associations, [], context.program.declared.integer
    context.associations = outer.new_child()
    for item in split(split(header, "::")[-1] if header else ""):
        if index := KEYWORD_ARGUMENT(item):
            variable = Place(context.scratch(own.size), own)
            loops.append(_counted(context, variable, split(index[2], ":"), item))
            context.associations[index[1].lower()] = variable
        elif loops and loops[-1].next_test is not None:
            context.leave_unless(expressions.scalar(context, item), loops[-1].next_test, item)

    def close() -> None:
        for loop in reversed(loops):
            loop.close()
        context.associations = outer

    return Construct(keyword, close, next_test=loops[-1].next_test if loops else None)
