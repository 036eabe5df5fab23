"""What `scan`, `trace` and `report` share: from their common options to a delivered report."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

from rmacheck.catalogue.selection import default_rules, rules_named, split_selectors, strict_rules
from rmacheck.cli.output_files import check_destination, save
from rmacheck.cli.status import Status, status_of
from rmacheck.cli.terminal import palette_for, write
from rmacheck.frontends.sources import UnreadableError, read_source
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Report
from rmacheck.project.settings import FailOn, Settings, find_settings
from rmacheck.report.formats import FORMATS, WITHOUT_COVERAGE, render
from rmacheck.report.medium import Medium
from rmacheck.report.statistics import statistics
from rmacheck.report.summary import summarize
from rmacheck.report.text import Palette
from rmacheck.suppress.comments import apply_ignore_comments

if TYPE_CHECKING:
    from rmacheck.suppress.baseline import Baseline

_FOR_PEOPLE = ("full", "concise")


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


class Reporting(NamedTuple):
    rules: frozenset[str]
    output_format: str
    output_file: Path | None
    fail_on: FailOn
    baseline: Baseline | None = None
    updates_baseline: bool = False
    shows_statistics: bool = False
    is_verbose: bool = False

    @classmethod
    def from_options(cls, options: Namespace, settings: Settings | None = None) -> Reporting:
        """Call this before the work begins, so that a mistyped option does not cost a long run.

        The settings default to those of the working folder.
        """
        settings = settings or find_settings(Path.cwd())
        if options.output_file:
            check_destination(options.output_file, "report")
        fail_on = FailOn(options.fail_on) if options.fail_on else settings.fail_on
        return cls(
            _chosen_rules(options, settings),
            options.output_format,
            options.output_file,
            fail_on,
            _chosen_baseline(options, settings),
            options.update_baseline,
            options.statistics,
            options.verbose,
        )

    @property
    def needs_witnesses(self) -> bool:
        return self.output_format == "html"

    def settle(self, report: Report, scanned: Collection[str] = ()) -> Report:
        """The report as users get it, from a command or from Python. `scanned` names the files that were read whole."""
        return self._filtered(report, scanned, records=False)

    def without_ignored(self, report: Report, scanned: Collection[str]) -> Report:
        return apply_ignore_comments(report, lru_cache(_source_lines), self.rules, frozenset(scanned))

    def _filtered(self, report: Report, scanned: Collection[str], *, records: bool) -> Report:
        report = self.without_ignored(report, scanned)
        if self.baseline is None:
            return report
        from rmacheck.suppress.baseline import Coverage

        step = self.baseline.record if records else self.baseline.hide_known
        return step(report, lru_cache(_source_lines), Coverage(self.rules, scanned))

    def deliver(self, report: Report, stream: TextIO, scanned: Collection[str] = ()) -> Status:
        """Settle the report, and write it to the output file, or else to `stream`."""
        report = self._filtered(report, scanned, records=self.updates_baseline)
        if self.output_file:
            save(self.output_file, "report", self._rendered(report, Palette()))
        else:
            write(stream, self._rendered(report, palette_for(stream)))
        lacks_statistics = self.shows_statistics and self.output_format not in _FOR_PEOPLE
        lacks_summary = self.output_format in WITHOUT_COVERAGE and stream is not sys.stderr
        if self.output_file or lacks_summary or lacks_statistics:
            write(sys.stderr, self._summary(report, palette_for(sys.stderr)))
        return status_of(report, self.fail_on)

    def _rendered(self, report: Report, palette: Palette) -> str:
        if self.shows_statistics and self.output_format in _FOR_PEOPLE:
            return self._summary(report, palette)
        return render(self.output_format, report, Medium(lru_cache(_source_lines), palette, self.is_verbose))

    def _summary(self, report: Report, palette: Palette) -> str:
        return (statistics(report, palette) if self.shows_statistics else "") + summarize(
            report, palette, self.is_verbose
        )


def _chosen_rules(options: Namespace, settings: Settings) -> frozenset[str]:
    """`--select` replaces the settings' choice of rules; `--strict` and `--ignore` adjust it."""
    if options.select:
        settings = Settings(select=rules_named(options.select))
    rules = settings.select or default_rules()
    if options.strict or settings.strict:
        rules |= strict_rules()
    ignored = settings.ignore | rules_named(options.ignore or ())
    if ignored and rules <= ignored:
        raise RmacheckError("every selected rule is also ignored, so there is nothing to check")
    return rules - ignored


def _chosen_baseline(options: Namespace, settings: Settings) -> Baseline | None:
    path = options.baseline or (settings.locate(settings.baseline) if settings.baseline else None)
    if path is None or options.no_baseline:
        if options.update_baseline:
            raise RmacheckError("--update-baseline needs a file: use --baseline FILE, or the setting `baseline`")
        return None
    if options.output_file and os.path.realpath(options.output_file) == os.path.realpath(path):
        raise RmacheckError("the report would overwrite the baseline; name another --output-file")
    if options.update_baseline:
        check_destination(path, "baseline")
    from rmacheck.suppress.baseline import Baseline

    return Baseline.open(path, may_be_new=options.update_baseline)


def _source_lines(path: str) -> Sequence[str]:
    try:
        # Not `splitlines`, which also breaks at form feeds, where compilers do not.
        return read_source(path).removesuffix("\n").split("\n") if os.path.isfile(path) else ()
    except UnreadableError:
        return ()
