"""Makes the events of calls on symmetric memory, for scans and traces alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Protocol

from rmacheck.api.acts import Act, Meaning
from rmacheck.api.signature import CallSpec
from rmacheck.model.basic_types import TypeClass
from rmacheck.model.datatypes import PREDEFINED, Datatype, resized
from rmacheck.model.events import (
    Access,
    Collective,
    Event,
    Operation,
    OperationKind,
    Pattern,
    RequestDone,
    SymmetricCall,
    Sync,
    SyncKind,
)
from rmacheck.model.handles import MUTEXES, Communicator, LockType, Op, TypeUse, Window
from rmacheck.model.memory import NO_SPACE, Address, Buffer, Memory
from rmacheck.model.numbers import Number, equal, product
from rmacheck.model.ranks import world_rank

SYMMETRIC_ROLES = ("remote", "signal", "sendbuf", "recvbuf", "work", "flags", "old", "address")

_BYTE, _LONG = PREDEFINED["BYTE"], PREDEFINED["LONG"]
# Integers of one size are one type to atomics, whichever of their names a program uses.
_INTEGERS = {4: PREDEFINED["INT"], 8: _LONG}
_VALUES = {role: Memory(Address(NO_SPACE, 64 * at)) for at, role in enumerate(("origin", "result", "compare"))}
_COMPLETING = (Act.BARRIER, Act.END, Act.ALLOCATE, Act.FREE)
_PURPOSES = {Act.BARRIER: Act.MEET}  # one may stand for the other


class Arguments(Protocol):
    """Those of one call, as the model has them. None is unknown."""

    @property
    def spec(self) -> CallSpec: ...

    def number(self, role: str) -> Number | None: ...

    def memory(self, role: str) -> Memory: ...

    def twin(self, role: str, rank: int) -> Address | None:
        """Where a world rank has what this one has at the argument."""

    def item(self) -> Datatype | None: ...

    def context(self) -> Window: ...

    def contexts(self, every: bool) -> list[Window]:
        """Those that the call's own may be, or else all."""

    def team(self) -> tuple[Communicator, Number | None] | None:
        """The ranks that make the call together, and the caller's number among them. None if it names no team."""

    def mutex(self) -> Number | None: ...

    def request(self) -> int: ...


def active_set(number: Callable[[str], Number | None], most: int) -> tuple[int, ...] | None:
    """From a call's arguments. None also if the world, of `most` ranks, lacks one of them."""
    start, log_stride, size = map(number, ("start", "log_stride", "members"))
    if not (isinstance(start, int) and isinstance(log_stride, int) and isinstance(size, int) and 0 <= log_stride < 32):
        return None
    members = range(start, start + (size << log_stride), 1 << log_stride)
    return tuple(members) if members and members[0] >= 0 and members[-1] < most else None


def mutex_at(symmetric_object: int, offset: Number) -> Number:
    return offset + (symmetric_object << 40)


def does_nothing(given: Arguments, old: object) -> bool:
    """Whether the call allocates no bytes or frees none, for which it does not even wait."""
    act = given.spec.meaning and given.spec.meaning.act
    return (act is Act.FREE and old == 0) or (act is Act.ALLOCATE and allocated_size(given) == 0 and old in (0, None))


def allocated_size(given: Arguments) -> Number | None:
    return product(given.number("size"), given.number("zeroed") if "zeroed" in given.spec.roles else 1)


def events_of(given: Arguments, origin: Mapping[str, Any], has_succeeded: bool = True) -> list[Event]:
    """`origin` has the fields that every event has. `has_succeeded` is false for a test that found nothing."""
    builder = _Builder(given, origin)
    events = list(builder.events()) if has_succeeded else []
    return [builder.head(), *events]


