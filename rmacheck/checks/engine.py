"""Runs the checks over one run."""

from __future__ import annotations

import importlib
import pkgutil
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import rmacheck.checks
from rmacheck.catalogue.pages import Page, pages
from rmacheck.checks.blame import Blame, united
from rmacheck.checks.needs import need_of
from rmacheck.checks.registry import CHECKS, EventNote, Fault, Registered
from rmacheck.checks.undecided.account import account_for
from rmacheck.graph.event_graph import EventGraph
from rmacheck.model.coverage import Coverage
from rmacheck.model.events import Event, SymmetricCall, WindowCreate
from rmacheck.model.findings import Finding, Note, Route, Severity
from rmacheck.model.location import LIBRARY, Spelling
from rmacheck.model.run import Need, Run, Stream
from rmacheck.model.witness import RaceSide, Role

_RACE_SIDES: dict[str, RaceSide] = {"origin-race": "origin", "window-race": "target"}
_RULES_OF_REJECTION = frozenset(
    {"invalid-argument", "invalid-window", "window-size", "datatype-not-supported", "op-not-supported"}
)


@dataclass(frozen=True, slots=True)
class Judgement:
    findings: list[Finding]  # one for each route to each fault; `merge` makes one of those of one mistake
    coverage: Coverage


class Evidence(NamedTuple):
    graph: EventGraph
    fault: Fault


def faults_of(
    graph: EventGraph, rules: frozenset[str], progress: Callable[[int, int], None] | None = None
) -> list[tuple[str, Fault]]:
    """Each with its rule."""
    checks = _checks_for(rules, graph.timeline.kinds)
    faults: list[tuple[str, Fault]] = []
    for done, (name, find, _) in enumerate(checks):
        if progress:
            progress(done, len(checks))
        faults += ((name, fault) for fault in find(graph))
    return faults


def judge(
    run: Run, rules: Collection[str], witnesses: bool = False, progress: Callable[[int, int], None] | None = None
) -> Judgement:
    """Apply the named rules to a run. With `witnesses`, each finding gets what its picture needs."""
    graph, rules = EventGraph(run), frozenset(rules)
    faults = faults_of(graph, rules, progress)
    findings = _findings(graph, faults, witnesses) if faults else []
    if any(stream.rejected for stream in run.streams):
        findings += _of_rejected_calls(graph, rules & _RULES_OF_REJECTION, witnesses)
    first_uses = {rule for rule in rules if need_of([rule]) is Need.FIRST_USES} if run.beginning else ()
    if (
        run.beginning
        and first_uses
        and graph.locks.may_exclude
        and not any(each.unseen_accesses for each in run.streams)
    ):
        findings += judge(run.beginning(), first_uses, witnesses).findings
    return Judgement(findings, account_for(graph, rules))


def _of_rejected_calls(whole: EventGraph, rules: frozenset[str], witnesses: bool) -> list[Finding]:
    """They are judged in a run that holds only them and the creations of their windows."""
    streams = [
        Stream(stream.rank, [*(each for each in stream.events if isinstance(each, WindowCreate)), *stream.rejected])
        for stream in whole.run.streams
    ]
    graph = EventGraph(replace(whole.run, streams=streams))
    return _findings(
        graph, [pair for pair in faults_of(graph, rules) if pair[1].at not in whole.timeline.tick], witnesses
    )


def _findings(graph: EventGraph, faults: list[tuple[str, Fault]], witnesses: bool) -> list[Finding]:
    blame = Blame(graph, faults)
    by_route: dict[Hashable, list[tuple[Finding, Fault]]] = defaultdict(list)
    for name, fault in faults:
        finding = _finding(pages()[name], graph, fault, *blame.route(name, fault))
        by_route[name, finding.stacks].append((finding, fault))
    speakers = [
        (united([finding for finding, _ in same]), min(same, key=lambda pair: pair[1].is_warning)[1])
        for same in by_route.values()
    ]
    return _with_witnesses(graph, speakers) if witnesses else [finding for finding, _ in speakers]


@cache
def _checks_for(rules: frozenset[str], kinds: frozenset[type[Event]]) -> list[Registered]:
    checks = (check for check in registered_checks() if check.rule in rules)
    return [check for check in checks if any(issubclass(kind, check.needs) for kind in kinds)]


@cache
def registered_checks() -> list[Registered]:
    """The checks of every module in this package."""
    for module in pkgutil.walk_packages(rmacheck.checks.__path__, "rmacheck.checks."):
        importlib.import_module(module.name)
    return CHECKS


def spelling_of(graph: EventGraph, fault: Fault) -> Spelling:
    """That of its calls. Loads and stores alone are at fault on symmetric memory, if the run has no windows."""
    others = () if graph.events(WindowCreate) else graph.events(SymmetricCall)[:1]
    calls = (each for each in (fault.counterpart, fault.at, *others) if each and each.site.call)
    return next(calls, fault.at).site.spelling


def _finding(page: Page, graph: EventGraph, fault: Fault, route: Route, depth: int) -> Finding:
    counterpart, library, job = fault.counterpart, fault.at.site.text(LIBRARY), graph.run.command
    phrase = spelling_of(graph, fault).phrase
    ranks = {fault.at.rank, (counterpart or fault.at).rank, *fault.other_ranks}
    return Finding(
        rule=page.rule,
        severity=Severity.WARNING if fault.is_warning else page.severity,
        message=phrase(fault.message) + f" (inside {library})" * bool(library) + f" (in the job `{job}`)" * bool(job),
        location=fault.at.site.location,
        ranks=tuple(sorted(ranks)),
        related=tuple(
            Note(note.location, phrase(note.message), note.callers) for note in fault.related
        ),  # without their events
        help=phrase(fault.help + fault.alternative),
        fompi_code=page.fompi_code,
        label=phrase(fault.label),
        counterpart=counterpart.site.location if counterpart else None,
        spans_ranks=fault.spans_ranks or len(ranks) > 1,
        routes=(route,),
        is_as_written=fault.is_local and not fault.related,
        depth=depth,
        detail=fault.detail,
        evidence=Evidence(graph, fault),
    )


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
