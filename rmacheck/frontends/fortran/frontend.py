"""The Fortran front end, as the scan sees it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from rmacheck.frontends.fortran.source.build_flags import promotes_reals
from rmacheck.frontends.fortran.source.configurations import Defines, Guard, cover, find_guards, names_in, passes
from rmacheck.frontends.fortran.source.files import Files
from rmacheck.frontends.fortran.source.reach import Reach
from rmacheck.frontends.sources import Sources
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Location

if TYPE_CHECKING:
    from rmacheck.frontends.fortran.lowering.program import FortranProgram
    from rmacheck.ir.program import Program, Question, Unit

_MAX_CONFIGURATIONS_OF_CALLERS = 2  # for a file whose RMA calls are all in other files


class FortranFrontend:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._files = Files(sources)
        self._programs: dict[tuple[tuple[str, str], ...], FortranProgram] = {}
        self.skipped = self._files.skipped

    def call_sites(self, path: str) -> Sequence[Location]:
        return [site.location for site in self._files.get(path).sites]

    def is_relevant(self, path: str) -> bool:
        if self._files.get(path).sites:
            return True
        distance = self._reach.to_rma.get(path)
        return distance is not None and (distance <= self._reach.entry_distance or self._files.has_program(path))

    def load(self, path: str) -> Sequence[tuple[Unit, Program]]:
        from rmacheck.frontends.fortran.lowering.entries import fill  # fparser is slow to import
        from rmacheck.ir.program import Unit

        loaded = []
        for defines in self._configurations(path):
            program = self._program(defines)
            unit = Unit(path, defines=self._flags(path, defines))
            fill(program, unit)
            self.skipped += _not_understood(unit)
            loaded.append((unit, program))
        return loaded

    def questions(self, path: str) -> Collection[Question] | None:
        """What was asked for any code of the files that this one leads to, since lowered code is shared."""
        asked: set[Question] = {("reach",), ("configurations", path), ("file", path)}
        pending = [path]
        for user in pending:
            if user in self._files.failed:  # which is listed only once, with whichever file came first
                return None
            fresh = self._files.asked[user] - asked
            asked |= fresh
            pending += (question[1] for question in fresh if question[0] == "file")
        return asked

    def answer(self, question: Question) -> Iterator[str]:
        files, reach = self._files, self._reach
        match question:
            case "file", path:
                yield files.get(path).text
                yield repr((path in files.failed, reach.to_rma.get(path), reach.to_free.get(path)))
            case "include", name, including:
                yield str(files.find_include(name, including))
            case "defining", user, name, *keywords:
                yield from files.defining(keywords, name, user)
            case "users", name:
                yield from (files.get(path).code for path in sorted(reach.paths.get(name, ())))
            case "configurations", path:
                yield repr([(defines, self._flags(path, defines)) for defines in self._configurations(path)])
            case ("reach",):
                for table in (reach.to_rma, reach.to_creation, reach.to_free):
                    yield repr(sorted(item for item in table.items() if not os.path.isabs(item[0])))
                yield repr((reach.entry_distance, self._promotes_reals))

    def _flags(self, path: str, defines: Defines) -> tuple[str, ...]:
        """The macros that the file's RMA calls need, beyond the given ones."""
        tested = {name for guard in self._guards.get(path) or self._all_guards for name in names_in(guard)}
        chosen = (name for name in defines if name in tested and name not in self._sources.defines)
        return tuple(name if defines[name] == "1" else f"{name}={defines[name]}" for name in chosen)

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self._files)

    @cached_property
    def _guards(self) -> dict[str, list[Guard]]:
        """By file with RMA calls, the conditions that they stand under."""
        files = [file for file in map(self._files.get, self._sources.paths) if file.sites]
        return {file.path: find_guards(file.lines, {site.location.line for site in file.sites}) for file in files}

    @cached_property
    def _all_guards(self) -> list[Guard]:
        return list(dict.fromkeys(guard for guards in self._guards.values() for guard in guards))

    @cached_property
    def _project_configurations(self) -> list[Defines]:
        """They are shared by all files, so that each file is lowered only a few times."""
        given = dict(self._sources.defines)
        return [given, *cover(self._all_guards, given)]

    def _configurations(self, path: str) -> list[Defines]:
        """Each one passes a guard that those before it do not."""
        pending, chosen = self._guards.get(path) or self._all_guards, []
        for defines in self._project_configurations:
            remaining = [guard for guard in pending if not passes(guard, defines)]
            if len(remaining) < len(pending):
                chosen.append(defines)
            pending = remaining
        limit = None if self._guards.get(path) else _MAX_CONFIGURATIONS_OF_CALLERS
        return chosen[:limit] or self._project_configurations[:1]

    @cached_property
    def _promotes_reals(self) -> bool:
        return promotes_reals(self._guards)

    def _program(self, defines: Defines) -> FortranProgram:
        from rmacheck.frontends.fortran.lowering.program import FortranProgram
        from rmacheck.frontends.fortran.names.resolver import Resolver

        key = tuple(sorted(defines.items()))
        known = self._programs.get(key)
        # The first declaration of a common block stands for all, and an earlier file may be another program.
        if known is None or known.has_common_blocks:
            resolver = known.resolver if known else Resolver(self._files, defines)
            self._programs[key] = FortranProgram(resolver, self._reach, self._promotes_reals)
        return self._programs[key]


def _not_understood(unit: Unit) -> Iterator[Skipped]:
    from rmacheck.ir.instructions import Opaque

    steps = unit.instructions()
    return (Skipped(step.location, step.reason) for step in steps if isinstance(step, Opaque) and step.may_call_mpi)
