"""What the ranks of a run share: ids, messages on their way, and collectives that are gathering."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from rmacheck.interpreter.contents import Contents
from rmacheck.model.handles import ANY_SOURCE, ANY_TAG
from rmacheck.model.numbers import Number


@dataclass(frozen=True, slots=True)
class Poll:
    """A wait that the program can do without: it is the first to be given up when all ranks wait."""

    condition: Callable[[], bool]

    def __call__(self) -> bool:
        return self.condition()


@dataclass(frozen=True, slots=True)
class Watch:
    """A wait for a flag. It is the next to be given up, since no later call of another rank can have caused that."""

    condition: Callable[[], bool]

    def __call__(self) -> bool:
        return self.condition()


@dataclass(frozen=True, slots=True)
class Payload:
    contents: Contents
    size: int | None


@dataclass(eq=False, slots=True)
class Message:
    source: int
    tag: Number
    payload: Payload
    gaps: tuple[Hashable, ...]  # what the sender had skipped; only a receiver that skipped the same can trust it


@dataclass(eq=False, slots=True)
class Posted:
    source: int
    tag: Number
    message: Message | None = None

    def accepts(self, message: Message) -> bool:
        return self.source in (ANY_SOURCE, message.source) and self.tag in (ANY_TAG, message.tag)


@dataclass(slots=True)
class Mailbox:
    unclaimed: list[Message] = field(default_factory=list)
    posted: list[Posted] = field(default_factory=list)

    def deliver(self, message: Message) -> None:
        receive = next((receive for receive in self.posted if receive.accepts(message)), None)
        if receive is None:
            self.unclaimed.append(message)
        else:
            self.posted.remove(receive)
            receive.message = message

    def peek(self, receive: Posted) -> Message | None:
        return next((message for message in self.unclaimed if receive.accepts(message)), None)

    def post(self, receive: Posted) -> None:
        receive.message = self.peek(receive)
        if receive.message is None:
            self.posted.append(receive)
        else:
            self.unclaimed.remove(receive.message)


@dataclass(slots=True)
class Network:
    mailboxes: defaultdict[tuple[int, int], Mailbox] = field(default_factory=lambda: defaultdict(Mailbox))
    # What each member brought to a collective: the call, its gaps, and its data.
    meetings: defaultdict[Hashable, dict[int, tuple[Hashable, object]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    confused: set[int] = field(default_factory=set)  # communicators on which messages can no longer be matched
    _ids: dict[Hashable, int] = field(default_factory=dict)

    def identity(self, key: Hashable) -> int:
        """An id that all ranks get for the same key."""
        return self._ids.setdefault(key, len(self._ids) + 1)
