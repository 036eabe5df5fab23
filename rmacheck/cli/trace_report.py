"""The `report` command."""

from __future__ import annotations

import gc
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from rmacheck.checks.engine import judge, merge
from rmacheck.cli.parser import Parser
from rmacheck.cli.reporting import Reporting, add_reporting_options
from rmacheck.cli.status import Status
from rmacheck.model.findings import Report
from rmacheck.trace.folder import read_manifest
from rmacheck.trace.reader.trace import Trace


def main(arguments: Sequence[str]) -> int:
    parser = Parser("rmacheck report", "Check a stored trace. It needs neither MPI nor the traced program.")
    parser.add_argument("folder", metavar="DIR", type=Path, help="a folder that `rmacheck trace --trace-dir` wrote")
    add_reporting_options(parser)
    options = parser.parse_args(arguments)
    reporting = Reporting.from_options(options)
    return report_on(Trace(options.folder, read_manifest(options.folder)), reporting, sys.stdout)


def report_on(trace: Trace, reporting: Reporting, stream: TextIO) -> Status:
    """A trace with a part missing is never clean."""
    gc.disable()  # it would walk millions of live events again and again
    status = reporting.deliver(check(trace, reporting), stream)
    return status if status or trace.is_whole else Status.FAILURE


def check(trace: Trace, reporting: Reporting) -> Report:
    judgements = [judge(run, reporting.rules, reporting.needs_witnesses) for run in trace.runs()]
    skipped = sorted({item for judgement in judgements for item in judgement.unjudged})
    analysed = trace.rma_sites - {item.location for item in skipped}
    findings = merge(finding for judgement in judgements for finding in judgement.findings)
    return Report(findings, len(trace.rma_sites), len(analysed), skipped, trace.notices)
