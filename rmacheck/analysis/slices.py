"""The parts of a function that a run can leave out, each with the effects that stand for it.

The data slice leaves out what changes nothing that is read later. The skeleton leaves out every branch, loop and call
that leads to no call on a window.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rmacheck.analysis.effects import EffectAnalysis, Effects
from rmacheck.analysis.flow import EXIT, flow_of, region
from rmacheck.analysis.liveness import is_live
from rmacheck.ir import instructions as ins
from rmacheck.ir.expressions import Local
from rmacheck.ir.program import Function


class Part(NamedTuple):
    """The blocks from a branch to where its sides meet."""

    blocks: set[int]
    exit: int
    effects: Effects


class Slices:
    def __init__(self, effects: EffectAnalysis, is_skeleton: bool) -> None:
        self._effects, self._is_skeleton = effects, is_skeleton
        self._parts: dict[tuple[Function, int], Part | None] = {}

    def left_out(self, function: Function, index: int) -> Part | None:
        """What follows the branch that ends a block, if that need not be run."""
        if (function, index) not in self._parts:
            self._parts[function, index] = self._part(function, index)
        return self._parts[function, index]

    def outline(self, function: Function) -> Iterator[tuple[int, Part | None]]:
        """The blocks of the slice in their order, each with the part that is left out after it."""
        kept = {0}
        for index in flow_of(function).order:
            if index in kept:
                end = function.blocks[index].terminator
                part = self.left_out(function, index) if isinstance(end, ins.Branch) else None
                kept.update([part.exit] if part else ins.successors(end))
                yield index, part

    def _part(self, function: Function, index: int) -> Part | None:
        flow = flow_of(function)
        if (meeting := flow.meeting[index]) == EXIT:
            return None
        blocks = region(function, ins.successors(function.blocks[index].terminator), meeting) - flow.doomed
        if not all(isinstance(function.blocks[each].terminator, ins.Jump | ins.Branch) for each in blocks):
            return None
        steps = (step for each in blocks for step in function.blocks[each].instructions)
        if not self._is_skeleton and any(_leaves_a_value(function, step, meeting) for step in steps):
            return None
        effects = self._effects.of_blocks(function, blocks)
        effects.writes = {
            write
            for write in effects.writes
            if write.at.links or not isinstance(write.at.root, int) or is_live(function, meeting, write.at.root)
        }
        return Part(blocks, meeting, effects) if effects.is_quiet and (self._is_skeleton or effects.is_inert) else None


def _leaves_a_value(function: Function, step: ins.Instruction, meeting: int) -> bool:
    """What is plain without gathering any effects."""
    if isinstance(step, ins.Store):
        return not isinstance(step.address, Local) or is_live(function, meeting, step.address.index)
    return not isinstance(step, ins.Set | ins.Declare | ins.Call | ins.Touch)
