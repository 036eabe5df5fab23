"""Which calls of a hand-made run are undecided, and why."""

from rmacheck.catalogue.pages import pages
from rmacheck.checks.engine import judge
from rmacheck.model import events as ev
from rmacheck.model.findings import Check
from rmacheck.model.handles import Flavor
from rmacheck.model.memory import Memory
from rmacheck.model.numbers import Affine, Symbol
from rmacheck.model.run import Run
from tests.support.events import World, at


def symbol(number, **limits):
    return Affine(((Symbol(number, **limits), 1),))


def reasons(world, check, is_fragment=False):
    """By line."""
    undecided = judge(Run(world.streams, is_fragment=is_fragment), pages()).coverage.undecided()
    return {item.location.line: item.reason for item in undecided if item.check == check}


def locked(flavor=Flavor.ALLOCATE, size=2):
    world = World(size)
    win = world.window(flavor)
    world.all.lock_all(win)
    return world, win


def test_each_of_a_crowd_at_unknown_displacements_is_undecided():
    world, win = locked()
    for line in range(100, 160):
        world[0].put(win, 1, disp=symbol(line), line=line)
    assert set(reasons(world, "races")) == set(range(100, 160))


def test_known_distances_from_one_unknown_displacement_are_decided():
    world, win = locked()
    base = symbol(1)
    for step in range(5):
        world[0].put(win, 1, disp=base + step)
    assert not reasons(world, "races")
    world[0].put(win, 1, disp=symbol(2))
    assert len(reasons(world, "races")) == 6


def test_a_target_that_may_have_too_small_a_part():
    world, win = locked()
    world.streams[1].events[0].size = 4
    world[0].put(win, symbol(1, low=0, high=1), disp=2, line=100)
    assert "the target is not known" in reasons(world, "bounds")[100]


def test_an_unknown_address_may_be_in_any_attached_memory():
    world, win = locked(Flavor.DYNAMIC)
    cells, other, private = world.variable(), world.variable(), world.variable()
    world[1].attach(win, cells, 8)
    world[1].attach(win, other, 8)
    world[0].put(win, 1, disp=None, line=100)
    world[1].store(private)
    assert not reasons(world, "races")
    world[1].store(at(other, 4))
    assert "the displacement" in reasons(world, "races")[100]


def test_a_known_address_is_not_blamed_for_an_unknown_count():
    world, win = locked(Flavor.DYNAMIC)
    world[1].attach(win, cells := world.variable(), 64)
    world[0].put(win, 1, disp=cells.address, count=symbol(1, low=0), line=100)
    world[1].store(at(cells, 32))
    assert "the target count" in reasons(world, "races")[100]


def test_a_fetch_with_an_unknown_op_may_write():
    world, win = locked()
    world[0].fetch_and_op(win, 1, op=None, line=100)
    world[1].load(world.memory(win, 1))
    assert "the operation" in reasons(world, "races")[100]


def test_a_result_at_an_unknown_address():
    world, win = locked()
    world[0].fetch_and_op(win, 1, result=Memory(None), line=100)
    assert "the result buffer" in reasons(world, "races")[100]


def test_a_limit_counts_at_a_call_whose_window_a_function_made():
    world, win = locked(size=1)
    world[0].put(win, 0, line=100)
    world[0].emit(ev.Blind, check=Check.TYPES, reason="a limit; trace", line=100)
    assert reasons(world, "types", is_fragment=True) == {100: "a limit; trace"}
