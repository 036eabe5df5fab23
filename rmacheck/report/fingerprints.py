"""Names for findings that stay the same when their lines move."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import sha256

from rmacheck.model.findings import Finding
from rmacheck.report.medium import SourceLines
from rmacheck.report.text import shown_path


def fingerprints(findings: Iterable[Finding], source_lines: SourceLines) -> Iterator[tuple[Finding, str]]:
    """Each finding with a hash of its rule, its file, its line's text and how many like it came before."""
    seen: Counter[tuple[str, str, str]] = Counter()
    for finding in findings:
        at = finding.location
        line = "".join(source_lines(at.path)[at.line - 1 : at.line])
        key = (finding.rule, shown_path(at.path), "".join(line.split()))
        seen[key] += 1
        yield finding, sha256(ascii((key, seen[key])).encode()).hexdigest()[:32]
