"""The `--jobs` option."""

from __future__ import annotations

from rmacheck.cli.parser import Parser, checked, positive_number


def add_jobs_option(parser: Parser, purpose: str) -> None:
    described = f"{purpose}; default: one for each core"
    parser.add_argument("--jobs", metavar="N", type=checked(positive_number), help=described)
