"""Whatever a producer hands over, the checks end with findings and never with an exception."""

import random

import pytest

from rmacheck.catalogue.pages import pages
from rmacheck.model import events as ev
from rmacheck.model.handles import ANY_SOURCE, ANY_TAG, PROC_NULL, Assertion, Flavor, HandleState, LockType, Op
from rmacheck.model.numbers import Affine, Symbol
from rmacheck.model.run import Ending
from tests.support.events import World, at

SYMBOL = Affine(((Symbol(1), 1),))


def random_world(seed):
    pick = random.Random(seed).choice
    world = World(pick([1, 2, 2, 3]))
    ranks = range(len(world.streams))
    windows = [world.window(pick([*Flavor, None]), ranks=pick([None, None, None, [0]])) for _ in range(pick([1, 1, 2]))]
    memories = [world.variable(), *(each.memory for each in world.streams[0].events if each.memory)]

    def number():
        return pick([0, 0, 0, 1, 1, 1, 2, None, SYMBOL])

    def rank():
        return pick([*ranks, *ranks, *ranks, None, SYMBOL, PROC_NULL, 7])

    def memory():
        return at(pick(memories), pick([0, 0, 4, SYMBOL]))

    def operate(who, win):
        kind = pick(["put", "get", "accumulate", "fetch_and_op", "compare_and_swap"])
        op = pick([Op.SUM, Op.NO_OP, Op.REPLACE, None]) if "op" in kind or "acc" in kind else None
        disp = memory().address if win.flavor is Flavor.DYNAMIC else number()
        extra = pick([{}, {}, {"request": pick([1, 2])}, {"notifies": True, "tag": number()}])
        getattr(who, kind)(win, rank(), memory(), disp, number(), op=op, **extra)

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
    ]
    repertoire = [pick(calls) for _ in range(pick([4, 8, 30]))]
    for _ in range(40):
        pick(repertoire)(pick([world.all, world[pick(ranks)], world[pick(ranks)].thread(pick([0, 1]))]), pick(windows))
    for stream in world.streams:
        stream.ending = pick(list(Ending))
    return world


@pytest.mark.parametrize("seeds", [range(first, first + 100) for first in range(0, 300, 100)], ids=str)
def test_random_streams_are_judged(seeds):
    findings = [finding for seed in seeds for finding in random_world(seed).findings(*pages())]
    assert len({finding.rule for finding in findings}) > 8
    assert all(finding.message and finding.help and finding.ranks for finding in findings)
