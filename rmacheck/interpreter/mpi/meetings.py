"""Lets the members of a communicator or window exchange what each brings to a collective call."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from rmacheck.interpreter.mpi.invocation import Invocation
from rmacheck.interpreter.mpi.objects import Comm
from rmacheck.interpreter.values import Steps

Share = TypeVar("Share")


@dataclass(slots=True)
class Meeting(Generic[Share]):
    key: Hashable  # the same on all members
    label: Hashable  # shares with another label come from a call that does not match this one
    shares: dict[int, tuple[Hashable, object]]
    awaited: tuple[int, ...] | None  # None if the members are not known

    def is_complete(self) -> bool:
        return all(member in self.shares for member in self.awaited or ())

    def result(self) -> dict[int, Share] | None:
        """What the awaited members brought; None if that cannot be known."""
        if self.awaited is None or not self.is_complete():
            return None
        if any(self.shares[member][0] != self.label for member in self.awaited):
            return None
        return {member: cast(Share, self.shares[member][1]) for member in self.awaited}


def join(
    call: Invocation, comm: Comm, share: Share, awaited: Iterable[int] | None = None, key: Hashable = None
) -> Meeting[Share]:
    """Arrive at the communicator's next collective, or at the one that `key` names. All are awaited by default."""
    key = key or (comm.model.id, next(comm.collectives))
    label = call.spec.base, call.rank.mpi.gaps
    if comm.model.members is None or not isinstance(comm.rank, int):
        return Meeting(key, label, {}, None)
    shares = call.rank.world.network.meetings[key]
    shares[comm.rank] = label, share
    return Meeting(key, label, shares, tuple(range(len(comm.model.members)) if awaited is None else awaited))


def leave(call: Invocation, meeting: Meeting[Share], holds_all: bool = True) -> None:
    """The call returns, or its request is done. `holds_all`: no member has left before the last has come."""
    world = call.rank.world
    if meeting.result() is None:
        world.window_memory.is_in_step = False
    elif holds_all and len(meeting.awaited or ()) == world.size and not call.takes("request"):
        world.window_memory.meet(meeting.key, world.exposed)


def meet(call: Invocation, comm: Comm, share: Share, key: Hashable = None) -> Steps[list[Share] | None]:
    """Wait for all members, and return what each brought."""
    meeting = join(call, comm, share, key=key)
    yield from call.rank.wait_until(meeting.is_complete)
    leave(call, meeting)
    shares = meeting.result()
    return None if shares is None else list(shares.values())
