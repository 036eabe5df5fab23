"""What the binary operators give for known numbers. `**` and `<<` have no bound here."""

from __future__ import annotations

import operator
from array import array
from collections.abc import Callable
from typing import Any


def rounded(value: float, size: int) -> float:
    """To what a floating-point type of that many bytes holds."""
    return array("f", [value])[0] if size == 4 else value


def _divide(left: float, right: float) -> float:
    if isinstance(left, float) or isinstance(right, float):
        return left / right
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda left, right: left - right * int(_divide(left, right)),
    "//": operator.floordiv,
    "mod": operator.mod,
    "**": operator.pow,
    "min": min,
    "max": max,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": lambda left, right: int(left == right),
    "!=": lambda left, right: int(left != right),
    "<": lambda left, right: int(left < right),
    "<=": lambda left, right: int(left <= right),
    ">": lambda left, right: int(left > right),
    ">=": lambda left, right: int(left >= right),
    "and": lambda left, right: int(bool(left and right)),
    "or": lambda left, right: int(bool(left or right)),
}


def _bounded(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def apply(left: float, right: float) -> Any:
        if abs(right) > LARGEST_EXPONENT or abs(left) > 1 << LARGEST_EXPONENT:
            raise OverflowError
        return function(left, right)

    return apply


LARGEST_EXPONENT = 128
BOUNDED_OPERATORS = OPERATORS | {name: _bounded(OPERATORS[name]) for name in ("**", "<<")}
