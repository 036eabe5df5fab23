"""Finds the arguments of a file's MPI calls that must be as wide as an address."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rmacheck.api.dialects import BEFORE_MPI
from rmacheck.api.signature import Parameter
from rmacheck.api.spellings import find_call
from rmacheck.frontends.fortran.lowering.procedures import lower_procedure
from rmacheck.frontends.fortran.lowering.program import FortranProgram
from rmacheck.frontends.fortran.names.provided import Provided
from rmacheck.frontends.fortran.syntax.actions import parse_action
from rmacheck.frontends.fortran.syntax.expressions import Argument, references
from rmacheck.frontends.fortran.syntax.outline import PROCEDURES, Scope, ScopeKind
from rmacheck.frontends.fortran.syntax.statements import Statement
from rmacheck.frontends.fortran.syntax.text import squeezed, top_level
from rmacheck.ir.instructions import MpiCall

KIND = "MPI_ADDRESS_KIND"
CALL = re.compile(rf"\b({BEFORE_MPI}mpi_\w+)[\s&]*\(", re.IGNORECASE)
_ADDRESS_BYTES = 8


@dataclass(frozen=True, slots=True, eq=False)
class Use:
    program: FortranProgram
    scope: Scope
    statement: Statement
    argument: Argument
    start: int  # in the statement's text
    routine: str  # in lower case
    parameter: Parameter
    width: int | None

    @property
    def text(self) -> str:
        return self.argument.text

    @property
    def end(self) -> int:
        return self.start + len(self.text)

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
                    for routine, parameter, given, start in _address_arguments(statement):
                        width = widths.get((statement.location, parameter.role, squeezed(given.text)))
                        yield Use(program, scope, statement, given, start, routine, parameter, width)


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


def _address_arguments(statement: Statement) -> Iterator[tuple[str, Parameter, Argument, int]]:
    text = statement.text
    calls = {each.text: each.parts[0] for each in references(parse_action(text)) if len(each.parts) == 1}
    for written, call in calls.items():
        parameters = _address_parameters(call.name) if call.lists else {}
        for found in re.finditer(r"\b" + r"\s+".join(map(re.escape, written.split())), text) if parameters else ():
            spans = item_spans(text, text.index("(", found.start()) + 1, found.end() - 1)
            for position, (given, (_, end)) in enumerate(zip(call.lists[0], spans, strict=False)):
                for at, parameter in parameters.items():
                    if given.keyword == parameter.keyword if given.keyword else at == position:
                        yield call.name, parameter, given, end - len(given.text)
