"""The `report` command."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from rmacheck.cli.jobs import add_jobs_option
from rmacheck.cli.parser import Parser
from rmacheck.cli.progress import Progress
from rmacheck.cli.reporting import add_reporting_options, choices_in, deliver
from rmacheck.cli.sizes import add_memory_option
from rmacheck.cli.status import Status
from rmacheck.jobs.crews import local_crew, mpi_crew
from rmacheck.jobs.report import report_on_folder
from rmacheck.jobs.review import Review


def main(arguments: Sequence[str]) -> int:
    parser = Parser("rmacheck report", "Check a stored trace. It needs neither MPI nor the traced program.")
    parser.add_argument("folder", metavar="DIR", type=Path, help="a folder that `rmacheck trace --trace-dir` wrote")
    add_jobs_option(parser, "work on a large trace with this many processes")
    parser.add_argument(
        "--mpi", action="store_true", help="under mpiexec: share that work among the ranks instead, through mpi4py"
    )
    add_memory_option(parser)
    add_reporting_options(parser)
    options = parser.parse_args(arguments)
    meter = partial(Progress, sys.stderr)
    with mpi_crew(meter) if options.mpi else local_crew(options.jobs, meter) as crew:
        if crew is None:
            return Status.CLEAN
        review = Review.open(choices_in(options))
        report = report_on_folder(options.folder, review, crew, options.max_memory)
    return deliver(report, review, options, sys.stdout)
