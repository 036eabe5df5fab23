"""The lives of C++ objects. What a compiler's own constructor or destructor does is spelled out where it is used."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from rmacheck.frontends.c.lowering import calls, expressions, initializers, places, virtuals
from rmacheck.frontends.c.lowering.arithmetic import ONE, ZERO, plus, times
from rmacheck.frontends.c.lowering.context import Context, Scope
from rmacheck.frontends.c.lowering.elements import element_of
from rmacheck.frontends.c.syntax.classes import Base, is_generated, is_union
from rmacheck.frontends.c.syntax.kinds import Kind, TypeKind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.ir.expressions import LONG, Binary, Constant, Expression, Load, Member, Unknown
from rmacheck.ir.instructions import Allocate, EndLife
from rmacheck.model.memory import Death, Storage

_IN_TYPE = re.compile(r"(?:[<,]|\]\s*\[|\bdecltype\s*\()\s*$")
_NEW_ARRAY = re.compile(r"(?:::)?\s*new\b\s*(?:\([^()]*\))?[\w\s:<>,*]*\[")


def construct(context: Context, address: Expression, ctype: CType, node: Node) -> None:
    """Run the constructor that `node` calls, on each item if `ctype` is an array."""
    constructor = node.referenced
    assert constructor is not None
    if ctype.is_array:
        if ctype.innermost.is_object:
            _for_each(context, address, ctype, lambda item: construct(context, item, ctype.innermost, node))
    elif _giver(context, ctype, constructor):
        _construct_inherited(context, address, ctype, constructor, node)
    elif not is_generated(constructor):
        calls.call_function(context, node, constructor, [address], node.arguments)
    elif node.arguments:
        flavor = "Move" if constructor.holds("CXXConstructor_isMoveConstructor") else "Copy"
        _copy_parts(context, address, places.place(context, node.arguments[0]), ctype, flavor)
    else:
        if node.text.endswith((")", "}")):
            initializers.zero(context, address, ctype)
        if ctype.is_object:
            construct_parts(context, address, ctype, {})


def _giver(context: Context, record: CType, constructor: Node) -> Base | None:
    """The base from which `using` has brought a constructor, which keeps the name of its own class."""
    name = constructor.name.partition("<")[0]
    if record.declaration is None or record.declaration.name == name:
        return None
    for base in context.classes.bases(record):
        if (base.type.declaration and base.type.declaration.name == name) or _giver(context, base.type, constructor):
            return base
    return None


def _construct_inherited(context: Context, address: Expression, record: CType, constructor: Node, node: Node) -> None:
    """libclang does not show what such a constructor calls."""
    if base := _giver(context, record, constructor):
        _construct_inherited(context, places.base_address(address, base), base.type, constructor, node)
        construct_parts(context, address, record, {}, made=base.type)
        return
    own = (each for each in context.classes.methods(record.declaration) if each.kind == Kind.CONSTRUCTOR)
    if found := next((each for each in own if each.type.parameters == constructor.type.parameters), None):
        calls.call_function(context, node, found, [address], node.arguments)
    else:
        calls.call_unseen(context, f"{record.unqualified.name}()", node.arguments, address)


def construct_from(context: Context, address: Expression, ctype: CType, arguments: Sequence[Node]) -> None:
    """Run the constructor that fits, where libclang does not say which one is called."""
    constructors = [each for each in context.classes.methods(ctype.declaration) if each.kind == Kind.CONSTRUCTOR]
    given = [argument.type.ir.category for argument in arguments]
    fitting = [
        each
        for each in constructors
        if [part.ir.category for part in _taken(each)[: len(given)]] == given
        and all(parameter.initializer for parameter in each.arguments[len(given) :])
    ]
    types = [argument.type.unqualified for argument in arguments]
    fitting = [each for each in fitting if _taken(each)[: len(types)] == types] or fitting
    if len(fitting) == 1:
        calls.call_function(context, None, fitting[0], [address], arguments)
    else:
        calls.call_unseen(context, f"{ctype.unqualified.name}()", arguments, address)


def _taken(function: Node) -> list[CType]:
    return [(each.target if each.is_reference else each).unqualified for each in function.type.parameters]


def construct_parts(
    context: Context, address: Expression, record: CType, written: Mapping[Node | None, Node], made: CType | None = None
) -> None:
    """`written` has a constructor's initializers, by the declaration of the field or base. The base `made` is done."""
    for base in (each for each in context.classes.bases(record) if each.type is not made):
        _construct_part(
            context, places.base_address(address, base), base.type, None, written.get(base.type.declaration)
        )
    virtuals.install(context, address, record)
    declared = [each for each in record.declaration.children if each.kind == Kind.FIELD] if record.declaration else []
    for field in record.fields or declared:
        if field in written or not is_union(record):
            _construct_part(
                context, places.field_address(address, field), field.type, field, written.get(field), (address, record)
            )


