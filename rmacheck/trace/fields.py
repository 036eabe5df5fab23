"""Which calls of the table the shim wraps, and what it takes from their arguments."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum, auto

from rmacheck.api.acts import Act
from rmacheck.api.calls import CALLS
from rmacheck.api.dialects.dialect import Dialect
from rmacheck.api.dialects.known import BY_NAME, LAYERED
from rmacheck.api.signature import ArgumentType, CallSpec, Direction, Kind, Parameter
from rmacheck.api.symmetric import SYMMETRIC_ROLES
from rmacheck.trace.format import Layout

# They hand out datatypes that no recorded constructor made. Only the fact of the call is recorded.
TYPE_SOURCES = (
    "Type_get_contents",
    "Type_create_f90_integer",
    "Type_create_f90_real",
    "Type_create_f90_complex",
    "File_get_view",
)
# Outside the table too: they exchange data in ways that the rules do not follow.
UNFOLLOWED = (
    *("Psend_init", "Precv_init", "Pready", "Pready_range", "Pready_list", "Parrived"),
    *("Comm_spawn", "Comm_spawn_multiple", "Comm_accept", "Comm_connect", "Comm_join", "Intercomm_create_from_groups"),
)
# The local calls that are recorded. The last two are so only once for each communicator of a node.
NODE_QUERIES = ("Comm_size", "Comm_compare")
_RECORDED = ("Comm_free", *NODE_QUERIES)
SESSION_CALLS = ("Session_init", "Session_finalize")
# Of these, the last on each window and target tells which epochs are open.
EPOCH_CALLS = ("Win_fence", "Win_lock", "Win_unlock", "Win_lock_all", "Win_unlock_all")
_LASTING = ("Win_free", "Win_attach", "Win_detach", "Win_set_info", "Win_shared_query", "Request_free")
_LASTING_ACTS = (Act.ALLOCATE, Act.FREE, Act.POINT, Act.MAKE_CONTEXT, Act.FREE_CONTEXT)
_LASTING_KINDS = (Kind.WINDOW_CREATE, Kind.COMMUNICATOR, Kind.DATATYPE, Kind.MEMORY, Kind.LIFECYCLE, Kind.LOCAL)

# What the wrapper of a call on symmetric memory adds to its arguments: a size, and where a flag and the result are.
BYTES, FOUND, RESULT = 10, 11, 12
HANDLE = 0  # in place of a width: that of the library's handles

_IGNORED_TYPES = {
    ArgumentType.ARGC,
    ArgumentType.ARGV,
    ArgumentType.CALLBACK,
    ArgumentType.ERRHANDLER,
    ArgumentType.FILE,
    ArgumentType.ITEM,
}
_WIDTHS = {"int": 4, "void": 8, "MPI_Aint": 8, "MPI_Count": 8}


class Source(IntEnum):
    """How the shim gets a field from an argument. Those from ARRAY on give arrays."""

    NOTHING = 0
    VALUE = auto()
    WATCHED = auto()  # an address whose block's end is to be recorded
    POINTEE = auto()
    STRING = auto()  # its length
    IS_SYMMETRIC = auto()  # whether the library takes an address for that
    INFO = auto()
    ARRAY = auto()
    SEND_ARRAY = auto()  # an item for each rank, on the ranks where MPI reads it
    RECEIVE_ARRAY = auto()
    INDICES = auto()
    STATUSES = auto()
    GROUP = auto()
    COMMUNICATOR = auto()
    SEGMENTS = auto()


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    source: Source
    argument: int
    width: int = 8
    length: int = -1  # the argument that holds an array's length

    @property
    def label(self) -> str:
        return self.name + ("{}" if self.source is Source.INFO else "[]" if self.source >= Source.ARRAY else "")


@dataclass(frozen=True, slots=True)
class Wrapped:
    """One signature that the shim exports."""

    spec: CallSpec
    is_large: bool = False
    dialect: Dialect = BY_NAME["MPI"]

    @property
    def symbols(self) -> list[str]:
        if self.dialect.name != "MPI":
            return [self.dialect.spelling.call(self.spec.name)]
        name = f"MPI_{self.spec.name}{'_c' * self.is_large}"
        return [name, f"P{name}"]  # Fortran bindings call the second

    @property
    def layout(self) -> Layout:
        inputs, outputs = (tuple(field.label for field in fields) for fields in (self.inputs(), self.outputs()))
        return Layout(self.spec.name, self.dialect.name, inputs, outputs)

    def position(self, role: str | None) -> int:
        """Where an argument stands, or -1."""
        return next((index for index, each in enumerate(self.spec.parameters) if each.role == role), -1)

    def inputs(self) -> Iterator[Field]:
        for index, parameter in enumerate(self.spec.parameters):
            role, width = parameter.role, self._width(parameter)
            if parameter.type in (ArgumentType.WIN, ArgumentType.REQUEST) and parameter.by_address:
                yield Field(f"{role}_at", Source.VALUE, index)
            source = self._input_source(parameter)
            if source is not Source.NOTHING:
                yield Field(role, source, index, width, self.position(parameter.length))
            if self.spec.meaning and role in SYMMETRIC_ROLES:
                yield Field(f"{role}_is_symmetric", Source.IS_SYMMETRIC, index)

    def outputs(self) -> Iterator[Field]:
        spec = self.spec
        if spec.meaning:
            yield from [Field("made", Source.POINTEE, self.position("made"))] * ("made" in spec.roles)
            yield from [Field("return", Source.POINTEE, RESULT)] * (spec.returns == "void *")
            return
        if spec.kind in (Kind.WINDOW, Kind.LIFECYCLE, Kind.LOCAL, Kind.DATA) and "request" not in spec.roles:
            return
        for index, parameter in enumerate(spec.parameters):
            if parameter.direction is not Direction.OUT or parameter.type is ArgumentType.BUFFER:
                continue
            if parameter.type is not ArgumentType.STATUS:
                source = Source.INDICES if parameter.length else Source.POINTEE
                yield Field(parameter.role, source, index, self._width(parameter))
            elif not self.dialect.is_layered:
                yield Field("statuses", Source.STATUSES, index)
            # A duplicate has its parent's members, and may not be asked for them until its request is done.
            if parameter.type is ArgumentType.COMM and spec.base != "Comm_dup":
                yield Field("members", Source.COMMUNICATOR, index, HANDLE)
        if spec.name == "Win_allocate_shared":
            yield Field("segments", Source.SEGMENTS, self.position("win"), HANDLE)

    def _width(self, parameter: Parameter) -> int:
        name = parameter.c_type(self.is_large).removeprefix("const ").rstrip(" *")
        return self.dialect.handle_widths.get(name, _WIDTHS.get(name, HANDLE))

    def _input_source(self, parameter: Parameter) -> Source:
        spec = self.spec
        if parameter.type is ArgumentType.BUFFER:
            if spec.meaning and parameter.role not in ("origin", "result"):
                return Source.VALUE
            return Source.WATCHED if spec.is_rma and spec.name != "Win_detach" else Source.VALUE
        if parameter.direction is Direction.OUT or parameter.type in _IGNORED_TYPES:
            return Source.NOTHING
        if parameter.type in (ArgumentType.INFO, ArgumentType.GROUP, ArgumentType.STRING):
            return Source[parameter.type.name] if spec.is_rma else Source.NOTHING
        if parameter.length is None:
            return Source.POINTEE if parameter.direction is Direction.INOUT else Source.VALUE
        if spec.kind is Kind.COMMUNICATOR or spec.base.startswith("Neighbor"):
            return Source.NOTHING
        if parameter.length == "*":
            return Source.SEND_ARRAY if parameter.role.startswith("s") else Source.RECEIVE_ARRAY
        return Source.ARRAY


def lasts(name: str) -> bool:
    """Whether later records rest on a call, so that it is recorded in a pause too."""
    if name not in CALLS:
        return not name.startswith(("Pready", "Parrived"))
    if (meaning := CALLS[name].meaning) and meaning.act in _LASTING_ACTS:
        return True
    return CALLS[name].kind in _LASTING_KINDS or name in _LASTING or name.endswith("_init")


def wrapped_calls(declared: Collection[str]) -> list[Wrapped]:
    """`declared` are the functions in the library's mpi.h. mpi4py would call any other that the shim exported."""
    specs = [spec for spec in CALLS.values() if spec.kind is not Kind.LOCAL or spec.name in _RECORDED]
    specs += [CallSpec(name, Kind.LOCAL, (), name) for name in (*TYPE_SOURCES, *UNFOLLOWED, *SESSION_CALLS)]
    calls = []
    for spec in specs:
        # Removed from mpi.h, these live on beneath the Fortran bindings.
        is_removed = any(parameter.type is ArgumentType.OLD_AINT for parameter in spec.parameters)
        if f"MPI_{spec.name}" in declared or is_removed:
            calls.append(Wrapped(spec))
        if f"MPI_{spec.name}_c" in declared:
            calls.append(Wrapped(spec, is_large=True))
        calls += (Wrapped(spec, dialect=dialect) for dialect in LAYERED if dialect.has_call(spec))
    return calls


def own_calls(dialect: Dialect, declared: Iterable[str]) -> list[Wrapped]:
    """Those of a library with names of its own. One that is generic in the standard may take anything here."""
    specs = filter(None, map(dialect.find_call, sorted(declared)))
    return [
        Wrapped(spec, dialect=dialect)
        for spec in specs
        if spec.kind is not Kind.LOCAL
        if not (spec.meaning and spec.meaning.act in (Act.OPERATE, Act.EXCHANGE) and not spec.meaning.item)
    ]
