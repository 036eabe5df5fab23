"""Lowers an expression to its value, its effects, or a branch."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from rmacheck.frontends.c import stand_ins
from rmacheck.frontends.c.lowering import calls, exceptions, objects, places, recovery, statements, templates, virtuals
from rmacheck.frontends.c.lowering.arithmetic import ONE, ZERO, convert, times, truth
from rmacheck.frontends.c.lowering.bit_fields import forget_overlaid, narrowed
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.kinds import Kind, TypeKind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.frontends.c.text import ANY_LINE
from rmacheck.ir import expressions as ir
from rmacheck.ir.expressions import Binary, Category, Constant, Expression, Load, Type, Unary, Unknown
from rmacheck.ir.instructions import Store

_MODIFYING = frozenset({"=", "++", "--", "x++", "x--"})


class Modification(NamedTuple):
    address: Expression
    value: Expression


def value(context: Context, node: Node) -> Expression:
    return _HANDLERS.get(node.kind, _unexposed)(context, node)


def value_as(context: Context, node: Node, ctype: CType) -> Expression:
    return convert(value(context, node), node.type, ctype)


def full_value(context: Context, node: Node) -> Expression:
    """The value of an expression that is part of no other, after its temporaries have died."""
    with context.scope() as scope:
        result = value(context, node)
        return context.hold(result) if scope.cleanups else result


def discard(context: Context, node: Node) -> None:
    while node.kind == Kind.PARENTHESES or node.is_implicit or (node.kind in kinds.CASTS and node.operands):
        node = node.operands[-1]
    is_operator = node.kind in (Kind.UNARY, Kind.BINARY)
    if node.kind == Kind.COMPOUND_ASSIGNMENT or (is_operator and node.operator in _MODIFYING):
        modify(context, node, is_used=False)
    elif is_operator and node.operator == ",":
        for operand in node.operands:
            discard(context, operand)
    elif node.kind == Kind.CONDITIONAL:
        alternatives(context, node, lambda arm: discard(context, arm))
    elif node.type.is_object or (node.kind == Kind.CALL and calls.returns_reference(node)):
        places.place(context, node)
    else:
        result = value(context, node)
        if any(isinstance(part, Load) and part.text for part in ir.walk(result)):
            context.hold(result)


def branch(context: Context, node: Node, then: int, otherwise: int, is_constexpr: bool = False) -> None:
    test = node.bare
    if test.kind == Kind.UNARY and test.operator == "!":
        branch(context, test.operands[0], otherwise, then, is_constexpr)
    elif test.kind == Kind.BINARY and test.operator in ("&&", "||"):
        left, right = test.operands
        second = context.builder.new_block()
        branch(context, left, *((second, otherwise) if test.operator == "&&" else (then, second)), is_constexpr)
        context.enter(second)
        branch(context, right, then, otherwise, is_constexpr)
    else:
        condition = full_value(context, test)
        if isinstance(condition, Constant):
            condition = truth(condition)
        elif is_constexpr and (not test.type.size or Unknown() in ir.walk(condition)):
            condition = context.fixed_unknown("".join(test.text.split()))
        context.builder.branch(context.at(test), condition, then, otherwise, context.text(test))


def alternatives(context: Context, node: Node, lower: Callable[[Node], None]) -> None:
    """Lower each arm of `a ? b : c` in a block of its own."""
    condition, *arms = node.operands
    then, otherwise, after = context.blocks(3)
    branch(context, condition, then, otherwise)
    for block, arm in zip((then, otherwise), arms, strict=True):
        context.enter(block)
        with context.scope():
            lower(arm)
        context.jump(after)
    context.enter(after)


def choose(context: Context, node: Node, stored: Type, lower: Callable[[Node], Expression]) -> Expression:
    result = context.scratch(stored)
    alternatives(context, node, lambda arm: context.store(result, lower(arm), stored))
    return Load(result, stored)


def modify(context: Context, node: Node, *, is_used: bool = True) -> Modification:
    """An assignment, an increment or a decrement."""
    changed, *others = node.operands
    operator, stored = node.operator, places.declared_type(context, changed).ir
    operand = value(context, others[0]) if others else ONE
    address = written = places.target(context, changed)
    location, text = context.at(changed), context.text(changed)
    if (operator != "=" or is_used) and not isinstance(address, ir.Global):
        address = context.hold(address)
    old = narrowed(Load(address, stored, text, location), changed)
    if is_used and operator.startswith("x"):
        old = context.hold(old)
    if operator == "=":
        new = operand
    elif changed.type.is_pointer:
        new = Binary(operator[-2], old, times(operand, places.stride(context, changed.type.target)))
    elif not others:
        new = Binary(operator[-1], old, operand, stored)
    else:
        other = others[0].type.ir
        is_floating = other.category is Category.FLOAT and stored.category is not Category.FLOAT
        common = other if is_floating or (other.size >= stored.size and operator[0] not in "<>") else stored
        new = Binary(operator[:-1], old, operand, common)
        if common != stored or stored.size < ir.INT.size:
            new = convert(new, others[0].type, changed.type)
    if is_used:
        new = context.hold(new)
    context.emit(Store(location, address, new, stored, text))
    forget_overlaid(context, written, changed)
    return Modification(address, old if operator.startswith("x") else narrowed(new, changed))


def _read(context: Context, node: Node) -> Expression:
    ctype = places.declared_type(context, node)
    if ctype.is_array or ctype.is_function:
        return places.place(context, node)
    return narrowed(Load(places.target(context, node), ctype.ir, context.text(node), context.at(node)), node)


def _name(context: Context, node: Node) -> Expression:
    declaration = node.referenced
    if declaration is None:
        return _unexposed(context, node) if node.kind == Kind.NAME else _read(context, node)
    if declaration.kind == Kind.PARAMETER and (declaration.type.is_array or declaration.type.is_function):
        return Load(places.variable(context, declaration), ir.POINTER)
    if declaration.kind == Kind.ENUMERATOR:
        if declaration.name == ANY_LINE or stand_ins.is_derived(context.use, declaration):
            return Unknown()
        known = declaration.enumerator_value
        return Load(ir.Global(declaration.name), ir.INT) if known is None else Constant(known)
    if declaration.kind in kinds.FUNCTIONS:
        return calls.function_value(context, declaration, node)
    if declaration.kind == Kind.VARIABLE and declaration.type.is_const and declaration not in context.variables:
        is_doubted = (node.tree.errors or node.tree.is_patched) and declaration.parent is node.tree.root
        number = None if is_doubted else node.constant
        if number is not None and stand_ins.is_derived(context.use, declaration):
            return Unknown()
        if number is not None and (node.type.is_handle or node.tree.believed(int(min(number, 1e18))) is not None):
            return Constant(number)
    elif declaration.kind == Kind.UNEXPOSED_DECLARATION and declaration not in context.variables:
        # An instance of a variable template. Its arguments may stand for types that are missing.
        is_doubted = not context.is_library and bool(node.tree.errors or node.tree.made_up_uses)
        if not is_doubted and (number := node.constant) is not None:
            return Constant(number)
    return _read(context, node) if places.is_place(node) else Unknown()


def _literal(context: Context, node: Node) -> Expression:
    number = node.constant
    return Unknown() if number is None else Constant(number)


def _size(context: Context, node: Node) -> Expression:
    if stand_ins.is_measured(context.use, node):
        return Unknown()
    measured = node.children[0] if node.children else None
    if measured is not None and measured.type.size is not None:
        return _literal(context, node)
    is_whole = len(node.children) == 1 and re.fullmatch(r"sizeof\s*\([\w\s]*\)", node.text)  # not `T *` or `T[2]`
    if measured is not None and is_whole and (size := templates.size_of_parameter(context, measured.type)):
        return size
    if measured is not None and measured.kind in kinds.EXPRESSIONS:
        return context.size_of(measured.type)
    is_made_up = measured is not None and measured.type.has_unknown_part and "*" not in node.text
    number = None if is_made_up else node.constant
    return Unknown() if number is None or node.tree.believed(int(number)) is None else Constant(number)


def _conversion(context: Context, node: Node) -> Expression:
    if not node.operands:
        return _literal(context, node)
    operand = node.operands[-1]
    source, wanted = operand.type, node.type
    if wanted.kind == TypeKind.VOID:
        discard(context, operand)
        return Unknown()
    if wanted.is_record and (source.is_record or source.is_array) and source.unqualified is not wanted.unqualified:
        return _read(context, node)
    result = value(context, operand)
    if node.kind == Kind.DYNAMIC_CAST and source.is_pointer and wanted.is_pointer and wanted.target.is_record:
        return virtuals.cast_if_it_is(context, result, source.target, wanted.target)
    if source.is_pointer and wanted.is_pointer:
        return places.cast_address(context, result, source.target, wanted.target) if result != ZERO else result
    return convert(result, source, wanted)


def _unexposed(context: Context, node: Node) -> Expression:
    if node.is_implicit or (node.kind == Kind.NAME and len(node.operands) == 1):
        return _conversion(context, node)
    if recovery.is_member(node):
        return _read(context, node)
    if [each.kind for each in node.operands] == [Kind.UNARY] and node.operands[0].operator == "!" and "!=" in node.text:
        return value(context, node.operands[0])  # C++20 derives `!=` from `==`
    if len(node.operands) == 4 and node.operands[0].is_same(node.operands[1].bare) | node.operands[0].is_same(
        node.operands[1]
    ):
        return _first_unless_zero(context, node)
    return recovery.unexposed(context, node)


def _first_unless_zero(context: Context, node: Node) -> Expression:
    """GNU's `a ?: b`."""
    stored = node.type.ir
    context.store(result := context.scratch(stored), value(context, node.operands[0]), stored)
    with context.only_if(Unary("not", Load(result, stored))):
        context.store(result, full_value(context, node.operands[-1]), stored)
    return Load(result, stored)


