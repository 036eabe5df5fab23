"""The parts of Python's standard library that shape a program."""

from __future__ import annotations

from rmacheck.interpreter.python import (
    calls,
    containers,
    dictionaries,
    subscripts,
)
from rmacheck.interpreter.python.objects import (
    NONE,
    Collection,
    Dictionary,
    External,
    Function,
    Partial,
    Wrapper,
)
from rmacheck.interpreter.python.runtime import Arguments, Python, attribute, native
from rmacheck.interpreter.values import Steps, Value

_LRU_SIZE = 128


@attribute("sys", "version_info")
def _version(py: Python) -> Value:
    """Any Python from 3.6 on, so that a report does not depend on the one that scans."""
    minor, micro = py.symbols.named("minor version", 6, 99), py.symbols.named("micro version", 0, 99)
    return py.tuple_of(3, minor, micro, "final", 0)


@native("functools", "partial")
def _partial(py: Python, function: Value, /, *first: Value, **keywords: Value) -> Value:
    return Partial(function, first, keywords)


@native("operator", "attrgetter itemgetter")
def _getter(py: Python, key: Value, /, *more: Value) -> Value:
    return Partial(External("rmacheck.pick"), [py.native_name.removeprefix("operator."), py.tuple_of(key, *more)])


@native("rmacheck", "pick")
def _pick(py: Python, kind: str, keys: Collection, owner: Value) -> Steps[Value]:
    picked = py.tuple_of()
    for key in keys.items:
        if kind == "itemgetter":
            item = yield from subscripts.get_item(py, owner, key)
        else:
            item = owner
            for name in key.split(".") if isinstance(key, str) else [key]:
                item = yield from calls.apply(py, External("builtins.getattr"), item, name)
        picked.items.append(py.unknown([owner]) if item is None else item)
    return picked if len(picked.items) > 1 else picked.items[0]


@native("functools", "cache lru_cache")
def _cache(py: Python, function: Value = _LRU_SIZE, typed: Value = 0, *, maxsize: Value | None = None) -> Value:
    if isinstance(function, Partial):
        return function
    if not isinstance(function, Function):
        return Partial(External("functools.lru_cache"), [], {"maxsize": function if maxsize is None else maxsize})
    if maxsize is None:
        maxsize = NONE if py.native_name == "functools.cache" else _LRU_SIZE
    return Wrapper(External("rmacheck.recall"), [function, dictionaries.dictionary_of(py), maxsize])


@native("rmacheck", "recall", takes_any=True)
def _recall(
    py: Python, function: Function, results: Dictionary, most: Value, /, *given: Value, **named: Value
) -> Steps[Value]:
    arguments = Arguments(given, named, spread=py.arguments.spread)
    key = *named, *(each if (known := containers.key_of(each)) is None else known for each in arguments.values())
    entry = results.entries.get(key) or (NONE, (yield from calls.call(py, function, arguments)))
    # A call that may not have happened is made again, unless that could make a second window or communicator.
    if function.signature.communicates or not py.is_in_doubt(results.born):
        results.entries.pop(key, None)
        results.entries[key] = entry
        if isinstance(most, int) and len(results.entries) > most:
            del results.entries[next(iter(results.entries))]
    return entry[1]


@native("Wrapper", "cache_clear")
def _clear_cache(py: Python, wrapper: Wrapper) -> Value:
    for results in wrapper.first:
        if isinstance(results, Dictionary):
            results.entries.clear()
    return NONE


@native("functools", "singledispatch singledispatchmethod")
def _dispatcher(py: Python, function: Value) -> Value:
    """Which of the registered functions it calls is not followed."""
    return External("functools.dispatcher")


@native("functools", "wraps")
@native("rmacheck", "nothing")
def _nothing(py: Python, *operands: Value, **options: Value) -> Value:
    return py.unknown()


@native("typing", "cast")
def _cast(py: Python, kind: Value, value: Value) -> Value:
    return value


@attribute("typing", "TYPE_CHECKING")
def _type_checking(py: Python) -> Value:
    return 0
