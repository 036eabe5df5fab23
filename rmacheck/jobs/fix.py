"""What a scan does about the findings that it can repair: make the repairs, propose them, or give a hint."""

from __future__ import annotations

import errno
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.frontends.sources import stored_bytes, unsaved
from rmacheck.jobs.scan import Progress, Scan
from rmacheck.model.findings import Finding, Report
from rmacheck.project.destinations import Guard
from rmacheck.project.saving import save_atomically
from rmacheck.report.text import counted, shown_path

if TYPE_CHECKING:
    from rmacheck.repair.text import Repair

REPAIRABLE = "address-kind"


class Fixed(NamedTuple):
    report: Report  # of what is left
    is_done: bool  # False if a repair could not be saved


class Proposal(NamedTuple):
    repairs: list[Repair]
    notices: list[str]
    is_whole: bool


class _Plan(NamedTuple):
    repairs: list[Repair]
    notices: list[str]
    ended: int  # how many findings


def scan_with_hint(scan: Scan, progress: Progress) -> Report:
    report, notices = scan.plan.run(progress), list[str]()
    if _repairable(report) and (shown := _repairable(scan.review.preview(report, scan.scope))):
        repairs, notices = certain_repairs(scan, report)
        if total := _count(repairs, shown):
            notices.append(f"--fix repairs {counted(total, 'finding')}, and --diff shows how")
    return _settled(scan, report, notices)


def fix(scan: Scan, progress: Progress, is_unsafe: bool = False) -> Fixed:
    report = scan.plan.run(progress)
    repairs, notices, _ = _plan(scan, report, is_unsafe)
    made = []
    for repair in repairs:
        if obstacle := _save(repair, scan.review.guard):
            notices.append(f"{shown_path(repair.path)} was not repaired: {obstacle}")
        else:
            made.append(repair)
    if made:
        earlier, report = report, scan.plan.run(progress)
        count = len(earlier.findings) - len(report.findings) if is_unsafe else _count(made, earlier.findings)
        notices.append(f"repaired {_summary(count, made)}")
    if is_unsafe:  # what is left has been tried
        report = replace(report, findings=[replace(each, edits=()) for each in report.findings])
    return Fixed(_settled(scan, report, notices), len(made) == len(repairs))


def propose_repairs(scan: Scan, progress: Progress, is_unsafe: bool = False) -> Proposal:
    report = scan.plan.run(progress)
    repairs, notices, count = _plan(scan, report, is_unsafe)
    left = scan.review.preview(report, scan.scope).findings
    notices.append(
        f"--fix{' --unsafe-fixes' * is_unsafe} would repair {_summary(count, repairs)}."
        if repairs
        else f"Nothing to repair automatically. A scan reports {counted(len(left), 'finding')}."
    )
    if not is_unsafe and (total := sum(bool(each.edits) for each in left)):
        notices.append(f"--unsafe-fixes also tries the help of {counted(total, 'finding')}.")
    return Proposal(repairs, notices, report.is_whole)


def _plan(scan: Scan, report: Report, is_unsafe: bool) -> _Plan:
    """The certain repairs come first."""
    repairs, notices = certain_repairs(scan, report)
    if not is_unsafe:
        return _Plan(repairs, notices, _count(repairs, report.findings))
    from rmacheck.jobs.trials import applicable, confirm_all
    from rmacheck.repair.text import Repair

    contents = {repair.path: repair.after for repair in repairs}
    with unsaved(contents):
        confirmed = confirm_all(scan, scan.plan.run() if contents else report)
        if total := len(applicable(scan, confirmed.report)):
            notices.append(
                f"the help of {counted(total, 'finding')} was not applied, since a new scan then shows another fault "
                "or doubt; follow it by hand, and scan again"
            )
    changed = sorted((contents | confirmed.contents).items())
    repairs = [Repair(path, stored_bytes(path), after, frozenset()) for path, after in changed]
    return _Plan(repairs, notices, len(report.findings) - len(confirmed.report.findings))


def _settled(scan: Scan, report: Report, notices: Sequence[str]) -> Report:
    return scan.review.settle(replace(report, notices=[*report.notices, *notices]), scan.scope)


def certain_repairs(scan: Scan, report: Report) -> tuple[list[Repair], list[str]]:
    """Findings in the baseline are repaired too. Those that a comment ignores are not."""
    wanted = _repairable(scan.review.without_ignored(report, scan.scope))
    spared = {finding.location for finding in _repairable(report)} - {finding.location for finding in wanted}
    paths = sorted({finding.location.path for finding in wanted}.intersection(scan.scope.files))
    if not paths:
        return [], []
    from rmacheck.repair.planning import plan_repair

    repairs, notices = [], []
    for frontend, own in scan.plan.frontends(paths):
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
    return [finding for finding in report.findings if finding.rule == REPAIRABLE]


def _count(repairs: Sequence[Repair], findings: Sequence[Finding]) -> int:
    places = {place for repair in repairs for place in repair.places}
    return sum(finding.rule == REPAIRABLE and finding.location in places for finding in findings)


def _summary(count: int, repairs: Sequence[Repair]) -> str:
    return f"{counted(count, 'finding')} in {counted(len(repairs), 'file')}"


def _save(repair: Repair, guard: Guard) -> str | None:
    """What kept the file from being written, if anything."""
    path = Path(repair.path)
    if way_out := guard.way_out(path):
        return f"{way_out}; if that is meant, scan {os.path.realpath(path)}"
    try:
        if path.read_bytes() != repair.before:
            return "it has changed since the scan"
        if not os.access(path, os.W_OK):  # replacing it would need only the folder's permission
            return os.strerror(errno.EACCES)
        save_atomically(path, repair.after)
    except OSError as error:
        return error.strerror
    return None
