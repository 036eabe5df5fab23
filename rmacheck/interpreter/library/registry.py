"""Finds the model of a function that has no source."""

from __future__ import annotations

import importlib
import inspect
import pkgutil
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from rmacheck.analysis.effects import Behaviour
from rmacheck.interpreter.values import Steps, Value

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank


@dataclass(frozen=True, slots=True)
class LibraryCall:
    name: str
    arguments: Sequence[Value]
    texts: Sequence[str]  # may be shorter than `arguments`
    read_only: Sequence[int] = ()  # as in `Call`

    def text(self, index: int) -> str:
        return self.texts[index] if index < len(self.texts) else ""


Model: TypeAlias = Callable[["Rank", LibraryCall], Steps[Value]]
_Function = TypeVar("_Function", bound=Callable[..., Any])

# The operations of a language's runtime. They are most of its steps, so they return a value at once where they can.
Intrinsic: TypeAlias = Callable[["Rank", Sequence[str], Sequence[Value]], "Value | Steps[Value]"]
INTRINSICS: dict[str, Intrinsic] = {}

_MODELS: dict[str, Model] = {}
_BEHAVIOURS: dict[Model, Behaviour] = {}
_PATTERNS: list[tuple[re.Pattern[str], Model]] = []


def model(*names: str | re.Pattern[str], does: Behaviour = Behaviour.ACTS) -> Callable[[_Function], _Function]:
    """Register `function(rank, call)`, which returns the result. A generator may also call back, or wait.

    `does` says all that it does to the program's memory, which lets its callers be passed over.
    """

    def register(function: _Function) -> _Function:
        def as_steps(rank: Rank, call: LibraryCall) -> Steps[Value]:
            yield from ()
            result: Value = function(rank, call)
            return result

        steps = function if inspect.isgeneratorfunction(function) else as_steps
        _BEHAVIOURS[steps] = does
        for name in names:
            if isinstance(name, str):
                _MODELS[name] = steps
            else:
                _PATTERNS.append((name, steps))
        return function

    return register


@cache
def find_model(name: str) -> Model | None:
    _import_models("rmacheck.interpreter.library")
    return _MODELS.get(name) or next((steps for pattern, steps in _PATTERNS if pattern.fullmatch(name)), None)


def behaviour_of(name: str) -> Behaviour:
    if find_intrinsic(name):
        return Behaviour.ACTS
    return _BEHAVIOURS[found] if (found := find_model(name)) else Behaviour.UNSEEN


@cache
def find_intrinsic(name: str) -> Intrinsic | None:
    if name.startswith("py."):
        _import_models("rmacheck.interpreter.python")
    return INTRINSICS.get(name)


@cache
def _import_models(package: str) -> None:
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        importlib.import_module(module.name)
