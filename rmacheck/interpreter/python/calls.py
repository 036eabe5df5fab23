"""Calls: of the project's functions and classes, of natives, and of what is not known."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import TypeVar

from rmacheck.interpreter.python import (
    ahead,
    attributes,
    dictionaries,
    exceptions,
    failures,
    generators,
    havoc,
    iteration,
    program_inputs,
    records,
    subclasses,
    unseen,
)
from rmacheck.interpreter.python.objects import (
    NONE,
    Class,
    Descriptor,
    Dictionary,
    External,
    Function,
    Instance,
    Object,
    Partial,
    Thrown,
    Wrapper,
    parse_signature,
)
from rmacheck.interpreter.python.runtime import NATIVES, Arguments, Python, intrinsic, native
from rmacheck.interpreter.signals import Interruption
from rmacheck.interpreter.values import Callee, Steps, Value
from rmacheck.ir.awaiting import EVERY_ERROR, name_awaiting
from rmacheck.model.numbers import Affine

# Deriving from these gives an instance no state or behaviour that matters here.
_INERT_BASES = ("builtins.object", "abc.", "typing.", "contextlib.")
_INERT_SUFFIXES = ("TestCase", "Error", "Exception", "Warning", "StopIteration")

_Result = TypeVar("_Result")


class Raised(Interruption):
    """An exception of the scanned program, which leaves the frames up to the nearest call under a handler."""

    def __init__(self, thrown: Thrown) -> None:
        self.thrown = thrown


@intrinsic("function")
def _function(py: Python, code: Callee, text: str, *rest: Value) -> Value:
    signature = parse_signature(text)
    defaults = dict(zip(signature.optional, rest, strict=False))
    return Function(code.name, signature, defaults, rest[len(defaults) :])


@intrinsic("methods")
def _methods(py: Python, cls: Class, text: str) -> Value:
    cls.attributes.update(_plain_functions(text))
    return NONE


@cache
def _plain_functions(text: str) -> dict[str, Value]:
    """A row for each: its name in Python, that in the IR and its signature. With no state, all runs share them."""
    rows = (line.split("\0") for line in text.split("\0\0"))
    return {name: Function(code, parse_signature(signature), {}, ()) for name, code, signature in rows}


@intrinsic("call")
def _call(py: Python, callee: Value, shape: str, *values: Value) -> Steps[Value]:
    callee_text, *texts = py.texts or [""]
    if "=" not in shape and "*" not in shape:
        return (yield from call(py, callee, Arguments(values, {}, dict(enumerate(texts)), callee_text)))
    arguments = yield from spread(py, shape, values, texts)
    arguments.callee_text = callee_text
    return (yield from call(py, callee, arguments))


@intrinsic("attempt")
def attempt_call(py: Python, awaited: str, callee: Value, shape: str, *values: Value) -> Steps[Value]:
    return attempt(py, _call(py, callee, shape, *values), awaited)


def attempt(py: Python, steps: Steps[_Result], awaited: str = "") -> Steps[_Result | Thrown]:
    """Their result, or what they have thrown."""
    py.catchers.append(py.rank.summary)
    ahead_since = py.ahead_since
    try:
        return (yield from awaiting(py, steps, awaited))
    except Raised as raised:
        py.ahead_since = ahead_since
        return raised.thrown
    finally:
        py.catchers.pop()


def awaiting(py: Python, steps: Steps[_Result], awaited: str) -> Steps[_Result]:
    """The functions that they call test for these errors."""
    outer = py.awaited.get(frame := py.rank.frame)
    py.awaited[frame] = awaited
    try:
        return (yield from steps)
    finally:
        if outer is None:
            del py.awaited[frame]
        else:
            py.awaited[frame] = outer


@intrinsic("decorate")
def _decorate(py: Python, decorator: Value, target: Value) -> Steps[Value]:
    """A decorator that is not known is taken to leave the behaviour alone."""
    is_manager = (
        isinstance(decorator, Instance) and decorator.cls.find("__enter__") and not decorator.cls.find("__call__")
    )
    if is_manager or isinstance(decorator, generators.Coroutine):
        return Wrapper(External("rmacheck.within"), [decorator, target])
    if isinstance(decorator, Function) and isinstance(target, Class):
        return (yield from havoc.decorate_class(py, decorator, target, apply(py, decorator, target)))
    if isinstance(decorator, Function | Partial | Class | Instance) or _native_name(decorator):
        result = yield from call(py, decorator, Arguments([target]))
        return target if unseen.is_unknown(result) else result
    return target


def _native_name(callee: Value) -> str | None:
    return callee.name if isinstance(callee, External) and callee.name in NATIVES else None


def spread(py: Python, shape: str, values: Sequence[Value], texts: Sequence[str]) -> Steps[Arguments]:
    positional: list[Value] = []
    keywords: dict[str, Value] = {}
    places: dict[int | str, str] = {}
    unknown: list[Value] = []
    for at, (word, value) in enumerate(zip(shape.split(), values, strict=True)):
        text = texts[at] if at < len(texts) else ""
        if word == "_" and not unknown:
            places[len(positional)] = text
            positional.append(value)
        elif word.endswith("="):
            keywords[word[:-1]], places[word[:-1]] = value, text
        elif word == "*" and not unknown and (items := (yield from iteration.listed(py, value))) is not None:
            positional += items
        elif word == "**" and isinstance(value, Dictionary):
            keywords |= {str(key): item for key, item in value.entries.values()}
            is_settings = (
                len(value.strays) == 1 and isinstance(rest := value.strays[0], Affine) and rest in py.documents
            )
            unknown += () if value.is_exact else value.strays if is_settings else [value]
        else:
            unknown.append(value)
    return Arguments(positional, keywords, places, spread=unknown)


def call(py: Python, callee: Value, arguments: Arguments) -> Steps[Value]:
    while isinstance(callee, Partial):
        arguments = arguments.after(*callee.first)
        arguments.keywords = {**callee.keywords, **arguments.keywords}
        callee = callee.callee
    if isinstance(callee, Affine):
        py.rank.insist_on(callee)
    if isinstance(callee, Function) and not _is_abstract(py, callee):
        return (yield from _run(py, callee, arguments))
    if isinstance(callee, Class):
        if callee.metaclass and (maker := callee.metaclass.find("__call__")):
            return (yield from call(py, maker, arguments.after(callee)))
        return (yield from _instantiate(py, callee, arguments))
    if isinstance(callee, Object) and (method := attributes.special(callee, "__call__")):
        return (yield from call(py, method, arguments))
    if (name := _native_name(callee)) and NATIVES[name].accepts(arguments):
        failures.raise_if_awaited(py, name, arguments)
        return (yield from NATIVES[name].run(py, arguments))
    if isinstance(callee, External) and callee.name.endswith(_INERT_SUFFIXES):
        return callee
    return unseen.call_unknown(py, callee, arguments)


def _is_abstract(py: Python, function: Function) -> bool:
    """Whether it stands for a subclass's method, which is not known."""
    if function.signature.kind == "unimplemented":
        return "NotImplementedError" not in py.awaited.get(py.rank.frame, "")
    return function.signature.kind == "abstract"


