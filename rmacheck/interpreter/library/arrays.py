"""What C++'s algorithms and Fortran's intrinsics make of an array. They are exact for a few known numbers."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import compress, groupby

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter.library.c_memory import argument, product, touch
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import UNINITIALIZED, Pointer, Value

MOST_SCANNED = 64  # of an array that is gone through

_SEARCHES: dict[Value, Callable[[list[float], float], int]] = {
    "find": lambda items, wanted: [*items, wanted].index(wanted),
    "count": list.count,
    "lower_bound": bisect_left,
    "upper_bound": bisect_right,
    "max_element": lambda items, _: items.index(max(items)) if items else 0,
    "min_element": lambda items, _: items.index(min(items)) if items else 0,
}
_ORDERS: dict[Value, Callable[[list[float]], list[float]]] = {"sort": sorted, "reverse": lambda items: items[::-1]}


def items_at(rank: Rank, address: Value, size: Value, count: Value) -> list[Value] | None:
    at, count = rank.heap.pointer(address), settled(count)
    if count == 0:
        return []
    if at is None or not isinstance(size, int) or not isinstance(count, int) or count > MOST_SCANNED:
        return None
    items = [rank.heap.load(at + index * size, size) for index in range(count)]
    return None if UNINITIALIZED in items else items


def _numbers(rank: Rank, call: LibraryCall) -> list[float] | None:
    """The items of an array that is given by its address, its count and an item's size."""
    address, count, size = call.arguments[:3]
    items = items_at(rank, address, size, count)
    known = [number for each in items or () if isinstance(number := settled(each), int | float)]
    return known if items is not None and len(known) == len(items) else None


@model("__rmacheck_search", does=Behaviour.READS)
def search(rank: Rank, call: LibraryCall) -> Value:
    """An index from 0, or a count."""
    *_, name, wanted = map(settled, call.arguments)
    if name in _SEARCHES and isinstance(wanted, int | float) and (numbers := _numbers(rank, call)) is not None:
        return _SEARCHES[name](numbers, wanted)
    return rank.symbols.fresh(0)


@model("qsort", "__rmacheck_reorder", does=Behaviour.WRITES)
def reorder(rank: Rank, call: LibraryCall) -> Value:
    total, size = product(rank, call, 1), argument(rank, call, 2)
    if (at := touch(rank, call, 0, total, is_store=True)) is not None:
        order = _ORDERS.get(argument(rank, call, 3))
        numbers = _numbers(rank, call) if order else None
        rank.heap.forget(at, total)
        if order and numbers and isinstance(size, int):
            for index, number in enumerate(order(numbers)):
                rank.heap.store(at + index * size, size, number)
    return 0


@model("fortran.access_chosen", does=Behaviour.READS)
def access_chosen(rank: Rank, call: LibraryCall) -> Value:
    """Takes what `rmacheck.unseen_access` does, the array's text, an item's size, a mask, and then the axes.

    A mask is an address, a flag's size and a count, which are 0 if there is none. An axis is the same for its vector
    subscript, but always with a count, and then the lower bound and the stride.
    """
    address, what, is_store, text, size, *choice = map(settled, call.arguments)
    at = rank.heap.pointer(address)
    if at is None or not (at.block.is_watched or at.block.aliases or rank.strand.team):
        return 0
    mask, axes = choice[:3], [choice[start : start + 5] for start in range(3, len(choice), 5)]
    ranges = [] if mask[1] else [axis for axis in axes if not axis[1]]  # these need not be gone through
    repeats = tuple((count, by) for _, _, count, _, by in ranges if isinstance(count, int) and isinstance(by, int))
    if any(count <= 0 for count, _ in repeats):
        return 0
    offsets = _chosen_offsets(rank, mask, [axis for axis in axes if axis[1] or mask[1]])
    if offsets is None or len(repeats) < len(ranges) or not isinstance(size, int):
        rank.access_unseen([at, *map(Pointer, at.block.aliases)], str(what), may_store=bool(is_store))
        return 0
    for _, run in groupby(enumerate(sorted(set(offsets))), lambda each: each[1] - each[0] * size):
        (_, first), *more = run
        rank.access(
            at + first, size * (1 + len(more)), bool(is_store), str(text), repeats=tuple(x for x in repeats if x[0] > 1)
        )
    return 0


def _chosen_offsets(rank: Rank, mask: Sequence[Value], axes: Sequence[Sequence[Value]]) -> list[int] | None:
    offsets = [0]
    for table, width, count, lower, stride in axes:
        if not (isinstance(count, int) and isinstance(lower, int) and isinstance(stride, int)):
            return None
        if count * len(offsets) > MOST_SCANNED:
            return None
        items = items_at(rank, table, width, count) if width else range(count)
        indices = [index for each in items or () if isinstance(index := settled(each), int)]
        if len(indices) < count:
            return None
        offsets = [offset + (index - lower) * stride for index in indices for offset in offsets]
    if not mask[1]:
        return offsets
    truths = [rank.symbols.truth(flag) for flag in items_at(rank, *mask) or ()]
    truths *= len(offsets) if len(truths) == 1 else 1  # a scalar
    return list(compress(offsets, truths)) if len(truths) == len(offsets) and None not in truths else None
