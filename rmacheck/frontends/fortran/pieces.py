"""Cuts a file into what its procedures do and the rest, so that a user rests only on the procedures that it ran."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from rmacheck.frontends.fortran.lowering.program import FortranProgram
from rmacheck.frontends.fortran.names.declarations import may_declare
from rmacheck.frontends.fortran.syntax.outline import PROCEDURES, Scope, ScopeKind
from rmacheck.model.location import Extract


class Pieces:
    def __init__(self, program: FortranProgram, path: str) -> None:
        self._program, self._path = program, path
        self._lines = program.resolver.files.get(path).extract.text.split("\n")
        self._file = program.resolver.try_outline(path)
        self._procedures: dict[str, list[Scope]] = defaultdict(list)  # with internal ones, by the outermost's name
        pending = list(self._file.children) if self._file else []
        for scope in pending:
            pending += scope.procedures if scope.kind is not ScopeKind.PROGRAM else ()
            if scope.kind in PROCEDURES:
                self._procedures[scope.outermost.name].append(scope)

    def answer(self, aspect: str, name: str) -> Iterator[str | Extract]:
        if aspect == "reach":
            yield repr([self._program.names_rma(scope) for scope in self._procedures.get(name, ())])
        elif aspect == "text":
            for inside in map(self._inside, self._procedures.get(name, ())):
                yield Extract(self._path, "\n".join(self._lines[each - 1] for each in inside), inside.start)
        else:
            left_out = {line for scopes in self._procedures.values() for each in scopes for line in self._actions(each)}
            lines = ("" if number in left_out else line for number, line in enumerate(self._lines, 1))
            yield from (str(self._file is None), Extract(self._path, "\n".join(lines)))

    def _inside(self, procedure: Scope) -> range:
        if procedure.end is None or not procedure.head.lines[-1].path == procedure.end.lines[0].path == self._path:
            return range(1, 1)
        return range(procedure.head.lines[-1].number + 1, procedure.end.lines[0].number)

    def _actions(self, procedure: Scope) -> Iterator[int]:
        """The lines that hold one executable statement, or a part of one, and nothing else."""
        inside = self._inside(procedure)
        for statement in procedure.statements:
            if not may_declare(statement.text) and not statement.text.lower().startswith(("entry", "block")):
                own = [line for line in statement.lines if line.path == self._path and line.number in inside]
                if not any(";" in line.text for line in statement.lines):
                    yield from (line.number for line in own)
