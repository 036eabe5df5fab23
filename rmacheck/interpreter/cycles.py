"""Loops that use two buffers or windows by turns. Joining those would lose both, so each turn is summarized apart."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.heap import Doubt, Heap, Slot, Slots
from rmacheck.interpreter.mpi.escapes import escape_window
from rmacheck.interpreter.mpi.objects import Win
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.events import Event, Operation, Sync, WindowCreate

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

PERIOD = 2


def takes_turns(first: Sequence[Event], second: Sequence[Event]) -> bool:
    """Whether two iterations have made the same calls on other windows or memory."""
    one, other = _uses(first), _uses(second)
    return one != other and one.keys() == other.keys() and not any(isinstance(x, WindowCreate) for x in second)


def _uses(events: Sequence[Event]) -> dict[Hashable, Hashable]:
    uses: dict[Hashable, Hashable] = {}
    for event in events:
        if isinstance(event, Operation | Sync):
            address = event.origin.memory.address if isinstance(event, Operation) else None
            uses[event.site] = event.window.id, address and address.space
    return uses


class Cell(NamedTuple):
    block: Block
    offset: int

    def get(self) -> Value | None:
        return cell[1] if (cell := self.block.contents.cells.get(self.offset)) else None

    def put(self, value: Value) -> None:
        if cell := self.block.contents.cells.get(self.offset):
            self.block.contents.put(self.offset, cell[0], value)


def changed(heap: Heap, first_store: int, born_before: int) -> dict[Slot, Value]:
    """The older places that the stores from this one on have changed, with their values now."""
    places = ((block, at) for block, at, _ in heap.overwritten[first_store:])
    cells = (Cell(*x) for x in places if x[0].born < born_before and x[0].expiry is None and not x[0].exposed)
    return _values([*cells, *(slot for slot, time in heap.reassigned.items() if time > born_before)])


def _values(slots: Iterable[Slot]) -> dict[Slot, Value]:
    return {slot: value for slot in slots if (value := slot.get()) is not None}


def summarize_turns(heap: Heap, start: Slots, summarize: Callable[[int, Slots], Steps[None]]) -> Steps[None]:
    """Follows these places through both turns, and again with those unknown that have not come back to their values."""
    start, lost = dict(start), set[Slot]()
    while True:
        yield from summarize(0, start)
        between = _values(start)
        yield from summarize(1, between)
        strays = [each for each in start if each not in lost and each.get() != start[each]]
        outer, heap.doubt = heap.doubt, Doubt(heap.now(), forgets=True)
        for each in (*strays, *lost):
            for value in (between.get(each), each.get()):
                start[each] = heap.join(start[each], heap.symbols.forgotten() if value is None else value, each)
            each.put(start[each])
        heap.doubt = outer
        if not strays:
            return
        lost.update(strays)


class EarlyExit(NamedTuple):
    """What else may hold after a loop that an iteration which was not run may have left."""

    values: list[Slots]
    windows: Collection[Win]  # in another state than the last iteration leaves them in

    def allow_for(self, rank: Rank) -> None:
        _blur(rank.heap, self.values)
        for _, win in rank.mpi.every(Win):
            if win in self.windows and not win.is_freed:
                escape_window(rank, win, "a long loop that uses windows by turns may end in either turn")


def _blur(heap: Heap, others: Iterable[Slots]) -> None:
    """Each place may hold these values too."""
    outer, heap.doubt = heap.doubt, Doubt(heap.now(), forgets=True)
    for slot, value in (item for each in others for item in each.items()):
        if (held := slot.get()) is not None:
            slot.put(heap.join(held, value, slot))
    heap.doubt = outer
