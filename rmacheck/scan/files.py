"""Analyses one file: its programs, then the functions that they did not reach."""

from __future__ import annotations

import os
import sys
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from rmacheck.analysis.effects import Scope
from rmacheck.analysis.knowledge import Knowledge
from rmacheck.catalogue.pages import pages
from rmacheck.interpreter.library.registry import behaviour_of
from rmacheck.ir.instructions import MpiCall
from rmacheck.ir.program import Frontend, Function, Program, Unit
from rmacheck.model.coverage import TRACE_IT
from rmacheck.model.findings import Finding, Severity, Skipped, Undecided
from rmacheck.model.location import Location
from rmacheck.scan.brackets import shown_brackets
from rmacheck.scan.budget import Budget
from rmacheck.scan.drivers import load_with_drivers, with_drivers
from rmacheck.scan.exploration import Exploration, Task, key_of
from rmacheck.scan.options import ScanOptions
from rmacheck.scan.results import OWN_FAULT, FileResult
from rmacheck.scan.skeleton import skeleton_faults
from rmacheck.scan.verdicts import confirmed
from rmacheck.scan.witnesses import Witnesses
from rmacheck.scan.world_sizes import across_sizes, explore_sizes, on_one_rank

RECURSION_LIMIT = 6000  # each call in the scanned program takes several frames of the interpreter
_MOST_FRUITLESS_ENTRIES = 3
_EVENTS_FOR_REPAIRS = 40_000  # that are judged for the findings of one entry
_TOO_FAR = f"this function is too far from the RMA calls of other files to follow it there; {TRACE_IT}"
_KINDS_IN_DOUBT = (
    "a fault ({}) shows with only some of the default kinds that the build files allow; "
    "choose them with the settings `real-size` and `integer-size`"
)
_ALL_TOO_FAR = (
    f"this function, like others before it, is too far from RMA calls, so later ones were not run; {TRACE_IT}"
)


