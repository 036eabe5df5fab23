"""Makes the events of operations and synchronization calls, for scans and traces alike."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol

from rmacheck.api.dialects.dialect import Dialect
from rmacheck.api.signature import CallSpec
from rmacheck.model.events import Operation, OperationKind, Sync, SyncKind
from rmacheck.model.handles import Assertion, LockType, Op, TypeUse, Window
from rmacheck.model.memory import Address, Buffer
from rmacheck.model.numbers import Number


class Arguments(Protocol):
    """Those of one call, as the model has them. Only what the call takes is asked for, and None is unknown."""

    @property
    def spec(self) -> CallSpec: ...

    @property
    def dialect(self) -> Dialect: ...

    def number(self, role: str) -> Number | None: ...

    def target(self) -> Number | None: ...

    def displacement(self, window: Window) -> Number | Address | None: ...

    def datatype(self, role: str) -> TypeUse: ...

    def buffer(self, role: str, count: Number | None, type_role: str) -> Buffer: ...

    def op(self) -> Op | None: ...

    def assertion(self) -> Assertion | None: ...

    def lock_type(self) -> LockType | None: ...

    def group(self) -> tuple[int, ...] | None: ...


def operation(
    given: Arguments, window: Window, origin: Mapping[str, Any], request: int | None, is_used: bool | None
) -> Operation:
    """`origin` has the fields that every event has."""
    roles = given.spec.roles
    is_single = "datatype" in roles

    def buffer(role: str) -> Buffer:
        if is_single:
            return given.buffer(role, 1, "datatype")
        return given.buffer(role, given.number(f"{role}_count"), f"{role}_type")

    return Operation(
        **origin,
        window=window,
        kind=OperationKind[given.spec.base.upper()],
        origin=buffer("origin"),
        target=given.target(),
        displacement=given.displacement(window),
        target_count=1 if is_single else given.number("target_count"),
        target_type=given.datatype("datatype" if is_single else "target_type"),
        result=buffer("result") if "result" in roles else None,
        compare=buffer("compare") if "compare" in roles else None,
        op=given.op() if "op" in roles else None,
        request=request,
        notifies="tag" in roles,
        tag=given.number("tag") if "tag" in roles else None,
        bitwise_on_double=given.dialect.bitwise_on_double,
        is_used=is_used,
    )


def sync(given: Arguments, window: Window, origin: Mapping[str, Any]) -> Sync:
    roles = given.spec.roles
    return Sync(
        **origin,
        window=window,
        kind=SyncKind(given.spec.base),
        target=given.target() if "target" in roles else None,
        assertion=given.assertion() if "assertion" in roles else Assertion.NONE,
        group=given.group() if "group" in roles else None,
        lock_type=given.lock_type() if "lock_type" in roles else None,
    )
