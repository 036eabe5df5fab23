"""From a reference such as `grid%cells(i, :)` to the memory that it names."""

from __future__ import annotations

from dataclasses import replace

from rmacheck.api.constants import STATUS_FIELDS
from rmacheck.frontends.fortran.lowering import expressions, intrinsics, types
from rmacheck.frontends.fortran.lowering.arithmetic import (
    ONE,
    UNKNOWN,
    ZERO,
    add,
    integer,
    multiply,
    subtract,
    trip_count,
)
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.descriptors import data_address, described_dimensions
from rmacheck.frontends.fortran.lowering.types import Base, Component
from rmacheck.frontends.fortran.lowering.values import Dimension, Gaps, Pick, Place, packed_dimensions
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.names.provided import Provided
from rmacheck.frontends.fortran.syntax.expressions import Argument, Node, Part, Reference, parse
from rmacheck.ir.expressions import Constant, Expression, Global, Load, Member


def designate(context: Context, node: Node, *, is_variable: bool = False) -> Place | None:
    """None for a call, a constant or any other expression. `is_variable` settles what an unknown `a(i)` is."""
    if not isinstance(node, Reference) or (place := _root(context, node, is_variable)) is None:
        return None
    for index, part in enumerate(node.parts):
        if index and (place := _member(context, place, part)) is None:
            return None
        for arguments in part.lists:
            place = _subscripted(context, place, arguments, is_section_of_parent=bool(index) and not place.symbol)
    return place.named(node.text)


def designate_text(context: Context, text: str) -> Place | None:
    return designate(context, parse(text), is_variable=True)


def _root(context: Context, reference: Reference, is_variable: bool) -> Place | None:
    first, is_alone = reference.parts[0], len(reference.parts) == 1
    if (associated := context.associated(first.name)) is not None:
        return associated if isinstance(associated, Place) else None
    find = context.resolver.find if first.lists else context.resolver.variable
    entity = find(context.scope, first.name)
    has_range = bool(first.lists) and any(argument.triplet for listed in first.lists for argument in listed)
    if isinstance(entity, Symbol):
        if first.lists and not entity.shape and not has_range:
            return None
        if entity.has("parameter") and not entity.shape and is_alone and not first.lists:
            return None if context.program.declared.parameter(entity).is_constant else variable(context, entity)
        return None if entity.has("external", "intrinsic") else variable(context, entity)
    if isinstance(entity, Provided) and entity.name == "mpi_subarrays_supported":
        return None
    is_unseen = entity is None or (isinstance(entity, Provided) and entity.value is None)
    is_variable &= not intrinsics.is_intrinsic(first.name) and bool(
        entity or context.resolver.has_unseen_names(context.scope)
    )
    if is_unseen and (is_variable or has_range or not first.lists or not is_alone):
        return Place(
            Global(f"unseen {entity.name if isinstance(entity, Provided) else first.name}"), types.UNKNOWN_TYPE
        )
    return None


def storage(context: Context, symbol: Symbol) -> Expression:
    """The address of a variable, or of its descriptor if it has one."""
    if symbol in context.addresses:
        return context.addresses[symbol]
    if symbol.has("pointee"):
        pointer = designate_text(context, symbol.attributes["pointee"])
        return data_address(pointer.address) if pointer else UNKNOWN
    if context.program.is_static(symbol):
        return context.program.global_for(symbol)
    context.addresses[symbol] = context.builder.add_local(context.program.variable_for(symbol))
    return context.addresses[symbol]


def variable(context: Context, symbol: Symbol) -> Place:
    address, bounds, known = storage(context, symbol), context.bounds.get(symbol), context.places.get(symbol)
    if known is None or known[0] != address or known[1] is not bounds:
        known = context.places[symbol] = address, bounds, whole(context, symbol, address)
    return known[2]


def component(context: Context, owner: Expression, member: Component) -> Place:
    address = Member(owner, member.symbol.key) if member.offset is None else add(owner, Constant(member.offset))
    return whole(context, member.symbol, address)


def whole(context: Context, symbol: Symbol, address: Expression) -> Place:
    declared = context.program.declared
    own_type = declared.type_of(symbol)
    dimensions = context.bounds.get(symbol) or (() if symbol.is_dynamic else declared.bounds(symbol))
    if not symbol.is_dynamic and not symbol.is_assumed_shape:
        return Place(address, own_type, dimensions, symbol.name, symbol=symbol, is_blurred=symbol.has("equivalence"))
    described = described_dimensions(address, len(symbol.shape))
    if symbol.is_assumed_shape:
        described = [each._replace(lower=own.lower) for each, own in zip(described, dimensions, strict=True)]
    if symbol.has("allocatable", "contiguous") and not own_type.is_polymorphic:
        dimensions = packed_dimensions(own_type, [each.extent for each in described], [e.lower for e in described])
        gaps = Gaps.NONE
    else:
        dimensions, gaps = tuple(described), Gaps.AS_DESCRIBED if described else Gaps.NONE
    return Place(data_address(address), own_type, dimensions, symbol.name, gaps, symbol, address)


