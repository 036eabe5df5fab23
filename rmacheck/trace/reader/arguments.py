"""The arguments of a recorded call on a window, as the builders of events ask for them."""

from __future__ import annotations

from rmacheck.model.handles import Assertion, Flavor, LockType, Op, TypeUse, Window
from rmacheck.model.memory import Address, Buffer
from rmacheck.model.numbers import Number
from rmacheck.trace.reader.call import Call
from rmacheck.trace.reader.memory import process_space
from rmacheck.trace.reader.process import Process


class WindowArguments:
    def __init__(self, call: Call, process: Process) -> None:
        self._given, self._library, self._position, self._process = call.arguments, call.library, call.position, process
        self.spec, self.dialect = call.spec, call.library.dialect

    def number(self, role: str) -> int:
        return int(self._given[role])

    def target(self) -> int:
        return self._library.target(self._given["target"])

    def displacement(self, window: Window) -> int | Address | None:
        target, members = self.target(), window.members or ()
        if window.flavor is not Flavor.DYNAMIC:
            return self.number("target_disp")
        return (
            Address(process_space(members[target]), self.number("target_disp")) if 0 <= target < len(members) else None
        )

    def datatype(self, role: str) -> TypeUse:
        return self._process.datatypes.use(self._given[role])

    def buffer(self, role: str, count: Number | None, type_role: str) -> Buffer:
        assert isinstance(count, int)
        return self._process.buffer(role, self._given[role], count, self._given[type_role], self._position)

    def op(self) -> Op:
        return self._library.op(self._given["op"])

    def assertion(self) -> Assertion:
        return self._library.assertion(self._given["assertion"]) if self._given["assertion"] else Assertion.NONE

    def lock_type(self) -> LockType:
        return self._library.lock_type(self._given["lock_type"])

    def group(self) -> tuple[int, ...] | None:
        return self._process.world.group(self._given["group"])
