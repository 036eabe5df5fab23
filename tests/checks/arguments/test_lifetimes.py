"""The rule on the lifetime of memory, over hand-built events."""

from dataclasses import replace

import pytest

from rmacheck.model.events import Release
from rmacheck.model.handles import Flavor
from rmacheck.model.location import Location, Site
from rmacheck.model.memory import Address, Block, Death, Expiry, Memory, PointerFlaw, Storage
from rmacheck.model.run import Ending
from tests.checks.arguments.calls import array, one_call, verdicts, with_window
from tests.support.events import World, at

EXPIRED, LOWERED = ["buffer-expired"], ["buffer-expired (warning)"]


def release(rank, memory, cause=Death.FREED):
    return rank.emit(Release, block=memory.block, cause=cause)


@pytest.mark.parametrize(("flushed", "expected"), [(1, []), (0, EXPIRED)])
def test_a_buffer_must_outlive_completion_at_the_origin(flushed, expected):
    world, win = with_window()
    data = array(16)
    world[0].lock_all(win)
    world[0].put(win, 1, data)
    world[0].put(win, 1, at(data, 4), disp=1)
    world[0].flush_local(win, flushed)
    release(world[0], data)
    world[0].unlock_all(win)
    world.all.free(win)
    assert verdicts(world) == expected


@pytest.mark.parametrize(("address", "expected"), [(992, []), (1000, EXPIRED), (1012, EXPIRED), (1016, [])])
def test_within_a_process_a_release_concerns_only_its_own_bytes(address, expected):
    world, win = with_window()
    world.all.fence(win)
    world[0].get(win, 1, Memory(Address(500, address)))
    release(world[0], array(16, start=Address(500, 1000)))
    world.all.fence(win)
    world.all.free(win)
    assert verdicts(world) == expected


def test_a_function_may_not_return_with_an_operation_pending_on_its_local():
    world = World(1, Ending.RETURNED)
    local = array(4)
    world[0].put(world.window(None), None, local)
    release(world[0], local, Death.OUT_OF_SCOPE)
    assert verdicts(world) == EXPIRED


def test_the_finding_names_the_release_and_the_completion():
    world, win = with_window()
    data = array(16)
    world.all.fence(win)
    world[0].get(win, 1, data, line=10)
    world[0].emit(Release, line=11, block=data.block, cause=Death.REALLOCATED)
    world.all.fence(win, line=12)
    world.all.free(win)
    (finding,) = world.findings()
    assert finding.message == "`data` is reallocated while MPI_Get may still be writing to it"
    assert [place.location.line for place in (finding, *finding.related)] == [10, 11, 12]
    assert finding.help.endswith("after the MPI_Win_fence on line 12")


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("fence free release", []),
        ("fence release free", LOWERED),
        ("release fence free", EXPIRED),
        ("escape release", []),
        ("release finalize", ["window-leak (warning)"]),
    ],
)
def test_window_memory_must_outlive_the_window(steps, expected):
    data = array(64)
    world, win = with_window(memory=data)
    for step in steps.split():
        if step == "release":
            release(world[1], data)
        else:
            getattr(world.all, step)(*([] if step == "finalize" else [win]))
    assert verdicts(world) == expected


@pytest.mark.parametrize(("detached", "expected"), [("first", []), ("second", LOWERED)])
def test_attached_memory_must_outlive_its_detach(detached, expected):
    world = World(1)
    win = world.window(Flavor.DYNAMIC)
    regions = {"first": array(16), "second": array(16)}
    for memory in regions.values():
        world[0].attach(win, memory, 16)
    world[0].detach(win, regions[detached])
    release(world[0], regions["first"])
    world.all.free(win)
    assert verdicts(world) == expected


@pytest.mark.parametrize(("cause", "expected"), [(Death.FREED, EXPIRED), (Death.WINDOW_FREED, [])])
def test_only_the_library_frees_its_memory(cause, expected):
    world = World(1)
    win = world.window(Flavor.ALLOCATE)
    world[0].emit(Release, block=Block(world.memory(win, 0).address, 64, Storage.WINDOW), cause=cause)
    world.all.free(win)
    assert verdicts(world) == expected


@pytest.mark.parametrize(
    ("flavor", "expected"), [(Flavor.ALLOCATE, EXPIRED), (Flavor.SHARED, EXPIRED), (Flavor.CREATE, [])]
)
def test_library_memory_goes_with_its_window(flavor, expected):
    world = World(2)
    win = world.window(flavor)
    memory = world.streams[1].events[0].memory = array(64)
    world[1].load(memory, block=memory.block)
    world.all.free(win)
    world[1].load(memory, block=memory.block)
    world[1].load(memory, 8, block=memory.block)
    assert world.rules("buffer-expired") == expected


def test_memory_that_is_dead_or_strided_when_it_is_passed():
    dead = replace(array(64), expired=Expiry(Death.FREED, Site(Location("test.c", 99))))
    strided = replace(array(64), flaw=PointerFlaw.STRIDED)
    assert verdicts(one_call("put", memory=dead)) == EXPIRED
    assert verdicts(one_call("put", memory=dead, count=0)) == []
    assert verdicts(one_call("put", memory=strided)) == LOWERED
    assert verdicts(one_call("put", window={"memory": strided})) == EXPIRED
