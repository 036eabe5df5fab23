"""What a scan does about the findings that it can repair: `--fix`, `--diff`, or else a hint."""

from __future__ import annotations

import errno
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.cli.reporting import Reporting
from rmacheck.cli.status import Status
from rmacheck.cli.terminal import write
from rmacheck.model.findings import Finding, Report
from rmacheck.report.text import counted, printable, shown_path

if TYPE_CHECKING:
    from rmacheck.jobs.scan_plan import ScanPlan
    from rmacheck.repair.text import Repair

_REPAIRABLE = "address-kind"


def add_fixing_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("repairs").add_mutually_exclusive_group()
    group.add_argument("--fix", action="store_true", help="make the repairs that are certain, and report what is left")
    group.add_argument("--diff", action="store_true", help="print those repairs as a patch, and change nothing")


class Fixing(NamedTuple):
    plan: ScanPlan
    reporting: Reporting

    @property
    def files(self) -> Sequence[str]:
        return self.plan.found.files

    def deliver(self, scan: Callable[[], Report], choice: Namespace) -> Status:
        report = scan()
        if choice.fix:
            return self._fix(report, scan)
        if choice.diff:
            return self._diff(report)
        shown = self.reporting.settle(report, self.files).findings if _repairable(report) else []
        if any(finding.rule == _REPAIRABLE for finding in shown):
            repairs, notices = self._plan(report)
            if total := _count(repairs, shown):
                notices.append(f"--fix repairs {counted(total, 'finding')}, and --diff shows how")
            report = replace(report, notices=[*report.notices, *notices])
        return self.reporting.deliver(report, sys.stdout, self.files)

    def _fix(self, report: Report, scan: Callable[[], Report]) -> Status:
        repairs, notices = self._plan(report)
        made = []
        for repair in repairs:
            if obstacle := _save(repair):
                notices.append(f"{shown_path(repair.path)} was not repaired: {obstacle}")
            else:
                made.append(repair)
        if made:
            notices.append(f"repaired {_summary(made, report)}")
            report = scan()
        status = self.reporting.deliver(replace(report, notices=[*report.notices, *notices]), sys.stdout, self.files)
        return status if len(made) == len(repairs) else Status.FAILURE

    def _diff(self, report: Report) -> Status:
        from rmacheck.cli.patches import show_patch

        repairs, notices = self._plan(report)
        show_patch(repairs, sys.stdout)
        left = len(self.reporting.settle(report, self.files).findings)
        notices.append(
            f"--fix would repair {_summary(repairs, report)}."
            if repairs
            else f"Nothing to repair automatically. A scan reports {counted(left, 'finding')}."
        )
        write(sys.stderr, "".join(f"{printable(notice)}\n" for notice in notices))
        return Status.FINDINGS if repairs else Status.CLEAN if report.is_whole else Status.FAILURE

    def _plan(self, report: Report) -> tuple[list[Repair], list[str]]:
        """Findings in the baseline are repaired too. Those that a comment ignores are not."""
        wanted = _repairable(self.reporting.without_ignored(report, ()))
        spared = {finding.location for finding in _repairable(report) if finding not in wanted}
        paths = sorted({finding.location.path for finding in wanted}.intersection(self.files))
        if not paths:
            return [], []
        from rmacheck.repair.planning import plan_repair

        repairs, notices = [], []
        for frontend, own in self.plan.frontends(paths):
            for path in own:
                try:
                    repair = plan_repair(frontend, path, [f for f in wanted if f.location.path == path], spared)
                except Exception as error:  # a fault of rmacheck's own costs only this file's repairs
                    if os.environ.get("RMACHECK_TRACEBACK"):
                        raise
                    notices.append(f"{shown_path(path)}: planning a repair failed, which is worth reporting: {error!r}")
                    continue
                repairs += [repair] if repair else []
        return repairs, notices


def _repairable(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.rule == _REPAIRABLE]


def _count(repairs: Sequence[Repair], findings: Sequence[Finding]) -> int:
    places = {place for repair in repairs for place in repair.places}
    return sum(finding.rule == _REPAIRABLE and finding.location in places for finding in findings)


def _summary(repairs: Sequence[Repair], report: Report) -> str:
    return f"{counted(_count(repairs, report.findings), 'finding')} in {counted(len(repairs), 'file')}"


def _save(repair: Repair) -> str | None:
    """What kept the file from being written, if anything."""
    from rmacheck.project.saving import save_atomically

    path = Path(repair.path)
    try:
        if path.read_bytes() != repair.before:
            return "it has changed since the scan"
        if not os.access(path, os.W_OK):  # replacing it would need only the folder's permission
            return os.strerror(errno.EACCES)
        save_atomically(path, repair.after)
    except OSError as error:
        return error.strerror
    return None
