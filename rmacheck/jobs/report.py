"""Checks a trace."""

from __future__ import annotations

import gc
import math
import os
from dataclasses import replace
from pathlib import Path

from rmacheck.advice.trials import advised
from rmacheck.catalogue.pages import pages
from rmacheck.checks.blame import merge
from rmacheck.checks.engine import judge
from rmacheck.checks.needs import need_of
from rmacheck.jobs.review import Review
from rmacheck.model.coverage import TRACE_BLIND_SPOTS, Coverage
from rmacheck.model.findings import Report, Severity
from rmacheck.project.folders import work_tree_folders
from rmacheck.suppress.scope import Scope
from rmacheck.trace.folder import read_manifest
from rmacheck.trace.reader.notices import LEGAL_SO_FAR
from rmacheck.trace.reader.trace import Trace
from rmacheck.trace.reduction.crew import Crew
from rmacheck.trace.reduction.excerpts import Reduction

_EVENTS_FOR_REPAIRS = 200_000


def report_on_folder(folder: Path, review: Review, crew: Crew, memory: int | None = None) -> Report:
    review.check_output(review.guard)
    return report_on(Trace(folder, read_manifest(folder)), review, crew, memory)


def report_on(trace: Trace, review: Review, crew: Crew, memory: int | None = None) -> Report:
    """`memory` is the most that the rules may take, in bytes."""
    project = review.guard.project or next(reversed(work_tree_folders(Path.cwd())), Path.cwd())
    return review.settle(_check(trace, review, crew, memory), Scope(review.rules, project, is_trace=True))


def _half_of_memory() -> float:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2 if hasattr(os, "sysconf") else math.inf


def _check(trace: Trace, review: Review, crew: Crew, memory: int | None) -> Report:
    judgements, sizes, was_collecting = [], set(), gc.isenabled()
    gc.disable()  # it would walk millions of live events again and again
    try:
        for run in trace.runs(Reduction(need_of(review.rules)), crew, memory or _half_of_memory()):
            sizes.add(len(run.streams))
            with crew.meter("judging", "rules") as progress:
                judgements.append(judge(run, review.rules, review.choices.witnesses, progress))
    finally:
        if was_collecting:
            gc.enable()
    coverage = Coverage()
    for judgement in judgements:
        coverage.add(judgement.coverage)
    undecided = coverage.undecided()
    findings = advised(merge(finding for each in judgements for finding in each.findings), _EVENTS_FOR_REPAIRS)
    findings = [replace(finding, edits=()) for finding in findings]  # only a scan can confirm them
    is_legal = not findings and review.rules >= {
        page.rule for page in pages().values() if page.severity is Severity.ERROR
    }
    return Report(
        findings,
        calls_seen=len(trace.rma_sites),
        calls_analysed=len(trace.rma_sites),
        calls_decided=len(trace.rma_sites - {item.location for item in undecided}),
        undecided=undecided,
        world_sizes=sorted(sizes),
        blind_spots=TRACE_BLIND_SPOTS,
        skipped=trace.skipped,
        notices=[*trace.notices, *[LEGAL_SO_FAR] * (trace.has_broken_off and is_legal)],
        is_whole=trace.is_whole,
        binaries=trace.binaries,
        changed_paths=trace.changed_paths,
    )
