"""Chooses the starts of one file: its programs, then the functions that they did not reach."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeAlias

from rmacheck.analysis.calls import CallGraph
from rmacheck.catalogue.pages import pages
from rmacheck.ir.instructions import MpiCall
from rmacheck.ir.program import Frontend, Function, Program, Unit
from rmacheck.model.coverage import TRACE_IT
from rmacheck.model.findings import Skipped, Undecided
from rmacheck.model.location import Location
from rmacheck.scan.drivers import load_with_drivers, with_drivers
from rmacheck.scan.options import ScanOptions
from rmacheck.scan.results import OWN_FAULT, FileResult, StartResult
from rmacheck.scan.starts import Start, analyse_start

RECURSION_LIMIT = 6000  # each call in the scanned program takes several frames of the interpreter
_MOST_FRUITLESS_ENTRIES = 3
_TOO_FAR = f"this function is too far from the RMA calls of other files to follow it there; {TRACE_IT}"
_KINDS_IN_DOUBT = (
    "a fault ({}) shows with only some of the default kinds that the build files allow; "
    "choose them with the settings `real-size` and `integer-size`"
)
_ALL_TOO_FAR = (
    f"this function, like others before it, is too far from RMA calls, so later ones were not run; {TRACE_IT}"
)

Analyse: TypeAlias = Callable[[Start, Program, ScanOptions], StartResult]


def analyse_file(frontend: Frontend, path: str, options: ScanOptions, recall: Analyse = analyse_start) -> FileResult:
    """The result does not depend on which files were analysed before. `recall` may know that of a start already."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    sites = {site for part in (path, *frontend.parts(path)) for site in frontend.call_sites(part)}
    analysis = _Analysis(sites, options, recall)
    with analysis.guarded(Location(path, 1)):
        for unit, program in load_with_drivers(frontend, path):
            known = len(analysis.result.findings)
            analysis.run(unit, program)
            analysis.keep_if_in_all_readings(unit, known)
    analysis.result.skipped.update(frontend.skipped)
    return analysis.result


class _Analysis:
    def __init__(self, sites: set[Location], options: ScanOptions, recall: Analyse) -> None:
        self._written, self._options, self._recall = sites, options, recall
        self._sites = sites  # those that `#if` leaves in, in the unit at hand
        self._run_alone: set[Hashable] = set()
        self.result = FileResult()

    @contextmanager
    def guarded(self, location: Location) -> Iterator[None]:
        """A fault of rmacheck's own costs only the file or function that set it off."""
        try:
            yield
        except RecursionError:
            self.result.skipped.add(Skipped(location, "the code is nested too deeply"))
        except Exception as error:
            if os.environ.get("RMACHECK_TRACEBACK"):
                raise
            self.result.skipped.add(Skipped(location, f"{OWN_FAULT}: {error!r}"))

    def run(self, unit: Unit, program: Program) -> None:
        self.result.programs.update([unit.path] if unit.has_main else [])
        self._sites = self._written & _lowered_calls(unit) or self._written
        entered: set[Location] = set()
        for function in unit.programs:
            with self.guarded(function.location):
                entered |= self._analyse(unit, program, function, is_program=True).entered
        hopes, calls = _MOST_FRUITLESS_ENTRIES, CallGraph(program)
        too_long: set[str] = set()  # the starts of lives that never get to a window
        for function in self._entries(unit, entered):
            proviso = function.proviso
            if (self._is_repeat(function, calls) and unit.is_variant) or (
                proviso.needs_all_ranks and proviso.start in too_long
            ):
                continue
            with self.guarded(function.location):
                is_hopeless = self._analyse(unit, program, function, is_program=False).is_hopeless
                if is_hopeless and proviso.needs_all_ranks:
                    too_long.add(proviso.start)
                elif is_hopeless:
                    self.result.skipped.add(Skipped(function.location, _TOO_FAR if hopes > 1 else _ALL_TOO_FAR))
                    if not (hopes := hopes - 1):
                        break

    def _analyse(self, unit: Unit, program: Program, function: Function, *, is_program: bool) -> StartResult:
        last_line = max(block.terminator.location.line for block in function.blocks)
        own = {site for site in self._sites if function.location.line <= site.line <= last_line}
        sites = self._sites if is_program and not function.is_library else own
        known = [] if is_program else [(each.rule, sorted(each.stacks)) for each in self.result.findings]
        start = Start(function, is_program, len(sites), sorted(sites - self.result.analysed), not self._written, known)
        # A file that is little more than one start has a result of its own in the cache.
        analyse = self._recall if len(unit.entries) + len(unit.programs) > 1 else analyse_start
        outcome = analyse(start, program, self._options)
        needs = f" (with {' '.join(f'-D{macro}' for macro in unit.defines)})" if unit.defines else ""
        findings = [replace(each, message=each.message + needs) for each in outcome.result.findings]
        self.result.add(replace(outcome.result, findings=findings))
        return outcome

    def keep_if_in_all_readings(self, unit: Unit, first: int) -> None:
        """Of the findings from `first` on, those that another way to build the unit lacks become undecided."""
        findings = self.result.findings
        for other, program in (read() for read in unit.other_readings if findings[first:]):
            (control := _Analysis(self._written, self._options, self._recall)).run(
                with_drivers(other, program), program
            )
            shown = {finding.identity for finding in control.result.findings}
            for finding in (each for each in findings[first:] if each.identity not in shown):
                findings.remove(finding)
                doubt = Undecided(finding.location, pages()[finding.rule].check, _KINDS_IN_DOUBT.format(finding.rule))
                self.result.coverage.doubt(doubt)

    def _is_repeat(self, entry: Function, graph: CallGraph) -> bool:
        """Whether an earlier configuration of the file has had the same RMA calls in and beneath this function."""
        steps = (step for function in graph.towards_rma(entry) for step in function.instructions())
        calls = frozenset((step.location, step.written_at) for step in steps if isinstance(step, MpiCall))
        is_known = (key := (entry.name, calls)) in self._run_alone
        self._run_alone.add(key)
        return is_known

    def _entries(self, unit: Unit, entered: set[Location]) -> Iterator[Function]:
        """The functions that no program called, then those that still hold a call that nothing has reached."""
        yield from (entry for entry in unit.entries if entry.location not in entered)
        own = [entry for entry in (*unit.entries, *unit.programs) if entry.location.path == unit.path]
        for site in sorted(self._sites):
            around = max((entry for entry in own if entry.location <= site), key=lambda x: x.location, default=None)
            if site not in self.result.analysed and around is not None and around.location in entered:
                entered.remove(around.location)
                yield around


def _lowered_calls(unit: Unit) -> set[Location]:
    """Empty for a language whose calls are only known by running it."""
    steps = unit.instructions()
    return {step.written_at for step in steps if isinstance(step, MpiCall) and step.written_at}
