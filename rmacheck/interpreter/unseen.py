"""What code without source may have done."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.heap import handles_in
from rmacheck.interpreter.mpi.escapes import escape_values
from rmacheck.interpreter.threads import follow_other_threads
from rmacheck.interpreter.values import Callee, Pointer, Value
from rmacheck.model.events import UnseenCommunication

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank
    from rmacheck.ir.program import Function


def call_unseen(
    rank: Rank,
    arguments: Sequence[Value],
    reason: str,
    read_only: Collection[int] = (),
    *,
    may_use_any_window: bool = False,
    out_of_reach: Collection[Value] = (),
    may_communicate: bool = True,
) -> Value:
    """Forget all that the arguments reach, and return an unknown result.

    Without `may_communicate`, the code is trusted to use neither MPI's globals nor the program's, nor a pointer from
    an earlier call.
    """
    heap = rank.heap
    roots = [*arguments, *(map(Pointer, rank.shared_globals) if may_communicate else ())]
    reached = heap.reach(roots)
    if called_back := _globals_of_callbacks(rank, reached):
        # It may keep the callbacks for later.
        rank.shared_globals += [block for block in called_back if block not in rank.shared_globals]
        reached += heap.reach(map(Pointer, called_back))
    rank.world.steps += len(reached) // 2
    heap.mislaid.update(handles_in(reached))
    if (team := rank.strand.team) and any(isinstance(at, Pointer) and at.block.born < team.born for at in roots):
        follow_other_threads(rank)
    constant = {at.block for index in read_only if index < len(arguments) and (at := heap.pointer(arguments[index]))}
    rank.access_unseen(
        (at for at in reached if isinstance(at, Pointer) and at.block in constant), reason, may_store=False
    )
    rank.access_unseen((at for at in reached if isinstance(at, Pointer) and at.block not in constant), reason)
    if heap.used_by_rma:
        _access_indirectly(rank, reached, reason, may_communicate)
    if may_communicate:
        heap.lent.update(at.block for at in reached if isinstance(at, Pointer))
    with heap.forgetting():
        for value in reached:
            if isinstance(value, Pointer) and value.block not in constant:
                heap.forget_block(value.block)
    escape_values(rank, reached, reason, everything=may_use_any_window, may_have_kept=may_communicate, but=out_of_reach)
    if may_communicate:
        rank.mpi.has_run_unseen_code = True
        rank.world.inputs.note_unseen_call(rank, arguments)
        events = rank.stream.events
        if not events or not isinstance(events[-1], UnseenCommunication):
            rank.emit(UnseenCommunication(rank=rank.index, site=rank.site()))
    return rank.symbols.forgotten("the result of code that was not followed")


def _access_indirectly(rank: Rank, reached: Sequence[Value], reason: str, may_have_kept: bool) -> None:
    for value in reached:
        if isinstance(value, Callee) and (function := rank.world.knowledge.program.function(value.name)):
            access_globals(rank, function, f"`{function.name}` may be called back")
    if may_have_kept and not rank.heap.lent.isdisjoint(rank.heap.used_by_rma):
        given = {at.block for at in reached if isinstance(at, Pointer)}
        kept = (block for block in rank.heap.used_by_rma if block in rank.heap.lent and block not in given)
        rank.access_unseen(map(Pointer, kept), f"a pointer to it may have been kept, and {reason}")


def access_globals(rank: Rank, function: Function, reason: str) -> None:
    """For a function that is not run."""
    if rank.heap.used_by_rma:
        named = filter(None, map(rank.globals.get, rank.world.knowledge.globals_named_by(function)))
        rank.access_unseen(rank.heap.reach(map(Pointer, named)), reason)


def _globals_of_callbacks(rank: Rank, reached: Sequence[Value]) -> list[Block]:
    callbacks = (value.name for value in reached if isinstance(value, Callee))
    names = [name for callback in callbacks for name in rank.world.knowledge.globals_of_callback(callback)]
    return list(map(rank.global_block, dict.fromkeys(names)))
