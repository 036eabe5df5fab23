"""A cached property without the lock that Python 3.11's takes, which is felt on every node."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")


class cached(Generic[_Value]):  # noqa: N801
    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        self._compute = compute
        self._name = compute.__name__

    def __get__(self, instance: object, owner: type) -> _Value:
        value = instance.__dict__[self._name] = self._compute(instance)
        return value
