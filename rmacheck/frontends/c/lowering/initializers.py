"""Gives fresh storage its first value."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from rmacheck.frontends.c.lowering import calls, expressions, lambdas, objects, places
from rmacheck.frontends.c.lowering.arithmetic import ZERO, plus, times
from rmacheck.frontends.c.lowering.context import Context, Scope
from rmacheck.frontends.c.syntax import kinds
from rmacheck.frontends.c.syntax.classes import is_union
from rmacheck.frontends.c.syntax.kinds import Kind, TypeKind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.ir.expressions import LONG, POINTER, Category, Constant, Expression, Load, Type
from rmacheck.ir.instructions import Allocate, Store, Touch
from rmacheck.model.memory import Storage

_LISTS = (Kind.INITIALIZER_LIST, Kind.PARENTHESIZED_LIST)
_BYTE = Type(Category.UNSIGNED, 1)
_MAX_LISTED_ITEMS = 1024  # a longer list is a table of data, whose values are left unknown


class _Part(NamedTuple):
    address: Expression
    type: CType
    field: Node | None = None
    scope: Scope | None = None  # as long as which the temporaries that its references are bound to live


class _Item(NamedTuple):
    designators: list[Node]
    value: Node


def initialize(
    context: Context, address: Expression, ctype: CType, node: Node, text: str = "", scope: Scope | None = None
) -> None:
    """`text` names the storage for the user. A temporary that a reference is bound to lives as long as `scope`."""
    if not node.type.kind and len(node.operands) == 1:
        node = node.operands[0]  # the parentheses of an initializer in a template
    if ctype.is_reference:
        bound = (
            node.operands[0] if node.kind in _LISTS and len(node.operands) == 1 and not node.type.is_record else node
        )
        context.store(address, places.place(context, bound, scope), POINTER)
    elif ctype.is_record or ctype.is_array:
        _initialize_aggregate(context, address, ctype, _maker(node), text, scope)
    elif node.type.is_record and ctype.ir.category is Category.DYNAMIC:  # or a temporary would take its resources along
        _initialize_aggregate(context, address, node.type, _maker(node), text, scope)
    else:
        context.emit(Store(context.location, address, expressions.value_as(context, node, ctype), ctype.ir, text))


def zero(context: Context, address: Expression, ctype: CType, size: Expression | None = None, text: str = "") -> None:
    if objects.is_empty(context, ctype):
        return
    item = ctype.innermost.ir
    filled = _BYTE if item.category in (Category.AGGREGATE, Category.DYNAMIC) else item
    context.emit(Touch(context.location, address, size or context.size_of(ctype), True, text, fill=(ZERO, filled)))


def _maker(node: Node) -> Node:
    """The expression that makes an object, beneath those that only pass it on."""
    while node.is_implicit or node.kind in (Kind.PARENTHESES, Kind.COMPOUND_LITERAL) or node.kind in kinds.CASTS:
        if not node.operands or (
            node.operands[-1].type.unqualified is not node.type.unqualified and not node.type.is_array
        ):
            break
        node = node.operands[-1]
    return node


def _initialize_aggregate(
    context: Context, address: Expression, ctype: CType, node: Node, text: str, scope: Scope | None
) -> None:
    if ctype.is_unknown:
        _store_unknown(context, address, ctype, node)
    elif node.kind in _LISTS:
        _initialize_from_list(context, _Part(address, ctype, scope=scope), node, text)
    elif node.kind == Kind.STRING and "\0" not in node.string:
        zero(context, address, ctype, text=text)
        context.builder.call(context.location, "strcpy", address, Constant(node.string))
    elif node.kind == Kind.LAMBDA:
        lambdas.capture(context, address, node)
    elif node.kind == Kind.CONDITIONAL and not places.is_place(node):
        expressions.alternatives(context, node, lambda arm: initialize(context, address, ctype, arm, text))
    elif node.kind == Kind.CALL and calls.is_construction(node):
        objects.construct(context, address, ctype, node)
    elif node.kind == Kind.CALL and node.type.is_object and not calls.returns_reference(node):
        calls.call(context, node, address)
    elif ctype.is_record and node.is_implicit and (items := node.operands[0]).type.is_array:  # std::initializer_list
        context.store(address, places.place(context, items, scope), POINTER)
        context.store(plus(address, POINTER.size), Constant(items.type.length or 0), LONG)
    elif not node.is_written and not node.children:
        zero(context, address, ctype, text=text)
    elif ctype.is_array:
        context.emit(Touch(context.location, address, context.size_of(ctype), True, text))
    else:
        context.emit(Store(context.location, address, expressions.value(context, node), ctype.ir, text))


def _store_unknown(context: Context, address: Expression, ctype: CType, node: Node) -> None:
    """Fill what has a missing type. A lone number is likely to be its value."""
    if node.kind == Kind.CALL and not calls.is_construction(node):
        context.store(address, calls.call(context, node), ctype.ir)
    elif node.kind != Kind.CALL and node.kind not in _LISTS:
        context.store(address, expressions.value(context, node), ctype.ir)
    elif len(node.operands) == 1 and not (node.operands[0].type.is_record or node.operands[0].type.is_pointer):
        context.store(address, expressions.value(context, node.operands[0]), ctype.ir)
    else:
        context.store(address, calls.call_unseen(context, "a constructor", node.operands), ctype.ir)


def _initialize_from_list(context: Context, whole: _Part, node: Node, text: str) -> None:
    address, ctype, operands = whole.address, whole.type, node.operands
    if len(operands) == 1 and _fills(operands[0], ctype) and operands[0].kind not in _LISTS:
        initialize(context, address, ctype, operands[0], text)
    elif len(operands) > _MAX_LISTED_ITEMS and ctype.is_array:
        context.emit(Touch(context.location, address, context.size_of(ctype), True, text))
    else:
        if ctype.length != len(operands) or ctype.target.is_record or ctype.target.is_array:
            zero(context, address, ctype, text=text)
        _fill(context, whole, deque(map(_item, operands)), text, is_braced=True)


def _item(node: Node) -> _Item:
    is_designated = node.kind == Kind.UNEXPOSED and node.type.kind == TypeKind.VOID and len(node.children) > 1
    return _Item(node.children[:-1], node.children[-1]) if is_designated else _Item([], node)


def _fills(node: Node, ctype: CType) -> bool:
    """Whether one item initializes a whole part, and not just its first scalar."""
    if node.kind in _LISTS or node.type.unqualified is ctype.unqualified:
        return True
    return node.bare.kind == Kind.STRING and ctype.is_array and ctype.target.size == 1


def _parts(context: Context, whole: _Part) -> tuple[int, Callable[[int], _Part]]:
    """How many parts an aggregate has, and each by its position."""
    address, ctype = whole.address, whole.type
    if ctype.is_array:
        count = _MAX_LISTED_ITEMS if ctype.length is None else ctype.length
        return count, lambda index: _Part(places.step(context, address, Constant(index), ctype.target), ctype.target)
    parts = [_Part(places.base_address(address, base), base.type) for base in context.classes.bases(ctype)]
    fields = (field for field in ctype.fields if field.name or field.type.is_record)
    parts += (_Part(places.field_address(address, field), field.type, field) for field in fields)
    return len(parts), parts.__getitem__


def _fill(context: Context, whole: _Part, items: deque[_Item], text: str, *, is_braced: bool) -> None:
    """Hand items to the parts in turn. Without braces of its own, a whole takes only as many as it has room for."""
    count, part_at = _parts(context, whole)
    index = 0
    given: set[int] = set()
    while items:
        designators, node = items[0]
        if designators and (is_braced or not given):
            named = (at for at in range(count) if part_at(at).field is designators[0].referenced)
            index = int(designators[0].constant or 0) if whole.type.is_array else next(named, count)
            items[0] = _Item(designators[1:], node)
        elif designators or (given and is_union(whole.type)):
            break
        if index >= count:
            break
        part = part_at(index)._replace(scope=whole.scope)
        if items[0].designators or not (_fills(node, part.type) or _is_single(context, part.type)):
            _fill(context, part, items, text, is_braced=False)
        else:
            _initialize_part(context, part, items.popleft().value, text)
        given.add(index)
        index += 1
    if whole.type.is_array and (item := whole.type.target).innermost.is_object and (whole.type.length or 0) > index:
        objects.initialize_rest(context, whole.address, item, index, Constant(count))
    elif whole.type.is_object and not is_union(whole.type):
        for part in (part_at(at) for at in range(count) if at not in given):
            objects.initialize_by_default(context, part.address, part.type, part.field)


def _is_single(context: Context, ctype: CType) -> bool:
    """Whether a type takes one item, because it is no aggregate."""
    if ctype.is_array:
        return False
    constructors = (each for each in context.classes.methods(ctype.declaration) if each.kind == Kind.CONSTRUCTOR)
    return not ctype.fields or ctype.is_unknown or any(constructors)


def _taker_of_list(context: Context, record: CType, items: list[Node]) -> Node | None:
    """The constructor from an `initializer_list` of these, which C++ prefers to all others."""
    for method in context.classes.methods(record.declaration) if items else ():
        taken = method.type.parameters if method.kind == Kind.CONSTRUCTOR else []
        is_list = len(taken) == 1 and taken[0].name.startswith("std::initializer_list<")
        if is_list and all(_is_item(each, taken[0].template_arguments[0]) for each in items):
            return method
    return None


def _is_item(node: Node, item: CType) -> bool:
    if item.is_record:
        return node.kind in _LISTS or node.type.unqualified is item.unqualified
    return not (node.type.is_record or node.type.is_pointer or node.type.is_array or item.is_pointer)


def _make_list(context: Context, ctype: CType, nodes: list[Node]) -> Expression:
    """An `initializer_list`, as it is passed."""
    item, count, first = ctype.template_arguments[0], Constant(len(nodes)), context.builder.new_temp()
    context.emit(Allocate(context.location, first, times(count, context.size_of(item)), Storage.STACK))
    for index, node in enumerate(nodes):
        _initialize_part(context, _Part(places.step(context, first, Constant(index), item), item), node, "")
    context.store(listed := context.declare("", ctype), first, POINTER)
    context.store(plus(listed, POINTER.size), count, LONG)
    return listed if ctype.is_object else Load(listed, ctype.ir)


def _initialize_part(context: Context, part: _Part, node: Node, text: str) -> None:
    """libclang shows a list as it is written, so without the constructor that an item of class type goes through."""
    address, ctype, _, scope = part
    is_pair = len(node.operands) == 2 and ctype.unqualified.name.startswith("std::pair<")
    if not ctype.is_object or (node.kind in _LISTS and (is_pair or not _is_single(context, ctype))):
        initialize(context, address, ctype, node, text, scope)
    elif node.kind in _LISTS and (constructor := _taker_of_list(context, ctype, node.operands)):
        listed = _make_list(context, constructor.type.parameters[0], node.operands)
        context.builder.call(context.location, context.symbols.function_name(constructor), address, listed)
    elif node.type.unqualified is not ctype.unqualified or node.kind in _LISTS:
        objects.construct_from(context, address, ctype, node.operands if node.kind in _LISTS else [node])
    elif places.is_lvalue(node):
        objects.copy(context, address, places.place(context, node), ctype, "Move" if _is_moved(node) else "Copy")
    else:
        initialize(context, address, ctype, node, text, scope)


def _is_moved(node: Node) -> bool:
    """Whether a place is one that may be moved from, which libclang does not tell."""
    node = node.bare
    if node.kind == Kind.CALL:
        return node.referenced is not None and node.referenced.type.result.kind == TypeKind.RVALUE_REFERENCE
    if node.kind == Kind.MEMBER:
        return bool(node.operands) and not node.operands[0].type.is_pointer and _is_moved(node.operands[0])
    return node.kind in kinds.CASTS and "&&" in node.text.removesuffix(node.operands[-1].text)
