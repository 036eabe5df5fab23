"""One execution of a program: what every producer hands to the rules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto

from rmacheck.model.events import Event
from rmacheck.model.location import Site


class Ending(Enum):
    FINISHED = auto()  # the rank ran to its end: what it has not done, it never does
    RETURNED = auto()  # a function analysed on its own returned, and its caller goes on
    CUT = auto()  # it aborted, crashed, was killed or ran out of budget: nothing is known of the rest
    PAUSED = auto()  # like CUT, but another run has what the rank did later
    BLOCKED = auto()  # the job hung, with this rank inside the call of its last event


class Need(IntEnum):
    """What a rule must see of a large trace. Each includes those before it."""

    SUSPECTS = auto()  # the calls and accesses that may be at fault, with what completes and orders them
    FIRST_USES = auto()  # every event of the job's beginning, as a run of its own
    WINDOW_MEMORY = auto()  # each load and store of any window, between the calls that synchronize it
    EVERYTHING = auto()


@dataclass(slots=True)
class Stream:
    """One rank's events in program order; those of several threads in an order in which they could have happened."""

    rank: int
    events: list[Event] = field(default_factory=list)
    ending: Ending = Ending.CUT
    # Calls that the library refused, and that had no effect. Only their own arguments are judged.
    rejected: list[Event] = field(default_factory=list)
    throws: dict[Site, None] = field(default_factory=dict)  # where it has raised exceptions
    unseen_accesses: str = ""  # why loads and stores are missing from the events, as the reason of an `Undecided`


@dataclass(slots=True)
class Run:
    streams: list[Stream]  # one for each world rank, in order; just one for a function analysed on its own
    is_thinned: bool = False  # events that no rule needs were left out of a large trace
    beginning: Callable[[], Run] | None = None  # of a thinned run: reads its first events, with none left out
    is_traced: bool = False  # it really ran; only advice may depend on this
    command: str = ""  # of a traced job that must be told from others
    is_fragment: bool = False  # a function on its own, which knows neither its caller nor the other ranks
