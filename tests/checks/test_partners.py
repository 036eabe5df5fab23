"""Mismatches and deadlocks in runs that hung, were cut short or have parts that were not seen."""

import pytest

from rmacheck.model import events as ev
from rmacheck.model.findings import Severity
from rmacheck.model.handles import LockType
from rmacheck.model.run import Ending
from tests.support.events import World

hung = pytest.mark.parametrize("ending", [Ending.BLOCKED, Ending.CUT])


@hung
def test_a_free_against_a_barrier(ending):
    world = World(ending=ending)
    world[0].free(world.window())
    world[1].barrier()
    assert world.rules() == ["deadlock"]


@hung
def test_a_free_against_a_fence(ending):
    world = World(ending=ending)
    win = world.window()
    world[0].free(win), world[1].fence(win)
    assert world.rules() == ["collective-mismatch"]


@hung
def test_a_ring_whose_posts_name_the_wrong_side(ending):
    world = World(3, ending)
    win = world.window()
    for rank in range(3):
        world[rank].post(win, ((rank + 1) % 3,), line=5)
        world[rank].start(win, ((rank + 1) % 3,), line=6)
    assert world.rules() == ["pscw-mismatch"]


@hung
def test_starts_that_come_before_the_posts(ending):
    world = World(ending=ending)
    win = world.window()
    world[0].start(win, (1,)), world[1].start(win, (0,))
    assert world.rules() == ["deadlock"]


@hung
def test_a_rank_that_is_merely_late(ending):
    world = World(ending=ending)
    win = world.window()
    world[0].post(win, (1,)), world[0].wait(win), world[0].fence(win), world[0].free(win)
    assert world.rules() == []


@pytest.mark.parametrize("stuck_in_flush", [False, True])
def test_a_job_that_hung_on_nested_locks(stuck_in_flush):
    world = World(ending=Ending.BLOCKED)
    win = world.window()
    for rank in (0, 1):
        world[rank].lock(win, rank, line=3), world[rank].lock(win, 1 - rank, line=4)
        if stuck_in_flush:
            world[rank].flush(win, 1 - rank, line=5)
    assert [(finding.rule, finding.severity) for finding in world.findings()] == [("deadlock", Severity.ERROR)]


@pytest.mark.parametrize(
    ("lock_type", "guard", "expected"),
    [
        (LockType.EXCLUSIVE, "", ["deadlock"]),
        (LockType.SHARED, "", []),
        (LockType.EXCLUSIVE, "lock", []),
        (LockType.EXCLUSIVE, "barrier", []),
    ],
)
def test_locks_in_opposite_orders(lock_type, guard, expected):
    world = World(3)
    win = world.window()
    for rank in (0, 1):
        targets = [2] * (guard == "lock") + [rank, 1 - rank]
        for target in targets:
            world[rank].lock(win, target, lock_type)
        for target in targets:
            world[rank].unlock(win, target)
        if guard == "barrier":
            world.all.barrier()
    assert world.rules() == expected


def test_the_fence_without_partners_is_the_one_blamed():
    world = World()
    win = world.window()
    world.all.fence(win)
    extra = world[1].fence(win)
    world[0].put(win, 1)
    world.all.fence(win)
    world[1].load(world.memory(win, 1))
    world.all.free(win)
    assert [(finding.rule, finding.location) for finding in world.findings()] == [
        ("collective-mismatch", extra.site.location)
    ]


@pytest.mark.parametrize("is_in_step", [True, False])
def test_fences_are_counted_past_a_gap_only_if_all_ranks_have_it(is_in_step):
    world = World()
    win = world.window()
    (world.all if is_in_step else world[1]).emit(
        ev.Gap, key=1, calls=frozenset({"Win_fence"}), windows=frozenset({win})
    )
    world[0].fence(win)
    world.all.free(win)
    assert world.rules() == (["collective-mismatch"] if is_in_step else [])


def test_code_without_source_may_have_made_the_missing_calls():
    world = World()
    win = world.window()
    world[0].fence(win), world[0].start(win, (1,)), world[0].complete(win), world[0].free(win)
    world[1].escape(win)
    world.all.finalize()
    assert world.rules() == []


def test_a_group_that_is_not_known_may_be_the_partner():
    world = World()
    win = world.window()
    world[0].start(win, (1,)), world[0].put(win, 1), world[0].complete(win)
    world[1].post(win, None), world[1].wait(win), world[1].load(world.memory(win, 1))
    assert world.rules() == []


def test_two_windows_fenced_in_different_orders():
    world = World()
    windows = [world.window(), world.window()]
    for rank in (0, 1):
        world[rank].fence(windows[rank]), world[rank].fence(windows[1 - rank])
    assert world.rules() == ["collective-mismatch"]


def test_a_window_that_one_rank_never_creates_is_no_leak_as_well():
    world = World()
    world.window(ranks=[0])
    world.all.finalize()
    assert world.rules() == ["collective-mismatch"]
