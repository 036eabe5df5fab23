"""The front end for C and C++."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from rmacheck.frontends.c.hosts import Hosts
from rmacheck.frontends.c.includes import MPI_DECLARATIONS, Inclusions
from rmacheck.frontends.c.index import ProjectIndex, is_header
from rmacheck.frontends.c.text import NAME
from rmacheck.frontends.extracts import with_all_lines
from rmacheck.frontends.flags import CompilerFlags, spelled, telling_macros
from rmacheck.frontends.limits import TOO_FAR, too_far
from rmacheck.frontends.sources import Sources, UnreadableError
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Extract, Location

if TYPE_CHECKING:
    from rmacheck.frontends.c.linking import Project
    from rmacheck.frontends.c.syntax.tree import Tree
    from rmacheck.ir.listing import Listing
    from rmacheck.ir.program import Program, Question, Unit

_MOST_RIVALS = 6


class CFrontend:
    def __init__(self, sources: Sources) -> None:
        self.skipped: list[Skipped] = []
        self._index = ProjectIndex(sources.paths)
        self._inclusions = Inclusions(self._index)
        self._hosts = Hosts(sources, self._index, self._inclusions)

    def call_sites(self, path: str) -> Sequence[Location]:
        try:
            source = self._index.text(path)
        except UnreadableError as error:
            self._skip(path, error)
            return []
        sites = source.call_sites
        if sites and source.includes and any(source.conditions.at(source, site).names for site in sites):
            # Its headers may settle what its own text leaves open.
            possible = [each.conditions.possible(source, sites) for each in self._hosts.inclusions(path)]
            sites = sorted(set().union(*possible)) if possible else sites
        return [source.location(offset) for offset in sites]

    def is_relevant(self, path: str) -> bool:
        try:
            source = self._index.text(path)
        except UnreadableError as error:
            self._skip(path, error)
            return False
        is_near = bool(source.call_sites) or self._index.may_reach_rma(source)
        if is_header(path):
            return is_near and not self._hosts.is_part(path)
        return is_near or self._has_parts(path)

    def parts(self, path: str) -> Collection[str]:
        return self._hosts.parts(path)

    def listing(self, path: str) -> Listing | None:
        from rmacheck.frontends.c.listing import listing_of

        return next(map(listing_of, self._index.readable([path])), None)

    def dependents(self, paths: Collection[str]) -> Collection[str]:
        return self._hosts.dependents(paths)

    def sources_used(self, path: str) -> Collection[str]:
        inclusions = [each for unit in self._units_used for each in self._hosts.inclusions(unit)]
        if any(source.hides_includes for each in inclusions for source in each.files.values()):
            return ()
        return {
            *self._units_used,
            *(name for each in inclusions for name in (*each.files, *each.unreadable, *each.tested)),
        }

    def load(self, path: str) -> Sequence[tuple[Unit, Program]]:
        try:
            self._project.begin(path)
            self._project.asked.add(("too far", path))
            if self._is_too_far(path):
                self.skipped.append(Skipped(Location(path, 1, 1), TOO_FAR))
                return []
            commands = self._distinct_commands(path)
            return [each for flags in commands for each in self._load(path, flags, telling_macros(flags, commands))]
        except UnreadableError as error:
            self._skip(path, error)
            return []

    def _is_too_far(self, path: str) -> bool:
        return self._distance_of_caller(path) > 1 and path in self._too_far

    @cached_property
    def _too_far(self) -> set[str]:
        callers = {x.path: far for x in self._index.sources if (far := self._distance_of_caller(x.path))}
        return too_far(callers, lambda path: len(self._index.text(path).text))

    def _distance_of_caller(self, path: str) -> int:
        """0 for any other file, and in C, whose names are exact. In C++, one RMA method marks its whole class."""
        source = self._index.text(path)
        if source.call_sites or not self._has_rma_in_cxx or not self._index.may_reach_rma(source):
            return 0
        return 0 if self._has_parts(path) else max(self._index.distance(source), 1)

    def _has_parts(self, path: str) -> bool:
        return self._hosts.may_have_parts(path) and bool(self._hosts.parts(path))

    @cached_property
    def _has_rma_in_cxx(self) -> bool:
        return any(each.call_sites and "::" in each.code for each in self._index.sources)

    def _distinct_commands(self, path: str) -> list[CompilerFlags]:
        """Commands that differ only in what the file never looks at are one."""
        commands = self._hosts.flags(path)
        if len(commands) == 1:
            return commands
        distinct: dict[object, CompilerFlags] = {}
        for flags in commands:
            inclusion = self._inclusions.of(path, flags)
            is_opaque = any(source.hides_names for source in inclusion.files.values())
            words = inclusion.words.union(*map(NAME.findall, flags.defines.values()))
            defines = [each for each in flags.defines.items() if is_opaque or each[0].partition("(")[0] in words]
            distinct.setdefault((*inclusion.files, *sorted(defines)), flags)
        return list(distinct.values())

    def _load(self, path: str, flags: CompilerFlags, telling: dict[str, str]) -> Iterator[tuple[Unit, Program]]:
        from rmacheck.frontends.c.configurations import configure, switched_sites
        from rmacheck.frontends.c.gaps import gaps_in
        from rmacheck.frontends.c.linking import CProgram
        from rmacheck.frontends.c.symbols import Symbols
        from rmacheck.frontends.c.units import make_unit
        from rmacheck.ir.program import Unit

        project, parts = self._project, self.parts(path)
        root, needed, plain = self._root(path, flags)

        def parse(defines: Mapping[str, str]) -> Tree:
            return project.parser.parse(root, flags, {**needed, **defines}, path if root != path else "")

        given = {**needed, **flags.defines}
        configurations, left_out = configure(plain, parse, self._inclusions.of(root, flags), given, parts)
        if len(self._hosts.flags(path)) == 1:  # else another command may switch them on
            self.skipped += left_out
        for number, (defines, tree) in enumerate(configurations):
            symbols = Symbols(tree, project.names, self._index)
            rivals = self._rivals(path) if self._index.has_main(tree.main) else []
            program = CProgram(project, symbols, flags, needed | defines, *rivals[:1])
            earlier = [each for _, each in configurations[:number] if not tree.is_cxx]
            changed = symbols.mentions.to_sites(switched_sites(tree, earlier)) if earlier else None
            unit = make_unit(symbols, program, spelled(telling | needed | defines), parts, changed)
            unit.is_variant = number > 0
            yield unit, program
            for rival in rivals[1:]:
                linked = CProgram(project, symbols, flags, needed | defines, rival)
                yield Unit(path, unit.programs, defines=unit.defines, is_variant=True), linked
            self.skipped += (*gaps_in(symbols), *symbols.unread)

    def _rivals(self, path: str) -> list[str]:
        self._project.asked.add(("rivals", path))
        return self._index.rivals(path)[:_MOST_RIVALS]

    def _root(self, path: str, flags: CompilerFlags) -> tuple[str, dict[str, str], Tree]:
        """The file to parse and its further macros. For one that does not stand by itself, that is its includer."""
        from rmacheck.frontends.c.configurations import macros_to_include

        def parse(root: str) -> tuple[dict[str, str], Tree]:
            needed = macros_to_include(self._inclusions.of(root, flags), path, flags.defines)
            return needed, self._project.parser.parse(root, flags, needed, path if root != path else "")

        own, alone = parse(path)
        if missing := alone.missing_names:
            self._project.asked.add(("includer", path, *sorted(missing)))
            if host := self._hosts.includer(path, missing):
                self._project.asked.add(("unit", host))
                needed, hosted = parse(host)
                if hosted.has_read(hosted.main) and hosted.missing_names < missing:
                    return host, needed, hosted
        return path, own, alone

    def questions(self, path: str) -> Collection[Question] | None:
        return self._project.asked if self.sources_used(path) else None

    @property
    def _units_used(self) -> list[str]:
        return [each[1] for each in self._project.asked if each[0] == "unit"] if "_project" in vars(self) else []

    def closer_questions(self, path: str) -> Collection[Question]:
        """Of a library in C, the result rests only on the functions that were used, and on what is outside all."""
        project = self._project
        coarse = {("unit", each[1]) for each in project.asked_closely} - project.needed_whole
        return (project.asked - coarse) | project.asked_closely if coarse else ()

    def answer(self, question: Question) -> Iterator[str | Extract]:
        match question:
            case "unit", path:
                yield from self._parsed_with(path)
            case "too far", path:
                yield str(self._is_too_far(path))
            case "surroundings", path:
                yield from self._parsed_with(path, has_own_text=False)
            case "includer", path, *names:
                yield str(self._hosts.includer(path, set(names)))
            case "library", *about:
                yield from self._project.answer(about)
            case "definers", near, *words:
                yield from self._index.definers(frozenset(words), near)
            case "rivals", path:
                yield from (each for source in self._index.readable([path]) for each in self._index.rivals(source.path))
            case "reaches", *words:
                yield str(self._index.rma_names.isdisjoint(words))

    def _parsed_with(self, path: str, *, has_own_text: bool = True) -> Iterator[str | Extract]:
        for flags in self._hosts.flags(path):
            yield flags.key
            try:
                inclusion = self._inclusions.of(path, flags)
            except UnreadableError as error:
                yield str(error)
                continue
            # The calls of parts are given to functions by the numbers of their lines.
            is_fixed = inclusion.counts_lines or "__LINE__" in flags.key or self.parts(path)
            for source in inclusion.files.values():
                if is_fixed:
                    yield with_all_lines(source.path, source.extract.text.rstrip())
                elif has_own_text or source.path != path:
                    yield source.extract
            # MPI's declarations follow from the names that are used.
            made_up = (each for each in inclusion.made_up.values() if each.path != MPI_DECLARATIONS)
            yield from (part for source in made_up for part in (source.path, source.text))
            rma_names = self._index.rma_names_in(inclusion.files[path])
            named = rma_names & inclusion.words.union(*map(NAME.findall, flags.defines.values()))
            yield repr([self._index.is_in_use(each.name) for each in inclusion.dialects])
            yield repr((inclusion.tested, inclusion.unreadable, sorted(named) if has_own_text else ()))

    @cached_property
    def _project(self) -> Project:
        """Made late, because it loads libclang."""
        from rmacheck.frontends.c.linking import Project
        from rmacheck.frontends.c.parsing import Parser

        return Project(Parser(self._index, self._inclusions), self._index, self._hosts)

    def _skip(self, path: str, error: UnreadableError) -> None:
        if (entry := Skipped(Location(path, 1), str(error))) not in self.skipped:
            self.skipped.append(entry)
