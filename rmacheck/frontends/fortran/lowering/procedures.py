"""Lowers a procedure or a block: its entry, its statements and its exit."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from rmacheck.frontends.fortran.lowering import (
    accesses,
    branches,
    calls,
    designators,
    expressions,
    lifetimes,
    statements,
)
from rmacheck.frontends.fortran.lowering.arithmetic import UNKNOWN, ZERO, unary
from rmacheck.frontends.fortran.lowering.context import Construct, Context
from rmacheck.frontends.fortran.lowering.descriptors import descriptor_type
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.syntax.expressions import parse
from rmacheck.frontends.fortran.syntax.outline import Scope, ScopeKind
from rmacheck.ir.expressions import LONG, POINTER, Constant, Expression, Load, Local
from rmacheck.ir.instructions import Declare, EndLife, Return, Store
from rmacheck.ir.program import Function, Variable
from rmacheck.model.memory import Death

if TYPE_CHECKING:
    from rmacheck.frontends.fortran.lowering.program import FortranProgram


def lower_procedure(program: FortranProgram, scope: Scope) -> Function:
    """Each argument is an address. An internal procedure also gets those of the variables that it shares."""
    context = Context(program, scope, program.name_of(scope))
    own = program.resolver.declarations(scope)
    received = [*(own.symbol(name) for name in scope.dummies), *program.captured(scope)]
    parameters = [
        context.builder.add_parameter(Variable(each.name, POINTER.size, context.location)) for each in received
    ]
    for symbol, parameter in zip(received, parameters, strict=True):
        context.addresses[symbol] = context.hold(Load(parameter, POINTER))
    for symbol in received:
        _fix_bounds(context, symbol)
    for symbol in received[: len(scope.dummies)]:
        _receive(context, symbol)
    if scope.has_alternate_returns:
        context.way_back = context.scratch(LONG.size)
        context.emit(Store(context.location, context.way_back, ZERO, LONG))
    _share_results(context)
    variables = _begin_locals(context)
    if scope.entered:
        context.jump(context.start())
    statements.lower_all(context, own.body)
    end = context.scope.end
    context.move_to(end or context.statement)
    if end and end.label is not None:
        context.enter(context.labelled(end.label))
    context.enter(context.exit)
    returned = _returned(context, own.symbol(scope.result)) if scope.result else None
    if context.way_back:
        returned = context.hold(Load(context.way_back, LONG))
    if scope.kind is not ScopeKind.PROGRAM:
        _end_locals(context, variables)
    context.builder.terminate(Return(context.location, returned))
    return context.builder.finish(context.location)


def lower_initializer(program: FortranProgram, symbol: Symbol) -> Function | None:
    context = Context(program, symbol.scope, f"initial value of {symbol.name}")
    context.move_to(symbol.statement)
    lifetimes.begin(context, designators.variable(context, symbol))
    function = context.builder.finish(context.location)
    return function if any(block.instructions for block in function.blocks) else None


def block(context: Context) -> None:
    outer, following = context.scope, context.following
    context.scope = scope = next((child for child in outer.children if child.head is context.statement), outer)
    if scope is outer:
        raise branches.MisplacedError
    after = context.builder.new_block()
    context.constructs.append(Construct("block", lambda: None, context.statement.construct_name, after))
    depth = len(context.constructs)
    variables = _begin_locals(context)
    statements.lower_all(context, context.resolver.declarations(scope).body)
    context.move_to(scope.end or context.statement)
    context.enter(after)
    _end_locals(context, variables)
    for symbol in variables:
        context.emit(EndLife(context.location, context.addresses[symbol], Death.OUT_OF_SCOPE))
    del context.constructs[depth - 1 :]
    context.scope, context.following = outer, following


def _share_results(context: Context) -> None:
    """The results of a function and of its entries are one variable."""
    scope = context.scope
    for entry in scope.entries if scope.result else ():
        own = context.resolver.declarations(scope)
        context.addresses[own.symbol(entry.result)] = designators.storage(context, own.symbol(scope.result))


def _fix_bounds(context: Context, symbol: Symbol) -> None:
    """Bounds keep the values that they have on entry."""
    if symbol.shape and not symbol.is_dynamic:
        scope, context.scope = context.scope, symbol.scope
        context.bounds[symbol] = context.program.declared.bounds(
            symbol, lambda text: context.hold(expressions.scalar(context, parse(text)))
        )
        context.scope = scope


def _receive(context: Context, dummy: Symbol) -> None:
    place = designators.variable(context, dummy).named("")
    if dummy.has("value") and not dummy.has("optional") and not dummy.shape:
        context.addresses[dummy] = copy = context.builder.add_local(context.program.variable_for(dummy))
        accesses.write(context, replace(place, address=copy), accesses.read(context, place))
    elif dummy.intent == "out" and (dummy.has("allocatable") or place.type.layout):
        with context.when(unary("not", context.is_absent(place))):
            lifetimes.end(context, place, Death.FREED)
            if not place.type.is_polymorphic:
                lifetimes.begin(context, place)


def _begin_locals(context: Context) -> list[Symbol]:
    scope, program = context.scope, context.program
    own = program.resolver.declarations(scope)
    variables = []
    for symbol in list(own.symbols.values()):
        if symbol.has("pointee"):
            _fix_bounds(context, symbol)
        elif not symbol.has("dummy", "external", "intrinsic") and not program.is_static(symbol):
            _fix_bounds(context, symbol)
            place = designators.variable(context, symbol)
            is_automatic = bool(symbol.shape) and not symbol.is_dynamic and not isinstance(place.size, Constant)
            if isinstance(local := context.addresses[symbol], Local) and (
                is_automatic or scope.kind is ScopeKind.BLOCK
            ):
                size = place.size if place.type.size else UNKNOWN
                context.emit(Declare(context.location, local, size if is_automatic else None))
            lifetimes.begin(context, place)
            variables += [] if symbol.has("result") else [symbol]
    return variables


def _end_locals(context: Context, variables: list[Symbol]) -> None:
    for symbol in variables:
        lifetimes.end(context, designators.variable(context, symbol), Death.OUT_OF_SCOPE)


def _returned(context: Context, result: Symbol) -> Expression:
    place = designators.variable(context, result)
    if place.descriptor:
        return context.hold(Load(place.descriptor, descriptor_type(len(result.shape))))
    if place.dimensions:
        whole = calls.small_array(place.type, context.program.declared.bounds(result))
        return context.hold(Load(place.address, whole)) if whole else UNKNOWN
    return context.hold(Load(place.address, place.type.ir))
