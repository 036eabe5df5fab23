"""Happens-before: which construct orders what, and that unknown partners order generously."""

import random

import networkx
import pytest

from rmacheck.graph.order import Link, Order
from rmacheck.graph.timeline import Timeline
from rmacheck.model import events as ev
from rmacheck.model.handles import ANY_SOURCE, ANY_TAG, PROC_NULL, Assertion, Flavor
from rmacheck.model.run import Ending, Run
from tests.support.events import World


def orders(action, size=3, **options):
    """The pairs of ranks of which the first's past precedes the second's future."""
    world = World(size, **options)
    win = world.window()
    before = world.all.load(world.variable())
    action(world, win)
    after = world.all.load(world.variable())
    graph = world.graph()
    return {f"{a.rank}{b.rank}" for a in before for b in after if a.rank != b.rank and graph.happens_before(a, b)}


EVERY = {"01", "02", "10", "12", "20", "21"}


@pytest.mark.parametrize(
    ("pattern", "fields", "expected"),
    [
        (ev.Pattern.ALL_TO_ALL, {}, EVERY),
        (ev.Pattern.ALL_TO_ALL, {"sources": frozenset({2})}, {"20", "21"}),
        (ev.Pattern.FROM_ROOT, {"root": 1}, {"10", "12"}),
        (ev.Pattern.FROM_ROOT, {"root": None}, EVERY),
        (ev.Pattern.TO_ROOT, {"root": 1}, {"01", "21"}),
        (ev.Pattern.PREFIX, {}, {"01", "02", "12"}),
        (ev.Pattern.NEIGHBOURS, {"sources": frozenset({0})}, {"01", "02"}),
        (ev.Pattern.ALL_TO_ALL, {"request": 1}, set()),
    ],
)
def test_collectives(pattern, fields, expected):
    assert orders(lambda world, _: world.all.collective(pattern, **fields)) == expected


@pytest.mark.parametrize(
    ("action", "expected"),
    [
        (lambda w, _: (w[0].send(1), w[1].receive(0)), {"01"}),
        (lambda w, _: (w[0].send(1), w[1].receive(0), w[1].send(2), w[2].receive(1)), {"01", "02", "12"}),
        (lambda w, _: (w[0].send(1, synchronous=True), w[1].receive(0)), {"01", "10"}),
        (lambda w, _: (w[0].send(1), w[1].receive(0, request=1)), set()),
        (lambda w, _: (w[0].send(1), w[1].receive(0, request=1), w[1].done(1)), {"01"}),
        (lambda w, _: (w[0].send(1), w[1].receive(0, is_probe=True)), {"01"}),
        (lambda w, _: (w[0].send(1, 5), w[1].receive(0, ANY_TAG)), {"01"}),
        (lambda w, _: (w[0].send(PROC_NULL), w[1].receive(PROC_NULL)), set()),
        (lambda w, _: (w[0].send(2), w[1].send(2), w[2].receive(ANY_SOURCE), w[2].receive(ANY_SOURCE)), {"02", "12"}),
        (lambda w, _: (w[0].send(None), w[1].receive(0)), {"01"}),
        (lambda w, _: (w[0].emit(ev.UnseenCommunication), w[1].emit(ev.UnseenCommunication)), {"01", "10"}),
        (lambda w, _: w[0].emit(ev.UnseenCommunication), set()),
        (lambda w, _: (w.all.barrier(request=1), w[2].done(1)), {"02", "12"}),
        (lambda w, win: w.all.fence(win), EVERY),
        (lambda w, win: w.all.fence(win, Assertion.NOPRECEDE), set()),
        (lambda w, _: w.all.fence(w.window(Flavor.SHARED), Assertion.NOPRECEDE), EVERY),
        (lambda w, win: w.all.free(win), EVERY),
        (lambda w, win: (w[0].start(win, (1,)), w[0].complete(win), w[1].post(win, (0,)), w[1].wait(win)), {"01"}),
        (
            lambda w, win: (w[0].start(win, (1,)), w[0].complete(win), w[1].post(win, (0,)), w[1].test(win, False)),
            set(),
        ),
        (lambda w, win: [(w[rank].lock(win, 0), w[rank].unlock(win, 0)) for rank in (0, 1)], set()),
    ],
)
def test_calls(action, expected):
    assert orders(action) == expected


def test_messages_match_by_tag():
    world = World()
    world[0].send(1, tag=1)
    between = world[0].load(world.variable())
    world[0].send(1, tag=2)
    first = world[1].receive(0, tag=1)
    second = world[1].receive(0, tag=2)
    graph = world.graph()
    assert not graph.happens_before(between, first)
    assert graph.happens_before(between, second)


def test_a_receive_in_unseen_code_may_shift_the_match():
    world = World()
    world[0].send(1)
    between = world[0].load(world.variable())
    world[0].send(1)
    world[1].emit(ev.UnseenCommunication)
    receive = world[1].receive(0)
    assert world.graph().happens_before(between, receive)


def test_a_cut_stream_precedes_the_barrier_that_it_never_reached():
    world = World(ending=Ending.CUT)
    last = world[0].load(world.variable())
    before, barrier = world[1].load(world.variable()), world[1].barrier()
    graph = world.graph()
    assert graph.happens_before(last, barrier)
    assert not graph.happens_before(last, before)


def test_threads_are_ordered_by_signals_alone():
    world = World(1)
    main, worker = world[0], world[0].thread(1)
    early, _, late = main.load(world.variable()), main.signal("fork"), main.load(world.variable())
    worker.observe("fork")
    work = worker.load(world.variable())
    graph = world.graph()
    assert graph.happens_before(early, work)
    assert not graph.happens_before(late, work)


@pytest.mark.parametrize("seed", range(20))
def test_clocks_agree_with_reachability_even_in_cycles(seed):
    generator, world = random.Random(seed), World(4)
    events = [world[generator.randrange(4)].load(world.variable()) for _ in range(40)]
    links = [Link(generator.sample(events, 2), generator.sample(events, 2)) for _ in range(generator.randrange(10))]
    reference = networkx.DiGraph()
    for stream in world.streams:
        networkx.add_path(reference, [(event, moment) for event in stream.events for moment in ("entry", "return")])
    reference.add_edges_from(((a, "entry"), (b, "return")) for link in links for a in link.sources for b in link.sinks)
    order = Order(Timeline(Run(world.streams)), links)
    for first in events:
        reached = networkx.descendants(reference, (first, "entry"))
        for second in events:
            assert first.rank == second.rank or order.precedes(first, second) == ((second, "return") in reached)
