"""The `report` command."""

from __future__ import annotations

import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from rmacheck.checks.engine import judge, merge
from rmacheck.cli.crews import local_crew, mpi_crew
from rmacheck.cli.jobs import add_jobs_option, core_count
from rmacheck.cli.parser import Parser
from rmacheck.cli.reporting import Reporting, add_reporting_options
from rmacheck.cli.status import Status
from rmacheck.model.coverage import Coverage
from rmacheck.model.findings import Report
from rmacheck.trace.folder import read_manifest
from rmacheck.trace.reader.trace import Trace
from rmacheck.trace.reduction.crew import Crew
from rmacheck.trace.reduction.excerpts import RULES_THAT_NEED_ALL, Reduction


def main(arguments: Sequence[str]) -> int:
    parser = Parser("rmacheck report", "Check a stored trace. It needs neither MPI nor the traced program.")
    parser.add_argument("folder", metavar="DIR", type=Path, help="a folder that `rmacheck trace --trace-dir` wrote")
    add_jobs_option(parser, "work on a large trace with this many processes")
    parser.add_argument(
        "--mpi", action="store_true", help="under mpiexec: share that work among the ranks instead, through mpi4py"
    )
    add_reporting_options(parser)
    options = parser.parse_args(arguments)
    with mpi_crew() if options.mpi else local_crew(options.jobs) as crew:
        if crew is None:
            return Status.CLEAN
        reporting = Reporting.from_options(options)
        trace = Trace(options.folder, read_manifest(options.folder))
        report = check(trace, reporting, crew)
    return reporting.deliver(report, sys.stdout)


def report_on(trace: Trace, reporting: Reporting, stream: TextIO) -> Status:
    with local_crew(core_count()) as crew:
        report = check(trace, reporting, crew)
    return reporting.deliver(report, stream)


def check(trace: Trace, reporting: Reporting, crew: Crew) -> Report:
    judgements, sizes, was_collecting = [], set(), gc.isenabled()
    gc.disable()  # it would walk millions of live events again and again
    try:
        for run in trace.runs(None if reporting.rules & RULES_THAT_NEED_ALL else Reduction(), crew):
            sizes.add(len(run.streams))
            with crew.meter("judging", "rules") as progress:
                judgements.append(judge(run, reporting.rules, reporting.needs_witnesses, progress))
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
        skipped=trace.skipped,
        notices=trace.notices,
        is_whole=trace.is_whole,
        changed_paths=trace.changed_paths,
    )
