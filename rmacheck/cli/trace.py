"""The `trace` command."""

from __future__ import annotations

import argparse
import math
import re
import sys
from collections.abc import Sequence
from functools import partial

from rmacheck.cli.parser import Parser, checked, command_in
from rmacheck.cli.progress import Progress
from rmacheck.cli.reporting import add_reporting_options, choices_in, deliver
from rmacheck.cli.sizes import add_memory_option, size
from rmacheck.cli.status import Status, has_failing_finding
from rmacheck.cli.terminal import write
from rmacheck.jobs.review import Review
from rmacheck.jobs.trace import KEPT_BY_DEFAULT, TraceRequest, trace_command
from rmacheck.report.text import printable
from rmacheck.trace.folder import Manifest
from rmacheck.trace.launcher import RecordOptions

TIMED_OUT = 124  # as timeout(1) exits


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    command = command_in(options.command)
    if not command:
        parser.error("name the command to trace, such as `mpiexec -n 4 ./app`")
    review = Review.open(choices_in(options))
    recording = RecordOptions(
        options.timeout, options.max_trace_size, options.mpicc, options.python_accesses, options.record
    )
    request = TraceRequest(command, recording, options.trace_dir, not options.no_report, options.max_memory)
    folder, manifest, report = trace_command(request, review, partial(Progress, sys.stderr))
    if report is None:
        write(sys.stderr, f"rmacheck: the trace is in {printable(str(folder))}; check it with `rmacheck report`\n")
        return _job_status(manifest)
    status = deliver(report, review, options, sys.stderr)
    return status if has_failing_finding(report, review.fail_on) else _job_status(manifest) or status


def _parser() -> Parser:
    parser = Parser(
        "rmacheck trace",
        "Run an MPI job under the tracer, then check what it did. The program needs no change and no rebuild.",
        usage="rmacheck trace [OPTIONS] mpiexec -n 4 ./app",
        epilog="Exit status: 1 errors found, 2 rmacheck could not do its job, 124 timeout, else the job's own.",
    )
    parser.add_argument("command", nargs=argparse.REMAINDER, help="the launcher and all that follows it")
    recording = parser.add_argument_group("recording")
    recording.add_argument("--trace-dir", metavar="DIR", help="keep the trace here; every node must reach it")
    recording.add_argument(
        "--timeout", metavar="SECONDS", type=checked(_seconds), help="stop the job then, and say who waits for whom"
    )
    recording.add_argument("--no-report", action="store_true", help=f"record only, by default to ./{KEPT_BY_DEFAULT}")
    recording.add_argument(
        "--max-trace-size", metavar="SIZE", type=checked(size), default="256M", help="for each rank; default: 256M"
    )
    recording.add_argument(
        "--record", metavar="FROM:TO", type=checked(_period), help="record only between these seconds after MPI_Init"
    )
    recording.add_argument(
        "--mpicc", metavar="COMMAND", help="the C compiler of the program's MPI; default: the launcher's"
    )
    recording.add_argument(
        "--no-python-accesses",
        dest="python_accesses",
        action="store_false",
        help="leave Python modules as they are, and record none of their loads and stores",
    )
    add_memory_option(parser)
    add_reporting_options(parser)
    return parser


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 0 < float(text) < math.inf:
        raise ValueError(f"`{text}` is not a positive number of seconds")
    return float(text)


def _period(text: str) -> tuple[float, float | None]:
    start, colon, end = text.partition(":")
    first, last = _seconds(start) if start.strip("0.") else 0, _seconds(end) if end else None
    if not colon or (last is not None and last <= first):
        raise ValueError(f"`{text}` is not a range of seconds, such as 60:120, 600: or :30")
    return first, last


def _job_status(manifest: Manifest) -> int:
    """Launchers exit with all kinds of statuses after a signal, even 0."""
    if manifest.timeout:
        return TIMED_OUT
    return manifest.status or (Status.INTERRUPTED if manifest.interrupted else Status.CLEAN)
