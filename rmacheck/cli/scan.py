"""The `scan` command."""

from __future__ import annotations

import os
import re
import sys
from argparse import ArgumentTypeError
from collections.abc import Sequence

from rmacheck.cli.parser import Parser
from rmacheck.cli.reporting import Reporting, add_reporting_options


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    reporting = Reporting.from_options(options)

    from rmacheck.cli.discovery import discover
    from rmacheck.scan.driver import ScanOptions, scan

    found = discover(options.paths or ["."])
    report = scan(
        found.files,
        ScanOptions(
            rules=reporting.rules,
            ranks=options.ranks,
            include_dirs=tuple(map(os.path.abspath, options.include_dirs)),
            defines=dict(options.defines),
        ),
    )
    return reporting.deliver(report, sys.stdout)


def _parser() -> Parser:
    parser = Parser(
        "rmacheck scan",
        "Check C, C++, Fortran and Python sources. Nothing is built or run.",
        usage="rmacheck scan [OPTIONS] [PATH...]",
    )
    parser.add_argument("paths", metavar="PATH", nargs="*", help="a file or folder; default: the working folder")
    parser.add_argument("--ranks", metavar="N", type=int, help="analyse for this world size")
    parser.add_argument("-I", dest="include_dirs", metavar="DIR", action="append", default=[])
    parser.add_argument("-D", dest="defines", metavar="NAME[=VALUE]", type=_define, action="append", default=[])
    parser.add_argument("--no-cache", action="store_true", help="accepted for scripts; scans keep no cache")
    add_reporting_options(parser)
    return parser


def _define(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not re.fullmatch(r"[A-Za-z_]\w*(\(.*\))?", name):
        raise ArgumentTypeError(f"`{name}` is not a macro name")
    return name, value if equals else "1"
