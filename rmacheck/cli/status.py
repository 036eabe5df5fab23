"""The exit statuses."""

from __future__ import annotations

from enum import IntEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rmacheck.model.findings import Report
    from rmacheck.project.settings import FailOn


class Status(IntEnum):
    CLEAN = 0
    FINDINGS = 1
    FAILURE = 2  # rmacheck could not do its job
    INTERRUPTED = 130  # what a shell reports for Ctrl-C


def has_failing_finding(report: Report, fail_on: FailOn) -> bool:
    return any(fail_on != "error" or finding.severity.value == "error" for finding in report.findings)


def status_of(report: Report, fail_on: FailOn) -> Status:
    if has_failing_finding(report, fail_on):
        return Status.FINDINGS
    if not report.is_whole:
        return Status.FAILURE
    return Status.FINDINGS if fail_on == "unchecked" and (report.skipped or report.undecided) else Status.CLEAN
