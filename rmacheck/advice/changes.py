"""The changes that a repair is made of: what each does to a run, how it is said, and how it is written."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, takewhile
from typing import Any, Protocol

from rmacheck.advice.calls import Call
from rmacheck.advice.script import Script, Spot, members_of
from rmacheck.checks.wording import call_at, line_at
from rmacheck.model.edits import Action, Edit
from rmacheck.model.events import Event
from rmacheck.model.location import Site
from rmacheck.model.run import Ending, Run, Stream


@dataclass(slots=True)
class Draft:
    """A run with changes."""

    before: dict[Event, list[Event]] = field(default_factory=lambda: defaultdict(list))
    after: dict[Event, list[Event]] = field(default_factory=lambda: defaultdict(list))
    instead: dict[Event, list[Event]] = field(default_factory=dict)

    @property
    def added(self) -> list[Event]:
        return [*chain(*self.before.values(), *self.after.values())]

    @property
    def signature(self) -> Hashable:
        """The same for two drafts that give the same run."""

        def shape(event: Event) -> Hashable:
            fields = ("target", "lock_type", "assertion")
            return event.site.call, event.site.location, *(getattr(event, each, None) for each in fields)

        parts = self.before, self.after, self.instead
        return tuple(frozenset((at, tuple(map(shape, events))) for at, events in part.items()) for part in parts)

    def of(self, run: Run) -> Run:
        def events(stream: Stream) -> Iterator[Event]:
            for event in stream.events:
                yield from (*self.before.get(event, ()), *self.instead.get(event, [event]), *self.after.get(event, ()))

        return replace(run, streams=[replace(stream, events=list(events(stream))) for stream in run.streams])


class Change(Protocol):
    def apply(self, script: Script, draft: Draft) -> bool:
        """False if it cannot be made."""

    def words(self, script: Script, seen_from: Event) -> str: ...

    def edits(self, script: Script) -> list[Edit]:
        """None if the text is not known."""


@dataclass(frozen=True, slots=True)
class Insertion:
    """Calls next to a statement, whenever that runs."""

    spot: Spot
    calls: Sequence[Call]
    is_after: bool
    other: Spot | None = None  # a statement of the fault that stays on the far side
    is_once: bool = False  # they stand next to the loop around the statement

    def apply(self, script: Script, draft: Draft) -> bool:
        executions = script.executions(self.spot, self.is_once)
        if self.is_once and len(executions) == len(script.executions(self.spot)):
            return False
        anchors = [each.last if self.is_after else each.first for each in executions]
        return self._add(script, (draft.after if self.is_after else draft.before), anchors) and _is_even(script, draft)

    def _add(self, script: Script, events: dict[Event, list[Event]], anchors: Sequence[Event]) -> bool:
        for call in self.calls:
            site = Site(self.spot.location, call.name, call.like.site.spelling, self.spot.frame[1])
            likes = _executions_by_rank(script, call.like)
            for anchor in anchors:
                own = likes.get(anchor.rank) or [call.like]
                # The latest execution before the anchor has the handles, unless the anchor leads up to the next.
                position = bisect_left(own, script.graph.position(anchor) + self.is_after, key=script.graph.position)
                is_ahead = call.like.site.location.line >= self.spot.location.line + self.is_after
                like = own[min(position, len(own) - 1) if is_ahead and not call.is_on_world else max(position - 1, 0)]
                if not (made := call.events(anchor, site, like)):
                    return False
                events[anchor] += made
        return True

    def words(self, script: Script, seen_from: Event) -> str:
        texts = self._texts(script)
        names = [text or call.title for call, text in zip(self.calls, texts, strict=True)]
        listed = f"{', '.join(names[:-1])} and then {names[-1]}" if names[1:] else names[0]
        ranks = " on every rank" if any(call.is_collective for call in self.calls) else ""
        return f"call {listed}{ranks}{self._where(script, seen_from)}"

    def _where(self, script: Script, seen_from: Event) -> str:
        loop = "the loop around " if self.is_once or _is_in_plain_loop(script, self.spot) else ""
        return f" {'after' if self.is_after else 'before'} {loop}{line_at(self.spot.location, seen_from)}"

    def edits(self, script: Script) -> list[Edit]:
        if not all(texts := self._texts(script)):
            return []
        action, other = Action.AFTER if self.is_after else Action.BEFORE, self.other and self.other.location
        return [Edit(action, self.spot.location, tuple(texts), other, self.is_once or self.spot.is_access)]

    def _texts(self, script: Script) -> list[str]:
        beside = next((each for each in script.in_frame(self.spot) if each.site.texts), None)
        return [call.text(beside) if beside else "" for call in self.calls]


@dataclass(frozen=True, slots=True)
class Rendezvous(Insertion):
    """Collective calls after a statement that only some ranks run, and before `other`."""

    @property
    def _members(self) -> frozenset[int]:
        return next(call.members for call in self.calls if call.is_collective)

    def apply(self, script: Script, draft: Draft) -> bool:
        assert self.other
        members = self._members
        phases = {stream.rank: _phases(stream.events, members) for stream in script.graph.run.streams}
        ends = {each.last for each in script.executions(self.spot)}
        starts = {each.first for each in script.executions(self.other)}
        wanted = {index for own in phases.values() for index, phase in enumerate(own) if not ends.isdisjoint(phase)}
        found = [
            self._anchor(phase, ends, starts) for rank in members for phase in _chosen(phases.get(rank, ()), wanted)
        ]
        return self._add(script, draft.after, found) and _is_even(script, draft)

    def edits(self, script: Script) -> list[Edit]:
        """Ranks that run different functions each need a call of their own."""
        own = Insertion.edits(self, script)
        if not self.other or self._members <= {each.rank for each in script.in_frame(self.spot)}:
            return own
        theirs = [call for each in self.calls if (call := each.moved(script, self.other))]
        others = Insertion(self.other, theirs, is_after=False).edits(script) if len(theirs) == len(self.calls) else []
        return own + others if own and others else []

    def _anchor(self, phase: Sequence[Event], ends: set[Event], starts: set[Event]) -> Event:
        """The event of one rank after which the calls come."""
        if own := [event for event in phase if event in ends]:
            return own[-1]
        earlier = [phase[0], *takewhile(lambda event: event not in starts, phase[1:])]
        if len(earlier) < len(phase):
            return earlier[-1]
        line = self.spot.location.line
        above = (each for each in reversed(phase) if (twin := self.spot.like(each)) and twin.location.line <= line)
        return next(above, phase[0])

    def _where(self, script: Script, seen_from: Event) -> str:
        assert self.other
        return f", after {line_at(self.spot.location, seen_from)} and before {line_at(self.other.location, seen_from)}"


@dataclass(frozen=True, slots=True)
class Alteration:
    """Another argument or name for a call."""

    call: Event
    fields: Mapping[str, Any]
    old: str  # as written; empty if that is not known
    new: str
    phrase: str  # with `{}` for the call
    like: Event | None = None  # an earlier call, whose latest execution has the values of the fields

    def apply(self, script: Script, draft: Draft) -> bool:
        likes = set(_same_calls(script, self.like)) if self.like else set()
        for event in _same_calls(script, self.call):
            like = next(filter(likes.__contains__, script.before(event)), None) if likes else None
            fields = {name: getattr(like, name, value) for name, value in self.fields.items()}
            draft.instead[event] = [replace(event, **fields)]
        return True

    def words(self, script: Script, seen_from: Event) -> str:
        is_own = self.call.site.location == seen_from.site.location
        return self.phrase.replace("{}", "this call" if is_own else call_at(self.call, seen_from))

    def edits(self, script: Script) -> list[Edit]:
        return [Edit(Action.REPLACE, self.call.site.location, (self.old, self.new))] if self.old and self.new else []


@dataclass(frozen=True, slots=True)
class Substitution:
    """Another call on the same window and target."""

    call: Event
    name: str

    def apply(self, script: Script, draft: Draft) -> bool:
        for event in _same_calls(script, self.call):
            draft.instead[event] = Call(self.name, event).events(event, replace(event.site, call=self.name), event)
        return True

    def words(self, script: Script, seen_from: Event) -> str:
        call = Call(self.name, self.call)
        return f"call {call.text(self.call) or call.title} instead"

    def edits(self, script: Script) -> list[Edit]:
        text = Call(self.name, self.call).text(self.call)
        return [Edit(Action.INSTEAD, self.call.site.location, (self.call.site.title, text))] if text else []


@dataclass(frozen=True, slots=True)
class Removal:
    call: Event
    reason: str

    def apply(self, script: Script, draft: Draft) -> bool:
        draft.instead.update((event, []) for event in _same_calls(script, self.call))
        return True

    def words(self, script: Script, seen_from: Event) -> str:
        return f"remove the call: {self.reason}"

    def edits(self, script: Script) -> list[Edit]:
        return [Edit(Action.REMOVE, self.call.site.location, (self.call.site.title,))]


@dataclass(frozen=True, slots=True)
class Move:
    """A statement changes places with a call of the same function."""

    spot: Spot
    past: Spot

    @property
    def _is_down(self) -> bool:
        return self.spot.location.line < self.past.location.line

    def apply(self, script: Script, draft: Draft) -> bool:
        passes = script.executions(self.past)
        goals = {each.last if self._is_down else each.first for each in passes}
        for execution in script.executions(self.spot):
            way = script.after(execution.last) if self._is_down else script.before(execution.first)
            if (goal := next(filter(goals.__contains__, way), None)) is None:
                return False
            events = script.events_of(execution)
            draft.instead.update((event, []) for event in events)
            (draft.after if self._is_down else draft.before)[goal] += events
        return True

    def words(self, script: Script, seen_from: Event) -> str:
        past = self.past
        goal = line_at(past.location, seen_from) if past.depth else call_at(past.event, seen_from)
        return f"move {line_at(self.spot.location, seen_from)} {'below' if self._is_down else 'above'} {goal}"

    def edits(self, script: Script) -> list[Edit]:
        return [Edit(Action.MOVE, self.spot.location, other=self.past.location)]


def _same_calls(script: Script, call: Event) -> list[Event]:
    site = call.site
    same = (each for each in script.at(site.location) if type(each) is type(call))
    return [each for each in same if each.site.location == site.location and each.site.call == site.call]


def _executions_by_rank(script: Script, call: Event) -> dict[int, list[Event]]:
    by_rank = defaultdict(list)
    for event in _same_calls(script, call):
        by_rank[event.rank].append(event)
    return by_rank


def _is_in_plain_loop(script: Script, spot: Spot) -> bool:
    if not spot.is_access:
        return False
    spans = map(script.events_of, script.executions(spot))
    return any(sum(each.site.stack == spot.event.site.stack for each in span) > 2 for span in spans)


def _phases(events: Sequence[Event], members: frozenset[int]) -> list[list[Event]]:
    """Each begins with a collective call of these ranks."""
    phases: list[list[Event]] = []
    for event in events:
        if members_of(event) == members:
            phases.append([])
        if phases:
            phases[-1].append(event)
    return phases


def _chosen(phases: Sequence[list[Event]], wanted: set[int]) -> Iterator[list[Event]]:
    return (phase for index, phase in enumerate(phases) if index in wanted)


def _is_even(script: Script, draft: Draft) -> bool:
    """Whether all members make the new collective calls, between the same two of the old ones."""
    added = set(draft.added)
    if not (groups := {members for event in added if (members := members_of(event)) is not None}):
        return True
    streams = {stream.rank: stream for stream in draft.of(script.graph.run).streams}
    for members in groups:
        if not members or script.graph.run.is_fragment or not members <= streams.keys():
            return False
        orders = [[each in added for each in streams[rank].events if members_of(each) == members] for rank in members]
        are_whole = all(streams[rank].ending is Ending.FINISHED for rank in members)
        shared = None if are_whole else min(map(len, orders))
        if len({tuple(order[:shared]) for order in orders}) > 1:
            return False
    return True
