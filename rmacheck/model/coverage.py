"""The account of what was checked, which all runs of a scan or a trace add to."""

from __future__ import annotations

from dataclasses import dataclass, field

from rmacheck.model.findings import Check, Undecided
from rmacheck.model.location import Location

# What a user can do about most that is undecided.
TRACE_IT = "`rmacheck trace` checks it in a real run"
TRACE_ACCESSES = "`rmacheck trace` sees more of them, in compiled code after `rmacheck instrument`"


@dataclass(slots=True)
class Coverage:
    """A call is decided if some run saw its window made, and no such run left a check of it open.

    What is open in a function that runs on its own, with a window from outside, counts only where no run did better.
    """

    placed: set[Location] = field(default_factory=set)  # the calls whose window's creation was seen
    open: set[Undecided] = field(default_factory=set)
    unplaced: set[Undecided] = field(default_factory=set)

    def add(self, other: Coverage) -> None:
        self.placed |= other.placed
        self.open |= other.open
        self.unplaced |= other.unplaced

    def undecided(self) -> list[Undecided]:
        """One reason for each check of each place."""
        items = [*sorted(self.open), *sorted(item for item in self.unplaced if item.location not in self.placed)]
        firsts: dict[tuple[Location, Check], Undecided] = {}
        for item in items:
            firsts.setdefault((item.location, item.check), item)
        return sorted(firsts.values())
