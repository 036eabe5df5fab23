"""What a row of the call table says."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from rmacheck.api.acts import Meaning


class Kind(Enum):
    """The family of a call, which decides the events that it gives."""

    WINDOW_CREATE = auto()
    WINDOW = auto()  # free, attach, detach and queries
    SYNC = auto()
    OPERATION = auto()
    MESSAGE = auto()
    COLLECTIVE = auto()
    REQUEST = auto()
    COMMUNICATOR = auto()  # constructors, which are collective
    DATATYPE = auto()
    DATA = auto()  # moves data within a rank, or between it and a file
    MEMORY = auto()
    LIFECYCLE = auto()
    LOCAL = auto()  # concerns no other rank, and gives no event


RMA_KINDS = frozenset({Kind.WINDOW_CREATE, Kind.WINDOW, Kind.SYNC, Kind.OPERATION})


class ArgumentType(Enum):
    BUFFER = auto()
    INT = auto()
    LOGICAL = auto()
    COUNT = auto()
    DISPLACEMENT = auto()
    AINT = auto()
    BYTES = auto()
    OLD_AINT = auto()  # in the removed calls, where Fortran takes a default integer
    BIG_COUNT = auto()
    POINTER = auto()  # a pointer that is returned, or kept for the caller; address-sized in Fortran
    STRING = auto()
    CALLBACK = auto()
    STATUS = auto()
    WIN = auto()
    COMM = auto()
    GROUP = auto()
    DATATYPE = auto()
    OP = auto()
    INFO = auto()
    REQUEST = auto()
    MESSAGE = auto()
    ERRHANDLER = auto()
    FILE = auto()
    SESSION = auto()
    ITEM = auto()  # a value of the type that the call's name gives
    ARGC = auto()  # this and ARGV exist in C alone
    ARGV = auto()


# Types that are left out are MPI's handles, which C names after them.
_C_TYPES = {
    **dict.fromkeys(("BUFFER", "POINTER", "CALLBACK"), "void"),
    **dict.fromkeys(("INT", "LOGICAL", "COUNT", "DISPLACEMENT", "ARGC"), "int"),
    **dict.fromkeys(("AINT", "BYTES", "OLD_AINT"), "MPI_Aint"),
    "BIG_COUNT": "MPI_Count",
    "STRING": "char",
    "ARGV": "char **",
}
_LARGE_C_TYPES = _C_TYPES | {"COUNT": "MPI_Count", "DISPLACEMENT": "MPI_Aint", "BYTES": "MPI_Count"}


class Direction(Enum):
    IN = ""
    OUT = ">"
    INOUT = "<>"


@dataclass(frozen=True, slots=True)
class Parameter:
    """Directions of a buffer say what becomes of the memory that it points to."""

    role: str
    type: ArgumentType
    direction: Direction
    length: str | None  # for an array, the role that holds its length, or `*` if that follows from something else
    keyword: str  # the standard's name for it, which Fortran callers may use

    @property
    def by_address(self) -> bool:
        """Whether C passes a pointer."""
        pointed_to = (ArgumentType.BUFFER, ArgumentType.STRING, ArgumentType.POINTER, ArgumentType.CALLBACK)
        return self.direction is not Direction.IN or self.length is not None or self.type in pointed_to

    @property
    def needs_address_kind(self) -> bool:
        """Whether Fortran must pass an integer as wide as an address."""
        return self.type in (ArgumentType.AINT, ArgumentType.BYTES, ArgumentType.POINTER)

    def c_type(self, large: bool = False) -> str:
        """The type in C; with `large`, in the call's large-count form."""
        name = (_LARGE_C_TYPES if large else _C_TYPES).get(self.type.name) or f"MPI_{self.type.name.capitalize()}"
        if not self.by_address:
            return name
        is_const = self.direction is Direction.IN and self.type not in (ArgumentType.POINTER, ArgumentType.CALLBACK)
        return f"const {name} *" if is_const else f"{name} *"


@dataclass(frozen=True)
class CallSpec:
    name: str  # without the `MPI_` prefix
    kind: Kind
    parameters: tuple[Parameter, ...]  # in C's order, so without Fortran's `ierror`
    base: str  # the call whose meaning it shares: `Put` for `Rput`, `Send` for `Isend`
    returns: str = "int"  # the C type; a call that returns anything but an error code is a function in Fortran
    meaning: Meaning | None = None  # of a call on symmetric memory
    overload: str = ""  # the call that its name stands for with another number of arguments

    @cached_property
    def roles(self) -> frozenset[str]:
        return frozenset(parameter.role for parameter in self.parameters)

    @cached_property
    def fetches_into(self) -> str:
        """The role of the buffer that an operation fills, if it is one that does."""
        written = (each.role for each in self.parameters if each.direction is Direction.OUT)
        return next((role for role in written if role in ("origin", "result")), "")

    @cached_property
    def is_rma(self) -> bool:
        return self.kind in RMA_KINDS


_PARAMETER = re.compile(r"(<>|>|)(\w+)(?:=(\w+))?(?:\[(\w+|\*)\])?(?::(\w+))?")


def parse_parameters(text: str) -> tuple[Parameter, ...]:
    """Read words of the form `[>|<>]role[=keyword][[length]][:type]`. The type defaults to the role."""
    parameters = []
    for word in text.split():
        match = _PARAMETER.fullmatch(word)
        if match is None:
            raise ValueError(f"malformed parameter {word!r}")
        direction, role, keyword, length, type_name = match.groups()
        argument_type = ArgumentType[(type_name or role).upper()]
        parameters.append(Parameter(role, argument_type, Direction(direction), length, keyword or role))
    return tuple(parameters)


def parse_rows(rows: Mapping[Kind, Mapping[str, str]], returns: Mapping[str, str] | None = None) -> dict[str, CallSpec]:
    """The head of a row is a name, with `=Base` if it means the same as another call."""
    heads = ((kind, *head.partition("="), row) for kind, own in rows.items() for head, row in own.items())
    return {
        name: CallSpec(name, kind, parse_parameters(row), base or name, (returns or {}).get(name, "int"))
        for kind, name, _, base, row in heads
    }
