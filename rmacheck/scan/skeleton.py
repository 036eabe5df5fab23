"""Follows only the synchronization of a program that is too long to run with its data."""

from __future__ import annotations

from collections.abc import Iterator

from rmacheck.model.findings import Finding
from rmacheck.scan.budget import Share
from rmacheck.scan.exploration import Exploration, Task
from rmacheck.scan.verdicts import confirmed

# Those that need no size, and no rank but the one that is run.
_RULES = frozenset({"epoch-not-closed", "lock-not-held", "no-sync", "pscw-mismatch"})


def skeleton_faults(task: Task) -> Iterator[Finding]:
    """Nearly every value is forgotten here, so a fault counts only if no guess has a part in it."""
    exploration = Exploration(task._replace(rules=_RULES.intersection(task.rules)), None)
    exploration.explore(is_repeat=True)
    seen = [finding for attempt in exploration.attempts for finding in attempt.findings.values()]
    for finding in confirmed(exploration):
        if not task.budget.allows(Share.CONFIRM):
            return
        if finding in seen:
            yield finding
