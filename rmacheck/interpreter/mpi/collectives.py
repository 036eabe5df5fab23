"""Collectives, with the values that they carry."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce

from rmacheck.api.calls import CALLS
from rmacheck.api.constants import HANDLES, POINTERS
from rmacheck.api.signature import Kind
from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.contents import Contents, unknown_fill
from rmacheck.interpreter.mpi.buffers import buffer_of, dense_size, forget_buffer, read_payload, write_payload
from rmacheck.interpreter.mpi.handles import comm_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.meetings import Meeting, join, leave
from rmacheck.interpreter.mpi.network import Payload
from rmacheck.interpreter.mpi.objects import Comm, Pending
from rmacheck.interpreter.mpi.requests import carry_out
from rmacheck.interpreter.symbols import unknowns
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.events import Collective, Pattern
from rmacheck.model.memory import Buffer
from rmacheck.model.numbers import Affine, Number, equal, product

_OPERATORS = {
    HANDLES["OP"][name]: operator
    for name, operator in zip(
        ("SUM", "PROD", "MAX", "MIN", "LAND", "LOR", "BAND", "BOR"),
        ("+", "*", "max", "min", "and", "or", "&", "|"),
        strict=True,
    )
}
_MOST_REDUCED = 16  # items


@dataclass(frozen=True, slots=True)
class _Side:
    """What a rank sends or receives: the whole buffer, and where in it each peer's part is, if that is known."""

    whole: Buffer
    parts: list[tuple[int, Buffer]] | None


def _side(call: Invocation, comm: Comm, side: str) -> _Side:
    """`side` is `send` or `recv`."""
    name, role = call.spec.base, "buffer" if call.takes("buffer") else f"{side}buf"
    type_role = "datatype" if call.takes("datatype") else f"{side}type"
    size = comm.size if isinstance(comm.size, int) and not name.startswith("Neighbor") else None
    if name.startswith(("Reduce_scatter", "Neighbor")) or name.endswith("w"):
        count = call.number("recvcount") if side == "recv" and name.endswith("block") else None
        return _Side(buffer_of(call, role, count, type_role), None)
    if call.takes(f"{side}counts"):
        whole = buffer_of(call, role, None, type_role)
        counts, places = call.integers(f"{side}counts", size), call.integers(f"{side[0]}displs", size)
        if counts is None or places is None or whole.datatype.layout is None or len(counts) != len(places):
            return _Side(whole, None)
        extent = whole.datatype.layout.extent
        return _Side(whole, [(at * extent, replace(whole, count=n)) for n, at in zip(counts, places, strict=True)])
    one = buffer_of(call, role, call.number("count" if call.takes("count") else f"{side}count"), type_role)
    is_spread = "toall" in name or ("gather" if side == "recv" else "scatter") in name.lower()
    step = dense_size(one.count, one.datatype) if is_spread else 0
    parts = None if size is None or step is None else [(peer * step, one) for peer in range(size)]
    return _Side(replace(one, count=product(one.count, comm.size)) if is_spread else one, parts)


@models(*(spec.name for spec in CALLS.values() if spec.kind is Kind.COLLECTIVE and spec.base == spec.name))
def collective(call: Invocation) -> Steps[Outputs]:
    return carry_out(call, lambda request: _start(call, request))


def _start(call: Invocation, request: int | None) -> Pending:
    comm, pattern = comm_of(call), Pattern.of(call.spec.base)
    root = call.number("root") if call.takes("root") else None
    event = Collective(**call.place, comm=comm.model, pattern=pattern, root=root, request=request)
    call.rank.emit(event)
    if call.spec.base == "Barrier":
        barrier = join(call, comm, None)
        return Pending(request or 0, barrier.is_complete, lambda: leave(call, barrier))
    is_root = equal(root, comm.rank)
    sent, received = _side(call, comm, "send"), _side(call, comm, "recv")
    if call.value("sendbuf") == POINTERS["IN_PLACE"]:
        sent = _in_place(call, comm, received)
    sends = pattern is not Pattern.FROM_ROOT or is_root
    receives = is_root if pattern is Pattern.TO_ROOT else True
    if call.spec.base == "Bcast":
        receives = None if is_root is None else not is_root
    event.reads, event.writes = (sent.whole,) if sends else (), (received.whole,) if receives else ()
    event.sources = _sources(received)
    payloads = [read_payload(call, part, at) for at, part in sent.parts] if sends and sent.parts else None
    meeting = join(call, comm, payloads, _awaited(comm, pattern, root, bool(receives)))
    if receives is not False:
        forget_buffer(call, received.whole)

    def finish() -> None:
        leave(call, meeting, holds_all=pattern is Pattern.ALL_TO_ALL)
        call.rank.world.window_memory.is_in_step &= is_root is not None or root is None
        if receives:
            _deliver(call, comm, meeting, received)

    return Pending(request or 0, meeting.is_complete, finish)


