"""A part of a run's event graph as plain data, from which pictures and exports are made."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from rmacheck.model.location import Location

StepKind: TypeAlias = Literal["sync", "operation", "access", "call", "gap", "end"]
EpochKind: TypeAlias = Literal["fence", "access", "exposure", "lock"]
# order: it holds in every run; possible: it may hold; indirect: through calls that are not shown;
# match: the calls are partners and may wait for each other, which orders no memory access
ArrowKind: TypeAlias = Literal["order", "possible", "indirect", "match"]
Role: TypeAlias = Literal["", "fault", "counterpart", "related"]
RaceSide: TypeAlias = Literal["", "origin", "target"]


@dataclass(frozen=True, slots=True)
class Step:
    """One event. The other classes name a step by its index in `Witness.steps`."""

    rank: int
    thread: int
    kind: StepKind
    title: str
    detail: str
    location: Location
    hidden_before: int = 0  # how many events of its thread are left out right before it
    role: Role = ""
    remark: str = ""  # what the finding says of it


@dataclass(frozen=True, slots=True)
class Band:
    """An epoch, by the first and the last of its steps that are shown."""

    kind: EpochKind
    title: str
    first: int
    last: int
    begins_earlier: bool
    ends_later: bool


@dataclass(frozen=True, slots=True)
class Flight:
    """An operation from its issue to its completion. One that is void ends at its own step."""

    operation: int
    target: int | None  # a world rank
    writes_target: bool
    origin_end: int | None  # None if it never completes
    target_ends: tuple[int, ...]  # it is over at its target after any of these
    gate: int | None  # the target's call that lets it in


@dataclass(frozen=True, slots=True)
class Arrow:
    """Every source is entered before any sink returns."""

    kind: ArrowKind
    sources: tuple[int, ...]
    sinks: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Witness:
    world_size: int
    steps: tuple[Step, ...]  # by rank, then in program order
    bands: tuple[Band, ...] = ()
    flights: tuple[Flight, ...] = ()
    arrows: tuple[Arrow, ...] = ()
    race: RaceSide = ""  # where the fault and its counterpart are in flight at once
    is_thinned: bool = False  # the run lacks events, so `Step.hidden_before` counts too few
