"""The calls on symmetric memory that one rank makes by itself: completion, locks, flags and contexts."""

from __future__ import annotations

from rmacheck.api.acts import COMPARISONS, Act
from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.mpi.invocation import Invocation, Outputs, models
from rmacheck.interpreter.mpi.network import Watch
from rmacheck.interpreter.mpi.requests import test_succeeds
from rmacheck.interpreter.symmetric.arguments import SymmetricArguments
from rmacheck.interpreter.symmetric.memory import share, twin_of
from rmacheck.interpreter.symmetric.teams import context_of, contexts_of, make_context
from rmacheck.interpreter.values import Pointer, Steps
from rmacheck.model.events import SymmetricCall


@models(Act.NOTHING)
def do_nothing(call: Invocation) -> None:
    """Its results are unknown."""


@models(Act.COMPLETE, Act.ORDER, Act.UNLOCK, Act.FREE_CONTEXT)
def complete(call: Invocation) -> None:
    assert call.spec.meaning
    SymmetricArguments(call).emit()
    for win in contexts_of(call, every=False) if call.spec.meaning.act is not Act.ORDER else ():
        win.in_flight.clear()
    if call.spec.meaning.act is Act.FREE_CONTEXT and (win := context_of(call)).model.members:
        win.is_freed = True


@models(Act.MAKE_CONTEXT)
def create_context(call: Invocation) -> Outputs:
    SymmetricArguments(call).emit()
    return make_context(call)


@models(Act.LOCK)
def lock(call: Invocation) -> Outputs:
    assert call.spec.meaning
    has_it = not call.spec.meaning.failure or test_succeeds(call, "lock")
    SymmetricArguments(call).emit(has_it)
    return {"return": int(not has_it)}


@models(Act.POINT)
def point(call: Invocation) -> Outputs:
    """All ranks are on one node, so each can reach the others' copies."""
    SymmetricArguments(call).emit()
    rank, owner = call.rank, call.integer("target")
    if (at := rank.heap.pointer(call.value("address"))) is None:
        return {}
    share(rank, at.block, is_written=True)
    if owner is not None and 0 <= owner < (rank.world.size or 0) and (there := twin_of(rank, at, owner)):
        return {"return": there}
    rank.world.window_memory.is_followed = False
    rank.access_unseen([at], f"{call.site.title} gives a pointer to a copy that is not known")
    return {}


@models(Act.WATCH)
def watch(call: Invocation) -> Steps[Outputs]:
    rank, given, meaning = call.rank, SymmetricArguments(call), call.spec.meaning
    assert meaning
    if (at := rank.heap.pointer(call.value("remote"))) is not None:
        share(rank, at.block, is_written=True)
    if meaning.failure and not test_succeeds(call, "flag"):
        given.emit(has_succeeded=False)
        return {"return": 0 if meaning.failure == "== 0" else (1 << 64) - 1}
    is_stuck = False
    if at and call.takes("value") and not (meaning.failure or call.takes("target_count")):
        is_stuck = not (yield from rank.wait_until(Watch(lambda: _holds(call, given, at) is not False)))
    rank.world.window_memory.is_in_step &= at is not None and not meaning.failure and bool(_holds(call, given, at))
    head = given.emit()[0]
    assert isinstance(head, SymmetricCall)
    head.is_stuck = is_stuck
    return _results(call)


def _holds(call: Invocation, given: SymmetricArguments, at: Pointer) -> bool | None:
    """Whether the flag has a value that ends the wait. None if that is not known."""
    rank, item = call.rank, given.item()
    number = call.integer("comparison") if call.takes("comparison") else COMPARISONS.index("!=")
    is_one = call.takes("value") and not call.takes("target_count") and isinstance(at.offset, int)
    if not (rank.world.window_memory.is_trusted and is_one and item and number in range(len(COMPARISONS))):
        return None
    assert isinstance(at.offset, int)
    assert number is not None
    held, value = rank.heap.value_in(at.block.contents, at.offset, item.size), call.value("value")
    if not (isinstance(held, int) and isinstance(value, int)):
        return None
    return bool(arithmetic.binary(rank.symbols, COMPARISONS[number], held, value))


def _results(call: Invocation) -> Outputs:
    symbols, count = call.rank.symbols, call.integer("target_count") if call.takes("target_count") else None
    if call.takes("indices"):
        if (at := call.rank.heap.pointer(call.value("indices"))) is not None:
            call.rank.heap.forget(at, is_data=True)
        return {"return": symbols.fresh(1)}
    if call.spec.returns == "size_t":
        return {"return": symbols.fresh(0, count - 1) if count else symbols.fresh(0)}
    return {"return": 1} if call.spec.meaning and call.spec.meaning.failure else {}
