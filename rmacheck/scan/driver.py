"""Scans files: their programs first, then the functions that no program reached."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from rmacheck.checks.engine import merge
from rmacheck.interpreter.knowledge import Knowledge
from rmacheck.ir.program import Frontend, Function, Unit
from rmacheck.model.findings import Finding, Report, Skipped
from rmacheck.model.location import Location
from rmacheck.scan.exploration import Exploration
from rmacheck.scan.languages import open_frontends
from rmacheck.scan.verdicts import confirmed
from rmacheck.scan.world_sizes import across_sizes, explore_sizes

_RECURSION_LIMIT = 6000  # each call in the scanned program takes several frames of the interpreter
_UNREACHED = "no path that was followed reaches this call"
_IN_LONG_LOOP = "this call is made only in the middle iterations of a long loop, which are not run"


@dataclass(frozen=True, slots=True)
class ScanOptions:
    rules: frozenset[str]
    ranks: int | None = None
    include_dirs: Sequence[str] = ()
    defines: Mapping[str, str] = field(default_factory=dict)
    context: Sequence[str] = ()  # further files of the project, which are read but not reported on


def scan(paths: Sequence[str], options: ScanOptions) -> Report:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    report = Report()
    for frontend, own_paths in open_frontends(paths, options.context, options.include_dirs, options.defines):
        _LanguageScan(frontend, own_paths, options).add_to(report)
    report.findings = merge(report.findings)
    report.skipped.sort()
    return report


class _LanguageScan:
    def __init__(self, frontend: Frontend, paths: list[str], options: ScanOptions) -> None:
        self.frontend, self.options = frontend, options
        self.sites = {path: frontend.call_sites(path) for path in paths}
        self.findings: list[Finding] = []
        self.analysed: set[Location] = set()
        self.omitted: set[Location] = set()
        self.entered: set[Location] = set()  # functions that a program has called
        self.skipped: set[Skipped] = set()

    def add_to(self, report: Report) -> None:
        units: list[tuple[Unit, Knowledge]] = []
        for path in self.sites if any(self.sites.values()) or self.options.context else ():
            with self._guarded(Location(path, 1)):
                if self.frontend.is_relevant(path):
                    units += ((unit, Knowledge(program)) for unit, program in self.frontend.load(path))
        for unit, knowledge in units:
            for program in unit.programs:
                with self._guarded(program.location):
                    self._run_program(unit, knowledge, program)
        for unit, knowledge in units:
            for entry in self._entries(unit):
                with self._guarded(entry.location):
                    exploration = self._explore(knowledge, entry, None)
                    self._record(unit, [exploration], confirmed(exploration))
        seen = [site for sites in self.sites.values() for site in sites]
        report.findings += (finding for finding in self.findings if self._names_own_file(finding))
        report.calls_seen += len(seen)
        report.calls_analysed += sum(site in self.analysed for site in seen)
        report.skipped += self._skipped(seen)

    @contextmanager
    def _guarded(self, location: Location) -> Iterator[None]:
        """A fault of rmacheck's own costs only the file or function that set it off."""
        try:
            yield
        except RecursionError:
            self.skipped.add(Skipped(location, "the code is nested too deeply"))
        except Exception as error:
            if os.environ.get("RMACHECK_TRACEBACK"):
                raise
            self.skipped.add(Skipped(location, f"rmacheck failed here, which is worth reporting: {error!r}"))

    def _explore(self, knowledge: Knowledge, entry: Function, size: int | None) -> Exploration:
        exploration = Exploration(knowledge, entry, size, self.options.rules)
        exploration.explore()
        return exploration

    def _run_program(self, unit: Unit, knowledge: Knowledge, program: Function) -> None:
        def is_covered(explorations: list[Exploration]) -> bool:
            analysed = (exploration.analysed for exploration in explorations)
            return not set(self.sites[unit.path]).difference(self.analysed, *analysed)

        if self.options.ranks is not None:
            explorations = [self._explore(knowledge, program, self.options.ranks)]
        else:
            explorations = explore_sizes(lambda size: self._explore(knowledge, program, size), is_covered)
        self._record(unit, explorations, across_sizes(explorations))
        self.entered.update(*(attempt.entered for each in explorations for attempt in each.attempts))

    def _entries(self, unit: Unit) -> Iterator[Function]:
        """The functions that no program called, then those that still hold a call that nothing has reached."""
        yield from (entry for entry in unit.entries if entry.location not in self.entered)
        own = [entry for entry in unit.entries if entry.location.path == unit.path]
        started = set()
        for site in self.sites[unit.path]:
            around = max((entry for entry in own if entry.location <= site), key=lambda x: x.location, default=None)
            if site not in self.analysed and around and around.location in self.entered and around not in started:
                started.add(around)
                yield around

    def _record(self, unit: Unit, explorations: list[Exploration], findings: Iterator[Finding]) -> None:
        condition = f" (with {' '.join(f'-D{macro}' for macro in unit.defines)})" if unit.defines else ""
        known = {finding.identity for finding in self.findings} if condition else set()
        self.findings += [
            replace(finding, message=finding.message + condition)
            for finding in findings
            if finding.identity not in known
        ]
        for exploration in explorations:
            self.analysed |= exploration.analysed
            for attempt in exploration.attempts:
                self.omitted |= attempt.omitted
                self.skipped |= attempt.skipped
            if exploration.unexplored:
                reason = "there are too many paths to follow them all"
                self.skipped.add(Skipped(exploration.entry.location, reason))

    def _names_own_file(self, finding: Finding) -> bool:
        """A finding in a header, or in a library's wrapper, also belongs to the files that lead to it."""
        return any(place.path in self.sites for place in (finding.location, *(x.location for x in finding.related)))

    def _skipped(self, seen: list[Location]) -> list[Skipped]:
        known = sorted(self.skipped.union(self.frontend.skipped))
        by_line = {(item.location.path, item.location.line): item for item in known if item.location.path in self.sites}
        explained = list(by_line.values())
        unreached = (site for site in seen if site not in self.analysed and (site.path, site.line) not in by_line)
        return explained + [Skipped(site, _IN_LONG_LOOP if site in self.omitted else _UNREACHED) for site in unreached]
