"""Translates one library's numbers into the model's."""

from __future__ import annotations

from collections.abc import Mapping

from rmacheck.api.constants import MODES
from rmacheck.api.dialects.dialect import Dialect
from rmacheck.model.handles import ANY_SOURCE, ANY_TAG, PROC_NULL, Assertion, LockType, Op

_PREDEFINED_OPS = [op for op in Op if op.value <= Op.NO_OP.value]


class Library:
    def __init__(self, mpi: Mapping[str, int], dialect: Dialect) -> None:
        self.dialect = dialect
        self.constants = own = {**mpi, **dialect.constants} if dialect.is_layered else mpi
        self.request_width = dialect.handle_widths.get("MPI_Request", 8 if mpi["REQUEST_NULL"] >> 32 else 4)
        self._ops = {mpi["OP_NULL"]: Op.NULL} | {own[op.name]: op for op in _PREDEFINED_OPS}
        self._locks = dict.fromkeys((mpi["LOCK_SHARED"], mpi["LOCK_EXCLUSIVE"]), LockType.OTHER_LIBRARY)
        self._locks |= {own["LOCK_SHARED"]: LockType.SHARED, own["LOCK_EXCLUSIVE"]: LockType.EXCLUSIVE}
        self._modes = [(own[name], Assertion[name.removeprefix("MODE_")]) for name in MODES]

    def op(self, value: int) -> Op:
        return self._ops.get(value, Op.OTHER_LIBRARY if self.dialect.is_layered else Op.USER)

    def lock_type(self, value: int) -> LockType:
        return self._locks.get(value, LockType.INVALID)

    def assertion(self, value: int) -> Assertion:
        flags = Assertion.NONE
        for bit, flag in self._modes:
            if value & bit:
                flags |= flag
                value &= ~bit
        return flags | Assertion.STRAY if value else flags

    def target(self, value: int) -> int:
        return PROC_NULL if value == self.constants["PROC_NULL"] else value

    def source(self, value: int) -> int:
        return ANY_SOURCE if value == self.constants["ANY_SOURCE"] else self.target(value)

    def tag(self, value: int) -> int:
        return ANY_TAG if value == self.constants["ANY_TAG"] else value
