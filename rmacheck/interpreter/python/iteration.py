"""Iteration. Whatever a loop goes through is a count and an item for each index."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.python import (
    ahead,
    arrays,
    attributes,
    calls,
    containers,
    cursors,
    dictionaries,
    enumerations,
    exceptions,
    operators,
    program_inputs,
    records,
    steppers,
    unseen,
    words,
)
from rmacheck.interpreter.python.cursors import Cursor, Yielded
from rmacheck.interpreter.python.objects import (
    NONE,
    STOP_ITERATION,
    Class,
    Collection,
    Dictionary,
    External,
    Instance,
    Series,
    Thrown,
)
from rmacheck.interpreter.python.runtime import MOST_ITEMS, Python, as_number, attribute, intrinsic, native
from rmacheck.interpreter.python.steppers import Stepper
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Affine, Number, product


def computed(
    count: Number | Callable[[], Number], item: Callable[[Number], Value], sources: Sequence[Value] = ()
) -> Series:
    def steps(index: Number) -> Steps[Value]:
        yield from ()
        return item(index)

    return Series(count, steps, sources)


def series_of(py: Python, iterable: Value) -> Steps[Series]:
    match iterable:
        case Series():
            return iterable
        case Cursor():
            return cursors.rest_of(py, iterable)
        case Yielded() if iterable.cursor or iterable.is_exact or (iterable.sure and not iterable.accesses):
            iterable.cursor = iterable.cursor or Cursor(_until_stale(py, iterable), iterable.born)
            iterable.is_exact, iterable.sure = False, 0
            return cursors.rest_of(py, iterable.cursor)
        case Yielded() if iterable.accesses:
            iterable.accesses.make(0)
            iterable.forget()
            return (yield from series_of(py, iterable))
        case Collection() if iterable.is_exact or iterable.sure:
            return _as_it_changes(py, iterable) if iterable.kind == "list" else _as_it_is(py, iterable)
        case Collection(kind="list") if words.one_of(py, iterable.items, 0) is not None:
            return _as_it_changes(py, iterable)
        case Dictionary():
            return (yield from series_of(py, dictionaries.keys(py, iterable)))
        case Class() if enumerations.is_enumeration(iterable):
            return (yield from series_of(py, py.tuple_of(*dict.fromkeys(enumerations.members(iterable).values()))))
        case str():
            return (yield from series_of(py, py.tuple_of(*iterable)))
        case External("sys.argv"):
            count = operators.number_of(py, program_inputs.argument_count(py))
            return computed(count, lambda at: unseen.load(py, py.plain(iterable), f"[{at}]"))
        case Affine():
            return computed(
                length_of_unknown(py, iterable), lambda at: unseen.load(py, iterable, f"[{at}]"), [iterable]
            )
    if isinstance(iterable, Instance) and iterable.cls.is_tuple:
        return (yield from series_of(py, records.as_tuple(py, iterable)))
    source = yield from steppers.of(py, iterable)
    if isinstance(source, Stepper):
        return (yield from steppers.drained(py, source))
    if source is not iterable:
        return (yield from series_of(py, source))
    if not isinstance(iterable, Instance) and (method := attributes.special(iterable, "__iter__")):
        return (yield from series_of(py, (yield from calls.apply(py, method))))
    return computed(length_of_unknown(py, iterable), lambda _: py.unknown([iterable]), [iterable])


def _as_it_is(py: Python, collection: Collection) -> Series:
    if not collection.is_exact:
        return _as_it_changes(py, replace(collection, items=list(collection.items)))
    items = containers.in_order(py, collection)
    return computed(len(items), partial(containers.item_at, py, items), items)


def _until_stale(py: Python, items: Yielded) -> Series:
    known = _as_it_is(py, items)
    if not (items.origins or items.on_use or items.accesses):
        return known
    symbol, unknown = py.symbols.new(0)
    symbol.is_forgotten = True

    def item(index: Number) -> Steps[Value]:
        if isinstance(index, int):
            items.accesses.make(index)
        if not isinstance(index, int) or index + 1 == known.count or items.is_stale():
            items.accesses.give_up()
        if items.is_stale():
            return py.unknown([known, *items.may_give()])
        return (yield from known.item(index))

    return Series(lambda: unknown if items.is_stale() else known.count, item, [known])


def _as_it_changes(py: Python, owner: Collection) -> Series:
    unknown: dict[int, Number] = {}

    def count() -> Number:
        if owner.is_exact:
            return len(owner.items)
        if owner.sure not in unknown:
            unknown[owner.sure] = length_of_unknown(py, owner)
        return unknown[owner.sure]

    return computed(count, partial(containers.sequence_item, py, owner), [owner])


def length_of_unknown(py: Python, value: Value) -> Number:
    if isinstance(value, Affine) and value not in py.shrinking:
        length = py.symbols.derived(("len", value), 0)
        is_text = words.is_word(py, value) or (value in py.files and value in py.documents)
        return cast(Number, words.length_of(py, value, length)) if is_text else length
    if isinstance(value, Collection):
        return py.some_count(value.sure)
    return py.symbols.fresh(0)


def listed(py: Python, iterable: Value) -> Steps[list[Value] | None]:
    """The items, if it is known how many there are. An iterator is left anywhere, since `any` may stop early."""
    if isinstance(iterable, Yielded) and not iterable.cursor:
        iterable.accesses.make()
    iterable = cursors.current(iterable)
    if isinstance(iterable, Collection):
        items = containers.in_order(py, iterable) if iterable.is_exact else None
        if isinstance(iterable, Yielded):
            iterable.is_exact, iterable.sure = False, 0
        return items
    items = yield from _all_of(py, (yield from series_of(py, iterable)))
    if items is None:
        exceptions.may_fail(py, iterable)
    if isinstance(iterable, Cursor):
        iterable.forget()
    return items


def _all_of(py: Python, series: Series) -> Steps[list[Value] | None]:
    count = settled(series.count)
    if not isinstance(count, int) or count > MOST_ITEMS:
        return None
    py.rank.world.steps += count
    items: list[Value] = []
    for index in range(count):
        items.append((yield from series.item(index)))
    return items


def gathered(py: Python, kind: str, iterable: Value) -> Steps[Collection]:
    items = yield from listed(py, iterable)
    if items is None and isinstance(iterable, arrays.Array) and len(iterable.shape) == 1:
        arrays.touch(py, iterable, False, py.arguments.texts.get(0, ""))
    if items is None:
        return py.sequence(kind, iterable.items if isinstance(iterable, Collection) else [iterable], is_exact=False)
    return containers.collection_of(py, kind, items)


@intrinsic("iterate")
def _iterate(py: Python, iterable: Value) -> Steps[Stepper | Series]:
    source = yield from steppers.of(py, iterable)
    return source if isinstance(source, Stepper) else (yield from series_of(py, source))


@intrinsic("count")
def _count(py: Python, items: Value, index: Value) -> Steps[Value] | Value | None:
    if isinstance(items, Stepper):
        return _count_so_far(py, items, index)
    return items.count if isinstance(items, Series) else None


def _count_so_far(py: Python, stepper: Stepper, index: Value) -> Steps[Value]:
    return arithmetic.binary(py.symbols, "+", index, (yield from steppers.step_in_loop(py, stepper)))


@intrinsic("advance")
def _advance(py: Python, items: Value, index: Value) -> Steps[Value] | Value | None:
    if isinstance(items, Stepper):
        return steppers.step_in_loop(py, items)
    return arithmetic.binary(py.symbols, "<", index, items.count) if isinstance(items, Series) else None


@intrinsic("item")
def _item(py: Python, items: Value, index: Value) -> Steps[Value | None]:
    if isinstance(items, Stepper):
        return items.item
    at = as_number(index)
    return (yield from items.item(at)) if isinstance(items, Series) and at is not None else None


@intrinsic("unpack")
def _unpack(py: Python, value: Value, count: int, star: int) -> Steps[Value]:
    is_plain = type(value) is Collection and value.is_exact  # the targets may be its own items
    series = _as_it_is(py, value) if isinstance(value, Collection) and is_plain else (yield from series_of(py, value))
    if star < 0:
        return series
    items = yield from listed(py, series)
    if items is None or len(items) < count - 1:
        return computed(count, lambda _: py.unknown([value]), [value])
    end = len(items) - (count - star - 1)
    return (yield from series_of(py, py.tuple_of(*items[:star], py.sequence("list", items[star:end]), *items[end:])))


@native("builtins", "range")
@native("numba", "prange")
@native("tqdm tqdm.auto", "trange")
def make_range(py: Python, first: Value, second: Value | None = None, step: Value = 1) -> Series:
    start, stop, stride = (
        operators.number_of(py, each) for each in ((0, first, 1) if second is None else (first, second, step))
    )
    count: Value = py.symbols.fresh(0)
    if isinstance(stride, int) and stride:
        distance = stop - start if stride > 0 else start - stop
        count = arithmetic.binary(py.symbols, "//", distance + (abs(stride) - 1), abs(stride))
    known = max(count, 0) if isinstance(count, int) else operators.number_of(py, count)
    series = computed(
        known, lambda at: py.unknown() if (way := product(py.position(at), stride)) is None else start + way
    )
    if isinstance(start, int) and isinstance(stop, int) and isinstance(stride, int) and stride:
        series.numbers = range(start, stop, stride)
    return series


@attribute("Series", "start stop step")
def _end_of_range(py: Python, series: Series) -> Value | None:
    return None if series.numbers is None else int(getattr(series.numbers, py.native_name.removeprefix("Series.")))


def _shortest(py: Python, counts: Sequence[Number]) -> Number:
    """Sequences that are zipped are taken to be as long as each other."""
    return min((count for count in counts if isinstance(count, int)), default=counts[0] if counts else 0)


@native("builtins", "zip")
def _zip(py: Python, *iterables: Value, strict: Value = 0) -> Steps[Value]:
    return _combined(py, (yield from _parts(py, iterables)))


def _parts(py: Python, iterables: Sequence[Value]) -> Steps[list[Stepper | Series]]:
    parts = []
    for iterable in iterables:
        if isinstance(iterable, Cursor | Yielded) and iterables.count(iterable) > 1:
            iterable.forget()
        parts.append((yield from _iterate(py, iterable)))
    return parts


def _combined(py: Python, parts: list[Stepper | Series], function: Value | None = None) -> Value:
    """Rows with one item of each part, or what a function makes of those."""
    series = [each for each in parts if isinstance(each, Series)]
    if len(series) < len(parts):
        return steppers.combined(py, parts, function)
    return Cursor(_rows(py, series, function), py.heap.now())


def _rows(py: Python, parts: list[Series], function: Value | None) -> Series:
    def count() -> Number:
        return _shortest(py, [part.count for part in parts])

    # An iterator that comes before the shortest loses one more item.
    longer = [each for part in parts[:-1] if part.count != count() for each in part.sources if isinstance(each, Cursor)]

    def item(index: Number) -> Steps[Value]:
        row = py.tuple_of()
        for part in parts:
            row.items.append((yield from part.item(index)))
        for cursor in longer:
            cursor.position = None
        return row if function is None else (yield from calls.apply(py, function, *row.items))

    return Series(count, item, [*parts, function or NONE])


@native("builtins", "enumerate")
def _enumerate(py: Python, iterable: Value, start: Value = 0) -> Steps[Value]:
    source, first = (yield from _iterate(py, iterable)), operators.number_of(py, start)
    length = source.length if isinstance(source, Series) else py.symbols.fresh(0)
    return _combined(py, [computed(length, lambda index: first + py.position(index)), source])


@native("builtins", "reversed")
def _reversed(py: Python, iterable: Value) -> Steps[Cursor]:
    series = yield from series_of(py, iterable)
    count = series.count

    def unless_shortened() -> Number:
        now = series.count
        is_kept = now == count or (isinstance(now, int) and isinstance(count, int) and now > count)
        return count if is_kept else length_of_unknown(py, iterable)

    return Cursor(Series(unless_shortened, lambda index: series.item(count - 1 - index), [series]), py.heap.now())


@native("builtins", "map")
def _map(py: Python, function: Value, *iterables: Value) -> Steps[Value]:
    return _combined(py, (yield from _parts(py, iterables)), function)


@native("builtins", "iter")
def _iter(py: Python, iterable: Value, sentinel: Value | None = None) -> Steps[Value]:
    if sentinel is not None:
        return steppers.until(py, iterable, sentinel)
    if isinstance(iterable, Instance) and (method := attributes.special(iterable, "__iter__")):
        return (yield from calls.apply(py, method))
    if isinstance(iterable, Cursor | Yielded) or steppers.around(py, iterable):
        return iterable
    source = yield from _iterate(py, iterable)
    return source if isinstance(source, Stepper) else Cursor(source, py.heap.now())


@native("builtins", "next")
def _next(py: Python, iterator: Value, default: Value | None = None) -> Steps[Value | None]:
    if isinstance(iterator, Yielded) and iterator.accesses:
        yield from series_of(py, iterator)  # which gives it a cursor, if it can have one
    iterator = cursors.current(iterator)
    if isinstance(iterator, Collection):
        return default if iterator.is_exact and not iterator.items else containers.pop(py, iterator, 0)
    if isinstance(iterator, Cursor):
        return (yield from cursors.take(py, iterator, default))
    if (stepper := steppers.around(py, iterator)) is None:
        return None
    if (yield from steppers.step(py, stepper)) != 0:
        return stepper.item
    return exceptions.pass_on(py, Thrown(STOP_ITERATION)) if default is None and py.catchers else default


@native("tqdm tqdm.auto", "tqdm")
def _with_progress(py: Python, iterable: Value, *rest: Value, **options: Value) -> Steps[Value]:
    """It gives the same items."""
    if isinstance(iterable, Series | Collection | Cursor) or steppers.around(py, iterable):
        return (yield from _iterate(py, iterable))
    return unseen.hand_over(py, [iterable], "it is given to `tqdm`")


@native("builtins", "filter")
def _filter(py: Python, function: Value, iterable: Value) -> Steps[Value]:
    """It is run at once, as a generator expression is."""
    items = None if steppers.runs_code(py, iterable) else (yield from listed(py, iterable))
    if items is None:
        return unseen.hand_over(py, [function, iterable], "it is given to `filter`")
    start = ahead.begin(py, kept := cursors.yielded(py))
    for item in items:
        answer = item if function is NONE else (yield from calls.apply(py, function, item))
        truth = py.symbols.truth((yield from operators.truth(py, answer)))
        if truth is not False:
            containers.append(py, kept, item)
        kept.is_exact &= truth is not None
    ahead.end(py, start)
    return cursors.drawn_from(py, kept, iterable)


@native("functools", "reduce")
def _reduce(py: Python, function: Value, iterable: Value, *initial: Value) -> Steps[Value]:
    items = yield from listed(py, iterable)
    is_product = items is None and function == External("operator.mul") and initial in ((), (1,))
    if is_product and (count := unseen.product_of(py, iterable)) is not None:
        return count
    if items is None or not (initial or items):
        return unseen.hand_over(py, [function, iterable, *initial], "it is given to `reduce`")
    total, *rest = *initial, *items
    for item in rest:
        total = yield from calls.apply(py, function, total, item)
    return total
