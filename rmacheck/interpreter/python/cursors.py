"""Iterators, which give each item only once, however many loops and calls take from them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.python.late_accesses import Accesses
from rmacheck.interpreter.python.objects import Class, Collection, Dictionary, Instance, Object, Series, Thrown
from rmacheck.interpreter.python.runtime import Python, Source, intrinsic
from rmacheck.interpreter.values import Pointer, Steps, Value
from rmacheck.model.numbers import Number

_Origin: TypeAlias = Source | Collection | Dictionary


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
class Failing(Cursor):
    """An iterator that was run at once, and has an error in place of its last item."""

    error: Thrown = field(kw_only=True)


@dataclass(eq=False)
class Yielded(Collection):
    """The items of an iterator that was run at once. They are a list until their first use."""

    accesses: Accesses = field(kw_only=True)
    cursor: Cursor | None = None
    origins: Sequence[tuple[_Origin, object]] = ()  # with what each held when it was run
    on_use: list[Callable[[], None]] = field(default_factory=list)  # makes up for its having run too early

    def is_stale(self) -> bool:
        """Whether the real one, which runs only now, may see other data."""
        for make_up in self.on_use:
            make_up()
        return any(_contents(origin) != held for origin, held in self.origins)

    def may_give(self) -> list[Value]:
        """What it may draw on once it is stale."""
        return [value for origin, _ in self.origins for value in _held_by(origin)]

    def holds(self) -> list[Value]:
        return [*self.items, self.cursor] if self.cursor else self.items

    def truth(self) -> bool:
        return True

    def forget(self) -> None:
        super().forget()
        self.is_stale()
        self.accesses.give_up()
        if self.cursor:
            self.cursor.forget()


@intrinsic("yielded")
def yielded(py: Python, *items: Value) -> Yielded:
    return Yielded("list", list(items), py.heap.now(), accesses=Accesses(py.rank))


def _contents(origin: _Origin) -> object:
    if isinstance(origin, tuple):
        return _held_by(origin)
    if isinstance(origin, Block):
        return origin.contents.fills.copy(), origin.contents.cells.copy()
    return origin.is_exact, origin.items.copy() if isinstance(origin, Collection) else origin.entries.copy()


def _held_by(origin: _Origin) -> list[Value]:
    if isinstance(origin, Block):
        return list(origin.contents.values())
    if not isinstance(origin, tuple):
        return list(origin.holds())
    owner, name = origin
    cls = owner.cls if isinstance(owner, Instance) else owner
    value = owner.attributes.get(name, cls.find(name) if isinstance(cls, Class) else None)
    return [] if value is None else [value]


@intrinsic("drawn_from")
def drawn_from(py: Python, items: Value, *sources: Value) -> Value:
    """Note what it rests on: these, the attributes and arrays that it read, and the containers in them."""
    if not isinstance(items, Yielded):
        return items
    read = py.read_since(items.born)
    origins: dict[_Origin, object] = {each: _contents(each) for each in read}
    pending = [*sources, *(value for each in read for value in _held_by(each))]
    for value in pending:
        origin = value.block if isinstance(value, Pointer) else value
        if isinstance(origin, Yielded):
            origins.update(origin.origins)
            items.on_use += origin.on_use
        elif isinstance(origin, Block | Collection | Dictionary) and origin not in origins:
            origins[origin] = _contents(origin)
            pending += _held_by(origin)
    items.origins = [each for each in origins.items() if getattr(each[0], "kind", "") != "tuple"]
    items.accesses.hold_back()
    return items


@intrinsic("make_accesses")
def make_accesses(py: Python, *values: Value) -> Value:
    """All items of the iterators among these are about to be taken."""
    for each in values:
        if isinstance(each, Yielded):
            each.accesses.make()
    return 0


@intrinsic("note_read")
def _note_read(py: Python, key: str) -> Value:
    py.note_read(py.rank.global_block(key))
    return 0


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
