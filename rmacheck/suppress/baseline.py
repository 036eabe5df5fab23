"""Hides the findings that a project has recorded as known."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Finding, Report
from rmacheck.report.fingerprints import digest, line_text, neighbours
from rmacheck.report.medium import SourceLines
from rmacheck.report.text import counted, shown_path
from rmacheck.suppress.baseline_file import Entry, read_entries, write_entries

# Equal lines pair up by their surroundings first, so that of two twins the new one is reported.
_KEYS: tuple[Callable[[Entry], Hashable], ...] = (
    lambda entry: (entry.paths, entry.rule, entry.lines, entry.context),
    lambda entry: (entry.paths, entry.rule, entry.lines),
)


@dataclass(frozen=True, slots=True)
class Coverage:
    """What a run looked at."""

    rules: Collection[str]
    scanned: Collection[str]  # empty for a trace, which sees too little to outdate an entry


class _Comparison(NamedTuple):
    found: list[Entry]  # one for each finding
    matches: dict[int, int]  # from indices of `found` to those of the stored entries
    unseen: list[Entry]  # stored entries that the run says nothing about
    outdated: int


@dataclass(frozen=True, slots=True)
class Baseline:
    path: Path
    entries: Sequence[Entry]

    @classmethod
    def open(cls, path: Path, *, may_be_new: bool) -> Baseline:
        if os.path.isfile(path):
            return cls(path, read_entries(path))
        if os.path.exists(path):
            raise RmacheckError(f"the baseline {shown_path(str(path))} is no regular file")
        if not may_be_new:
            raise RmacheckError(f"there is no baseline {shown_path(str(path))}; create it with --update-baseline")
        return cls(path, [])

    def hide_known(self, report: Report, source_lines: SourceLines, coverage: Coverage) -> Report:
        _, matches, _, outdated = self._compare(report, source_lines, coverage)
        notices = list(report.notices)
        if matches:
            notices.append(f"the baseline hides {counted(len(matches), 'finding')}")
        if outdated:
            notices.append(f"the baseline lists {counted(outdated, 'finding')} now gone; run with --update-baseline")
        new = [finding for index, finding in enumerate(report.findings) if index not in matches]
        return replace(report, findings=new, notices=notices)

    def record(self, report: Report, source_lines: SourceLines, coverage: Coverage) -> Report:
        """Save the findings as known, and return the report without them."""
        found, matches, unseen, outdated = self._compare(report, source_lines, coverage)
        current = [
            replace(self.entries[matches[index]], context=entry.context) if index in matches else entry
            for index, entry in enumerate(found)
        ]
        write_entries(self.path, [*unseen, *current])
        total = counted(len(unseen) + len(current), "finding")
        changes = f"{len(found) - len(matches)} added, {outdated} removed"
        notice = f"the baseline {shown_path(str(self.path))} now lists {total}: {changes}"
        return replace(report, findings=[], notices=[*report.notices, notice])

    def _compare(self, report: Report, source_lines: SourceLines, coverage: Coverage) -> _Comparison:
        found = [self._entry(each, "scan" if coverage.scanned else "trace", source_lines) for each in report.findings]
        matches = _pair_up(found, self.entries)
        matched = set(matches.values())
        unmatched = [entry for index, entry in enumerate(self.entries) if index not in matched]
        covered = set(map(self._relative, coverage.scanned)) if unmatched else set()
        unseen = [entry for entry in unmatched if not self._is_outdated(entry, coverage.rules, covered)]
        return _Comparison(found, matches, unseen, len(unmatched) - len(unseen))

    def _entry(self, finding: Finding, source: str, source_lines: SourceLines) -> Entry:
        places = finding.identity[1]
        # A place whose source is not at hand has nothing but its position.
        lines = sorted(line_text(place, source_lines) or f"{place.line}{place.function}" for place in places)
        context = sorted(neighbours(place, source_lines) for place in places)
        paths = tuple(sorted({self._relative(place.path) for place in places}))
        return Entry(paths, finding.rule, digest(lines)[:16], digest(context)[:8], source, finding.message)

    def _relative(self, path: str) -> str:
        return os.path.relpath(os.path.realpath(path), os.path.realpath(self.path.parent))

    def _is_outdated(self, entry: Entry, rules: Collection[str], covered: Collection[str]) -> bool:
        """Whether a scan of the covered files shows that an entry which matched nothing is gone."""
        if covered and not all(os.path.exists(self.path.parent / path) for path in entry.paths):
            return True
        return entry.source == "scan" and entry.rule in rules and all(path in covered for path in entry.paths)


def _pair_up(found: Sequence[Entry], stored: Sequence[Entry]) -> dict[int, int]:
    """An entry hides one finding only."""
    matches: dict[int, int] = {}
    for key in _KEYS:
        free = defaultdict(list)
        for index in sorted(set(range(len(stored))).difference(matches.values())):
            free[key(stored[index])].append(index)
        for index, entry in enumerate(found):
            if index not in matches and free[key(entry)]:
                matches[index] = free[key(entry)].pop()
    return matches
