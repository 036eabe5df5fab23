"""The errors that built-in functions and operators are known to raise."""

from __future__ import annotations

from collections import OrderedDict, defaultdict, deque
from collections.abc import Generator, Sequence

from rmacheck.interpreter.library.registry import INTRINSICS
from rmacheck.interpreter.python import attributes, calls, dictionaries, dtypes, exceptions, operators
from rmacheck.interpreter.python.objects import (
    NONE,
    STOP_ITERATION,
    Collection,
    Dictionary,
    External,
    Instance,
    Partial,
    Thrown,
    exact_items,
)
from rmacheck.interpreter.python.runtime import Python, intrinsic
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import Steps, Value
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


@intrinsic("require_attribute")
def _require_attribute(py: Python, owner: Value, name: str) -> Steps[Value]:
    is_closed = type(owner) in (Collection, Dictionary, str) and name not in _OF_CONTAINERS
    if isinstance(owner, Instance) and not (owner.is_open or owner.is_input):
        is_closed = owner.cls.find(name) is None and set(owner.cls.foreign_bases()) <= {External("builtins.object")}
    if (is_closed or owner is NONE) and not name.startswith("__"):
        found = yield from attributes.find(py, owner, name)
        return exceptions.pass_on(py, Thrown(External("builtins.AttributeError"))) if found is None else found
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


@intrinsic("division_error")
def _division_error(py: Python) -> Value:
    return Thrown(External("builtins.ZeroDivisionError"))
