"""Lambdas. A closure has a named member for each capture, which points to the variable or to a copy of it."""

from __future__ import annotations

import re

from rmacheck.frontends.c.lowering import initializers, objects, places
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.lowering.elements import element_of
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.ir.expressions import DYNAMIC, POINTER, Constant, Expression, FunctionName, Load, Member, Unknown
from rmacheck.ir.instructions import Allocate, Return
from rmacheck.ir.program import Variable
from rmacheck.model.memory import Storage

THIS = "this"

_SUBSCRIPT = re.compile(r"\[[^][]*\]")


def is_of_closure(function: Node) -> bool:
    return function.owner is not None and function.owner.name.startswith("(lambda at ")


def captured(context: Context, name: str) -> Expression:
    """The address of a variable of an enclosing function."""
    return Unknown() if context.closure is None else Load(Member(context.closure, name, POINTER.size), POINTER)


def capture(context: Context, closure: Expression, node: Node) -> None:
    listed = ["".join(entry.split()) for entry in _SUBSCRIPT.sub("", node.text[1:]).partition("]")[0].split(",")]
    inside = list(node.walk())
    declared = set(inside)
    used = (each.referenced for each in inside if each.kind in (Kind.NAME, Kind.CAPTURE))
    variables = dict.fromkeys(each for each in used if each and each.kind in places.VARIABLES and each not in declared)
    # A capture with an initializer hides the variable of its name, which that initializer may use.
    own = {each.name: each for each in variables if each.initializer and _is_within(each, node)}
    for variable in (each for each in variables if own.get(each.name, each) is each):
        name, ctype = variable.name, variable.type
        if variable.kind == Kind.VARIABLE and places.has_static_storage(variable):
            continue
        if variable.initializer and name in own:
            address = _allocate(context, name, ctype)
            initializers.initialize(context, address, ctype, variable.initializer)
            address = Load(address, POINTER) if ctype.is_reference else address
        elif (name in listed or ("=" in listed and f"&{name}" not in listed)) and (ctype.size or not ctype.is_array):
            ctype = ctype.target if ctype.is_reference else ctype
            objects.copy(
                context, address := _allocate(context, name, ctype), places.variable(context, variable), ctype, "Copy"
            )
        else:
            context.exposed.add(address := places.variable(context, variable))
        context.store(Member(closure, name, POINTER.size), address, POINTER)
    if context.this_type is not None:
        this = _allocate(context, "*this", context.this_type) if "*this" in listed else context.this
        if "*this" in listed:
            objects.copy(context, this, context.this, context.this_type, "Copy")
        context.store(Member(closure, THIS, POINTER.size), this, POINTER)
    for body in map(context.symbols.function_name, call_operators(node.type.declaration)):
        context.symbols.lambdas.append(body)
        context.store(Member(closure, "operator()", POINTER.size), FunctionName(body), POINTER)  # for unseen code


def _is_within(variable: Node, node: Node) -> bool:
    at, start, end = variable.position, node.start, node.end
    return bool(at and start and end and at.source is start.source and start.offset < at.offset < end.offset)


def call_operators(closure: Node | None) -> list[Node]:
    return [each for each in closure.children if each.name == "operator()"] if closure else []


def as_function(context: Context, closure: Node) -> Expression:
    """The plain function that a lambda without captures converts to."""
    if not (operators := call_operators(closure)):
        return Unknown()
    count = len(operators[0].arguments) + operators[0].type.result.is_object

    def emit_body(inner: Context) -> None:
        inner.is_library = True
        holders = [inner.builder.add_parameter(Variable("", DYNAMIC.size, inner.location)) for _ in range(count)]
        name = inner.symbols.function_name(operators[0])
        result = inner.builder.call(inner.location, name, Constant(0), *(Load(each, DYNAMIC) for each in holders))
        inner.builder.terminate(Return(inner.location, result))

    return FunctionName(context.symbols.generate("lambda", closure, emit_body))


def _allocate(context: Context, name: str, ctype: CType) -> Expression:
    block = context.builder.new_temp()
    context.emit(Allocate(context.location, block, context.size_of(ctype), Storage.HEAP, name, element_of(ctype)))
    if ctype.is_object:  # its destructor is not followed, so it is left to an unknown owner
        context.store(Unknown(), block, POINTER)
    return block
