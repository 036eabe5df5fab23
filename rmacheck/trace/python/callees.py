"""Tells the functions that can hide no load or store of an array that they are given."""

from __future__ import annotations

import builtins
import sys
from types import BuiltinMethodType, FunctionType, MethodType, ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

_READERS = ("format", "iter", "reversed", "round")
BUILTINS = {id(value): value for name, value in vars(builtins).items() if name not in _READERS}

_KEEPERS = ("builtins", "collections", "dataclasses", "functools", "types", "weakref")  # they only hold what they get
_MOST_WRAPPERS = 8


def is_transparent(function: Any, instrumented: Container[str]) -> bool:
    """`instrumented` are the paths of the modules whose own loads and stores are recorded."""
    function = _unwrapped(function, instrumented)
    kind, name = type(function), ""
    if kind is FunctionType:
        if function.__code__.co_filename in instrumented:
            return True
        module, name = function.__module__, function.__name__
    elif issubclass(kind, BuiltinMethodType):
        owner, name = function.__self__, function.__name__
        if owner is builtins:
            return name not in _READERS
        module = function.__module__ if owner is None or type(owner) is ModuleType else _class_of(owner).__module__
    elif issubclass(kind, type):
        module, name = function.__module__, function.__name__
        if module == "builtins":
            return name not in _READERS
    elif kind.__module__.startswith(("numpy", "_cython_")):
        module, name = function.__module__, getattr(function, "__name__", "")
    else:
        module = kind.__module__
    package = str(module).partition(".")[0]
    if package == "mpi4py":  # its other methods pickle
        return not name.islower() or name in ("buffer", "memory", "frombuffer")
    if package == "numpy":
        return name == "ndarray"
    return package in _KEEPERS or getattr(sys.modules.get(module), "__dict__", {}).get("__file__") in instrumented


def _class_of(value: Any) -> Any:
    return value if issubclass(type(value), type) else type(value)


def _unwrapped(function: Any, instrumented: Container[str]) -> Any:
    for _ in range(_MOST_WRAPPERS):
        kind = type(function)
        if kind is MethodType:
            function = function.__func__
        elif kind.__module__ == "functools" and kind.__name__ == "partial":
            function = function.func
        elif kind is FunctionType and function.__code__.co_filename not in instrumented:
            function = vars(function).get("__wrapped__", function)
    return function
