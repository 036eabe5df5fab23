"""The parts of Python's standard library that shape a program."""

from __future__ import annotations

from rmacheck.interpreter.python import (
    calls,
    containers,
    dictionaries,
)
from rmacheck.interpreter.python.objects import (
    NONE,
    Dictionary,
    External,
    Function,
    Partial,
    Wrapper,
)
from rmacheck.interpreter.python.runtime import Arguments, Python, attribute, native
from rmacheck.interpreter.values import Steps, Value


@attribute("sys", "version_info")
def _version(py: Python) -> Value:
    """Any Python from 3.6 on, so that a report does not depend on the one that scans."""
    minor, micro = py.symbols.named("minor version", 6, 99), py.symbols.named("micro version", 0, 99)
    return py.tuple_of(3, minor, micro, "final", 0)


@native("functools", "partial")
def _partial(py: Python, function: Value, /, *first: Value, **keywords: Value) -> Value:
    return Partial(function, first, keywords)


@native("functools", "cache lru_cache")
def _cache(py: Python, function: Value = NONE, typed: Value = 0, *, maxsize: Value = NONE) -> Value:
    """Results are remembered only where a second call could make a second window or communicator."""
    if not isinstance(function, Function):
        return function if isinstance(function, Partial) else External("functools.cache")
    if not function.signature.communicates:
        return function
    return Wrapper(External("rmacheck.recall"), [function, dictionaries.dictionary_of(py)])


@native("rmacheck", "recall")
def _recall(py: Python, function: Value, results: Dictionary, /, *given: Value, **named: Value) -> Steps[Value]:
    values = *given, *named.values()
    key = *named, *(each if (known := containers.key_of(each)) is None else known for each in values)
    if key not in results.entries:
        results.entries[key] = NONE, (yield from calls.call(py, function, Arguments(given, named)))
    return results.entries[key][1]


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
