"""Translates collectives: whom each rank hears from, and which memory it reads and writes."""

from __future__ import annotations

from typing import NamedTuple

from rmacheck.model.events import Collective, Event, Pattern
from rmacheck.model.memory import Buffer
from rmacheck.trace.format import State
from rmacheck.trace.reader.call import Call, OnReturn, Origin
from rmacheck.trace.reader.process import Process

_SEND_TO_EACH = ("Scatter", "Alltoall")
_RECEIVE_FROM_EACH = ("Gather", "Allgather", "Alltoall")


class _Data(NamedTuple):
    reads: tuple[Buffer, ...] = ()
    writes: tuple[Buffer, ...] = ()
    sources: frozenset[int] | None = None


def translate_collective(process: Process, call: Call) -> OnReturn:
    comm = process.communicators.find(call.arguments["comm"])
    if comm.members is None or call.state == State.FAILED:
        process.requests.note_unfollowed(call)
        return None
    name, root = call.spec.base, call.arguments.get("root")
    pattern = Pattern.of(name)
    has_known_data = name != "Barrier" and pattern is not Pattern.NEIGHBOURS
    data = _Exchange(process, call, comm.members, pattern).data() if has_known_data else _Data()

    def start(origin: Origin, request: int | None) -> Event:
        return Collective(comm=comm, pattern=pattern, root=root, request=request, **data._asdict(), **origin)

    if "request_at" in call.arguments:
        return process.requests.begin(call, start)
    process.events.append(start(call.origin, None))
    return None


class _Exchange:
    """One rank's side of a collective that moves data. MPI ignores the arguments of a side that the rank lacks."""

    def __init__(self, process: Process, call: Call, members: tuple[int, ...], pattern: Pattern) -> None:
        self._process, self._name, self._given, self._pattern = process, call.spec.base, call.arguments, pattern
        self._size, self._rank = len(members), members.index(process.rank)
        self._in_place = call.library.constants["IN_PLACE"]

    def data(self) -> _Data:
        is_root = self._given.get("root") == self._rank
        sends = is_root or self._pattern is not Pattern.FROM_ROOT
        receives = is_root or self._pattern is not Pattern.TO_ROOT
        if (self._name == "Bcast" and is_root) or (self._name == "Exscan" and self._rank == 0):
            receives = False
        reads, writes = self._side("send") if sends else [], self._side("recv") if receives else []
        sources = None
        if len(writes) == self._size and "rdispls" in self._given:
            sources = frozenset(rank for rank, part in enumerate(writes) if _has_data(part))
        elif writes and not any(map(_has_data, writes)):
            sources = frozenset()
        return _Data(tuple(filter(_has_data, reads)), tuple(filter(_has_data, writes)), sources)

    def _side(self, side: str) -> list[Buffer]:
        given = self._given
        role = "buffer" if self._name == "Bcast" else f"{side}buf"
        if given[role] == self._in_place:
            return []
        displacements = f"{side[0]}displs"
        if displacements in given:
            return self._parts(role, given[f"{side}counts"] or [], given[displacements] or [], side)
        datatype = given["datatype" if "datatype" in given else f"{side}type"]
        if self._name.startswith("Reduce_scatter"):
            counts = given["recvcounts"] if "recvcounts" in given else [given["recvcount"]] * self._size
            if not counts:
                return []
            count = sum(counts) if side == "send" else counts[self._rank]
        else:
            is_for_each = self._name in (_SEND_TO_EACH if side == "send" else _RECEIVE_FROM_EACH)
            count = given["count" if "count" in given else f"{side}count"] * (self._size if is_for_each else 1)
        return [self._process.buffer(role, given[role], count, datatype)]

    def _parts(self, role: str, counts: list[int], displacements: list[int], side: str) -> list[Buffer]:
        given = self._given
        if f"{side}types" in given:  # the `w` form, whose displacements are bytes
            types, unit = given[f"{side}types"] or [], 1
        else:
            layout = self._process.datatypes.use(given[f"{side}type"]).layout
            types, unit = [given[f"{side}type"]] * len(counts), layout.extent if layout else 0
        parts = zip(counts, displacements, types, strict=False)
        return [self._process.buffer(role, given[role] + at * unit, count, datatype) for count, at, datatype in parts]


def _has_data(buffer: Buffer) -> bool:
    layout = buffer.datatype.layout
    return buffer.count != 0 and (layout is None or layout.size > 0)
