"""Takes hidden routes out of a report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from rmacheck.model.findings import Report, Route
from rmacheck.report.text import counted
from rmacheck.suppress.scope import Scope


def narrowed(report: Report, left: Sequence[Sequence[Route]], who_hides: str, scope: Scope) -> Report:
    """`left` holds the routes that remain of each finding."""
    pairs = [(finding, routes) for finding, routes in zip(report.findings, left, strict=True) if routes]
    kept = [finding if len(routes) == len(finding.routes) else finding.through(routes) for finding, routes in pairs]
    hidden = {
        "": len(left) - len(kept),
        "some callers of ": sum(len(routes) < len(finding.routes) for finding, routes in pairs),
    }
    tally = " and ".join(part + counted(count, "finding") for part, count in hidden.items() if count)
    notices = [f"{who_hides} {tally}"] if tally and scope.counts_hidden else []
    return replace(report, findings=kept, notices=[*report.notices, *notices])
