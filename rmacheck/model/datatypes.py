"""Datatypes as type maps, with MPI's constructors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from rmacheck.model.basic_types import BASIC_TYPES, PAIR_MEMBERS, BasicType
from rmacheck.model.footprint import Strided
from rmacheck.model.numbers import Number
from rmacheck.model.signatures import Signature, concatenated, repeated


class Piece(NamedTuple):
    basic: BasicType
    bytes: Strided


@dataclass(frozen=True)
class Datatype:
    pieces: tuple[Piece, ...]
    signature: Signature  # a pair type stands here as its two members, and among the pieces as one
    size: int
    lower: int
    upper: int
    alignment: int = 1
    # A bound set by `resized` or a marker outranks the data's own in every type built on this one.
    lower_is_set: bool = False
    upper_is_set: bool = False
    name: str = ""  # of a predefined type, without the `MPI_` prefix
    may_span_objects: bool = False  # it has byte displacements, which may be the distances between separate objects

    @property
    def extent(self) -> int:
        return self.upper - self.lower

    @cached_property
    def true_bounds(self) -> tuple[int, int]:
        """The first byte of data, and one past the last."""
        lows, highs = [piece.bytes.low for piece in self.pieces], [piece.bytes.high for piece in self.pieces]
        return min(lows, default=0), max(highs, default=0)

    def reach(self, start: Number, count: Number) -> tuple[Number, Number]:
        """The first byte of `count` items at `start`, and one past their last, taking it that there are some."""
        low, high = self.true_bounds
        spread = (count - 1) * self.extent
        return (start + low + spread, start + high) if self.extent < 0 else (start + low, start + high + spread)

    @property
    def runs(self) -> list[Strided]:
        return [piece.bytes for piece in self.pieces]

    @cached_property
    def basic_types(self) -> list[BasicType]:
        """Each basic type once, in the order of first use."""
        return list(dict.fromkeys(piece.basic for piece in self.pieces))


class Distribution(Enum):
    BLOCK = auto()
    CYCLIC = auto()
    NONE = auto()


EMPTY = Datatype((), (), 0, 0, 0)


def _predefined(basic: BasicType) -> Datatype:
    runs = [Strided(0, basic.size)]
    members = [BASIC_TYPES[name] for name in PAIR_MEMBERS.get(basic.name, (basic.name,))]
    if members[0].size < members[-1].size:
        runs = [Strided(0, members[0].size), Strided(members[-1].size, members[-1].size)]
    signature = concatenated(((member, 1),) for member in members)
    upper = runs[-1].high + -runs[-1].high % basic.alignment
    pieces = tuple(Piece(basic, run) for run in runs)
    return Datatype(pieces, signature, basic.size, 0, upper, basic.alignment, name=basic.name)


PREDEFINED = {name: _predefined(basic) for name, basic in BASIC_TYPES.items()} | {
    "LB": replace(EMPTY, lower_is_set=True, name="LB"),
    "UB": replace(EMPTY, upper_is_set=True, name="UB"),
}


def _repeat(old: Datatype, count: int, stride: int, displacement: int = 0) -> Datatype:
    if count <= 0:
        return EMPTY
    span = (count - 1) * stride
    return replace(
        old,
        pieces=tuple(Piece(basic, run.repeated(count, stride).shifted(displacement)) for basic, run in old.pieces),
        signature=repeated(old.signature, count),
        size=old.size * count,
        lower=old.lower + displacement + min(span, 0),
        upper=old.upper + displacement + max(span, 0),
        name="",
    )


def _join(types: Iterable[Datatype]) -> Datatype:
    parts = [part for part in types if part.size or part.lower_is_set or part.upper_is_set]
    if not parts:
        return EMPTY
    set_lowers = [part.lower for part in parts if part.lower_is_set]
    set_uppers = [part.upper for part in parts if part.upper_is_set]
    return Datatype(
        tuple(piece for part in parts for piece in part.pieces),
        concatenated(part.signature for part in parts),
        sum(part.size for part in parts),
        min(set_lowers or [part.lower for part in parts]),
        max(set_uppers or [part.upper for part in parts]),
        max(part.alignment for part in parts),
        bool(set_lowers),
        bool(set_uppers),
        may_span_objects=any(part.may_span_objects for part in parts),
    )


def _blocks(lengths: Sequence[int], displacements: Sequence[int], old: Datatype) -> Datatype:
    return _join(_repeat(old, length, old.extent, at) for length, at in zip(lengths, displacements, strict=True))


def contiguous(count: int, old: Datatype) -> Datatype:
    return _repeat(old, count, old.extent)


def hvector(count: int, length: int, stride: int, old: Datatype) -> Datatype:
    return _repeat(contiguous(length, old), count, stride) if length > 0 else EMPTY


def vector(count: int, length: int, stride: int, old: Datatype) -> Datatype:
    return hvector(count, length, stride * old.extent, old)


def hindexed(lengths: Sequence[int], displacements: Sequence[int], old: Datatype) -> Datatype:
    return replace(_blocks(lengths, displacements, old), may_span_objects=True)


def indexed(lengths: Sequence[int], displacements: Sequence[int], old: Datatype) -> Datatype:
    return _blocks(lengths, [at * old.extent for at in displacements], old)


def struct(lengths: Sequence[int], displacements: Sequence[int], types: Sequence[Datatype]) -> Datatype:
    members = zip(lengths, displacements, types, strict=True)
    joined = _join(_repeat(old, length, old.extent, at) for length, at, old in members)
    padding = 0 if joined.upper_is_set else -joined.extent % joined.alignment
    return replace(joined, upper=joined.upper + padding, may_span_objects=True)


def resized(old: Datatype, lower: int, extent: int) -> Datatype:
    return replace(old, lower=lower, upper=lower + extent, lower_is_set=True, upper_is_set=True, name="")


def subarray(
    sizes: Sequence[int], subsizes: Sequence[int], starts: Sequence[int], fortran_order: bool, old: Datatype
) -> Datatype:
    axes = list(zip(sizes, subsizes, starts, strict=True))
    for size, subsize, start in axes if fortran_order else reversed(axes):
        old = resized(_repeat(old, subsize, old.extent, start * old.extent), 0, size * old.extent)
    return old


def darray(
    rank: int,
    sizes: Sequence[int],
    distributions: Sequence[Distribution],
    block_lengths: Sequence[int | None],
    grid: Sequence[int],
    fortran_order: bool,
    old: Datatype,
) -> Datatype:
    """A block length of None is the default one. The process grid is row-major in either order."""
    coordinates: list[int] = []
    for width in reversed(grid):
        rank, coordinate = divmod(rank, width)
        coordinates.insert(0, coordinate)
    axes = list(zip(sizes, distributions, block_lengths, grid, coordinates, strict=True))
    for size, distribution, given, width, coordinate in axes if fortran_order else reversed(axes):
        default = -(-size // width) if distribution is Distribution.BLOCK else 1
        length = max(size if distribution is Distribution.NONE else given or default, 1)
        first, period = coordinate * length, width * length
        whole = max((size - first - length) // period + 1, 0)
        rest = first + whole * period
        blocks = _repeat(contiguous(length, old), whole, period * old.extent, first * old.extent)
        tail = _repeat(old, size - rest, old.extent, rest * old.extent)
        old = resized(_join([blocks, tail]), 0, size * old.extent)
    return old
