"""The exceptions that end a path or a run early."""

from __future__ import annotations

from collections.abc import Iterable

from rmacheck.ir.instructions import Branch
from rmacheck.model.location import Location


class Interruption(Exception):  # noqa: N818 (none of these is an error)
    pass


class Exited(Interruption):
    """The process ends."""

    def __init__(self, is_failure: bool, thrown_to: object = None) -> None:
        self.is_failure = is_failure
        self.thrown_to = thrown_to  # the frame that can catch it


class NeedsFork(Interruption):
    """Branches that were summarized turn out to matter to RMA. The run starts again, and guesses them."""

    def __init__(self, branches: Iterable[Branch]) -> None:
        self.branches = frozenset(branches)


class GaveUp(Interruption):
    """The rank cannot be followed any further."""

    def __init__(self, location: Location, reason: str) -> None:
        self.location = location
        self.reason = reason


class OutOfFuel(Interruption):
    """A call that does not communicate has taken too many steps, and is passed over instead."""
