"""The `scan` command."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.cli.fixing import Fixing, add_fixing_options
from rmacheck.cli.interrupts import ended_by_ctrl_c
from rmacheck.cli.jobs import add_jobs_option
from rmacheck.cli.parser import Parser, checked
from rmacheck.cli.progress import Progress
from rmacheck.cli.reporting import Reporting, add_reporting_options
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Report
from rmacheck.project.flags import CompilerFlags
from rmacheck.project.folders import common_folder, work_tree_folders
from rmacheck.project.settings import Settings, definition, find_settings, world_size
from rmacheck.scan.options import ScanOptions

if TYPE_CHECKING:
    from rmacheck.jobs.scan_plan import ScanPlan


class Scan(NamedTuple):
    """What a command line asks to scan. `rmacheck graph` and the Python API start from one too."""

    plan: ScanPlan
    reporting: Reporting

    def run(self) -> Report:
        with Progress(sys.stderr, "scanning", "files") as progress:
            return self.plan.run(progress)


@ended_by_ctrl_c()
def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    add_fixing_options(parser)
    options = _parsed(parser, arguments)
    scan = _plan(options)
    return Fixing(scan.plan, scan.reporting).deliver(scan.run, options)


def plan_scan(arguments: Sequence[str]) -> Scan:
    return _plan(_parsed(_parser(), arguments))


def _parsed(parser: Parser, arguments: Sequence[str]) -> Namespace:
    end = [*arguments, "--"].index("--")  # `parse_intermixed_args` loses a `--` that no path precedes
    options = parser.parse_intermixed_args(arguments[:end])
    options.paths += arguments[end + 1 :]
    return options


def _plan(options: Namespace) -> Scan:
    paths = [_existing(path) for path in options.paths or ["."]]
    folder = common_folder(paths)
    settings = find_settings(folder)
    reporting = Reporting.from_options(options, settings)

    from rmacheck.jobs import scan_plan

    given = CompilerFlags(tuple(map(os.path.abspath, options.include_dirs)), dict(options.defines))
    scan_options = ScanOptions(
        reporting.rules,
        options.ranks or settings.ranks,
        jobs=options.jobs,
        witnesses=reporting.needs_witnesses,
        cache_folder=None if options.no_cache else _cache_folder(settings, folder),
    )
    plan = scan_plan.plan_scan(paths, settings, given, scan_options)
    if options.output_file and os.path.abspath(options.output_file) in {*plan.found.files, *plan.found.context}:
        raise RmacheckError(f"the report would overwrite the source {options.output_file}; name another --output-file")
    return Scan(plan, reporting)


def _cache_folder(settings: Settings, scanned: Path) -> str:
    project = settings.folder or next(reversed(work_tree_folders(scanned)), "")
    return os.path.abspath(os.environ.get("RMACHECK_CACHE_DIR") or os.path.join(project, ".rmacheck_cache"))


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
        type=checked(lambda text: world_size(int(text) if text.isdecimal() else text)),
        help="analyse for this world size; default: what the program demands, else several small ones",
    )
    parser.add_argument(
        "-I", dest="include_dirs", metavar="DIR", action="append", default=[], help="look for included files here"
    )
    parser.add_argument(
        "-D",
        dest="defines",
        metavar="NAME[=VALUE]",
        type=checked(definition),
        action="append",
        default=[],
        help="define a preprocessor macro",
    )
    add_jobs_option(parser, "analyse this many files at once")
    parser.add_argument("--no-cache", action="store_true", help="read and write no cache")
    add_reporting_options(parser)
    return parser


def _existing(path: str) -> Path:
    try:
        os.stat(path)
        return Path(os.path.abspath(path))
    except OSError as error:
        raise RmacheckError(f"cannot scan `{path}`: {error.strerror}; name an existing file or folder") from error
