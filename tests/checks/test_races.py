"""Races that need locks, flags, threads, notifications or unknown values to tell."""

from dataclasses import replace

import pytest

from rmacheck.model import events as ev
from rmacheck.model.datatypes import PREDEFINED
from rmacheck.model.findings import Severity
from rmacheck.model.handles import ANY_SOURCE, ANY_TAG, Flavor, LockType, Op, TypeUse
from rmacheck.model.numbers import Affine, Symbol
from rmacheck.model.run import Ending
from tests.support.events import World, at

both_ways = pytest.mark.parametrize("is_right", [True, False], ids=["repaired", "faulty"])


def passive(size=2, **options):
    world = World(size)
    world.comm = replace(world.comm, is_world=False)
    win = world.window(**options)
    world.all.lock_all(win)
    return world, win


def rules_at_end(world, win):
    world.all.unlock_all(win)
    world.all.free(win)
    return world.rules()


def unless(is_right, rule="window-race"):
    return [] if is_right else [rule]


@both_ways
def test_a_flag_announces_only_complete_data(is_right):
    world, win = passive()
    world[0].put(win, 1, disp=1)
    (world[0].flush if is_right else world[0].flush_local)(win, 1)
    world[0].accumulate(win, 1, op=Op.REPLACE)
    world[1].fetch_and_op(win, 1, op=Op.NO_OP)
    world[1].flush(win, 1)
    world[1].load(world.memory(win, 1, 4))
    world[1].store(world.memory(win, 1))
    assert rules_at_end(world, win) == unless(is_right)


@both_ways
def test_a_hand_made_mutex_needs_a_flush_before_its_release(is_right):
    world, win = passive(3)
    for _ in range(3):
        world.all.compare_and_swap(win, 0, line=10)
        world.all.flush(win, 0)
        world.all.put(win, 1, disp=1, line=11)
        if is_right:
            world.all.flush(win, 1)
        world.all.accumulate(win, 0, op=Op.REPLACE, line=12)
        world.all.flush(win, 0)
    assert rules_at_end(world, win) == unless(is_right)


@both_ways
def test_a_value_that_steers_nothing_acquires_nothing(is_right):
    world, win = passive()
    world[0].put(win, 1, disp=1)
    world[0].flush(win, 1)
    world[0].accumulate(win, 1)
    world[1].fetch_and_op(win, 1, is_used=is_right)
    world[1].flush(win, 1)
    world[1].load(world.memory(win, 1, 4))
    assert rules_at_end(world, win) == unless(is_right)


def test_a_flag_at_an_unknown_place_may_be_any():
    world, win = passive()
    world[0].put(win, 1, disp=1)
    world[0].flush(win, 1)
    world[0].accumulate(win, 1, disp=None)
    world[1].fetch_and_op(win, 1)
    world[1].flush(win, 1)
    world[1].load(world.memory(win, 1, 4))
    assert rules_at_end(world, win) == []


def test_a_poll_is_no_race_but_relies_on_the_unified_model():
    world, win = passive()
    world[0].put(win, 1)
    world[1].load(world.memory(win, 1), is_poll=True)
    assert rules_at_end(world, win) == []
    assert world.rules("separate-model") == ["separate-model"]


def test_a_read_under_a_lock_sees_the_writers_whole_epoch():
    world = World()
    win = world.window()
    world[0].lock(win, 1), world[0].put(win, 1), world[0].put(win, 1, disp=1), world[0].unlock(win, 1)
    world[1].lock(win, 1), world[1].load(world.memory(win, 1)), world[1].unlock(win, 1)
    world[1].load(world.memory(win, 1, 4))
    assert world.rules() == []


@both_ways
def test_a_lock_is_handed_over_only_once_it_is_certainly_held(is_right):
    world = World(3)
    win, data = world.window(), world.window()
    world.all.lock_all(data)
    world[0].lock(win, 0 if is_right else 2)
    world[0].send(1), world[1].receive(0)
    world[0].put(data, 2), world[0].flush(data, 2)
    world[0].unlock(win, 0 if is_right else 2)
    world[1].lock(win, 0 if is_right else 2, LockType.SHARED), world[1].unlock(win, 0 if is_right else 2)
    world[1].get(data, 2)
    assert rules_at_end(world, data) == unless(is_right)


@pytest.mark.parametrize(
    ("second", "info", "is_right"),
    [
        ({}, {}, True),
        ({"op": None}, {}, True),
        ({"op": Op.NO_OP}, {}, True),
        ({"op": Op.NO_OP}, {"accumulate_ops": "same_op"}, False),
        ({"op": Op.MAX}, {}, False),
        ({"datatype": TypeUse(PREDEFINED["FLOAT"])}, {}, False),
        ({"disp": 2}, {}, False),
        ({"disp": 4, "op": Op.MAX}, {}, True),
    ],
)
def test_atomics_of_two_origins(second, info, is_right):
    world, win = passive(info=info, disp_unit=1)
    world[0].accumulate(win, 1)
    world[1].get_accumulate(win, 1, **second)
    assert rules_at_end(world, win) == unless(is_right)


