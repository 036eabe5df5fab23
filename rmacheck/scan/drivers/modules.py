"""Takes the functions of a file that keep a window in global state for the methods of one object."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial

from rmacheck.analysis.calls import CallGraph
from rmacheck.api.calls import creates_window
from rmacheck.ir.builder import FunctionBuilder
from rmacheck.ir.clients import Exposure, Life, Method, Owner, Role
from rmacheck.ir.expressions import Global, walk
from rmacheck.ir.instructions import MpiCall
from rmacheck.ir.lives import add_arguments, stages
from rmacheck.ir.program import Function, Program, Unit


def modules(unit: Unit, program: Program) -> Iterator[Owner]:
    """One for each global that holds a handle. A function without parameters can only free a window of that kind."""
    if unit.programs or not creates_window(step.name for step in unit.instructions() if isinstance(step, MpiCall)):
        return
    graph = CallGraph(program)
    reached = {entry: graph.towards_rma(entry) for entry in unit.entries if program.function(entry.name) is entry}
    helpers = {each for functions in reached.values() for each in functions[1:]}
    by_handle: dict[str, dict[Function, list[MpiCall]]] = defaultdict(lambda: defaultdict(list))
    for entry in (each for each in reached if each not in helpers):
        for step in (step for each in reached[entry] for step in each.instructions() if isinstance(step, MpiCall)):
            if "win" in step.arguments:
                names = (part.name for part in walk(step.arguments["win"].value) if isinstance(part, Global))
                by_handle[next(names, "")][entry].append(step)
    for handle, calls in by_handle.items():
        methods = {_method(entry, steps): entry for entry, steps in calls.items()}
        if not handle:
            methods = {
                method: entry
                for method, entry in methods.items()
                if method.role is Role.CONSTRUCTOR or ("Win_free" in method.calls and not entry.parameter_count)
            }
        yield Owner(list(methods), Exposure.UNKNOWN, partial(_build, methods))


def _method(entry: Function, steps: list[MpiCall]) -> Method:
    calls = frozenset(step.name for step in steps)
    return Method(entry.name, Role.CONSTRUCTOR if creates_window(calls) else Role.PUBLIC, calls)


def _build(functions: Mapping[Method, Function], life: Life) -> Function:
    """It is located at its last function, and so is not run where a program has reached that."""
    last = functions[life.methods[-1]]
    builder = FunctionBuilder(f"a call of {last.name} after {life.start[0].name}", last.location)
    arguments = add_arguments(builder, sum(functions[each].parameter_count for each in life.methods))
    for function in map(functions.__getitem__, stages(builder, life)):
        builder.call(last.location, function.name, *(next(arguments) for _ in range(function.parameter_count)))
    return builder.finish(last.location, is_library=True)
