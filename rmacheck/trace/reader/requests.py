"""Follows a rank's request handles from their start to their end."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import TypeAlias

from rmacheck.model.events import (
    Drop,
    Event,
    Operation,
    Receive,
    RequestDone,
    RequestDropped,
    Send,
    UnseenCommunication,
)
from rmacheck.model.handles import PROC_NULL
from rmacheck.trace.format import State
from rmacheck.trace.reader.call import Call, OnReturn, Origin
from rmacheck.trace.records import Fields

Starter: TypeAlias = Callable[[Origin, int], Event]  # makes the event of one start, given its request id


@dataclass(eq=False, slots=True)
class _Request:
    key: tuple[str, int]  # its library, and its handle
    stored_at: int | None
    starter: Starter | None  # only a persistent request has one
    id: int = 0
    event: Event | None = None  # None while it is not active
    is_cancelling: bool = False


def set_matched(receive: Receive, call: Call, status: list[int] | None) -> None:
    # Libraries differ in what the status of an exchange holds.
    if status and receive.peer != PROC_NULL and not receive.site.call.startswith("Isendrecv"):
        receive.peer, receive.tag = call.library.source(status[0]), call.library.tag(status[1])


class Requests:
    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self._ids = count(1)
        # Libraries give one shared handle to all requests that are complete from the start.
        self._by_handle: dict[tuple[str, int], list[_Request]] = {}
        # By thread: its operations that another has waited for, which with a shared handle may have meant its own.
        self._taken_from: dict[int, list[int]] = {}
        self._has_unfollowed = False

    def note_unfollowed(self, call: Call) -> None:
        """The call may order any ranks, and so may the start and the end of a request that it makes."""
        self._events.append(UnseenCommunication(**call.origin))
        self._has_unfollowed |= "request_at" in call.arguments or not call.arguments

    def begin(self, call: Call, starter: Starter) -> OnReturn:
        """Emit the event of a nonblocking call, or keep its maker if the request is persistent."""
        is_persistent = call.spec.name.endswith("_init")
        address = None if call.is_through_binding else call.arguments["request_at"]
        request = _Request(("", 0), address, starter if is_persistent else None)
        if not is_persistent:
            self._start(request, starter, call.origin)
        if call.state == State.FAILED:
            self._drop(request, call, Drop.ESCAPED)

        def register(results: Fields) -> None:
            request.key = call.library.dialect.name, results["request"]
            self._by_handle.setdefault(request.key, []).append(request)

        return register

    def translate(self, call: Call) -> OnReturn:
        if call.state == State.IDLE:
            return None
        named = self._named(call)
        every = [request for requests in named for request in requests]
        if self._has_unfollowed and not all(named):
            self._events.append(UnseenCommunication(**call.origin))
        match call.spec.base:
            case "Start":
                for request in every:
                    if request.starter:
                        self._start(request, request.starter, call.origin)
            case "Cancel":
                for request in every:
                    request.is_cancelling = True
            case "Request_free":
                for request in every:
                    self._drop(request, call, Drop.FREED)
                    self._retire(request)
            case _ if call.state == State.FAILED:
                for request in every:
                    self._drop(request, call, Drop.ESCAPED)
            case _ if call.state == State.ENTERED:
                for request in every if call.spec.name in ("Wait", "Waitall") else ():
                    self._complete(request, call, None)
            case _:
                return lambda results: self._complete_returned(named, call, results)
        return None

    def _named(self, call: Call) -> list[list[_Request]]:
        """For each handle of the call, the requests that it may mean."""
        arguments = call.arguments
        role = "requests" if "requests" in arguments else "request"
        handles = arguments[role] or [] if role == "requests" else [arguments[role]]
        first = None if call.is_through_binding else arguments.get(f"{role}_at")
        named: list[list[_Request]] = []
        taken_whole = set()
        for index, handle in enumerate(handles):
            requests = self._by_handle.get((call.library.dialect.name, handle), [])
            if len(requests) > 1 and handle not in taken_whole:
                address = first and first + index * call.library.request_width
                latest = next((each for each in reversed(requests) if address and each.stored_at == address), None)
                if latest:
                    named.append([latest])
                    continue
            named.append([] if handle in taken_whole else list(requests))
            taken_whole.add(handle)
        return named

    def _complete_returned(self, named: list[list[_Request]], call: Call, results: Fields) -> None:
        indices = [results["index"]] if "index" in results else results.get("indices", range(len(named)))
        statuses = results.get("statuses") or []
        taken = self._taken_from.pop(call.origin["thread"], ())
        self._events.extend(RequestDone(request=request, **call.origin) for request in taken)
        for order, index in enumerate(indices or ()):
            for request in named[index] if 0 <= index < len(named) else ():
                status = statuses[3 * order : 3 * order + 3] if len(named[index]) == 1 else None
                event = request.event
                if isinstance(event, Operation) and event.thread != call.origin["thread"]:
                    self._taken_from.setdefault(event.thread, []).append(request.id)
                self._complete(request, call, status)
                if request.starter is None and not call.spec.name.startswith("Request_get_status"):
                    self._retire(request)

    def _start(self, request: _Request, starter: Starter, origin: Origin) -> None:
        request.id, request.is_cancelling = next(self._ids), False
        request.event = starter(origin, request.id)
        self._events.append(request.event)

    def _complete(self, request: _Request, call: Call, status: list[int] | None) -> None:
        event, request.event = request.event, None
        if isinstance(event, Send | Receive) and request.is_cancelling and status and status[2]:
            event.peer, event.buffer = PROC_NULL, None
        elif isinstance(event, Receive):
            set_matched(event, call, status)
        if event:
            self._events.append(RequestDone(request=request.id, **call.origin))

    def _drop(self, request: _Request, call: Call, how: Drop) -> None:
        if request.event:
            self._events.append(RequestDropped(request=request.id, how=how, **call.origin))
            request.event = None

    def _retire(self, request: _Request) -> None:
        requests = self._by_handle[request.key]
        if request in requests:
            requests.remove(request)
