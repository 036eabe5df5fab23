"""The account of what was checked, which all runs of a scan or a trace add to."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum, auto
from typing import TypeAlias

from rmacheck.model.findings import Check, Undecided
from rmacheck.model.location import Location

# What a user can do about most that is undecided.
BY_A_FLAG = (
    "this call and another access are ordered only by a flag or counter, whose values are not followed; "
    "make sure that each reader waits for the right value"
)
TRACE_IT = "`rmacheck trace` checks it in a real run"
TRACE_ACCESSES = "`rmacheck trace` sees more of them, in compiled code after `rmacheck instrument`"
NO_CALLER = (
    "no caller that makes the window was followed to this call; scan it with a program that uses it, or trace one"
)

SCAN_BLIND_SPOTS = (
    "races and overruns that need an unusual number for an input that sizes a window, since only a few are tried",
    "loads and stores that only other numbers of ranks make, or that `#if` leaves out; use --ranks and -D",
    "loads and stores in a handler, if the exception comes from a library",
    "a C global that code without source names by itself, and MPI calls in text for `exec`",
)
TRACE_BLIND_SPOTS = (
    "branches that the run did not take, the end of a variable's scope, `munmap`, and declared types; a scan sees them",
    "what other code does with a pointer that it kept or found in a structure, or with any if it is called indirectly "
    "or the compiler is not gcc on x86-64",
    "accesses that the optimizer removes, and small copies in C++'s headers; build with -O0",
    "a thread's access to a buffer before another thread first used it in an operation",
    "races between iterations of a static schedule, and with clang between sections or chunks, that one thread ran",
)


class Sight(IntEnum):
    """How much a run saw of what leads to a call."""

    FUNCTION = auto()  # a function on its own, which was given the window
    CREATION = auto()  # a function on its own, which made the window
    CLIENT = auto()  # the same on all ranks, with a made-up caller
    PROGRAM = auto()
    WITNESS = auto()  # a program with numbers for the inputs that shape its windows


Place: TypeAlias = tuple[Location, Location]  # where a call is written, and where it is made: a macro sets them apart


@dataclass(slots=True)
class Coverage:
    """Of each place, only the runs that saw the most count. What any of those leaves open is undecided."""

    places: dict[Place, tuple[Sight, frozenset[Undecided]]] = field(default_factory=dict)
    suspects: set[Undecided] = field(default_factory=set)
    world_sizes: set[int] = field(default_factory=set)

    def note(self, place: Place, sight: Sight, items: frozenset[Undecided] = frozenset()) -> None:
        known = self.places.get(place)
        if known is None or known[0] < sight:
            self.places[place] = sight, items
        elif known[0] == sight and items:
            self.places[place] = sight, known[1] | items

    def doubt(self, item: Undecided) -> None:
        """Note a suspected fault, which no other run can outweigh."""
        self.suspects.add(item)

    def add(self, other: Coverage) -> None:
        self.world_sizes |= other.world_sizes
        self.suspects |= other.suspects
        for place, (sight, items) in other.places.items():
            self.note(place, sight, items)

    def undecided(self) -> list[Undecided]:
        """One reason for each check of each place, from the run that saw the most."""
        ranked = sorted((-sight, item) for sight, items in self.places.values() for item in items)
        firsts: dict[tuple[Location, Check], Undecided] = {}
        for item in (*sorted(self.suspects), *(item for _, item in ranked)):
            firsts.setdefault((item.location, item.check), item)
        return sorted(firsts.values())
