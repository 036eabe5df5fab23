"""What `scan`, `trace` and `report` share: their common options, and the printing of a report."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TextIO

from rmacheck.catalogue.selection import split_selectors
from rmacheck.cli.status import Status, status_of
from rmacheck.cli.terminal import palette_for, write
from rmacheck.jobs.review import Choices, Review
from rmacheck.model.findings import Report
from rmacheck.project.quoting import functions_for, lines_for
from rmacheck.project.saving import save_output
from rmacheck.project.settings import FailOn
from rmacheck.report.formats import FORMATS, WITHOUT_COVERAGE, render
from rmacheck.report.medium import Medium
from rmacheck.report.statistics import statistics
from rmacheck.report.summary import summarize
from rmacheck.report.text import Palette
from rmacheck.report.unchecked import is_all_checked

FOR_PEOPLE = ("full", "concise")


def add_reporting_options(parser: ArgumentParser) -> None:
    rules = parser.add_argument_group(
        "rules", "A RULE is a name from `rmacheck rules`, a foMPI constant or its number."
    )
    for option, purpose in (("--select", "run only these rules"), ("--ignore", "leave these rules out")):
        rules.add_argument(option, metavar="RULE,...", type=split_selectors, action="extend", help=purpose)
    rules.add_argument("--strict", action="store_true", help="add the rules for code that is merely not portable")
    output = parser.add_argument_group("output")
    output.add_argument("--output-format", choices=FORMATS, default="full", help="default: full")
    output.add_argument("--output-file", metavar="FILE", type=Path, help="write the report here")
    output.add_argument(
        "--fail-on",
        choices=[level.value for level in FailOn],
        help="the mildest outcome that gives exit status 1; default: error",
    )
    output.add_argument("--statistics", action="store_true", help="count the findings of each rule")
    output.add_argument("--verbose", action="store_true", help="list every unchecked place, and the world sizes")
    known = parser.add_argument_group("baseline")
    choice = known.add_mutually_exclusive_group()
    choice.add_argument("--baseline", metavar="FILE", type=Path, help="hide the findings that this file lists")
    choice.add_argument("--no-baseline", action="store_true", help="use none, whatever the settings say")
    known.add_argument("--update-baseline", action="store_true", help="record this run's findings in the baseline")


def choices_in(options: Namespace) -> Choices:
    return Choices(
        select=options.select or (),
        ignore=options.ignore or (),
        strict=options.strict,
        fail_on=options.fail_on and FailOn(options.fail_on),
        baseline=options.baseline,
        no_baseline=options.no_baseline,
        updates_baseline=options.update_baseline,
        witnesses=options.output_format == "html",
        output_file=options.output_file,
    )


def deliver(report: Report, review: Review, options: Namespace, stream: TextIO) -> Status:
    """Write the report to the output file, or else to `stream`."""
    if options.output_file:
        save_output(options.output_file, "report", _rendered(report, options, Palette()))
    else:
        write(stream, _rendered(report, options, palette_for(stream)))
    lacks_statistics = options.statistics and options.output_format not in FOR_PEOPLE
    lacks_summary = options.output_format in WITHOUT_COVERAGE and stream is not sys.stderr
    if options.output_file or lacks_summary or lacks_statistics:
        write(sys.stderr, _summary(report, options, palette_for(sys.stderr)))
    elif options.output_format in WITHOUT_COVERAGE and not is_all_checked(report):  # standard error holds the report
        write(sys.stdout, _summary(report, options, palette_for(sys.stdout)))
    return status_of(report, review.fail_on)


def _rendered(report: Report, options: Namespace, palette: Palette) -> str:
    if options.statistics and options.output_format in FOR_PEOPLE:
        return _summary(report, options, palette)
    lines = lines_for(report)
    return render(options.output_format, report, Medium(lines, palette, options.verbose, functions_for(lines)))


def _summary(report: Report, options: Namespace, palette: Palette) -> str:
    return (statistics(report, palette) if options.statistics else "") + summarize(report, palette, options.verbose)
