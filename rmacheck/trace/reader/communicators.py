"""Gives communicators and windows the same id on every member."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import replace

from rmacheck.api.communicators import keeps_members
from rmacheck.model.events import Collective, Event, Pattern
from rmacheck.model.handles import Communicator
from rmacheck.trace.format import State
from rmacheck.trace.reader.call import Call, OnReturn
from rmacheck.trace.reader.requests import Requests
from rmacheck.trace.records import Fields


class World:
    """What the ranks of one job share. Members make an object in the same order, so its history names it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._ids: dict[Hashable, int] = {}
        self._groups: dict[tuple[int, ...], tuple[int, ...]] = {}
        self.everyone = self.group(list(range(size)))

    def id_of(self, history: Hashable) -> int:
        return self._ids.setdefault(history, len(self._ids) + 1)

    def group(self, ranks: list[int] | None) -> tuple[int, ...] | None:
        """None if it has a member from another job. Equal groups share one tuple."""
        if ranks is None or not all(0 <= rank < self.size for rank in ranks):
            return None
        return self._groups.setdefault(members := tuple(ranks), members)


class Communicators:
    def __init__(
        self, world: World, rank: int, constants: Mapping[str, int], events: list[Event], requests: Requests
    ) -> None:
        self._world, self._rank, self._events, self._requests = world, rank, events, requests
        self._made: Counter[Hashable] = Counter()
        self.has_measured_node = False  # the program has asked how many ranks share its node
        self._everyone = constants["COMM_WORLD"]
        self._null = constants["COMM_NULL"]
        self._by_handle = {
            constants["COMM_WORLD"]: Communicator(world.id_of("world"), world.everyone, is_world=True),
            constants["COMM_SELF"]: Communicator(world.id_of(("self", rank)), (rank,)),
        }

    def find(self, handle: int) -> Communicator:
        """One that no recorded call made, such as a spawned job's, has unknown members."""
        if handle not in self._by_handle:
            self._by_handle[handle] = Communicator(self.next_id(("unknown", self._rank)), None)
        return self._by_handle[handle]

    def next_id(self, kind: Hashable) -> int:
        self._made[kind] += 1
        return self._world.id_of((kind, self._made[kind]))

    def free(self, call: Call) -> OnReturn:
        handle = call.arguments["comm"]
        freed = self._by_handle.get(handle)

        def forget(_: Fields) -> None:  # only now, since its attributes' callbacks may still use it
            if freed and self._by_handle.get(handle) is freed:
                del self._by_handle[handle]

        return forget

    def construct(self, call: Call) -> OnReturn:
        name, parent = call.spec.base, self.find(call.arguments.get("comm", self._everyone))
        is_followed = parent.members is not None and name != "Intercomm_create" and call.state != State.FAILED
        register_request = None
        if not is_followed or (name == "Comm_create_group" and call.state != State.RETURNED):
            self._requests.note_unfollowed(call)
        elif "request_at" in call.arguments:
            register_request = self._requests.begin(
                call,
                lambda origin, request: Collective(comm=parent, pattern=Pattern.ALL_TO_ALL, request=request, **origin),
            )
        elif name != "Comm_create_group":
            self._events.append(Collective(comm=parent, pattern=Pattern.ALL_TO_ALL, **call.origin))
        is_copy = call.spec.base == "Comm_dup"
        copy_id = self.next_id(("copy", parent.id)) if is_copy else 0

        def register(results: Fields) -> None:
            if register_request:
                register_request(results)
            if results["newcomm"] == self._null:
                return
            if is_copy:
                made = Communicator(copy_id, parent.members, parent.is_world, parent.is_inter)
            else:
                made = self._subset(parent, results["members"], call.arguments.get("tag") if is_followed else None)
                is_whole = parent.is_world and len(made.members or ()) == self._world.size
                made = replace(made, is_world=is_whole and keeps_members(name, call.origin["site"]))
            self._by_handle[results["newcomm"]] = made
            if name == "Comm_create_group" and is_followed:  # only the new members take part
                self._events.append(Collective(comm=made, pattern=Pattern.ALL_TO_ALL, **call.origin))

        return register

    def _subset(self, parent: Communicator, ranks: list[int] | None, tag: int | None) -> Communicator:
        members = self._world.group(ranks)
        if members is None:
            return Communicator(self.next_id(("unknown", self._rank)), None, is_inter=ranks is None)
        # The two sides of an intercommunicator know it under different ids.
        return Communicator(self.next_id((parent.members and parent.id, members, tag)), members)
