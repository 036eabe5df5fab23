"""Writes tried repairs into unsaved text, and keeps those that a new scan confirms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from rmacheck.frontends.sources import NOTEBOOK, unsaved
from rmacheck.jobs.scan import Scan
from rmacheck.model.coverage import BY_A_FLAG
from rmacheck.model.findings import Check, Finding, Report
from rmacheck.model.location import Location
from rmacheck.project.quoting import lines_for
from rmacheck.repair.statements import Writer
from rmacheck.repair.text import StoredText
from rmacheck.report.fingerprints import line_text
from rmacheck.scan.languages import languages_of, structure_in

_MOST_ATTEMPTS = 200  # each takes up to three scans


class Confirmed(NamedTuple):
    contents: dict[str, bytes]  # of the files that change
    report: Report  # with those


class _State(NamedTuple):
    """What a report says, in terms that outlast a shift of lines."""

    findings: Counter[Hashable]
    gaps: set[tuple[Check, str, str]]


def confirm_all(scan: Scan, report: Report) -> Confirmed:
    """One after another, since a repair may end several findings and moves the lines of the rest."""
    contents: dict[str, bytes] = {}
    refused: set[Hashable] = set()
    for _ in range(_MOST_ATTEMPTS):
        with unsaved(contents):
            wanted = {(_key(each, report), each.help): each for each in applicable(scan, report)}
            if (key := next((each for each in wanted if each not in refused), None)) is None:
                break
            outcome = confirm(scan, report, wanted[key])
        refused.add(key)
        if outcome:
            contents, report = contents | outcome.contents, outcome.report
    return Confirmed(contents, report)


def applicable(scan: Scan, report: Report) -> list[Finding]:
    findings = scan.review.without_ignored(report, scan.scope).findings
    findings = [each for each in findings if not any(x.location.path.lower().endswith(NOTEBOOK) for x in each.edits)]
    paths = [{edit.location.path for edit in each.edits} for each in findings]
    return [each for each, own in zip(findings, paths, strict=True) if len(own) == 1 and own.issubset(scan.scope.files)]


def confirm(scan: Scan, report: Report, finding: Finding) -> Confirmed | None:
    """The first way to write its repair that ends the finding, and brings no other and no doubt."""
    path, before, key = finding.edits[0].location.path, _state(report), _key(finding, report)
    known = {"".join(line.split()) for line in lines_for(report)(path)}
    for content in _ways(scan, finding):
        with unsaved({path: content}):
            after = _state(new := scan.plan.run())
            added = {"".join(line.split()) for line in lines_for(new)(path)} - known
        doubts = {text for _, _, text in after.gaps - before.gaps} - added
        is_ended = after.findings[key] < before.findings[key] and after.findings <= before.findings
        if is_ended and not doubts and len(new.skipped) <= len(report.skipped):
            return Confirmed({path: content}, new)
    return None


def _ways(scan: Scan, finding: Finding) -> Iterator[bytes]:
    path = finding.edits[0].location.path
    for language in languages_of(path, scan.plan.options)[:1]:
        yield from Writer(StoredText(path), language, structure_in(language)).ways(finding.edits)


def _key(finding: Finding, report: Report) -> Hashable:
    return finding.rule, finding.location.path, line_text(finding.location, lines_for(report))


def _state(report: Report) -> _State:
    lines = lines_for(report)

    def place(location: Location) -> tuple[str, str]:
        return location.path, line_text(location, lines)

    findings = Counter[Hashable]((each.rule, *place(each.location)) for each in report.findings)
    # The order that a flag gives is the program's own, and a repair can only let it take effect.
    gaps = (each for each in report.undecided if each.reason != BY_A_FLAG)
    return _State(findings, {(each.check, *place(each.location)) for each in gaps})
