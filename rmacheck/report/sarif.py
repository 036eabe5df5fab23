"""The `sarif` format: SARIF 2.1.0, for code scanning services and editors."""

from __future__ import annotations

import json
import os
from urllib.parse import quote

from rmacheck import __version__
from rmacheck.catalogue.pages import Page, pages
from rmacheck.model.findings import Finding, Report
from rmacheck.model.location import Location
from rmacheck.report.fingerprints import fingerprints
from rmacheck.report.medium import Medium
from rmacheck.report.text import relative_path
from rmacheck.report.unchecked import heading

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_IN_LINK = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]"})


def render(report: Report, medium: Medium) -> str:
    rules = sorted({finding.rule for finding in report.findings})
    notifications = [
        *({"level": "note", "message": _message(notice)} for notice in report.notices),
        *(
            {"level": "warning", "message": _message(f"skipped: {item.reason}"), "locations": [_place(item.location)]}
            for item in report.skipped
        ),
        *(
            {"level": "note", "message": _message(f"undecided: {heading(item)}"), "locations": [_place(item.location)]}
            for item in report.undecided
        ),
    ]
    run = {
        "tool": {"driver": {"name": "rmacheck", "version": __version__, "rules": [_rule(pages()[r]) for r in rules]}},
        "invocations": [{"executionSuccessful": report.is_whole, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(*pair, medium) for pair in fingerprints(report.findings, medium.source_lines)],
        "properties": {
            "callsSeen": report.calls_seen,
            "callsAnalysed": report.calls_analysed,
            "callsDecided": report.calls_decided,
            "worldSizes": report.world_sizes,
        },
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(page: Page) -> dict[str, object]:
    return {
        "id": page.rule,
        "shortDescription": _message(page.summary),
        "fullDescription": _message(page.summary),
        "help": {"text": page.markdown, "markdown": page.markdown},
        "defaultConfiguration": {"level": page.severity.value},
    }


def _result(finding: Finding, fingerprint: str, medium: Medium) -> dict[str, object]:
    related = list(enumerate(medium.related(finding), 1))
    # GitHub shows a related location only where the message links to it, and reads no other fingerprint.
    links = "".join(f"\n[{_message(note.message)['text'].translate(_IN_LINK)}]({number})" for number, note in related)
    stacks = finding.stack, *(note.stack for note in finding.related[:1] if note.location == finding.counterpart)
    return {
        "ruleId": finding.rule,
        "level": finding.severity.value,
        "message": {"text": _message(f"{finding.message}\nhelp: {finding.help}")["text"] + links},
        "locations": [_place(finding.location)],
        "relatedLocations": [
            {"id": number, **_place(note.location), "message": _message(note.message)} for number, note in related
        ],
        "stacks": [{"frames": [_frame(at, medium) for at in stack]} for stack in dict.fromkeys(stacks) if stack[1:]],
        "partialFingerprints": {"rmacheck/v1": fingerprint, "primaryLocationLineHash": f"{fingerprint[:16]}:1"},
        "properties": {"ranks": finding.ranks, "fompiCode": finding.fompi_code},
    }


def _frame(location: Location, medium: Medium) -> dict[str, object]:
    name = medium.function_at(location)
    return {"location": {**_place(location), "logicalLocations": [{"name": name, "kind": "function"}] * bool(name)}}


def _message(text: str) -> dict[str, str]:
    # SARIF reads braces as a placeholder, and `table[i](x)` as a link.
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _place(location: Location) -> dict[str, object]:
    path = relative_path(location.path)
    scheme = "file://" if os.path.isabs(path) else ""
    place: dict[str, object] = {"artifactLocation": {"uri": scheme + quote(os.fsencode(path))}}
    if location.line:
        column = {"startColumn": location.column} if location.column else {}
        place["region"] = {"startLine": location.line, **column}
    return {"physicalLocation": place}
