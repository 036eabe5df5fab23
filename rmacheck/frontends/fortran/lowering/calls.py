"""Calls of subroutines and functions."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rmacheck.api.spellings import find_call
from rmacheck.frontends.fortran.lowering import (
    accesses,
    arguments,
    assignments,
    blas,
    designators,
    elementals,
    expressions,
    intrinsics,
    lifetimes,
    mpi_calls,
    overloads,
    types,
)
from rmacheck.frontends.fortran.lowering.actuals import Actual, by_name
from rmacheck.frontends.fortran.lowering.arithmetic import UNKNOWN, ZERO, binary
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.descriptors import descriptor_type
from rmacheck.frontends.fortran.lowering.values import Dimension, Place, Value, item_count
from rmacheck.frontends.fortran.names.declarations import Generic, Symbol
from rmacheck.frontends.fortran.names.provided import KNOWN_MODULES, MPI_PREFIXES, Provided, library_routines
from rmacheck.frontends.fortran.names.resolver import Entity
from rmacheck.frontends.fortran.syntax.expressions import Argument, Reference
from rmacheck.frontends.fortran.syntax.outline import Scope, ScopeKind
from rmacheck.frontends.fortran.syntax.text import split, words
from rmacheck.ir.expressions import DYNAMIC, POINTER, Category, Expression, FunctionName, Load, Type
from rmacheck.ir.instructions import Call, Store
from rmacheck.model.memory import Storage

HARMLESS = "fortran.library"  # code without source that does not communicate
_ASSIGNMENT = "assignment(=)"
_STANDARD = ("c_", "ieee_", *MPI_PREFIXES)  # names that a module without source only passes on


def call(context: Context, reference: Reference, *, is_statement: bool = False) -> Place | Value:
    """A place is what a function with a pointer result gives."""
    *owners, last = reference.parts
    listed = last.lists[0] if last.lists else ()
    if owners:
        owner_text = "%".join(split(reference.text, "%")[:-1])
        owner = expressions.operand(context, Reference(tuple(owners), owner_text), is_variable=True)
        return _call_bound(context, owner, last.name, _actuals(context, listed))
    entity = context.resolver.find(context.scope, last.name)
    name = entity.name if isinstance(entity, Provided) else last.name
    spelled = find_call(name, ignore_case=True)
    if spelled and not _is_own_wrapper(context, entity):
        return mpi_calls.lower(context, spelled, name, entity, listed)
    is_intrinsic = not is_statement and intrinsics.is_intrinsic(name) and _may_be_intrinsic(entity)
    actuals = intrinsics.read_arguments(context, name, listed) if is_intrinsic else _actuals(context, listed)
    match entity:
        case Scope(kind=ScopeKind.TYPE):
            return _construct(context, entity, actuals)
        case Scope():
            return _call_procedure(context, entity, actuals)
        case Generic():
            if chosen := overloads.choose(context, list(overloads.specifics(context, entity, actuals))):
                return _call_chosen(context, chosen)
            if isinstance(definition := context.resolver.find(context.scope, name, is_type=True), Scope):
                return _construct(context, definition, actuals)
        case Symbol() if entity.has("dummy", "pointer"):
            interface = context.resolver.specific(entity.scope, entity.attributes.get("procedure", ""))
            is_pure_pointer = entity.has("pointer") and interface is not None and "pure" in words(interface.prefix)
            callee = FunctionName(HARMLESS) if is_pure_pointer else Load(designators.storage(context, entity), POINTER)
            return _emit(context, callee, interface, actuals)
    return _call_by_name(context, name, entity, actuals, is_statement)


def procedure_value(context: Context, name: str) -> Expression:
    found = context.resolver.specific(context.scope, name) or context.resolver.external(name, context.scope)
    body = found and context.resolver.implementation(found)
    return FunctionName(context.program.name_of(body) if body else _link_name(name))


def defined_assignment(context: Context, target: Place, source: Argument) -> bool:
    """Call the procedure that overloads `=`, if the type has one."""
    resolver = context.resolver
    generic = resolver.find(context.scope, _ASSIGNMENT)
    if not generic and not any(_ASSIGNMENT in resolver.declarations(each).generics for each in target.type.lineage):
        return False
    given = arguments.actual(context, source)
    candidates = list(overloads.bindings(context, target, _ASSIGNMENT, [given]))
    if isinstance(generic, Generic):
        candidates += overloads.specifics(context, generic, [Actual(target.text, "", target), given])
    if chosen := overloads.choose(context, candidates):
        _call_chosen(context, chosen)
    else:
        assignments.assign(context, target, given.value(context))
    return True


def defined_operation(context: Context, spellings: Iterable[str], actuals: Sequence[Actual]) -> Value | None:
    """Call the function that defines an operator for these operands, if there is one."""
    candidates: list[overloads.Candidate] = []
    for name in (f"operator({spelling})" for spelling in spellings):
        if isinstance(generic := context.resolver.find(context.scope, name), Generic):
            candidates += overloads.specifics(context, generic, actuals)
        for at, owner in enumerate(each.place for each in actuals):
            bound = overloads.bindings(context, owner, name, [*actuals[:at], *actuals[at + 1 :]]) if owner else ()
            candidates += (each for each in bound if each.actuals[at].operand is owner)
    if (chosen := overloads.choose(context, candidates)) is None:
        return None
    if owner := next((each.place for each in actuals if each.type.is_polymorphic and chosen.binding), None):
        others = [each for each in actuals if each.place is not owner]
        return accesses.value_of(context, _call_bound(context, owner, chosen.binding, others))
    return accesses.value_of(context, _call_chosen(context, chosen))


def _actuals(context: Context, listed: Sequence[Argument]) -> list[Actual]:
    return [arguments.actual(context, argument) for argument in listed]


def _may_be_intrinsic(entity: Entity | None) -> bool:
    return entity is None or (isinstance(entity, Symbol) and not entity.has("external", "dummy", "pointer"))


def _is_own_wrapper(context: Context, entity: Entity | None) -> bool:
    """Whether a name of MPI's stands for a procedure of the program that goes on to call MPI."""
    found: list[Entity | None] = [entity]
    if isinstance(entity, Generic):
        found = [each.interface for each in overloads.specifics(context, entity, ())]
    bodies = [each for each in found if isinstance(each, Scope) and not each.is_interface_body]
    context.resolver.files.asked[context.scope.path].update(("whole", body.path) for body in bodies)
    return any(find_call(word, ignore_case=True) for body in bodies for word in body.words - {body.name})


