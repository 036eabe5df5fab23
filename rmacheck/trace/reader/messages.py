"""Translates sends, receives and probes."""

from __future__ import annotations

from rmacheck.model.events import Event, Receive, Send
from rmacheck.model.handles import Communicator
from rmacheck.model.memory import Buffer
from rmacheck.trace.format import State
from rmacheck.trace.reader.call import Call, OnReturn, Origin
from rmacheck.trace.reader.process import Process
from rmacheck.trace.reader.requests import set_matched
from rmacheck.trace.records import Fields


class Messages:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._probed: dict[int, Receive] = {}  # by message handle

    def translate(self, call: Call) -> OnReturn:
        arguments, process = call.arguments, self._process
        if call.state == State.IDLE or (call.state == State.ENTERED and call.spec.name in ("Iprobe", "Improbe")):
            return None
        probe = self._probed.pop(arguments["message"], None) if "message" in arguments else None
        if "comm" not in arguments and probe is None:  # the message of a probe that was not followed
            return None
        comm = probe.comm if probe else process.communicators.find(arguments["comm"])
        if comm.members is None or call.state == State.FAILED:
            process.requests.note_unfollowed(call)
            return None
        sent, received = self._buffer(call, "send"), self._buffer(call, "recv")

        def receive(origin: Origin, request: int | None) -> Receive:
            peer = probe.peer if probe else call.library.source(arguments["source"])
            tag = probe.tag if probe else call.library.tag(arguments["recvtag"])
            is_probe = received is None
            return Receive(comm=comm, peer=peer, tag=tag, buffer=received, request=request, is_probe=is_probe, **origin)

        def start(origin: Origin, request: int | None) -> Event:
            return _send(call, comm, sent, origin, request) if sent else receive(origin, request)

        if "request_at" in arguments and sent and received:
            process.events.append(start(call.origin, None))
            return process.requests.begin(call, receive)
        if "request_at" in arguments:
            return process.requests.begin(call, start)
        if sent:
            process.events.append(start(call.origin, None))
            if not received:
                return None
        process.events.append(event := receive(call.origin, None))

        def match(results: Fields) -> None:
            set_matched(event, call, results["statuses"])
            if "message" in results:
                self._probed[results["message"]] = event

        return match

    def _buffer(self, call: Call, side: str) -> Buffer | None:
        arguments = call.arguments
        roles = (
            ("buffer", "count", "datatype") if "buffer" in arguments else (f"{side}buf", f"{side}count", f"{side}type")
        )
        return self._process.buffer(roles[0], *(arguments[role] for role in roles)) if roles[0] in arguments else None


def _send(call: Call, comm: Communicator, buffer: Buffer, origin: Origin, request: int | None) -> Send:
    peer, tag, synchronous = (
        call.library.target(call.arguments["dest"]),
        call.arguments["sendtag"],
        call.spec.base == "Ssend",
    )
    return Send(comm=comm, peer=peer, tag=tag, buffer=buffer, request=request, synchronous=synchronous, **origin)
