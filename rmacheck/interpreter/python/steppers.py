"""Iterators whose items come from the program's code, which runs between one item's use and the next."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.mpi.gaps import Omitted, report_gap
from rmacheck.interpreter.python import attributes, calls, exceptions, generators, iteration, operators, unseen
from rmacheck.interpreter.python.cursors import Failing
from rmacheck.interpreter.python.objects import NONE, STOP_ITERATION, External, Instance, Object, Series, Thrown
from rmacheck.interpreter.python.runtime import MOST_ITEMS, Python
from rmacheck.interpreter.summary import summarize_loop
from rmacheck.interpreter.symbols import sole_unknown
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Number

_Pulled: TypeAlias = Steps[tuple[Value, Value]]  # whether there is another item, and that item
_MOST_CALLS = 64  # to find all items of an iterator that is no generator


@dataclass(eq=False)
class Stepper(Object):
    pull: Callable[[Number], _Pulled]  # given how many items it has had
    sources: Sequence[Value]
    born: int
    taken: Number = 0
    item: Value = NONE
    is_replayed: bool = False  # its loop runs for the items that were skipped

    def holds(self) -> list[Value]:
        return [*self.sources, self.item]


def of(py: Python, iterable: Value) -> Steps[Value]:
    """A stepper, or else what the items can be had from by index."""
    is_closed = isinstance(iterable, Instance) and not iterable.is_open
    if isinstance(iterable, Instance) and (method := attributes.special(iterable, "__iter__")):
        iterable = yield from calls.apply(py, method)
    elif is_closed and (get := attributes.special(iterable, "__getitem__")):
        end = External("builtins.IndexError")
        return Stepper(lambda at: _called(py, calls.apply(py, get, at), end), [get], py.heap.now())
    return around(py, iterable) or iterable


def around(py: Python, iterator: Value) -> Stepper | None:
    if isinstance(iterator, Stepper):
        return iterator
    if isinstance(iterator, generators.Coroutine):
        return Stepper(lambda _: _resumed(py, iterator), [iterator], py.heap.now())
    if method := attributes.special(iterator, "__next__"):
        return Stepper(lambda _: _called(py, calls.apply(py, method), STOP_ITERATION), [method], py.heap.now())
    return None


def runs_code(py: Python, iterable: Value) -> bool:
    """Whether taking its items sooner than the program does, or more of them, may show."""
    is_iterator = isinstance(iterable, Failing) or around(py, iterable) is not None
    return is_iterator or (isinstance(iterable, Instance) and unseen.communicates(iterable))


def _resumed(py: Python, coroutine: generators.Coroutine) -> _Pulled:
    return int((yield from generators.resume(py, coroutine))), coroutine.item


def _called(py: Python, steps: Steps[Value], end: External) -> _Pulled:
    awaited = {end.name.removeprefix("builtins."), *py.awaited.get(py.rank.frame, "").split()}
    item = yield from calls.attempt(py, steps, " ".join(sorted(awaited)))
    if isinstance(item, Thrown):
        return (0, NONE) if item.exception == end else exceptions.pass_on(py, item)
    symbol = sole_unknown(item)
    may_end = symbol and any(isinstance(each, Thrown) for each in symbol.candidates)
    return py.symbols.fresh(0, 1) if may_end else 1, item


def until(py: Python, function: Value, sentinel: Value) -> Stepper:
    def pull(_: Number) -> _Pulled:
        item = yield from calls.apply(py, function)
        return operators.negation(py, operators.equal(py, item, sentinel)), item

    return Stepper(pull, [function], py.heap.now())


def combined(py: Python, parts: Sequence[Stepper | Series], function: Value | None = None) -> Stepper:
    """Its items are rows with one item of each part, or what a function makes of those."""

    def pull(at: Number) -> _Pulled:
        row: dict[int, Value] = {}
        has_more: Value = 1
        skips = py.skips
        for index in sorted(range(len(parts)), key=lambda index: isinstance(parts[index], Series)):
            # A series that comes first and has ended spares the others a step.
            series = [each for each in parts[: index + 1] if isinstance(each, Series)]
            if any(arithmetic.binary(py.symbols, "<", at, each.count) == 0 for each in series):
                return 0, NONE
            if isinstance(part := parts[index], Series):
                row[index] = yield from part.item(at if py.skips == skips else py.unknown())
            elif (has_more := py.symbols.connect("and", has_more, (yield from step(py, part)))) == 0:
                return 0, NONE
            else:
                row[index] = part.item
        items = [row[index] for index in range(len(parts))]
        return has_more, py.tuple_of(*items) if function is None else (yield from calls.apply(py, function, *items))

    return Stepper(pull, [*parts, function or NONE], py.heap.now())


def step(py: Python, stepper: Stepper) -> Steps[Value]:
    """Whether it has another item."""
    skips, is_in_doubt = py.skips, py.is_in_doubt(stepper.born)
    has_more, stepper.item = yield from stepper.pull(py.unknown() if is_in_doubt else stepper.taken)
    stepper.taken = py.unknown() if is_in_doubt or py.skips != skips else stepper.taken + 1
    return has_more


def step_in_loop(py: Python, stepper: Stepper) -> Steps[Value]:
    """Where a generator skips the middle of a long loop, the loop that takes its items has to do so too."""
    if stepper.is_replayed:
        stepper.item = py.unknown([stepper])
        return py.either()
    rank, frame, skips = py.rank, py.rank.frame, py.skips
    has_more = yield from step(py, stepper)
    if py.skips != skips and rank.summary is None:
        blocks, item, place = frame.function.blocks, stepper.item, frame.location
        heads = [head for head in frame.loops if any(each.location == place for each in blocks[head].instructions)]
        head = max(heads, key=lambda head: frame.loops[head].first_step)
        py.kept.append(item)
        stepper.is_replayed = True
        yield from summarize_loop(rank, head, None, omitted := Omitted(py.symbols.count))
        report_gap(rank, (frame.flow.loops[head], "skipped"), omitted)
        stepper.item, stepper.is_replayed = item, False
    return has_more


def drained(py: Python, stepper: Stepper) -> Steps[Series]:
    is_generator = any(isinstance(each, generators.Coroutine) for each in stepper.sources)
    items, skips = py.sequence("list", ()), py.skips
    py.kept.append(items)
    while (has_more := (yield from step(py, stepper))) == 1:
        items.items.append(stepper.item)
        if len(items.items) >= (MOST_ITEMS if is_generator else _MOST_CALLS):
            break
    items.is_exact = has_more == 0 and py.skips == skips
    if has_more != 0:
        items.items.append(unseen.hand_over(py, [stepper], "this iterator is not followed to its end"))
    return (yield from iteration.series_of(py, items))
