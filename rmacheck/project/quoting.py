"""The source lines that a report's places stand for."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from rmacheck.frontends.sources import UnreadableError, read_source
from rmacheck.model.findings import Report
from rmacheck.report.medium import SourceLines


def lines_for(report: Report) -> SourceLines:
    """A file that has changed since a traced run has none: its lines are no longer those that the places mean."""

    @lru_cache
    def lines(path: str) -> Sequence[str]:
        try:
            # Not `splitlines`, which also breaks at form feeds, where compilers do not.
            return () if path in report.changed_paths else read_source(path).removesuffix("\n").split("\n")
        except (UnreadableError, ValueError):  # a stored path may hold a NUL
            return ()

    return lines
