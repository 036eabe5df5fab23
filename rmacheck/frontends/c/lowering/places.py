"""Lowers an expression to the address of what it names."""

from __future__ import annotations

from rmacheck.frontends.c.lowering import calls, expressions, initializers, lambdas, objects, recovery
from rmacheck.frontends.c.lowering.arithmetic import plus, times
from rmacheck.frontends.c.lowering.context import Context, Scope
from rmacheck.frontends.c.lowering.elements import element_of
from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.classes import Base
from rmacheck.frontends.c.syntax.kinds import Kind, TypeKind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.frontends.c.text import NAME
from rmacheck.ir.expressions import POINTER, Constant, Expression, Global, Load, Member, Unknown
from rmacheck.ir.instructions import Allocate
from rmacheck.model.memory import Storage

VARIABLES = (Kind.VARIABLE, Kind.PARAMETER, Kind.UNEXPOSED_DECLARATION)
TO_MEMBER = (".*", "->*")


def place(context: Context, node: Node, scope: Scope | None = None) -> Expression:
    """A value that has no address is put in a temporary, which lives as long as `scope` or else the statement."""
    if not is_place(node):
        return temporary(context, node, scope)
    match node.kind:
        case Kind.NAME:
            address = target(context, node)
            context.exposed.add(address)
            return address
        case Kind.MEMBER:
            return _member(context, node, scope)
        case Kind.UNEXPOSED if recovery.is_member(node):
            return Member(object_of(context, node)[0], member_name(node))
        case Kind.SUBSCRIPT:
            return _subscript(context, node, scope)
        case Kind.UNARY if node.operator == "*":
            return expressions.value(context, node.operands[0])
        case Kind.CALL:
            return calls.call(context, node)
        case Kind.STRING:
            return Constant(node.string)
        case Kind.CONDITIONAL:
            return expressions.choose(context, node, POINTER, lambda arm: place(context, arm))
        case Kind.BINARY if node.operator == ",":
            expressions.discard(context, node.operands[0])
            return place(context, node.operands[1], scope)
        case Kind.BINARY if node.operator in TO_MEMBER:
            whole, member = node.operands
            expressions.discard(context, member)
            return plus(
                place(context, whole) if node.operator == ".*" else expressions.value(context, whole), Unknown()
            )
        case Kind.UNARY | Kind.BINARY | Kind.COMPOUND_ASSIGNMENT:
            return expressions.modify(context, node).address
    inner = node.operands[-1]
    return cast_address(context, place(context, inner, scope), inner.type, node.type)


def is_place(node: Node) -> bool:
    """Whether an expression names storage, or passes on what its operand names."""
    match node.kind:
        case Kind.NAME:
            return node.referenced is not None and node.referenced.kind in VARIABLES
        case Kind.MEMBER:
            return node.referenced is None or node.referenced.kind in (Kind.FIELD, Kind.VARIABLE)
        case Kind.SUBSCRIPT | Kind.STRING | Kind.PARENTHESES | Kind.COMPOUND_ASSIGNMENT:
            return True
        case Kind.UNARY:
            return node.operator in ("*", "++", "--")
        case Kind.BINARY:
            return node.operator in ("=", ",") or (node.operator in TO_MEMBER and node.type.size is not None)
        case Kind.CALL:
            return calls.returns_reference(node)
        case Kind.UNEXPOSED if recovery.is_member(node):
            return True
        case Kind.CONDITIONAL:
            return all(
                is_lvalue(arm) and arm.bare.type.unqualified is node.type.unqualified for arm in node.operands[1:]
            )
    if not (node.is_implicit or (node.kind in kinds.CASTS and node.operands)):
        return False
    inner = node.operands[-1]
    if inner.type.unqualified is node.type.unqualified or (inner.type.is_record and node.type.is_record):
        return True
    # A cast to a reference has no conversion beneath it that would read the operand.
    return not node.is_implicit and not inner.is_implicit and inner.kind != Kind.PARENTHESES and is_place(inner)


def is_lvalue(node: Node) -> bool:
    """Whether an expression names storage that exists already."""
    while is_place(node) and (node.is_implicit or node.kind == Kind.PARENTHESES or node.kind in kinds.CASTS):
        node = node.operands[-1]
    return is_place(node)


def target(context: Context, node: Node) -> Expression:
    """The address to read or write at once, which therefore does not outlive a variable."""
    declaration = node.referenced if node.kind == Kind.NAME else None
    is_variable = declaration is not None and declaration.kind in VARIABLES
    address = variable(context, declaration) if declaration and is_variable else place(context, node)
    if node.type.kind == TypeKind.ATOMIC:
        context.builder.call(context.at(node), "__rmacheck_synchronize", address := context.hold(address))
    return address


def variable(context: Context, declaration: Node) -> Expression:
    if (address := context.variables.get(declaration)) is not None:
        return address
    if declaration.kind == Kind.VARIABLE and has_static_storage(declaration):
        address = Global(context.symbols.variable_name(declaration))
        return Load(address, POINTER) if declaration.type.is_reference else address
    return lambdas.captured(context, declaration)


def has_static_storage(declaration: Node) -> bool:
    return declaration.holds("Cursor_hasVarDeclGlobalStorage")


