"""The race engine against a reference that compares all pairs of accesses, byte by byte."""

import random
from dataclasses import dataclass, field
from itertools import combinations

import pytest

from rmacheck.graph import races
from rmacheck.model.datatypes import vector
from rmacheck.model.handles import Assertion, LockType, Op, TypeUse
from tests.support.events import INT, World, at

COLUMN = TypeUse(vector(3, 1, 2, INT.layout))


@dataclass
class Flight:
    """One access of the reference. `past` holds the events that precede it."""

    event: object
    side: str
    is_write: bool
    cells: set
    past: set
    locks: set = field(default_factory=set)
    end: object = None


class Program:
    """A random program with legal epochs, whose order and completion are tracked as it is written."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.ranks = range(self.random.randint(2, 4))
        self.world = World(len(self.ranks))
        self.win = self.world.window(size=96)
        self.buffers = [self.world.variable() for _ in self.ranks]
        self.past = [set() for _ in self.ranks]
        self.flights = []
        for _ in range(self.random.randint(1, 12)):
            self.random.choice([self.fences, self.lock_all, self.single_locks, self.pscw])()
            self.all_to_all(self.world.all.barrier())

    def did(self, event):
        self.past[event.rank] = self.past[event.rank] | {event}
        return event

    def all_to_all(self, events):
        self.past = [set(events).union(*self.past)] * len(self.ranks)

    def complete(self, call, target=None, local=False, at_target=None):
        for flight in self.flights:
            if flight.end is None and flight.event.rank == call.rank and target in (None, flight.event.target):
                is_remote_write = flight.side == "TARGET" and flight.is_write
                if not (local and is_remote_write):
                    flight.end = at_target if at_target and is_remote_write else call

    def operate(self, rank, target, locks=(), gate=()):
        kind, op = self.random.choice([("put", None), ("get", None), ("accumulate", Op.SUM), ("accumulate", Op.MAX)])
        datatype, cells = self.random.choice([(INT, {0}), (COLUMN, {0, 2, 4})])
        disp, slot = self.random.randrange(16), self.random.randrange(40)
        call = getattr(self.world[rank], kind)
        event = call(self.win, target, at(self.buffers[rank], 4 * slot), disp, 1, datatype, op=op, line=self.line())
        remote, own = {("window", target, disp + cell) for cell in cells}, {(rank, slot + cell) for cell in cells}
        self.flights.append(Flight(event, "TARGET", kind != "get", remote, self.past[rank] | set(gate), set(locks)))
        self.flights.append(Flight(event, "ORIGIN", kind == "get", own, self.past[rank]))
        self.did(event)

    def access(self, rank, locks=()):
        cell, is_write = self.random.randrange(20), self.random.random() < 0.5
        memory, name = self.random.choice(
            [(self.world.memory(self.win, rank), ("window", rank, cell)), (self.buffers[rank], (rank, cell))]
        )
        call = self.world[rank].store if is_write else self.world[rank].load
        event = call(at(memory, 4 * cell), line=self.line(), steers=False)
        own_locks = {lock for lock in locks if lock[0] == rank}
        self.flights.append(Flight(event, "PLAIN", is_write, {name}, self.past[rank], own_locks, event))
        self.did(event)

    def line(self):
        return 1000 + self.random.randrange(12)

    def steps(self):
        return (
            (self.random.choice(self.ranks), self.random.choice(self.ranks)) for _ in range(self.random.randrange(14))
        )

    def message(self, sender, receiver):
        self.did(self.world[sender].send(receiver))
        self.past[receiver] = self.past[receiver] | self.past[sender]
        self.did(self.world[receiver].receive(sender))

    def fences(self):
        for rank, _ in self.steps():
            self.access(rank)
        gates = [self.past[fence.rank] for fence in map(self.did, self.world.all.fence(self.win, Assertion.NOPRECEDE))]
        for rank, target in self.steps():
            self.operate(rank, target, gate=gates[target])
            self.access(target)
        fences = self.world.all.fence(self.win, Assertion.NOSUCCEED)
        for fence in fences:
            self.complete(fence)
        self.all_to_all(fences)

    def lock_all(self):
        self.world.all.lock_all(self.win)
        for rank, other in self.steps():
            self.operate(rank, other)
            action = self.random.randrange(5)
            if action < 2:
                flush = self.world[rank].flush if action else self.world[rank].flush_local
                self.complete(self.did(flush(self.win, other)), other, local=not action)
            self.message(rank, self.random.choice(self.ranks))
            self.access(other)
        for unlock in self.world.all.unlock_all(self.win):
            self.complete(self.did(unlock))

    def single_locks(self):
        for rank, target in self.steps():
            mode = self.random.choice([LockType.SHARED, LockType.EXCLUSIVE])
            self.world[rank].lock(self.win, target, mode)
            self.operate(rank, target, [(target, mode)])
            self.world.streams[rank].events[-1].is_used = False
            self.access(rank, [(target, mode)])
            self.complete(self.did(self.world[rank].unlock(self.win, target)))

    def pscw(self):
        origin, target = self.random.sample(self.ranks, 2)
        for _ in range(self.random.randint(1, 3)):
            self.access(target)
            self.did(self.world[target].post(self.win, (origin,)))
            gate = self.past[target]
            self.world[origin].start(self.win, (target,))
            for _ in self.steps():
                self.operate(origin, target, gate=gate)
            self.access(target)
            complete = self.did(self.world[origin].complete(self.win))
            self.past[target] = self.past[target] | self.past[origin]
            self.complete(complete, at_target=self.did(self.world[target].wait(self.win)))


def reference_race(one, other):
    if one.event is other.event or not one.cells & other.cells or not (one.is_write or other.is_write):
        return False
    if one.side == other.side == "PLAIN" or one.end in other.past or other.end in one.past:
        return False
    is_one_rank = one.event.rank == other.event.rank
    are_atomics = one.side == other.side == "TARGET" and one.event.op and other.event.op
    if are_atomics and (one.event.op is other.event.op or is_one_rank):
        return False
    modes = [(mode, rival) for target, mode in one.locks for same, rival in other.locks if target == same]
    return is_one_rank or not any(LockType.EXCLUSIVE in pair for pair in modes)


def identity(*pair):
    return frozenset((event.site.location.line, event.rank, side, is_write) for event, side, is_write in pair)


@pytest.mark.parametrize("seeds", [range(first, first + 30) for first in range(0, 120, 30)], ids=str)
def test_the_engine_finds_the_races_of_the_reference(seeds, monkeypatch):
    monkeypatch.setattr(races, "_LEAST_WORK_TO_RETIRE", -1000)
    total = 0
    for seed in seeds:
        program = Program(seed)
        expected = {
            identity(*((flight.event, flight.side, flight.is_write) for flight in pair))
            for pair in combinations(program.flights, 2)
            if reference_race(*pair)
        }
        graph = program.world.graph()
        found = {identity(*((each.event, each.side.name, each.is_write) for each in race[:2])) for race in graph.races}
        assert not graph.epochs.breaches
        assert found == expected, f"seed {seed}"
        total += len(found)
    assert total > len(seeds)


def fence_steps(world, win, steps):
    for step in range(steps):
        world.all.fence(win, line=1)
        world[0].put(win, 1, disp=step % 7, count=1 + step, line=2)
        world.all.fence(win, line=3)
        world[1].load(world.memory(win, 1), size=4 + step, line=4)


def one_long_epoch(world, win, steps):
    world.all.lock_all(win)
    for step in range(steps):
        for rank in (0, 1):
            world[rank].put(win, 1, disp=2 * step + rank, line=2)
    world.all.unlock_all(win)


def shared_counter(world, win, steps):
    world.all.lock_all(win)
    for _ in range(steps):
        world.all.fetch_and_op(win, 0, line=2)
        world.all.flush(win, 0, line=3)
    world.all.unlock_all(win)


def accumulates_on_many_lines(world, win, steps):
    world.all.lock_all(win)
    for _ in range(steps):
        world.all.accumulate(win, 0)
    world.all.unlock_all(win)


def exclusive_epochs_on_many_lines(world, win, steps):
    for _ in range(steps):
        world.all.lock(win, 0)
        world.all.put(win, 0)
        world.all.unlock(win, 0)


@pytest.mark.parametrize(
    "program", [accumulates_on_many_lines, exclusive_epochs_on_many_lines, fence_steps, one_long_epoch, shared_counter]
)
def test_comparisons_grow_with_the_run_and_not_with_its_square(program, monkeypatch):
    def comparisons(steps):
        calls = []
        monkeypatch.setattr(races, "is_over_before", lambda *arguments: calls.append(1) or compare(*arguments))
        world = World()
        program(world, world.window(size=1 << 20), steps)
        assert not world.graph().races
        return len(calls)

    compare = races.is_over_before
    assert comparisons(800) <= 5 * comparisons(200)


def test_races_of_two_places_name_every_rank_but_not_every_pair():
    world = World(60)
    win = world.window()
    world.all.fence(win, line=1)
    world.all.put(win, 0, line=2)
    world.all.fence(win, line=3)
    found = world.graph().races
    assert {touch.event.rank for race in found for touch in race[:2]} == set(range(60))
    assert len(found) < 200


def test_a_crowd_on_the_same_bytes_names_every_place_but_not_every_pair():
    world = World()
    win = world.window()
    world.all.lock_all(win)
    lines = [world[0].put(win, 1).site.location.line for _ in range(200)]
    world.all.unlock_all(win)
    assert len(world.graph().races) < 30 * len(lines)
    assert [finding.location.line for finding in world.findings("window-race")] == lines[1:]
