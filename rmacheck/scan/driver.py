"""Gets a scan's report in the cheapest way that there is. Each way imports only what it needs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rmacheck.frontends.sources import journal
from rmacheck.model.findings import Report
from rmacheck.scan.hints import may_hold_rma
from rmacheck.scan.lone_files import unread_surroundings
from rmacheck.scan.options import ScanOptions

__all__ = ["ScanOptions", "scan"]


def scan(
    paths: Sequence[str], options: ScanOptions, progress: Callable[[int, int], None] = lambda done, total: None
) -> Report:
    """`progress` is told how many files are done, and of how many."""
    if not may_hold_rma(paths, options):
        return Report(undecided=unread_surroundings(options.lone))

    from rmacheck.scan.cache.entries import Cache, seen_in

    # Pictures are not kept.
    cache = None if options.cache_folder is None or options.witnesses else Cache(options.cache_folder, options)
    if cache and (report := cache.report(paths)):
        return report

    from rmacheck.scan.survey import survey
    from rmacheck.scan.tasks import Tasks

    tasks = Tasks(options, cache, progress)
    with journal() as looks:
        report = survey(paths, options, tasks)
    if cache and tasks.is_repeatable and options.follows_dependents:
        cache.keep_report(paths, report, seen_in(looks) | tasks.seen)
    return report
