"""Whatever a producer hands over, the checks end with findings and never with an exception."""

import random

import pytest

from rmacheck.advice.trials import advised
from rmacheck.catalogue.pages import pages
from rmacheck.checks.engine import judge, registered_checks
from rmacheck.graph.private_memory import PrivateMemory
from rmacheck.graph.touches import Touches
from rmacheck.model import events as ev
from rmacheck.model.basic_types import TypeClass
from rmacheck.model.datatypes import EMPTY, PREDEFINED, resized, struct, vector
from rmacheck.model.findings import Check
from rmacheck.model.handles import (
    ANY_SOURCE,
    ANY_TAG,
    FLAVORS_BY_CALL,
    PROC_NULL,
    Assertion,
    Flavor,
    HandleState,
    LockType,
    Op,
    TypeUse,
)
from rmacheck.model.location import Location, Site
from rmacheck.model.memory import Address, Block, Death, Element, Expiry, Memory, PointerFlaw, Scalar, Storage
from rmacheck.model.numbers import Affine, Symbol
from rmacheck.model.run import Ending, Run
from tests.support.events import INT, World, at

SYMBOL = Affine(((Symbol(1), 1),))
RANGE = Affine(((Symbol(2, low=0, high=1), 1),))
REASON = "it is not seen; look"
ODD_TYPES = [
    TypeUse(None),
    TypeUse(None, HandleState.NULL),
    TypeUse(EMPTY),
    TypeUse(vector(2, 1, 2, INT.layout), HandleState.UNCOMMITTED),
    TypeUse(resized(INT.layout, 0, -4)),
    TypeUse(PREDEFINED["DOUBLE"]),
    TypeUse(struct([1, 1], [0, 400], [INT.layout, PREDEFINED["DOUBLE"]])),
]


def random_world(seed):
    pick = random.Random(seed).choice
    world = World(pick([1, 2, 2, 3]))
    ranks = range(len(world.streams))
    windows = [
        world.window(pick([*FLAVORS_BY_CALL.values(), None]), ranks=pick([None, None, None, [0]]))
        for _ in range(pick([1, 1, 2]))
    ]
    memories = [world.variable(), *(each.memory for each in world.streams[0].events if each.memory)]

    block = Block(memories[0].address, pick([8, 64, None, SYMBOL]), Storage.HEAP)
    memories += [Memory(block.start, block, pick([None, Element(4, (Scalar("float", TypeClass.FLOATING, 4),))]))]
    memories += [Memory(Address(pick([-1, 0, 900]), 0))]
    death = Expiry(Death.FREED, Site(Location("test.c", 1)))
    odd_memories = [Memory(None), Memory(None, flaw=PointerFlaw.NULL), Memory(block.start, block, expired=death)]

    def number():
        return pick([0, 0, 0, 1, 1, 1, 2, None, SYMBOL, RANGE])

    def rank():
        return pick([*ranks, *ranks, *ranks, None, SYMBOL, PROC_NULL, 7])

    def memory():
        return at(pick(memories), pick([0, 0, 4, SYMBOL]))

    def operate(who, win):
        kind = pick(["put", "get", "accumulate", "fetch_and_op", "compare_and_swap"])
        op = pick([Op.SUM, Op.NO_OP, Op.REPLACE, None]) if "op" in kind or "acc" in kind else None
        disp = memory().address if win.flavor is Flavor.DYNAMIC else number()
        extra = pick([{}, {}, {"request": pick([1, 2])}, {"notifies": True, "tag": number()}])
        if kind in ("fetch_and_op", "compare_and_swap"):
            extra["result"] = pick([None, memory()])
        origin, datatype = pick([memory()] * 12 + odd_memories), pick([INT] * 8 + ODD_TYPES)
        extra |= pick([{}] * 8 + [{"target_count": pick([-1, None, 3])}, {"target_type": pick(ODD_TYPES)}])
        getattr(who, kind)(win, rank(), origin, pick([disp] * 5 + [None]), number(), datatype, op=op, **extra)

    def assertion():
        return pick([Assertion.NONE] * 6 + [None, *Assertion])

    calls = [
        operate,
        operate,
        operate,
        lambda who, win: who.fence(win, assertion()),
        lambda who, win: who.lock(win, rank(), pick([*LockType, None]), assertion=assertion()),
        lambda who, win: who.lock_all(win, assertion=assertion()),
        lambda who, win: getattr(who, pick(["unlock", "flush", "flush_local"]))(win, rank()),
        lambda who, win: getattr(who, pick(["unlock_all", "flush_all", "sync", "complete", "wait"]))(win),
        lambda who, win: getattr(who, pick(["start", "post"]))(win, pick([None, (), (0,), (1,), (0, 1, 5)])),
        lambda who, win: pick([who.free, who.escape])(win),
        lambda who, win: who.attach(win, memory(), number()),
        lambda who, win: who.detach(win, memory()),
        lambda who, _: who.load(memory(), is_poll=pick([True, False]), is_atomic=pick([True, False, False])),
        lambda who, _: who.store(memory(), is_certain=pick([True, False])),
        lambda who, _: who.send(rank(), number(), memory(), synchronous=pick([True, False])),
        lambda who, _: who.receive(pick([rank(), ANY_SOURCE]), pick([0, ANY_TAG]), is_probe=pick([True, False])),
        lambda who, _: who.collective(pick(list(ev.Pattern)), root=rank(), request=pick([None, None, 2])),
        lambda who, _: who.done(pick([1, 2, 3])),
        lambda who, _: who.emit(ev.ThreadSync, action=pick(list(ev.ThreadAction)), key=pick([1, 2])),
        lambda who, win: who.emit(ev.NotifyStart, window=win, source=rank(), tag=number(), count=number(), request=3),
        lambda who, win: who.emit(
            ev.Gap, key=1, calls=frozenset(pick([["Win_lock"], ["Win_fence", "Wait"]])), windows={win}
        ),
        lambda who, _: pick([who.finalize, lambda: who.emit(ev.InvalidWindowUse, "Put", state=HandleState.NULL)])(),
        lambda who, _: who.emit(ev.UnseenAccess, address=memory().address, size=number(), reason=REASON),
        lambda who, _: who.emit(ev.UnseenCommunication),
        lambda who, _: who.emit(ev.Blind, check=pick(list(Check)), reason=REASON),
        lambda who, _: who.emit(ev.Release, block=block, cause=pick(list(Death))),
        lambda who, _: who.emit(ev.RequestDropped, request=pick([1, 2]), how=pick(list(ev.Drop))),
        lambda who, win: who.emit(pick([ev.HandleLost, ev.WindowQuery]), window=win),
        lambda who, win: who.emit(ev.SetInfo, window=win, info=pick([None, {"no_locks": "true"}])),
        lambda who, win: who.emit(ev.SharedQuery, window=win, target=rank()),
    ]
    repertoire = [pick(calls) for _ in range(pick([4, 8, 30]))]
    threads = pick([[0], [0], [0, 1]])
    for win in windows:
        pick([world.all.lock_all, world.all.fence, id])(win)
    for _ in range(40):
        pick(repertoire)(pick([world.all, world[pick(ranks)], world[pick(ranks)].thread(pick(threads))]), pick(windows))
    for stream in world.streams:
        stream.ending, stream.unseen_accesses = pick(list(Ending)), pick([""] * 9 + [REASON])
    return world


