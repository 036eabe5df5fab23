"""What the calls of one shape have in common, as numbers. It is taken from the events that the reader makes of one.

A *form* holds for one rank, from one record that changes the meaning of handles or addresses to the next.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np

from rmacheck.model.basic_types import TypeClass
from rmacheck.model.events import (
    Attach,
    BufferUse,
    Detach,
    Event,
    Operation,
    OperationKind,
    Receive,
    Send,
    SetInfo,
    Sync,
    WindowCreate,
    WindowFree,
)
from rmacheck.model.handles import HandleState, LockType, Op, TypeUse
from rmacheck.model.memory import Buffer
from rmacheck.model.synchronization import Does, calls_that
from rmacheck.trace.reduction.arrays import Ints, Mask, Rows, digest, look_up, mix
from rmacheck.trace.reduction.sample import Sample

BUFFERS = ("origin", "compare", "result")
MESSAGE_BUFFERS = ("sendbuf", "recvbuf")
FARTHEST = 1 << 56  # no address or size is as large, so sums of a few cannot overflow


class Role(IntEnum):
    """Those from FENCE on are named like the kinds of synchronization."""

    OTHER = 0
    OPERATION = auto()
    FENCE = auto()
    START = auto()
    COMPLETE = auto()
    POST = auto()
    WAIT = auto()
    TEST = auto()  # one that found nothing
    LOCK = auto()
    LOCK_ALL = auto()
    UNLOCK = auto()
    UNLOCK_ALL = auto()
    FLUSH = auto()
    FLUSH_ALL = auto()
    FLUSH_LOCAL = auto()
    FLUSH_LOCAL_ALL = auto()
    SYNC = auto()


class Use(IntEnum):
    NONE = 0
    READ = auto()
    WRITE = auto()


_ORDERED_CALLS = (WindowCreate, WindowFree, SetInfo, Attach, Detach)
_SIDE = ("use", "low", "high", "extent")
_FORM = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("key", "rank", "version", "role", "window", "members", "assertion", "is_exclusive"),
            "is_suspect",  # the rules must see every call of this form
            "asks_order",  # some rule asks which calls of other ranks precede it
            "nobody",  # the library's PROC_NULL
            "first_part",  # where its window's members begin among the parts of the job
            "manner",  # equal for operations that are atomic with each other, given equal ops and alignment
            "op_bit",
            "element_size",
            "first_buffer",  # of the buffers that are the same in each call
            "buffer_count",
            *(f"{side}_{column}" for side in (*BUFFERS, *MESSAGE_BUFFERS, "target") for column in _SIDE),
        )
    ]
)
_BUFFER = np.dtype([("low", np.int64), ("high", np.int64), ("is_write", bool)])


def has_role(roles: Ints, *wanted: Role) -> Mask:
    is_wanted = np.zeros(len(Role), bool)
    is_wanted[list(wanted)] = True
    return is_wanted.take(roles)


def roles_that(do: Does, but_not: Does = Does.NOTHING) -> tuple[Role, ...]:
    return tuple(Role[kind.name] for kind in calls_that(do, but_not))


def form_keys(shapes: Ints, ranks: Ints | int, versions: Ints) -> Ints:
    return mix(shapes, versions, ranks)


@dataclass(slots=True)
class Forms:
    """Sorted by key, except for the last: it is blank, and stands for the records that are no calls."""

    rows: Rows
    buffers: Rows

    @classmethod
    def of(cls, rows: Rows, buffers: Rows) -> Forms:
        return cls(np.append(rows[np.argsort(rows["key"])], np.zeros(1, _FORM)), buffers)

    @classmethod
    def joined(cls, several: Sequence[Forms]) -> Forms:
        rows = np.concatenate([forms.rows[:-1] for forms in several])
        offsets = np.cumsum([0, *(len(forms.buffers) for forms in several[:-1])])
        rows["first_buffer"] += np.repeat(offsets, [len(forms.rows) - 1 for forms in several])
        return cls.of(rows, np.concatenate([forms.buffers for forms in several]))

    def __getitem__(self, column: str) -> Ints:
        return self.rows[column]

    def find(self, keys: Ints) -> Ints:
        return look_up(np.ascontiguousarray(self["key"][:-1]), keys) if len(self.rows) > 1 else np.full(len(keys), -1)

    def between(self, firsts: Ints, lasts: Ints) -> Forms:
        """Those of some versions of each rank."""
        is_wanted = (firsts[self["rank"]] <= self["version"]) & (self["version"] <= lasts[self["rank"]])
        is_wanted[-1] = True
        return Forms(self.rows[is_wanted], self.buffers)


class FormMaker:
    def __init__(self, sample: Sample) -> None:
        self._sample, self._rank, self._nobody, self._hints = sample, sample.rank, sample.nobody, sample.hints
        self._forms: list[dict[str, int]] = []
        self._buffers: list[tuple[int, int, bool]] = []

    def add(self, key: int, version: int, events: Sequence[Event]) -> None:
        form = {"key": key, "rank": self._rank, "version": version, "first_buffer": len(self._buffers)}
        for event in events:
            if isinstance(event, Operation | Sync):
                form |= {"window": event.window.id, "members": len(event.window.members or ()), "nobody": self._nobody}
                form |= self._operation(event) if isinstance(event, Operation) else self._sync(event)
            if isinstance(event, _ORDERED_CALLS) or form.get("role") == Role.FENCE:
                form["asks_order"] = True
            if isinstance(event, Send | Receive) and event.buffer and _is_particular(event):
                form |= _side(event.buffer.role, event.buffer.datatype, Use.READ if type(event) is Send else Use.WRITE)
            else:
                self._buffers += self._message_buffers(event)
        self._forms.append(form | {"buffer_count": len(self._buffers) - form["first_buffer"]})

    def forms(self) -> Forms:
        rows = [tuple([form.get(name, 0) for name in _FORM.names or ()]) for form in self._forms]
        return Forms.of(np.array(rows, _FORM), np.array(self._buffers, _BUFFER))

    def _sync(self, call: Sync) -> dict[str, int]:
        role = Role.WAIT if call.flag else Role[call.kind.name]
        return {
            "role": role,
            "assertion": call.assertion or 0,
            "is_exclusive": call.lock_type is LockType.EXCLUSIVE,
            "is_suspect": role in (Role.LOCK, Role.LOCK_ALL) and ("no_locks", "true") in self._hints[call.window.id],
        }

    def _operation(self, operation: Operation) -> dict[str, int]:
        is_get, only_fetches = operation.kind is OperationKind.GET, operation.op is Op.NO_OP
        sides = {
            "target": (operation.target_type, Use.READ if is_get or only_fetches else Use.WRITE),
            "origin": (operation.origin.datatype, Use.WRITE if is_get else Use.READ),
            "compare": (operation.compare.datatype, Use.READ) if operation.compare else None,
            "result": (operation.result.datatype, Use.WRITE) if operation.result else None,
        }
        if only_fetches and operation.result:
            del sides["origin"]
        form: dict[str, int] = {"role": Role.OPERATION, "is_suspect": False}
        for side, (datatype, use) in ((side, given) for side, given in sides.items() if given):
            form |= _side(side, datatype, use)
            layout = datatype.layout
            form["is_suspect"] |= not (layout and layout.size and datatype.state is HandleState.VALID)
        return form if operation.kind in (OperationKind.PUT, OperationKind.GET) else form | self._atomicity(operation)

    def _atomicity(self, operation: Operation) -> dict[str, int]:
        layout, window = operation.target_type.layout, operation.window.id
        if not (layout and layout.name and layout.size) or layout.basic_types[0].type_class is TypeClass.PAIR:
            return {}
        op = operation.op or Op.REPLACE
        goes_with_any = op is Op.NO_OP and ("accumulate_ops", "same_op") not in self._hints[window]
        manner = digest((window, layout.name))
        return {"manner": manner, "op_bit": 0 if goes_with_any else 1 << op.value, "element_size": layout.size}

    def _message_buffers(self, event: Event) -> Iterator[tuple[int, int, bool]]:
        uses: list[tuple[Buffer, bool]] = []
        if isinstance(event, Send | Receive) and event.buffer:
            uses = [(event.buffer, isinstance(event, Receive))]
        elif isinstance(event, BufferUse):
            uses = [*((buffer, False) for buffer in event.reads), *((buffer, True) for buffer in event.writes)]
        for buffer, is_write in uses:
            address, layout, count = buffer.memory.address, buffer.datatype.layout, buffer.count
            if address and layout and isinstance(count, int) and count > 0:
                start, (low, high) = self._sample.pointer(address), layout.true_bounds
                reach = (count - 1) * layout.extent
                span = bounded(start + low + min(reach, 0)), bounded(start + high + max(reach, 0))
                yield *span, is_write


def _is_particular(message: Send | Receive) -> bool:
    """Whether its buffer is among the words of its own record, as that of a persistent one is not."""
    return message.buffer is not None and message.buffer.role in MESSAGE_BUFFERS and "Start" not in message.site.call


def _side(side: str, datatype: TypeUse, use: Use) -> dict[str, int]:
    if not ((layout := datatype.layout) and layout.size):
        return {}
    numbers = map(bounded, (use, *layout.true_bounds, layout.extent))
    return dict(zip((f"{side}_{column}" for column in _SIDE), numbers, strict=True))


def bounded(number: int) -> int:
    return max(-FARTHEST, min(number, FARTHEST))
