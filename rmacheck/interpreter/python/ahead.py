"""Runs an iterator that cannot communicate at once. All it does besides yielding belongs to the time of its use."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from rmacheck.interpreter.blocks import Block
from rmacheck.interpreter.heap import Doubt
from rmacheck.interpreter.python import calls, cursors, exceptions, iteration
from rmacheck.interpreter.python.objects import NONE, Collection, Dictionary, Namespace, Object, Partial, Series, Thrown
from rmacheck.interpreter.python.runtime import Python, intrinsic
from rmacheck.interpreter.signals import GaveUp
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Number


@dataclass(eq=False)
class Start(Object):
    """How things stood when an iterator began to run."""

    items: cursors.Yielded
    outer: int
    stores: int
    overwritten: int


@intrinsic("run_ahead")
def begin(py: Python, items: cursors.Yielded) -> Start:
    """From here on, each change to an older object may or may not have happened."""
    start = Start(items, py.ahead_since, len(py.early_stores), len(py.heap.overwritten))
    py.ahead_since = items.born
    return start


@intrinsic("catch_up")
def end(py: Python, start: Value, changes: Sequence[Block] = ()) -> Value:
    if isinstance(start, Start):
        py.ahead_since, born = start.outer, start.items.born
        blocks = (*changes, *(block for block, *_ in py.heap.overwritten[start.overwritten :]))
        own = set(py.rank.frame.locals)  # such as the variables of a generator expression
        older = (block for block in blocks if block.id and block.born < born and block not in own)
        if changed := [*dict.fromkeys([*py.early_stores[start.stores :], *older])]:
            _forget(py, changed, born)
            start.items.on_use.append(lambda: _forget(py, changed, born))
    return 0


@intrinsic("will_drain")
def _will_drain(py: Python, callee: Value) -> Value:
    py.drained = callee.callee if isinstance(callee, Partial) else callee
    return 0


def run(py: Python, steps: Steps[Value], sources: Sequence[Value], *, is_drained: bool) -> Steps[Value]:
    """`is_drained` if its caller takes all items straight away, so that nothing happens too early."""
    outer, outer_since = py.heap.doubt, py.ahead_since
    doubt = replace(outer or Doubt(0), since=py.heap.now(), branches=frozenset(), forgets=True)
    py.sinks.append(items := cursors.yielded(py))
    start, first_change = None if is_drained else begin(py, items), len(doubt.changes)
    py.heap.doubt = outer if is_drained else doubt
    ending: Value | None = None
    try:
        ending = yield from calls.attempt(py, steps)
    except GaveUp:  # it has no end
        items.is_exact = False
    finally:
        py.sinks.pop()
        py.lifelines.clear()
        py.heap.doubt, py.ahead_since = outer, outer_since
    if start:
        end(py, start, doubt.changes[first_change:])
        cursors.drawn_from(py, items, *sources)
    if isinstance(ending, Thrown) and is_drained and not items.is_exact:
        exceptions.pass_on(py, ending)
    return (yield from _failing(py, items, ending)) if isinstance(ending, Thrown) else items


@intrinsic("fail_later")
def _fail_later(py: Python, items: Value, ending: Value) -> Steps[Value] | Value:
    if ending is NONE or not isinstance(items, cursors.Yielded):
        return items
    if not isinstance(ending, Thrown):
        items.forget()
        symbol = sole_unknown(ending)
        ending = next((each for each in (symbol.candidates if symbol else ()) if isinstance(each, Thrown)), NONE)
    return _failing(py, items, ending) if isinstance(ending, Thrown) else items


def _forget(py: Python, places: Sequence[Hashable], born: int) -> None:
    """Any use may be the one that stores to these."""
    for place in places:
        match place:
            case Block():
                py.heap.forget_block(place, spare_references=True)
            case Namespace() as owner, str(name) if owner.born < born and name in owner.attributes:
                owner.attributes[name] = py.unknown([owner.attributes[name]])
            case Dictionary() as owner, key if owner.born < born and key in owner.entries:
                owner.entries[key] = owner.entries[key][0], py.unknown([owner.entries[key][1]])
            case Collection() as owner, _ if owner.born < born:
                owner.forget()


def _failing(py: Python, items: cursors.Yielded, error: Thrown) -> Steps[Value]:
    """The error comes in place of one more item."""
    last = len(items.items) if items.is_exact else None
    series = yield from iteration.series_of(py, items)

    def item(index: Number) -> Steps[Value]:
        if last is None or items.is_stale():
            exceptions.may_fail(py, cursor)
        elif index == last:
            exceptions.pass_error(py, error)
        return (yield from series.item(index))

    cursor = cursors.Failing(Series(lambda: series.count + 1, item, [series]), items.born, error=error)
    return cursor
