"""Matches the calls on a window that need partners: its collectives, and posts with starts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from rmacheck.graph.channels import Channels, Row, Topic
from rmacheck.graph.epochs import Epochs
from rmacheck.graph.info import InfoIndex
from rmacheck.graph.order import Link
from rmacheck.model.events import Event, SetInfo, Sync, SyncKind, WindowCreate, WindowEvent, WindowFree
from rmacheck.model.handles import Assertion, Flavor, Window


@dataclass(frozen=True, slots=True)
class Divergence:
    """The members of a window differ in their collective calls on it, first at `index`."""

    window: Window
    calls: dict[int, list[WindowEvent]]  # by world rank
    index: int


@dataclass(frozen=True, slots=True)
class Unanswered:
    """A start or post names a rank whose stream lacks the partner."""

    call: Sync
    rank: int


def asserts(call: Sync, flag: Assertion) -> bool:
    return call.assertion is not None and flag in call.assertion


class WindowMatching:
    def __init__(self, channels: Channels, epochs: Epochs, info: InfoIndex) -> None:
        self._channels, self._timeline, self._epochs, self._info = channels, channels.timeline, epochs, info
        self.collectives: list[list[WindowEvent]] = []  # calls that certainly match
        self.pairs: list[tuple[Sync, Sync]] = []  # a start and its post, likewise
        self.partners: dict[Event, dict[int, Event]] = defaultdict(dict)  # of a fence, start or post, by world rank
        self.divergences: list[Divergence] = []
        self.unanswered: list[Unanswered] = []
        collectives: dict[Window, dict[int, list[WindowEvent]]] = defaultdict(lambda: defaultdict(list))
        openers: dict[Window, list[Sync]] = defaultdict(list)
        for call in self._timeline.events(WindowCreate, WindowFree, SetInfo, Sync):
            if self._timeline.is_stale(call):
                continue
            if not isinstance(call, Sync) or call.kind is SyncKind.FENCE:
                if isinstance(call, Sync) and channels.is_before_pause(call):
                    continue  # it only says which epoch is open
                if channels.is_uncounted(call, call.window.members):
                    channels.doubt(call, call.window.id)
                else:
                    collectives[call.window][call.rank].append(call)
            elif call.kind in (SyncKind.START, SyncKind.POST):
                openers[call.window].append(call)
            elif call.kind in (SyncKind.COMPLETE, SyncKind.WAIT) and call not in epochs.closed_by:
                channels.loosen([call])  # unseen code has opened its epoch
        for window, by_rank in collectives.items():
            self._match_collectives(window, by_rank)
        for window, calls in openers.items():
            self._match_epochs(window, calls)

    def _match_collectives(self, window: Window, by_rank: dict[int, list[WindowEvent]]) -> None:
        every_call = [call for calls in by_rank.values() for call in calls]
        if not window.members or window.flavor is None:
            self._channels.loosen(every_call)
            return
        sides = [(rank, by_rank[rank]) for rank in window.members]
        is_made_by_all = all(calls for _, calls in sides)
        rows, unplaced = self._channels.align(sides, window.id if is_made_by_all else Topic.COLLECTIVES)
        index = next((index for index, row in enumerate(rows) if self._diverges(row, window.members)), None)
        if index is not None:
            if rows[index].is_certain:
                self.divergences.append(Divergence(window, dict(sides), index))
            rows = rows[: self._in_step(rows[:index], sides)]
            placed = {call for row in rows for call in row.calls}
            unplaced = [call for call in every_call if call not in placed and not isinstance(call, WindowCreate)]
        self._channels.loosen(unplaced)
        for row in rows:
            self._join(row, window.members)

    def _in_step(self, rows: list[Row[WindowEvent]], sides: list[tuple[int, list[WindowEvent]]]) -> int:
        """How many of the rows before a divergence match as they were meant to.

        The mistake lies at the first call that is out of step with a place that several ranks share. If there is none,
        it is taken to be where it shows.
        """
        sharers = Counter(site for _, calls in sides for site in {call.site for call in calls})
        for index, row in enumerate(rows):
            sites = Counter(call.site for call in row.calls if call)
            if len(sites) > 1 and any(count < sharers[site] for site, count in sites.items()):
                return index
        return len(rows)

    def _diverges(self, row: Row[WindowEvent], members: Sequence[int]) -> bool:
        absent = (rank for rank, call in zip(members, row.calls, strict=True) if call is None)
        return any(map(self._timeline.has_finished, absent)) or len({type(call) for call in row.calls if call}) > 1

    def _join(self, row: Row[WindowEvent], members: Sequence[int]) -> None:
        calls = [call for call in row.calls if call]
        entries = [call or self._timeline.open_end(rank) for rank, call in zip(members, row.calls, strict=True)]
        sources = [entry for entry in entries if entry]
        if row.is_certain:
            self.collectives.append(calls)
        if isinstance(calls[0], Sync):
            by_rank: dict[int, Event] = {entry.rank: entry for entry in sources}
            self.partners.update(dict.fromkeys(calls, by_rank))
        if isinstance(calls[0], SetInfo):
            return
        if any(map(self._orders_all, calls)):
            self._channels.link(sources, calls, row.is_certain)
        elif row.is_certain:
            self._channels.blocking.append(Link(sources, calls))

    def _orders_all(self, call: WindowEvent) -> bool:
        if isinstance(call, Sync):
            closed = self._epochs.closed_by.get(call)
            is_only_gate = asserts(call, Assertion.NOPRECEDE) and not (closed and closed.operations)
            return call.window.flavor is Flavor.SHARED or not is_only_gate
        return not isinstance(call, WindowFree) or not self._info.promises(call, "no_locks")

    def _match_epochs(self, window: Window, calls: list[Sync]) -> None:
        topic = "epochs", window.id
        sides: dict[tuple[int, int], tuple[list[Sync], list[Sync]]] = defaultdict(lambda: ([], []))
        for call in calls:
            if None in (call.group, window.members, window.flavor) or self._channels.is_uncounted(call):
                self._channels.doubt(call, topic)
                self._loosen_epoch(call)
                continue
            for rank in call.group or ():
                if rank in (window.members or ()):
                    is_post = call.kind is SyncKind.POST
                    sides[(rank, call.rank) if is_post else (call.rank, rank)][is_post].append(call)
        for (origin, target), (starts, posts) in sides.items():
            rows, unplaced = self._channels.align([(origin, starts), (target, posts)], window.id, topic)
            for row in rows:
                self._pair(row, origin, target)
            for call in unplaced:
                self._loosen_epoch(call)

    def _pair(self, row: Row[Sync], origin: int, target: int) -> None:
        start, post = row.calls
        if start and post:
            self.partners[start][target], self.partners[post][origin] = post, start
            if row.is_certain:
                self.pairs.append((start, post))
        for call, partner, rank in ((start, post, target), (post, start, origin)):
            if call and not partner:
                self.unanswered.append(Unanswered(call, rank))
                self._loosen_epoch(call)
        if start and (source := post or self._timeline.open_end(target)) and not asserts(start, Assertion.NOCHECK):
            if start.window.flavor is Flavor.SHARED:
                self._channels.link([source], [start], row.is_certain)
            elif row.is_certain:
                self._channels.blocking.append(Link([source], [start]))
        if post and (wait := self._closer(post)):
            if complete := self._closer(start) or self._timeline.open_end(origin):
                is_sound = not any(self._epochs.of[opener].is_doubtful for opener in row.calls if opener)
                self._channels.link([complete], [wait], row.is_certain and is_sound)
            else:
                self._channels.loosen([wait])

    def _closer(self, opener: Sync | None) -> Event | None:
        return self._epochs.of[opener].closer if opener else None

    def _loosen_epoch(self, opener: Sync) -> None:
        self._channels.loosen(filter(None, (opener, self._closer(opener))))
