"""Runs an entry on every rank of a world, switching whenever one has to wait."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from rmacheck.interpreter.mpi.lifecycle import report_lost_handles
from rmacheck.interpreter.mpi.network import Poll, Watch
from rmacheck.interpreter.rank import Rank
from rmacheck.interpreter.signals import Exited, GaveUp
from rmacheck.interpreter.values import Steps, Value
from rmacheck.interpreter.world import World
from rmacheck.ir.program import Function
from rmacheck.model.events import WindowCreate
from rmacheck.model.findings import Skipped
from rmacheck.model.handles import Flavor
from rmacheck.model.run import Ending, Run

_GIVEN_UP_FIRST: dict[type, int] = {Poll: 2, Watch: 1}


@dataclass(slots=True)
class Outcome:
    run: Run
    has_failed: bool  # some rank aborted


def execute(world: World, entry: Function) -> Outcome:
    """Raises `NeedsFork` if the run has to start again."""
    outcome = _run(world, entry)
    has_assumed_one_node = world.inputs.usage.has_asked_for_node and not world.ranks_per_node
    if has_assumed_one_node and (creations := _shared_by_all(outcome.run)):
        # A program that has checked that it is on one node does not come to the same call on several.
        spread = World(world.knowledge, world.size, world.choices, world.step_limit, world.step_limit_with_rma)
        spread.ranks_per_node, spread.is_client = 1, world.is_client
        unchecked = {creation.site for creation in _shared_by_all(_run(spread, entry).run)} if world.size else ()
        for creation in creations:
            creation.knows_its_node = creation.site not in unchecked
    return outcome


def _shared_by_all(run: Run) -> list[WindowCreate]:
    creations = (event for stream in run.streams for event in stream.events if type(event) is WindowCreate)
    return [each for each in creations if each.window.flavor is Flavor.SHARED and each.comm.is_world]


def _run(world: World, entry: Function) -> Outcome:
    ranks = world.ranks = [Rank(world, index) for index in range(world.size or 1)]
    has_failed = False
    waiting: dict[Steps[None], Callable[[], bool] | None] = {_live(rank, entry): None for rank in ranks}
    while waiting:
        ready = [steps for steps, condition in waiting.items() if condition is None or condition()]
        # What the others do before they hear of an abort has happened, and may hold a fault.
        if has_failed and not (ready and world.has_operations):
            break
        # When all wait, one goes on with unknown data. Whether that is a deadlock is for the rules to say.
        for steps in ready or [max(waiting, key=lambda steps: _GIVEN_UP_FIRST.get(type(waiting[steps]), 0))]:
            has_started = waiting.pop(steps) is not None
            try:
                waiting[steps] = steps.send(bool(ready)) if has_started else next(steps)
            except StopIteration:
                continue
            except Exited:
                has_failed = True
                break
    return Outcome(Run([rank.stream for rank in ranks], is_fragment=world.size is None), has_failed)


def _live(rank: Rank, entry: Function) -> Steps[None]:
    symbols = rank.symbols
    is_program, is_client = rank.world.is_program, rank.world.is_client
    arguments: list[Value] = [
        symbols.named(("argument", index, is_client and rank.index), is_input=True, is_uniform=not is_client)
        for index in range(entry.parameter_count)
    ]
    if is_program and arguments:
        arguments[0] = rank.world.inputs.count_arguments(symbols.named("argc", 1))
    rank.arguments = arguments
    try:
        result = yield from rank.call(entry, arguments)
        if not is_program:
            report_lost_handles(rank, [result, *arguments])
        rank.stream.ending = Ending.FINISHED if is_program else Ending.RETURNED
    except Exited as exited:
        if exited.is_failure:
            raise
        rank.stream.ending = Ending.FINISHED if is_program else Ending.CUT
    except GaveUp as reason:
        rank.world.skipped.add(Skipped(reason.location, reason.reason))
