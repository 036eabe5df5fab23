"""The `scan` command."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections.abc import Sequence

from rmacheck.cli.flags import add_compiler_flags
from rmacheck.cli.interrupts import ended_by_ctrl_c
from rmacheck.cli.jobs import add_jobs_option
from rmacheck.cli.parser import Parser, checked
from rmacheck.cli.progress import Progress
from rmacheck.cli.reporting import FOR_PEOPLE, add_reporting_options, choices_in, deliver
from rmacheck.cli.status import Status
from rmacheck.cli.terminal import write
from rmacheck.jobs.fix import Proposal, fix, propose_repairs, scan_with_hint
from rmacheck.jobs.scan import ScanRequest, prepare_scan
from rmacheck.project.settings import ranks_in
from rmacheck.report.text import printable


@ended_by_ctrl_c()
def main(arguments: Sequence[str]) -> int:
    options = _parsed(arguments)
    request = ScanRequest(
        options.paths or ["."],
        options.ranks,
        options.include_dirs,
        options.defines,
        options.jobs,
        not options.no_cache,
        options.hook,
    )
    scan = prepare_scan(request, choices_in(options))
    if options.hook and scan.is_empty and options.output_format in FOR_PEOPLE and not options.output_file:
        return Status.CLEAN
    progress = Progress(sys.stderr, "scanning", "files")
    if options.diff:
        with progress:
            proposal = propose_repairs(scan, progress)
        return _show(proposal)
    with progress:
        report, is_done = fix(scan, progress) if options.fix else (scan_with_hint(scan, progress), True)
    status = deliver(report, scan.review, options, sys.stdout)
    return status if is_done else Status.FAILURE


def _show(proposal: Proposal) -> Status:
    from rmacheck.cli.patches import show_patch

    show_patch(proposal.repairs, sys.stdout)
    write(sys.stderr, "".join(f"{printable(notice)}\n" for notice in proposal.notices))
    return Status.FINDINGS if proposal.repairs else Status.CLEAN if proposal.is_whole else Status.FAILURE


def _parsed(arguments: Sequence[str]) -> Namespace:
    end = [*arguments, "--"].index("--")  # `parse_intermixed_args` loses a `--` that no path precedes
    options = _parser().parse_intermixed_args(arguments[:end])
    options.paths += arguments[end + 1 :]
    return options


def _parser() -> Parser:
    parser = Parser(
        "rmacheck scan",
        "Check C, C++, Fortran and Python sources. Nothing is built or run.",
        usage="rmacheck scan [OPTIONS] [PATH...]",
    )
    parser.add_argument("paths", metavar="PATH", nargs="*", help="a file or folder; default: the working folder")
    parser.add_argument(
        "--ranks",
        metavar="N",
        type=checked(ranks_in),
        help="analyse for this world size; default: what the program demands, else several small ones",
    )
    add_compiler_flags(parser)
    add_jobs_option(parser, "analyse this many files at once")
    parser.add_argument("--no-cache", action="store_true", help="read and write no cache")
    parser.add_argument(
        "--hook", action="store_true", help="pass over paths that no scan depends on, and count no hidden findings"
    )
    add_reporting_options(parser)
    group = parser.add_argument_group("repairs").add_mutually_exclusive_group()
    group.add_argument("--fix", action="store_true", help="make the repairs that are certain, and report what is left")
    group.add_argument("--diff", action="store_true", help="print those repairs as a patch, and change nothing")
    return parser