def _link_name(name: str) -> str:
    """A name that no model of C's library has, unless the routine is the same in both languages."""
    if name.startswith(MPI_PREFIXES):
        return f"MPI_{name.partition('_')[2].capitalize()}"
    if name in library_routines():
        return HARMLESS
    return name if name.startswith("omp_") else f"{name}_"


def _inline(context: Context, host: Scope, name: str, actuals: Sequence[Actual]) -> Value:
    """A statement function. It is hidden from its own expression, which may be that of a misread assignment."""
    functions, outer = context.program.statement_functions, (context.scope, context.associations)
    dummies, body = functions.pop((host, name))
    values = [each.value(context) for each in actuals]
    held = [replace(each, expression=context.hold(each.expression)) for each in values]
    names = (each.text.lower() for each in dummies)
    context.scope, context.associations = host, ChainMap(dict(zip(names, held, strict=False)))
    result = expressions.evaluate(context, body.node)
    if isinstance(own := context.resolver.variable(host, name), Symbol):
        result = expressions.converted(result, context.program.declared.type_of(own))
    functions[host, name] = dummies, body
    context.scope, context.associations = outer
    return result


def _call_by_name(
    context: Context, name: str, entity: Entity | None, actuals: Sequence[Actual], is_statement: bool
) -> Place | Value:
    declared = entity if isinstance(entity, Symbol) else None
    result_type = context.program.declared.type_of(declared) if declared else types.UNKNOWN_TYPE
    for host in context.resolver.hosts(context.scope):
        if (host, name) in context.program.statement_functions:
            return _inline(context, host, name, actuals)
    is_imported = isinstance(entity, Provided) and entity.module not in KNOWN_MODULES and not name.startswith(_STANDARD)
    is_own = is_imported or (declared and declared.has("external")) or (is_statement and intrinsics.is_intrinsic(name))
    if not is_own and (found := intrinsics.lower(context, name, actuals)):
        return expressions.of_default_kind(context, found)
    if not isinstance(entity, Provided | Generic) and (external := context.resolver.external(name, context.scope)):
        return _call_procedure(context, external, actuals)
    if (is_complete := blas.touch_operands(context, name, actuals)) is not None:
        with context.when(binary("==", is_complete, ZERO)):
            _emit(context, FunctionName(_link_name(name)), None, actuals)
        return Value(UNKNOWN, result_type)
    result = _emit(context, FunctionName(_link_name(name)), None, actuals)
    if name.startswith(MPI_PREFIXES):
        mpi_calls.report_success(context, actuals)
    return replace(result, type=result_type, is_rank_known=True) if declared and isinstance(result, Value) else result


def _call_chosen(context: Context, chosen: overloads.Candidate) -> Place | Value:
    if chosen.has_rivals:
        return _emit(context, FunctionName(f"a procedure like {chosen.interface.name}"), None, chosen.actuals)
    return _call_procedure(context, chosen.interface, chosen.actuals)


def _call_procedure(context: Context, interface: Scope, actuals: Sequence[Actual]) -> Place | Value:
    body = context.resolver.implementation(interface)
    if "elemental" in interface.prefix.lower() and any(each.operand.extents for each in actuals):
        if body and not context.mask and (result := elementals.call(context, interface, actuals, _call_procedure)):
            return result
        body = None
    callee = FunctionName(context.program.name_of(body) if body else _link_name(interface.name))
    hidden = [designators.storage(context, symbol) for symbol in context.program.captured(body)] if body else []
    return _emit(context, callee, interface, actuals, hidden)


