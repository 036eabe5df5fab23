"""What a report left unchecked, in groups that one sentence explains."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from rmacheck.model.findings import Check, Report, Undecided
from rmacheck.model.location import Location


class Group(NamedTuple):
    heading: str
    places: list[Location]


def is_all_checked(report: Report) -> bool:
    return report.is_whole and not report.skipped and not report.undecided


def skipped_groups(report: Report) -> list[Group]:
    """By reason, the commonest first."""
    places: dict[str, list[Location]] = defaultdict(list)
    for item in report.skipped:
        places[item.reason].append(item.location)
    return sorted(map(Group._make, places.items()), key=lambda group: -len(group.places))


def undecided_groups(report: Report) -> list[Group]:
    """By window and reason, the commonest first."""
    alike: dict[tuple[str, str], list[Undecided]] = defaultdict(list)
    for item in report.undecided:
        alike[item.window, item.reason].append(item)
    groups = (Group(heading(*items), sorted({item.location for item in items})) for items in alike.values())
    return sorted(groups, key=lambda group: -len(group.places))


def heading(*items: Undecided) -> str:
    """For items with one window and reason."""
    asked = {item.check for item in items}
    checks = ", ".join(check for check in Check if check in asked)
    return f"{checks}{f' on `{items[0].window}`' if items[0].window else ''}: {items[0].reason}"
