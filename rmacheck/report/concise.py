"""The `concise` format: one line per finding, as compilers print them."""

from __future__ import annotations

from rmacheck.model.findings import Finding, Report
from rmacheck.report.medium import Medium
from rmacheck.report.summary import summarize
from rmacheck.report.text import SEVERITY_COLOURS, Palette, printable, shown_place


def render(report: Report, medium: Medium) -> str:
    lines = (
        f"{shown_place(finding.location)}: {headline(finding, medium.palette)}{blamed_callers(finding)}\n"
        for finding in report.findings
    )
    return "".join(lines) + summarize(report, medium.palette, medium.is_verbose)


def headline(finding: Finding, palette: Palette) -> str:
    kind = palette.paint(f"{finding.severity.value}[{finding.rule}]", SEVERITY_COLOURS[finding.severity])
    return f"{kind}: {printable(finding.message)}"


def blamed_callers(finding: Finding) -> str:
    """What tells two findings at one place apart, where there is no room for related places."""
    chains = (", from ".join(map(shown_place, side)) for side in dict.fromkeys(finding.routes[0].culprits) if side)
    return f" (called from {text})" if (text := " and from ".join(chains)) else ""
