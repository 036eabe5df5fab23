"""Says what a scan cannot know of a file that has no project around it."""

from __future__ import annotations

from collections.abc import Iterable

from rmacheck.model.findings import Check, Undecided
from rmacheck.model.location import Location

_REASON = (
    "the sources beside this file were not read, and may make RMA calls that depend on it; "
    "scan its folder, or mark its project with an rmacheck.toml"
)


def unread_surroundings(paths: Iterable[str]) -> list[Undecided]:
    return [Undecided(Location(path, 1), Check.EPOCH, _REASON) for path in sorted(paths)]
