"""The `--jobs` option."""

from __future__ import annotations

import os

from rmacheck.cli.parser import Parser, checked, positive_number


def add_jobs_option(parser: Parser, purpose: str) -> None:
    described = f"{purpose}; default: one for each core"
    parser.add_argument("--jobs", metavar="N", type=checked(positive_number), default=core_count(), help=described)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
