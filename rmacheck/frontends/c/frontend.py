"""The front end for C and C++."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from rmacheck.frontends.c.includes import Inclusions
from rmacheck.frontends.c.index import ProjectIndex
from rmacheck.frontends.sources import Sources, UnreadableError
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Location

if TYPE_CHECKING:
    from rmacheck.frontends.c.linking import Project
    from rmacheck.ir.program import Program, Question, Unit


class CFrontend:
    def __init__(self, sources: Sources) -> None:
        self.skipped: list[Skipped] = []
        self._sources = sources
        self._index = ProjectIndex(sources.paths)
        self._inclusions = Inclusions(self._index, sources)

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
        from rmacheck.frontends.c.configurations import configure
        from rmacheck.frontends.c.linking import CProgram
        from rmacheck.frontends.c.symbols import Symbols
        from rmacheck.frontends.c.units import make_unit, unparsed_calls

        project = self._project
        project.asked = {("unit", path)}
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

    def questions(self, path: str) -> Collection[Question] | None:
        asked = self._project.asked
        for unit in (question[1] for question in asked if question[0] == "unit"):
            with suppress(UnreadableError):
                if any(source.hides_includes for source in self._inclusions.of(unit).files.values()):
                    return None
        return asked

    def answer(self, question: Question) -> Iterator[str]:
        match question:
            case "unit", path:
                yield from self._parsed_with(path)
            case "definers", near, *words:
                yield from self._index.definers(frozenset(words), near)
            case "reaches", *words:
                yield str(self._index.rma_names.isdisjoint(words))

    def _parsed_with(self, path: str) -> Iterator[str]:
        try:
            inclusion = self._inclusions.of(path)
        except UnreadableError as error:
            yield str(error)
            return
        for source in (*inclusion.files.values(), *inclusion.made_up.values()):
            yield from (source.path, source.text)
        yield repr((inclusion.tested, sorted(self._index.rma_names_in(inclusion.files[path]))))

    @cached_property
    def _project(self) -> Project:
        """Made late, because it loads libclang."""
        from rmacheck.frontends.c.linking import Project
        from rmacheck.frontends.c.parsing import Parser

        return Project(Parser(self._sources, self._index, self._inclusions), self._index)

    def _skip(self, path: str, error: UnreadableError) -> None:
        if (entry := Skipped(Location(path, 1), str(error))) not in self.skipped:
            self.skipped.append(entry)
