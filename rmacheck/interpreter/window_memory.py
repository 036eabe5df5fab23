"""Decides while the values in window memory can be trusted.

Ranks are run one after another between their waits, and a Put lands at once. What a rank then reads is what it would
read in some real run, as long as the ranks are *in step*: none has gone on by a flag, or by any other order that the
interpreter does not wait for. Otherwise window memory reads as unknown, until all ranks meet again.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from rmacheck.api.calls import CALLS
from rmacheck.api.signature import Kind
from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.contents import unknown_fill
from rmacheck.interpreter.values import is_created_handle
from rmacheck.model import events as ev
from rmacheck.model.handles import Flavor, LockType
from rmacheck.model.numbers import Number

_UNAWAITED = (ev.UnseenCommunication, ev.UnseenAccess, ev.Escape, ev.Gap, ev.ThreadSync, ev.NotifyStart)
_GROUP_CALLS = (ev.SyncKind.START, ev.SyncKind.WAIT, ev.SyncKind.TEST)


@dataclass(slots=True)
class WindowMemory:
    is_followed: bool = True  # every window's members and memory are known
    is_in_step: bool = True
    was_read: bool = False  # some rank has got a known value from it
    _readers: dict[tuple[int, Block, Number], set[Hashable]] = field(default_factory=dict)  # since the last store
    _exclusive: set[tuple[int, int, Number | None]] = field(default_factory=set)  # the locks that are held
    _meeting: Hashable = None

    @property
    def is_trusted(self) -> bool:
        return self.is_in_step and self.is_followed

    def note(self, event: ev.Event) -> None:
        if isinstance(event, ev.Sync):
            lock = event.rank, event.window.id, event.target
            if event.kind is ev.SyncKind.LOCK and event.lock_type is not LockType.SHARED:
                self._exclusive.add(lock)
            elif event.kind is ev.SyncKind.UNLOCK:
                self._exclusive.discard(lock)
            self.is_followed &= event.window.members is not None or event.window.flavor is Flavor.MUTEXES
            self.is_in_step &= event.kind not in _GROUP_CALLS
        elif isinstance(event, _UNAWAITED):
            self.is_in_step = False
        elif isinstance(event, ev.Send | ev.Collective):
            # Whoever hears from the holder of a lock, and then asks for it, comes after all that the holder does.
            self.is_in_step &= _is_awaited(event) and not self._exclusive

    def note_use(self, rank: int, block: Block, offset: Number, place: Hashable, is_store: bool) -> None:
        """A rank that reads the same bytes from the same place again may be waiting for them to change."""
        if is_store:
            self._readers.pop((rank, block, offset), None)
        elif place in (places := self._readers.setdefault((rank, block, offset), set())):
            self.is_in_step = False
        else:
            places.add(place)

    def meet(self, key: Hashable, exposed: Iterable[Block]) -> None:
        """A rank leaves a call that all ranks of the world have entered."""
        if key == self._meeting or not self.is_followed:
            return
        for block in exposed if not self.is_in_step else ():
            for low, high in block.exposed if block.expiry is None else ():
                forget_data(block, low, high)
        self._meeting, self.is_in_step = key, not self._exclusive
        self._readers.clear()


def _is_awaited(call: ev.Send | ev.Collective) -> bool:
    if isinstance(call, ev.Send):
        return not call.synchronous
    does_wait = (
        bool(call.purpose) or CALLS[call.site.call].kind is Kind.COLLECTIVE or call.site.call.startswith("Comm_split")
    )
    return does_wait and call.comm.members is not None and call.pattern is not ev.Pattern.NEIGHBOURS


def forget_data(block: Block, low: float, high: float) -> None:
    """Other ranks may have changed these bytes, though not a handle among them."""
    contents = block.contents
    cells = ((at, contents.cells[at]) for at in contents.overlapping(low, high))
    handles = {at: cell for at, cell in cells if is_created_handle(cell[1])}
    contents.cover(unknown_fill(low, high))
    contents.cells.update(handles)
