"""Chooses the procedure that a generic name or a type-bound name stands for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from rmacheck.frontends.fortran.lowering.actuals import Actual, by_name
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.types import Base, FortranType
from rmacheck.frontends.fortran.lowering.values import Place
from rmacheck.frontends.fortran.names.declarations import Generic, Symbol
from rmacheck.frontends.fortran.syntax.outline import Scope


class Candidate(NamedTuple):
    interface: Scope
    actuals: Sequence[Actual]
    binding: str = ""
    has_rivals: bool = False  # unknown types or kinds leave others that fit as well


def specifics(context: Context, generic: Generic, actuals: Sequence[Actual]) -> Iterator[Candidate]:
    for part in generic.parts():
        for name in part.specifics:
            if found := context.resolver.specific(part.scope, name):
                yield Candidate(found, actuals)


def find_binding(context: Context, own: FortranType, name: str) -> Symbol | None:
    symbols = (context.resolver.declarations(definition).symbols.get(name) for definition in own.lineage)
    return next((symbol for symbol in symbols if symbol and symbol.has("procedure")), None)


def bound_procedure(context: Context, binding: Symbol) -> Scope | None:
    """For a deferred binding or a procedure pointer, its interface."""
    name = binding.attributes["procedure"] or binding.initializer.lower() or binding.key
    return context.resolver.specific(binding.scope, name)


def bindings(context: Context, owner: Place, name: str, actuals: Sequence[Actual]) -> Iterator[Candidate]:
    generics = (context.resolver.declarations(definition).generics.get(name) for definition in owner.type.lineage)
    for specific in [each for generic in generics if generic for each in generic.specifics] or [name]:
        binding = find_binding(context, owner.type, specific)
        if binding and (interface := bound_procedure(context, binding)):
            passed = binding.attributes.get("pass", "").lower()
            given = list(actuals)
            if not binding.has("nopass"):
                position = interface.dummies.index(passed) if passed in interface.dummies else 0
                given.insert(position, Actual(owner.text, passed, owner))
            yield Candidate(interface, given, specific)


def choose(context: Context, candidates: Sequence[Candidate]) -> Candidate | None:
    fitting = [(doubts, each) for each in candidates if (doubts := _doubts(context, each)) is not None]
    if not fitting:
        return None
    doubts, best = min(fitting, key=itemgetter(0))
    return best._replace(has_rivals=doubts > 0 and any(each.interface is not best.interface for _, each in fitting))


def _doubts(context: Context, candidate: Candidate) -> int | None:
    """How many arguments are not known to fit, or None if one does not."""
    declarations = context.resolver.declarations(candidate.interface)
    if (given := by_name(candidate.actuals, candidate.interface.dummies)) is None:
        return None
    is_elemental = "elemental" in candidate.interface.prefix.lower()
    doubts = 0
    for name in candidate.interface.dummies:
        dummy = declarations.symbol(name)
        if name not in given:
            if not dummy.has("optional"):
                return None
            continue
        operand, wanted = given[name].operand, context.program.declared.type_of(dummy)
        is_rank_known = operand.type.base is not Base.UNKNOWN or bool(operand.type.name)
        is_any_rank = is_elemental or dummy.shape == [".."] or not is_rank_known
        fits = _fits(operand.type, wanted)
        if fits is False or (not is_any_rank and len(operand.extents) != len(dummy.shape)):
            return None
        doubts += fits is None or (not is_rank_known and not is_elemental)
    return doubts


def _fits(given: FortranType, wanted: FortranType) -> bool | None:
    bases = {given.base, wanted.base}
    if given.is_missing or wanted.is_missing:  # it is a derived type, which may extend another or have a second name
        is_derived = bases <= {Base.UNKNOWN, Base.DERIVED, Base.HANDLE}
        return given.name == wanted.name or (None if is_derived else False)
    if wanted.name == "*":
        return True
    if Base.UNKNOWN in bases or (given.base is Base.HANDLE and not given.name and wanted.base is Base.INTEGER):
        return None
    if len(bases) > 1:
        return False
    if given.base is Base.HANDLE:
        return given.name == wanted.name if given.name else None
    if wanted.layout:
        return wanted.layout.definition in given.lineage[: None if wanted.is_polymorphic else 1]
    if given.base is Base.CHARACTER:
        return True
    return given == wanted if given.kind and wanted.kind else None
