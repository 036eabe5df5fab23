"""Names for findings that stay the same when their lines move. Baselines and CI services store them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from hashlib import sha256

from rmacheck.model.findings import Finding
from rmacheck.model.location import Location
from rmacheck.report.medium import SourceLines
from rmacheck.report.text import shown_path


def fingerprints(findings: Iterable[Finding], source_lines: SourceLines) -> Iterator[tuple[Finding, str]]:
    """Each finding with a hash of its rule, its file, its line's text and how many like it came before.

    If callers make it a fault, their lines count too.
    """
    twins: dict[object, dict[object, int]] = defaultdict(dict)
    seen: Counter[object] = Counter()
    for finding in findings:
        key = (finding.rule, shown_path(finding.location.path), line_text(finding.location, source_lines))
        number = twins[key].setdefault(finding.identity, len(twins[key]) + 1)
        callers = min(
            tuple((shown_path(at.path), line_text(at, source_lines)) for side in route.culprits for at in side)
            for route in finding.routes
        )
        name = (key, callers or number)
        seen[name] += 1
        yield finding, digest(name if seen[name] == 1 else (name, seen[name]))


def digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:32]


def line_text(at: Location, source_lines: SourceLines) -> str:
    """Without blanks, which formatters change."""
    return _squeezed(source_lines(at.path)[at.line - 1 : at.line])


def neighbours(at: Location, source_lines: SourceLines) -> str:
    """The line before and the line after a place, without blanks."""
    lines = source_lines(at.path)
    return _squeezed([*lines[max(0, at.line - 2) : max(0, at.line - 1)], *lines[at.line : at.line + 1]])


def _squeezed(lines: Iterable[str]) -> str:
    return "".join("".join(lines).split())
