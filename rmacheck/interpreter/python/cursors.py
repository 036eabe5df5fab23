"""Iterators, which give each item only once, however many loops and calls take from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rmacheck.interpreter.python.objects import Collection, Dictionary, Object, Series
from rmacheck.interpreter.python.runtime import Python, intrinsic
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Number


@dataclass(eq=False)
class Cursor(Object):
    """An iterator over a series."""

    series: Series
    born: int
    position: int | None = 0  # None if it is not known
    is_endless: bool = False
    reader: _Pass | None = None  # the one that moved it last

    def holds(self) -> list[Value]:
        return [self.series]

    def forget(self) -> None:
        self.position = self.reader = None


@dataclass(eq=False)
class Yielded(Collection):
    """The items of an iterator that was run at once. They are a list until their first use."""

    cursor: Cursor | None = None
    origins: Sequence[tuple[Collection | Dictionary, object]] = ()  # with what each held when it was run

    def is_stale(self) -> bool:
        """Whether the real one, which runs later, may see other data."""
        return any(_contents(origin) != held for origin, held in self.origins)

    def holds(self) -> list[Value]:
        return [*self.items, self.cursor] if self.cursor else self.items

    def truth(self) -> bool:
        return True

    def forget(self) -> None:
        super().forget()
        if self.cursor:
            self.cursor.forget()


@intrinsic("yielded")
def yielded(py: Python, *items: Value) -> Yielded:
    return Yielded("list", list(items), py.heap.now())


def _contents(origin: Collection | Dictionary) -> object:
    return origin.is_exact, origin.items.copy() if isinstance(origin, Collection) else origin.entries.copy()


@intrinsic("drawn_from")
def drawn_from(py: Python, items: Value, *sources: Value) -> Value:
    if isinstance(items, Yielded):
        kept = (each for each in sources if isinstance(each, Collection | Dictionary) and each.kind != "tuple")
        items.origins = [(each, _contents(each)) for each in kept if not isinstance(each, Yielded)]
    return items


@intrinsic("forget_yielded")
def _forget_yielded(py: Python, items: Value) -> Value:
    if isinstance(items, Yielded):
        items.forget()
    return items


class _Pass:
    """Reads a cursor by index, so that a long loop can skip to its last item."""

    def __init__(self, py: Python, cursor: Cursor) -> None:
        self._py, self._cursor = py, cursor
        self._offset = self._left_at = cursor.position
        self._unknown_count: Number | None = None
        cursor.reader = self

    def _catch_up(self) -> int | None:
        """How far the cursor is ahead of the index, with what others have taken meanwhile."""
        cursor = self._cursor
        if cursor.reader is not self:
            if self._offset is None or self._left_at is None or cursor.position is None:
                self._offset = None
            else:
                self._offset += cursor.position - self._left_at
            self._left_at, cursor.reader = cursor.position, self
        return self._offset

    def count(self) -> Number:
        if (offset := self._catch_up()) is not None:
            count = self._cursor.series.count - offset
            return max(count, 0) if isinstance(count, int) else count
        if self._unknown_count is None:
            self._unknown_count = self._py.symbols.fresh(0)
        return self._unknown_count

    def item(self, index: Number) -> Steps[Value]:
        cursor = self._cursor
        if (offset := self._catch_up()) is None:
            cursor.position = None
            return self._py.unknown([cursor])
        is_sure = not self._py.is_in_doubt(cursor.born)
        cursor.position = self._left_at = offset + index + 1 if is_sure and isinstance(index, int) else None
        return (yield from cursor.series.item(offset + index))


def current(iterable: Value) -> Value:
    """What gives its next items."""
    if not isinstance(iterable, Yielded):
        return iterable
    if iterable.is_stale():
        iterable.forget()
    return iterable.cursor or iterable


def rest_of(py: Python, cursor: Cursor) -> Series:
    reader = _Pass(py, cursor)
    return Series(reader.count, reader.item, [cursor])


def take(py: Python, cursor: Cursor, default: Value | None) -> Steps[Value | None]:
    at, count = cursor.position, cursor.series.count
    if at is None or py.is_in_doubt(cursor.born):
        cursor.forget()
        return py.unknown([cursor, default or 0])
    if isinstance(count, int) and at >= count:
        return default
    cursor.position, cursor.reader = at + 1, None
    return (yield from cursor.series.item(at))
