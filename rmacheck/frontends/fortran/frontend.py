"""The Fortran front end, as the scan sees it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from rmacheck.frontends.fortran.source.build_flags import promotes_reals
from rmacheck.frontends.fortran.source.configurations import Defines, Guard, cover, find_guards, names_in, passes
from rmacheck.frontends.fortran.source.files import Files
from rmacheck.frontends.fortran.source.reach import Reach
from rmacheck.frontends.sources import Sources
from rmacheck.ir.program import Program, Unit
from rmacheck.model.location import Location

if TYPE_CHECKING:
    from rmacheck.frontends.fortran.lowering.program import FortranProgram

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

        loaded = []
        for defines in self._configurations(path):
            program = self._program(defines)
            tested = {name for guard in self._guards.get(path) or self._all_guards for name in names_in(guard)}
            chosen = (name for name in defines if name in tested and name not in self._sources.defines)
            unit = Unit(
                path, defines=tuple(name if defines[name] == "1" else f"{name}={defines[name]}" for name in chosen)
            )
            fill(program, unit)
            loaded.append((unit, program))
        return loaded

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

        key = tuple(sorted(defines.items()))
        if key not in self._programs:
            self._programs[key] = FortranProgram(self._files, self._reach, defines, self._promotes_reals)
        return self._programs[key]
