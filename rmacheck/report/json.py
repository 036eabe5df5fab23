"""The `json` format. Fields may be added within a version, never renamed or removed."""

from __future__ import annotations

import json

from rmacheck.model.findings import Finding, Report
from rmacheck.model.location import Location
from rmacheck.report.medium import Medium
from rmacheck.report.text import shown_path

VERSION = 1


def render(report: Report, medium: Medium) -> str:
    document = {
        "version": VERSION,
        "findings": [_finding(finding, medium) for finding in report.findings],
        "coverage": {
            "calls_seen": report.calls_seen,
            "calls_analysed": report.calls_analysed,
            "calls_decided": report.calls_decided,
            "skipped": [{**_place(item.location), "reason": item.reason} for item in report.skipped],
            "undecided": [
                {**_place(item.location), "check": item.check, "reason": item.reason, "window": item.window}
                for item in report.undecided
            ],
            "world_sizes": report.world_sizes,
            "blind_spots": report.blind_spots,
        },
        "notices": report.notices,
    }
    return json.dumps(document, indent=2) + "\n"


def _finding(finding: Finding, medium: Medium) -> dict[str, object]:
    def frames(stack: tuple[Location, ...]) -> list[dict[str, object]]:
        return [{"path": shown_path(at.path), "line": at.line, "function": medium.function_at(at)} for at in stack]

    return {
        "rule": finding.rule,
        "fompi_code": finding.fompi_code,
        "severity": finding.severity.value,
        "message": finding.message,
        **_place(finding.location),
        "ranks": finding.ranks,
        "stack": frames(finding.stack),
        "related": [{**_place(x.location), "message": x.message, "stack": frames(x.stack)} for x in finding.related],
        "help": finding.help,
        **({"given": dict(finding.given)} if finding.given else {}),
    }


def _place(location: Location) -> dict[str, object]:
    place: dict[str, object] = {"path": shown_path(location.path), "line": location.line, "column": location.column}
    return {**place, "function": location.function} if location.function else place
