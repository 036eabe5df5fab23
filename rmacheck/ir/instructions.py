"""Instructions, and the terminators that end a block. Each is located at the start of its call or statement."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

from rmacheck.ir.expressions import Expression, Local, Temp, Type
from rmacheck.model.location import Location, Spelling
from rmacheck.model.memory import Axis, Death, Element, Storage


@dataclass(eq=False, slots=True)
class Set:
    location: Location
    result: Temp
    value: Expression


@dataclass(eq=False, slots=True)
class Store:
    """`text` is given for a write that the user wrote, and left out for the front end's own."""

    location: Location
    address: Expression
    value: Expression
    type: Type
    text: str = ""


@dataclass(eq=False, slots=True)
class Touch:
    """A read or write of many bytes: an array statement, a zeroing initializer, input or output.

    It covers `size` bytes, repeated by each `(count, stride)`. A write leaves `fill` in each item, if given with
    the item's type, and unknown values otherwise.
    """

    location: Location
    address: Expression
    size: Expression
    is_store: bool
    text: str = ""
    repeats: tuple[tuple[Expression, Expression], ...] = ()
    fill: tuple[Expression, Type] | None = None


@dataclass(eq=False, slots=True)
class Declare:
    """A local begins a new life, uninitialized. One that is never declared lives from its first use."""

    location: Location
    variable: Local
    size: Expression | None = None  # of a variable-length array


@dataclass(eq=False, slots=True)
class Allocate:
    """A new block. One with stack storage dies when the function returns, as all locals do."""

    location: Location
    result: Temp
    size: Expression
    storage: Storage
    name: str = ""
    element: Element | None = None


@dataclass(eq=False, slots=True)
class EndLife:
    """The block at `address` dies. A null address is ignored."""

    location: Location
    address: Expression
    cause: Death


@dataclass(eq=False, slots=True)
class Call:
    """Arguments go by value: a language that passes by reference passes addresses."""

    location: Location
    result: Temp | None
    callee: Expression
    arguments: tuple[Expression, ...]
    texts: tuple[str, ...] = ()  # the arguments' source text
    read_only: frozenset[int] = frozenset()  # positions through which even a callee without source cannot write
    has_thrown: Temp | None = None  # gets whether the callee ends in a throw, which otherwise is a failure


@dataclass(frozen=True, slots=True)
class MpiArgument:
    """What C would pass: an address if `Parameter.by_address`, else the value. Strings may be either."""

    value: Expression
    text: str = ""
    width: int | None = None  # bytes of the integer, or of the array's items, where the language does not convert
    element: Element | None = None  # the declared type of what a buffer holds
    is_literal: bool = False
    is_strided: bool = False  # a section that is passed by descriptor
    unprotected_use: Location | None = None  # a use of the buffer that a compiler may move across its completion
    axes: tuple[Axis, ...] = ()  # of the array that is passed, or that a pointer is to get


@dataclass(eq=False, slots=True)
class MpiCall:
    """A call in the table. `result` gets what C returns; a Fortran front end stores that in `ierror`."""

    location: Location
    result: Temp | None
    name: str  # a key of `api.calls.CALLS`
    arguments: Mapping[str, MpiArgument]  # by role; one that is left out is unknown
    written_at: Location  # the entry of `Unit.call_sites` that it comes from, which may be in a macro's definition
    spelling: Spelling = Spelling.MPI
    large: bool = False
    first_index: int = 0  # how the binding numbers the first request of an array
    missing: tuple[str, ...] = ()  # arguments that the binding requires and the call lacks, such as `ierror`
    error_text: str = ""  # what a Fortran call passes as `ierror`


@dataclass(eq=False, slots=True)
class Opaque:
    """A statement that was not understood. Like a call without source, it may change what `reaches` can reach."""

    location: Location
    reason: str
    reaches: tuple[Expression, ...] = ()
    may_call_mpi: bool = False  # its text names an MPI call, so it may have used any window


class Awaited(Enum):
    TEAM = auto()  # a barrier, written or implied
    TASKS = auto()  # `taskwait`
    MEMORY = auto()  # `flush`


@dataclass(eq=False, slots=True)
class Await:
    location: Location
    awaited: Awaited


Instruction: TypeAlias = Set | Store | Touch | Declare | Allocate | EndLife | Call | MpiCall | Opaque | Await


@dataclass(eq=False, slots=True)
class Jump:
    location: Location
    target: int


@dataclass(eq=False, slots=True)
class Branch:
    """Goes to `then` unless the condition is zero.

    A counted loop is recognized when its first block ends in a comparison of a variable with a bound, and one store
    in the loop adds a step to that variable.
    """

    location: Location
    condition: Expression
    then: int
    otherwise: int
    text: str = ""  # the condition's source text


@dataclass(eq=False, slots=True)
class Return:
    location: Location
    value: Expression | None = None


@dataclass(eq=False, slots=True)
class Stop:
    """The process ends. A failure (abort, failed assertion, uncaught exception) drops the path."""

    location: Location
    is_failure: bool
    is_throw: bool = False  # the caller may go on, by `Call.has_thrown`


class Construct(Enum):
    TEAM = auto()  # `parallel`: every thread of a new team runs the body, and then they join
    ONCE = auto()  # `single`, a `section`, or a whole worksharing loop: any one thread runs it, with no barrier
    ITERATION = auto()  # the body of a worksharing loop, concurrent with its other iterations
    MASTER = auto()
    TASK = auto()
    CRITICAL = auto()
    ORDERED = auto()  # follows every earlier region of this kind and name: `ordered`, or a task's `depend`
    ATOMIC = auto()


@dataclass(eq=False, slots=True)
class EnterRegion:
    """Runs `body`, up to its `LeaveRegion`, under an OpenMP construct, and goes on at `after`."""

    location: Location
    construct: Construct
    body: int
    after: int
    private: tuple[Local, ...] = ()  # each thread works on a copy; locals declared in the body need no mention
    name: str = ""
    threads: Expression | None = None  # how many a team asks for, which is 0 if its `if` clause is false


@dataclass(eq=False, slots=True)
class LeaveRegion:
    location: Location
    target: int  # the region's `after`


Terminator: TypeAlias = Jump | Branch | Return | Stop | EnterRegion | LeaveRegion


def successors(terminator: Terminator) -> tuple[int, ...]:
    if type(terminator) is Jump or type(terminator) is LeaveRegion:  # `match` takes several times as long
        return (terminator.target,)
    if type(terminator) is Branch:
        return terminator.then, terminator.otherwise
    return (terminator.body, terminator.after) if type(terminator) is EnterRegion else ()


def result_of(instruction: Instruction) -> Temp | None:
    return instruction.result if isinstance(instruction, Set | Allocate | Call | MpiCall) else None


def operands(instruction: Instruction | Terminator) -> tuple[Expression, ...]:
    match instruction:
        case Set(value=value) | Allocate(size=value) | EndLife(address=value) | Branch(condition=value):
            return (value,)
        case Store(address=address, value=value):
            return address, value
        case Touch(address=address, size=size, repeats=repeats, fill=fill):
            return (address, size, *(part for repeat in repeats for part in repeat), *(fill[:1] if fill else ()))
        case Declare(variable=variable, size=length):
            return (variable,) if length is None else (variable, length)
        case Call(callee=callee, arguments=arguments):
            return (callee, *arguments)
        case MpiCall(arguments=by_role):
            return tuple(argument.value for argument in by_role.values())
        case Opaque(reaches=reaches):
            return reaches
        case Return(value=returned) | EnterRegion(threads=returned) if returned is not None:
            return (returned,)
    return ()