@pytest.mark.parametrize("seeds", [range(first, first + 100) for first in range(0, 300, 100)], ids=str)
def test_random_streams_are_judged(seeds):
    findings = [finding for seed in seeds for finding in random_world(seed).findings(*pages())]
    assert len({finding.rule for finding in findings}) > 8
    assert all(finding.message and finding.help and finding.ranks for finding in findings)


def judged(seed):
    streams = random_world(seed).streams
    return judge(Run(streams, is_fragment=len(streams) == 1), pages())


def test_repairs_are_tried_on_any_stream(monkeypatch):
    monkeypatch.setenv("RMACHECK_TRACEBACK", "1")
    runs = [judged(seed).findings for seed in range(60)]
    pairs = [pair for found in runs for pair in zip(found, advised(found, 9000), strict=True)]
    assert all(after.identity == before.identity and after.evidence is None for before, after in pairs)
    assert sum(after.help != before.help for before, after in pairs) > 10


def test_each_doubt_says_what_to_do():
    undecided = [item for seed in range(300, 450) for item in judged(seed).coverage.undecided()]
    assert {item.check for item in undecided} == set(Check)
    assert all("; " in item.reason for item in undecided)


def test_no_check_finds_anything_without_the_events_that_it_needs():
    left_out = 0
    for seed in range(300):
        graph = random_world(seed).graph()
        for check in registered_checks():
            if not graph.events(*check.needs):
                left_out += 1
                assert not list(check.find(graph)), (seed, check.find.__name__)
    assert left_out > 1000


def test_the_accesses_that_get_no_touches_change_nothing(monkeypatch):
    def results():
        judgements = map(judged, range(200))
        return [
            ({found.identity for found in each.findings}, {(it.location, it.check) for it in each.coverage.undecided()})
            for each in judgements
        ]

    sifted = results()
    monkeypatch.setattr(PrivateMemory, "is_alone", lambda *_: False)
    monkeypatch.setattr(Touches, "_beside", lambda _, accesses, __: accesses)
    assert results() == sifted
