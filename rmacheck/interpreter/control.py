"""Follows a function's control flow, guessing the branches that matter and summarizing the rest."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rmacheck.analysis.effects import Scope
from rmacheck.analysis.flow import EXIT
from rmacheck.interpreter import loops
from rmacheck.interpreter.counted_loops import skip_if_long
from rmacheck.interpreter.evaluation import evaluate
from rmacheck.interpreter.instructions import run_instructions
from rmacheck.interpreter.quiet import leave_out
from rmacheck.interpreter.signals import Exited
from rmacheck.interpreter.summary import living_sides, summarize_branch
from rmacheck.interpreter.threads import run_region
from rmacheck.interpreter.values import UNINITIALIZED, Pointer, Steps, Value
from rmacheck.ir.instructions import Branch, EnterRegion, Jump, LeaveRegion, Return

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank


def run(rank: Rank, index: int) -> Steps[None]:
    """Run the current frame from a block until it returns, or leaves the thread region that it is in."""
    frame = rank.frame
    blocks, heads = frame.function.blocks, frame.flow.loops
    previous = EXIT
    while index != EXIT:
        if rank.summary is not None and index in frame.flow.doomed:
            raise Exited(is_failure=True)
        if index in heads and (way_out := loops.arrive(rank, heads[index], previous)) is not None:
            previous, index = index, way_out
            continue
        block = blocks[index]
        yield from run_instructions(rank, block)
        previous, end = index, block.terminator
        if isinstance(end, Jump):
            index = end.target
        elif isinstance(end, Branch):
            index = yield from _branch(rank, index, end)
        elif isinstance(end, Return):
            frame.result = UNINITIALIZED if end.value is None else evaluate(rank, end.value)
            if isinstance(frame.result, Pointer):
                frame.result.block.is_referenced = True
            return
        elif isinstance(end, EnterRegion):
            yield from run_region(rank, end, run)
            index = end.after if frame.result is None else EXIT
        elif isinstance(end, LeaveRegion):
            return
        else:
            raise Exited(end.is_failure, frame.caller if end.is_throw else None)


def _branch(rank: Rank, index: int, branch: Branch) -> Steps[int]:
    flow = rank.frame.flow
    loop = flow.innermost.get(index)
    if loop and loop.test == index and (next_block := (yield from skip_if_long(rank, loop, branch))) is not None:
        return next_block
    condition = evaluate(rank, branch.condition)
    if (side := rank.symbols.truth(condition)) is None:
        rank.world.inputs.branched_on.append(condition)
    knowledge = rank.world.knowledge
    is_skeleton = knowledge.scope is Scope.SKELETON
    if is_skeleton and (side is None or index in flow.loops) and (meeting := leave_out(rank, index)) is not None:
        return meeting
    if side is None and len(living := living_sides(rank, branch)) == 1:
        side = living[0] == branch.then
        if rank.summary is None:
            rank.symbols.assume(condition, side, is_required=True)
    if side is None:
        if rank.summary is not None or not knowledge.matters(rank.frame.function, index, branch):
            if (meeting := leave_out(rank, index)) is not None:
                return meeting
            return (yield from summarize_branch(rank, index, branch, condition))
        rank.insist_on(condition)
        side = _guess(rank, index, branch, condition)
    return branch.then if side else branch.otherwise


def _guess(rank: Rank, index: int, branch: Branch, condition: Value) -> bool:
    if (side := loops.guess_exit(rank, index, branch, condition)) is not None:
        return side
    frame = rank.frame
    loop = frame.flow.innermost.get(index)
    if loop is not None and (branch.then in loop.blocks) != (branch.otherwise in loop.blocks):
        likely = branch.then in loop.blocks
    elif branch in rank.world.knowledge.forks and (usual := rank.world.inputs.by_default(condition)) is not None:
        likely = usual
    else:
        likely = rank.world.knowledge.likelier_side(frame.function, index, branch)
    subject = f"`{branch.text}`" if branch.text else "the condition"
    side = rank.guess(branch, condition, likely, (f"{subject} is false", f"{subject} is true"))
    rank.world.guesses[branch].is_self_contained = rank.world.knowledge.is_self_contained(frame.function, index, branch)
    rank.symbols.assume(condition, side)
    return side
