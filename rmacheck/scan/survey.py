"""Analyses the scanned files and those that depend on them, and accounts for every RMA call in their text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rmacheck.frontends.limits import TOO_FAR
from rmacheck.model.brackets import Pairing
from rmacheck.model.findings import Finding, Report, Skipped
from rmacheck.model.location import Location
from rmacheck.scan.account import account, is_about_whole_file
from rmacheck.scan.hints import shows_rma
from rmacheck.scan.languages import is_source, open_frontends
from rmacheck.scan.lone_files import unread_surroundings
from rmacheck.scan.options import ScanOptions
from rmacheck.scan.results import CRASHED, OWN_FAULT, FileResult
from rmacheck.scan.tasks import Tasks

if TYPE_CHECKING:
    from rmacheck.ir.program import Frontend

_NOTHING_ANALYSED = "nothing could be analysed, so this scan says nothing about the code"
_SOME_UNREAD = "a file that may make RMA calls could not be read, so this scan is not complete"


def survey(paths: Sequence[str], options: ScanOptions, tasks: Tasks) -> Report:
    work = _Survey(options, tasks)
    for frontend, own in open_frontends(paths, options):
        work.add(frontend, own)
    total, seen = work.total, list(work.seen)
    findings = [
        *(each for each in total.findings if each.unless_called not in total.called),
        *work.closed_faults(paths),
    ]
    counted = [finding for finding in findings if not _paths_of(finding) <= options.excluded]
    report = Report(_merged(counted))
    account(report, seen, total, work.covered, options.has_project)
    report.skipped = _with_one_too_far(report.skipped, total.skipped)

    with_calls = {site.path for site in seen}
    explained = {item.location.path for item in report.undecided}
    lone = options.lone - (with_calls & total.programs) - explained
    report.undecided = sorted([*report.undecided, *unread_surroundings(lone)])

    broken = work.unread | {item.location.path for item in total.skipped if item.reason.startswith(OWN_FAULT)}
    if work.covered and not report.calls_analysed and broken >= (with_calls or work.covered):
        report.is_whole = False
        report.notices.append(_NOTHING_ANALYSED)
    elif work.vital & work.unread or any(path in with_calls or shows_rma(path) for path in work.unread & work.covered):
        report.is_whole = False
        report.notices.append(_SOME_UNREAD)
    return report


class _Survey:
    def __init__(self, options: ScanOptions, tasks: Tasks) -> None:
        self.total = FileResult()
        self.seen: dict[Location, None] = {}
        self.covered: set[str] = set()  # the files whose skipped places are listed
        self.unread: set[str] = set()
        self.vital: set[str] = set()  # the files that lead to RMA calls, whatever their own text shows
        self._options, self._tasks = options, tasks
        self._frontends: dict[type, Frontend] = {}

    def closed_faults(self, paths: Sequence[str]) -> list[Finding]:
        """Those that show only if the project is whole."""
        options = self._options
        has_suspect = any(each.pairing is Pairing.LOOSE for each in self.total.brackets)
        if not (has_suspect and options.has_project and options.follows_dependents):
            return []
        from rmacheck.scan.closure import Closure

        opened = open_frontends(sorted({*paths, *options.context}), options)
        frontends = [(self._frontends.get(type(frontend), frontend), own) for frontend, own in opened]
        found = Closure(frontends, self._tasks.run, self.total, self.covered).findings()
        return [finding for finding in found if finding.rule in options.rules]

    def add(self, frontend: Frontend, own: Sequence[str]) -> None:
        named = set(own)
        self._frontends[type(frontend)] = frontend
        dependents = frontend.dependents(own) if self._options.follows_dependents else ()
        relevant = [path for path in sorted({*own, *dependents}) if frontend.is_relevant(path)]
        # A file that is no source by itself is scanned with the one that includes it.
        parts = {part for path in relevant if path in named for part in frontend.parts(path) if not is_source(part)}
        covered = [*own, *sorted(parts - named - self._options.excluded)]
        self.covered.update(covered)
        self.seen |= dict.fromkeys(site for path in covered for site in frontend.call_sites(path))
        self.total.skipped.update(frontend.skipped)
        self.unread.update(item.location.path for item in frontend.skipped)
        for path, result in zip(relevant, self._tasks.run(frontend, relevant), strict=True):
            if result.sources and named.isdisjoint(result.sources):
                continue
            self.total.add(result)
            for item in filter(is_about_whole_file, result.skipped):
                self.unread.add(item.location.path)
                if item.location.path == path and path not in self._options.excluded:
                    self.covered.add(path)  # also a caller from outside the scanned files
                    self.vital.update([path] if item.reason == CRASHED or frontend.parts(path) else [])


def _with_one_too_far(listed: list[Skipped], of_all_files: set[Skipped]) -> list[Skipped]:
    """One entry stands for all files that are too far from RMA calls, also for callers of the scanned ones."""
    others = [item for item in listed if item.reason != TOO_FAR]
    if not (far := sorted(item for item in of_all_files if item.reason == TOO_FAR)):
        return others
    first = next((item for item in listed if item.reason == TOO_FAR), far[0])
    more = f" (so is code in {len(far) - 1} more of the files)" if len(far) > 1 else ""
    return sorted([*others, Skipped(first.location, TOO_FAR.replace(";", f"{more};"))])


def _merged(findings: list[Finding]) -> list[Finding]:
    if not findings:
        return []
    from rmacheck.checks.blame import merge

    return merge(findings)


def _paths_of(finding: Finding) -> set[str]:
    """A finding in a header, or in a library's wrapper, also belongs to the files that lead to it."""
    return {place.path for place in (finding.location, *(note.location for note in finding.related))}
