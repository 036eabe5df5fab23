"""How much of a long loop the rules get to see."""

import numpy as np
import pytest

from benchmarks.reports import Loop, Pattern
from benchmarks.traces import RankWriter, TraceWriter
from rmacheck.api.constants import MPI
from rmacheck.trace.reduction.excerpts import Reduction
from tests.support.reductions import outcome

SMALL_TASKS = Reduction(task_records=8192)


@pytest.mark.parametrize("operations", [1, 100])
@pytest.mark.parametrize("sync", ["lock", "fence"])
def test_few_events_stand_for_a_legal_loop(sync, operations, tmp_path):
    Loop(sync, operations, 100_000, ranks=3).write(tmp_path)
    reduced = outcome(tmp_path, SMALL_TASKS)
    assert (reduced.faults, reduced.events < 200) == ([], True)


def write_lock_loop(folder, displacements, lock_type):
    """Each rank puts to rank 0 at each of its displacements, in an epoch of its own, and never meets the others."""
    trace = TraceWriter(folder, len(displacements))
    for rank, own in enumerate(displacements):
        with RankWriter(trace, rank) as writer:
            writer.call("Win_allocate", 1, size=1 << 30, disp_unit=4, comm=MPI["COMM_WORLD"], baseptr=1 << 40, win=1)
            sides = {"origin_count": 1, "origin_type": MPI["INT"], "target_count": 1, "target_type": MPI["INT"]}
            lock = writer.calls("Win_lock", 2, lock_type=MPI[lock_type], win=np.ones_like(own))
            put = writer.calls("Put", 3, origin=1 << 32, target_disp=own, win=1, **sides)
            writer.write(np.concatenate((lock, put, writer.calls("Win_unlock", 4, win=np.ones_like(own))), axis=1))
            writer.call("Win_free", 5, win=1)
            writer.call("Finalize", 6)
    trace.finish()


@pytest.mark.parametrize(("lock_type", "ranks"), [("LOCK_SHARED", [(0, 2)]), ("LOCK_EXCLUSIVE", [])])
def test_the_first_put_of_one_rank_meets_the_last_of_another(lock_type, ranks, tmp_path):
    displacements = np.arange(30_000).reshape(3, -1)
    displacements[2, -1] = displacements[0, 0]
    write_lock_loop(tmp_path, displacements, lock_type)
    reduced = outcome(tmp_path, SMALL_TASKS)
    assert ([fault[-1] for fault in reduced.faults], reduced.events < 200) == (ranks, True)


def test_few_events_stand_for_a_race_in_every_pass(tmp_path):
    write_lock_loop(tmp_path, np.arange(30_000).reshape(3, -1) % 5, "LOCK_SHARED")
    reduced = outcome(tmp_path, SMALL_TASKS)
    assert ([fault[-1] for fault in reduced.faults], reduced.events < 500) == ([(0, 1, 2)], True)


@pytest.mark.parametrize("kind", ["requests", "threads", "malloc and free", "messages", "post and start", "dynamic"])
def test_few_events_stand_for_a_loop_of_any_pattern(kind, tmp_path):
    Pattern(kind, 40_000).write(tmp_path)
    reduced = outcome(tmp_path, SMALL_TASKS)
    assert (reduced.faults, reduced.events < 400) == ([], True)
