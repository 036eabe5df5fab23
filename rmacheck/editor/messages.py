"""Reports and repairs in the protocol's terms."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path

from lsprotocol import types as lsp
from pygls.workspace import TextDocument

from rmacheck.model.findings import Finding, Report, Severity
from rmacheck.model.location import Location

SOURCE = "rmacheck"
_SEVERITIES = {Severity.ERROR: lsp.DiagnosticSeverity.Error, Severity.WARNING: lsp.DiagnosticSeverity.Warning}


def place_in(document: TextDocument, finding: Finding) -> Location | None:
    """Where a file takes part in a finding."""
    places = *finding.stack, *(note.location for note in finding.related)
    return next((place for place in places if place.path == document.path), None)


def diagnostics(document: TextDocument, report: Report) -> Iterator[lsp.Diagnostic]:
    """What was not checked is shown too, so that a file without a mark can be trusted."""
    for finding in report.findings:
        if place := place_in(document, finding):
            yield diagnostic(document, finding, place)
    gaps: dict[Location, list[str]] = {}
    for skipped in report.skipped:
        gaps.setdefault(skipped.location, []).append(f"skipped: {skipped.reason}")
    for undecided in report.undecided:
        gaps.setdefault(undecided.location, []).append(f"undecided ({undecided.check}): {undecided.reason}")
    for place, reasons in gaps.items():
        if place.path == document.path:
            severity = lsp.DiagnosticSeverity.Hint
            yield lsp.Diagnostic(range_at(document, place), "\n".join(reasons), severity, "unchecked", source=SOURCE)


def diagnostic(document: TextDocument, finding: Finding, place: Location) -> lsp.Diagnostic:
    notes = [(finding.location, finding.label or "the fault is here")] * (place != finding.location)
    notes += [(note.location, note.message) for note in finding.related]
    related = [
        lsp.DiagnosticRelatedInformation(lsp.Location(_uri(document, at), range_at(document, at)), message)
        for at, message in notes
    ]
    return lsp.Diagnostic(
        range_at(document, place),
        f"{finding.message}\nhelp: {finding.help}",
        _SEVERITIES[finding.severity],
        finding.rule,
        source=SOURCE,
        related_information=related,
    )


def failure(message: str) -> lsp.Diagnostic:
    start = lsp.Position(0, 0)
    text = f"this file was not checked: {message}"
    return lsp.Diagnostic(lsp.Range(start, start), text, lsp.DiagnosticSeverity.Warning, source=SOURCE)


def range_at(document: TextDocument, place: Location) -> lsp.Range:
    """To the end of its line. In another file, it is that line's start."""
    line = max(place.line - 1, 0)
    lines = _lines(document.source) if place.path == document.path else []
    text = lines[line].rstrip() if line < len(lines) else ""
    start = min(place.column - 1, len(text)) if place.column else len(text) - len(text.lstrip())
    first, last = (document.position_codec.client_num_units(part) for part in (text[:start], text))
    return lsp.Range(lsp.Position(line, first), lsp.Position(line, last))


def text_edits(before: str, after: str) -> list[lsp.TextEdit]:
    old, new = _lines(before), _lines(after)
    return [
        lsp.TextEdit(lsp.Range(lsp.Position(first, 0), lsp.Position(last, 0)), "".join(new[start:stop]))
        for tag, first, last, start, stop in SequenceMatcher(None, old, new).get_opcodes()
        if tag != "equal"
    ]


def _lines(text: str) -> Sequence[str]:
    """`str.splitlines` also breaks at form feeds, where neither compilers nor the protocol do."""
    return io.StringIO(text, newline="").readlines()


def _uri(document: TextDocument, place: Location) -> str:
    return document.uri if place.path == document.path else Path(place.path).absolute().as_uri()
