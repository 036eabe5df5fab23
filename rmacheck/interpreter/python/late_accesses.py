"""The loads and stores of an iterator that was run at once, which happen only as its items are taken."""

from __future__ import annotations

from bisect import bisect_right
from dataclasses import replace
from typing import TYPE_CHECKING

from rmacheck.model.coverage import TRACE_ACCESSES
from rmacheck.model.events import Access, UnseenAccess

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

_REASON = f"it is not known when a generator loads or stores its memory; {TRACE_ACCESSES}"


class Accesses:
    def __init__(self, rank: Rank) -> None:
        self._rank, self._first = rank, len(rank.stream.events)
        self._ends: list[int] = []  # for each item, how many events there were by then
        self._held: list[tuple[int, Access | UnseenAccess]] = []  # each with the item that it leads up to

    def __bool__(self) -> bool:
        return bool(self._held)

    def note_item(self) -> None:
        self._ends.append(len(self._rank.stream.events))

    def hold_back(self) -> None:
        """Unless it has done more than load and store."""
        events = self._rank.stream.events
        made = [each for each in events[self._first :] if isinstance(each, Access | UnseenAccess)]
        if len(made) == len(events) - self._first:
            self._held = [(bisect_right(self._ends, at), each) for at, each in enumerate(made, self._first)]
            del events[self._first :]

    def make(self, item: int | None = None) -> None:
        """Those of one item, or else all."""
        held, is_sure = self._held, self._rank.summary is None
        self._held = [each for each in held if item is not None and each[0] > item]
        for at, event in held[: len(held) - len(self._held)]:
            if isinstance(event, Access) and item in (at, None):
                self._rank.emit(replace(event, is_certain=event.is_certain and is_sure))
            else:
                self._leave_open(event)

    def drop(self, first_item: int) -> None:
        self._held = [each for each in self._held if each[0] < first_item]

    def give_up(self) -> None:
        for _, event in self._held:
            self._leave_open(event)
        self._held = []

    def _leave_open(self, event: Access | UnseenAccess) -> None:
        if isinstance(event, Access):
            event = UnseenAccess(
                rank=event.rank, site=event.site, address=event.address, reason=_REASON, may_store=event.is_store
            )
        self._rank.emit(event)
