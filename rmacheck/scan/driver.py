"""Scans files, and accounts for every RMA call in their text."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from rmacheck.ir.program import Frontend
from rmacheck.model.findings import Finding, Report, Skipped
from rmacheck.model.location import Location
from rmacheck.scan.callers import MOST_CALLERS, likely_callers
from rmacheck.scan.languages import open_frontends, same_language
from rmacheck.scan.options import ScanOptions
from rmacheck.scan.results import FileResult

__all__ = ["ScanOptions", "scan"]

_UNREACHED = "no path that was followed reaches this call"
_IN_LONG_LOOP = "this call is made only in the middle iterations of a long loop, which are not run"
_CRASHED = "the process that analysed this file crashed or ran out of memory"


def scan(paths: Sequence[str], options: ScanOptions) -> Report:
    seen: list[Location] = []
    total = FileResult()
    for frontend, own in open_frontends(paths, options.context, options.include_dirs, options.defines):
        seen += (site for path in own for site in frontend.call_sites(path))
        relevant = [path for path in own if frontend.is_relevant(path)]
        total.skipped.update(frontend.skipped)
        others = {path for path in options.context if same_language(path, own[0])}.difference(own)
        room = MOST_CALLERS
        while relevant:
            result = _analyse(frontend, relevant, options)
            total.add(result)
            relevant = likely_callers(frontend, others, result.offered)[:room] if room else []
            others.difference_update(relevant)
            room -= len(relevant)
    own_paths = set(paths)
    return Report(
        _merged([finding for finding in total.findings if _names_any(finding, own_paths)]),
        calls_seen=len(seen),
        calls_analysed=sum(site in total.analysed for site in seen),
        skipped=_account(seen, total, own_paths),
    )


# Most commits touch no RMA, so these two import the analysis only when there is work for it.
def _analyse(frontend: Frontend, paths: list[str], options: ScanOptions) -> FileResult:
    from rmacheck.scan.files import analyse_file
    from rmacheck.scan.workers import run_all

    results = run_all([partial(analyse_file, frontend, path, options) for path in paths], options.jobs)
    total = FileResult()
    for path, result in zip(paths, results, strict=True):
        total.add(result or FileResult(skipped={Skipped(Location(path, 1), _CRASHED)}))
    return total


def _merged(findings: list[Finding]) -> list[Finding]:
    if not findings:
        return []
    from rmacheck.checks.engine import merge

    return merge(findings)


def _names_any(finding: Finding, paths: Collection[str]) -> bool:
    """A finding in a header, or in a library's wrapper, also belongs to the files that lead to it."""
    return any(place.path in paths for place in (finding.location, *(note.location for note in finding.related)))


def _account(seen: list[Location], total: FileResult, paths: Collection[str]) -> list[Skipped]:
    """One reason for each line that has one, and one for each call that was not analysed."""
    own = sorted(item for item in total.skipped if item.location.path in paths)
    by_line = {(item.location.path, item.location.line): item for item in reversed(own)}
    unreached = (site for site in seen if site not in total.analysed and (site.path, site.line) not in by_line)
    return sorted(
        [
            *by_line.values(),
            *(Skipped(site, _IN_LONG_LOOP if site in total.omitted else _UNREACHED) for site in unreached),
        ]
    )
