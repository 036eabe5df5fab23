"""Translates packing, file access and local reductions."""

from __future__ import annotations

from rmacheck.api.data_calls import buffers_used
from rmacheck.model.events import BufferUse, Event
from rmacheck.trace.format import State
from rmacheck.trace.reader.call import Call, OnReturn, Origin
from rmacheck.trace.reader.process import Process


def translate_data(process: Process, call: Call) -> OnReturn:
    if call.state == State.FAILED:
        return None
    given = call.arguments
    reads, writes = buffers_used(
        call.spec,
        lambda role: process.buffer(role, given[role], given["count"], given["datatype"]),
        given.get("position"),
    )

    def start(origin: Origin, request: int | None) -> Event:
        return BufferUse(reads=reads, writes=writes, request=request, **origin)

    if "request_at" in given:
        return process.requests.begin(call, start)
    process.events.append(start(call.origin, None))
    return None
