"""Checks a trace."""

from __future__ import annotations

import gc
from pathlib import Path

from rmacheck.checks.blame import merge
from rmacheck.checks.engine import judge
from rmacheck.jobs.review import Review
from rmacheck.model.coverage import TRACE_BLIND_SPOTS, Coverage
from rmacheck.model.findings import Report
from rmacheck.project.folders import work_tree_folders
from rmacheck.suppress.scope import Scope
from rmacheck.trace.folder import read_manifest
from rmacheck.trace.reader.trace import Trace
from rmacheck.trace.reduction.crew import Crew
from rmacheck.trace.reduction.excerpts import RULES_THAT_NEED_ALL, Reduction


def report_on_folder(folder: Path, review: Review, crew: Crew) -> Report:
    review.check_output(review.guard)
    return report_on(Trace(folder, read_manifest(folder)), review, crew)


def report_on(trace: Trace, review: Review, crew: Crew) -> Report:
    project = review.guard.project or next(reversed(work_tree_folders(Path.cwd())), Path.cwd())
    return review.settle(_check(trace, review, crew), Scope(review.rules, project, is_trace=True))


def _check(trace: Trace, review: Review, crew: Crew) -> Report:
    judgements, sizes, was_collecting = [], set(), gc.isenabled()
    gc.disable()  # it would walk millions of live events again and again
    try:
        for run in trace.runs(None if review.rules & RULES_THAT_NEED_ALL else Reduction(), crew):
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
    return Report(
        merge(finding for judgement in judgements for finding in judgement.findings),
        calls_seen=len(trace.rma_sites),
        calls_analysed=len(trace.rma_sites),
        calls_decided=len(trace.rma_sites - {item.location for item in undecided}),
        undecided=undecided,
        world_sizes=sorted(sizes),
        blind_spots=TRACE_BLIND_SPOTS,
        skipped=trace.skipped,
        notices=trace.notices,
        is_whole=trace.is_whole,
        changed_paths=trace.changed_paths,
    )
