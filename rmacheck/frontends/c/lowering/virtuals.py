"""Virtual calls. A constructor hangs on its object, for each virtual method, the function and the `this` to call."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.frontends.c.lowering import objects, places
from rmacheck.frontends.c.lowering.arithmetic import plus
from rmacheck.frontends.c.lowering.context import Context
from rmacheck.frontends.c.syntax.classes import Base
from rmacheck.frontends.c.syntax.kinds import Kind
from rmacheck.frontends.c.syntax.nodes import Node
from rmacheck.frontends.c.syntax.types import CType
from rmacheck.ir.expressions import (
    DYNAMIC,
    LONG,
    POINTER,
    Binary,
    Constant,
    Expression,
    FunctionName,
    Load,
    Member,
    Unknown,
)
from rmacheck.ir.instructions import Call, Return
from rmacheck.ir.program import Variable

_DESTRUCTOR = "virtual ~"
_CLASSES = "virtual classes"


def install(context: Context, address: Expression, record: CType) -> None:
    is_class = record.is_record or (record.declaration and record.declaration.type is record)  # or a template's own
    if not is_class or not context.classes.is_polymorphic(record):
        return
    functions = {
        key: (context.symbols.method_name(each, owner.type), owner.offset)
        for owner in _overriders(context, record)
        for key, each in _virtual_methods(context, owner.type)
    }
    if has_virtual_destructor(context, record):
        functions[_DESTRUCTOR] = _destructor_name(context, record), 0
    offsets = {
        0,
        *(base.offset for base in context.classes.ancestors(record) if context.classes.is_polymorphic(base.type)),
    }
    names = (each.unqualified.name for each in (record, *(base.type for base in context.classes.ancestors(record))))
    classes = Constant("\n".join(names))
    for offset in sorted(each for each in offsets if each is not None):
        context.store(_slot(plus(address, offset), _CLASSES), classes, POINTER)
        for key, (function, start) in functions.items():
            slot = _slot(plus(address, offset), key)
            context.store(slot, FunctionName(function), POINTER)
            context.store(plus(slot, POINTER.size), Unknown() if start is None else Constant(offset - start), LONG)


def _virtual_methods(context: Context, record: CType) -> Iterator[tuple[str, Node]]:
    classes = context.classes
    for method in classes.methods(record.declaration):
        if method.kind != Kind.DESTRUCTOR and method.holds("CXXMethod_isVirtual"):
            yield _key(method), method
    for method in classes.defined_elsewhere(record):
        if method.kind == Kind.METHOD:
            # Its parameters may depend on the template's, and then only their number tells what it overrides.
            inherited = (each for base in classes.ancestors(record) for each in classes.methods(base.type.declaration))
            keys = [
                _key(each)
                for each in (*inherited, method)
                if each.name == method.name and len(each.arguments) == len(method.arguments)
                if each.holds("CXXMethod_isVirtual")
            ]
            yield from ((key, method) for key in ([_key(method)] if keys.count(_key(method)) > 1 else keys))


def _overriders(context: Context, record: CType) -> list[Base]:
    """Each after its bases. In a diamond, one side's methods also override those that the other side inherits."""
    classes = context.classes
    inherited = classes.ancestors(record) if classes.has_diamond(record) else ()
    return [*sorted(inherited, key=lambda base: len(list(classes.ancestors(base.type)))), Base(record, 0)]


def look_up(context: Context, address: Expression, method: Node) -> tuple[Expression, Expression]:
    """The function to call, and its `this`."""
    context.builder.call(context.location, "__rmacheck_choose", address := context.hold(address))
    return _load(address, _key(method))


def as_function(context: Context, method: Node) -> Expression:
    """What a pointer to a virtual method holds."""

    def emit_body(inner: Context) -> None:
        inner.is_library = True
        count = 1 + method.type.result.is_object + len(method.arguments)
        holders = [inner.builder.add_parameter(Variable("", DYNAMIC.size, inner.location)) for _ in range(count)]
        this, *rest = (Load(each, DYNAMIC) for each in holders)
        function, adjusted = look_up(inner, this, method)
        inner.emit(Call(inner.location, result := inner.builder.new_temp(), function, (adjusted, *rest)))
        inner.builder.terminate(Return(inner.location, result))

    return FunctionName(context.symbols.generate(method.name, method, emit_body))


def cast_if_it_is(context: Context, address: Expression, source: CType, wanted: CType) -> Expression:
    """`dynamic_cast` of a pointer."""
    address = context.hold(address)
    context.store(result := context.scratch(POINTER), places.cast_address(context, address, source, wanted), POINTER)
    classes, name = Load(_slot(address, _CLASSES), POINTER), Constant(wanted.unqualified.name)
    with context.only_if(context.builder.call(context.location, "__rmacheck_is_other_class", classes, name)):
        context.store(result, Constant(0), POINTER)
    return Load(result, POINTER)


def has_virtual_destructor(context: Context, record: CType) -> bool:
    return record.is_object and context.classes.is_polymorphic(record)


def destroy(context: Context, address: Expression) -> None:
    function, this = _load(address, _DESTRUCTOR)
    context.emit(Call(context.location, None, function, (this,)))


def _key(method: Node) -> str:
    parameters = ", ".join(parameter.name for parameter in method.type.parameters)
    return f"virtual {method.name}({parameters}){' const' * method.holds('CXXMethod_isConst')}"


def _slot(address: Expression, key: str) -> Expression:
    return Member(address, key, 2 * POINTER.size)


def _load(address: Expression, key: str) -> tuple[Expression, Expression]:
    slot = _slot(address, key)
    return Load(slot, POINTER), Binary("-", address, Load(plus(slot, POINTER.size), LONG))


def _destructor_name(context: Context, record: CType) -> str:
    if (written := context.classes.destructor(record)) is not None:
        return context.symbols.method_name(written, record)

    def emit_body(inner: Context) -> None:
        inner.is_library = True
        this = inner.builder.add_parameter(Variable("", POINTER.size, inner.location))
        objects.destroy_parts(inner, Load(this, POINTER), record)

    assert record.declaration is not None
    return context.symbols.generate(f"~{record.declaration.name}", record.declaration, emit_body)