def temporary(context: Context, node: Node, scope: Scope | None = None) -> Expression:
    if node.kind == Kind.COMPOUND_LITERAL and not node.type.is_object:
        scope = next((each for each in reversed(context.scopes) if each.node), None)
    scope = scope or context.scopes[-1]
    if node.kind == Kind.UNEXPOSED and not node.is_implicit and not node.type.size:
        return recovery.unexposed(context, node)
    value = node.operands[-1] if node.kind == Kind.COMPOUND_LITERAL else node
    if scope.is_lasting:
        block, size = context.builder.new_temp(), context.size_of(node.type)
        context.emit(Allocate(context.location, block, size, Storage.STATIC, element=element_of(node.type)))
        initializers.initialize(context, block, node.type, value)
        return block
    local = context.declare("", node.type)
    context.exposed.add(local)
    initializers.initialize(context, local, node.type, value)
    context.end_life_with(scope, local)
    objects.destroy_with(context, scope, local, node.type)
    return local


def cast_address(context: Context, address: Expression, source: CType, wanted: CType) -> Expression:
    """From a class to one of its bases, or back."""
    if source is wanted or not ((source.is_object and wanted.is_record) or (source.is_record and wanted.is_object)):
        return address
    if base := context.classes.find_base(source, wanted):
        return base_address(address, base)
    base = context.classes.find_base(wanted, source)
    return address if base is None else plus(address, Unknown() if base.offset is None else -base.offset)


def base_address(record: Expression, base: Base) -> Expression:
    return plus(record, Unknown() if base.offset is None else base.offset)


def field_address(record: Expression, field: Node) -> Expression:
    return Member(record, field.name, field.type.size) if field.offset is None else plus(record, field.offset)


def object_of(context: Context, member: Node, scope: Scope | None = None) -> tuple[Expression, CType | None]:
    """The address and type of what stands before the dot or arrow, which may be an unwritten `this`."""
    operands = member.operands
    if "<" in member.text:  # a template's arguments are operands too, as in `get<1>` and `Base<2>::size`
        operands = [each for each in operands if each.start == member.start]
    if (base := next(iter(operands), None)) is None:
        return context.this, context.this_type
    if base.type.is_pointer:
        return expressions.value(context, base), base.type.target
    is_arrow = not base.type.is_record and member.text.removeprefix(base.text).lstrip().startswith("->")
    return expressions.value(context, base) if is_arrow else place(context, base, scope), base.type


def member_name(node: Node) -> str:
    """libclang gives no name to a member of a type that depends on a template parameter."""
    names = NAME.findall(node.text.rpartition(">" if "->" in node.text.rpartition(".")[2] else ".")[2])
    return node.name or next((name for name in names if name != "template"), "")


def declared_type(context: Context, node: Node) -> CType:
    """The type of a place, which clang leaves open for `this->member` in a template."""
    field = _field(context, node) if node.kind == Kind.MEMBER and node.referenced is None else None
    return node.type if field is None or field.type.is_reference else field.type


def _field(context: Context, node: Node) -> Node | None:
    if node.referenced is not None:
        return node.referenced
    base = node.operands[0].type if node.operands else context.this_type
    record = (base.target if base.is_pointer else base).declaration if base else None
    fields = (each for each in record.children if each.kind == Kind.FIELD) if record else ()
    return next((each for each in fields if each.name == member_name(node)), None)


def _member(context: Context, node: Node, scope: Scope | None) -> Expression:
    field = _field(context, node)
    if field is not None and field.kind == Kind.VARIABLE:
        return variable(context, field)
    if field is None and not node.operands and "::" in node.text:
        return Unknown()
    record, record_type = object_of(context, node, None if field and field.type.is_reference else scope)
    if field is None or field.parent is None:
        return Member(record, member_name(node))
    address = field_address(part_of(context, record, record_type, field.parent), field)
    return Load(address, POINTER) if field.type.is_reference else address


def part_of(context: Context, record: Expression, record_type: CType | None, owner: Node) -> Expression:
    """The part of a record that declares a member: a base, or a structure without a name."""
    if record_type is None or record_type.declaration is owner:
        return record
    if owner.parent and owner.holds("Cursor_isAnonymousRecordDecl"):
        for holder in owner.parent.type.fields:
            if holder.type.declaration is owner:
                return field_address(part_of(context, record, record_type, owner.parent), holder)
    return cast_address(context, record, record_type, owner.type)


def _subscript(context: Context, node: Node, scope: Scope | None) -> Expression:
    array, index = node.operands
    if index.type.is_pointer:
        array, index = index, array
    pointer = declared_type(context, array)
    item = pointer.target if pointer.is_pointer else node.type
    is_part = (
        scope is not None and array.bare.kind == Kind.MEMBER and array.bare.type.is_array
    )  # perhaps of a temporary
    first = place(context, array.bare, scope) if is_part else expressions.value(context, array)
    return step(context, first, expressions.value(context, index), item)


def stride(context: Context, item: CType) -> Expression:
    return Constant(1) if item.kind == TypeKind.VOID else context.size_of(item)


def step(context: Context, pointer: Expression, count: Expression, item: CType) -> Expression:
    return pointer if count == Constant(0) else plus(pointer, times(count, stride(context, item)))