def _construct_part(
    context: Context,
    address: Expression,
    ctype: CType,
    field: Node | None,
    written: Node | None,
    whole: tuple[Expression, CType] | None = None,
) -> None:
    outer = context.this, context.this_type
    context.this, context.this_type = whole or outer
    with context.scope():
        if written is None:
            initialize_by_default(context, address, ctype, field)
        elif written.is_written or ctype.is_record or ctype.is_array:
            initializers.initialize(context, address, ctype, written)
        else:
            context.store(address, ZERO, ctype.ir)
    context.this, context.this_type = outer


def initialize_by_default(context: Context, address: Expression, ctype: CType, field: Node | None = None) -> None:
    record = ctype.innermost
    if field is not None and field.initializer is not None:
        initializers.initialize(context, address, ctype, field.initializer)
    elif not record.is_object:
        if record.is_unknown or not (record.size or record.is_record or record.is_pointer):
            context.builder.call(context.location, "?", address)  # it may have a constructor
    elif ctype.is_array:
        _for_each(context, address, ctype, lambda item: initialize_by_default(context, item, record))
    elif (constructor := context.classes.constructor(record, "Default")) is not None:
        calls.call_function(context, None, constructor, [address], [])
    else:
        construct_parts(context, address, record, {})


def initialize_rest(context: Context, address: Expression, item: CType, given: int, count: Expression) -> None:
    """The items of an array that its list leaves out."""
    with context.repeat(plus(count, -given)) as index:
        initialize_by_default(context, places.step(context, address, plus(index, given), item), item)


def copy(context: Context, address: Expression, source: Expression, ctype: CType, flavor: str) -> None:
    """Construct from another object. `flavor` is `Copy` or `Move`."""
    constructor = context.classes.constructor(ctype, flavor) or context.classes.constructor(ctype, "Copy")
    if ctype.is_object and constructor is not None:
        context.builder.call(context.location, context.symbols.function_name(constructor), address, source)
    else:
        _copy_parts(context, address, source, ctype, flavor)


def is_empty(context: Context, ctype: CType) -> bool:
    """Whether a class has no data. Its one byte may then be a neighbour's, which a store must leave alone."""
    is_plain = ctype.declaration is not None and not ctype.declaration.name.startswith("(lambda")
    return ctype.is_record and ctype.size == 1 and is_plain and not (ctype.fields or context.classes.bases(ctype))


def _copy_items(context: Context, address: Expression, source: Expression, array: CType, flavor: str) -> None:
    item = array.innermost
    if not item.is_object:
        context.builder.call(context.location, "memcpy", address, source, context.size_of(array))
        return
    with context.repeat(Binary("/", context.size_of(array), context.size_of(item))) as index:
        copy(
            context, places.step(context, address, index, item), places.step(context, source, index, item), item, flavor
        )


def _copy_parts(context: Context, address: Expression, source: Expression, ctype: CType, flavor: str) -> None:
    source = context.hold(source)
    if ctype.is_array:
        _copy_items(context, address, source, ctype, flavor)
        return
    if not is_empty(context, ctype):
        context.store(address, Load(source, ctype.ir), ctype.ir)
    if ctype.is_object:
        for (part, part_type), (original, _) in zip(
            _parts(context, address, ctype), _parts(context, source, ctype), strict=True
        ):
            if part_type.innermost.is_object:
                copy(context, part, original, part_type, flavor)
        virtuals.install(context, address, ctype)


def destroy_with(context: Context, scope: Scope, address: Expression, ctype: CType) -> None:
    if context.classes.needs_destruction(ctype):
        scope.cleanups.append(lambda: destroy(context, address, ctype))


def destroy(context: Context, address: Expression, ctype: CType) -> None:
    if not context.classes.needs_destruction(ctype):
        return
    if ctype.is_array:
        _for_each(context, address, ctype, lambda item: destroy(context, item, ctype.innermost), is_backward=True)
    elif (destructor := context.classes.destructor(ctype)) is not None:
        context.builder.call(context.location, context.symbols.method_name(destructor, ctype), address)
    else:
        destroy_parts(context, address, ctype)


def destroy_parts(context: Context, address: Expression, record: CType) -> None:
    for part, part_type in reversed(list(_parts(context, address, record))):
        destroy(context, part, part_type)


