"""The errors that built-in functions and operators are known to raise."""

from __future__ import annotations

from collections.abc import Generator, Sequence

from rmacheck.interpreter.library.registry import INTRINSICS
from rmacheck.interpreter.python import calls, dictionaries, operators
from rmacheck.interpreter.python.objects import STOP_ITERATION, Collection, Dictionary, External, Partial, Thrown
from rmacheck.interpreter.python.runtime import Python, intrinsic
from rmacheck.interpreter.symbols import settled
from rmacheck.interpreter.values import Steps, Value
from rmacheck.model.numbers import Affine


@intrinsic("attempt_built_in")
def _attempt_built_in(py: Python, awaited: str, callee: Value, shape: str, *values: Value) -> Steps[Value] | Value:
    function, first = (callee.callee, callee.first) if isinstance(callee, Partial) else (callee, ())
    if isinstance(function, External) and "=" not in shape and "*" not in shape:
        if function.name == "builtins.next" and len(values) == 1 and not first:
            return calls.attempt_call(py, awaited, callee, "_ _", *values, Thrown(STOP_ITERATION))
        if error := _error_of(py, function.name.rpartition(".")[2], [*map(settled, (*first, *values))]):
            return Thrown(External(error))
    return calls.attempt_call(py, awaited, callee, shape, *values)


@intrinsic("operate")
def _operate(py: Python, awaited: str, catches: int, name: str, *operands: Value) -> Steps[Value] | Value:
    """Another intrinsic, which may run a property, an operator's method or a generator."""
    result = INTRINSICS[f"py.{name}"](py.rank, py.texts, operands)
    if not isinstance(result, Generator):
        return result
    return calls.attempt(py, result, awaited) if catches else calls.awaiting(py, result, awaited)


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
