"""What C++'s algorithms and Fortran's intrinsics make of an array. They are exact for a few known numbers."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter.library.c_memory import argument, product, touch
from rmacheck.interpreter.library.registry import LibraryCall, model
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import UNINITIALIZED, Value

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