def _parts(context: Context, address: Expression, record: CType) -> Iterator[tuple[Expression, CType]]:
    yield from ((places.base_address(address, base), base.type) for base in context.classes.bases(record))
    if not is_union(record):
        yield from ((places.field_address(address, field), field.type) for field in record.fields)


def _for_each(
    context: Context, address: Expression, array: CType, act: Callable[[Expression], None], *, is_backward: bool = False
) -> None:
    item = array.innermost
    count = (
        Constant(array.size // item.size)
        if array.size and item.size
        else Binary("/", context.size_of(array), context.size_of(item))
    )
    with context.repeat(count) as index:
        act(places.step(context, address, _from_end(count, index) if is_backward else index, item))


def _from_end(count: Expression, index: Expression) -> Expression:
    return Binary("-", plus(count, -1), index)


def new(context: Context, node: Node) -> Expression:
    item, operands = node.type.target, _operands_of_new(node)
    is_listed = bool(operands) and (
        operands[-1].type.innermost.unqualified is item.innermost.unqualified or not operands[-1].type.kind
    )
    storage = operands.pop(0) if operands and _is_placement(operands[0], node) else None
    is_array = bool(operands) and (len(operands) > is_listed or _has_brackets(node))
    count = context.hold(expressions.value(context, operands.pop(0))) if is_array else ONE
    size = times(count, context.size_of(item))
    if storage is not None and storage.type.is_pointer:
        address = context.hold(expressions.value(context, storage))
    else:
        address = context.builder.new_temp()
        context.emit(Allocate(context.at(node), address, size, Storage.HEAP, element=element_of(item)))
    if not operands:
        return address
    initializer = operands[-1]
    if not is_array:
        initializers.initialize(context, address, item, initializer)
    elif initializer.kind == Kind.CALL and item.innermost.is_object:
        context.store(_length_of(address), count, LONG)
        with context.repeat(count) as index:
            construct(context, places.step(context, address, index, item), item, initializer)
    elif initializer.kind == Kind.INITIALIZER_LIST and initializer.type.length is not None and item.innermost.is_record:
        initializers.zero(context, address, item, size)
        initializers.initialize(context, address, initializer.type, initializer)
        if item.innermost.is_object:
            context.store(_length_of(address), count, LONG)
            initialize_rest(context, address, item, initializer.type.length, count)
    elif initializer.kind != Kind.CALL or node.text.endswith(")"):
        initializers.zero(context, address, item, size)
        for position, listed in enumerate(initializer.operands):
            initializers.initialize(context, places.step(context, address, Constant(position), item), item, listed)
    return address


def _length_of(items: Expression) -> Expression:
    """Where `new[]` notes it for `delete[]`: before the items, where no store to them reaches."""
    return Member(plus(items, -LONG.size), "length of new[]", LONG.size)


def _operands_of_new(node: Node) -> list[Node]:
    """Without those that are part of the type, as 4 is in `new Block<4>` and in `new int[n][4]`."""
    if node.start is None or not node.start.source.code.startswith(("new", "::"), node.start.offset):
        return list(node.operands)  # in a macro, the text does not tell
    code, start = node.start.source.code, node.start.offset
    return [each for each in node.operands if not (each.start and _IN_TYPE.search(code, start, each.start.offset))]


def _has_brackets(node: Node) -> bool:
    """In a template's instance, libclang ends the expression after its keyword."""
    return node.text.endswith("]") or bool(node.start and _NEW_ARRAY.match(node.start.source.code, node.start.offset))


def _is_placement(operand: Node, node: Node) -> bool:
    if operand.type.is_pointer and operand.type.target.kind == TypeKind.VOID and operand is node.children[0]:
        return True
    return operand.type.unqualified.name.endswith("nothrow_t")


def delete(context: Context, node: Node) -> Expression:
    operand = node.operands[0]
    address = context.hold(expressions.value(context, operand))
    item = operand.type.target if operand.type.is_pointer else None
    if item is not None and context.classes.needs_destruction(item) | virtuals.has_virtual_destructor(context, item):
        with context.only_if(address):
            if "".join(node.text.split()).removeprefix("::").startswith("delete[]"):
                count = context.hold(Load(_length_of(address), LONG))
                with context.repeat(count) as index:
                    destroy(context, places.step(context, address, _from_end(count, index), item), item)
            elif virtuals.has_virtual_destructor(context, item):
                virtuals.destroy(context, address)
            else:
                destroy(context, address, item)
    elif item is None or not item.size:
        context.builder.call(context.at(node), "?", address)  # its destructor is not known
    context.emit(EndLife(context.at(node), address, Death.FREED))
    return Unknown()
