"""What the checks may ask about a run. Each part is worked out when it is first needed."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, partial
from itertools import islice
from typing import Any

from rmacheck.graph.channels import Channels
from rmacheck.graph.completion import Completion, writes_target
from rmacheck.graph.conflicts import conflict
from rmacheck.graph.deliveries import Deliveries
from rmacheck.graph.epochs import Epochs, target_rank
from rmacheck.graph.flags import Flags
from rmacheck.graph.hand_overs import HandOvers
from rmacheck.graph.info import InfoIndex
from rmacheck.graph.locks import Locks
from rmacheck.graph.messages import match_collectives, match_messages, match_threads
from rmacheck.graph.notifications import match_notifications
from rmacheck.graph.order import Order
from rmacheck.graph.races import Race, find_races, meeting
from rmacheck.graph.stalls import Stall, find_stalls
from rmacheck.graph.timeline import Timeline
from rmacheck.graph.touches import Touch, Touches
from rmacheck.graph.whole_objects import races_on_whole_objects
from rmacheck.graph.window_matching import WindowMatching
from rmacheck.model.events import (
    Event,
    Operation,
    SharedQuery,
    SymmetricCall,
    Sync,
    SyncKind,
    WindowCreate,
    WindowEvent,
)
from rmacheck.model.handles import Flavor
from rmacheck.model.run import Run

_MOST_TIES = 2  # each costs a search for races


class EventGraph:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.derived: dict[object, Any] = {}  # what the checks keep for each other
        self.timeline = Timeline(run)
        self.events, self.is_stale = self.timeline.events, self.timeline.is_stale
        self.creation, self.free = self.timeline.creation, self.timeline.free
        self.infos = InfoIndex(self.timeline)
        self.epochs = Epochs(self.timeline)
        self.channels = Channels(self.timeline)
        match_threads(self.channels)
        match_messages(self.channels)
        match_collectives(self.channels)
        self.consumers = match_notifications(self.channels)
        self.matching = WindowMatching(self.channels, self.epochs, self.infos)

    def position(self, event: Event) -> int:
        """The event's index in its rank's stream."""
        return self.timeline.tick[event] - 1

    def info(self, event: WindowEvent) -> Mapping[str, str] | None:
        """The info keys in force on the event's window and rank."""
        return self.infos.at(event)

    def target_rank(self, call: Operation | Sync) -> int | None:
        """The call's target as a world rank."""
        return target_rank(call)

    def origin_completion(self, operation: Operation) -> Event | None:
        """The first event after which the operation's buffers may be free; the operation itself if it is void."""
        return self.completion.at_origin.get(operation)

    def target_completion(self, operation: Operation) -> Event | None:
        """The event after which the operation is over at its target. A notification may end it earlier."""
        if not writes_target(operation):
            return self.origin_completion(operation)
        end = self.completion.at_target.get(operation)
        if isinstance(end, Sync) and end.kind is SyncKind.COMPLETE and (post := self.gate(operation)):
            exposure = self.epochs.of.get(post)
            return exposure.closer if exposure and exposure.closer else end
        return end

    def gate(self, operation: Operation) -> Event | None:
        """The target's post or fence that lets the operation in."""
        epoch, target = self.epochs.of.get(operation), self.target_rank(operation)
        return self.matching.partners.get(epoch.opener, {}).get(target) if epoch and target is not None else None

    def may_admit(self, event: Event, operation: Operation) -> bool:
        """Whether the event may precede the operation's access at its target."""
        if self.matched_order.precedes(event, operation):
            return True
        order, touch = self.order, self.touches.at_target.get(operation)
        gates = touch.gates if touch else filter(None, [self.gate(operation)])
        return any(event is start or order.precedes(event, start) for start in (operation, *gates))

    def target_ends(self, operation: Operation) -> list[Event]:
        """The events after any of which the operation is over at its target."""
        end = self.target_completion(operation)
        completion = self.completion
        calls = completion.target_ends(operation) if writes_target(operation) else completion.origin_ends(operation)
        # The end of an access epoch says nothing about the target.
        others = [call for call in calls[1:] if not (isinstance(call, Sync) and call.kind is SyncKind.COMPLETE)]
        return [*([end] if end else []), *self.consumers.get(operation, ()), *others]

    def happens_before(self, first: Event, second: Event) -> bool:
        """Whether some legal reading of the run has `first` entered before `second` returns."""
        if self.timeline.lane[first] == self.timeline.lane[second]:
            return self.timeline.tick[first] < self.timeline.tick[second]
        return self.order.precedes(first, second)

    @cached_property
    def has_shared_memory(self) -> bool:
        """Whether a rank may load or store another's memory."""
        flavors = {creation.window.flavor for creation in self.events(WindowCreate)}
        has_pointers = any(each.role == "address" for call in self.events(SymmetricCall) for each in call.objects)
        return has_pointers or Flavor.SHARED in flavors or bool(flavors and self.events(SharedQuery))

    @cached_property
    def completion(self) -> Completion:
        return Completion(self.timeline, self.epochs, self.unflagged_order)

    @cached_property
    def locks(self) -> Locks:
        return Locks(self.timeline, self.epochs)

    @cached_property
    def stalls(self) -> list[Stall]:
        return find_stalls(self)

    @cached_property
    def certain_order(self) -> Order:
        """The order that holds in every reading of the run."""
        return Order(self.timeline, self.channels.certain)

    @cached_property
    def order(self) -> Order:
        """Every order that the run may have."""
        # Hand-overs follow from the flags among the touches, so the touches get these gates only now.
        for (epoch, target), unlocks in self._hand_overs.gates.items():
            for operation in epoch.operations:
                if self.target_rank(operation) == target and operation in self.touches.at_target:
                    self.touches.at_target[operation].gates = unlocks
        return self._hand_overs.order

    @cached_property
    def sure_order(self) -> Order:
        """The order that needs neither the value of a flag nor a partner that is unknown."""
        return self.matched_order.extended(self._hand_overs.links)

    @cached_property
    def _hand_overs(self) -> HandOvers:
        return HandOvers(self, self.unflagged_order.extended(self.flags.links))

    @cached_property
    def touches(self) -> Touches:
        return Touches(self)

    @cached_property
    def flags(self) -> Flags:
        return Flags(self, self.matched_order)

    @cached_property
    def deliveries(self) -> Deliveries:
        return Deliveries(self)

    @cached_property
    def races(self) -> list[Race]:
        touches = meeting(self.touches.contested.exact)
        races = list(find_races(touches, self.order, partial(conflict, self))) if touches else []
        if touches and not races:
            races = self._races_in_every_order(touches)
        known = {frozenset((race.first.event.site, race.second.event.site)) for race in races}
        others = races_on_whole_objects(self)
        return races + [
            each for each in others if frozenset((each.first.event.site, each.second.event.site)) not in known
        ]

    @property
    def has_hand_overs(self) -> bool:
        return bool(self._hand_overs.links)

    def _races_in_every_order(self, touches: list[Touch]) -> list[Race]:
        """Those that a counter seems to prevent, though one is left whichever rank updates it last."""

        def races_if_first(first: Operation, second: Operation) -> list[Race]:
            order = self.unflagged_order.extended([*self.flags.links_if_first(first, second), *self._hand_overs.links])
            return list(find_races(touches, order, partial(conflict, self)))

        for one, other in islice(self.flags.ties(), _MOST_TIES):
            if (races := races_if_first(one, other)) and (mirrored := races_if_first(other, one)):
                return races + mirrored
        return []

    @cached_property
    def matched_order(self) -> Order:
        """The order that calls with known partners give, which all later ones extend."""
        return self.certain_order.extended(self.channels.presumed)

    @cached_property
    def unflagged_order(self) -> Order:
        """Every order that calls may give, leaving out flags and locks."""
        order = self.matched_order
        return order.extended([link for pool in self.channels.pools for link in order.widest_links(pool)])
