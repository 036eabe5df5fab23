"""The type map that each datatype constructor makes of its arguments, in a scan and in a trace."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace

from rmacheck.model import datatypes
from rmacheck.model.datatypes import Datatype, Distribution


class NotKnownError(Exception):
    pass


class TypeArguments(ABC):
    """A constructor's arguments by role. Asking for one that is not known raises `NotKnownError`."""

    constants: Mapping[str, int]  # the library's

    @abstractmethod
    def takes(self, role: str) -> bool: ...

    @abstractmethod
    def integer(self, role: str) -> int: ...

    @abstractmethod
    def array(self, role: str) -> list[int]: ...

    @abstractmethod
    def find_layout(self, handle: int) -> Datatype | None: ...

    def layout_of(self, handle: int) -> Datatype:
        if (layout := self.find_layout(handle)) is None:
            raise NotKnownError
        return layout

    @property
    def old(self) -> Datatype:
        return self.layout_of(self.integer("oldtype"))

    @property
    def lengths(self) -> list[int]:
        if self.takes("lengths"):
            return self.array("lengths")
        return [self.integer("length")] * len(self.array("displacements"))

    @property
    def is_fortran_order(self) -> bool:
        return self.integer("order") == self.constants["ORDER_FORTRAN"]


def _darray(given: TypeArguments) -> Datatype:
    known = {given.constants[f"DISTRIBUTE_{kind.name}"]: kind for kind in Distribution}
    kinds, grid = given.array("distributions"), given.array("grid")
    if not all(kind in known for kind in kinds) or min(grid, default=0) < 1:
        raise NotKnownError
    lengths = [
        None if length == given.constants["DISTRIBUTE_DFLT_DARG"] else length for length in given.array("lengths")
    ]
    distributions = [known[kind] for kind in kinds]
    rank, sizes = given.integer("rank"), given.array("sizes")
    return datatypes.darray(rank, sizes, distributions, lengths, grid, given.is_fortran_order, given.old)


def _indexed(given: TypeArguments) -> Datatype:
    return datatypes.indexed(given.lengths, given.array("displacements"), given.old)


def _hindexed(given: TypeArguments) -> Datatype:
    return datatypes.hindexed(given.lengths, given.array("displacements"), given.old)


CONSTRUCTORS: dict[str, Callable[[TypeArguments], Datatype]] = {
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
        given.lengths, given.array("displacements"), [given.layout_of(handle) for handle in given.array("types")]
    ),
    "Type_create_subarray": lambda given: datatypes.subarray(
        given.array("sizes"), given.array("subsizes"), given.array("starts"), given.is_fortran_order, given.old
    ),
    "Type_create_darray": _darray,
    "Type_create_resized": lambda given: datatypes.resized(given.old, given.integer("lb"), given.integer("extent")),
    "Type_dup": lambda given: replace(given.old, name=""),
}


def constructed_layout(call: str, given: TypeArguments) -> Datatype | None:
    """None if an argument is not known."""
    try:
        return CONSTRUCTORS[call](given)
    except NotKnownError:
        return None
