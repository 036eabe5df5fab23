"""Hides the findings that a project has recorded as known."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Report
from rmacheck.report.medium import SourceLines
from rmacheck.report.text import counted, shown_path
from rmacheck.suppress.baseline_file import read_entries, write_entries
from rmacheck.suppress.comparison import Comparison
from rmacheck.suppress.narrowing import narrowed
from rmacheck.suppress.scope import Scope

_INEXACT = "entries of version 1 also hide a fault's new callers; --update-baseline makes the baseline exact"


class Baseline:
    def __init__(self, path: Path, *, may_be_new: bool) -> None:
        if os.path.exists(path) and not os.path.isfile(path):
            raise RmacheckError(f"the baseline {shown_path(str(path))} is no regular file")
        if not os.path.exists(path) and not may_be_new:
            raise RmacheckError(f"there is no baseline {shown_path(str(path))}; create it with --update-baseline")
        self.path = path
        self.entries = read_entries(path) if os.path.exists(path) else []

    def hide_known(self, report: Report, source_lines: SourceLines, scope: Scope) -> Report:
        comparison = Comparison(self.path, self.entries, report, source_lines, scope)
        left = [comparison.new_routes(index) for index in range(len(report.findings))]
        report = narrowed(report, left, "the baseline hides", scope)
        notices = [_INEXACT] if comparison.is_inexact() else []
        if gone := comparison.count_gone():
            notices.append(f"the baseline lists {counted(gone, 'finding')} now gone; run with --update-baseline")
        return replace(report, notices=[*report.notices, *notices])

    def record(self, report: Report, source_lines: SourceLines, scope: Scope) -> Report:
        """Save the findings as known, and return the report without them."""
        comparison = Comparison(self.path, self.entries, report, source_lines, scope)
        added = sum(bool(comparison.new_routes(index)) for index in range(len(report.findings)))
        changes = f"{added} added, {comparison.count_gone()} removed"
        entries = list(comparison.updated())
        write_entries(self.path, entries)
        notice = f"the baseline {shown_path(str(self.path))} now lists {counted(len(entries), 'finding')}: {changes}"
        return replace(report, findings=[], notices=[*report.notices, notice])
