"""The values of an abstract run. An unknown one is an affine term of a symbol."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from rmacheck.api.constants import FIRST_CREATED_HANDLE
from rmacheck.model.location import Site
from rmacheck.model.numbers import Affine, Number

if TYPE_CHECKING:
    from rmacheck.interpreter.blocks import Block
    from rmacheck.interpreter.contents import Contents


class Uninitialized(Enum):
    VALUE = auto()


UNINITIALIZED = Uninitialized.VALUE


@dataclass(unsafe_hash=True, slots=True)  # never changed, but a frozen class is much slower to make
class Pointer:
    block: Block
    offset: Number = 0
    cut_at: Site | None = None  # where it went through an integer narrower than an address

    def __add__(self, distance: Number) -> Pointer:
        return Pointer(self.block, self.offset + distance, self.cut_at)


@dataclass(frozen=True, slots=True)
class Callee:
    name: str


class Overflowed(int):
    """What was left of a result too large for its type."""

    site: Site

    def __new__(cls, value: int, site: Site) -> Overflowed:
        self = super().__new__(cls, value)
        self.site = site
        return self


class Sampled(int):
    """A number that was chosen for an input."""

    doubt: object  # the outermost one under which it was read

    def __new__(cls, value: int, doubt: object) -> Sampled:
        self = super().__new__(cls, value)
        self.doubt = doubt
        return self


class GroupSize(int):
    """The number of ranks, as MPI has told it."""


class Nulled(int):
    """The null handle that a call to free an object left behind."""

    was: int

    def __new__(cls, null: int, was: int) -> Nulled:
        self = super().__new__(cls, null)
        self.was = was
        return self


class Foreign:
    """A value that only its language's runtime understands. The core copies it, and compares it with `==`."""

    __slots__ = ()

    def holds(self) -> Iterable[Value]:
        """What code that is given this value can reach through it."""
        return ()

    def truth(self) -> bool | None:
        return None


Value: TypeAlias = "int | float | str | Affine | Pointer | Callee | Contents | Foreign | Uninitialized"

Result = TypeVar("Result")

# A computation that may have to wait for other ranks. It yields what it waits for, and is sent whether that came.
Steps: TypeAlias = Generator[Callable[[], bool], bool, Result]


def is_created_handle(value: Value) -> bool:
    return isinstance(value, int) and FIRST_CREATED_HANDLE <= value < FIRST_CREATED_HANDLE + 0x100_0000


def is_reference(value: Value) -> bool:
    """Whether the value names something, unlike the plain data that bulk writes and remote ranks change."""
    return isinstance(value, Pointer | Callee | Foreign) or is_created_handle(value)
