"""Datatype constructors and queries, and the address arithmetic that feeds them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from rmacheck.api.constants import MPI, POINTERS
from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.mpi.handles import nulled, type_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.objects import Type
from rmacheck.interpreter.values import Value
from rmacheck.model import datatypes
from rmacheck.model.datatypes import Datatype, Distribution
from rmacheck.model.handles import HandleState

_DISTRIBUTIONS = {MPI[f"DISTRIBUTE_{kind.name}"]: kind for kind in Distribution}


class _NotKnownError(Exception):
    pass


class _Arguments:
    """A constructor's arguments, each of which has to be known."""

    def __init__(self, call: Invocation) -> None:
        self.call = call

    def integer(self, role: str) -> int:
        if (value := self.call.integer(role)) is None:
            raise _NotKnownError
        return value

    def array(self, role: str) -> list[int]:
        length = self.integer("ndims" if self.call.takes("ndims") else "count")
        if (values := self.call.integers(role, length)) is None or len(values) != length:
            raise _NotKnownError
        return values

    def layout(self, handle: Value) -> Datatype:
        if (layout := type_of(self.call, handle).layout) is None:
            raise _NotKnownError
        return layout

    @property
    def old(self) -> Datatype:
        return self.layout(self.call.value("oldtype"))

    @property
    def lengths(self) -> list[int]:
        if self.call.takes("lengths"):
            return self.array("lengths")
        return [self.integer("length")] * len(self.array("displacements"))

    @property
    def is_fortran_order(self) -> bool:
        return self.integer("order") == MPI["ORDER_FORTRAN"]


def _darray(given: _Arguments) -> Datatype:
    kinds, grid = given.array("distributions"), given.array("grid")
    if not all(kind in _DISTRIBUTIONS for kind in kinds) or min(grid, default=0) < 1:
        raise _NotKnownError
    lengths = [None if length == MPI["DISTRIBUTE_DFLT_DARG"] else length for length in given.array("lengths")]
    distributions = [_DISTRIBUTIONS[kind] for kind in kinds]
    rank, sizes = given.integer("rank"), given.array("sizes")
    return datatypes.darray(rank, sizes, distributions, lengths, grid, given.is_fortran_order, given.old)


def _indexed(given: _Arguments) -> Datatype:
    return datatypes.indexed(given.lengths, given.array("displacements"), given.old)


def _hindexed(given: _Arguments) -> Datatype:
    return datatypes.hindexed(given.lengths, given.array("displacements"), given.old)


_CONSTRUCTORS: dict[str, Callable[[_Arguments], Datatype]] = {
    "Type_contiguous": lambda given: datatypes.contiguous(given.integer("count"), given.old),
    "Type_vector": lambda given: datatypes.vector(
        given.integer("count"), given.integer("length"), given.integer("stride"), given.old
    ),
    "Type_create_hvector": lambda given: datatypes.hvector(
        given.integer("count"), given.integer("length"), given.integer("stride"), given.old
    ),
    "Type_indexed": _indexed,
    "Type_create_indexed_block": _indexed,
    "Type_create_hindexed": _hindexed,
    "Type_create_hindexed_block": _hindexed,
    "Type_create_struct": lambda given: datatypes.struct(
        given.lengths, given.array("displacements"), [given.layout(handle) for handle in given.array("types")]
    ),
    "Type_create_subarray": lambda given: datatypes.subarray(
        given.array("sizes"), given.array("subsizes"), given.array("starts"), given.is_fortran_order, given.old
    ),
    "Type_create_darray": _darray,
    "Type_create_resized": lambda given: datatypes.resized(given.old, given.integer("lb"), given.integer("extent")),
    "Type_dup": lambda given: replace(given.old, name=""),
}


@models(*_CONSTRUCTORS)
def construct(call: Invocation) -> Outputs:
    try:
        layout = _CONSTRUCTORS[call.spec.base](_Arguments(call))
    except _NotKnownError:
        layout = None
    is_copy = call.spec.base == "Type_dup"
    is_committed = is_copy and type_of(call, call.value("oldtype")).state is not HandleState.UNCOMMITTED
    state = HandleState.VALID if is_committed else HandleState.UNCOMMITTED
    return {"newtype": call.rank.mpi.add(Type(layout, state, call.site))}


@models("Type_commit")
def commit(call: Invocation) -> Outputs:
    rank, handle = call.rank, call.value("datatype")
    for known, datatype in rank.mpi.every(Type):
        may_be_named = known == handle if isinstance(handle, int) else known in rank.heap.mislaid
        if may_be_named and datatype.state is HandleState.UNCOMMITTED:
            datatype.state = HandleState.VALID
    return {"datatype": handle}


@models("Type_free")
def free(call: Invocation) -> Outputs:
    if (datatype := call.rank.mpi.find(call.value("datatype"), Type)) is not None:
        datatype.state, datatype.changed_at = HandleState.FREED, call.site
    return {"datatype": nulled(call, "datatype", "DATATYPE_NULL")}


@models("Type_size", "Type_get_extent", "Type_get_true_extent")
def measure(call: Invocation) -> Outputs:
    handle = call.value("datatype")
    if (layout := type_of(call, handle).layout) is None:
        return {"size": call.rank.symbols.named(("size of", call.rank.index, handle), 0, is_uniform=False)}
    low, high = layout.true_bounds if call.spec.base == "Type_get_true_extent" else (layout.lower, layout.upper)
    return {"size": layout.size, "lb": low, "ub": high, "extent": high - low}


@models("Get_address")
def get_address(call: Invocation) -> Outputs:
    location = call.value("location")
    return {"address": 0 if location == POINTERS["BOTTOM"] else location}


@models("Aint_add", "Aint_diff")
def compute_address(call: Invocation) -> Outputs:
    left, right = (call.value(parameter.role) for parameter in call.spec.parameters)
    return {"return": arithmetic.binary(call.rank.symbols, "+" if call.spec.base == "Aint_add" else "-", left, right)}
