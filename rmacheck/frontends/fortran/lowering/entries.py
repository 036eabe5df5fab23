"""Chooses the programs and procedures of a file at which an analysis starts."""

from __future__ import annotations

from rmacheck.analysis.calls import CallGraph
from rmacheck.frontends.fortran.lowering import procedures
from rmacheck.frontends.fortran.lowering.owners import owners
from rmacheck.frontends.fortran.lowering.program import FortranProgram
from rmacheck.frontends.fortran.source.preprocessor import NOT_FOUND, UNSEEN_INCLUDE
from rmacheck.frontends.fortran.syntax.outline import PROCEDURES, ScopeKind
from rmacheck.ir.program import Unit
from rmacheck.model.findings import Skipped


def fill(program: FortranProgram, unit: Unit) -> list[Skipped]:
    """Returns the includes in those programs and procedures that were not found."""
    missing = []
    pending = list(program.resolver.outline(unit.path).children)
    for scope in pending:
        pending += scope.procedures
        unit.owners += owners(program, scope) if scope.kind is ScopeKind.MODULE else ()
        distance = program.distance(scope) if scope.kind in (ScopeKind.PROGRAM, *PROCEDURES) else None
        if distance is not None:
            missing += [Skipped(each.location, NOT_FOUND) for each in scope.statements if each.text == UNSEEN_INCLUDE]
        if scope.kind is ScopeKind.PROGRAM and distance is not None:
            unit.programs.append(procedures.lower_procedure(program, scope))
        elif distance is not None and distance <= program.reach.entry_distance:
            unit.entries.append(program.function(program.name_of(scope)) or procedures.lower_procedure(program, scope))
    calls = CallGraph(program)
    for functions in (unit.programs, unit.entries):
        functions[:] = filter(calls.has_rma, functions)
    return missing
