"""The front end for C and C++."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from rmacheck.frontends.c.configurations import configure
from rmacheck.frontends.c.index import ProjectIndex
from rmacheck.frontends.sources import Sources, UnreadableError
from rmacheck.ir.program import Program, Unit
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Location

if TYPE_CHECKING:
    from rmacheck.frontends.c.linking import Project


class CFrontend:
    def __init__(self, sources: Sources) -> None:
        self.skipped: list[Skipped] = []
        self._sources = sources
        self._index = ProjectIndex(sources.paths)

    def call_sites(self, path: str) -> Sequence[Location]:
        try:
            source = self._index.text(path)
        except UnreadableError as error:
            self._skip(path, error)
            return []
        return [source.location(offset) for offset in source.call_sites]

    def is_relevant(self, path: str) -> bool:
        try:
            source = self._index.text(path)
        except UnreadableError as error:
            self._skip(path, error)
            return False
        return bool(source.call_sites) or self._index.may_reach_rma(source)

    def load(self, path: str) -> Sequence[tuple[Unit, Program]]:
        from rmacheck.frontends.c.linking import CProgram
        from rmacheck.frontends.c.symbols import Symbols
        from rmacheck.frontends.c.units import make_unit, unparsed_calls

        project = self._project
        try:
            configurations = configure(lambda defines: project.parser.parse(path, defines), self._sources.defines)
        except UnreadableError as error:
            self._skip(path, error)
            return []
        loaded: list[tuple[Unit, Program]] = []
        for defines, tree in configurations:
            symbols = Symbols(tree, project.names, self._index)
            program = CProgram(project, symbols, defines)
            flags = tuple(name if value == "1" else f"{name}={value}" for name, value in defines.items())
            loaded.append((make_unit(symbols, program, flags), program))
            self.skipped += (*unparsed_calls(symbols), *symbols.unread)
        return loaded

    @cached_property
    def _project(self) -> Project:
        """Made late, because it loads libclang."""
        from rmacheck.frontends.c.linking import Project
        from rmacheck.frontends.c.parsing import Parser

        return Project(Parser(self._sources, self._index), self._index)

    def _skip(self, path: str, error: UnreadableError) -> None:
        if (entry := Skipped(Location(path, 1), str(error))) not in self.skipped:
            self.skipped.append(entry)
