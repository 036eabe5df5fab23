"""The calls on symmetric memory that a team makes together, with the values that they carry."""

from __future__ import annotations

from rmacheck.api.acts import Act
from rmacheck.api.constants import HANDLES
from rmacheck.api.symmetric import allocated_size, does_nothing
from rmacheck.interpreter.contents import unknown_fill
from rmacheck.interpreter.mpi.buffers import dense_size, forget_buffer, read_payload, write_payload
from rmacheck.interpreter.mpi.collectives import make_uniform, reduced
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.meetings import Meeting, join, leave, meet
from rmacheck.interpreter.mpi.network import Payload
from rmacheck.interpreter.symmetric.arguments import SymmetricArguments
from rmacheck.interpreter.symmetric.memory import allocate
from rmacheck.interpreter.symmetric.teams import contexts_of, split, team_of
from rmacheck.interpreter.values import Pointer, Steps
from rmacheck.model.events import Collective, Pattern
from rmacheck.model.memory import Death, Storage


@models(Act.START, Act.END, Act.BARRIER, Act.MEET, Act.SPLIT, Act.ALLOCATE, Act.FREE)
def come_together(call: Invocation) -> Steps[Outputs]:
    assert call.spec.meaning
    rank, given, act, team = call.rank, SymmetricArguments(call), call.spec.meaning.act, team_of(call)
    outputs: Outputs = split(call) if act is Act.SPLIT else {}
    if act is Act.START:
        outputs = {"provided": call.value("required")}
    is_void = does_nothing(given, call.value("old") if call.takes("old") else None)
    given.emit(has_succeeded=not is_void)
    if is_void or team is None:
        return {"return": 0} if is_void else outputs
    if act is Act.ALLOCATE:
        rank.world.inputs.shapes.append((size := allocated_size(given)) or 0)
        # Ranks that have skipped other iterations have counted other calls.
        outputs = {"return": Pointer(allocate(call, size, (next(team.comm.windows), rank.mpi.gaps)))}
    for win in contexts_of(call, every=True) if act not in (Act.START, Act.MEET, Act.SPLIT) else ():
        win.in_flight.clear()
    yield from meet(call, team.comm, None)
    if (
        call.takes("old")
        and (old := rank.heap.pointer(call.value("old")))
        and old.block.storage in (None, Storage.SYMMETRIC)
    ):
        rank.release(old.block, Death.FREED if act is Act.FREE else Death.REALLOCATED, call.site)
    return outputs


@models(Act.EXCHANGE)
def exchange(call: Invocation) -> Steps[None]:
    event = next((each for each in SymmetricArguments(call).emit() if isinstance(each, Collective)), None)
    if event is None or (team := team_of(call)) is None:
        return
    is_broadcast = event.pattern is Pattern.FROM_ROOT
    awaited = ([event.root] if isinstance(event.root, int) else []) if is_broadcast else None
    meeting = join(call, team.comm, next((read_payload(call, each) for each in event.reads), None), awaited)
    yield from call.rank.wait_until(meeting.is_complete)
    leave(call, meeting, holds_all=not is_broadcast)
    call.rank.world.window_memory.is_in_step &= awaited != []
    for buffer in event.writes:
        forget_buffer(call, buffer)
        _deliver(call, event, meeting)


def _deliver(call: Invocation, event: Collective, meeting: Meeting[Payload | None]) -> None:
    meaning, (buffer,), shares = call.spec.meaning, event.writes, meeting.result() or {}
    payloads = [share for share in shares.values() if share and share.size]
    size, item = dense_size(buffer.count, buffer.datatype), buffer.datatype.layout
    if not (meaning and payloads and len(payloads) == len(shares) and size and item) or meaning.parts[0]:
        return
    if meaning.op:
        contents = reduced(call, HANDLES["OP"][meaning.op.name], payloads, size, item.size)
        contents.fills = [unknown_fill(key=meeting.key)]
        payloads = [Payload(contents, size)]
    for index, payload in enumerate(payloads):
        write_payload(call, buffer, make_uniform(payload), index * (payload.size or 0))
