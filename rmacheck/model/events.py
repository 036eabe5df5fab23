"""The events of one rank. None always means unknown, unless a comment says otherwise."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from enum import Enum, auto

from rmacheck.model.enums import KeyEnum
from rmacheck.model.findings import Check
from rmacheck.model.handles import Assertion, Communicator, HandleState, LockType, Op, TypeUse, Window
from rmacheck.model.location import Location, Site
from rmacheck.model.memory import Address, Block, Buffer, Death, Memory, PointerFlaw
from rmacheck.model.numbers import Number


@dataclass(eq=False, slots=True, kw_only=True)
class Event:
    rank: int  # in the world; 0 for a function that is analysed on its own
    site: Site
    thread: int = 0


@dataclass(eq=False, slots=True, kw_only=True)
class WindowEvent(Event):
    """A call on a window. A stale copy of a freed handle still names its window."""

    window: Window


@dataclass(eq=False, slots=True, kw_only=True)
class WindowCreate(WindowEvent):
    comm: Communicator
    memory: Memory | None  # None for a dynamic window
    size: Number | None
    disp_unit: Number | None
    info: Mapping[str, str] | None
    overflowed_at: Site | None = None  # where the size's arithmetic overflowed
    baseptr_flaw: PointerFlaw | None = None  # of the place that is to get the address of allocated memory
    is_undefined: bool = False  # nothing has written its memory, other than by the events before it
    is_unified: bool = False  # the library has no other memory model
    knows_its_node: bool = False  # the program gets here only if the members share a node


@dataclass(eq=False, slots=True, kw_only=True)
class WindowFree(WindowEvent):
    pass


@dataclass(eq=False, slots=True, kw_only=True)
class Attach(WindowEvent):
    memory: Memory
    size: Number | None
    overflowed_at: Site | None = None


@dataclass(eq=False, slots=True, kw_only=True)
class Detach(WindowEvent):
    memory: Memory


@dataclass(eq=False, slots=True, kw_only=True)
class SetInfo(WindowEvent):
    info: Mapping[str, str] | None


@dataclass(eq=False, slots=True, kw_only=True)
class SetName(WindowEvent):
    length: int | None
    limit: int  # the longest name that the library keeps


@dataclass(eq=False, slots=True, kw_only=True)
class SharedQuery(WindowEvent):
    target: Number | None
    is_fatal: bool = False  # the job ended in it, as it does on other windows than shared ones before MPI 4.1


@dataclass(eq=False, slots=True, kw_only=True)
class WindowQuery(WindowEvent):
    """Any other call that needs a live window: groups, names, attributes, error handlers."""

    asks_for_model: bool = False


class SyncKind(KeyEnum):
    """Values are the call table's names."""

    FENCE = "Win_fence"
    START = "Win_start"
    COMPLETE = "Win_complete"
    POST = "Win_post"
    WAIT = "Win_wait"
    TEST = "Win_test"
    LOCK = "Win_lock"
    LOCK_ALL = "Win_lock_all"
    UNLOCK = "Win_unlock"
    UNLOCK_ALL = "Win_unlock_all"
    FLUSH = "Win_flush"
    FLUSH_ALL = "Win_flush_all"
    FLUSH_LOCAL = "Win_flush_local"
    FLUSH_LOCAL_ALL = "Win_flush_local_all"
    SYNC = "Win_sync"
    ORDER = "Order"  # earlier writes reach their target before later ones to the same target, and none completes


@dataclass(eq=False, slots=True, kw_only=True)
class Sync(WindowEvent):
    """A synchronization call. The fields that its kind lacks keep their defaults."""

    kind: SyncKind
    target: Number | None = None  # a rank in the window, or PROC_NULL
    lock_type: LockType | None = None
    group: tuple[int, ...] | None = None  # world ranks
    assertion: Assertion | None = Assertion.NONE
    flag: bool = False  # what a test returned; true also for a lock that was got by trying


class OperationKind(KeyEnum):
    PUT = auto()
    GET = auto()
    ACCUMULATE = auto()
    GET_ACCUMULATE = auto()
    FETCH_AND_OP = auto()
    COMPARE_AND_SWAP = auto()


