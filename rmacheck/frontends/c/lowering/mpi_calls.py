"""Lowers the calls of MPI's table, with what the source says about their arguments."""

from __future__ import annotations

from collections.abc import Sequence

from rmacheck.api.calls import CALLS
from rmacheck.api.signature import ArgumentType, Parameter
from rmacheck.api.spellings import SpelledCall, find_call
from rmacheck.frontends.c.lowering import expressions
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.lowering.elements import axes_of, element_of
from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.kinds import Kind, TypeKind
from rmacheck.frontends.c.syntax.nodes import Node, Position
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.frontends.c.text import NAME
from rmacheck.ir.expressions import DYNAMIC, Category, Expression, FunctionName, Load, Unknown
from rmacheck.ir.instructions import MpiArgument, MpiCall, Opaque, Return
from rmacheck.ir.program import Variable


def library_call(context: Context, name: str) -> SpelledCall | None:
    """Without its library's header, a name that is not MPI's is the program's own."""
    call = find_call(name)
    return call if call and (not call.spec.meaning or call.spelling.library in context.symbols.tree.libraries) else None


def mpi_call(context: Context, callee: Node, call: SpelledCall, arguments: Sequence[Node]) -> Expression:
    if call.spec.overload and len(arguments) != len(call.spec.parameters):
        call = call._replace(spec=CALLS[call.spec.overload])
    location, parameters = context.at(callee), call.spec.parameters
    written = _written_at(callee)
    texts = _texts(callee, written, arguments)
    values = [expressions.value(context, argument) for argument in arguments]
    result = context.builder.new_temp()
    if len(arguments) != len(parameters):
        reason = f"the call has {len(arguments)} arguments in place of {len(parameters)}"
        context.emit(Opaque(location, reason, tuple(values), may_call_mpi=True))
        return Unknown()
    by_role = {each[0].role: _argument(*each) for each in zip(parameters, arguments, values, texts, strict=True)}
    written_at = written.location if written else location
    context.emit(MpiCall(location, result, call.spec.name, by_role, written_at, call.spelling, call.large))
    return result


def as_function(context: Context, function: Node, node: Node) -> Expression:
    """A function that makes the call, for a pointer to point to."""
    call = find_call(function.name)
    assert call is not None

    def emit_body(inner: Context) -> None:
        inner.is_library = True
        holders = {
            each.role: inner.builder.add_parameter(Variable("", DYNAMIC.size, inner.location))
            for each in call.spec.parameters
        }
        by_role = {role: MpiArgument(Load(holder, DYNAMIC)) for role, holder in holders.items()}
        result, location = inner.builder.new_temp(), context.at(node)
        inner.emit(MpiCall(location, result, call.spec.name, by_role, location, call.spelling, call.large))
        inner.builder.terminate(Return(location, result))

    return FunctionName(context.symbols.generate(f"&{function.name}", function, emit_body))


def _written_at(callee: Node) -> Position | None:
    seen = callee.position
    if seen is not None and find_call(_word_at(seen)):
        return seen
    return callee.spelled_position or seen


def _word_at(position: Position) -> str:
    word = NAME.match(position.source.code, position.offset)
    return word[0] if word else ""


def _texts(callee: Node, written: Position | None, arguments: Sequence[Node]) -> list[str]:
    """As they stand in the call. In a macro's definition, a parameter gives way to the text that was passed for it."""
    listed = written.source.arguments(written.offset + len(_word_at(written))) if written else None
    if listed is None or len(listed) != len(arguments):
        return [argument.text for argument in arguments]
    if written == callee.position:
        return listed
    return [
        argument.bare.text if NAME.fullmatch(text.strip("()")) and argument.bare.start != callee.start else text
        for text, argument in zip(listed, arguments, strict=True)
    ]


def _argument(parameter: Parameter, node: Node, value: Expression, text: str) -> MpiArgument:
    pointee = _pointee(node) if parameter.by_address else None
    if pointee is None:
        return MpiArgument(value, text, is_literal=node.bare.kind == Kind.INTEGER and text[:1].isdigit())
    if parameter.type is ArgumentType.BUFFER:
        return MpiArgument(value, text, element=element_of(pointee), axes=axes_of(pointee))
    if parameter.role == "baseptr" and pointee.is_pointer:
        return MpiArgument(value, text, axes=axes_of(pointee.target))
    is_integer = pointee.ir.category in (Category.INTEGER, Category.UNSIGNED)
    holds_address = parameter.needs_address_kind and parameter.type is not ArgumentType.POINTER
    return MpiArgument(value, text, width=pointee.size if is_integer and holds_address else None)


def _pointee(node: Node) -> CType | None:
    """What an argument points to, before any conversion to the parameter's type or cast to `void *`."""
    node = node.bare
    while (
        node.kind in kinds.CASTS and node.operands and node.type.is_pointer and node.type.target.kind == TypeKind.VOID
    ):
        node = node.operands[-1].bare
    return node.type.target if node.type.is_pointer else None
