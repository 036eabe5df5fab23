"""The Fortran front end, as the scan sees it."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from rmacheck.frontends.cpp.conditions import Condition
from rmacheck.frontends.cpp.configurations import Defines, cover, passes
from rmacheck.frontends.flags import CompilerFlags, Kinds, spelled, telling_macros
from rmacheck.frontends.fortran.source.files import Files
from rmacheck.frontends.fortran.source.lines import Line, is_fragment
from rmacheck.frontends.fortran.source.preprocessor import MAX_INCLUDE_DEPTH, guards_of, included_name
from rmacheck.frontends.fortran.source.reach import Reach
from rmacheck.frontends.fortran.source.users import dependents
from rmacheck.frontends.limits import OPENACC, TOO_FAR
from rmacheck.frontends.sources import Sources, forced_includes
from rmacheck.model.findings import Skipped
from rmacheck.model.location import Extract, Location

if TYPE_CHECKING:
    from rmacheck.frontends.fortran.lowering.program import FortranProgram
    from rmacheck.frontends.fortran.names.resolver import Resolver
    from rmacheck.frontends.fortran.pieces import Pieces
    from rmacheck.ir.listing import Listing
    from rmacheck.ir.program import Program, Question, Unit

_MAX_CONFIGURATIONS_OF_CALLERS = 2  # for a file whose RMA calls are all in other files
_OFFLOAD = re.compile(r"(?:\s*!|[c*])\$acc\b", re.IGNORECASE)
_OTHER_MACROS = (
    f"this file leads to RMA calls of others, and was analysed under only {_MAX_CONFIGURATIONS_OF_CALLERS} of the sets "
    "of macros that the project's calls need; choose one with -D"
)

_Demand = tuple[Condition, tuple[tuple[str, str], ...]]  # a guard, and the macros in it that its file's flags fix


class FortranFrontend:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._files = Files(sources)
        self._programs: dict[object, FortranProgram] = {}
        self._resolvers: dict[object, Resolver] = {}
        self._loaded: list[tuple[Defines, FortranProgram]] = []  # for the file that was loaded last
        self._pieces: dict[tuple[str, str], Pieces] = {}
        self.skipped = self._files.skipped

    def call_sites(self, path: str) -> Sequence[Location]:
        return [site.location for site in self._files.get(path).sites]

    def is_relevant(self, path: str) -> bool:
        file = self._files.get(path)
        if is_fragment(path) or (
            path in self._files.hosts and not file.definitions and not self._files.has_program(path)
        ):
            return False
        return bool(file.sites) or path in self._reach.to_rma

    def parts(self, path: str) -> Collection[str]:
        return [each for each in self._files.included_by(path) if self._files.get(each).sites]

    def listing(self, path: str) -> Listing | None:
        from rmacheck.frontends.fortran.listing import listing_of

        file = self._files.get(path)
        return None if path in self._files.failed else listing_of(file)

    def dependents(self, paths: Collection[str]) -> Collection[str]:
        return () if set(self._sources.paths) <= set(paths) else dependents(self._files, self._reach, paths)

    def sources_used(self, path: str) -> Collection[str]:
        return ()

    def load(self, path: str) -> Sequence[tuple[Unit, Program]]:
        files, reach, self._loaded = self._files, self._reach, []
        if (far := reach.first_distant(path)) is not None:
            self.skipped.append(Skipped(far, TOO_FAR))
        if (
            not files.get(path).sites
            and reach.to_rma.get(path, 0) > reach.entry_distance
            and not files.has_program(path)
        ):
            return []
        lines = files.get(path).lines
        if offload := next((line for line in lines if _OFFLOAD.match(line.text)), None):
            self.skipped.append(Skipped(Location(offload.path, offload.number, 1), OPENACC))
        loaded = []
        tried: Counter[str] = Counter()
        for flags, defines in self._configurations(path):
            tried[flags.key] += 1
            if tried[flags.key] > _MAX_CONFIGURATIONS_OF_CALLERS and path not in self._guards:
                self.skipped.append(Skipped(Location(path, 1, 1), _OTHER_MACROS))
                continue
            kinds = (flags.kinds.over(each) for each in self._sources.kinds.get(path, [flags.kinds]))
            first, *others = (partial(self._read, path, flags, defines, each) for each in dict.fromkeys(kinds))
            unit, program = first()
            unit.is_variant, unit.other_readings = tried[flags.key] > 1, others
            loaded.append((unit, program))
        return loaded

    def _read(self, path: str, flags: CompilerFlags, defines: Defines, kinds: Kinds) -> tuple[Unit, Program]:
        from rmacheck.frontends.fortran.lowering.entries import fill
        from rmacheck.ir.program import Unit

        program = self._program(flags, defines, kinds)
        if all(program is not each for _, each in self._loaded):
            program.used.clear()
        self._loaded.append((defines, program))
        unit = Unit(path, defines=self._needed(path, flags, defines))
        self.skipped += (*fill(program, unit), *_not_understood(unit))
        unit.has_main = bool(unit.programs)
        return unit, program

    def questions(self, path: str) -> Collection[Question] | None:
        """What was asked for any code of the files that this one leads to, since lowered code is shared."""
        asked: set[Question] = {("reach",), ("configurations", path), ("file", path)}
        pending = [path]
        for user in pending:
            if user in self._files.failed:  # which is listed only once, with whichever file came first
                return None
            # The users of a name matter only to the entries of the file that asked for them.
            fresh = {each for each in self._files.asked[user] - asked if each[0] != "users" or user == path}
            asked |= fresh
            pending += (question[1] for question in fresh if question[0] == "file")
        return asked

    def closer_questions(self, path: str) -> Collection[Question]:
        """Of other files, the result rests only on the procedures that were used, and on the declarations."""
        asked, files = {*(self.questions(path) or ())}, self._files
        others = {each[1] for each in asked if each[0] == "file" and ("whole", each[1]) not in asked} - {path}
        others = {each for each in others if each not in files.hosts and files.get(each).expanded is None}
        closer: set[Question] = set()
        for defines, program in () if self._has_rival_commands else self._loaded:
            read = set(filter(program.resolver.has_read, others))
            used = ((scope.path, aspect, scope.outermost.name) for aspect, scope in program.used if scope.path in read)
            about = (*used, *((each, "outside", "") for each in read))
            closer.update(("piece", json.dumps(defines), *each) for each in about)
        cut = {each[2] for each in closer}
        return closer and asked - {("file", each) for each in cut} | {("about", each) for each in cut} | closer

    def answer(self, question: Question) -> Iterator[str | Extract]:
        files, reach = self._files, self._reach
        match question:
            case "file" | "whole", path:
                yield from (files.get(path).extract, *self.answer(("about", path)))
            case "piece", defines, path, aspect, name:
                yield from self._pieces_of(defines, path).answer(aspect, name)
            case "about", path:
                yield from (flags.key + forced_includes(flags) for flags in files.flags(path))
                yield repr((path in files.failed, files.get(path).is_fixed, reach.to_rma.get(path)))
            case "include", name, including, *folders:
                yield str(files.find_include(name, including, folders))
            case "defining", user, name, *keywords:
                yield from files.defining(keywords, name, user)
            case "users", name:
                for file in map(files.get, sorted(reach.paths.get(name, ()))):
                    naming = [line for line in file.joined_lines if name in line]
                    yield repr((file.path, file.is_fixed, "submodule" in file.code, naming))
            case "configurations", path:
                yield repr([(each[1], self._needed(path, *each)) for each in self._configurations(path)])
                yield from (repr(self._sources.kinds.get(path)), *files.included_by(path), *self.parts(path))
            case ("reach",):
                for table in (reach.to_rma, reach.to_creation):
                    yield repr(sorted(item for item in table.items() if not os.path.isabs(item[0])))
                yield repr((reach.entry_distance, self._has_rival_commands))

    def _pieces_of(self, defines: str, path: str) -> Pieces:
        from rmacheck.frontends.fortran.pieces import Pieces

        if (defines, path) not in self._pieces:
            self._pieces[defines, path] = Pieces(self._program(CompilerFlags(), json.loads(defines), Kinds()), path)
        return self._pieces[defines, path]

    def _needed(self, path: str, flags: CompilerFlags, defines: Defines) -> tuple[str, ...]:
        """The macros that the file's RMA calls need beyond its own, and those that tell its commands apart."""
        demands = self._demands(path, flags) or self._all_demands
        tested = {name for guard, _ in demands for name in guard.names} - flags.defines.keys()
        chosen = {name: value for name, value in defines.items() if name in tested}
        return spelled(telling_macros(flags, self._files.flags(path)) | chosen)

    @cached_property
    def _reach(self) -> Reach:
        return Reach(self._files)

    @cached_property
    def _guards(self) -> dict[str, list[Condition]]:
        """By file with RMA calls of its own or included ones, the conditions that they stand under."""
        guards = {}
        for path in self._files.units:
            parts = set(self.parts(path))
            if places := {(each, site.line) for each in (path, *parts) for site in self.call_sites(each)}:
                lines = list(self._inlined(path, path, parts))
                guards[path] = list(dict.fromkeys(guard for _, guard in guards_of(lines, places)))
        return guards

    def _inlined(self, host: str, path: str, parts: set[str], depth: int = 0) -> Iterator[Line]:
        """A file's lines, with those of each included file in the place where it first leads to RMA calls."""
        for line in self._files.get(path).lines:
            yield line
            if parts and depth < MAX_INCLUDE_DEPTH and (name := included_name(line.text)):
                found = self._files.find_include(name, path, self._files.flags(host)[0].include_dirs)
                if found and (found in parts or parts.intersection(self._files.included_by(found))):
                    parts.discard(found)
                    yield from self._inlined(host, found, parts, depth + 1)

    def _demands(self, path: str, flags: CompilerFlags) -> list[_Demand]:
        return [
            (guard, tuple((name, flags.defines[name]) for name in guard.names if name in flags.defines))
            for guard in self._guards.get(path, ())
        ]

    @cached_property
    def _all_demands(self) -> list[_Demand]:
        return list(
            dict.fromkeys(each for path in self._guards for each in self._demands(path, self._files.flags(path)[0]))
        )

    @cached_property
    def _project_configurations(self) -> list[Defines]:
        """They are shared by all files, so that each file is lowered only a few times."""
        given = dict(self._sources.defines)
        return [given, *cover((demand[0] for demand in self._all_demands if not _is_met(demand, given)), given)]

    def _configurations(self, path: str) -> list[tuple[CompilerFlags, Defines]]:
        """For each of the file's commands, sets of macros of which each passes a guard that those before it do not."""
        found = []
        for flags in self._files.flags(path):
            own = self._demands(path, flags)
            pending, chosen = own or self._all_demands, []
            for defines in self._project_configurations:
                remaining = [demand for demand in pending if not _is_met(demand, defines)]
                if len(remaining) < len(pending):
                    chosen.append(defines)
                pending = remaining
            chosen += cover((guard for guard, _ in pending), flags.defines) if own else []
            found += [(flags, defines) for defines in chosen or self._project_configurations[:1]]
        return found

    @cached_property
    def _has_rival_commands(self) -> bool:
        return any(len(self._files.flags(path)) > 1 for path in self._files.units)

    def _program(self, flags: CompilerFlags, defines: Defines, kinds: Kinds) -> FortranProgram:
        from rmacheck.frontends.fortran.lowering.program import FortranProgram
        from rmacheck.frontends.fortran.names.resolver import Resolver

        model = flags if self._has_rival_commands else CompilerFlags()
        key = model.key, *sorted(defines.items())
        known = self._programs.get((key, kinds))
        # The first declaration of a common block stands for all, and an earlier file may be another program.
        if known is None or known.has_common_blocks:
            resolver = self._resolvers.setdefault(key, Resolver(self._files, defines, model))
            known = self._programs[key, kinds] = FortranProgram(resolver, self._reach, kinds)
        return known


def _is_met(demand: _Demand, defines: Defines) -> bool:
    return passes(demand[0], defines | dict(demand[1]))


def _not_understood(unit: Unit) -> Iterator[Skipped]:
    from rmacheck.ir.instructions import Opaque

    steps = unit.instructions()
    return (Skipped(step.location, step.reason) for step in steps if isinstance(step, Opaque) and step.may_call_mpi)
