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
    """An epoch."""

    kind: EpochKind
    title: str
    opener: int
    closer: int | None  # None if it is still open at the last step shown


@dataclass(frozen=True, slots=True)
class Flight:
    """An operation from its issue to its completion. An end is None if it is still pending at the last step shown."""

    operation: int
    target: int | None  # a world rank
    writes_target: bool
    origin_end: int | None
    target_end: int | None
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
    is_unordered: bool = False  # neither the fault nor its counterpart is over before the other begins
