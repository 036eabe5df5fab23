"""Analyses the scanned files and their likely callers, and accounts for every RMA call in their text."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from rmacheck.model.findings import Finding, Report
from rmacheck.model.location import Location
from rmacheck.scan.account import account, is_about_whole_file
from rmacheck.scan.callers import analyse_callers
from rmacheck.scan.languages import language_of, open_frontends
from rmacheck.scan.options import ScanOptions
from rmacheck.scan.results import OWN_FAULT, FileResult
from rmacheck.scan.tasks import Tasks

_NOTHING_ANALYSED = "nothing could be analysed, so this scan says nothing about the code"


def survey(paths: Sequence[str], options: ScanOptions, tasks: Tasks) -> Report:
    seen: list[Location] = []
    total = FileResult()
    failed: set[str] = set()
    for frontend, own in open_frontends(paths, options.context, options.include_dirs, options.defines):
        seen += (site for path in own for site in frontend.call_sites(path))
        relevant = [path for path in own if frontend.is_relevant(path)]
        total.skipped.update(frontend.skipped)
        failed.update(item.location.path for item in frontend.skipped)
        others = {path for path in options.context if language_of(path) == language_of(own[0])}.difference(own)
        result = tasks.run(frontend, relevant)
        total.add(result)
        total.add(analyse_callers(frontend, others, result.offered, tasks.run))
    own_paths = set(paths)
    report = Report(
        _merged([finding for finding in total.findings if _names_any(finding, own_paths)]),
    )
    account(report, seen, total, own_paths, options.has_project)
    failures = (item for item in total.skipped if is_about_whole_file(item) or item.reason.startswith(OWN_FAULT))
    failed.update(item.location.path for item in failures)
    if paths and not report.calls_analysed and failed >= ({site.path for site in seen} or own_paths):
        report.is_whole = False
        report.notices.append(_NOTHING_ANALYSED)
    return report


def _merged(findings: list[Finding]) -> list[Finding]:
    if not findings:
        return []
    from rmacheck.checks.blame import merge

    return merge(findings)


def _names_any(finding: Finding, paths: Collection[str]) -> bool:
    """A finding in a header, or in a library's wrapper, also belongs to the files that lead to it."""
    return any(place.path in paths for place in (finding.location, *(note.location for note in finding.related)))
