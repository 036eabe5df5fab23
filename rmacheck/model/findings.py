"""What rmacheck tells its user."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING

from rmacheck.model.location import Location

if TYPE_CHECKING:
    from rmacheck.model.witness import Witness


class Severity(Enum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True, slots=True)
class Note:
    location: Location
    message: str


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    severity: Severity
    message: str
    location: Location
    ranks: tuple[int, ...]
    related: tuple[Note, ...]
    help: str
    fompi_code: int | None = None
    label: str = ""  # a few words for the caret under `location`
    counterpart: Location | None = None  # the other half of a fault of two places, such as a race
    spans_ranks: bool = False  # it rests on what several ranks did, not on one stream
    witness: Witness | None = field(default=None, compare=False, repr=False)  # only where a picture is asked for

    @property
    def identity(self) -> tuple[str, frozenset[Location]]:
        """Findings with one identity are one fault."""
        return self.rule, frozenset({self.location, self.counterpart or self.location})


@dataclass(frozen=True, slots=True, order=True)
class Skipped:
    location: Location
    reason: str


@dataclass(slots=True)
class Report:
    findings: list[Finding] = field(default_factory=list)
    calls_seen: int = 0
    calls_analysed: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # what concerns the whole scan or job, such as a timeout
    is_whole: bool = True  # False for a trace with a part missing, and for a scan in which every file failed
