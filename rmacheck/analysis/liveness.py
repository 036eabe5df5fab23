"""Which locals may still be read, at the start of each block."""

from __future__ import annotations

from typing import NamedTuple
from weakref import WeakKeyDictionary

from rmacheck.analysis.flow import Loop, flow_of
from rmacheck.ir import expressions as ex
from rmacheck.ir import instructions as ins
from rmacheck.ir.program import BasicBlock, Function
from rmacheck.model.memory import Storage


class _Liveness(NamedTuple):
    """For each block, a bit for each local."""

    live: list[int]
    read: list[int]


_KNOWN: WeakKeyDictionary[Function, _Liveness] = WeakKeyDictionary()


def is_live(function: Function, block: int, local: int) -> bool:
    """A local whose address is kept anywhere always is. One that is lent to a call is read there."""
    return bool(_of(function).live[block] >> local & 1)


def is_carried(function: Function, loop: Loop, local: int) -> bool:
    """Whether an iteration may read what the one before has left in a local."""
    read = _of(function).read
    return is_live(function, loop.head, local) and any(read[block] >> local & 1 for block in loop.blocks)


def _of(function: Function) -> _Liveness:
    if (known := _KNOWN.get(function)) is None:
        known = _KNOWN[function] = _solve(function)
    return known


def _solve(function: Function) -> _Liveness:
    uses = [_Uses(function, block) for block in function.blocks]
    kept = sum(1 << index for index, each in enumerate(function.locals) if each.storage is not Storage.STACK)
    for each in uses:
        kept |= each.kept
    read = [each.read | kept for each in uses]
    live, has_changed = read.copy(), True
    while has_changed:
        has_changed = False
        for index in reversed(flow_of(function).order):
            before = live[index]
            for successor in ins.successors(function.blocks[index].terminator):
                live[index] |= live[successor] & ~uses[index].replaced
            has_changed |= live[index] != before
    return _Liveness(live, read)


class _Uses:
    def __init__(self, function: Function, block: BasicBlock) -> None:
        self.read = self.replaced = self.kept = 0
        for step in (*block.instructions, block.terminator):
            if type(step) is ins.Declare:
                self.replaced |= 1 << step.variable.index
                self._add(step.size or ex.Unknown(), False)
            elif type(step) is ins.Store and type(step.address) is ex.Local:
                self._add(step.value, False)
                self.replaced |= (step.type.size == function.locals[step.address.index].size) << step.address.index
            else:
                for operand in ins.operands(step):
                    self._add(operand, isinstance(step, ins.Call | ins.MpiCall))

    def _add(self, expression: ex.Expression, is_read: bool) -> None:
        if type(expression) is ex.Local:
            self.read |= 1 << expression.index & ~self.replaced
            self.kept |= (not is_read) << expression.index
        elif type(expression) is ex.Load:
            self._add(expression.address, True)
        elif type(expression) is ex.Binary:
            self._add(expression.left, is_read)
            self._add(expression.right, is_read)
        elif type(expression) is ex.Member:
            self._add(expression.base, False)
        elif type(expression) is ex.Unary or type(expression) is ex.Convert:
            self._add(expression.operand, is_read)
