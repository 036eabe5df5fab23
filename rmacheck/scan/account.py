"""Accounts for every RMA call in the text: as decided, undecided or skipped."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from rmacheck.model.findings import Report, Skipped
from rmacheck.model.location import Location
from rmacheck.scan.results import FileResult

_UNREACHED = "no path that was followed reaches this call"
_IN_LONG_LOOP = "this call is made only in the middle iterations of a long loop, which are not run"


def account(report: Report, seen: Sequence[Location], total: FileResult, paths: Collection[str]) -> None:
    """Fill in the report's coverage of these files, in whose text the calls were `seen`."""
    report.calls_seen = len(seen)
    report.calls_analysed = report.calls_decided = sum(site in total.analysed for site in seen)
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
