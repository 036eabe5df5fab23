"""What `scan`, `trace` and `report` share: from their common options to a delivered report."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TextIO

from rmacheck.catalogue.selection import default_rules, rules_named
from rmacheck.cli.status import Status
from rmacheck.cli.terminal import palette_for, write
from rmacheck.frontends.sources import UnreadableError, read_source
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Report, Severity
from rmacheck.report.formats import FORMATS, render
from rmacheck.report.medium import Medium
from rmacheck.report.summary import summarize
from rmacheck.report.text import Palette


def add_reporting_options(parser: ArgumentParser) -> None:
    rules = parser.add_argument_group(
        "rules", "A RULE is a name from `rmacheck rules`, a foMPI constant or its number."
    )
    for option, purpose in (("--select", "run only these rules"), ("--ignore", "leave these rules out")):
        rules.add_argument(option, metavar="RULE,...", type=_comma_separated, action="extend", help=purpose)
    rules.add_argument("--strict", action="store_true", help="add the rules for code that is merely not portable")
    output = parser.add_argument_group("output")
    output.add_argument("--output-format", choices=FORMATS, default="full", help="default: full")
    output.add_argument("--output-file", metavar="FILE", type=Path, help="write the report here")
    output.add_argument(
        "--fail-on",
        choices=[severity.value for severity in Severity],
        help="the mildest finding that gives exit status 1; default: error",
    )


def _comma_separated(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


@dataclass(frozen=True, slots=True)
class Reporting:
    rules: frozenset[str]
    output_format: str
    output_file: Path | None
    fail_on: Severity

    @classmethod
    def from_options(cls, options: Namespace) -> Reporting:
        """Call this before the work begins, so that a mistyped option does not cost a long run."""
        rules = rules_named(options.select) if options.select else default_rules(strict=options.strict)
        rules -= rules_named(options.ignore or ())
        if options.output_file:
            _check_destination(options.output_file)
        return cls(rules, options.output_format, options.output_file, Severity(options.fail_on or "error"))

    def deliver(self, report: Report, stream: TextIO) -> Status:
        """Write the report to the output file, or else to `stream`."""
        source_lines = cache(_source_lines)
        if self.output_file:
            _save(self.output_file, render(self.output_format, report, Medium(source_lines, Palette())))
            write(sys.stderr, summarize(report, palette_for(sys.stderr)))
        else:
            write(stream, render(self.output_format, report, Medium(source_lines, palette_for(stream))))
        fails = any(finding.severity in (Severity.ERROR, self.fail_on) for finding in report.findings)
        return Status.FINDINGS if fails else Status.CLEAN


def _check_destination(path: Path) -> None:
    if os.path.isdir(path):
        raise RmacheckError(f"cannot write the report to {path}: it is a folder; name a file")
    if not os.path.isdir(path.parent):
        raise RmacheckError(f"cannot write the report to {path}: create the folder {path.parent} first")


def _save(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8", errors="backslashreplace")
    except OSError as error:
        raise RmacheckError(f"cannot write the report to {path}: {error.strerror}") from error


def _source_lines(path: str) -> Sequence[str]:
    try:
        # Not `splitlines`, which also breaks at form feeds, where compilers do not.
        return read_source(path).removesuffix("\n").split("\n") if os.path.isfile(path) else ()
    except UnreadableError:
        return ()
