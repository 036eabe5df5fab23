"""The parts that all drivers of a life have in common."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.ir.builder import FunctionBuilder
from rmacheck.ir.clients import BETWEEN_CALLS, IS_USER, Life, Method
from rmacheck.ir.expressions import DYNAMIC, Expression, Load
from rmacheck.ir.program import Variable


def add_arguments(builder: FunctionBuilder, count: int) -> Iterator[Expression]:
    """Values to pass on. They are the driver's own parameters, and so count as a caller's inputs."""
    parameters = [builder.add_parameter(Variable("", DYNAMIC.size, builder.location)) for _ in range(count)]
    return (Load(each, DYNAMIC) for each in parameters)


def stages(builder: FunctionBuilder, life: Life) -> Iterator[Method]:
    """The caller emits the call of each where it is given."""
    for method in life.start:
        yield method
        builder.call(builder.location, BETWEEN_CALLS)
    if life.use and life.is_used_by_all:
        yield life.use
    elif life.use:
        use, after = builder.new_block(), builder.new_block()
        builder.branch(builder.location, builder.call(builder.location, IS_USER), use, after)
        builder.current = use
        yield life.use
        builder.enter(builder.location, after)
    yield from life.end