class _Builder:
    def __init__(self, given: Arguments, origin: Mapping[str, Any]) -> None:
        assert given.spec.meaning
        self._given, self._origin, self._roles = given, origin, given.spec.roles
        self._meaning: Meaning = given.spec.meaning
        self._window = given.context()
        self._count = given.number("target_count") if "target_count" in self._roles else 1
        self._objects: list[Buffer] = []

    def head(self) -> SymmetricCall:
        given = self._given
        for role in ("work", "flags"):
            if role in self._roles:
                self._object(role, 1, TypeUse(_BYTE))
        freed = Buffer("old", given.memory("old"), 0, TypeUse(_BYTE)) if "old" in self._roles else None
        return SymmetricCall(**self._origin, window=self._window, objects=tuple(self._objects), freed=freed)

    def events(self) -> Iterator[Event]:
        act = self._meaning.act
        if act in (*_COMPLETING, Act.COMPLETE, Act.FREE_CONTEXT, Act.UNLOCK, Act.ORDER):
            kind = SyncKind.ORDER if act is Act.ORDER else SyncKind.FLUSH_ALL
            yield from (
                Sync(**self._origin, window=each, kind=kind) for each in self._given.contexts(act in _COMPLETING)
            )
        if act is Act.OPERATE:
            yield from self._operations()
        elif act is Act.WATCH:
            yield from self._poll()
        elif act in (Act.LOCK, Act.UNLOCK):
            yield self._locking()
        elif act in (*_COMPLETING, Act.START, Act.MEET, Act.SPLIT, Act.EXCHANGE) and (team := self._given.team()):
            yield from self._collective(*team)
        elif act is Act.POINT:
            self._object("address", 0, TypeUse(_BYTE))

    def _object(self, role: str, count: Number | None, datatype: TypeUse) -> Buffer:
        self._objects.append(buffer := Buffer(role, self._given.memory(role), count, datatype))
        return buffer

    def _types(self) -> tuple[TypeUse, TypeUse]:
        """Those of the call's first two buffers."""
        item = self._given.item()
        if item and self._meaning.kind not in (None, OperationKind.PUT, OperationKind.GET):
            item = item if item.basic_types[0].type_class is TypeClass.FLOATING else _INTEGERS.get(item.size, item)
        if "first_stride" not in self._roles:
            return TypeUse(item), TypeUse(item)
        first, second = (_strided(item, self._given.number(f"{which}_stride")) for which in ("first", "second"))
        return first, second

    def _operations(self) -> Iterator[Event]:
        given, meaning, kind = self._given, self._meaning, self._meaning.kind
        assert kind
        there, here = reversed(self._types()) if kind is OperationKind.GET else self._types()

        def local(role: str) -> Buffer:
            is_passed = role in self._roles and role != "compare"
            return Buffer(role, given.memory(role) if is_passed else _VALUES[role], self._count, here)

        operation = self._operation(kind, self._object("remote", self._count, there), local("origin"), meaning.op)
        if kind in (OperationKind.FETCH_AND_OP, OperationKind.COMPARE_AND_SWAP):
            operation.result = local("result")
            operation.compare = local("compare") if "compare" in self._roles else None
        yield operation
        if "signal" in self._roles:
            flag = self._object("signal", 1, TypeUse(_LONG))
            value = Buffer("origin", _VALUES["origin"], 1, flag.datatype)
            yield replace(self._operation(OperationKind.ACCUMULATE, flag, value, Op.REPLACE), is_signal=True)
        if meaning.is_blocking and (operation.result or kind is OperationKind.GET or "origin" in self._roles):
            operation.request = given.request()
            yield RequestDone(**self._origin, request=operation.request, is_whole=operation.result is not None)

    def _operation(self, kind: OperationKind, remote: Buffer, origin: Buffer, op: Op | None) -> Operation:
        target = self._given.number("target")
        owner = world_rank(self._window.members, target)
        return Operation(
            **self._origin,
            window=self._window,
            kind=kind,
            target=target,
            displacement=None if owner is None else self._given.twin(remote.role, owner),
            target_count=remote.count,
            target_type=remote.datatype,
            origin=origin,
            op=op,
            remote=remote,
        )

    def _poll(self) -> Iterator[Event]:
        flags = self._object("remote", self._count, self._types()[0])
        address, item = flags.memory.address, flags.datatype.layout
        size = product(self._count, item.size if item else 1)
        if address:
            yield Access(**self._origin, address=address, size=size or 1, is_store=False, is_poll=True, is_atomic=True)

    def _locking(self) -> Sync:
        self._object("remote", 1, TypeUse(_LONG))
        event = Sync(**self._origin, window=MUTEXES, kind=SyncKind.UNLOCK, target=self._given.mutex())
        if self._meaning.act is Act.LOCK:
            event.kind, event.lock_type, event.flag = SyncKind.LOCK, LockType.EXCLUSIVE, bool(self._meaning.failure)
        return event

    def _collective(self, comm: Communicator, own: Number | None) -> Iterator[Event]:
        given, meaning = self._given, self._meaning
        purpose = f"{_PURPOSES.get(meaning.act, meaning.act).name} {meaning.pattern.name} {meaning.parts} {meaning.op}"
        root = given.number("root") if "root" in self._roles else None
        event = Collective(**self._origin, comm=comm, pattern=meaning.pattern, root=root, purpose=purpose)
        event.size = allocated_size(given) if meaning.act is Act.ALLOCATE else None
        yield event
        if meaning.act is not Act.EXCHANGE:
            return
        members = len(comm.members) if comm.members else None
        sent, received = (
            None if each is None else product(self._count, members if each else 1) for each in meaning.parts
        )
        types = self._types()
        result, source = self._object("recvbuf", received, types[0]), self._object("sendbuf", sent, types[1])
        is_root = equal(root, own)
        event.reads = (source,) if meaning.pattern is not Pattern.FROM_ROOT or is_root else ()
        # Among an active set, a broadcast leaves the root's own copy alone.
        event.writes = (result,) if root is None or is_root is False or "team" in self._roles else ()
        # Its buffers are in use until it returns, which another member's return says nothing about.
        event.request = given.request()
        yield RequestDone(**self._origin, request=event.request)


def _strided(item: Datatype | None, stride: Number | None) -> TypeUse:
    if item is None or not isinstance(stride, int) or stride < 1:
        return TypeUse(None, skips_start=False)
    return TypeUse(item if stride == 1 else resized(item, 0, stride * item.size))