def apply(py: Python, callee: Value, *positional: Value) -> Steps[Value]:
    return call(py, callee, Arguments(positional))


def _run(py: Python, function: Function, arguments: Arguments) -> Steps[Value]:
    is_drained, py.drained = py.drained is function, NONE
    values = _bind(py, function, arguments)
    if values is not None and (result := (yield from havoc.pass_over(py, function, values))) is not None:
        return result
    awaited = py.awaited.get(py.rank.frame, "")
    if function.signature.kind == "generator" and EVERY_ERROR not in awaited:
        awaited = f"{EVERY_ERROR} {awaited}".strip()
    code = py.rank.world.knowledge.program.function(name_awaiting(function.name, awaited))
    if code is None or values is None:
        return unseen.call_unknown(py, function, arguments)
    steps = py.rank.call(code, [*function.cells, *values])
    if function.signature.kind == "coroutine":
        maker = Partial(function, arguments.positional, arguments.keywords)
        return generators.Coroutine(steps, [*function.cells, *values], py.heap.now(), maker)
    if function.signature.kind == "generator":
        return (yield from ahead.run(py, steps, [*function.cells, *values], is_drained=is_drained))
    result = yield from steps
    if isinstance(result, Thrown):
        exceptions.pass_on(py, result)
    havoc.note_result(py, function, values, result)
    return result


def _bind(py: Python, function: Function, arguments: Arguments) -> list[Value] | None:
    """The value of each parameter; None if the arguments do not fit."""
    signature = function.signature
    given = dict(zip(signature.positional, arguments.positional, strict=False))
    surplus, keywords = arguments.positional[len(given) :], dict(arguments.keywords)
    values: list[Value] = []
    for name in signature.parameters:
        if name.startswith("**"):
            values.append(named := dictionaries.dictionary_of(py, keywords.items()))
            named.is_exact, named.strays, keywords = not arguments.spread, list(arguments.spread), {}
        elif name.startswith("*"):
            values.append(py.sequence("tuple", [*surplus, *arguments.spread], is_exact=not arguments.spread))
            surplus = ()
        elif name in given or name in keywords:
            values.append(given[name] if name in given else keywords.pop(name))
        elif arguments.spread:
            values.append(program_inputs.spread_item(py, arguments, name, function.defaults.get(name)))
        elif name in function.defaults:
            values.append(function.defaults[name])
        else:
            return None
    return None if surplus or keywords else values


def is_inert(base: Value) -> bool:
    return isinstance(base, External) and (base.name.startswith(_INERT_BASES) or base.name.endswith(_INERT_SUFFIXES))


def new_instance(py: Python, cls: Class) -> Instance:
    return Instance(cls=cls, born=py.heap.now(), is_open=not all(map(is_inert, cls.foreign_bases())))


@native("rmacheck", "construct", takes_any=True)
def _construct(py: Python, cls: Class, /, *positional: Value, **keywords: Value) -> Steps[Value]:
    """The `__call__` of `type`, which a metaclass goes on to."""
    return _instantiate(py, cls, Arguments(positional, keywords, spread=py.arguments.spread))


def _instantiate(py: Python, cls: Class, arguments: Arguments) -> Steps[Value]:
    maker = cls.find("__new__")
    if maker and not subclasses.can_be_made(cls):
        return unseen.call_unknown(py, py.unknown(), arguments)
    if maker:
        instance = yield from call(py, maker.function if isinstance(maker, Descriptor) else maker, arguments.after(cls))
        if not isinstance(instance, Instance) or cls not in instance.cls.ancestry():
            return instance
    else:
        instance = new_instance(py, cls)
    initializer = attributes.special(instance, "__init__")
    if instance.is_open and not initializer:
        return unseen.call_unknown(py, py.unknown(), arguments)
    if initializer:
        yield from call(py, initializer, arguments)
    elif cls.is_record or cls.is_tuple:
        yield from records.initialize(py, instance, arguments)
    if finalizer := cls.find("__del__"):
        py.mortals[instance] = lambda: attempt(py, apply(py, finalizer, instance))  # Python ignores what it raises
    return instance


@intrinsic("none")
def _none(py: Python) -> Value:
    return NONE
