"""Decides which of the calls and loops that do not communicate are run, and which are passed over."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rmacheck.analysis.effects import Scope, of_unread
from rmacheck.analysis.flow import Loop, flow_of
from rmacheck.interpreter.havoc import Havoc
from rmacheck.interpreter.signals import Exited, OutOfFuel
from rmacheck.interpreter.unseen import call_unseen
from rmacheck.interpreter.values import Callee, Pointer, Steps, Value, is_created_handle
from rmacheck.ir.instructions import Stop
from rmacheck.ir.program import Function

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

_FUEL = 2_000  # steps for a call whose path is known, which may compute a size or a partner
_SKELETON_FUEL = 100  # enough to pass a handle on
_LIGHT = 40  # the most weight of one that is run all ways at once, which loses most values anyway
_STEPS_TO_PASS = 8


def call_function(rank: Rank, function: Function, arguments: Sequence[Value]) -> Steps[Value]:
    knowledge, is_alone = rank.world.knowledge, rank.world.size is None
    if 0 in flow_of(function).doomed and (is_alone or not knowledge.calls.has_rma(function)):
        may_throw = any(isinstance(each.terminator, Stop) and each.terminator.is_throw for each in function.blocks)
        if not may_throw or rank.summary is not None:
            raise Exited(is_failure=True)
    is_skeleton = knowledge.scope is Scope.SKELETON
    is_costly = function in knowledge.costly
    if (rank.summary is not None or is_costly) and (instead := _instead_of(rank, function, arguments, is_costly)):
        return instead()
    has_fuel = rank.summary is None and rank.fuel_ends == math.inf and not is_costly and not function.is_library
    if not has_fuel:
        return (yield from rank.call(function, arguments))

    def runs_out() -> bool:
        nonlocal instead
        return (instead := _instead_of(rank, function, arguments, True)) is not None

    instead = None
    rank.fuel_ends, rank.runs_out = rank.steps + (_SKELETON_FUEL if is_skeleton else _FUEL), runs_out
    try:
        return (yield from rank.call(function, arguments))
    except OutOfFuel:  # what it has done stays done, and is among what is now forgotten
        assert instead is not None
        knowledge.costly.add(function)
        return instead()
    finally:
        rank.fuel_ends = math.inf


def _instead_of(
    rank: Rank, function: Function, arguments: Sequence[Value], is_costly: bool
) -> Callable[[], Value] | None:
    """What can stand for a call, if anything."""
    knowledge = rank.world.knowledge
    if is_costly and knowledge.scope is Scope.FUNCTION and knowledge.calls.has_rma(function):
        reason = f"`{function.name.rpartition(':')[2]}` is long, and is analysed by itself"
        return lambda: call_unseen(rank, arguments, reason, may_use_any_window=True)
    effects = knowledge.effects.of(function)
    assert effects is not None
    havoc = Havoc(rank, effects, arguments)
    return partial(_pass, rank, havoc) if effects.weight > _LIGHT and _can_pass(rank, havoc) else None


def pass_unread(rank: Rank, name: str, arguments: Sequence[Value]) -> Value | None:
    """In the skeleton, for a call whose result is not used. One that is given a window may copy it, and is run."""
    if not rank.world.knowledge.effects.is_left_unread(name):
        return None
    if any(isinstance(each, Callee) or is_created_handle(each) for each in rank.heap.reach(arguments)):
        return None
    return _pass(rank, Havoc(rank, of_unread(len(arguments)), arguments))


def leave_out(rank: Rank, index: int) -> int | None:
    """The block to go on with, if the slice does without what follows the branch that ends this one."""
    knowledge, function = rank.world.knowledge, rank.frame.function
    if function.blocks[index].terminator in knowledge.forks or not (part := knowledge.slices.left_out(function, index)):
        return None
    havoc = Havoc(rank, part.effects)
    if not _can_pass(rank, havoc):
        return None
    if not part.effects.is_inert:
        _pass(rank, havoc)
    return part.exit


def can_pass_over(rank: Rank, loop: Loop) -> Havoc | None:
    """For a loop that would be run all ways at once."""
    havoc = Havoc(rank, rank.world.knowledge.effects.of_loop(rank.frame.function, loop))
    return havoc if _can_pass(rank, havoc) else None


def pass_over_loop(rank: Rank, loop: Loop) -> bool:
    if havoc := can_pass_over(rank, loop):
        _pass(rank, havoc)
    return havoc is not None


def _can_pass(rank: Rank, havoc: Havoc) -> bool:
    """Code that uses RMA's memory is run for its accesses, until half of the budget is gone."""
    if rank.strand.team is not None or not havoc.is_possible():
        return False
    if rank.world.knowledge.scope is Scope.SKELETON or not (blocks := havoc.blocks_in_use()):
        return True
    if rank.world.steps * 2 < rank.world.step_limit:
        return False
    rank.access_unseen(map(Pointer, blocks), "the code that uses it is too long to follow")
    return True


def _pass(rank: Rank, havoc: Havoc) -> Value:
    rank.world.steps += _STEPS_TO_PASS
    return havoc.apply()
