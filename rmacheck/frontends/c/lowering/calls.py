"""Lowers calls. A function takes `this` first, then the address for an object that it returns, then its arguments."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rmacheck.frontends.c.lowering import (
    exceptions,
    expressions,
    intrinsics,
    lambdas,
    mpi_calls,
    objects,
    places,
    recovery,
    virtuals,
)
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.classes import is_generated
from rmacheck.frontends.c.syntax.kinds import Kind, TypeKind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.ir.expressions import COMPARISONS, Binary, Expression, FunctionName, Load, Unknown
from rmacheck.ir.instructions import Call, Opaque, Stop, Store

_NEVER_RETURNS = re.compile("noreturn", re.IGNORECASE)


def is_construction(node: Node) -> bool:
    return node.referenced is not None and node.referenced.kind == Kind.CONSTRUCTOR


def returns_reference(node: Node) -> bool:
    callee = None if is_construction(node) else _callee(node)
    return callee is not None and _function_type(callee).result.is_reference


def function_value(context: Context, function: Node, node: Node) -> Expression:
    if mpi_calls.library_call(context, function.name):
        return mpi_calls.as_function(context, function, node)
    if function.holds("CXXMethod_isVirtual"):
        return virtuals.as_function(context, function)
    return FunctionName(context.symbols.function_name(function))


def call(context: Context, node: Node, into: Expression | None = None) -> Expression:
    """Gives what the callee returns, which for a reference is the address. An object is built at `into`."""
    callee = _callee(node)
    if callee is None:  # `T(x)` in a template
        is_cast = len(node.operands) == 1 and not node.operands[0].type.is_record
        return expressions.value(context, node.operands[0]) if is_cast else call_unseen(context, "?", node.operands)
    return call_of(context, node, callee.bare, node.arguments, into)


def call_of(
    context: Context, node: Node, callee: Node, arguments: Sequence[Node], into: Expression | None = None
) -> Expression:
    if callee.kind == Kind.BINARY and callee.operator in places.TO_MEMBER and _function_type(callee).is_function:
        return _call_through_member(context, node, callee, arguments, into)
    name = _name(callee)
    if callee.kind == Kind.NAME and (spelled := mpi_calls.library_call(context, name)):
        return mpi_calls.mpi_call(context, callee, spelled, arguments)
    function = _function(callee) or _resolve(context, callee, name, len(arguments))
    if function is None and not _function_type(callee).is_function:
        return _call_unresolved(context, node, callee, name, arguments)
    if function is not None and (result := intrinsics.lower(context, node, function, arguments)) is not None:
        return result

    if function is not None and function.kind == Kind.CONVERSION and function.owner and lambdas.is_of_closure(function):
        return lambdas.as_function(context, function.owner)

    hidden: list[Expression] = []
    if function is not None and function.owner is not None:
        if callee.kind == Kind.MEMBER:
            address, ctype = places.object_of(context, callee)
        else:  # an operator
            address, ctype, arguments = places.place(context, arguments[0]), arguments[0].type, arguments[1:]
        hidden.append(places.part_of(context, address, ctype, function.owner))
        if is_generated(function) and name == "operator=" and context.classes.is_assigned_as_bytes(function.owner.type):
            return _assign(context, node, context.hold(hidden[0]), function.owner.type, arguments[0])
        if function.kind == Kind.DESTRUCTOR:
            objects.destroy(context, hidden[0], function.owner.type)
            return Unknown()
    signature = function.type if function else _function_type(callee)
    if signature.result.is_object:
        hidden.append(into or context.declare("", signature.result))
    if function is None:
        result = emit_call(context, node, expressions.value(context, callee), hidden, signature, arguments)
    elif function.owner is not None and node.holds("Cursor_isDynamicCall"):
        target, hidden[0] = virtuals.look_up(context, hidden[0], function)
        result = emit_call(context, node, target, hidden, signature, arguments, function)
    else:
        recovery.beware_of_macro(context, function, arguments)
        result = call_function(context, node, function, hidden, arguments)
    return Load(hidden[-1], signature.result.ir) if signature.result.is_object else result


def _call_through_member(
    context: Context, node: Node, callee: Node, arguments: Sequence[Node], into: Expression | None
) -> Expression:
    whole, method = callee.operands
    is_arrow, signature = callee.operator == "->*", _function_type(callee)
    hidden = [context.hold(expressions.value(context, whole) if is_arrow else places.place(context, whole))]
    if signature.result.is_object:
        hidden.append(into or context.declare("", signature.result))
    result = emit_call(context, node, expressions.value(context, method), hidden, signature, arguments)
    return Load(hidden[-1], signature.result.ir) if signature.result.is_object else result


def call_function(
    context: Context, node: Node | None, function: Node, hidden: Sequence[Expression], arguments: Sequence[Node]
) -> Expression:
    name = FunctionName(context.symbols.function_name(function))
    result = emit_call(context, node, name, hidden, function.type, arguments, function)
    if function.definition is None and _NEVER_RETURNS.search(function.type.name + _declaring_text(function)):
        context.builder.terminate(Stop(context.location, is_failure=True))
    return result


def emit_call(
    context: Context,
    node: Node | None,
    callee: Expression,
    hidden: Sequence[Expression],
    signature: CType,
    arguments: Sequence[Node],
    function: Node | None = None,
) -> Expression:
    """A node of `arguments` that is a parameter, and each one that is left out, stands for the default."""
    values, texts = list(hidden), [""] * len(hidden)
    read_only = {0} if function and function.holds("CXXMethod_isConst") else set()
    declared = function.arguments if function else []
    for index in range(max(len(arguments), len(declared))):
        parameter = signature.parameters[index] if index < len(signature.parameters) else None
        argument = arguments[index] if index < len(arguments) else None
        if index < len(declared) and (argument is None or not (argument.is_written or argument.children)):
            argument = declared[index].initializer
        if parameter and (parameter.is_pointer or parameter.is_reference) and parameter.target.is_const:
            read_only.add(len(values))
        values.append(_pass(context, argument, parameter) if argument else Unknown())
        texts.append(context.text(argument) if argument else "")
    location = context.at(node) if node else context.location
    if signature.name.endswith("...)") and not (function and recovery.is_library(function)):
        # What `va_arg` gives is unknown, so the callee may do anything with these.
        extras = list(zip(arguments, values[len(hidden) :], strict=False))[len(signature.parameters) :]
        if kept := [context.hold(value) for each, value in extras if not _is_plain_data(each.type)]:
            context.builder.call(location, "?", *kept)
    result = context.builder.new_temp()
    context.emit(step := Call(location, result, callee, tuple(values), tuple(texts), frozenset(read_only)))
    if context.symbols.tree.may_catch and not (function and recovery.is_library(function) and not function.definition):
        exceptions.follow(context, step, function)
    return result


def call_unseen(context: Context, name: str, arguments: Sequence[Node], *hidden: Expression) -> Expression:
    """Call what has no known parameters, any of which may be a reference."""
    values = [*hidden, *(recovery.reach(context, argument) for argument in arguments)]
    return context.builder.call(context.location, name, *values)


def _is_plain_data(ctype: CType) -> bool:
    return ctype.kind in kinds.FLOATING_TYPES or (ctype.is_pointer and ctype.target.kind == TypeKind.CHAR)


def _pass(context: Context, argument: Node, parameter: CType | None) -> Expression:
    if parameter is None:
        return expressions.value(context, argument)
    if parameter.is_reference or parameter.is_object:
        return places.place(context, argument)
    return expressions.value_as(context, argument, parameter)


def _assign(context: Context, node: Node, address: Expression, record: CType, source: Node) -> Expression:
    value = Load(places.place(context, source), record.ir, context.text(source), context.at(source))
    if not objects.is_empty(context, record):
        context.emit(Store(context.at(node), address, value, record.ir, context.text(node.operands[0])))
    return address


def _callee(node: Node) -> Node | None:
    """It is the first child, but the second where an operator is written after its first operand."""
    operands, arguments = node.operands, node.arguments
    if len(operands) != len(arguments) + 1 or node.children[0] is not operands[0]:
        return None
    return operands[1] if arguments and operands[0].is_same(arguments[0]) else operands[0]


def _function(callee: Node) -> Node | None:
    declaration = callee.referenced if callee.kind in (Kind.NAME, Kind.MEMBER) else None
    return declaration if declaration is not None and declaration.kind in kinds.FUNCTIONS else None


def _function_type(callee: Node) -> CType:
    if (function := _function(callee.bare)) is not None:
        return function.type
    if callee.bare.kind == Kind.BINARY and callee.bare.operator in places.TO_MEMBER:
        member = callee.bare.operands[1].type.target
        return member if member.is_function else callee.type
    return callee.type.target if callee.type.is_pointer else callee.type


def _overloaded(callee: Node) -> Node | None:
    return next((child for child in callee.children if child.kind == Kind.OVERLOADED_NAME), None)


def _name(callee: Node) -> str:
    if (overloaded := _overloaded(callee)) is not None:
        return overloaded.name
    return callee.name if callee.kind == Kind.NAME else places.member_name(callee)


def _resolve(context: Context, callee: Node, name: str, count: int) -> Node | None:
    """The one function that a call can mean, where clang left the choice open: in a template, or after an error."""
    if (overloaded := _overloaded(callee)) is not None:
        candidates = overloaded.overloads
    elif callee.kind == Kind.MEMBER and callee.referenced is None:
        base = callee.operands[0].type if callee.operands else context.this_type
        record = (base.target if base.is_pointer else base).declaration if base else None
        candidates = [method for method in context.classes.methods(record) if method.name == name]
    else:
        return None
    if len(candidates) > 1:
        required = {each: sum(parameter.initializer is None for parameter in each.arguments) for each in candidates}
        candidates = [each for each in candidates if required[each] <= count <= len(each.arguments)]
    if len(candidates) != 1 or candidates[0].kind not in kinds.FUNCTIONS:
        return None
    function = candidates[0]
    # A template may have specializations, so only one that leads to MPI is worth the guess.
    if function.kind == Kind.FUNCTION_TEMPLATE and name not in context.symbols.communicating_names:
        return None
    is_usable = (function.owner is None or callee.kind == Kind.MEMBER) and not function.type.result.is_reference
    return function if is_usable else None


def _call_unresolved(context: Context, node: Node, callee: Node, name: str, arguments: Sequence[Node]) -> Expression:
    if callee.kind == Kind.MEMBER or recovery.is_member(callee):
        address, ctype = places.object_of(context, callee)
        is_own = not callee.text.removesuffix(name).rstrip().endswith("->")  # and not of what a smart pointer holds
        is_standard = is_own and ctype is not None and ctype.unqualified.name.startswith("std::")
        return call_unseen(context, f"std::{name}" if is_standard else f".{name}", arguments, address)
    if (overloaded := _overloaded(callee)) is None:
        return call_unseen(context, f"{callee.text}()", arguments, recovery.reach(context, callee))
    # In a template, clang leaves a comparison open if any class has overloaded it, even that of a status with 0.
    if (sign := name.removeprefix("operator")) in COMPARISONS and any(each.constant is not None for each in arguments):
        first, second = (expressions.value(context, each) for each in arguments)
        return Binary(sign, first, second, arguments[0].type.ir)
    if name in context.symbols.communicating_names:
        context.emit(Opaque(context.at(node), f"the call of `{name}` cannot be resolved", may_call_mpi=True))
    if name.startswith("MPI"):
        values = [expressions.value(context, argument) for argument in arguments]
        return context.builder.call(context.at(node), name, *values)
    is_standard = any(each.parent and each.parent.name == "std" for each in overloaded.overloads)
    return call_unseen(context, f"std::{name}" if is_standard else f"{name}()", arguments)


def _declaring_text(function: Node) -> str:
    """With the rest of the line before it, where `[[noreturn]]` stands."""
    if function.start is None or function.end is None or recovery.is_library(function):
        return ""
    source, offset = function.start
    return source.code[
        max(source.code.rfind(";", 0, offset), source.code.rfind("}", 0, offset), offset - 40, 0) : function.end.offset
    ]
