"""Passes actual arguments as a compiler does: by address, by descriptor, or as a copy that dies on return."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from rmacheck.api.constants import POINTERS
from rmacheck.frontends.fortran.lowering import accesses, expressions, intrinsics
from rmacheck.frontends.fortran.lowering.actuals import Actual
from rmacheck.frontends.fortran.lowering.arithmetic import ONE, UNKNOWN, ZERO, integer, product, unary
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.descriptors import describe, descriptor_type
from rmacheck.frontends.fortran.lowering.types import Base
from rmacheck.frontends.fortran.lowering.values import Dimension, Gaps, Place, Value, packed_dimensions
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.names.provided import Provided
from rmacheck.frontends.fortran.syntax.expressions import (
    Argument,
    Constructor,
    Literal,
    Node,
    Operation,
    Reference,
    parse,
)
from rmacheck.ir.expressions import POINTER, Constant, Expression, Load
from rmacheck.ir.instructions import EndLife, Store
from rmacheck.model.memory import Death, Storage


def actual(context: Context, argument: Argument, *, is_variable: bool = False) -> Actual:
    return Actual(argument.text, argument.keyword, expressions.operand(context, argument.node, is_variable=is_variable))


def needs_copy(context: Context, place: Place) -> Expression:
    """Whether the place has gaps, where the text's word counts unless the bounds are known to say otherwise."""
    if place.is_gathered or place.gaps is Gaps.NONE:
        return ONE if place.is_gathered else ZERO
    if place.gaps is Gaps.LIKELY:
        return unary("not", context.surely(unary("not", place.has_gaps)))
    return context.surely(place.has_gaps)


def _is_constant(context: Context, node: Node) -> bool:
    """Whether the compiler works the value out, even where this front end does not."""
    match node:
        case Operation(operands=parts) | Constructor(items=parts):
            return all(_is_constant(context, part) for part in parts)
        case Reference(parts=[only]) if only.name not in context.associations:
            entity = context.resolver.find(context.scope, only.name)
            if isinstance(entity, Symbol | Provided):
                is_fixed = entity.has("parameter") if isinstance(entity, Symbol) else entity.value is not None
            else:
                is_fixed = entity is None and any(only.lists) and intrinsics.is_intrinsic(only.name)
            return is_fixed and all(_is_constant(context, each.node) for listed in only.lists for each in listed)
    return isinstance(node, Literal)


def _with_rank(place: Place) -> tuple[Dimension, ...]:
    own = [each._replace(lower=ONE) for each in place.dimensions]
    if place.type.base is Base.UNKNOWN and not place.type.name:
        return (Dimension(ONE, UNKNOWN, UNKNOWN),) * 2
    stride = own[0].stride if len(own) == 1 else place.type.stride if place.gaps is Gaps.NONE else UNKNOWN
    return Dimension(ONE, product(place.extents), stride), Dimension(ONE, Constant(len(own)), ZERO), *own


@dataclass
class Passing:
    """The arguments of one call."""

    context: Context
    _afterwards: list[Callable[[], None]] = field(default_factory=list)

    def finish(self) -> None:
        for step in self._afterwards:
            step()

    def to_dummy(self, given: Actual, dummy: Symbol | None) -> Expression:
        place = given.place
        is_written = dummy is None or dummy.intent != "in"
        if dummy is None or not (dummy.is_dynamic or dummy.is_assumed_shape):
            return self.address(given, is_written=is_written, dummy=dummy)
        must_pack = dummy.has("contiguous") and place is not None and place.gaps is not Gaps.NONE
        is_any_rank = dummy.shape == [".."] and not dummy.is_dynamic
        is_alike = place is not None and place.is_of_any_rank == is_any_rank
        if place and place.descriptor and is_alike and (not must_pack or dummy.has("optional")):
            return place.descriptor
        context = self.context
        if place is None or place.is_gathered:
            place = self._holding(given.value(context), given.text)
        elif must_pack:
            dimensions = packed_dimensions(place.type, place.extents)
            place = Place(self.address(given, is_written=is_written, dummy=dummy), place.type, dimensions)
        rank = len(dummy.shape)
        dimensions = place.dimensions if len(place.dimensions) == rank else (Dimension(ONE, UNKNOWN, UNKNOWN),) * rank
        if is_any_rank:
            dimensions = _with_rank(place)
        descriptor = context.scratch(descriptor_type(len(dimensions)).size)
        describe(context, descriptor, place.address, dimensions)
        if (is_absent := context.is_absent(given.place)) == ZERO:
            return descriptor
        return self._either(is_absent, lambda: ZERO, descriptor)

    def address(self, given: Actual, *, is_written: bool, dummy: Symbol | None = None) -> Expression:
        """The address of the argument's elements, lying side by side."""
        context, place = self.context, given.place
        if place is None:
            value = given.value(context)
            if integer(value.expression) in POINTERS.values():
                return value.expression
            return self._holding(value, given.text, is_constant=_is_constant(context, parse(given.text))).address
        if place.descriptor and (is_absent := context.is_absent(place)) != ZERO:
            return self._either(is_absent, lambda: ZERO, place.address)
        condition = needs_copy(context, place)
        if integer(condition) is not None:
            return self.copy(place, is_written=is_written, dummy=dummy) if condition == ONE else place.address
        condition, inner = context.hold(condition), Passing(context)
        address = self._either(condition, lambda: inner.copy(place, is_written=is_written, dummy=dummy), place.address)
        self._afterwards.append(lambda: inner._finish_if(condition))
        return address

    def copy(self, place: Place, *, is_written: bool, dummy: Symbol | None = None) -> Expression:
        value = accesses.read(self.context, place)
        if is_written and not place.is_gathered:
            self._afterwards.append(lambda: self._copy_back(place, dummy))
        return self._holding(value, place.text).address

    def _copy_back(self, place: Place, dummy: Symbol | None) -> None:
        """The copy goes back whether or not it was changed. Only an intent says that the user meant a store."""
        is_meant = dummy is not None and bool(dummy.intent)
        accesses.touch(self.context, place if is_meant else place.named(""), is_store=True)
        if dummy and not is_meant:
            self.context.call("rmacheck.unseen_access", place.address, Constant("a procedure gets a copy of it"))

    def _finish_if(self, condition: Expression) -> None:
        with self.context.when(condition):
            self.finish()

    def _either(self, condition: Expression, then: Callable[[], Expression], otherwise: Expression) -> Expression:
        context, slot = self.context, self.context.scratch(POINTER.size)
        context.emit(Store(context.location, slot, otherwise, POINTER))
        with context.when(condition):
            context.emit(Store(context.location, slot, then(), POINTER))
        return Load(slot, POINTER)

    def _holding(self, value: Value, text: str, *, is_constant: bool = False) -> Place:
        """Compilers keep a constant in static memory."""
        context, is_constant = self.context, is_constant or value.is_constant
        place = accesses.materialize(context, value, Storage.STATIC if is_constant else Storage.TEMPORARY, text)
        if not is_constant and value.is_rank_known:
            self._afterwards.append(lambda: context.emit(EndLife(context.location, place.address, Death.TEMPORARY)))
        return place
