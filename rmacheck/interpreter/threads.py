"""OpenMP regions. A team has two threads, and each section, task or iteration is a thread of its own."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import TYPE_CHECKING, TypeAlias

from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.evaluation import evaluate
from rmacheck.interpreter.frames import Frame
from rmacheck.interpreter.values import Pointer, Steps, Value
from rmacheck.ir.instructions import Await, Awaited, Construct, EnterRegion
from rmacheck.model.events import Blind, Operation, ThreadAction, ThreadSync
from rmacheck.model.findings import Check
from rmacheck.model.numbers import Affine, less

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

TEAM_SIZE = 2
_DEPENDENT = "tasks with `depend` clauses count as ordered as they were made; check their clauses by hand"
_NUMBERED = (
    "in a team that asks for its threads' numbers, sections, tasks and iterations count as ordered; "
    "check by hand that they use different memory"
)

Runner: TypeAlias = Callable[["Rank", int], Steps[None]]


@dataclass(eq=False, slots=True)
class Team:
    born: int  # older blocks are shared among its threads
    barriers: list[int] = field(default_factory=lambda: [0] * TEAM_SIZE)  # how many each thread has reached
    is_numbered: bool = False  # a thread has asked for its number, and so may keep data of its own anywhere


@dataclass(eq=False, slots=True)
class Strand:
    """What is running on a rank: its main thread, a thread of a team, or a piece of work that one has taken."""

    thread: int = 0
    team: Team | None = None
    number: int = 0  # as `omp_get_thread_num` gives it
    most_threads: Value = TEAM_SIZE  # as `omp_set_num_threads` leaves it
    is_atomic: bool = False
    own_until: float = math.inf  # the team's blocks that are older belong to whichever thread runs this
    thread_ids: count[int] = field(default_factory=lambda: count(1))

    @property
    def phase(self) -> Hashable:
        """Names the team's next barrier."""
        return (self.team, self.team.barriers[self.number]) if self.team else None


def synchronize(rank: Rank, action: ThreadAction, key: Hashable = None) -> None:
    rank.emit(ThreadSync(rank=rank.index, site=rank.site(), action=action, key=key))


def follow_other_threads(rank: Rank) -> None:
    """Take it that what may be a lock has waited for all that the team has done so far."""
    if rank.strand.team is not None:
        synchronize(rank, ThreadAction.OBSERVE, rank.strand.phase)


def follow_earlier_work(rank: Rank) -> None:
    """Pieces of work that one thread takes come one after the other."""
    synchronize(rank, ThreadAction.OBSERVE, ("work of", rank.strand.team))


def use_block(rank: Rank, block: Block) -> None:
    """Two pieces of work have a thread's own memory in common only if that thread takes both."""
    team = rank.strand.team
    if team is not None and (block.is_per_thread or team.born < block.born < rank.strand.own_until):
        follow_earlier_work(rank)


def await_threads(rank: Rank, step: Await) -> Steps[None]:
    strand = rank.strand
    if step.awaited is Awaited.MEMORY:
        synchronize(rank, ThreadAction.MEMORY_FENCE)
    elif step.awaited is Awaited.TASKS:
        synchronize(rank, ThreadAction.OBSERVE, ("tasks of", strand.thread))
    elif (team := strand.team) is not None and rank.summary is None:
        phase = strand.phase
        synchronize(rank, ThreadAction.SIGNAL, phase)
        team.barriers[strand.number] += 1
        yield from rank.wait_until(lambda: min(team.barriers) >= team.barriers[strand.number])
        synchronize(rank, ThreadAction.OBSERVE, phase)


def run_region(rank: Rank, region: EnterRegion, run: Runner) -> Steps[None]:
    strand, construct = rank.strand, region.construct
    if construct is Construct.ATOMIC:
        strand.is_atomic = True
        yield from run(rank, region.body)
        strand.is_atomic = False
    elif construct is Construct.TEAM and strand.team is None and rank.summary is None and _may_be_many(rank, region):
        yield from _run_team(rank, region, run)
    elif strand.team is None or rank.summary is not None or construct is Construct.TEAM:
        yield from run(rank, region.body)
    elif construct in _BRACKETS:
        before, after = _BRACKETS[construct]
        synchronize(rank, before, (construct, region.name))
        first = len(rank.stream.events)
        yield from run(rank, region.body)
        if construct is Construct.ORDERED and region.name:
            _doubt_operations(rank, first, _DEPENDENT)
        synchronize(rank, after, (construct, region.name))
    elif construct is Construct.MASTER:
        if strand.number == 0:
            yield from run(rank, region.body)
    elif construct is not Construct.ONCE or strand.number == 0:
        yield from _run_apart(rank, region, run)


