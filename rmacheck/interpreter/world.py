"""One run of all ranks together, under one set of guesses."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.analysis.knowledge import Knowledge
from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.inputs import Input, Inputs
from rmacheck.interpreter.mpi.network import Network
from rmacheck.interpreter.symbols import Symbols, behind, is_forgotten, is_uniform, may_be_shared
from rmacheck.interpreter.values import Value
from rmacheck.interpreter.window_memory import WindowMemory
from rmacheck.model.findings import Skipped
from rmacheck.model.handles import Flavor
from rmacheck.model.location import Location
from rmacheck.model.run import Stream

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank


class OnRank(NamedTuple):
    """Stands among a run's choices for a guess that one rank makes otherwise than the rest."""

    key: Hashable
    rank: int


@dataclass(eq=False, slots=True)
class Guess:
    """A choice that the source leaves open. Every rank makes it the same way, each time."""

    key: Hashable
    choice: bool
    likely: bool  # the choice of a run that is not told otherwise
    location: Location
    assumption: str  # completes "assuming that ..."
    is_worth_a_run: bool  # its other side has code, or a state, that no other run covers
    has_callers: bool  # it was made beneath the entry
    is_self_contained: bool = False  # neither side leaves an epoch otherwise than it finds it
    positions: tuple[int, ...] = ()  # how many events each rank had when the first of them made it
    rank: int = 0  # that first one
    ends_loop: bool = False  # it is about a test on which a loop ends
    is_blind: bool = False  # it is about a forgotten value, so only one side may be possible
    is_up_to_caller: bool = False  # it is about what a made-up caller gives each rank, which may be its number
    inputs: dict[Input, None] = field(default_factory=dict)  # those that it is about
    subjects: set[int] = field(default_factory=set)  # the ids of all unknowns that it is about
    _holders: list[tuple[int, set[int]]] = field(default_factory=list)  # who made it, and who else has the value

    def note(self, rank: int, condition: Value) -> None:
        symbols = list(behind([condition]))
        self.inputs.update((symbol.input, None) for symbol in symbols if symbol.input)
        self.subjects.update(symbol.id for symbol in symbols)
        self.is_blind |= is_forgotten(condition)
        self.is_up_to_caller |= any(symbol.is_input and not symbol.is_uniform for symbol in symbols)
        if not may_be_shared(condition):
            self._holders.append((rank, set()))
        elif not is_uniform(condition):
            self._holders += ((rank, symbol.holders) for symbol in symbols if symbol.holders)

    @property
    def private_to(self) -> set[int]:
        """The ranks that made it about data of their own."""
        return {rank for rank, holders in self._holders if len(holders) < 2}


@dataclass(eq=False, slots=True)
class World:
    knowledge: Knowledge
    size: int | None  # None when a function runs on its own, as one rank among unknown others
    choices: Mapping[Hashable, bool]
    step_limit: int
    step_limit_with_rma: int  # takes its place at the first RMA call
    steps: int = 0
    streams: list[Stream] = field(default_factory=list)  # by rank
    ranks: list[Rank] = field(default_factory=list)
    allocations: dict[tuple[Hashable, int], Block] = field(default_factory=dict)  # symmetric ones, by twin and rank
    has_learned: bool = False  # of a symmetric object, too late to have seen all its accesses
    stopped_at: Location | None = None  # by the limit, on the rank that reached it
    exposed: dict[Block, Flavor | None] = field(default_factory=dict)  # all that a window has ever exposed
    self_communicators: set[int] = field(default_factory=set)  # the id of each rank's `COMM_SELF`
    written_files: set[Hashable] = field(default_factory=set)  # by their names
    window_memory: WindowMemory = field(default_factory=WindowMemory)
    has_operations: bool = False
    is_past_set_up: bool = False  # it has made an RMA call of a kind that no check of its inputs needs
    ranks_per_node: int | None = None  # None if all share one node
    is_client: bool = False  # the entry is a function, whose caller is made up and has set the globals to anything
    inputs: Inputs = field(default_factory=Inputs)
    symbols: Symbols = field(default_factory=Symbols)
    block_ids: count[int] = field(default_factory=lambda: count(1))
    network: Network = field(default_factory=Network)
    guesses: dict[Hashable, Guess] = field(default_factory=dict)  # in the order in which they were first made
    long_loops: dict[Hashable, bool] = field(default_factory=dict)  # so that all ranks skip the same iterations
    gap_keys: dict[Hashable, Hashable] = field(default_factory=dict)  # the loop that stands for those of other ranks
    analysed: set[Location] = field(default_factory=set)  # RMA calls that gave their event, where they are written
    omitted: set[Location] = field(default_factory=set)  # those that were passed in iterations that were not run
    entered: set[Location] = field(default_factory=set)  # the functions that were called
    skipped: set[Skipped] = field(default_factory=set)

    @property
    def is_program(self) -> bool:
        """Whether the run begins where the processes do."""
        return self.size is not None and not self.is_client
