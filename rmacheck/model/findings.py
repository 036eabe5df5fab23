"""What rmacheck tells its user."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum
from typing import TYPE_CHECKING

from rmacheck.model.edits import Edit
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
    callers: tuple[Location, ...] = field(default=(), compare=False)  # innermost first

    @property
    def stack(self) -> tuple[Location, ...]:
        return self.location, *self.callers


CALLED_FROM_HERE = "called from here"
ALSO = "also "  # begins the note on a further place that the same repair mends
ASSUMING = "assuming that "
_MOST_ROUTES_SHOWN = 4


@dataclass(frozen=True, slots=True, order=True)
class Route:
    """The calls through which a fault was reached, innermost first."""

    callers: tuple[Location, ...] = ()  # of the finding's own place
    other_callers: tuple[Location, ...] = ()  # of its counterpart
    innocent: int = 0  # how many of the outermost on each side have no part in the fault

    @property
    def culprits(self) -> tuple[tuple[Location, ...], tuple[Location, ...]]:
        """The callers on each side that may make it a fault. None do if the function is wrong for every caller."""
        own, other = (side[: max(len(side) - self.innocent, 0)] for side in (self.callers, self.other_callers))
        return own, other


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
    routes: tuple[Route, ...] = (Route(),)  # `related` shows the first, and the nearest culprits of a few more
    is_as_written: bool = False  # the call's own text shows the fault, whatever path leads to it
    depth: int = 0  # how many callers it takes to tell it from a call that is right
    detail: str = ""  # the values at fault, where another caller's would be another mistake
    given: tuple[tuple[str, int], ...] = ()  # the names and values of the inputs with which a run shows it
    unless_called: Location | None = None  # it needs a made-up caller of the code here, and a real one may do better
    edits: tuple[Edit, ...] = ()  # what `help` says, if that was tried and is known as text
    evidence: object = field(default=None, compare=False, repr=False)  # its run, until a repair has been sought there
    witness: Witness | None = field(default=None, compare=False, repr=False)  # only where a picture is asked for

    def __str__(self) -> str:
        notes = "".join(f"  {note.location}: {note.message}\n" for note in self.related)
        return f"{self.location}: {self.severity.value}[{self.rule}]: {self.message}\n{notes}  help: {self.help}"

    @property
    def stack(self) -> tuple[Location, ...]:
        """Its place, and then the calls that led there."""
        return self.location, *self.routes[0].callers

    @property
    def is_conditional(self) -> bool:
        """Whether it needs a branch to go one way."""
        return any(note.message.startswith(ASSUMING) for note in self.related)

    @property
    def identity(self) -> tuple[str, frozenset[Location]]:
        """Findings with one identity are one fault, unless different callers make them one each."""
        return self.rule, frozenset({self.location, self.counterpart or self.location})

    @property
    def stacks(self) -> frozenset[tuple[Location, ...]]:
        """Its one or two places on its first route, each followed by its callers."""
        route = self.routes[0]
        own = self.location, *route.callers
        return frozenset({own, (self.counterpart, *route.other_callers) if self.counterpart else own})

    def through(self, routes: Iterable[Route]) -> Finding:
        """The same fault, as these routes alone reach it. There is at least one."""
        kept = tuple(routes)
        notes = [note for note in self.related if note.message != CALLED_FROM_HERE]
        if self.counterpart and notes and notes[0].location == self.counterpart:
            notes[0] = replace(notes[0], callers=kept[0].other_callers)
        chains = [side[index:] for side in (kept[0].callers, kept[0].other_callers) for index in range(len(side))]
        for route in kept[1:_MOST_ROUTES_SHOWN]:
            chains += (
                side for side, own in zip((route.callers, route.other_callers), route.culprits, strict=True) if own
            )
        callers = dict.fromkeys(Note(chain[0], CALLED_FROM_HERE, chain[1:]) for chain in chains)
        return replace(self, routes=kept, related=(*notes, *callers))


@dataclass(frozen=True, slots=True, order=True)
class Skipped:
    """A place that did not reach the rules."""

    location: Location
    reason: str


class Check(StrEnum):
    """What is asked of a call. Each stands for the rules that need the same values."""

    EPOCH = "epoch"
    LIFETIME = "lifetime"
    BOUNDS = "bounds"
    TYPES = "types"
    RACES = "races"


@dataclass(frozen=True, slots=True, order=True)
class Undecided:
    """A place that reached the rules, which lacked what they need to answer one check."""

    location: Location
    check: Check
    reason: str  # what is missing, and after a semicolon what the user can do
    window: str = ""  # as the user wrote it


@dataclass(slots=True)
class Report:
    findings: list[Finding] = field(default_factory=list)
    calls_seen: int = 0
    calls_analysed: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # what concerns the whole scan or job, such as a timeout
    is_whole: bool = True  # False if a file with RMA calls was unreadable, or the job or its trace did not end well
    calls_decided: int = 0  # of the analysed calls, those for which nothing is undecided
    undecided: list[Undecided] = field(default_factory=list)
    world_sizes: list[int] = field(default_factory=list)  # the numbers of ranks that were checked
    blind_spots: tuple[str, ...] = ()  # what its kind of run never sees, and cannot tell that it has met
    binaries: dict[str, str] = field(default_factory=dict)  # of a trace: the one that each source is built into
    changed_paths: frozenset[str] = frozenset()  # sources whose lines are no longer those of the traced run
