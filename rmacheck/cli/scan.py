"""The `scan` command."""

from __future__ import annotations

import os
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
from rmacheck.frontends.sources import MAX_FILE_BYTES, unsaved
from rmacheck.jobs.fix import Proposal, fix, propose_repairs, scan_with_hint
from rmacheck.jobs.scan import ScanRequest, prepare_scan
from rmacheck.model.errors import RmacheckError
from rmacheck.project.settings import ranks_in
from rmacheck.report.text import printable


@ended_by_ctrl_c()
def main(arguments: Sequence[str]) -> int:
    options = _parsed(arguments)
    with unsaved(_standard_input(options)):
        return _scan(options)


def _standard_input(options: Namespace) -> dict[str, bytes]:
    """Its text, by the path that it stands for, which takes the place of `-` among the paths."""
    if options.stdin_filename is None:
        if "-" in options.paths and not os.path.exists("-"):
            raise RmacheckError("`-` needs --stdin-filename PATH, which tells the text's language and project")
        return {}
    if options.paths not in ([], ["-"]) or options.fix:
        raise RmacheckError("--stdin-filename takes no path but `-`, and --diff in place of --fix")
    if sys.stdin is None or os.path.isdir(options.stdin_filename):
        raise RmacheckError("--stdin-filename must name a file, whose text comes on standard input")
    options.paths = [options.stdin_filename]
    return {os.path.abspath(options.stdin_filename): sys.stdin.buffer.read(MAX_FILE_BYTES + 1)}


def _scan(options: Namespace) -> int:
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
            proposal = propose_repairs(scan, progress, options.unsafe_fixes)
        return _show(proposal)
    with progress:
        report, is_done = (
            fix(scan, progress, options.unsafe_fixes) if options.fix else (scan_with_hint(scan, progress), True)
        )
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
    if options.unsafe_fixes and not (options.fix or options.diff):
        raise RmacheckError("--unsafe-fixes needs --fix or --diff")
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
    parser.add_argument("--stdin-filename", metavar="PATH", help="check standard input as if it were this file")
    parser.add_argument("--no-cache", action="store_true", help="read and write no cache")
    parser.add_argument(
        "--hook", action="store_true", help="pass over paths that no scan depends on, and count no hidden findings"
    )
    add_reporting_options(parser)
    repairs = parser.add_argument_group("repairs")
    group = repairs.add_mutually_exclusive_group()
    group.add_argument("--fix", action="store_true", help="make the repairs that are certain, and report what is left")
    group.add_argument("--diff", action="store_true", help="print those repairs as a patch, and change nothing")
    repairs.add_argument(
        "--unsafe-fixes", action="store_true", help="with either: also follow the help, where a new scan confirms it"
    )
    return parser