def _unary(context: Context, node: Node) -> Expression:
    operand = node.operands[0]
    match node.operator:
        case "*":
            return _read(context, node)
        case "&":
            return (
                places.place(context, operand)
                if places.is_place(operand.bare) or operand.bare.kind == Kind.COMPOUND_LITERAL
                else value(context, operand)
            )
        case "+" | "__extension__":
            return value(context, operand)
        case "!":
            return Unary("not", value(context, operand.bare))
        case "-" | "~":
            inner = value(context, operand)
            if node.type.ir.category is Category.UNSIGNED:
                return Binary("-", Constant(-(node.operator == "~")), inner, node.type.ir)
            if node.operator == "-" and isinstance(inner, Constant) and not isinstance(inner.value, str):
                return Constant(-inner.value)
            return Unary(node.operator, inner)
        case operator if operator in _MODIFYING:
            return modify(context, node).value
    discard(context, operand)
    return Unknown()


def _binary(context: Context, node: Node) -> Expression:
    left, right = node.operands
    operator = node.operator
    if operator == "=":
        return modify(context, node).value
    if operator == ",":
        discard(context, left)
        return value(context, right)
    if operator in ("&&", "||"):
        return _logical(context, node)
    first, second = value(context, left), value(context, right)
    if operator not in ir.BINARY_OPERATORS:
        return Unknown()
    if operator in ir.COMPARISONS:
        return Binary(operator, first, second, left.type.ir)
    if left.type.is_pointer and right.type.is_pointer:
        return Binary("/", Binary("-", first, second), places.stride(context, left.type.target))
    if left.type.is_pointer:
        return Binary(operator, first, times(second, places.stride(context, left.type.target)))
    if right.type.is_pointer:
        return places.step(context, second, first, right.type.target)
    if node.type.ir.category is Category.DYNAMIC and operator in "+-" and not left.type.size:
        return Unknown()  # it may be a pointer to items of any size
    return Binary(operator, first, second, node.type.ir)


