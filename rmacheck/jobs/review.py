"""What a scan and a trace share: the rules that run, and the findings that their report leaves out."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.catalogue.selection import default_rules, rules_named, strict_rules
from rmacheck.model.errors import RmacheckError
from rmacheck.model.findings import Report
from rmacheck.project.destinations import Guard
from rmacheck.project.libraries import at_users_calls
from rmacheck.project.quoting import lines_for
from rmacheck.project.settings import FailOn, Settings, find_settings
from rmacheck.suppress.comments import apply_ignore_comments
from rmacheck.suppress.scope import Scope

if TYPE_CHECKING:
    from rmacheck.suppress.baseline import Baseline


class Choices(NamedTuple):
    """What the user asks for, over the settings."""

    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    strict: bool = False
    fail_on: FailOn | None = None
    baseline: Path | None = None
    no_baseline: bool = False
    updates_baseline: bool = False
    witnesses: bool = False  # whether findings get what their pictures need
    output_file: Path | None = None  # where the caller will save the report


class Review(NamedTuple):
    choices: Choices
    rules: frozenset[str]
    fail_on: FailOn
    baseline: Baseline | None
    guard: Guard
    settings: Settings

    @classmethod
    def open(cls, choices: Choices, settings: Settings | None = None, folder: Path | None = None) -> Review:
        """Call this before the work begins, so that a mistake does not cost a long run.

        `folder` is the scanned one. A trace has none, and takes the settings of the working folder.
        """
        settings = settings or find_settings(Path.cwd())
        guard = Guard.of(settings, folder)
        baseline = _chosen_baseline(choices, settings, guard)
        if choices.baseline:
            guard = guard.keeping("baseline", [choices.baseline])
        rules = _chosen_rules(choices, settings)
        return cls(choices, rules, choices.fail_on or settings.fail_on, baseline, guard, settings)

    def check_output(self, guard: Guard) -> None:
        """`guard` is this one's, with the job's own input."""
        if self.choices.output_file:
            guard.check(self.choices.output_file, "report")

    def settle(self, report: Report, scope: Scope) -> Report:
        """The report as users get it. This updates the baseline, if that is asked for."""
        if self.baseline and self.choices.updates_baseline:
            return self.baseline.record(self.without_ignored(report, scope), lines_for(report), scope)
        return self.preview(report, scope)

    def preview(self, report: Report, scope: Scope) -> Report:
        report = self.without_ignored(report, scope)
        return self.baseline.hide_known(report, lines_for(report), scope) if self.baseline else report

    def without_ignored(self, report: Report, scope: Scope) -> Report:
        """And with the findings inside libraries at the user's calls."""
        return at_users_calls(apply_ignore_comments(report, lines_for(report), scope), self.settings)


def _chosen_rules(choices: Choices, settings: Settings) -> frozenset[str]:
    """`select` replaces the settings' choice of rules; `strict` and `ignore` adjust it."""
    if choices.select:
        settings = Settings(select=rules_named(choices.select))
    rules = settings.select or default_rules()
    if choices.strict or settings.strict:
        rules |= strict_rules()
    ignored = settings.ignore | rules_named(choices.ignore)
    if ignored and rules <= ignored:
        raise RmacheckError("every selected rule is also ignored, so there is nothing to check")
    return rules - ignored


def _chosen_baseline(choices: Choices, settings: Settings, guard: Guard) -> Baseline | None:
    path = choices.baseline or (settings.locate(settings.baseline) if settings.baseline else None)
    if path is None or choices.no_baseline:
        if choices.updates_baseline:
            raise RmacheckError("--update-baseline needs a file: use --baseline FILE, or the setting `baseline`")
        return None
    if choices.updates_baseline:
        guard.check_update(path, "baseline", set_in=None if choices.baseline else settings.folder)
    from rmacheck.suppress.baseline import Baseline

    return Baseline(path, may_be_new=choices.updates_baseline)
