"""The errors that built-in functions and operators are known to raise."""

from __future__ import annotations

from collections import OrderedDict, defaultdict, deque
from collections.abc import Generator, Sequence

from rmacheck.interpreter.library.registry import INTRINSICS
from rmacheck.interpreter.python import attributes, calls, dictionaries, dtypes, exceptions, hooks, operators
from rmacheck.interpreter.python.objects import (
    NONE,
    STOP_ITERATION,
    UNBOUND,
    Collection,
    Dictionary,
    External,
    Instance,
    Partial,
    Thrown,
    exact_items,
)
from rmacheck.interpreter.python.runtime import Arguments, Python, intrinsic
from rmacheck.interpreter.symbols import settled, sole_unknown
from rmacheck.interpreter.values import UNINITIALIZED, Steps, Value
from rmacheck.model.numbers import Affine

_OF_CONTAINERS = frozenset(name for each in (list, set, str, deque, defaultdict, OrderedDict) for name in dir(each))


@intrinsic("attempt_built_in")
def _attempt_built_in(py: Python, awaited: str, callee: Value, shape: str, *values: Value) -> Steps[Value] | Value:
    function, first = (callee.callee, callee.first) if isinstance(callee, Partial) else (callee, ())
    if isinstance(function, External) and "=" not in shape and "*" not in shape:
        if function.name == "builtins.next" and len(values) == 1 and not first:
            return calls.attempt_call(py, awaited, callee, "_ _", *values, Thrown(STOP_ITERATION))
        name, operands = function.name.rpartition(".")[2], [*first, *values]
        if error := _misuse(function.name, operands) or _error_of(py, name, [*map(settled, operands)]):
            return Thrown(External(error))
    return calls.attempt_call(py, awaited, callee, shape, *values)


@intrinsic("operate")
def _operate(py: Python, awaited: str, catches: int, name: str, *operands: Value) -> Steps[Value] | Value:
    """Another intrinsic, which may run a property, an operator's method or a generator."""
    is_plain_call = name == "call" and isinstance(operands[0], External) and operands[1] == "_"
    error = _misuse(getattr(operands[0], "name", ""), operands[2:]) if is_plain_call else _misuse(name, operands)
    if error and error.removeprefix("builtins.") in awaited.replace("Lookup", "Index").split():
        return Thrown(External(error)) if catches else exceptions.pass_on(py, Thrown(External(error)))
    result = INTRINSICS[f"py.{name}"](py.rank, py.texts, operands)
    if not isinstance(result, Generator):
        return result
    return calls.attempt(py, result, awaited) if catches else calls.awaiting(py, result, awaited)


def raise_if_awaited(py: Python, name: str, arguments: Arguments) -> None:
    """For a built-in function that is called under another name, or by `map`."""
    if (awaited := py.awaited.get(py.rank.frame)) and not arguments.keywords:
        error = _error_of(py, name.rpartition(".")[2], [*map(settled, arguments.positional)])
        if error and error.rpartition(".")[2] in awaited.split():
            exceptions.pass_error(py, Thrown(External(error)))


@intrinsic("require_attribute")
def _require_attribute(py: Python, owner: Value, name: str) -> Steps[Value]:
    is_closed = type(owner) in (Collection, Dictionary, str) and name not in _OF_CONTAINERS
    if isinstance(owner, Instance):
        is_closed = hooks.lacks(owner, name) and not owner.cls.find("__getattribute__")
    if (is_closed or owner is NONE) and not name.startswith("__"):
        found = yield from attributes.find(py, owner, name)
        return exceptions.pass_on(py, hooks.MISSING) if found is None else found
    return (yield from attributes.get(py, owner, name))


def _misuse(name: str, operands: Sequence[Value]) -> str | None:
    """Of an object that is of the wrong type or length, by which programs tell what they were given."""
    first = operands[0] if operands else ""
    is_scalar = first is NONE or type(first) in (int, float) or dtypes.scalar_type(first) is not None
    items = exact_items(first) if type(first) is Collection else None
    match name, operands:
        case "iterate" | "unpack" | "builtins.len" | "builtins.iter" | "builtins.list" | "builtins.tuple", _ if (
            is_scalar
        ):
            return "builtins.TypeError"
        case "getitem" | "builtins.int" | "builtins.float", _ if first is NONE:
            return "builtins.TypeError"
        case "getitem", _ if type(first) in (int, float):
            return "builtins.TypeError"
        case "unpack", [_, count, -1] if items is not None and len(items) != count:
            return "builtins.ValueError"
        case "setitem", [_, int(at), _] if items is not None and not -len(items) <= at < len(items):
            return "builtins.IndexError"
    return None


def _error_of(py: Python, name: str, operands: Sequence[Value]) -> str | None:
    match name, operands:
        case "int" | "float", [str(text)]:
            return None if _is_number(text, int if name == "int" else float) else "builtins.ValueError"
        case "pop", [Dictionary() as owner, key] if dictionaries.lacks(owner, key):
            return "builtins.KeyError"
        case "get_nowait", [Collection(is_exact=True, items=[])]:
            return "queue.Empty"
        case "pop" | "popleft", [Collection(is_exact=True, items=[], kind=kind)]:
            return "builtins.KeyError" if kind == "set" else "builtins.IndexError"
        case "pop", [Collection(is_exact=True, items=items), int(at)] if not -len(items) <= at < len(items):
            return "builtins.IndexError"
        case "index" | "remove", [Collection() as whole, item] if operators.contains(py, whole, item) == 0:
            return "builtins.KeyError" if whole.kind == "set" else "builtins.ValueError"
        case "max" | "min", [Collection(is_exact=True, items=[])]:
            return "builtins.ValueError"
        case "index", [str(text), str(part)] if part not in text:
            return "builtins.ValueError"
    return None


def _is_number(text: str, kind: type[int | float]) -> bool:
    try:
        kind(text)
    except ValueError:
        return False
    return True


@intrinsic("divides_by_zero")
def _divides_by_zero(py: Python, left: Value, right: Value) -> Value:
    """It is never sure: NumPy's integers, which raise nothing, look like Python's here."""
    return py.either() if isinstance(left, int | float | Affine) and settled(right) == 0 else 0


@intrinsic("error")
def _error(py: Python, name: str) -> Value:
    return Thrown(External(f"builtins.{name}"))


@intrinsic("unbound")
def _unbound(py: Python) -> Value:
    return UNBOUND


@intrinsic("is_unbound")
def _is_unbound(py: Python, value: Value) -> Value:
    if (symbol := sole_unknown(value)) and UNBOUND in symbol.candidates:
        py.rank.insist_on(value)
        return py.either()
    return int(value is UNBOUND or value is UNINITIALIZED)


@intrinsic("may_be_undefined")
def _may_be_undefined(py: Python, name: str) -> Value:
    """A shell, a profiler or another module may have added the name."""
    return py.symbols.named(("undefined", name), 0, 1, is_forgotten=True)
