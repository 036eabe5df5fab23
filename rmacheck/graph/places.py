"""The bytes that an address, a count and a datatype name."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from rmacheck.model.footprint import Strided, common_bytes_of
from rmacheck.model.handles import HandleState, TypeUse
from rmacheck.model.memory import NO_SPACE, Address
from rmacheck.model.numbers import Affine, Number, Terms, bounds

_FAR = 1 << 62  # further than any offset


class Place(NamedTuple):
    """Offsets can be compared within one space: an object, together with the symbolic part of the offset."""

    space: tuple[Hashable, ...]
    offset: int


@dataclass(eq=False, slots=True)
class Extent:
    """Some bytes of one space. `Extents` makes each only once, so that comparing two is cheap."""

    space: tuple[Hashable, ...]
    runs: tuple[Strided, ...]
    low: int
    high: int

    def meet(self, other: Extent) -> range | None:
        """Some run of bytes that lies in both."""
        if self.space != other.space or self.low >= other.high or other.low >= self.high:
            return None
        if self.is_solid() and other.is_solid():
            return range(max(self.low, other.low), min(self.high, other.high))
        return common_bytes_of(self.runs, other.runs)

    def is_solid(self) -> bool:
        return len(self.runs) == 1 and not self.runs[0].repeats


class Extents:
    """Each method gives None where no byte is certainly named."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Extent | None] = {}

    def of_runs(self, space: tuple[Hashable, ...], runs: tuple[Strided, ...]) -> Extent | None:
        if not runs:
            return None
        if (space, runs) not in self._known:
            low, high = min([run.low for run in runs]), max([run.high for run in runs])
            self._known[space, runs] = Extent(space, runs, low, high)
        return self._known[space, runs]

    def between(self, space: Hashable, low: Number | None, high: Number | None) -> Extent | None:
        """All the bytes of an object that lie between two ends, for any value of theirs."""
        first = -_FAR if low is None else int(max(bounds(low)[0], -_FAR))
        end = _FAR if high is None else int(min(bounds(high)[1], _FAR))
        return self.of_runs((space, ()), (Strided(first, end - first),)) if first < end else None

    def of_items(self, place: Place, count: Number | None, datatype: TypeUse, most: int | None) -> Extent | None:
        key = place, count, id(datatype.layout) if datatype.layout else datatype, most
        if key not in self._known:
            self._known[key] = self.of_runs(place.space, runs_at(place, count, datatype, most))
        return self._known[key]

    def of_bytes(
        self, address: Address, size: Number | None, repeats: tuple[tuple[int, int], ...] = ()
    ) -> Extent | None:
        key = address.space, address.offset, size, repeats
        if key not in self._known:
            space, offset = place_of(address)
            run = Strided(offset, least(size))
            is_empty = not run.length or address.space == NO_SPACE or any(count <= 0 for count, _ in repeats)
            for count, stride in repeats:
                run = run.repeated(count, stride)
            self._known[key] = None if is_empty else self.of_runs(space, (run,))
        return self._known[key]


def split(number: Number) -> tuple[Terms, int]:
    """A number's symbolic part and its constant."""
    return ((), number) if isinstance(number, int) else (number.terms, number.constant)


def place_of(address: Address) -> Place:
    terms, offset = split(address.offset)
    return Place((address.space, terms), offset)


def object_of(extent: Extent) -> Hashable:
    """The space of its addresses, or its window if they are not known."""
    return extent.space[0]


def is_plain(place: Place | Extent) -> bool:
    """Whether it lies at a known offset of a known object."""
    return place.space[1:] == ((),)


def least(count: Number | None) -> int:
    """The least that a count can be, taking it that a symbolic one is not zero if it need not be."""
    if not isinstance(count, Affine):
        return max(count or 0, 0)
    low, high = bounds(count)
    return int(max(low, min(high, 1), 0))


def runs_at(place: Place, count: Number | None, datatype: TypeUse, most: int | None = None) -> tuple[Strided, ...]:
    """The bytes that are certainly named, and that a transfer of `most` bytes fills."""
    layout, items = datatype.layout, least(count)
    if layout is None:
        # A type of unknown origin that picks a part out of an array, such as a halo, is sent as one item.
        may_skip = count == 1 if datatype.skips_start is None else datatype.skips_start
        is_moved = items and most != 0 and datatype.state is HandleState.VALID
        return (Strided(place.offset, 1),) if is_moved and not may_skip else ()
    if not layout.size or not items:
        return ()
    runs = tuple([run.repeated(items, layout.extent).shifted(place.offset) for _, run in layout.pieces])
    if most is None or most >= items * layout.size:
        return runs
    if len(runs) == 1 and not runs[0].repeats and most > 0:
        return (Strided(runs[0].start, most),)
    return runs_at(place, most // layout.size, datatype)