def analyse_file(frontend: Frontend, path: str, options: ScanOptions) -> FileResult:
    """The result does not depend on which files were analysed before."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
    analysis = _Analysis(
        {site for part in (path, *frontend.parts(path)) for site in frontend.call_sites(part)}, options
    )
    with analysis.guarded(Location(path, 1)):
        for unit, program in load_with_drivers(frontend, path):
            known = len(analysis.result.findings)
            analysis.run(unit, program)
            analysis.keep_if_in_all_readings(unit, known)
    analysis.result.skipped.update(frontend.skipped)
    return analysis.result


class _Analysis:
    def __init__(self, sites: set[Location], options: ScanOptions) -> None:
        self.written, self.options = sites, options
        self.sites = sites  # those that `#if` leaves in, in the unit at hand
        self.result = FileResult()
        self._run_alone: set[Hashable] = set()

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
        self.sites = self.written & _lowered_calls(unit) or self.written
        together, alone, skeleton = (Knowledge(program, behaviour_of, scope) for scope in Scope)
        entered: set[Location] = set()
        for start in unit.programs:
            with self.guarded(start.location):
                explorations = self._explore_program(self._task(together, start))
                self._record(unit, explorations, _counted(start, self._program_findings(explorations)))
                if not any(each.is_whole and not each.has_failed for x in explorations for each in x.attempts):
                    self._record(unit, [], _counted(start, skeleton_faults(self._skeleton_task(skeleton, start))))
                entered.update(*(attempt.entered for each in explorations for attempt in each.attempts))
        hopes = _MOST_FRUITLESS_ENTRIES
        for entry in self._entries(unit, entered):
            if self._is_repeat(entry, alone) and unit.is_variant:
                continue
            with self.guarded(entry.location):
                exploration = self._explore(self._task(alone, entry), None)
                if not exploration.is_hopeless:
                    self._record(
                        unit,
                        [exploration],
                        _counted(entry, confirmed(exploration, set(map(key_of, self.result.findings)))),
                    )
                    continue
                self.result.skipped.add(Skipped(entry.location, _TOO_FAR if hopes > 1 else _ALL_TOO_FAR))
                if not (hopes := hopes - 1):
                    break

    def keep_if_in_all_readings(self, unit: Unit, first: int) -> None:
        """Of the findings from `first` on, those that another way to build the unit lacks become undecided."""
        findings = self.result.findings
        for other, program in (read() for read in unit.other_readings if findings[first:]):
            (control := _Analysis(self.written, self.options)).run(with_drivers(other), program)
            shown = {finding.identity for finding in control.result.findings}
            for finding in (each for each in findings[first:] if each.identity not in shown):
                findings.remove(finding)
                doubt = Undecided(finding.location, pages()[finding.rule].check, _KINDS_IN_DOUBT.format(finding.rule))
                self.result.coverage.doubt(doubt)

    def _is_repeat(self, entry: Function, knowledge: Knowledge) -> bool:
        """Whether an earlier configuration of the file has had the same RMA calls in and beneath this function."""
        steps = (step for function in knowledge.calls.towards_rma(entry) for step in function.instructions())
        calls = frozenset((step.location, step.written_at) for step in steps if isinstance(step, MpiCall))
        is_known = (key := (entry.name, calls)) in self._run_alone
        self._run_alone.add(key)
        return is_known

    def _task(self, knowledge: Knowledge, entry: Function) -> Task:
        last_line = max(block.terminator.location.line for block in entry.blocks)
        own = {site for site in self.sites if entry.location.line <= site.line <= last_line}
        sites = own if knowledge.is_alone or entry.is_library else self.sites
        budget = Budget(len(sites), sum(len(block.instructions) for block in entry.blocks))
        wanted, options = frozenset(sites - self.result.analysed), self.options
        return Task(knowledge, entry, budget, options.rules, wanted, options.witnesses, is_only_caller=not self.written)

    def _skeleton_task(self, knowledge: Knowledge, start: Function) -> Task:
        task = self._task(knowledge, start)
        return task._replace(wanted=frozenset(), is_only_caller=False)

    def _explore(self, task: Task, size: int | None, is_repeat: bool = False) -> Exploration:
        exploration = Exploration(task._replace(wanted=task.wanted - self.result.analysed), size)
        exploration.explore(is_repeat=is_repeat)
        self.result.analysed |= exploration.analysed
        return exploration

    def _explore_program(self, task: Task) -> list[Exploration]:
        if self.options.ranks is not None:
            return [self._explore(task, self.options.ranks)]
        return explore_sizes(partial(self._explore, task), lambda: task.wanted <= self.result.analysed)

    def _program_findings(self, explorations: list[Exploration]) -> list[Finding]:
        found = list(across_sizes(explorations))
        witnesses = Witnesses(explorations, found)
        found += witnesses.findings()
        self.result.coverage.add(witnesses.coverage)
        if self.options.ranks is None:
            found += on_one_rank(explorations, found)
        settled = {finding.identity for finding in found}
        for each in explorations:
            each.unconfirmed = {x: why for x, why in each.unconfirmed.items() if x.identity not in settled}
        return found

    def _entries(self, unit: Unit, entered: set[Location]) -> Iterator[Function]:
        """The functions that no program called, then those that still hold a call that nothing has reached."""
        yield from (entry for entry in unit.entries if entry.location not in entered)
        own = [entry for entry in (*unit.entries, *unit.programs) if entry.location.path == unit.path]
        for site in sorted(self.sites):
            around = max((entry for entry in own if entry.location <= site), key=lambda x: x.location, default=None)
            if site not in self.result.analysed and around is not None and around.location in entered:
                entered.remove(around.location)
                yield around

    def _record(self, unit: Unit, explorations: list[Exploration], findings: Iterable[Finding]) -> None:
        result = self.result
        needs = f" (with {' '.join(f'-D{macro}' for macro in unit.defines)})" if unit.defines else ""
        if findings := list(findings):
            from rmacheck.advice.trials import advised  # a clean scan starts faster without it

            findings = advised(findings, _EVENTS_FOR_REPAIRS)
        result.findings += [replace(finding, message=finding.message + _given(finding) + needs) for finding in findings]
        for exploration in explorations:
            for attempt in exploration.attempts:
                result.omitted |= attempt.omitted
                result.skipped |= attempt.skipped
                result.coverage.add(attempt.coverage)
            result.steps += exploration.steps
            result.brackets |= shown_brackets(exploration)
            for finding in _counted(exploration.entry, exploration.unconfirmed):
                reason = f"a fault ({finding.rule}) shows only if {exploration.unconfirmed[finding]}; {TRACE_IT}"
                result.coverage.doubt(Undecided(finding.location, pages()[finding.rule].check, reason))
            if exploration.is_incomplete:
                result.skipped.add(Skipped(exploration.entry.location, "there are too many paths to follow them all"))


def _given(finding: Finding) -> str:
    return f" (given {', '.join(f'{name} = {value}' for name, value in finding.given)})" if finding.given else ""


def _counted(entry: Function, findings: Iterable[Finding]) -> Iterable[Finding]:
    if (rules := entry.only_errors_of) is None:
        return findings
    return (finding for finding in findings if finding.rule in rules and finding.severity is Severity.ERROR)


def _lowered_calls(unit: Unit) -> set[Location]:
    """Empty for a language whose calls are only known by running it."""
    steps = unit.instructions()
    return {step.written_at for step in steps if isinstance(step, MpiCall) and step.written_at}
