"""Finds the arguments of a file's MPI calls that must be as wide as an address."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rmacheck.api.signature import Parameter
from rmacheck.api.spellings import find_call
from rmacheck.frontends.fortran.lowering.procedures import lower_procedure
from rmacheck.frontends.fortran.lowering.program import FortranProgram
from rmacheck.frontends.fortran.names.provided import Provided
from rmacheck.frontends.fortran.source.sites import without_comments
from rmacheck.frontends.fortran.syntax.outline import PROCEDURES, Scope, ScopeKind
from rmacheck.frontends.fortran.syntax.statements import Statement
from rmacheck.frontends.fortran.syntax.text import KEYWORD_ARGUMENT, closing, squeezed, top_level
from rmacheck.ir.instructions import MpiCall

KIND = "MPI_ADDRESS_KIND"
CALL = re.compile(r"\b((?:p|fo)?mpi_\w+)[\s&]*\(", re.IGNORECASE)
_ADDRESS_BYTES = 8


@dataclass(frozen=True, slots=True, eq=False)
class Use:
    program: FortranProgram
    scope: Scope
    statement: Statement
    start: int
    end: int
    routine: str  # in lower case
    parameter: Parameter
    width: int | None

    @property
    def text(self) -> str:
        return self.statement.text[self.start : self.end]

    @property
    def is_narrow(self) -> bool:
        return self.width is not None and self.width < _ADDRESS_BYTES

    @property
    def is_wide(self) -> bool:
        return self.width is not None and not self.is_narrow


def find_uses(program: FortranProgram, path: str) -> Iterator[Use]:
    for unit in within(program.resolver.outline(path)):
        if unit.kind in (*PROCEDURES, ScopeKind.PROGRAM) and any(map(_address_parameters, unit.words)):
            steps = lower_procedure(program, unit).instructions()
            widths = {
                (step.location, role, squeezed(argument.text)): argument.width
                for step in steps
                if isinstance(step, MpiCall)
                for role, argument in step.arguments.items()
            }
            for scope in _with_blocks(unit):
                for statement in scope.statements:
                    for routine, parameter, start, end in _address_arguments(statement):
                        width = widths.get((statement.location, parameter.role, squeezed(statement.text[start:end])))
                        yield Use(program, scope, statement, start, end, routine, parameter, width)


def sees_address_kind(program: FortranProgram, scope: Scope) -> bool:
    found = program.resolver.find(scope, KIND.lower())
    return isinstance(found, Provided) and found.module.startswith("mpi") and found.name == KIND.lower()


def within(scope: Scope) -> Iterator[Scope]:
    yield scope
    for child in scope.children:
        yield from within(child)


def item_spans(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Where the items of the list `text[start:end]` stand, without the blanks around them."""
    for item in re.finditer(r"[^,\s](?:[^,]*[^,\s])?", top_level(text[start:end])):
        yield start + item.start(), start + item.end()


def _with_blocks(scope: Scope) -> Iterator[Scope]:
    yield scope
    for child in scope.children:
        yield from _with_blocks(child) if child.kind is ScopeKind.BLOCK else ()


def _address_parameters(routine: str) -> dict[int, Parameter]:
    call = find_call(routine, ignore_case=True)
    return {at: each for at, each in enumerate(call.spec.parameters if call else ()) if each.needs_address_kind}


def _address_arguments(statement: Statement) -> Iterator[tuple[str, Parameter, int, int]]:
    text = statement.text
    for call in CALL.finditer(without_comments(text, is_fixed=False)):
        parameters = _address_parameters(call[1])
        for position, (start, end) in enumerate(item_spans(text, call.end(), closing(text, call.end() - 1))):
            named = KEYWORD_ARGUMENT(text[start:end])
            for at, parameter in parameters.items():
                if named[1].lower() == parameter.keyword if named else at == position:
                    yield call[1].lower(), parameter, end - len(named[2]) if named else start, end
