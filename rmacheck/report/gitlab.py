"""The `gitlab` format: a Code Quality report."""

from __future__ import annotations

import json

from rmacheck.model.findings import Report, Severity
from rmacheck.report.concise import blamed_callers
from rmacheck.report.fingerprints import fingerprints
from rmacheck.report.medium import Medium
from rmacheck.report.text import shown_path

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor"}


def render(report: Report, medium: Medium) -> str:
    issues = [
        {
            "check_name": finding.rule,
            "description": f"{finding.message}{blamed_callers(finding, medium)}; {finding.help}",
            "severity": _SEVERITIES[finding.severity],
            "fingerprint": fingerprint,
            "location": {"path": shown_path(finding.location.path), "lines": {"begin": finding.location.line or 1}},
        }
        for finding, fingerprint in fingerprints(report.findings, medium.source_lines)
    ]
    return json.dumps(issues, indent=2) + "\n"
