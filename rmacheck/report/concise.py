"""The `concise` format: one line per finding, as compilers print them."""

from __future__ import annotations

import os

from rmacheck.model.findings import Finding, Report
from rmacheck.model.location import Location
from rmacheck.report.medium import Medium
from rmacheck.report.summary import summarize
from rmacheck.report.text import SEVERITY_COLOURS, Palette, printable, relative_path, shown_place


def render(report: Report, medium: Medium) -> str:
    lines = "".join(f"{_line(finding, medium)}\n" for finding in report.findings)
    return lines + summarize(report, medium.palette, medium.is_verbose)


def _line(finding: Finding, medium: Medium) -> str:
    """An editor jumps to its first place, which therefore lies under the working folder if any on the stack does."""
    own = (at for at in finding.stack if at.line and not os.path.isabs(relative_path(at.path)))
    place = next(own, finding.location)
    rest = blamed_callers(finding, medium) if place == finding.location else f" (at {shown_place(finding.location)})"
    return f"{shown_place(place)}: {headline(finding, medium.palette)}{rest}"


def headline(finding: Finding, palette: Palette) -> str:
    kind = palette.paint(f"{finding.severity.value}[{finding.rule}]", SEVERITY_COLOURS[finding.severity])
    return f"{kind}: {printable(finding.message)}"


def blamed_callers(finding: Finding, medium: Medium) -> str:
    """What tells two findings at one place apart, where there is no room for related places."""

    def frame(caller: Location) -> str:
        name = medium.function_at(caller) if caller.line else ""
        return f"{shown_place(caller)} in {printable(name)}" if name else shown_place(caller)

    chains = (", from ".join(map(frame, side)) for side in dict.fromkeys(finding.routes[0].culprits) if side)
    return f" (called from {text})" if (text := " and from ".join(chains)) else ""
