"""Places in the user's source."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

_ADDRESS_OF = re.compile(r"& ?(\()?((?:[\w.:]|->|\[[^]]*\])+)(?(1)\))")
LIBRARY = "library"  # among a site's texts: the binary without debug information that makes the call
FORTRAN_SUFFIX = re.compile(r"\.(f|for|ftn|f77|fpp|f90|f95|f03|f08|f18|fypp|cuf)$", re.IGNORECASE)
_LITERAL = re.compile(r"-?\d\w*|[a-z]*MPI[_.][A-Z0-9_]+")


class Location(NamedTuple):  # a tuple, since it is hashed and compared a great deal
    """Lines and columns count from 1, and 0 is unknown. Columns count characters."""

    path: str
    line: int
    column: int = 0
    function: str = ""  # given only where there is no line, as in a binary without debug information

    def __str__(self) -> str:
        if not self.line:
            return f"{self.path}({self.function})" if self.function else self.path
        return f"{self.path}:{self.line}:{self.column}" if self.column else f"{self.path}:{self.line}"


class Extract(NamedTuple):
    """Text that matters to an analysis, while the numbers of its lines do not. Blank lines count for nothing."""

    path: str
    text: str
    first_line: int = 1


class Spelling:
    """How the program writes the model's calls and constants, so that a message can write them the same way.

    Each is made once, and compared by identity.
    """

    MPI: ClassVar[Spelling]
    MPI4PY: ClassVar[Spelling]
    _made: ClassVar[dict[str, Spelling]] = {}

    def __init__(self, prefix: str, library: str = "MPI") -> None:
        self.prefix, self.library = prefix, library
        self._made.setdefault(prefix, self)

    def __reduce__(self) -> tuple[object, ...]:
        return Spelling.of, (self.prefix,)

    @staticmethod
    def of(prefix: str) -> Spelling:
        return Spelling._made[prefix]

    def call(self, name: str) -> str:
        """Spell a call given without its prefix, such as `Win_flush` or `Put`."""
        if self is Spelling.MPI4PY:
            return name.removeprefix("Win_").capitalize()
        return ("MPI_" if name == "Barrier" else self.prefix) + name  # a layered library leaves that to MPI

    def constant(self, name: str) -> str:
        """Spell a constant given without its prefix, such as `MODE_NOCHECK`."""
        return self.prefix + name

    def mpi_constant(self, name: str) -> str:
        """Spell a constant that a layered library takes from MPI, such as a datatype."""
        return (self if self is Spelling.MPI4PY else Spelling.MPI).constant(name)

    def phrase(self, text: str) -> str:
        """A sentence, with the library's own words for the model's nouns."""
        return text

    def statement(self, name: str, like: Site) -> str | None:
        """A call that goes with another, if its arguments are not those of MPI."""
        return None


Spelling.MPI, Spelling.MPI4PY = Spelling("MPI_"), Spelling("MPI.")


@dataclass(unsafe_hash=True, slots=True)  # never changed, but a frozen class is much slower to make
class Site:
    """A call or statement, as one call path reached it."""

    location: Location
    call: str = ""  # the call table's name, such as `Win_fence`; empty for other statements
    spelling: Spelling = Spelling.MPI
    callers: tuple[Location, ...] = ()  # innermost first
    texts: Mapping[str, str] = field(default_factory=dict, compare=False)  # each argument's source text, by role
    written_at: Location | None = field(default=None, compare=False)  # of an RMA call, perhaps in a macro's definition
    stack: tuple[Location, ...] = field(init=False, compare=False, repr=False)  # the location, then the callers

    def __post_init__(self) -> None:
        self.stack = self.location, *self.callers

    @property
    def title(self) -> str:
        """The call's name as the user would write it."""
        return self.spelling.call(self.call)

    @property
    def is_fortran(self) -> bool:
        return "ierror" in self.texts or FORTRAN_SUFFIX.search(self.location.path) is not None

    def text(self, role: str) -> str:
        """An argument as the user wrote it, on one line; empty if that is not known."""
        return " ".join(self.texts.get(role, "").split())

    def is_literal(self, role: str) -> bool:
        """Whether an argument is written as a number or as one of MPI's constants, which no caller changes."""
        return _LITERAL.fullmatch(self.text(role)) is not None

    def is_left_out(self, role: str) -> bool:
        """Whether the call is known to leave an argument to mpi4py's default."""
        return self.spelling is Spelling.MPI4PY and bool(self.texts) and self.texts.keys().isdisjoint((role, "*"))

    def variable(self, role: str) -> str:
        """What an argument names: `cells[2]` for `&cells[2]`."""
        text = self.text(role)
        address = _ADDRESS_OF.fullmatch(text)
        return address[2] if address else text