@pytest.mark.parametrize(("ordering", "is_right"), [("rar,raw,war,waw", True), ("waw", True), ("raw", False)])
def test_atomics_of_one_origin_keep_the_order_that_the_info_names(ordering, is_right):
    world, win = passive(info={"accumulate_ordering": ordering})
    world[0].accumulate(win, 1, op=Op.REPLACE)
    world[0].accumulate(win, 1, op=Op.SUM)
    assert rules_at_end(world, win) == unless(is_right)


@pytest.mark.parametrize(
    ("other", "is_right"), [(lambda i, j: i, False), (lambda i, j: i + 1, True), (lambda i, j: j, True)]
)
def test_symbolic_offsets_meet_only_their_like(other, is_right):
    i, j = (Affine(((Symbol(number), 1),)) for number in (1, 2))
    world, win = passive()
    world[0].put(win, 1, disp=i)
    world[1].put(win, 1, disp=other(i, j))
    assert rules_at_end(world, win) == unless(is_right)


def test_only_the_bytes_that_are_moved_can_race():
    world, win = passive()
    world[0].put(win, 1, count=2, target_count=8)
    world[1].put(win, 1, disp=2)
    assert rules_at_end(world, win) == []


@pytest.mark.parametrize(("access", "expected"), [("store", [Severity.WARNING]), ("load", [])])
def test_an_uncertain_access_gives_no_error(access, expected):
    world, win = passive()
    world[0].put(win, 1)
    getattr(world[1], access)(world.memory(win, 1), is_certain=False)
    assert [finding.severity for finding in world.findings("window-race")] == expected


def test_operations_that_share_a_buffer_give_one_finding_each_after_the_first():
    world, win = passive()
    buffer = world.variable()
    for disp in range(4):
        world[0].get(win, 1, buffer, disp, line=10 + disp)
    assert [(each.location.line, each.counterpart.line) for each in world.findings()] == [(11, 10), (12, 10), (13, 10)]


def test_a_race_names_both_places_and_the_bytes():
    world = World()
    win = world.window()
    world.all.fence(win, line=30)
    world[0].put(win, 1, disp=2, count=2, line=38, texts={"win": "win"})
    world[1].load(world.memory(win, 1, 12), line=42, texts={"access": "cells[3]"})
    world[1].load(world.memory(win, 1, 8), line=43)
    world.all.fence(win, line=44)
    (finding,) = world.findings()
    assert finding.message == (
        "rank 1's load of `cells[3]` reads bytes 12-15 of `win` on rank 1 while rank 0's MPI_Put may be writing them"
    )
    assert finding.help == "one must be complete before the other begins, and nothing orders them"
    assert [note.location.line for note in finding.related] == [38, 43]
    assert (finding.counterpart.line, finding.ranks, finding.spans_ranks, finding.fompi_code) == (38, (0, 1), True, 5)


@both_ways
def test_a_flush_covers_only_operations_ordered_before_it(is_right):
    world, win = passive()
    buffer, main, worker = world.variable(), world[0], world[0].thread(1)
    main.signal("fork"), worker.observe("fork")
    worker.get(win, 1, buffer)
    worker.signal("join")
    if is_right:
        main.observe("join")
    main.flush(win, 1)
    main.observe("join")
    main.load(buffer)
    assert rules_at_end(world, win) == unless(is_right, "origin-race")


@both_ways
@pytest.mark.parametrize("user", [0, 1])
@pytest.mark.parametrize("side", ["origin", "window"])
def test_each_thread_may_rely_on_its_own_flush(side, user, is_right):
    world, win = passive()
    buffer, threads = world.variable(), [world[0], world[0].thread(1)]
    threads[0].put(win, 1, buffer)
    threads[0].signal("fork"), threads[1].observe("fork")
    threads[1 - user].flush(win, 1)
    if is_right:
        threads[user].flush_all(win)
    threads[user].store(buffer) if side == "origin" else threads[user].put(win, 1)
    threads[1].signal("join"), threads[0].observe("join")
    assert rules_at_end(world, win) == unless(is_right, f"{side}-race")


def test_a_wait_counts_although_another_thread_has_flushed():
    world, win = passive()
    buffer, main, worker = world.variable(), world[0], world[0].thread(1)
    main.get(win, 1, buffer, request=1)
    main.signal("fork"), worker.observe("fork")
    worker.flush(win, 1)
    main.done(1), main.load(buffer)
    worker.signal("join"), main.observe("join")
    assert rules_at_end(world, win) == []


