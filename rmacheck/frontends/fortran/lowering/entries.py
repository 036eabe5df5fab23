"""Chooses the programs and procedures of a file at which an analysis starts."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rmacheck.analysis.calls import CallGraph
from rmacheck.frontends.fortran.lowering import procedures
from rmacheck.frontends.fortran.lowering.owners import owners
from rmacheck.frontends.fortran.lowering.program import FortranProgram
from rmacheck.frontends.fortran.names.declarations import Symbol
from rmacheck.frontends.fortran.source.preprocessor import NOT_FOUND, UNSEEN_INCLUDE
from rmacheck.frontends.fortran.syntax.outline import PROCEDURES, Scope, ScopeKind
from rmacheck.frontends.fortran.syntax.text import words
from rmacheck.ir.program import Unit
from rmacheck.model.findings import Skipped

_CONTINUATION = re.compile(r"&\s+")
_COPY = re.compile(r"(?<![=/<>])=(?!=)>?[\s\[(/]*([\w\s,]+)")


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
            abandoned = list(_abandoned_handles(program, scope))
            shared = None if abandoned else program.function(program.name_of(scope))
            unit.entries.append(shared or procedures.lower_procedure(program, scope, abandoned))
    calls = CallGraph(program)
    for functions in (unit.programs, unit.entries):
        functions[:] = filter(calls.has_rma, functions)
    return missing


def _abandoned_handles(program: FortranProgram, scope: Scope) -> Iterator[Symbol]:
    """Module variables in which the procedure may create a window, and which nothing in the project frees.

    Only a project that does free some window is taken to answer for all that it creates.
    """
    reach = program.reach
    if not reach.to_free:
        return
    creating = (names for each in scope.statements if (names := words(each.text)) & reach.to_creation.keys())
    for name in sorted(set().union(*creating)):
        symbol = program.resolver.find(scope, name)
        if isinstance(symbol, Symbol) and symbol.scope.kind is ScopeKind.MODULE and symbol.key == name:
            is_scalar = not symbol.shape and not symbol.has("parameter", "pointer", "allocatable", "target")
            if is_scalar and program.declared.type_of(symbol).is_integral and not _may_be_freed(program, name, scope):
                yield symbol


def _may_be_freed(program: FortranProgram, name: str, user: Scope) -> bool:
    """Whether some statement copies or renames the variable, or gives it to code that may free a window."""
    reach, files = program.reach, program.resolver.files
    files.asked[user.path].add(("users", name))
    for file in map(files.get, reach.paths[name]):
        for line in _CONTINUATION.sub(" ", file.code).split("\n"):
            if name in line and name in (names := words(line)):
                is_copied = name in words(" ".join(_COPY.findall(line)))
                if file.is_fixed or is_copied or ("use" not in names and names & reach.to_free.keys()):
                    return True
    return False
