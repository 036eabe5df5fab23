"""The memory that a call names."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from rmacheck.model.basic_types import TypeClass
from rmacheck.model.handles import TypeUse
from rmacheck.model.location import Site
from rmacheck.model.numbers import Number

NO_SPACE = 0  # where a plain number that is used as an address points
FIRST_PAGE_END = 4096  # no object lies below, so a datatype that starts there holds no absolute addresses


@dataclass(frozen=True, slots=True)
class Address:
    """A byte of a space: one process or shared segment in a trace, one object in a scan.

    Space ids are unique over all ranks. Positive spaces never overlap. A negative one is memory from code that was
    not seen: it is itself, and may also be any other space.
    """

    space: int
    offset: Number


class Storage(Enum):
    STACK = auto()
    STATIC = auto()
    HEAP = auto()
    ALLOC_MEM = auto()
    WINDOW = auto()  # allocated by the library with a window
    SYMMETRIC = auto()  # allocated by all ranks together
    TEMPORARY = auto()


@dataclass(frozen=True, slots=True)
class Scalar:
    """A declared arithmetic type, at `offset` in its element, `count` times in a row."""

    name: str
    type_class: TypeClass
    size: int
    offset: int = 0
    count: int = 1


@dataclass(frozen=True, slots=True)
class Element:
    """The declared type of an array's elements, or of a lone variable."""

    size: int
    members: tuple[Scalar, ...]  # one for an arithmetic type


class Axis(NamedTuple):
    """Of an array, as its subscripts are written."""

    lower: int
    stride: int  # in bytes


@dataclass(frozen=True, slots=True)
class Block:
    """One variable or allocation."""

    start: Address
    size: Number | None
    storage: Storage | None
    name: str = ""
    made_at: Site | None = None


class Death(Enum):
    FREED = auto()
    REALLOCATED = auto()
    OUT_OF_SCOPE = auto()
    COLLECTED = auto()
    TEMPORARY = auto()  # a copy that the compiler made for one call
    WINDOW_FREED = auto()


@dataclass(frozen=True, slots=True)
class Expiry:
    cause: Death
    site: Site


class PointerFlaw(Enum):
    NULL = auto()  # `MPI_BOTTOM` is no flaw: it has the address `Address(NO_SPACE, 0)` in a scan
    UNINITIALIZED = auto()
    STRIDED = auto()  # an array section passed by descriptor, which only some libraries can follow


@dataclass(frozen=True, slots=True)
class Memory:
    """Where a pointer argument points."""

    address: Address | None
    block: Block | None = None
    element: Element | None = None  # as declared at `address`
    flaw: PointerFlaw | None = None
    expired: Expiry | None = None  # set if the block had died before the call
    pointee: Block | None = None  # set if what lies at `address` is a pointer to the start of this block
    axes: tuple[Axis, ...] = ()  # of the array that begins at `address`, if they are known

    @property
    def room(self) -> Number | None:
        """The bytes from the address to the end of its block."""
        if not (self.address and self.block) or self.block.size is None:
            return None
        return self.block.size - (self.address.offset - self.block.start.offset)


@dataclass(frozen=True, slots=True)
class Buffer:
    role: str  # the call table's name for the pointer, and so its key in `Site.texts`
    memory: Memory
    count: Number | None
    datatype: TypeUse
