"""How far a rank has got in each source of input. Ranks read the same only at the same place of the same source."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable

from rmacheck.interpreter.inputs import Reading
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.symbols import may_be_shared
from rmacheck.interpreter.values import Value
from rmacheck.model.location import Location
from rmacheck.model.numbers import Affine

DIRECTORY = "."  # the source whose place says which files the names mean

_MARK = 1, "read"


class _Places(dict[Value, Value]):
    """By source: an open file, a unit or a text."""


class _Counts(Counter[tuple[Location, ...]]):
    """How many integers a rank has read at each place of the program."""


class _FirstReads(dict[Reading, Hashable]):
    """Where the first rank to make each reading was. Rank 0 keeps it for all."""


def place_in(rank: Rank, source: Value) -> Value:
    return rank.state_of(_Places).get(source, source)


def start(rank: Rank, source: Value, place: Value) -> None:
    rank.state_of(_Places)[source] = place


def move(rank: Rank, source: Value, *steps: Hashable) -> Value:
    """The new place, which is named after all that led to it."""
    trail = rank.heap.doubt.trail if rank.heap.doubt else None
    place = rank.symbols.named(("place", place_in(rank, source), place_in(rank, DIRECTORY), trail, *steps))
    start(rank, source, place)
    return place


def was_read_unseen(rank: Rank, mark: Value) -> bool:
    """Since this was last asked. What reads is said to write `mark`, so code that is passed over forgets it."""
    if (at := rank.heap.pointer(mark)) is None:
        return False
    contents = at.block.contents
    is_gone = _MARK not in contents.cells.values() and any(fill.is_forgotten for fill in contents.fills)
    contents.put(0, *_MARK)
    return is_gone


def lose_places(rank: Rank, sources: Iterable[Value]) -> None:
    for source in sources:
        move(rank, source, rank.symbols.fresh())


def move_in_file(rank: Rank, file: Value, *steps: Hashable) -> Value:
    if isinstance(file, Affine) and was_read_unseen(rank, file):
        lose_places(rank, [file])
    return move(rank, file, *steps)


def next_item(rank: Rank, source: Value) -> Value:
    """It is a source in turn, as a line is."""
    place = move_in_file(rank, source)
    is_shared = may_be_shared(source) and rank.summary is None
    item = rank.symbols.shared(place, rank.index) if is_shared else rank.symbols.fresh()
    start(rank, item, place)
    return item


def has_more(rank: Rank, place: Value) -> Value:
    """A loop over a file's lines may set options, as one over the arguments does. But no file is empty by default."""
    more = rank.symbols.derived(("has more", place))
    return rank.world.inputs.or_default(more, more)


def as_input(rank: Rank, item: Value, place: Value | None, name: str = "", default: Value | None = None) -> Value:
    """A number that is tried for an input is one on all ranks, so a rank that reads elsewhere must not get it."""
    path, counts = tuple(rank.frame.path()), rank.state_of(_Counts)
    first = rank.world.ranks[0].state_of(_FirstReads).setdefault(Reading(path, counts[path]), place)
    counts[path] += 1
    return rank.world.inputs.read(rank, item, name, default) if first == place else item
