"""What front ends report about code that no program calls, and the sequences of calls that they build on request."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from rmacheck.ir.program import Function

# The functions that drivers call.
IS_USER = "rmacheck.is_user"  # whether this rank makes the use of a life
BETWEEN_CALLS = "rmacheck.between_calls"  # stands for all else that a real caller may do


class Role(Enum):
    CONSTRUCTOR = auto()
    PUBLIC = auto()
    PRIVATE = auto()
    ENTER = auto()  # the language calls it at the start of a block, as Python's `with` does
    EXIT = auto()
    DESTRUCTOR = auto()


@dataclass(frozen=True, eq=False, slots=True)
class Method:
    name: str
    role: Role
    calls: frozenset[str]  # on windows, by their names in the call table
    is_collective: bool = False  # it also communicates in other ways
    has_inputs: bool = False  # it takes arguments that may size a window
    is_helper: bool = False  # another method calls it, perhaps in an epoch


class Exposure(Enum):
    """Who, besides its methods, may open an epoch on an object's window."""

    SEALED = auto()  # nobody can
    UNUSED = auto()  # the language hides nothing, but no code in sight does
    OPEN = auto()
    UNKNOWN = auto()  # the language has no methods, so some may be missing


@dataclass(frozen=True, slots=True)
class Life:
    start: Sequence[Method]
    use: Method | None = None
    end: Sequence[Method] = ()  # after these, the object is gone
    is_alone: bool = True  # it runs as one rank among unknown others
    has_equal_inputs: bool = False  # all ranks are given the same arguments
    is_used_by_all: bool = False  # and not by one rank

    @property
    def methods(self) -> list[Method]:
        return [*self.start, *filter(None, [self.use]), *self.end]


class Proviso(NamedTuple):
    """What a real caller may do that a made-up one has left out."""

    only_errors_of: tuple[str, ...] | None = None  # the rules that count, where it may have skipped some set-up
    stays_alone: bool = False  # its ranks may create the window in different ways
    start: str = ""  # names the first calls of a life, which others share

    @property
    def needs_all_ranks(self) -> bool:
        """Whether one rank among unknown others has nothing to show."""
        return self.only_errors_of == ()


@dataclass(frozen=True, slots=True)
class Owner:
    """A type whose methods make calls on windows. A function that makes one counts as a lone constructor."""

    methods: Sequence[Method]
    exposure: Exposure
    build: Callable[[Life], Function]
    can_run_on_all_ranks: bool = False  # the communicator that it is given can be made to hold them


@dataclass(frozen=True, eq=False, slots=True)
class Table:
    """The rows of values with which a test or a fixture is repeated."""

    names: Sequence[str]
    rows: Sequence[int] | None  # those that are expected to pass; None if only a run can count them
    indirect: Sequence[str] = ()  # the names whose value goes to the fixture of that name


class Span(IntEnum):
    """How long a fixture lives. The longest is set up first."""

    SESSION = auto()
    PACKAGE = auto()
    MODULE = auto()
    CLASS = auto()
    FUNCTION = auto()
    CALL = auto()  # within all fixtures, as the `setUp` of unittest is


@dataclass(frozen=True, eq=False, slots=True)
class Fixture:
    name: str
    code: Hashable  # equal wherever it is inherited
    uses_rma: bool
    requests: Sequence[str] = ()
    table: Table | None = None
    span: Span = Span.FUNCTION
    is_automatic: bool = False


@dataclass(frozen=True, slots=True)
class Trial:
    """One run of a test."""

    fixtures: Mapping[Fixture, Mapping[str, Fixture]]  # in the order of set-up, each with those that it is given
    given: Mapping[str, Fixture]  # to the test
    rows: Mapping[Table, int | None]  # None stands for each in turn
    unknown: Collection[str]  # the names that are asked for, and that nothing in sight provides


@dataclass(frozen=True, slots=True)
class Test:
    code: Hashable  # equal wherever it is inherited
    uses_rma: bool
    requests: Sequence[str]
    tables: Sequence[Table]
    fixtures: Sequence[Fixture]  # all that it can see. A later one overrides an earlier one of its name
    build: Callable[[Trial], Function]
