"""Assignment, pointer assignment, and the statements that allocate and deallocate."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from rmacheck.frontends.fortran.lowering import accesses, calls, designators, expressions, lifetimes, masks, tables
from rmacheck.frontends.fortran.lowering.arithmetic import ONE, UNKNOWN, ZERO, any_of, binary, trip_count
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.descriptors import describe
from rmacheck.frontends.fortran.lowering.types import UNKNOWN_TYPE, Base
from rmacheck.frontends.fortran.lowering.values import Dimension, Place, Value, packed_dimensions
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.syntax.actions import Assignment, Listing
from rmacheck.frontends.fortran.syntax.expressions import Argument, Node, Reference, references
from rmacheck.frontends.fortran.syntax.text import top_level
from rmacheck.ir.expressions import Constant, Expression, Load
from rmacheck.ir.instructions import EndLife, Opaque
from rmacheck.model.memory import Death


def assignment(context: Context, statement: Assignment) -> None:
    target, source, is_pointer = statement
    if is_pointer:
        pointer, bounds = _without_bounds(context, target)
        if pointer:
            point(context, pointer, expressions.operand(context, source.node), bounds)
    elif place := designators.designate(context, target.node, is_variable=True):
        if place.type.base is Base.DERIVED and calls.defined_assignment(context, place, source):
            return
        if _reads_its_own_elements(context, statement):
            expressions.discard(context, expressions.evaluate(context, source.node))
            accesses.write(context, place, Value())
        elif masks.may_choose_any(context, target) and not place.type.layout:
            expressions.discard(context, expressions.evaluate(context, source.node))
            with context.masked(None), context.when(UNKNOWN, context.constructs[-1].subject):
                accesses.write(context, place, Value())
        else:
            is_unseen_array = context.mask and not place.dimensions
            assign_node(context, replace(place, is_blurred=True) if is_unseen_array else place, source.node)
    elif isinstance(node := target.node, Reference) and _is_statement_function(context, node):
        context.program.statement_functions[context.scope, node.parts[0].name] = node.parts[0].lists[0], source
    elif isinstance(node, Reference) and isinstance(result := calls.call(context, node), Place):
        assign_node(context, result, source.node)
    else:
        expressions.not_understood(context, f"{target.text} = {source.text}")


def _reads_its_own_elements(context: Context, statement: Assignment) -> bool:
    """`forall` reads all before it writes any, but is lowered as a loop."""
    if not any(construct.keyword == "forall" for construct in context.constructs):
        return False
    target, *others = references(statement)
    return any(each.parts[0].name == target.parts[0].name and each.text != target.text for each in others)


def _is_statement_function(context: Context, target: Reference) -> bool:
    first, *rest = target.parts
    is_variable = isinstance(found := context.resolver.find(context.scope, first.name), Symbol)
    dummies = (each.text.isidentifier() for listed in first.lists for each in listed)
    return not rest and bool(first.lists) and (is_variable or found is None) and all(dummies)


def assign_node(context: Context, place: Place, source: Node) -> None:
    operand = expressions.operand(context, source)
    lowers = [each.lower for each in operand.dimensions] if isinstance(operand, Place) else []
    assign(context, place, accesses.value_of(context, operand), lowers)


def assign(context: Context, place: Place, value: Value, lowers: Sequence[Expression] = ()) -> None:
    is_copy = isinstance(value.expression, Load)
    if place.symbol and place.symbol.has("allocatable") and not place.is_blurred and not context.mask:
        value = replace(value, expression=context.hold(value.expression)) if not value.extents else value
        value = replace(value, items=tuple(map(context.hold, value.items))) if value.items else value
        value = replace(value, table=tables.held(context, value.table)) if value.table else value
        _fit(context, place, value, [*map(context.hold, lowers)] if len(lowers) == len(place.dimensions) else [])
        if place.type.is_polymorphic:
            place = Place(place.address, value.type, packed_dimensions(value.type, place.extents), place.text)
    stored = expressions.converted(value, place.type)
    may_be_cut = place.type.base is Base.CHARACTER and (value.type.kind or math.inf) > (place.type.kind or math.inf)
    if may_be_cut and not stored.is_constant and not place.dimensions:
        cut = context.call("fortran.substring", stored.expression, ONE, Constant(place.type.kind or 0))
        stored = replace(stored, expression=cut)
    if stored.expression == UNKNOWN or place.is_blurred or context.mask:
        expressions.discard(context, value)
    if value.type is UNKNOWN_TYPE and (place.type.layout or place.type.is_missing):  # its named members too
        accesses.touch(context, place.named(""), is_store=True)
    with lifetimes.keeping_type(context, place):
        accesses.write(context, place, stored)
    if is_copy and not place.dimensions and lifetimes.needs_ending(context, place.type):
        lifetimes.separate_copy(context, place)


def _fit(context: Context, place: Place, value: Value, lowers: Sequence[Expression]) -> None:
    """Assignment allocates a whole allocatable, and reallocates it if its shape differs."""
    rank = len(place.dimensions)
    if rank and not value.extents and value.is_rank_known:
        return
    if rank and (len(value.extents) != rank or UNKNOWN in value.extents):
        lifetimes.allocate(context, place, [UNKNOWN] * rank, dynamic_type=value.type)  # it may have moved
        return
    extents = [context.hold(extent) for extent in value.extents[:rank]]
    differences = (binary("!=", old, new) for old, new in zip(place.extents, extents, strict=True))
    if place.type.is_polymorphic:  # its type may change, and so it may move
        context.call(calls.HARMLESS, place.address)
        lifetimes.allocate(context, place, extents, lowers, value.type)
        return
    with context.when(any_of(map(context.surely, [binary("==", place.address, ZERO), *differences]))):
        context.emit(EndLife(context.location, place.address, Death.REALLOCATED))
        lifetimes.allocate(context, place, extents, lowers)
    if value.table and rank == 1:  # a list that may have grown or shrunk must not keep its old length
        with context.when(binary("==", context.surely(binary("==", place.extents[0], extents[0])), ZERO)):
            lifetimes.allocate(context, place, extents, lowers)


def _without_bounds(context: Context, given: Argument) -> tuple[Place | None, tuple[Argument, ...]]:
    """Split `a%b(1:n)` into the whole of `a%b` and its bounds."""
    if not isinstance(node := given.node, Reference):
        expressions.not_understood(context, given.text)
        return None, ()
    *owners, last = node.parts
    name = node.text[: top_level(node.text).rfind("(")].rstrip() if last.lists else node.text
    whole = Reference((*owners, replace(last, lists=())), name)
    return designators.designate(context, whole), last.lists[0] if last.lists else ()


def _bounds(context: Context, bounds: tuple[Argument, ...]) -> tuple[list[Expression], list[Expression]]:
    """The extents and the lower bounds."""
    pairs = [
        [expressions.scalar(context, x) if x else UNKNOWN for x in each.triplet[:2] or [each.node]] for each in bounds
    ]
    values = [[ONE, *map(context.hold, pair)][-2:] for pair in pairs]
    return [trip_count(lower, upper) for lower, upper in values], [lower for lower, _ in values]


def point(context: Context, pointer: Place, operand: Place | Value, bounds: tuple[Argument, ...] = ()) -> None:
    pointee = operand if isinstance(operand, Place) else None
    if pointer.descriptor is None:
        is_procedure = pointer.symbol is not None and pointer.symbol.has("procedure")
        if pointee and not is_procedure:
            context.emit(Opaque(context.location, "an unseen pointer stands for it", (pointee.address,)))
        accesses.write(context, pointer, accesses.value_of(context, operand) if is_procedure else Value())
        return
    rank = len(pointer.dimensions)
    dimensions = pointee.dimensions if pointee else ()
    extents, lowers = _bounds(context, bounds)
    if bounds and all(bound.triplet and bound.triplet[1] for bound in bounds):
        step = dimensions[0].stride if len(dimensions) == 1 else None  # only a target of one dimension may have gaps
        dimensions = packed_dimensions(pointer.type, extents, lowers, step)
    elif len(dimensions) != rank:
        dimensions = (Dimension(UNKNOWN, UNKNOWN, UNKNOWN),) * rank
    elif len(lowers) == rank:
        dimensions = tuple(each._replace(lower=lower) for each, lower in zip(dimensions, lowers, strict=True))
    describe(
        context, pointer.descriptor, operand.address if isinstance(operand, Place) else operand.expression, dimensions
    )


def allocate_statement(context: Context, statement: Listing) -> None:
    given = statement.control("source") or statement.control("mold")
    model = expressions.operand(context, given.node) if given else None
    value = accesses.value_of(context, model) if model and statement.control("source") else None
    dynamic_type = model.type if model else None
    if statement.type_spec:
        dynamic_type = context.program.declared.named_type(context.scope, statement.type_spec)
    for place, bounds in (_without_bounds(context, each) for each in statement.items):
        if place is None or place.descriptor is None:
            reached = (each.address for each in (place, model) if isinstance(each, Place))
            context.call(calls.HARMLESS, *reached)
            continue
        extents, lowers = _bounds(context, bounds)
        if not bounds and model:
            extents = list(model.extents)
            lowers = [dimension.lower for dimension in model.dimensions] if isinstance(model, Place) else []
        if len(extents) != len(place.dimensions):
            extents, lowers = [UNKNOWN] * len(place.dimensions), []
        fresh = lifetimes.allocate(context, place, extents, lowers, dynamic_type)
        if value:
            assign(context, fresh, value)
    _report_success(context, statement)


def deallocate_statement(context: Context, statement: Listing) -> None:
    for place in (designators.designate(context, each.node, is_variable=True) for each in statement.items):
        if place and place.descriptor:
            lifetimes.deallocate(context, place, Death.FREED)
        elif place:
            context.call(calls.HARMLESS, place.address)
    _report_success(context, statement)


def nullify_statement(context: Context, statement: Listing) -> None:
    for place in filter(
        None, (designators.designate(context, each.node, is_variable=True) for each in statement.items)
    ):
        describe(context, place.descriptor or place.address, ZERO)


def _report_success(context: Context, statement: Listing) -> None:
    if (given := statement.control("stat")) and (
        status := designators.designate(context, given.node, is_variable=True)
    ):
        accesses.write(context, status, Value(ZERO))
