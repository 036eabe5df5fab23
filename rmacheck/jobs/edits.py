"""Checks a file as an editor holds it, and works out the repairs of its findings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from rmacheck.frontends.sources import unsaved
from rmacheck.jobs.fix import REPAIRABLE, certain_repairs
from rmacheck.jobs.review import Choices
from rmacheck.jobs.scan import Scan, ScanRequest, prepare_scan
from rmacheck.jobs.trials import applicable, confirm
from rmacheck.model.findings import Finding, Report
from rmacheck.project.quoting import functions_for, lines_for
from rmacheck.report.medium import Medium
from rmacheck.report.text import Palette


class Offer(NamedTuple):
    finding: Finding
    path: str
    content: bytes
    is_certain: bool


def check_text(path: str, contents: Mapping[str, bytes], is_quick: bool) -> Report:
    """`contents` are those of all open files. Unless it is quick, the report is the hook's."""
    with unsaved(contents):
        scan = _scan_of(path)
        options = replace(scan.plan.options, follows_dependents=False, jobs=0) if is_quick else scan.plan.options
        report = scan._replace(plan=scan.plan._replace(options=options)).run()
        lines = lines_for(report)
        medium = Medium(lines, Palette(), function_at=functions_for(lines))
        return replace(report, findings=[replace(x, related=tuple(medium.related(x))) for x in report.findings])


def offers_for(path: str, contents: Mapping[str, bytes], findings: Sequence[Finding]) -> list[Offer]:
    offers = []
    with unsaved(contents):
        scan = _scan_of(path)
        report = scan.plan.run()
        tried = {(each.identity, each.edits) for each in applicable(scan, report)}
        for finding in findings:
            if finding.rule == REPAIRABLE:
                repairs = (each for each in certain_repairs(scan, report)[0] if finding.location in each.places)
                offers += [Offer(finding, each.path, each.after, is_certain=True) for each in repairs]
            elif (finding.identity, finding.edits) in tried and (outcome := confirm(scan, report, finding)):
                offers += [Offer(finding, *each, is_certain=False) for each in outcome.contents.items()]
    return offers


def _scan_of(path: str) -> Scan:
    return prepare_scan(ScanRequest([path], is_hook=True), Choices())
