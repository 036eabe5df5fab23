"""Integers that may be known only as a sum of symbols."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias


@dataclass(eq=False, slots=True)
class Symbol:
    """An integer that the source does not fix. Its range narrows as a path learns about it."""

    id: int
    name: str = ""
    low: float = -math.inf
    high: float = math.inf
    origin: str = ""  # completes "it depends on ...", where that is known

    def __repr__(self) -> str:
        return self.name or f"?{self.id}"

    def operation(self) -> tuple[Callable[[Any, Any], Any], object, object] | None:
        """The function and the operands of which it is the result."""
        return None

    def alternatives(self) -> Sequence[Number]:
        """The numbers of which it is surely one."""
        return ()

    def is_given(self) -> bool:
        """Whether a run can be given a value for it, which tells more than trying some in its place."""
        return False


Terms: TypeAlias = tuple[tuple[Symbol, int], ...]


@dataclass(unsafe_hash=True, slots=True)  # never changed, but a frozen class is much slower to make
class Affine:
    """`constant` plus each symbol times its factor. Terms are sorted by symbol id, and there is at least one."""

    terms: Terms
    constant: int = 0

    def __add__(self, other: Number) -> Number:
        if isinstance(other, int):
            return Affine(self.terms, self.constant + other)
        ours, theirs, constant = self.terms, other.terms, self.constant + other.constant
        if ours[-1][0].id < theirs[0][0].id:
            return Affine(ours + theirs, constant)
        if theirs[-1][0].id < ours[0][0].id:
            return Affine(theirs + ours, constant)
        factors = dict(ours)
        for symbol, factor in theirs:
            factors[symbol] = factors.get(symbol, 0) + factor
        terms = tuple(sorted([term for term in factors.items() if term[1]], key=lambda term: term[0].id))
        return Affine(terms, constant) if terms else constant

    def __radd__(self, other: int) -> Number:
        return self + other

    def __mul__(self, scale: int) -> Number:
        if scale in (0, 1):
            return self if scale else 0
        return Affine(tuple([(symbol, factor * scale) for symbol, factor in self.terms]), self.constant * scale)

    def __rmul__(self, scale: int) -> Number:
        return self * scale

    def __neg__(self) -> Number:
        return self * -1

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: int) -> Number:
        return -self + other

    def without(self, symbol: Symbol) -> Number:
        terms = tuple([term for term in self.terms if term[0] is not symbol])
        return Affine(terms, self.constant) if terms else self.constant

    def __repr__(self) -> str:
        parts = [repr(symbol) if factor == 1 else f"{factor}*{symbol!r}" for symbol, factor in self.terms]
        return " + ".join([*parts, str(self.constant)] if self.constant else parts).replace("+ -", "- ")


Number: TypeAlias = int | Affine


def bounds(number: Number) -> tuple[float, float]:
    """The least and the greatest value that a number can have."""
    if isinstance(number, int):
        return number, number
    low: float = number.constant
    high = low
    for symbol, factor in number.terms:
        low += factor * (symbol.low if factor > 0 else symbol.high)
        high += factor * (symbol.high if factor > 0 else symbol.low)
    return low, high


def _bounds_of_difference(left: Number, right: Number) -> tuple[float, float]:
    if isinstance(left, Affine) and isinstance(right, Affine):
        return bounds(left.constant - right.constant if left.terms == right.terms else left - right)
    (low, high), (other_low, other_high) = bounds(left), bounds(right)
    return low - other_high, high - other_low


def equal(left: Number | None, right: Number | None) -> bool | None:
    """Whether two numbers are the same; None if that cannot be told."""
    if left is None or right is None:
        return None
    if isinstance(left, int) and isinstance(right, int):
        return left == right
    low, high = _bounds_of_difference(left, right)
    if low == high == 0:
        return True
    return False if low > 0 or high < 0 else None


def less(left: Number | None, right: Number | None) -> bool | None:
    """Whether `left < right`; None if that cannot be told."""
    if left is None or right is None:
        return None
    if isinstance(left, int) and isinstance(right, int):
        return left < right
    low, high = _bounds_of_difference(left, right)
    if high < 0:
        return True
    return False if low >= 0 else None


def product(left: Number | None, right: Number | None) -> Number | None:
    """`left * right`; None if that is no longer affine."""
    if left is None or right is None:
        return None
    if isinstance(left, int):
        return right * left
    return left * right if isinstance(right, int) else None
