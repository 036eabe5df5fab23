"""How many findings each rule has."""

from __future__ import annotations

from collections import Counter

from rmacheck.model.findings import Report
from rmacheck.report.text import SEVERITY_COLOURS, Palette, counted


def statistics(report: Report, palette: Palette) -> str:
    """One line for each rule and severity, the commonest first."""
    totals = Counter((finding.rule, finding.severity) for finding in report.findings)
    files = Counter(
        (rule, severity) for rule, severity, _ in {(f.rule, f.severity, f.location.path) for f in report.findings}
    )
    width = max((len(rule) for rule, _ in totals), default=0)
    lines = []
    for (rule, severity), total in sorted(totals.items(), key=lambda item: (-item[1], item[0][0])):
        level = palette.paint(f"{severity.value:7}", SEVERITY_COLOURS[severity])
        lines.append(f"{total:5}  {level}  {rule:{width}}  in {counted(files[rule, severity], 'file')}\n")
    return "".join(lines)
