"""Scans files, and accounts for every RMA call in their text."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial

from rmacheck.ir.program import Frontend
from rmacheck.model.findings import Finding, Report, Skipped
from rmacheck.model.location import Location
from rmacheck.scan.languages import open_frontends
from rmacheck.scan.options import ScanOptions
from rmacheck.scan.results import FileResult

__all__ = ["ScanOptions", "scan"]

_UNREACHED = "no path that was followed reaches this call"
_IN_LONG_LOOP = "this call is made only in the middle iterations of a long loop, which are not run"
_CRASHED = "the process that analysed this file crashed or ran out of memory"


def scan(paths: Sequence[str], options: ScanOptions) -> Report:
    seen: list[Location] = []
    relevant: list[tuple[Frontend, str]] = []
    skipped: set[Skipped] = set()
    for frontend, own in open_frontends(paths, options.context, options.include_dirs, options.defines):
        seen += (site for path in own for site in frontend.call_sites(path))
        relevant += ((frontend, path) for path in own if frontend.is_relevant(path))
        skipped.update(frontend.skipped)
    total = _analyse(relevant, options) if relevant else FileResult()
    total.skipped |= skipped
    own_paths = set(paths)
    return Report(
        [finding for finding in total.findings if _names_any(finding, own_paths)],
        calls_seen=len(seen),
        calls_analysed=sum(site in total.analysed for site in seen),
        skipped=_account(seen, total, own_paths),
    )


def _analyse(files: list[tuple[Frontend, str]], options: ScanOptions) -> FileResult:
    # Most commits touch no RMA, and should not pay for these imports.
    from rmacheck.checks.engine import merge
    from rmacheck.scan.files import analyse_file
    from rmacheck.scan.workers import run_all

    results = run_all([partial(analyse_file, frontend, path, options) for frontend, path in files], options.jobs)
    total = FileResult()
    for (_, path), result in zip(files, results, strict=True):
        result = result or FileResult(skipped={Skipped(Location(path, 1), _CRASHED)})
        total.findings += result.findings
        total.analysed |= result.analysed
        total.omitted |= result.omitted
        total.skipped |= result.skipped
    total.findings = merge(total.findings)
    return total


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