def _call_bound(context: Context, owner: Place | Value, name: str, actuals: list[Actual]) -> Place | Value:
    place = owner if isinstance(owner, Place) else Place(UNKNOWN, owner.type)
    candidates = list(overloads.bindings(context, place, name, actuals))
    chosen = candidates[0] if len(candidates) == 1 else overloads.choose(context, candidates)
    layout = place.type.layout
    if chosen is None or chosen.has_rivals or layout is None:
        return _emit(context, FunctionName(_link_name(name)), None, [Actual(place.text, "", place), *actuals])
    if pointer := layout.components.get(chosen.binding):
        address = designators.component(context, place.address, pointer).address
        return _emit(context, Load(address, POINTER), chosen.interface, chosen.actuals)
    targets: dict[Scope, Scope] = {}
    for definition in context.program.family(layout.definition) if place.type.is_polymorphic else [layout.definition]:
        binding = overloads.find_binding(context, context.program.declared.derived(definition), chosen.binding)
        if binding and not binding.has("deferred") and (found := overloads.bound_procedure(context, binding)):
            targets[definition] = found
    if len(set(targets.values())) <= 1:
        return _call_procedure(context, next(iter(targets.values()), chosen.interface), chosen.actuals)
    return _dispatch(context, place, targets, chosen)


def _dispatch(context: Context, owner: Place, targets: dict[Scope, Scope], chosen: overloads.Candidate) -> Value:
    """Call what the dynamic type binds. The first target serves if the type is none of the others."""
    slot, after = context.scratch(None), context.builder.new_block()
    tag = context.hold(Load(lifetimes.type_tag(owner.address, owner.type), DYNAMIC))
    value = Value()
    for remaining, (definition, target) in reversed(list(enumerate(targets.items()))):
        otherwise = context.builder.new_block()
        if remaining:
            is_this = binary("==", tag, context.program.tag(definition))
            context.leave_unless(is_this, otherwise, f"{owner.text} is of type {definition.name}")
        value = accesses.value_of(context, _call_procedure(context, target, chosen.actuals))
        context.emit(Store(context.location, slot, value.expression, value.type.ir))
        context.jump(after)
        context.builder.current = otherwise
    context.builder.current = after
    return Value(Load(slot, value.type.ir), value.type, is_rank_known=not value.extents)


def _emit(
    context: Context,
    callee: Expression,
    interface: Scope | None,
    actuals: Sequence[Actual],
    hidden: Sequence[Expression] = (),
) -> Place | Value:
    dummies = context.resolver.declarations(interface).symbols if interface else {}
    given = by_name(actuals, interface.dummies) if interface else None
    pairs: list[tuple[Actual | None, Symbol | None]] = [(each, None) for each in actuals]
    if interface and given is not None:
        pairs = [(given.get(name), dummies[name]) for name in interface.dummies]
    passing = arguments.Passing(context)
    values = tuple(passing.to_dummy(each, dummy) if each else ZERO for each, dummy in pairs)
    texts = tuple(each.text if each else "" for each, _ in pairs)
    read_only = frozenset(at for at, (_, dummy) in enumerate(pairs) if dummy and dummy.intent == "in")
    result = context.builder.new_temp()
    context.emit(Call(context.location, result, callee, (*values, *hidden), texts, read_only))
    passing.finish()
    if interface is None or not interface.result:
        return Value(result, is_rank_known=False)
    shapes = [each.operand.extents for each in actuals if each.operand.extents]
    if "elemental" in interface.prefix.lower() and shapes:
        return Value(UNKNOWN, context.program.declared.type_of(dummies[interface.result]), shapes[0])
    return _result(context, dummies[interface.result], result)


def _result(context: Context, symbol: Symbol, returned: Expression) -> Place | Value:
    declared = context.program.declared
    if symbol.is_dynamic:
        descriptor = descriptor_type(len(symbol.shape))
        context.emit(Store(context.location, slot := context.scratch(descriptor.size), returned, descriptor))
        return replace(designators.whole(context, symbol, slot), text="", symbol=None)
    own, dimensions = declared.type_of(symbol), declared.bounds(symbol)
    if dimensions and (whole := small_array(own, dimensions)):
        context.emit(Store(context.location, slot := context.scratch(whole.size), returned, whole))
        return accesses.read(context, Place(slot, own, dimensions))
    return Value(UNKNOWN if dimensions else returned, own, tuple(each.extent for each in dimensions))


def small_array(own: types.FortranType, dimensions: Iterable[Dimension]) -> Type | None:
    """The type as which a function returns a few integers."""
    count = item_count(each.extent for each in dimensions)
    return Type(Category.AGGREGATE, count * own.size) if count and own.is_integral and own.size else None


def _construct(context: Context, definition: Scope, actuals: Sequence[Actual]) -> Value:
    own = context.program.declared.derived(definition)
    place = accesses.materialize(context, Value(UNKNOWN, own), Storage.STACK)
    lifetimes.set_defaults(context, place)
    members = {symbol.key: (symbol, member) for symbol, member in lifetimes.components(context, place)}
    for name, given in (by_name(actuals, list(members)) or {}).items():
        symbol, member = members[name]
        if symbol.has("pointer"):
            assignments.point(context, member, given.operand)
        else:
            assignments.assign(context, member, given.value(context))
    return Value(context.hold(Load(place.address, own.ir)), own)
