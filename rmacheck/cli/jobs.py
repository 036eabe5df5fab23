"""The `--jobs` option."""

from __future__ import annotations

import os

from rmacheck.cli.parser import Parser, checked


def add_jobs_option(parser: Parser, purpose: str) -> None:
    described = f"{purpose}; default: one for each core"
    parser.add_argument("--jobs", metavar="N", type=checked(_job_count), default=core_count(), help=described)


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _job_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError("must be a whole number, 1 or more")
    return int(text)
