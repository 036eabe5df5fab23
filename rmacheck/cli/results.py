"""What `scan` and `report` find for a command line, without their output."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from rmacheck.cli.jobs import add_jobs_option
from rmacheck.cli.parser import Parser
from rmacheck.cli.reporting import Reporting, add_reporting_options
from rmacheck.cli.scan import plan_scan
from rmacheck.model.findings import Report


def scan_result(arguments: Sequence[str]) -> Report:
    scan = plan_scan(arguments)
    return scan.reporting.settle(scan.run(), scan.plan.found.files)


def trace_result(folder: Path, arguments: Sequence[str]) -> Report:
    from rmacheck.cli.crews import local_crew
    from rmacheck.cli.trace_report import check
    from rmacheck.trace.folder import read_manifest
    from rmacheck.trace.reader.trace import Trace

    parser = Parser("rmacheck report", "")
    add_jobs_option(parser, "")
    add_reporting_options(parser)
    options = parser.parse_args(arguments)
    reporting = Reporting.from_options(options)
    trace = Trace(folder, read_manifest(folder))
    with local_crew(options.jobs) as crew:
        return reporting.settle(check(trace, reporting, crew))


def as_arguments(options: dict[str, Sequence[object] | int | None]) -> list[str]:
    """Each option once for each of its values; True stands for a switch."""
    arguments = []
    for option, given in options.items():
        if isinstance(given, bool):
            arguments += [option] if given else []
        elif given is not None:
            values = [given] if isinstance(given, str) or not isinstance(given, Sequence) else given
            arguments += [f"{option}={value}" for value in values]
    return arguments
