"""The beginning and end of an object's life: default values, allocation, finalization."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from rmacheck.frontends.fortran.lowering import accesses, assignments, designators
from rmacheck.frontends.fortran.lowering.arithmetic import UNKNOWN, ZERO, binary, unary
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.descriptors import describe
from rmacheck.frontends.fortran.lowering.types import Base, Component, FortranType
from rmacheck.frontends.fortran.lowering.values import Place, packed_dimensions
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.syntax.expressions import parse
from rmacheck.frontends.fortran.syntax.outline import Scope
from rmacheck.ir.expressions import DYNAMIC, POINTER, Constant, Expression, FunctionName, Load, Member
from rmacheck.ir.instructions import Allocate, Call, EndLife, Opaque, Store, Touch
from rmacheck.model.memory import Death, Storage

_MAX_DEPTH = 3  # of components that are followed, since types may be recursive
_MAX_ELEMENTS = 4  # of an array of derived type that is set up one element at a time


def type_tag(address: Expression, own: FortranType) -> Expression:
    """Where an object keeps its dynamic type. Its first component has the same address, and another first ancestor."""
    return Member(address, f"%type {own.lineage[-1].name}")


def _has_tag(context: Context, own: FortranType) -> bool:
    return own.layout is not None and bool(own.layout.parent or context.program.family(own.layout.definition)[1:])


@contextmanager
def keeping_type(context: Context, place: Place) -> Iterator[None]:
    """Across an assignment, of which either side may be the parent's part of a larger object."""
    if place.dimensions or place.type.is_polymorphic or not _has_tag(context, place.type):
        yield
        return
    tag = type_tag(place.address, place.type)
    old = context.hold(Load(tag, DYNAMIC))
    yield
    context.emit(Store(context.location, tag, context.program.tag(place.type.lineage[0]), DYNAMIC))
    with context.when(context.surely(binary(">", old, ZERO))):
        context.emit(Store(context.location, tag, old, DYNAMIC))


def components(
    context: Context, place: Place, is_wanted: Callable[[Component], object] = bool
) -> Iterator[tuple[Symbol, Place]]:
    for member in filter(is_wanted, place.type.layout.components.values()) if place.type.layout else ():
        yield member.symbol, designators.component(context, place.address, member).named("")


def _may_own_memory(member: Component) -> bool:
    return member.symbol.has("allocatable") or (member.type.layout is not None and not member.symbol.is_dynamic)


def _may_have_default(member: Component) -> bool:
    return bool(member.symbol.initializer) or _may_own_memory(member)


def begin(context: Context, place: Place, depth: int = 0) -> None:
    """Give a variable or component the state in which its life begins."""
    symbol = place.symbol
    if symbol and (symbol.has("allocatable") or (symbol.has("pointer") and symbol.initializer)):
        is_null = symbol.has("allocatable") or symbol.initializer.lower().startswith("null")
        describe(context, place.descriptor or place.address, ZERO if is_null else UNKNOWN)
    elif symbol and symbol.initializer:
        scope, context.scope = context.scope, symbol.scope
        assignments.assign_node(context, place.named(""), parse(symbol.initializer))
        context.scope = scope
    elif not (symbol and symbol.is_dynamic):
        set_defaults(context, place, depth)


def set_defaults(context: Context, place: Place, depth: int = 0) -> None:
    layout = place.type.layout
    if layout is None or depth > 2 * _MAX_DEPTH:
        return
    addresses = place.item_addresses()
    if addresses is None or len(addresses) > _MAX_ELEMENTS:
        members = [each.symbol for each in layout.components.values()]
        if any(each.initializer or each.has("allocatable") or each.type_spec[:4].lower() == "type" for each in members):
            accesses.touch(context, place.named(""), is_store=True)
        return
    for address in addresses:
        if _has_tag(context, place.type):
            tag = context.program.tag(layout.definition)
            context.emit(Store(context.location, type_tag(address, place.type), tag, DYNAMIC))
        for _, member in components(context, Place(address, place.type), _may_have_default):
            begin(context, member, depth + 1)


def allocate(
    context: Context,
    place: Place,
    extents: Sequence[Expression],
    lowers: Sequence[Expression] = (),
    dynamic_type: FortranType | None = None,
) -> Place:
    """Give an allocatable or a pointer new memory, and return that."""
    own = dynamic_type if dynamic_type and place.type.is_polymorphic else place.type
    is_open = (
        place.type.is_polymorphic and dynamic_type is not None and (own.is_polymorphic or own.base is Base.UNKNOWN)
    )
    own, address = replace(own, is_polymorphic=False), context.builder.new_temp()
    dimensions = packed_dimensions(own, [context.hold(each) for each in extents], [context.hold(e) for e in lowers])
    fresh = Place(address, own, dimensions, place.text)
    size = fresh.size if own.size and not is_open else UNKNOWN
    context.emit(Allocate(context.location, address, size, Storage.HEAP, place.text, own.element))
    describe(context, place.descriptor or UNKNOWN, address, dimensions)
    if not is_open:
        set_defaults(context, fresh)
        return fresh
    context.emit(Touch(context.location, address, UNKNOWN, is_store=True))
    return replace(fresh, type=replace(own, is_polymorphic=True))


