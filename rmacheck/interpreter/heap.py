"""One rank's memory: loads, stores and forgetting, which give no events."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Protocol, TypeAlias, cast

from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.contents import UNINITIALIZED_FILL, WIDEST_CELL, Contents, Fill, forgotten_fill, unknown_fill
from rmacheck.interpreter.symbols import (
    MOST_CANDIDATES,
    Symbols,
    Unknown,
    is_forgotten,
    may_be_shared,
    settled,
    sole_unknown,
    unknowns,
)
from rmacheck.interpreter.values import (
    UNINITIALIZED,
    Foreign,
    Pointer,
    Sampled,
    Uninitialized,
    Value,
    is_created_handle,
    is_reference,
)
from rmacheck.interpreter.window_memory import WindowMemory
from rmacheck.ir.instructions import Branch
from rmacheck.model.memory import Element, Storage
from rmacheck.model.numbers import Affine, Number, Symbol, bounds

_PLAIN = (int, float, str, Uninitialized)
_NO_CHOICES = frozenset({Affine, float})


class Slot(Hashable, Protocol):
    """A place for one value. It equals the pair that names it, such as a block and an offset."""

    def get(self) -> Value | None: ...

    def put(self, value: Value) -> None: ...


Slots: TypeAlias = Mapping[Slot, Value]


@dataclass(eq=False, slots=True)
class Doubt:
    """Code is running that may or may not really run, so its stores join the old value instead of replacing it."""

    since: int  # younger blocks exist only if that code runs, and are exempt
    branches: frozenset[Branch] = frozenset()  # guessing these would remove the doubt
    pinned: tuple[Block, Number] | None = None  # a loop's counter, which already stands for all its values
    cycling: Slots | None = None  # what these hold at the loop's head. A store replaces it, if `is_routine`
    is_routine: bool = False  # each iteration runs this code
    # The blocks that have become less known. Doubts that are nested in each other share the list.
    changes: list[Block] = field(default_factory=list)
    outermost: Hashable = field(default_factory=object)
    # Names the conditions met so far, alike on all ranks that met the same. None once one is a rank's own.
    trail: Affine | None = None
    place: Hashable = None  # the code that is running
    forgets: bool = False  # it stands for any number of iterations, or depends on what was forgotten
    has_range: bool = False  # a condition such as `rank < 2`, which may leave several ranks with a size

    def is_sure_of(self, home: Hashable) -> bool:
        return self.is_routine and home in (self.cycling or ())


class Heap:
    def __init__(self, symbols: Symbols, block_ids: count[int], rank: int = 0) -> None:
        self.symbols, self._rank = symbols, rank
        self.window_memory = WindowMemory(is_followed=False)  # the ranks of a world share one
        self.doubt: Doubt | None = None
        self.mislaid: set[int] = set()  # handles that some unknown value may now equal
        self.handed_over: list[Value] = []  # stored in an unknown place, whose owner may dispose of them
        self._ids = block_ids
        self._pointees: dict[Symbol, Block] = {}
        self.used_by_rma: dict[Block, None] = {}
        self.lent: set[Block] = set()  # code without source may have kept a pointer to these
        self.overwritten: list[tuple[Block, int, tuple[int, Value]]] = []  # the cells that sure stores have changed
        self.reassigned: dict[Slot, int] = {}  # the same for places in a runtime's objects, with when that last was
        self._forgotten_aliases: set[Block] | None = None

    def now(self) -> int:
        return next(self._ids)

    def allocate(
        self,
        size: Number | None,
        storage: Storage | None,
        name: str = "",
        element: Element | None = None,
        fill: Fill = UNINITIALIZED_FILL,
    ) -> Block:
        identity = next(self._ids)
        return Block(identity, identity, Contents([fill]), size, storage, name, element)

    def pointer(self, value: Value) -> Pointer | None:
        """Where a value points; None for a null or otherwise unusable one."""
        if isinstance(value, Pointer):
            return value
        if type(value) is not Affine or isinstance(settled(value), int):
            return None
        if len(value.terms) == 1 and (known := self._pointees.get(value.terms[0][0])) and value.terms[0][1] == 1:
            return Pointer(known, value.constant)
        bases = cast("list[Unknown]", [symbol for symbol, factor in value.terms if factor == 1])
        if not bases:
            return None
        base = next((symbol for symbol in bases if symbol in self._pointees), bases[0])
        return Pointer(self._pointees.get(base) or self._pointee(base), value.without(base))

    def has_pointee(self, value: Value) -> bool:
        """Whether an unknown has been used as an address."""
        return isinstance(value, Affine) and any(symbol in self._pointees for symbol, _ in value.terms)

    def _pointee(self, address: Unknown) -> Block:
        fill = Fill(-math.inf, math.inf, None, key=address, is_input=address.is_input, is_uniform=address.is_uniform)
        fill.is_forgotten = address.is_forgotten
        block = self._pointees[address] = self.allocate(None, None, fill=fill)  # first: candidates may lead back here
        block.is_foreign, block.born = True, 0
        places = filter(None, map(self.pointer, address.candidates))
        blocks = dict.fromkeys(each for place in places for each in (place.block, *place.block.aliases))
        block.aliases = tuple(each for each in blocks if each is not block)
        self.mislay(map(Pointer, block.aliases))  # what is loaded from here may be any handle that they lead to
        return block

    def member(self, at: Pointer, name: str, size: int | None = None) -> Pointer:
        parent = at.block
        if (block := parent.members.get((at.offset, name))) is None:
            low, high = bounds(at.offset)
            under = parent.contents.fill_under(low, high + 1)
            is_assigned = under and under.value is UNINITIALIZED and at.offset in parent.contents.cells  # as a whole
            if under is None or is_assigned or (low != high and parent.members):
                fill = forgotten_fill()
            else:
                key = under.key, at.offset - under.origin, name
                fill = Fill(-math.inf, math.inf, under.value, key=key, is_input=under.is_input)
                fill.is_forgotten = under.is_forgotten
            block = parent.members[at.offset, name] = self.allocate(size, parent.storage, name, fill=fill)
            block.born, block.expiry, block.made_at = parent.born, parent.expiry, parent.made_at
            block.is_foreign = parent.is_foreign or low != high
            siblings = [known for (_, other), known in parent.members.items() if other == name and known is not block]
            block.aliases = (*(siblings if low != high else ()), *parent.aliases)
            for sibling in siblings if low != high else ():
                self.mislay([Pointer(sibling)])
        return Pointer(block)

    def load(self, at: Pointer, size: int) -> Value:
        block, offset = at.block, at.offset
        if not isinstance(offset, int):
            return self._load_indexed(block, offset, size)
        cell = block.contents.cells.get(offset)
        is_exposed = block.exposed and any(start < offset + size and offset < end for start, end in block.exposed)
        if is_exposed and not (cell and is_created_handle(cell[1])):
            return self._load_exposed(block, offset, size)
        return cell[1] if cell is not None and cell[0] == size else self.value_in(block.contents, offset, size)

    def _load_exposed(self, block: Block, offset: int, size: int) -> Value:
        if self.window_memory.is_trusted and self.doubt is None:
            value = self.value_in(block.contents, offset, size)
            is_stored = offset in block.contents.cells or not isinstance(value, Affine)
            if is_stored and value is not UNINITIALIZED:
                self.window_memory.was_read = True
                return value
        self.window_memory.is_in_step = False  # it may be a flag
        return self.symbols.fresh(origin="window memory")

    def value_in(self, contents: Contents, offset: int, size: int) -> Value:
        cell = contents.cells.get(offset)
        if cell is not None and cell[0] == size:
            return cell[1]
        if contents.overlapping(offset, offset + size):
            return self._load_part(cell, size)
        fill = contents.fill_under(offset, offset + size)
        if fill is not None and fill.value is None:
            key = fill.key, offset - fill.origin, size
            return self.symbols.named(
                key, is_input=fill.is_input, is_uniform=fill.is_uniform, is_forgotten=fill.is_forgotten
            )
        if fill is None or fill.value is None or fill.item_size not in (0, size):
            return self.symbols.forgotten()
        return fill.value

    def _load_part(self, cell: tuple[int, Value] | None, size: int) -> Value:
        """A load of another size than the cell that starts there."""
        held, value = cell or (0, UNINITIALIZED)
        fits = held > size and 0 <= value < 1 << 8 * size - 1 if isinstance(value, int) else is_reference(value)
        return value if fits else self.symbols.fresh()

    def _load_indexed(self, block: Block, offset: Affine, size: int) -> Value:
        if isinstance(known := settled(offset), int):
            return self.load(Pointer(block, known), size)
        if block.exposed:
            self.window_memory.is_in_step = False
            return self.symbols.fresh()
        if (cell := block.indexed.get(offset)) is None or cell[0] != size:
            if self.doubt is None and isinstance(block.size, int) and block.contents.is_cleared(block.size):
                return 0
            fill = None if block.contents.cells else block.contents.fill_under(-math.inf, math.inf)
            if fill is not None and fill.is_uniform and may_be_shared(offset):  # such as `argv[i]`
                return self.symbols.derived(("item", fill.key, offset, size))
            self.mislaid.update(handles_in(block.contents.values()))
            symbol, value = self.symbols.new()
            pointers = (held for held in block.contents.values() if isinstance(held, Pointer | Foreign))
            symbol.candidates = (*pointers, *block.filed)
            symbol.is_forgotten = is_forgotten(offset) or any(fill.is_forgotten for fill in block.contents.fills)
            cell = block.indexed[offset] = size, value
        return cell[1]

    def store(self, at: Pointer, size: int, value: Value) -> None:
        block, offset = at.block, at.offset
        if isinstance(value, Pointer):
            value.block.is_referenced = True
        if block.is_foreign and is_reference(value):
            self.handed_over.append(value)
            self.lent.update([value.block] if isinstance(value, Pointer) else ())
        if self.doubt is not None and block.born < self.doubt.since and not self.doubt.is_sure_of((block, offset)):
            if self.doubt.pinned == (block, offset):
                return
            old = self.load(at, size)
            value = self.join(old, value, (block, offset), (block.name, offset))
            is_news = value != old and not self._is_joined(old, (block, offset))
            if is_news and not block.exposed and isinstance(offset, int):
                self.doubt.changes.append(block)
        if block.is_foreign or block.aliases:
            self._write_through_aliases(block)
        if block.indexed:
            block.indexed.clear()
        if isinstance(offset, int):
            if self.doubt is None and (cell := block.contents.cells.get(offset)) and cell[1] != value:
                self.overwritten.append((block, offset, cell))
            block.contents.put(offset, size, value)
        elif isinstance(known := settled(offset), int):
            block.contents.put(known, size, value)
        else:
            self.mislaid.update(handles_in([value]))
            self.handed_over += [value] if isinstance(value, Pointer) else []
            if block.is_foreign and isinstance(value, Pointer) and value not in block.filed:
                block.filed = (*block.filed, value)[-MOST_CANDIDATES:]
            self.forget(at, size, spare_references=not is_reference(value))
            block.indexed[offset] = size, value

    def expect_stores(self, first: int, born_before: int) -> None:
        """Join each cell with what it held before one of the stores from `first` on, as if that came again."""
        for (block, offset), (size, value) in {
            (block, at): cell for block, at, cell in self.overwritten[first:]
        }.items():
            is_alive = block.born < born_before and block.expiry is None and not block.exposed
            is_followed = self.doubt and (block, offset) in (self.doubt.cycling or ())
            if is_alive and not is_followed and block.contents.cells.get(offset, (0,))[0] == size:
                self.store(Pointer(block, offset), size, value)

    def assign(self, at: Pointer, size: int, value: Value) -> None:
        """Store one value, or a whole structure."""
        if isinstance(value, Contents):
            self.write(at, size, value)
        elif size > WIDEST_CELL:
            self.cover(at.block, Fill(*_span(at, size), 0) if value == 0 else unknown_fill(*_span(at, size)))
        else:
            self.store(at, size, value)

    def _write_through_aliases(self, block: Block) -> None:
        if block.aliases:
            with self.forgetting() as done:
                for alias in block.aliases:
                    if alias not in done:
                        done.add(alias)
                        self.forget_block(alias, spare_references=True)

    @contextmanager
    def forgetting(self) -> Iterator[set[Block]]:
        """In here each alias is forgotten once: they name each other, so the ways to one grow exponentially."""
        outer = self._forgotten_aliases
        self._forgotten_aliases = set() if outer is None else outer
        try:
            yield self._forgotten_aliases
        finally:
            self._forgotten_aliases = outer

    def join(self, old: Value, new: Value, home: Hashable, name: Hashable = None) -> Value:
        """A value that stands for both, for the cell or result that `home` names, and `name` on all ranks."""
        doubt = self.doubt
        assert doubt is not None
        if old is new or old is UNINITIALIZED or (type(old) is type(new) and old == new):
            return new
        if new is UNINITIALIZED:
            return old
        for value in (new, old):
            if isinstance(value, Sampled) and value.doubt is doubt.outermost:
                return value  # an optional input that has a sample is given
        if isinstance(old, int) or isinstance(new, int):
            self.mislaid.update(handles_in((old, new)))
        if isinstance(old, Pointer) and isinstance(new, Pointer) and old.block is new.block:
            return Pointer(old.block, self._joined(doubt, old.offset, new.offset, home, name))
        return self._joined(doubt, old, new, home, name)

    def _is_joined(self, value: Value, home: Hashable) -> bool:
        """Whether it already stands for all that the running summary stores there."""
        symbol = sole_unknown(value)
        return symbol is not None and self.doubt is not None and symbol.home == (self.doubt.outermost, home)

    def _joined(self, doubt: Doubt, old: Value, new: Value, home: Hashable, name: Hashable) -> Affine:
        earlier, later = sole_unknown(old), sole_unknown(new)
        if doubt.trail is not None and may_be_shared(old) and may_be_shared(new):
            term = self.symbols.shared((doubt.trail, doubt.place, name, old, new), self._rank)
        elif isinstance(old, Affine) and earlier and earlier.holders is None and self._is_joined(old, home):
            term = old
        else:
            term = self.symbols.fresh()
        symbol = unknowns(term)[0]
        symbol.home = doubt.outermost, home
        candidates = (earlier and earlier.candidates) or (old,)
        symbol.is_forgotten = doubt.forgets or is_forgotten(old) or is_forgotten(new)
        if len(candidates) < MOST_CANDIDATES and new not in candidates:
            candidates += (new,)
        is_complete = bool(doubt.branches) and (not earlier or not earlier.candidates or earlier.is_choice)
        symbol.is_choice = is_complete and not (doubt.has_range and 0 in candidates)
        symbol.candidates = candidates
        for found, other in ((later, old), (earlier, new)):
            if found and found.input and doubt.outermost in found.input.doubts:
                symbol.input = found.input
                if isinstance(other, int) and found.input.default is None:
                    found.input.default = other
        symbol.origin = _origin(old) or _origin(new) or "a branch or loop whose course is not known"
        if not _NO_CHOICES.isdisjoint(map(type, candidates)):
            symbol.chosen_by = frozenset()
        else:
            symbol.chosen_by = doubt.branches | earlier.chosen_by if earlier else doubt.branches
        return term

    def forget(
        self, at: Pointer, size: Number | None = None, *, spare_references: bool = False, is_data: bool = False
    ) -> None:
        """Make bytes unknown; with no size, all that follow in the block. `is_data` if the rank has fetched them."""
        start, end = _span(at, size)
        if end <= start:
            return
        # When the range is not exact, a handle or pointer inside it is most likely a neighbour of the data.
        is_inexact = not isinstance(at.offset, int) or not isinstance(size, int)
        fill = unknown_fill if is_data else forgotten_fill
        self.cover(at.block, fill(start, end), spare_references and is_inexact)

    def forget_block(self, block: Block, *, spare_references: bool = False) -> None:
        if block.contents.cells or block.members or block.aliases or block.indexed:
            self.cover(block, forgotten_fill(), spare_references)
        else:
            block.contents.fills = [forgotten_fill()]

    def cover(self, block: Block, fill: Fill, spare_references: bool = False) -> None:
        """Replace a range by a fill, or by unknowns if it is in doubt whether that happens."""
        if self.doubt is not None and block.born < self.doubt.since and fill.value is not None:
            fill = forgotten_fill(fill.start, fill.end)
        contents = block.contents
        lost = {at: contents.cells[at] for at in contents.overlapping(fill.start, fill.end)}
        contents.cover(fill, lost)
        block.indexed.clear()
        if lost and spare_references:
            contents.cells.update((at, cell) for at, cell in lost.items() if is_reference(cell[1]))
        elif lost:
            self.mislay([value for _, value in lost.values()])
        if lost and self.doubt is not None and any(not isinstance(value, Affine) for _, value in lost.values()):
            self.doubt.changes.append(block)
        for (offset, _), member in block.members.items():
            low, high = bounds(offset)
            if low < fill.end and high >= fill.start:
                whole = Fill(-math.inf, math.inf, fill.value, key=object(), is_forgotten=fill.is_forgotten)
                self.cover(member, whole, spare_references)
        if block.is_foreign or block.aliases:
            self._write_through_aliases(block)

    def read(self, at: Pointer, size: Number | None) -> Contents:
        """A copy of some bytes, with the members that hang on them."""
        block, offset, length = at.block, settled(at.offset), None if size is None else settled(size)
        if not isinstance(offset, int) or not isinstance(length, int) or block.exposed:
            self.window_memory.is_in_step &= not block.exposed
            self.mislay([at])
            return Contents([unknown_fill() if block.exposed else forgotten_fill()])
        part = block.contents.cut(offset, offset + length)
        for (start, name), member in block.members.items():
            if isinstance(start, int) and offset <= start < offset + length:
                member_size = member.size if isinstance(member.size, int) else None
                part.members[start - offset, name] = member_size, self.read(Pointer(member), _WHOLE)
        return part

    def write(self, at: Pointer, size: Number | None, part: Contents) -> None:
        block, offset, length = at.block, settled(at.offset), None if size is None else settled(size)
        in_doubt = self.doubt is not None and block.born < self.doubt.since
        if not isinstance(offset, int) or not isinstance(length, int) or in_doubt:
            self.mislay([part])
            self.forget(at, size, spare_references=True)
            return
        for (start, name), member in block.members.items():
            if isinstance(start, int) and offset <= start < offset + length:
                member.contents = Contents([unknown_fill()])
                if (start - offset, name) not in part.members:
                    self.forget_block(member)
        block.contents.paste(offset, length, part)
        block.indexed.clear()
        for (start, name), (member_size, held) in part.members.items():
            self.write(self.member(at + start, name, member_size), _WHOLE, held)
        if block.is_foreign or block.aliases:
            self._write_through_aliases(block)

    def mislay(self, values: Iterable[Value]) -> None:
        """Note that the handles among these values, and behind them, may turn up as unknown values."""
        self.mislaid.update(handles_in(self.reach(values)))

    def reach(self, roots: Iterable[Value]) -> list[Value]:
        """The roots and every value that can be reached from them; each block once, as a pointer to its start."""
        pending, reached = list(roots), []
        seen: set[int] = set()
        while pending:
            value = pending.pop()
            if type(value) is Pointer:
                if id(block := value.block) in seen:
                    continue
                seen.add(id(block))
                pending += block.contents.values()
                if block.indexed or block.members or block.aliases:
                    pending += [held for _, held in block.indexed.values()]
                    pending += map(Pointer, (*block.members.values(), *block.aliases))
                value = Pointer(block) if value.offset != 0 or value.cut_at else value
            elif not isinstance(value, _PLAIN):
                if id(value) in seen:
                    continue
                seen.add(id(value))
                if type(value) is Affine:
                    for symbol in unknowns(value):
                        pending += symbol.candidates
                        if symbol in self._pointees:
                            pending.append(Pointer(self._pointees[symbol]))
                elif isinstance(value, Contents):
                    pending += value.values()
                elif isinstance(value, Foreign):
                    pending += value.holds()
            reached.append(value)
        return reached

    def foreign_blocks(self) -> list[Block]:
        return list(self._pointees.values())


_WHOLE = 1 << 48  # more bytes than any member has


def _origin(value: Value) -> str:
    for symbol, _ in value.terms if type(value) is Affine else ():
        if symbol.origin:
            return symbol.origin
    return ""


def _span(at: Pointer, size: Number | None) -> tuple[float, float]:
    """The widest range that the bytes may lie in."""
    low, high = bounds(at.offset)
    return low, high + (math.inf if size is None else max(bounds(size)[1], 0))


def handles_in(values: Iterable[Value]) -> list[int]:
    return [value for value in values if isinstance(value, int) and is_created_handle(value)]
