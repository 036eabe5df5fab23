"""Sends, receives and probes, with the values that they carry."""

from __future__ import annotations

from dataclasses import dataclass

from rmacheck.interpreter.heap import handles_in
from rmacheck.interpreter.mpi.buffers import buffer_of, forget_buffer, read_payload, write_payload
from rmacheck.interpreter.mpi.handles import comm_of
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.network import Mailbox, Message, Poll, Posted
from rmacheck.interpreter.mpi.objects import Comm, Pending
from rmacheck.interpreter.mpi.requests import carry_out
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.events import Receive, Send
from rmacheck.model.handles import ANY_TAG, PROC_NULL
from rmacheck.model.memory import Buffer
from rmacheck.model.numbers import Number


@dataclass(slots=True)
class _Claim:
    """A receive that has been posted, or a message that a matched probe has taken."""

    comm: Comm
    posted: Posted | None  # None if no message can be matched to it

    def is_ready(self, call: Invocation) -> bool:
        is_confused = self.comm.model.id in call.rank.world.network.confused
        return self.posted is None or self.posted.message is not None or is_confused

    def message(self, call: Invocation) -> Message | None:
        message = self.posted and self.posted.message
        is_confused = self.comm.model.id in call.rank.world.network.confused
        return message if message and message.gaps == call.rank.mpi.gaps and not is_confused else None


def _buffer(call: Invocation, side: str) -> Buffer:
    if call.takes("buffer"):
        return buffer_of(call, "buffer", call.number("count"), "datatype")
    return buffer_of(call, f"{side}buf", call.number(f"{side}count"), f"{side}type")


def _mailbox(
    call: Invocation, comm: Comm, owner: Number | None, peer: Number | None, tag: Number | None
) -> Mailbox | None:
    """None if the message has no peer, or one that cannot be told, which leaves all later matching in doubt."""
    network = call.rank.world.network
    if peer == PROC_NULL or comm.model.members is None:
        return None
    if not isinstance(owner, int) or not isinstance(peer, int) or not isinstance(tag, int):
        network.confused.add(comm.model.id)
        return None
    return network.mailboxes[comm.model.id, owner]


def _send(call: Invocation, request: int | None) -> Pending:
    comm, peer, tag, buffer = comm_of(call), call.number("dest"), call.number("sendtag"), _buffer(call, "send")
    is_synchronous = call.spec.base == "Ssend"
    if comm.model.members is None and (at := call.rank.heap.pointer(call.value(buffer.role))):
        call.rank.heap.mislaid.update(handles_in(at.block.contents.values()))  # a handle may be sent back
    call.rank.emit(
        Send(
            **call.place,
            comm=comm.model,
            peer=peer,
            tag=tag,
            buffer=buffer,
            request=request,
            synchronous=is_synchronous,
        )
    )
    if (mailbox := _mailbox(call, comm, peer, peer, tag)) is not None:
        assert isinstance(comm.rank, int)
        mailbox.deliver(
            Message(comm.rank, ANY_TAG if tag is None else tag, read_payload(call, buffer), call.rank.mpi.gaps)
        )
    return Pending(request or 0)


def _wanted(call: Invocation) -> tuple[Comm, Mailbox | None, Posted | None]:
    comm, source, tag = comm_of(call), call.number("source"), call.number("recvtag")
    mailbox = _mailbox(call, comm, comm.rank, source, tag)
    return comm, mailbox, Posted(source, tag) if mailbox and isinstance(source, int) and tag is not None else None


def _claim(call: Invocation, buffer: Buffer | None, request: int | None) -> _Claim:
    comm, mailbox, posted = _wanted(call)
    _emit_receive(call, comm, buffer, request)
    if mailbox is not None and posted is not None:
        mailbox.post(posted)
    return _Claim(comm, posted)


def _emit_receive(
    call: Invocation, comm: Comm, buffer: Buffer | None, request: int | None, is_probe: bool = False
) -> None:
    peer, tag = call.number("source"), call.number("recvtag")
    call.rank.emit(
        Receive(**call.place, comm=comm.model, peer=peer, tag=tag, buffer=buffer, request=request, is_probe=is_probe)
    )


def _status(message: Message | None) -> list[Value] | None:
    return [message.source, message.tag, 0] if message else None


def _delivery(call: Invocation, claim: _Claim, buffer: Buffer, request: int | None) -> Pending:
    if call.value("source") != PROC_NULL:
        forget_buffer(call, buffer)

    def finish() -> list[Value] | None:
        if (message := claim.message(call)) is not None:
            write_payload(call, buffer, message.payload)
        call.rank.world.window_memory.is_in_step &= message is not None or call.value("source") == PROC_NULL
        return _status(message)

    return Pending(request or 0, lambda: claim.is_ready(call), finish)


def _receive(call: Invocation, request: int | None) -> Pending:
    buffer = _buffer(call, "recv")
    return _delivery(call, _claim(call, buffer, request), buffer, request)


@models("Send", "Ssend", "Bsend", "Rsend")
def send(call: Invocation) -> Steps[Outputs]:
    return carry_out(call, lambda request: _send(call, request))


@models("Recv")
def receive(call: Invocation) -> Steps[Outputs]:
    return carry_out(call, lambda request: _receive(call, request))


@models("Sendrecv", "Sendrecv_replace")
def exchange(call: Invocation) -> Steps[Outputs]:
    _send(call, None)
    return receive(call)


@models("Probe", "Mprobe")
def probe(call: Invocation) -> Steps[Outputs]:
    comm, mailbox, posted = _wanted(call)
    outputs: Outputs = {}
    call.rank.world.window_memory.is_in_step = False  # it need not wait for the sender
    if mailbox is not None and posted is not None and comm.model.id not in call.rank.world.network.confused:

        def has_come() -> bool:
            return mailbox.peek(posted) is not None

        if not (yield from call.rank.wait_until(Poll(has_come) if call.takes("flag") else has_come)):
            if call.takes("flag"):
                return {"flag": 0}
        elif (status := _status(mailbox.peek(posted))) is not None:
            outputs = {"flag": 1, "status": status}
    if call.spec.base == "Mprobe":
        return outputs | {"message": call.rank.mpi.add(_claim(call, None, None))}
    if outputs or not call.takes("flag"):
        _emit_receive(call, comm, None, None, is_probe=True)
    return outputs


@models("Mrecv")
def receive_matched(call: Invocation) -> Steps[Outputs]:
    claim = call.rank.mpi.find(call.value("message"), _Claim) or _Claim(comm_of(call), None)
    return carry_out(call, lambda request: _delivery(call, claim, _buffer(call, "recv"), request))
