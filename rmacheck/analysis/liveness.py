"""Which locals may still be read, at the start of each block."""

from __future__ import annotations

from weakref import WeakKeyDictionary

from rmacheck.analysis.flow import flow_of
from rmacheck.ir import expressions as ex
from rmacheck.ir import instructions as ins
from rmacheck.ir.program import BasicBlock, Function
from rmacheck.model.memory import Storage

_LIVE: WeakKeyDictionary[Function, list[int]] = WeakKeyDictionary()  # by block, a bit for each local


def is_live(function: Function, block: int, local: int) -> bool:
    """A local whose address is kept anywhere always is. One that is lent to a call is read there."""
    if (live := _LIVE.get(function)) is None:
        live = _LIVE[function] = _solve(function)
    return bool(live[block] >> local & 1)


def _solve(function: Function) -> list[int]:
    uses = [_Uses(function, block) for block in function.blocks]
    kept = sum(1 << index for index, each in enumerate(function.locals) if each.storage is not Storage.STACK)
    for each in uses:
        kept |= each.kept
    live = [each.read | kept for each in uses]
    has_changed = True
    while has_changed:
        has_changed = False
        for index in reversed(flow_of(function).order):
            before = live[index]
            for successor in ins.successors(function.blocks[index].terminator):
                live[index] |= live[successor] & ~uses[index].replaced
            has_changed |= live[index] != before
    return live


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
