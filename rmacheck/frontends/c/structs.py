"""Reports a struct that holds a window, whose methods are the functions that take or return one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from rmacheck.analysis.calls import CallGraph
from rmacheck.api.calls import creates_window
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.symbols import Symbols
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.ir.clients import Exposure, Life, Method, Owner, Role
from rmacheck.ir.expressions import POINTER, Load
from rmacheck.ir.lives import add_arguments, stages
from rmacheck.ir.program import Function, Program

_RESULT = -1


class _Subject(NamedTuple):
    """How a function gets or gives the struct."""

    function: Node
    place: int  # among the parameters
    record: CType
    pointers: int  # 0 for the struct itself, 2 for the address of a pointer to it


def structs(
    functions: Mapping[Function, Node], symbols: Symbols, program: Program, graph: CallGraph
) -> Iterator[Owner]:
    """`functions` are those of a file that lead to RMA calls."""
    helpers = {each for function in functions for each in graph.named_by(function) if each is not function}
    methods: dict[CType, dict[Method, _Subject]] = defaultdict(dict)
    for function, node in functions.items():
        if node.owner is None and node.template is None and len(subjects := list(_subjects(node))) == 1:
            calls = frozenset(graph.rma_calls(function, range(len(function.blocks))))
            creates = creates_window(calls)
            is_given = subjects[0].place != _RESULT
            is_constructor = creates and function not in helpers and (subjects[0].pointers or not is_given)
            role = Role.CONSTRUCTOR if is_constructor else Role.PUBLIC if is_given and not creates else Role.PRIVATE
            method = Method(node.name, role if node.is_external else Role.PRIVATE, calls, is_helper=function in helpers)
            methods[subjects[0].record][method] = subjects[0]
    for own in methods.values():
        yield Owner(list(own), Exposure.UNKNOWN, partial(_build, own, symbols, program))


def _subjects(function: Node) -> Iterator[_Subject]:
    types = [function.type.result, *(each.type for each in function.arguments)]
    for place, ctype in enumerate(types, _RESULT):
        pointers = 0
        while ctype.is_pointer or ctype.is_reference:
            ctype, pointers = ctype.target, pointers + 1
        is_plain = ctype.is_record and not ctype.is_object and pointers <= (1 if place == _RESULT else 2)
        if is_plain and any("MPI_Win" in field.text for field in ctype.fields):
            yield _Subject(function, place, ctype.unqualified, pointers)


def _build(subjects: Mapping[Method, _Subject], symbols: Symbols, program: Program, life: Life) -> Function:
    """The struct starts out as a caller's, which may have filled it in."""
    nodes = [subjects[each].function for each in life.methods]

    def emit_body(context: Context) -> None:
        context.is_library = True
        given = add_arguments(context.builder, 1 + sum(len(each.arguments) for each in nodes))
        context.store(handle := context.scratch(POINTER), next(given), POINTER)
        for function, place, record, pointers in map(subjects.__getitem__, stages(context.builder, life)):
            own = (Load(Load(handle, POINTER), record.ir), Load(handle, POINTER), handle)[pointers]
            arguments = (own if at == place else next(given) for at in range(len(function.arguments)))
            hidden = [context.declare("", function.type.result)] if function.type.result.is_object else []
            result = context.builder.call(context.location, symbols.function_name(function), *hidden, *arguments)
            if place == _RESULT:
                context.store(*((handle, result, POINTER) if pointers else (Load(handle, POINTER), result, record.ir)))

    driver = program.function(
        symbols.generate(f"a call of {nodes[-1].name} after {nodes[0].name}", nodes[-1], emit_body)
    )
    assert driver is not None
    return driver
