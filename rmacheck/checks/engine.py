"""Runs the checks over one run."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache

import rmacheck.checks
from rmacheck.catalogue.pages import Page, pages
from rmacheck.checks.registry import CHECKS, Check, EventNote, Fault
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.coverage import Coverage
from rmacheck.model.events import Event
from rmacheck.model.findings import Finding, Note, Route, Severity
from rmacheck.model.run import Run
from rmacheck.model.witness import RaceSide, Role

_RACE_SIDES: dict[str, RaceSide] = {"origin-race": "origin", "window-race": "target"}


@dataclass(frozen=True, slots=True)
class Judgement:
    findings: list[Finding]
    coverage: Coverage


def judge(
    run: Run, rules: Collection[str], witnesses: bool = False, progress: Callable[[int, int], None] | None = None
) -> Judgement:
    """Apply the named rules to a run. With `witnesses`, each finding gets what its picture needs."""
    graph = EventGraph(run)
    findings: list[Finding] = []
    speakers: dict[object, Fault] = {}  # the first fault of each identity and severity
    for done, (name, checks) in enumerate(registered_checks().items()):
        if progress:
            progress(done, len(CHECKS))
        for check in checks if name in rules else ():
            for fault in check(graph):
                findings.append(finding := _finding(pages()[name], fault))
                if witnesses:
                    speakers.setdefault((finding.identity, finding.severity), fault)
    findings = merge(findings)
    if speakers:
        findings = _with_witnesses(graph, [(each, speakers[each.identity, each.severity]) for each in findings])
    return Judgement(findings, Coverage())


def merge(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each fault, in source order. The first error speaks for the others, or else the first warning."""
    faults: dict[object, list[Finding]] = {}
    for finding in findings:
        faults.setdefault(finding.identity, []).append(finding)
    merged = [
        replace(
            min(same, key=lambda finding: finding.severity is not Severity.ERROR),
            ranks=tuple(sorted({rank for finding in same for rank in finding.ranks})),
        )
        for same in faults.values()
    ]
    return sorted(merged, key=lambda each: (each.location, each.rule, each.counterpart or each.location))


@cache
def registered_checks() -> dict[str, list[Check]]:
    """The checks of every module in this package, by rule."""
    for module in pkgutil.walk_packages(rmacheck.checks.__path__, "rmacheck.checks."):
        importlib.import_module(module.name)
    return CHECKS


def _finding(page: Page, fault: Fault) -> Finding:
    site, counterpart = fault.at.site, fault.counterpart
    ranks = {fault.at.rank, (counterpart or fault.at).rank, *fault.other_ranks}
    return Finding(
        rule=page.rule,
        severity=Severity.WARNING if fault.is_warning else page.severity,
        message=fault.message,
        location=site.location,
        ranks=tuple(sorted(ranks)),
        related=tuple(Note(note.location, note.message) for note in fault.related),  # without their events
        help=fault.help,
        fompi_code=page.fompi_code,
        label=fault.label,
        counterpart=counterpart.site.location if counterpart else None,
        spans_ranks=fault.spans_ranks or len(ranks) > 1,
    ).through([Route(site.callers, counterpart.site.callers if counterpart else ())])


def _with_witnesses(graph: EventGraph, faults: list[tuple[Finding, Fault]]) -> list[Finding]:
    from rmacheck.graph.selection import around_fault
    from rmacheck.graph.witness import Cutter

    cutter = Cutter(graph)
    findings = []
    for finding, fault in faults:
        marks: dict[Event, tuple[Role, str]] = {fault.at: ("fault", fault.label)}
        notes = [note for note in fault.related if isinstance(note, EventNote)]
        if fault.counterpart:
            remark = next((note.message for note in notes if note.event is fault.counterpart), "")
            marks.setdefault(fault.counterpart, ("counterpart", remark))
        for note in notes:
            marks.setdefault(note.event, ("related", note.message))
        selection = around_fault(cutter, marks, fault.other_ranks, _RACE_SIDES.get(finding.rule, ""))
        findings.append(replace(finding, witness=cutter.cut(selection)))
    return findings
