"""The module `itertools`."""

from __future__ import annotations

import itertools
import math

from rmacheck.interpreter.python import containers, iteration, operators, steppers, unseen
from rmacheck.interpreter.python.cursors import Cursor, drawn_from, yielded
from rmacheck.interpreter.python.objects import NONE, Collection, External, Series
from rmacheck.interpreter.python.runtime import MOST_ITEMS, Python, native
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Number


def _not_followed(py: Python, *values: Value) -> Value:
    return unseen.hand_over(py, values, "it is given to a function of `itertools`")


@native("itertools", "product")
def _product(py: Python, *iterables: Value, repeat: Value = 1) -> Steps[Value | None]:
    columns = []
    for iterable in iterables:
        columns.append((yield from iteration.listed(py, iterable)))
    known = [each for each in columns if each is not None]
    if len(known) < len(columns) or not isinstance(repeat, int) or not 0 <= repeat <= MOST_ITEMS:
        return None
    if math.prod(map(len, known)) ** repeat > MOST_ITEMS:
        return None
    return yielded(py, *itertools.starmap(py.tuple_of, itertools.product(*known, repeat=repeat)))


@native("itertools", "combinations permutations")
def _selections(py: Python, iterable: Value, r: Value = NONE) -> Steps[Value | None]:
    select = itertools.combinations if py.native_name == "itertools.combinations" else itertools.permutations
    items = yield from iteration.listed(py, iterable)
    if items is None or not isinstance(count := len(items) if r is NONE else r, int) or not 0 <= count <= len(items):
        return None
    rows = [py.tuple_of(*row) for row in itertools.islice(select(items, count), MOST_ITEMS)]
    return yielded(py, *rows) if len(rows) < MOST_ITEMS else None


@native("itertools", "islice")
def _slice(py: Python, iterable: Value, stop: Value) -> Steps[Value]:
    if isinstance(stop, int) and (stepper := steppers.around(py, iterable)):
        return steppers.combined(py, [iteration.make_range(py, stop), stepper], External("rmacheck.second"))
    if isinstance(iterable, Cursor | Series | Collection) and isinstance(stop, int):
        series = yield from iteration.series_of(py, iterable)
        is_endless = isinstance(iterable, Cursor) and iterable.is_endless and iterable.position is not None
        if is_endless or isinstance(series.count, int):
            count = min(series.count, stop) if isinstance(series.count, int) else stop
            return Cursor(Series(count, series.item, [series]), py.heap.now())
    return _not_followed(py, iterable)


@native("rmacheck", "second")
def _second(py: Python, first: Value, second: Value) -> Value:
    return second


@native("itertools", "chain")
def _chain(py: Python, *iterables: Value) -> Steps[Value]:
    if any(steppers.runs_code(py, each) for each in iterables):
        return _not_followed(py, *iterables)
    result = yielded(py)
    for iterable in iterables:
        yield from containers.extend(py, result, iterable)
    return drawn_from(py, result, *iterables)


@native("itertools.chain", "from_iterable")
def _flattened(py: Python, iterables: Value) -> Steps[Value]:
    parts = yield from iteration.listed(py, iterables)
    return _not_followed(py, iterables) if parts is None else (yield from _chain(py, *parts))


def _endless(py: Python) -> Number:
    """Only the program ends a loop over these, in a way that a count cannot tell."""
    return iteration.length_of_unknown(py, py.unknown())


@native("itertools", "count")
def _count(py: Python, start: Value = 0, step: Value = 1) -> Value:
    def item(at: Number) -> Value:
        return operators.on_numbers(py, "+", start, operators.on_numbers(py, "*", at, step))

    return Cursor(iteration.computed(_endless(py), item), py.heap.now(), is_endless=True)


@native("itertools", "cycle")
def _cycle(py: Python, iterable: Value) -> Steps[Value]:
    items = None if steppers.runs_code(py, iterable) else (yield from iteration.listed(py, iterable))
    if not items:
        return _not_followed(py, iterable)

    def item(at: Number) -> Value:
        return containers.item_at(py, items, operators.on_numbers(py, "%", at, len(items)))

    return Cursor(iteration.computed(_endless(py), item, items), py.heap.now(), is_endless=True)


@native("itertools", "repeat")
def _repeat(py: Python, value: Value, times: Value = NONE) -> Value:
    count = _endless(py) if times is NONE else iteration.make_range(py, times).count
    return Cursor(iteration.computed(count, lambda _: value, [value]), py.heap.now(), is_endless=times is NONE)