def deallocate(context: Context, place: Place, cause: Death, depth: int = 0) -> None:
    _leave_to_finalizers(context, place)
    if not place.dimensions and needs_ending(context, place.type, depth):
        with context.when(context.surely(binary("!=", place.address, ZERO))):
            finalize(context, replace(place, address=context.hold(place.address)), cause, depth)
    context.emit(EndLife(context.location, place.address, cause))
    context.emit(Store(context.location, place.descriptor or UNKNOWN, Constant(0), POINTER))


def end(context: Context, place: Place, cause: Death, depth: int = 0) -> None:
    """What the compiler does when a variable or component goes away."""
    if place.symbol and place.symbol.has("allocatable"):
        deallocate(context, place, cause, depth)
    elif not (place.symbol and place.symbol.is_dynamic):
        _leave_to_finalizers(context, place)
        if not place.dimensions:
            finalize(context, place, cause, depth)


def _leave_to_finalizers(context: Context, place: Place) -> None:
    """Those of an array, and those that only an extension of the declared type has, are not followed."""
    own = place.type
    if own.layout is None or not (place.dimensions or own.is_polymorphic):
        return
    family = context.program.family(own.layout.definition) if own.is_polymorphic else [own.layout.definition]
    others = {name for each in family for name in _final_names(context, context.program.declared.derived(each))}
    followed = set() if place.dimensions else set(_final_names(context, own))
    if not context.program.reach.to_rma.keys().isdisjoint(others - followed):
        with context.when(unary("not", context.surely(binary("==", place.address, ZERO)))):
            reason = "the finalizer of an array or of a polymorphic object is not followed"
            context.emit(Opaque(context.location, reason, (place.address,)))


def _final_names(context: Context, own: FortranType, depth: int = 0) -> Iterator[str]:
    for definition in own.lineage:
        yield from context.resolver.declarations(definition).finalizers
    for member in own.layout.components.values() if own.layout and depth < _MAX_DEPTH else ():
        if member.type.layout and not member.symbol.has("pointer"):
            yield from _final_names(context, member.type, depth + 1)


def finalize(context: Context, place: Place, cause: Death, depth: int) -> None:
    if needs_ending(context, place.type, depth):
        for finalizer in _finalizers(context, place.type):
            context.emit(
                Call(context.location, None, FunctionName(context.program.name_of(finalizer)), (place.address,))
            )
        for _, member in components(context, place, _may_own_memory):
            end(context, member, cause, depth + 1)


def needs_ending(context: Context, own: FortranType, depth: int = 0) -> bool:
    if own.layout is None or depth > _MAX_DEPTH:
        return False
    members = (each for each in own.layout.components.values() if not each.symbol.has("pointer"))
    return any(_finalizers(context, own)) or any(
        member.symbol.has("allocatable") or needs_ending(context, member.type, depth + 1) for member in members
    )


def _finalizers(context: Context, own: FortranType) -> Iterator[Scope]:
    """Those for a scalar: the type's own, and then its ancestors'."""
    resolver = context.resolver
    for definition in own.lineage:
        for name in resolver.declarations(definition).finalizers:
            found = resolver.specific(definition, name)
            if found and found.dummies and not resolver.declarations(found).symbol(found.dummies[0]).shape:
                yield resolver.implementation(found) or found


def separate_copy(context: Context, place: Place, depth: int = 0) -> None:
    """After an assignment, allocatable components have memory of their own."""
    for symbol, member in components(context, place, _may_own_memory) if depth <= _MAX_DEPTH else ():
        if symbol.has("allocatable"):
            old = context.hold(member.address)
            with context.when(binary("==", context.surely(binary("==", old, ZERO)), ZERO)):
                describe(context, member.descriptor or UNKNOWN, UNKNOWN)
            if member.type.size and member.type.base is not Base.DERIVED:
                with context.when(context.surely(binary("!=", old, ZERO))):
                    lowers = [each.lower for each in member.dimensions]
                    fresh = allocate(context, member, member.extents, lowers)
                    accesses.touch(context, fresh, is_store=True)
                    context.call("fortran.copy", fresh.address, old, fresh.size)
        elif not symbol.is_dynamic and not member.dimensions:
            separate_copy(context, member, depth + 1)