_BRACKETS = {
    Construct.CRITICAL: (ThreadAction.LOCK, ThreadAction.UNLOCK),
    Construct.ORDERED: (ThreadAction.OBSERVE, ThreadAction.SIGNAL),
}


def _may_be_many(rank: Rank, region: EnterRegion) -> bool:
    wanted = rank.strand.most_threads if region.threads is None else evaluate(rank, region.threads)
    return not isinstance(wanted, int | Affine) or not less(wanted, TEAM_SIZE)


def _doubt_operations(rank: Rank, first: int, reason: str) -> None:
    for site in dict.fromkeys(each.site for each in rank.stream.events[first:] if isinstance(each, Operation)):
        rank.emit(Blind(rank=rank.index, site=site, check=Check.RACES, reason=reason))


def _with_private_copies(rank: Rank, region: EnterRegion) -> Frame:
    shared = rank.frame
    rank.frame = replace(shared, locals=list(shared.locals), temps=dict(shared.temps), loops=dict(shared.loops))
    for variable in region.private:
        original = rank.local(variable.index)
        copy = rank.declare(variable.index)
        copy.size = original.size
        rank.heap.write(Pointer(copy), original.size, rank.heap.read(Pointer(original), original.size))
    private, rank.frame = rank.frame, shared
    return private


def _share_all_locals(rank: Rank) -> None:
    for index in range(len(rank.frame.locals)):
        rank.local(index)


def _run_apart(rank: Rank, region: EnterRegion, run: Runner) -> Steps[None]:
    """Run work that any thread of the team might have taken. Only the next barrier waits for it."""
    parent, frame, start = rank.strand, rank.frame, object()
    _share_all_locals(rank)
    synchronize(rank, ThreadAction.SIGNAL, start)
    own_until = 0 if region.construct is Construct.TASK else rank.heap.now()  # tasks may share a thread's variables
    rank.frame = _with_private_copies(rank, region)
    rank.strand = replace(parent, thread=next(parent.thread_ids), own_until=own_until)
    try:
        synchronize(rank, ThreadAction.OBSERVE, start)
        if parent.team and parent.team.is_numbered:
            follow_earlier_work(rank)
        first = len(rank.stream.events)
        yield from run(rank, region.body)
        if parent.team and parent.team.is_numbered and region.construct is not Construct.ONCE:
            _doubt_operations(rank, first, _NUMBERED)
        synchronize(rank, ThreadAction.SIGNAL, parent.phase)
        synchronize(rank, ThreadAction.SIGNAL, ("work of", parent.team))
        if region.construct is Construct.TASK:
            synchronize(rank, ThreadAction.SIGNAL, ("tasks of", parent.thread))
    finally:
        rank.strand, rank.frame = parent, frame


def _run_team(rank: Rank, region: EnterRegion, run: Runner) -> Steps[None]:
    parent, frame = rank.strand, rank.frame
    _share_all_locals(rank)
    team = Team(rank.heap.now())
    synchronize(rank, ThreadAction.SIGNAL, team)

    def member() -> Steps[None]:
        synchronize(rank, ThreadAction.OBSERVE, team)
        yield from run(rank, region.body)
        yield from await_threads(rank, Await(region.location, Awaited.TEAM))

    contexts = {
        member(): (
            replace(parent, thread=next(parent.thread_ids) if number else parent.thread, team=team, number=number),
            _with_private_copies(rank, region),
        )
        for number in range(TEAM_SIZE)
    }
    waiting: dict[Steps[None], Callable[[], bool] | None] = dict.fromkeys(contexts)

    def ready() -> list[Steps[None]]:
        return [steps for steps, condition in waiting.items() if condition is None or condition()]

    try:
        while waiting:
            has_come = yield from rank.wait_until(lambda: bool(ready()))
            steps = ready()[0] if has_come else next(iter(waiting))
            has_started = waiting.pop(steps) is not None
            rank.strand, rank.frame = contexts[steps]
            try:
                waiting[steps] = steps.send(has_come) if has_started else next(steps)
            except StopIteration:
                continue
            contexts[steps] = rank.strand, rank.frame
    finally:
        rank.strand, rank.frame = parent, frame
