"""The arguments of a call on a window, as the builders of events ask for them."""

from __future__ import annotations

from rmacheck.api import constants
from rmacheck.interpreter.mpi.buffers import address_of, buffer_of
from rmacheck.interpreter.mpi.handles import group_of, type_of
from rmacheck.interpreter.mpi.invocation import Invocation
from rmacheck.interpreter.mpi.objects import UserOp
from rmacheck.interpreter.values import Nulled, Pointer
from rmacheck.model.handles import Assertion, Flavor, LockType, Op, TypeUse, Window
from rmacheck.model.memory import NO_SPACE, Address, Buffer
from rmacheck.model.numbers import Number

_MPI_OPS = {handle: Op["NULL" if name == "OP_NULL" else name] for name, handle in constants.HANDLES["OP"].items()}


class WindowArguments:
    def __init__(self, call: Invocation) -> None:
        self._call, self.spec, self.dialect = call, call.spec, call.dialect

    def number(self, role: str) -> Number | None:
        return self._call.number(role)

    def target(self) -> Number | None:
        return self._call.target()

    def datatype(self, role: str) -> TypeUse:
        return type_of(self._call, self._call.value(role))

    def buffer(self, role: str, count: Number | None, type_role: str) -> Buffer:
        return buffer_of(self._call, role, count, type_role)

    def group(self) -> tuple[int, ...] | None:
        return group_of(self._call)

    def displacement(self, window: Window) -> Number | Address | None:
        call = self._call
        if window.flavor is not Flavor.DYNAMIC:
            return call.number("target_disp")
        value = call.value("target_disp")
        if isinstance(value, Pointer):
            return address_of(value)
        return Address(NO_SPACE, value) if isinstance(value, int) else None

    def op(self) -> Op | None:
        call = self._call
        handle = call.value("op")
        is_users = call.rank.mpi.find(handle, UserOp) is not None
        if not isinstance(handle, int):
            return None
        if not self.dialect.is_layered:
            return Op.USER if is_users else Op.NULL if isinstance(handle, Nulled) else _MPI_OPS.get(handle)
        if is_users or handle in _MPI_OPS:
            return Op.OTHER_LIBRARY
        return Op(handle) if 0 <= handle <= Op.NO_OP.value else None

    def assertion(self) -> Assertion | None:
        call = self._call
        bits = call.integer("assertion")
        if bits is None:
            return None
        flags = Assertion.NONE
        for name, bit in constants.MODES.items():
            # A layered library's flags are those of its MPI, so programs pass it either spelling.
            spellings = bit | self.dialect.constants[name]
            if bits > 0 and bits & (spellings | bit << 1):
                flags |= Assertion[name.removeprefix("MODE_")] | (
                    Assertion.DOUBLED if bits & bit << 1 else Assertion.NONE
                )
                bits &= ~(spellings | bit << 1)
        return Assertion.STRAY if bits else flags  # a value that is no assertion promises nothing

    def lock_type(self) -> LockType | None:
        call = self._call
        value = call.integer("lock_type")
        if value is None:
            return None
        for lock_type in (LockType.SHARED, LockType.EXCLUSIVE):
            if value == call.constant(f"LOCK_{lock_type.name}"):
                return lock_type
        is_mpis = value in (constants.MPI["LOCK_SHARED"], constants.MPI["LOCK_EXCLUSIVE"])
        return LockType.OTHER_LIBRARY if is_mpis else LockType.INVALID
