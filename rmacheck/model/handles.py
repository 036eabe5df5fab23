"""What MPI's handles and named constants mean, free of any library's numbering."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntFlag, auto

from rmacheck.model.datatypes import Datatype
from rmacheck.model.enums import KeyEnum
from rmacheck.model.location import Site

# Far from the small negative numbers that libraries use, so that a stray -1 is never taken for one of these.
PROC_NULL = -1_000_001
ANY_SOURCE = -1_000_002
ANY_TAG = -1_000_003


@dataclass(frozen=True, slots=True)
class Communicator:
    id: int  # the same on every member, and never reused within a run
    members: tuple[int, ...] | None  # world ranks in this communicator's order; None if unknown
    is_world: bool = False  # it holds every rank of the job, however many there are
    is_inter: bool = False


class Flavor(KeyEnum):
    CREATE = auto()
    ALLOCATE = auto()
    SHARED = auto()
    DYNAMIC = auto()
    SYMMETRIC = auto()  # one context's way to all symmetric memory: nothing makes it, and it is always open
    MUTEXES = auto()  # the locks in symmetric memory, each of which is a target


FLAVORS_BY_CALL = {
    "Win_create": Flavor.CREATE,
    "Win_allocate": Flavor.ALLOCATE,
    "Win_allocate_shared": Flavor.SHARED,
    "Win_create_dynamic": Flavor.DYNAMIC,
}


@dataclass(frozen=True, slots=True)
class Window:
    """A window whose creation was not seen has no flavor, and starts in the unknown state."""

    id: int  # the same on every member if the members are known, and never reused within a run
    members: tuple[int, ...] | None  # world ranks in the window's order; None if unknown
    flavor: Flavor | None
    domain: int | None = None  # windows of one domain share their memory, and any atomics are atomic with each other


MUTEXES = Window(-1, None, Flavor.MUTEXES)


class HandleState(KeyEnum):
    VALID = auto()  # or not known to be otherwise
    NULL = auto()
    UNINITIALIZED = auto()
    UNCOMMITTED = auto()
    FREED = auto()


@dataclass(frozen=True, slots=True)
class TypeUse:
    """A datatype argument, as it stood when the call was made."""

    layout: Datatype | None
    state: HandleState = HandleState.VALID
    changed_at: Site | None = None  # where an uncommitted type was made, or a freed one freed
    skips_start: bool | None = None  # of an unknown layout: whether its data may begin past its buffer's first byte


class Op(KeyEnum):
    """The predefined operations, in the order of their numbers, then whatever else can be passed for one."""

    SUM = 0
    PROD = auto()
    MAX = auto()
    MIN = auto()
    LAND = auto()
    LOR = auto()
    LXOR = auto()
    BAND = auto()
    BOR = auto()
    BXOR = auto()
    MAXLOC = auto()
    MINLOC = auto()
    REPLACE = auto()
    NO_OP = auto()
    USER = auto()
    NULL = auto()
    OTHER_LIBRARY = auto()  # an `MPI_Op` given to a library that has its own


class LockType(KeyEnum):
    SHARED = auto()
    EXCLUSIVE = auto()
    INVALID = auto()
    OTHER_LIBRARY = auto()  # `MPI_LOCK_*` given to a library that has its own


class Assertion(IntFlag):
    NONE = 0
    NOCHECK = auto()
    NOSTORE = auto()
    NOPUT = auto()
    NOPRECEDE = auto()
    NOSUCCEED = auto()
    STRAY = auto()  # a bit that is no flag
    DOUBLED = auto()  # a flag added to itself