@both_ways
def test_a_mutex_keeps_threads_apart(is_right):
    world, buffer = World(), World().variable()
    win = world.window(None)
    for number in (0, 1):
        thread, key = world[0].thread(number), 0 if is_right else number
        thread.emit(ev.ThreadSync, action=ev.ThreadAction.LOCK, key=key)
        thread.lock(win, 1), thread.get(win, 1, buffer), thread.unlock(win, 1)
        thread.emit(ev.ThreadSync, action=ev.ThreadAction.UNLOCK, key=key)
    assert world.rules() == ([] if is_right else ["sync-conflict", "origin-race"])


@both_ways
def test_a_flag_under_a_mutex_orders_only_what_precedes_the_unlock(is_right):
    world, win = passive()
    buffer, flag, main, worker = world.variable(), world.memory(win, 0), world[0], world[0].thread(1)

    def under_mutex(thread, access):
        thread.emit(ev.ThreadSync, action=ev.ThreadAction.LOCK, key="mutex")
        access(flag)
        thread.emit(ev.ThreadSync, action=ev.ThreadAction.UNLOCK, key="mutex")

    main.signal("fork"), worker.observe("fork")
    if is_right:
        main.store(buffer)
    under_mutex(main, main.store)
    if not is_right:
        main.store(buffer)
    under_mutex(worker, worker.load)
    worker.put(win, 1, buffer), worker.flush(win, 1)
    worker.signal("join"), main.observe("join")
    assert rules_at_end(world, win) == unless(is_right, "origin-race")


@both_ways
def test_the_buffer_of_a_nonblocking_message_is_in_flight_until_its_wait(is_right):
    world, win = passive()
    buffer = world.variable()
    world[1].send(0)
    world[0].receive(1, memory=buffer, request=1)
    if is_right:
        world[0].done(1)
    world[0].put(win, 1, buffer)
    if not is_right:
        world[0].done(1)
    assert rules_at_end(world, win) == unless(is_right, "origin-race")


@pytest.mark.parametrize(
    ("source", "tag", "count", "is_right"),
    [(0, 7, 2, True), (ANY_SOURCE, ANY_TAG, 2, True), (None, None, None, True), (0, 7, 1, False)],
)
def test_a_notification_completes_its_own_operation(source, tag, count, is_right):
    world = World()
    win = world.window()
    world.all.fence(win)
    for disp in (0, 1):
        world[0].put(win, 1, disp=disp, notifies=True, tag=7)
    world[0].flush(win, 1)
    world[1].emit(ev.NotifyStart, window=win, source=source, tag=tag, count=count, request=1)
    world[1].done(1)
    world[1].load(world.memory(win, 1, 4))
    world.all.free(win)
    assert world.rules() == unless(is_right)


def test_a_notifying_operation_that_is_neither_flushed_nor_consumed_is_left_open():
    world = World()
    win = world.window()
    world.all.fence(win)
    world[0].put(win, 1, notifies=True, tag=7)
    world.all.free(win)
    assert world.rules() == ["epoch-not-closed"]


def test_what_a_cut_stream_left_pending_may_have_been_completed():
    world = World(ending=Ending.CUT)
    win = world.window()
    world[0].lock(win, 1), world[0].put(win, 1)
    world[1].barrier(), world[1].load(world.memory(win, 1))
    assert world.rules() == []


@pytest.mark.parametrize(("before", "after"), [(True, True), (True, False), (False, True)])
def test_a_store_to_a_shared_window_needs_a_sync_on_both_sides(before, after):
    world, win = passive(flavor=Flavor.SHARED)
    world[0].store(world.memory(win, 0), size=8)
    if before:
        world[0].sync(win)
    world.all.barrier()
    if after:
        world[1].sync(win)
    world[1].load(world.memory(win, 0))
    world[1].load(at(world.memory(win, 0), 4))
    assert rules_at_end(world, win) == unless(before and after, "missing-win-sync")


def test_a_load_before_a_store_needs_no_sync():
    world, win = passive(flavor=Flavor.SHARED)
    world[1].load(world.memory(win, 0))
    world.all.barrier()
    world[0].store(world.memory(win, 0))
    assert rules_at_end(world, win) == []


@both_ways
def test_a_poll_of_a_shared_window_needs_a_sync_in_its_loop(is_right):
    world, win = passive(flavor=Flavor.SHARED)
    world[0].store(world.memory(win, 0))
    for _ in range(2):
        world[1].load(world.memory(win, 0), is_poll=True, line=9)
        if is_right:
            world[1].sync(win)
    assert rules_at_end(world, win) == unless(is_right, "missing-win-sync")


@both_ways
def test_a_store_beside_a_remote_write_relies_on_the_unified_model(is_right):
    world = World()
    win = world.window()
    world.all.fence(win)
    world[0].put(win, 1)
    world[1].store(world.memory(win, 1, 8))
    world.all.fence(win)
    world[1].load(world.memory(win, 1))
    world[0].emit(ev.WindowQuery, window=win, asks_for_model=is_right)
    assert world.rules("separate-model", "window-race") == unless(is_right, "separate-model")
