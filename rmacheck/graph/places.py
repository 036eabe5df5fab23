"""The bytes that an address, a count and a datatype name."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from rmacheck.model.footprint import Strided
from rmacheck.model.handles import TypeUse
from rmacheck.model.memory import Address
from rmacheck.model.numbers import Number, Terms, bounds


class Place(NamedTuple):
    """Offsets can be compared within one space: an object, together with the symbolic part of the offset."""

    space: Hashable
    offset: int


def split(number: Number) -> tuple[Terms, int]:
    """A number's symbolic part and its constant."""
    return ((), number) if isinstance(number, int) else (number.terms, number.constant)


def place_of(address: Address) -> Place:
    terms, offset = split(address.offset)
    return Place((address.space, terms), offset)


def least(count: Number | None) -> int:
    """The least that a count can be, taking it that a symbolic one is not zero if it need not be."""
    if count is None:
        return 0
    low, high = bounds(count)
    return int(max(low, min(high, 1), 0))


def runs_at(place: Place, count: Number | None, datatype: TypeUse, most: int | None = None) -> tuple[Strided, ...]:
    """The bytes that are certainly named, and that a transfer of `most` bytes fills."""
    layout, items = datatype.layout, least(count)
    if layout is None or not layout.size or not items:
        return ()
    runs = tuple(run.repeated(items, layout.extent).shifted(place.offset) for _, run in layout.pieces)
    if most is None or most >= items * layout.size:
        return runs
    if len(runs) == 1 and not runs[0].repeats and most > 0:
        return (Strided(runs[0].start, most),)
    return runs_at(place, most // layout.size, datatype)