def _in_place(call: Invocation, comm: Comm, received: _Side) -> _Side:
    if "gather" in call.spec.base.lower() and received.parts and isinstance(comm.rank, int):
        return _Side(received.whole, [received.parts[comm.rank]] * len(received.parts))
    return received


def _sources(received: _Side) -> frozenset[int] | None:
    if received.whole.count == 0:
        return frozenset()
    sources = frozenset(peer for peer, (_, part) in enumerate(received.parts or ()) if part.count != 0)
    return sources if received.parts and len(sources) < len(received.parts) else None


def _awaited(comm: Comm, pattern: Pattern, root: Number | None, receives: bool) -> list[int] | None:
    if not receives or pattern is Pattern.NEIGHBOURS:
        return []
    if pattern is Pattern.FROM_ROOT:
        return [root] if isinstance(root, int) else []
    return list(range(comm.rank + 1)) if pattern is Pattern.PREFIX and isinstance(comm.rank, int) else None


def _deliver(call: Invocation, comm: Comm, meeting: Meeting[list[Payload] | None], received: _Side) -> None:
    shares, me = meeting.result(), comm.rank
    if shares is None or received.parts is None or not isinstance(me, int):
        return
    payloads = {peer: share[me] for peer, share in shares.items() if share is not None and me < len(share)}
    if not call.takes("op"):
        for peer, payload in payloads.items():
            if peer < len(received.parts):
                at, part = received.parts[peer if Pattern.of(call.spec.base) is not Pattern.FROM_ROOT else 0]
                write_payload(call, part, _as_uniform(call, payload), at)
        return
    if call.spec.base == "Exscan":
        payloads.pop(me, None)
        shares.pop(me)
    layout, size = received.whole.datatype.layout, dense_size(received.whole.count, received.whole.datatype)
    if layout is not None and size and payloads and len(payloads) == len(shares):
        key = meeting.key, tuple(payloads)
        contents = reduced(call, call.value("op"), list(payloads.values()), size, layout.size)
        contents.fills = [unknown_fill(key=key)]
        write_payload(call, received.whole, _as_uniform(call, Payload(contents, size)))


def _as_uniform(call: Invocation, payload: Payload) -> Payload:
    return make_uniform(payload) if call.spec.base in ("Bcast", "Allreduce", "Allgather", "Allgatherv") else payload


def make_uniform(payload: Payload) -> Payload:
    """Note that all ranks now have these values, since branches on them then go the same way everywhere."""
    contents = payload.contents
    contents.fills = [replace(fill, is_uniform=True) for fill in contents.fills]
    for term in (value for value in contents.values() if isinstance(value, Affine)):
        for symbol in unknowns(term):
            symbol.is_uniform = True
    return payload


def reduced(call: Invocation, handle: Value, payloads: list[Payload], size: int, item_size: int) -> Contents:
    """The items of a reduction that can be computed."""
    result, heap = Contents([]), call.rank.heap
    operator = _OPERATORS.get(handle) if isinstance(handle, int) else None
    if operator is None or size > item_size * _MOST_REDUCED:
        return result

    def combine(left: Value, right: Value) -> Value:
        return arithmetic.binary(call.rank.symbols, operator, left, right)

    for offset in range(0, size, item_size):
        items = [heap.value_in(payload.contents, offset, item_size) for payload in payloads]
        if all(isinstance(item, int | Affine) for item in items):
            result.cells[offset] = item_size, reduce(combine, items)
    return result