@dataclass(eq=False, slots=True, kw_only=True)
class Operation(WindowEvent):
    kind: OperationKind
    target: Number | None  # a rank in the window, or PROC_NULL
    displacement: Number | Address | None  # an address at the target if the window is dynamic or symmetric
    target_count: Number | None
    target_type: TypeUse
    origin: Buffer
    result: Buffer | None = None  # None for a call that has none; likewise `compare` and `request`
    compare: Buffer | None = None
    op: Op | None = None
    request: int | None = None  # request ids are never reused within a rank
    notifies: bool = False
    tag: Number | None = None  # of the notification
    bitwise_on_double: bool = False  # the library defines bitwise operations on `MPI_DOUBLE`
    is_used: bool | None = None  # whether the program ever looks at the value that it fetches
    remote: Buffer | None = None  # the caller's own copy of the symmetric object that it names
    is_signal: bool = False  # it reaches the target after the data of the operation before it


@dataclass(eq=False, slots=True, kw_only=True)
class SymmetricCall(WindowEvent):
    """The first event of every call on symmetric memory. Its window is the call's context."""

    objects: tuple[Buffer, ...] = ()  # those that have to be symmetric
    freed: Buffer | None = None
    is_stuck: bool = False  # it waits for a value while all other ranks wait too


@dataclass(eq=False, slots=True, kw_only=True)
class NotifyInit(WindowEvent):
    """A request for notifications is made."""

    source: Number | None
    tag: Number | None


@dataclass(eq=False, slots=True, kw_only=True)
class NotifyStart(WindowEvent):
    """One start of a request for notifications; its `RequestDone` consumes them."""

    source: Number | None
    tag: Number | None
    count: Number | None
    request: int


@dataclass(eq=False, slots=True, kw_only=True)
class Escape(WindowEvent):
    """Code that was not followed could have made any call on the window, which goes back to the unknown state."""

    reason: str


@dataclass(eq=False, slots=True, kw_only=True)
class HandleLost(WindowEvent):
    """The last handle of a live window is gone."""


@dataclass(eq=False, slots=True, kw_only=True)
class InvalidWindowUse(Event):
    """A call on a handle that names no window. It stands in place of the call's own event."""

    state: HandleState
    freed: Window | None = None  # the window whose free nulled this handle, where that is known


@dataclass(eq=False, slots=True, kw_only=True)
class NarrowArgument(Event):
    """An address, size or displacement goes through an integer too narrow for it. It precedes the call's event."""

    role: str
    width: int  # in bytes
    cut_at: Site | None = None  # where an address was cut short; None if the argument's own type is narrow
    is_literal: bool = False
    overflowed_at: Site | None = None  # where its arithmetic overflowed


@dataclass(eq=False, slots=True, kw_only=True)
class MissingArgument(Event):
    role: str  # empty if it is not known which


@dataclass(eq=False, slots=True, kw_only=True)
class UnprotectedBuffer(Event):
    """The compiler is not told that MPI may still use this argument after the call. It precedes the call's event."""

    role: str
    used_at: Location  # after the call that completes the access


@dataclass(eq=False, slots=True, kw_only=True)
class Send(Event):
    """Each start of a persistent request is a send or receive of its own, with a new request id."""

    comm: Communicator
    peer: Number | None  # a rank in `comm`, or PROC_NULL
    tag: Number | None
    buffer: Buffer | None
    request: int | None = None  # None for a blocking call
    synchronous: bool = False


@dataclass(eq=False, slots=True, kw_only=True)
class Receive(Event):
    """`peer` and `tag` are those of the matched message where that is known, else wildcards."""

    comm: Communicator
    peer: Number | None
    tag: Number | None
    buffer: Buffer | None
    request: int | None = None
    is_probe: bool = False  # a successful probe orders like a receive, and leaves the message


class Pattern(KeyEnum):
    """Whose entry into a collective precedes whose return from it."""

    ALL_TO_ALL = auto()
    FROM_ROOT = auto()
    TO_ROOT = auto()
    PREFIX = auto()
    NEIGHBOURS = auto()

    @staticmethod
    def of(call: str) -> Pattern:
        """For the call table's name of a blocking collective."""
        if call.startswith("Neighbor"):
            return Pattern.NEIGHBOURS
        if call in ("Bcast", "Scatter", "Scatterv"):
            return Pattern.FROM_ROOT
        if call in ("Reduce", "Gather", "Gatherv"):
            return Pattern.TO_ROOT
        return Pattern.PREFIX if call in ("Scan", "Exscan") else Pattern.ALL_TO_ALL


@dataclass(eq=False, slots=True, kw_only=True)
class BufferUse(Event):
    """A call that is neither RMA nor a message reads and writes memory, until it returns or its request is done."""

    reads: tuple[Buffer, ...] = ()
    writes: tuple[Buffer, ...] = ()
    request: int | None = None


