"""Counts the iterations of loops, and leaves those whose end cannot be computed."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rmacheck.analysis.flow import Loop
from rmacheck.interpreter import cycles
from rmacheck.interpreter.mpi.gaps import Omitted, report_drift, report_gap
from rmacheck.interpreter.signals import GaveUp
from rmacheck.interpreter.summary import summarize_loop
from rmacheck.interpreter.symbols import unknowns
from rmacheck.interpreter.values import Pointer, Value
from rmacheck.ir.instructions import Branch
from rmacheck.model.events import Operation, Sync
from rmacheck.model.numbers import Affine

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

ALWAYS_RUN = 2  # iterations
SHORT_STEPS = 750  # a loop is short if the rest of it takes no more steps than this
_MOST_UNCOUNTED = 40  # iterations of a loop whose end cannot be computed,
_UNCOUNTED_STEPS = 2000  # or as many as take this many steps
_HEAVY_STEPS = 1000  # a loop that may end after one iteration of this many steps does
# By the number of iterations finished: leaving, and staying.
_EXIT_WORDINGS = (
    ("the loop is not entered", "the loop is entered"),
    ("the loop runs only once", "the loop runs more than once"),
    ("the loop ends here", "the loop goes on"),
)


@dataclass(slots=True)
class Progress:
    """How far one execution of a loop has come."""

    first_step: int
    first_event: int
    first_symbol: int
    born: int
    iteration: int = 1
    stores: tuple[int, int] = (0, 0)  # how many the heap had noted when the last two iterations began
    # For each of the first visits to its test: the difference that it compared, and each possible counter.
    samples: list[tuple[Value, list[tuple[Pointer | None, Value]]]] = field(default_factory=list)
    starts: list[tuple[int, int]] = field(default_factory=list)  # how many events and stores there were at each
    is_short: bool = False  # its end was computed, and is near
    early_exit: cycles.EarlyExit | None = None
    left: int | None = None  # iterations, once the middle ones have been skipped


def arrive(rank: Rank, loop: Loop, previous: int) -> int | None:
    """Count an arrival at a loop's head. Returns the block to go to instead, if the loop has to be left."""
    frame = rank.frame
    progress = frame.loops.get(loop.head)
    if progress is None or previous not in loop.blocks:
        frame.loops[loop.head] = Progress(rank.steps, len(rank.stream.events), rank.symbols.count, rank.heap.now())
        frame.loops[loop.head].stores = 0, len(rank.heap.overwritten)
        return None
    progress.iteration += 1
    progress.stores = progress.stores[1], len(rank.heap.overwritten)
    if not _has_run_enough(rank, loop, progress):
        return None
    omitted = Omitted(progress.first_symbol)
    exits = rank.finish_now(summarize_loop(rank, loop.head, None, omitted)) - frame.flow.doomed
    report_gap(rank, (loop, progress.iteration), omitted)
    if not exits:
        raise GaveUp(rank.site().location, "no way out of this loop was found")
    return min(exits)


def _has_run_enough(rank: Rank, loop: Loop, progress: Progress) -> bool:
    """Whether to leave a loop that goes on although its end was not computed to be near."""
    if progress.iteration == ALWAYS_RUN and _repeats_heavy_work(rank, loop, progress):
        return True
    if progress.left is not None:
        return False
    if progress.is_short:
        return progress.iteration > SHORT_STEPS
    if progress.iteration <= max(ALWAYS_RUN + 2, (rank.world.size or 0) + 1):
        return False
    is_costly = rank.steps - progress.first_step > _UNCOUNTED_STEPS
    key = loop, "uncounted", progress.iteration
    return progress.iteration > _MOST_UNCOUNTED or rank.world.long_loops.setdefault(key, is_costly)


def _repeats_heavy_work(rank: Rank, loop: Loop, progress: Progress) -> bool:
    """Whether the first iteration was long and has repeated its calls, so that a second would show little more."""
    events = rank.stream.events[progress.first_event :] if rank.steps - progress.first_step > _HEAVY_STEPS else []
    if {event.target_count for event in events if isinstance(event, Operation)} == {0}:
        events = []  # it has moved nothing yet
    sites = [event.site for event in events if isinstance(event, Operation | Sync)]
    return rank.world.long_loops.setdefault((loop, "heavy"), 2 * len(set(sites)) <= len(sites) > 0)


def guess_exit(rank: Rank, index: int, branch: Branch, condition: Value) -> bool | None:
    """Decide an unknown test on which a loop ends: it runs twice. None if the branch is no such test."""
    loop = rank.frame.flow.innermost.get(index)
    if loop is None or (branch.then in loop.blocks) == (branch.otherwise in loop.blocks):
        return None
    progress = rank.frame.loops.get(loop.head)
    is_head = index == loop.head
    if progress is None or (not is_head and loop.test == loop.head):
        return None
    finished = progress.iteration - is_head
    stays = False
    if finished <= ALWAYS_RUN:
        is_heavy = rank.steps - progress.first_step > _HEAVY_STEPS
        likely, is_worth_a_run = finished < (1 if is_heavy else ALWAYS_RUN), finished == 1 and not is_head
        stays = rank.guess(
            (branch, finished), condition, likely, _EXIT_WORDINGS[finished], is_worth_a_run=is_worth_a_run
        )
        rank.world.guesses[branch, finished].ends_loop = True
    if not stays:
        report_drift(rank, rank.stream.events[progress.first_event :])
    side = stays == (branch.then in loop.blocks)
    # That the loop is cut short here says nothing true about a bound that it started with.
    if (
        stays
        or (branch, finished) in rank.world.choices
        or not isinstance(condition, Affine)
        or _is_news(condition, progress)
    ):
        rank.symbols.assume(condition, side)
    return side


def _is_news(condition: Affine, progress: Progress) -> bool:
    tested = (symbol.test[1] if symbol.test else condition for symbol in unknowns(condition))
    return all(symbol.id > progress.first_symbol for term in tested for symbol in unknowns(term))
