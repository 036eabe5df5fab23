"""The `github` format: workflow commands, which GitHub Actions shows as annotations."""

from __future__ import annotations

from rmacheck.model.findings import Finding, Report
from rmacheck.report.medium import Medium
from rmacheck.report.summary import summarize
from rmacheck.report.text import Palette, printable, shown_path, shown_place

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\n": "%0A"})
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def render(report: Report, medium: Medium) -> str:
    annotations = "".join(_annotation(finding, medium) for finding in report.findings)
    lines = summarize(report, Palette(), medium.is_verbose).splitlines()
    return annotations + (_command("notice", {"title": "rmacheck"}, lines) if len(lines) > 1 else f"{lines[0]}\n")


def _annotation(finding: Finding, medium: Medium) -> str:
    at = finding.location
    properties = {"title": f"rmacheck ({finding.rule})", "file": shown_path(at.path), "line": at.line, "col": at.column}
    # The log shows the message alone, so it repeats the place.
    lines = [
        f"{shown_place(at)}: {finding.message}",
        *(f"{shown_place(note.location)}: {note.message}" for note in medium.related(finding)),
        f"help: {finding.help}",
    ]
    return _command(finding.severity.value, properties, lines)


def _command(name: str, properties: dict[str, object], lines: list[str]) -> str:
    known = {key: printable(str(value)).translate(_PROPERTY_ESCAPES) for key, value in properties.items() if value}
    message = "\n".join(map(printable, lines)).translate(_MESSAGE_ESCAPES)
    return f"::{name} {','.join(f'{key}={value}' for key, value in known.items())}::{message}\n"
