"""Lists that are put in order: by sorting, or as heaps."""

from __future__ import annotations

import heapq
from typing import Any

from rmacheck.interpreter.python import calls, containers, unseen
from rmacheck.interpreter.python.objects import NONE, Collection
from rmacheck.interpreter.python.runtime import Python, native
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import Steps, Value


class _Ranked:
    """An item with what it is compared by. Comparing raises `TypeError` where the answer is not known."""

    def __init__(self, item: Value, key: Value) -> None:
        self.item, self.key = item, _comparable(key)

    def __lt__(self, other: _Ranked) -> bool:
        return bool(self.key < other.key)


class _Incomparable:
    def __eq__(self, other: object) -> bool:
        raise TypeError

    __hash__ = object.__hash__


def _comparable(value: Value) -> Any:
    if isinstance(value, Collection) and value.is_exact and value.kind == "tuple":
        return tuple(map(_comparable, value.items))
    return value if isinstance(value := settled(value), int | float | str) else _Incomparable()


def _shuffle(py: Python, owner: Collection) -> None:
    if len(owner.items) > 1:
        owner.items = [py.unknown(owner.items) for _ in owner.items]


@native("list", "sort")
def sort(py: Python, owner: Collection, *, key: Value = NONE, reverse: Value = 0) -> Steps[Value]:
    if not containers.may_change(py, owner):
        if key is not NONE:
            unseen.hand_over(py, [key, owner], "it is used for sorting")
        return NONE
    rows = []
    for item in owner.items:
        rows.append(_Ranked(item, item if key is NONE else (yield from calls.apply(py, key, item))))
    try:
        owner.items = [each.item for each in sorted(rows, reverse=reverse != 0)]
    except TypeError:
        _shuffle(py, owner)
    if not isinstance(reverse, int):
        _shuffle(py, owner)
    return NONE


@native("heapq", "heapify heappop heappush heappushpop heapreplace")
def _on_heap(py: Python, heap: Value, *items: Value) -> Value:
    if isinstance(heap, Collection) and containers.may_change(py, heap):
        rows = [_Ranked(each, each) for each in heap.items]
        try:
            taken = getattr(heapq, py.native_name.removeprefix("heapq."))(rows, *(_Ranked(x, x) for x in items))
        except (IndexError, TypeError):
            pass
        else:
            heap.items = [each.item for each in rows]
            return taken.item if isinstance(taken, _Ranked) else NONE
    if not isinstance(heap, Collection):
        return unseen.hand_over(py, [heap, *items], "it is put on a heap that is not known")
    heap.items, heap.is_exact = [*heap.items, *items], False
    return py.unknown(heap.items)
