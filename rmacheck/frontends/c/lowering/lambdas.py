"""Lambdas. A closure holds its copies in its own fields, and has a named member that points to each other capture."""

from __future__ import annotations

import re

from rmacheck.frontends.c.lowering import initializers, objects, places
from rmacheck.frontends.c.lowering.arithmetic import plus
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.ir.expressions import DYNAMIC, POINTER, Constant, Expression, FunctionName, Load, Member, Unknown
from rmacheck.ir.instructions import Return
from rmacheck.ir.program import Variable

_THIS = "this"
_CAPTURED = re.compile(r"[*&]?\s*(\w+)")
_CAPTURES = re.compile(r"\[([^]]*)")


def is_of_closure(function: Node) -> bool:
    return function.owner is not None and function.owner.name.startswith("(lambda at ")


def captured(context: Context, variable: Node | None) -> Expression:
    """The address of a variable of an enclosing function, or with None of its object."""
    if context.closure is None or context.node.owner is None:
        return Unknown()
    return _copy_in(context.closure, context.node.owner, variable) or Load(_pointer(context.closure, variable), POINTER)


def _key(variable: Node | None) -> tuple[str, int]:
    """The parameters of a pack have one name."""
    if variable is None:
        return _THIS, 0
    others = variable.parent.arguments if variable.kind == Kind.PARAMETER and variable.parent else []
    pack = [each for each in others if each.name == variable.name]
    return variable.name, pack.index(variable) if variable in pack else 0


def _pointer(closure: Expression, variable: Node | None) -> Expression:
    name, index = _key(variable)
    return Member(closure, f"{name} {index}" if index else name, POINTER.size)


def _copy_in(closure: Expression, record: Node | None, variable: Node | None) -> Expression | None:
    """Where a closure keeps its copy of a variable, if it has one."""
    if record is None:
        return None
    name, index = _key(variable)
    # A field has no name, but stands where its variable is first named.
    fields = [each for each in record.type.fields if _written_at(each, _CAPTURED) == name]
    if fields and (fields[0].type.is_reference or (not variable and fields[0].type.is_pointer)):
        return None
    if len(fields) > 1 and variable and variable.kind != Kind.PARAMETER:
        return Unknown()  # a pack with an initializer
    if record.type.size and index < len(fields) and (offset := fields[index].offset) is not None:
        return plus(closure, offset)
    # In a template, clang leaves the fields to the instances.
    listed = "".join(_written_at(record, _CAPTURES).split()).split(",")
    is_copied = bool(fields) or (variable and "=" in listed and f"&{name}" not in listed)
    return Member(closure, f"copy of {name} {index}") if is_copied else None


def _written_at(node: Node, pattern: re.Pattern[str]) -> str:
    at = node.spelled_position
    found = at and pattern.match(at.source.code, at.offset)
    return found[1] if found else ""


def capture(context: Context, closure: Expression, node: Node) -> None:
    record, inside = node.type.declaration, list(node.walk())
    declared = set(inside)
    used = (each.referenced for each in inside if each.kind in (Kind.NAME, Kind.CAPTURE))
    variables = dict.fromkeys(each for each in used if each and each.kind in places.VARIABLES and each not in declared)
    # A capture with an initializer hides the variable of its name, which that initializer may use.
    own = {each.name: each for each in variables if each.initializer and _is_within(each, node)}
    for variable in (each for each in variables if own.get(each.name, each) is each):
        name, ctype = variable.name, variable.type
        if variable.kind == Kind.VARIABLE and places.has_static_storage(variable):
            continue
        copy, pointer = _copy_in(closure, record, variable), _pointer(closure, variable)
        if variable.initializer and name in own:
            initializers.initialize(context, copy or pointer, ctype, variable.initializer)
        elif copy is None:
            context.exposed.add(address := places.variable(context, variable))
            context.store(pointer, address, POINTER)
        elif variable.kind == Kind.PARAMETER and ctype.is_array:
            context.store(copy, Load(places.variable(context, variable), POINTER), POINTER)
        else:
            source = places.variable(context, variable)
            objects.copy(context, copy, source, ctype.target if ctype.is_reference else ctype, "Copy")
        if isinstance(copy, Member) and ctype.is_object:  # its destructor is not followed, so its owner is unknown
            context.store(Unknown(), copy, POINTER)
    if context.this_type is not None:
        if copy := _copy_in(closure, record, None):
            objects.copy(context, copy, context.this, context.this_type, "Copy")
        else:
            context.store(_pointer(closure, None), context.this, POINTER)
    for body in map(context.symbols.function_name, call_operators(record)):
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
