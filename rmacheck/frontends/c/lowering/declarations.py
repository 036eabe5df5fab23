"""Lowers the declaration of a local variable."""

from __future__ import annotations

import re
from functools import partial

from rmacheck.frontends.c.lowering import expressions, initializers, objects, places
from rmacheck.frontends.c.lowering.arithmetic import ONE
from rmacheck.frontends.c.lowering.context import Context, Scope
from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.kinds import Kind, TypeKind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.frontends.c.text import NAME
from rmacheck.ir.expressions import INT, POINTER, Constant, Expression, Global, Load, Member, Unary
from rmacheck.ir.instructions import Opaque

_CLEANUP = re.compile(r"_*cleanup_*\s*\(\s*(\w+)")


def declare(context: Context, node: Node) -> None:
    if node.kind == Kind.TYPEDEF:
        note_lengths(context, node)
    elif node.kind == Kind.VARIABLE and places.has_static_storage(node):
        if is_initialized_in_place(node):
            _initialize_once(context, node)
    elif node.kind == Kind.VARIABLE:
        _declare_variable(context, node)
    elif node.kind == Kind.UNEXPOSED_DECLARATION and node.initializer is not None:
        _declare_variable(context, node)
        _bind_parts(context, node)


def note_lengths(context: Context, node: Node) -> None:
    """Evaluate the lengths of the variable-length arrays in a declared type, which libclang lists innermost first."""
    arrays: list[CType] = []
    ctype = node.type
    while ctype.is_pointer:
        arrays += [ctype] if ctype.kind in (TypeKind.FIXED_ARRAY, TypeKind.VARIABLE_ARRAY) else []
        ctype = ctype.target
    if any(array.length is None for array in arrays):
        written = [each for each in node.operands if not (node.initializer and each.is_same(node.initializer))]
        unknown = [array for array in reversed(arrays) if array.unqualified not in context.lengths]
        for array, length in zip(unknown, written, strict=False):
            context.lengths[array.unqualified] = context.hold(expressions.full_value(context, length))


def is_initialized_in_place(variable: Node) -> bool:
    """Whether this is a static local that gets its value when control first passes it."""
    is_local = variable.parent is not None and variable.parent.kind in kinds.FUNCTIONS
    if not is_local or variable.initializer is None:
        return False
    return any(each.kind in (Kind.CALL, Kind.NEW) or _is_automatic(each) for each in variable.initializer.walk())


def _is_automatic(node: Node) -> bool:
    declaration = node.referenced if node.kind == Kind.NAME else None
    return (
        declaration is not None and declaration.kind in places.VARIABLES and not places.has_static_storage(declaration)
    )


def _initialize_once(context: Context, node: Node) -> None:
    assert node.initializer is not None
    address = Global(context.symbols.variable_name(node))
    is_done = Global(context.symbols.flag_name(node))
    with context.only_if(Unary("not", Load(is_done, INT))), context.scope():
        context.store(is_done, ONE, INT)
        initializers.initialize(context, address, node.type, node.initializer, scope=Scope(None, is_lasting=True))


def _declare_variable(context: Context, node: Node) -> None:
    ctype, scope = node.type, context.scopes[-1]
    note_lengths(context, node)
    address: Expression
    if node is context.returned_variable and context.result is not None:
        address = context.result
    elif node.holds("isInvalidDeclaration"):
        address = context.builder.call(context.location, "?")
    else:
        address = context.declare(node.name, ctype)
        if len(context.scopes) > context.outermost_depth:
            context.end_life_with(scope, address)
    context.variables[node] = Load(address, POINTER) if ctype.is_reference else address
    with context.scope():
        if node.initializer is not None:
            initializers.initialize(context, address, ctype, node.initializer, node.name, scope)
        elif not ctype.is_reference:
            objects.initialize_by_default(context, address, ctype)
    if handles := _handles_given_to_unknown_class(node):  # it may be a guard that locks a window
        context.builder.call(context.location, "a constructor", *(expressions.value(context, x) for x in handles))
        scope.cleanups.append(partial(_call_cleanup, context, "a destructor", address))
    elif _may_be_a_guard(context, node):
        reason = f"the destructor of `{node.name}` is not known"
        scope.cleanups.append(lambda: context.emit(Opaque(context.location, reason, may_call_mpi=True)))
    if ctype.innermost.is_object:
        context.exposed.add(address)
        if node is not context.returned_variable:
            objects.destroy_with(context, scope, address, ctype)
    for attribute in (child for child in node.children if child.kind == Kind.UNEXPOSED_ATTRIBUTE):
        if (function := _cleanup_function(context, node, attribute)) is not None:
            context.exposed.add(address)
            scope.cleanups.append(partial(_call_cleanup, context, function, address))


def _is_unknown(variable: Node) -> bool:
    return variable.type.is_unknown or (variable.initializer is not None and not variable.initializer.type.kind)


def _handles_given_to_unknown_class(variable: Node) -> list[Node]:
    names = (each for each in variable.walk() if each.kind in (Kind.NAME, Kind.MEMBER)) if _is_unknown(variable) else ()
    return [each for each in names if each.type.is_handle]


def _may_be_a_guard(context: Context, variable: Node) -> bool:
    """Whether its class is not known, and it is made by code that leads to RMA calls, or is given some."""
    if not variable.tree.is_cxx or not (_is_unknown(variable) or variable.holds("isInvalidDeclaration")):
        return False
    return not context.symbols.mentions.to_rma.isdisjoint(NAME.findall(variable.text))


def _cleanup_function(context: Context, variable: Node, attribute: Node) -> str | None:
    """For GNU's `cleanup(function)`. If a macro hides which function it is, the name is of none that has source."""
    written = attribute.spelled_position
    if written is None or not (cleanup := _CLEANUP.match(written.source.code, written.offset)):
        return None
    named = (each for each in context.symbols.definitions if each.kind == Kind.FUNCTION and each.name == cleanup[1])
    return next(map(context.symbols.function_name, named), f"the cleanup of {variable.name}")


def _call_cleanup(context: Context, function: str, address: Expression) -> None:
    context.builder.call(context.location, function, address)


def _bind_parts(context: Context, node: Node) -> None:
    """The names of a structured binding."""
    whole, ctype = context.variables[node], node.type.target if node.type.is_reference else node.type
    fields = ctype.fields
    if len(fields) == 1 and fields[0].type.is_array:  # std::array
        ctype = fields[0].type
    names = [child for child in node.children if child.kind == Kind.UNEXPOSED_DECLARATION]
    for index, name in enumerate(names):
        if ctype.is_array:
            address = places.step(context, whole, Constant(index), ctype.target)
        elif index < len(fields):
            address = places.field_address(whole, fields[index])
            address = Load(address, POINTER) if fields[index].type.is_reference else address
        else:
            address = Member(whole, name.name)
        context.variables[name] = address
