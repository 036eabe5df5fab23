"""Datatype constructors and queries, and the address arithmetic that feeds them."""

from __future__ import annotations

from rmacheck.api.constants import MPI, POINTERS
from rmacheck.api.type_constructors import CONSTRUCTORS, NotKnownError, TypeArguments, constructed_layout
from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.mpi.handles import nulled, type_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.objects import Type
from rmacheck.model.datatypes import Datatype
from rmacheck.model.handles import HandleState

_KEEPING_START = ("Type_contiguous", "Type_vector", "Type_create_hvector", "Type_create_resized", "Type_dup")


class _Arguments(TypeArguments):
    constants = MPI

    def __init__(self, call: Invocation) -> None:
        self._call = call

    def takes(self, role: str) -> bool:
        return self._call.takes(role)

    def integer(self, role: str) -> int:
        if (value := self._call.integer(role)) is None:
            raise NotKnownError
        return value

    def array(self, role: str) -> list[int]:
        length = self.integer("ndims" if self.takes("ndims") else "count")
        if (values := self._call.integers(role, length)) is None or len(values) != length:
            raise NotKnownError
        return values

    def find_layout(self, handle: int) -> Datatype | None:
        return type_of(self._call, handle).layout


@models(*CONSTRUCTORS)
def construct(call: Invocation) -> Outputs:
    layout = constructed_layout(call.spec.base, _Arguments(call))
    is_copy = call.spec.base == "Type_dup"
    is_committed = is_copy and type_of(call, call.value("oldtype")).state is not HandleState.UNCOMMITTED
    state = HandleState.VALID if is_committed else HandleState.UNCOMMITTED
    return {"newtype": call.rank.mpi.add(Type(layout, state, call.site, None if layout else _skips_start(call)))}


def _skips_start(call: Invocation) -> bool:
    if call.spec.base not in _KEEPING_START:
        return True
    old = type_of(call, call.value("oldtype"))
    return old.layout.true_bounds[0] != 0 if old.layout else bool(old.skips_start)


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