@dataclass(eq=False, slots=True, kw_only=True)
class Collective(BufferUse):
    """A collective on a communicator, its constructors included. The k-th on each member match."""

    comm: Communicator
    pattern: Pattern
    root: Number | None = None
    sources: frozenset[int] | None = None  # ranks in `comm` that this one gets data from; None: all in the pattern
    purpose: str = ""  # on symmetric memory: what the call is for, which must be the same on all members
    size: Number | None = None  # of an allocation, likewise


@dataclass(eq=False, slots=True, kw_only=True)
class RequestDone(Event):
    """A wait for one request, or a test that found it complete."""

    request: int
    is_whole: bool = False  # its operation is complete at the target too


class Drop(Enum):
    FREED = auto()
    LOST = auto()  # overwritten, or out of scope
    ESCAPED = auto()  # code that was not followed may have waited for it


@dataclass(eq=False, slots=True, kw_only=True)
class RequestDropped(Event):
    request: int
    how: Drop


@dataclass(eq=False, slots=True, kw_only=True)
class Release(Event):
    """The life of a block ends. Producers may leave out blocks that no RMA call has named."""

    block: Block
    cause: Death


@dataclass(eq=False, slots=True, kw_only=True)
class MemoryLost(Event):
    """The program's last reference to the memory of a window is gone. Only the window keeps it alive."""

    address: Address  # that of the window's base


@dataclass(eq=False, slots=True, kw_only=True)
class Access(Event):
    """A load or store of `size` bytes, repeated by each `(count, stride)`. Its text has the role `access`."""

    address: Address
    size: Number
    is_store: bool
    repeats: tuple[tuple[int, int], ...] = ()
    is_certain: bool = True  # False behind a branch that was neither known nor guessed
    is_blind: bool = False  # that branch is about a value out of sight, and so may pick one rank
    is_atomic: bool = False  # an atomic of the language
    is_poll: bool = False  # a load that a loop repeats until its value changes
    steers: bool | None = None  # whether the loaded value decides a branch or loop
    block: Block | None = None  # given if MPI allocated it; a producer may leave out one that is alive and holds it


@dataclass(eq=False, slots=True, kw_only=True)
class View(Event):
    """An array of `size` bytes is laid over memory that MPI allocated. Its name has the role `access`."""

    memory: Memory
    size: Number


class ThreadAction(Enum):
    SIGNAL = auto()  # what this thread has done precedes every later OBSERVE of the key on this rank
    OBSERVE = auto()
    LOCK = auto()  # a mutex or critical section, which excludes and does not order
    UNLOCK = auto()
    MEMORY_FENCE = auto()


@dataclass(eq=False, slots=True, kw_only=True)
class ThreadSync(Event):
    """Forks, joins and barriers are all signals and observations. A section, task or iteration is its own thread."""

    action: ThreadAction
    key: Hashable = None


@dataclass(eq=False, slots=True, kw_only=True)
class Gap(Event):
    """Iterations that were not run. They would have made the named calls again.

    Counting calls across ranks stays exact past a gap only if the other ranks have one with the same key there.
    """

    key: Hashable
    calls: frozenset[str]
    windows: frozenset[Window]
    fences: Mapping[Window, Number] | None = None  # how many they would have made, if that is known


@dataclass(eq=False, slots=True, kw_only=True)
class UnseenCommunication(Event):
    """Code that was not followed may have exchanged messages, and so ordered this rank with any other."""


@dataclass(eq=False, slots=True, kw_only=True)
class Resumption(Event):
    """Of the calls before this, the stream has only those on handles and open epochs.

    All ranks resume between the same two blocking collectives or fences of them all. No other call can be counted.
    """


@dataclass(eq=False, slots=True, kw_only=True)
class UnseenAccess(Event):
    """Memory that RMA uses may be loaded or stored here, at bytes that are not known. It is never part of a fault."""

    address: Address
    reason: str  # that of an `Undecided`
    size: Number | None = None  # None: anywhere in the address's space
    may_store: bool = True


@dataclass(eq=False, slots=True, kw_only=True)
class Blind(Event):
    """The producer met a limit here that can hide a fault."""

    check: Check
    reason: str  # that of an `Undecided`


@dataclass(eq=False, slots=True, kw_only=True)
class Finalize(Event):
    """MPI is finalized: by the call, or by mpi4py at exit."""