def _member(context: Context, owner: Place, part: Part) -> Place | None:
    """None if the name is a procedure."""
    layout, found = owner.type.layout, None
    if layout and part.name in layout.components:
        found = component(context, owner.address, layout.components[part.name])
        if part.lists and found.symbol and found.symbol.has("procedure"):
            return None
    elif ancestor := next((each for each in owner.type.lineage[1:] if each.name == part.name), None):
        return replace(owner, type=context.program.declared.derived(ancestor), symbol=None, descriptor=None)
    elif part.name == "mpi_val":
        return replace(owner, type=types.INTEGER, symbol=None, descriptor=None)
    elif owner.type.name == "mpi_status" and (field := part.name.upper().removeprefix("MPI_")) in STATUS_FIELDS:
        found = Place(add(owner.address, Constant(STATUS_FIELDS[field])), types.INTEGER)
    elif owner.type.base is Base.COMPLEX:
        half = replace(owner.type, base=Base.REAL)
        found = Place(add(owner.address, half.stride if part.name == "im" else ZERO), half)
    elif layout and part.lists:
        return None
    found = found or Place(Member(owner.address, part.name), types.UNKNOWN_TYPE)
    if not owner.dimensions:
        return replace(found, is_blurred=owner.is_blurred) if owner.is_blurred else found
    # One component of each element of an array. Its own subscripts come first, and must all be scalars.
    is_blurred = owner.is_blurred or isinstance(found.address, Member)
    dimensions = found.dimensions + owner.dimensions
    return Place(found.address, found.type, dimensions, gaps=Gaps.LIKELY, is_blurred=is_blurred)


def _subscripted(context: Context, array: Place, subscripts: tuple[Argument, ...], is_section_of_parent: bool) -> Place:
    rank = len(array.dimensions)
    if not rank and array.type.base is Base.CHARACTER and not array.is_blurred and subscripts and subscripts[0].triplet:
        first, last = (expressions.scalar(context, x) if x else ZERO for x in subscripts[0].triplet[:2])
        part = context.call("fortran.substring", Load(array.address, array.type.ir), first, last)
        return replace(array, symbol=None, descriptor=None, is_blurred=True, substring=part)
    if len(subscripts) != rank and not (is_section_of_parent and len(subscripts) < rank):
        for node in (node for each in subscripts for node in each.triplet or [each.node] if node):
            expressions.discard(context, expressions.evaluate(context, node))
        if array.type.base is Base.CHARACTER:
            return replace(array, symbol=None, descriptor=None, is_blurred=True, picks=())
        return Place(add(array.address, UNKNOWN), array.type, is_blurred=True)
    address, gaps, is_gathered = array.address, array.gaps, array.is_gathered
    kept: list[Dimension] = []
    picks: list[Pick] = []
    gaps_if_more = Gaps.NONE  # what another range would mean, after the subscripts so far
    for subscript, dimension in zip(subscripts, array.dimensions, strict=False):
        if triplet := subscript.triplet:
            first, last, step = (
                expressions.scalar(context, node) if node else default
                for node, default in zip(triplet, (dimension.lower, dimension.upper, ONE), strict=True)
            )
            is_whole = not any(triplet)
            extent = dimension.extent if is_whole else trip_count(first, last, step)
            kept.append(Dimension(ONE, extent, multiply(dimension.stride, step)))
            gaps = max(gaps, gaps_if_more, {1: Gaps.NONE, None: Gaps.POSSIBLE}.get(integer(step), Gaps.LIKELY))
            gaps_if_more = max(gaps_if_more, Gaps.NONE if is_whole else Gaps.POSSIBLE)
        elif (index := expressions.evaluate(context, subscript.node)).extents:
            first, is_gathered, gaps = dimension.lower, True, Gaps.LIKELY
            picks.append(Pick(len(kept), index, dimension))
            kept.append(Dimension(ONE, index.extents[0], UNKNOWN))
        else:
            first, gaps_if_more = index.expression, Gaps.LIKELY
        if first is not dimension.lower:
            address = add(address, multiply(subtract(first, dimension.lower), dimension.stride))
    kept += array.dimensions[len(subscripts) :]
    place = Place(address, array.type, tuple(kept), "", gaps if kept else Gaps.NONE, is_gathered=is_gathered)
    place.is_blurred, place.picks = array.is_blurred or is_gathered, () if array.is_blurred else tuple(picks)
    return place