def _logical(context: Context, node: Node) -> Expression:
    holds, after = context.blocks(2)
    context.store(result := context.scratch(ir.INT), ZERO, ir.INT)
    branch(context, node, holds, after)
    context.enter(holds)
    context.store(result, ONE, ir.INT)
    context.enter(after)
    return Load(result, ir.INT)


def _conditional(context: Context, node: Node) -> Expression:
    return choose(context, node, node.type.ir, lambda arm: value(context, arm))


def _call(context: Context, node: Node) -> Expression:
    if calls.returns_reference(node) or node.type.is_object or calls.is_construction(node):
        return _read(context, node)
    return calls.call(context, node)


def _list(context: Context, node: Node) -> Expression:
    if node.type.is_record or node.type.is_array:
        return _read(context, node)
    return value(context, node.operands[0]) if node.operands else ZERO


def _statement_expression(context: Context, node: Node) -> Expression:
    result: Expression = Unknown()

    def last(statement: Node) -> None:
        nonlocal result
        if statement.kind in kinds.EXPRESSIONS and node.type.kind != TypeKind.VOID:
            result = context.hold(full_value(context, statement))
        else:
            statements.statement(context, statement)

    statements.block(context, node.children[0], last)
    return result


_HANDLERS: dict[int, Callable[[Context, Node], Expression]] = {
    **dict.fromkeys(kinds.CASTS, _conversion),
    **dict.fromkeys((Kind.INTEGER, Kind.FLOAT, Kind.CHARACTER, Kind.BOOLEAN), _literal),
    **dict.fromkeys((Kind.SUBSCRIPT, Kind.COMPOUND_LITERAL, Kind.LAMBDA), _read),
    **dict.fromkeys((Kind.INITIALIZER_LIST, Kind.PARENTHESIZED_LIST), _list),
    **dict.fromkeys((Kind.NULL_POINTER, Kind.GNU_NULL), lambda context, node: ZERO),
    Kind.NAME: _name,
    Kind.MEMBER: _name,
    Kind.CALL: _call,
    Kind.STRING: lambda context, node: Unknown() if "\0" in node.string else Constant(node.string),
    Kind.PARENTHESES: lambda context, node: value(context, node.operands[0]),
    Kind.UNARY: _unary,
    Kind.BINARY: _binary,
    Kind.COMPOUND_ASSIGNMENT: lambda context, node: modify(context, node).value,
    Kind.CONDITIONAL: _conditional,
    Kind.STATEMENT_EXPRESSION: _statement_expression,
    Kind.SIZEOF: _size,
    Kind.THIS: lambda context, node: context.this,
    Kind.THROW: lambda context, node: exceptions.throw(context, node),
    Kind.NEW: lambda context, node: objects.new(context, node),
    Kind.DELETE: lambda context, node: objects.delete(context, node),
}
