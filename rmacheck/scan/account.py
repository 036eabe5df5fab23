"""Accounts for every RMA call in the text: as decided, undecided or skipped."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

from rmacheck.model.coverage import NO_CALLER, SCAN_BLIND_SPOTS, TRACE_IT
from rmacheck.model.findings import Check, Report, Skipped, Undecided
from rmacheck.model.location import Location
from rmacheck.scan.results import FileResult

_UNREACHED = "no path that was followed reaches this call"
_ONLY_FAILING = f"it was reached only in runs that abort, or at numbers of ranks that the program rejects; {TRACE_IT}"
_ALONE = "the file was scanned with no project around it, so its callers were not read; scan the folder that holds them"
_IN_LONG_LOOP = "this call is made only in the middle iterations of a long loop, which are not run"


def account(
    report: Report, seen: Sequence[Location], total: FileResult, paths: Collection[str], has_project: bool
) -> None:
    """Fill in the report's coverage of these files, in whose text the calls were `seen`."""
    report.calls_seen = len(seen)
    analysed = [site for site in seen if site in total.analysed]
    report.calls_analysed = len(analysed)
    report.undecided = [item for item in total.coverage.undecided() if item.location.path in paths]
    judged = {written_at for written_at, _ in total.coverage.places}
    report.undecided += (Undecided(site, Check.EPOCH, _ONLY_FAILING) for site in analysed if site not in judged)
    if not has_project:
        report.undecided = [
            replace(each, reason=_ALONE) if each.reason == NO_CALLER else each for each in report.undecided
        ]
    report.undecided.sort()
    open_sites = {item.location for item in report.undecided}
    report.calls_decided = sum(site not in open_sites for site in analysed)
    report.blind_spots = SCAN_BLIND_SPOTS
    report.world_sizes = sorted(total.coverage.world_sizes)
    report.skipped = _skipped(seen, total, paths)


def is_about_whole_file(item: Skipped) -> bool:
    return item.location == Location(item.location.path, 1)


def _skipped(seen: Sequence[Location], total: FileResult, paths: Collection[str]) -> list[Skipped]:
    """One reason for each line that has one, and one for each call that was not analysed."""
    own = sorted(item for item in total.skipped if item.location.path in paths)
    by_line = {(item.location.path, item.location.line): item for item in reversed(own)}
    unreached = (site for site in seen if site not in total.analysed and (site.path, site.line) not in by_line)
    lost = {item.location.path: item.reason for item in reversed(own) if is_about_whole_file(item)}

    def reason(site: Location) -> str:
        return lost.get(site.path, _IN_LONG_LOOP if site in total.omitted else _UNREACHED)

    return sorted([*by_line.values(), *(Skipped(site, reason(site)) for site in unreached)])
