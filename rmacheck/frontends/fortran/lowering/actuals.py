"""An actual argument, before it is known how it will be passed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from rmacheck.frontends.fortran.lowering import accesses
from rmacheck.frontends.fortran.lowering.context import Context
from rmacheck.frontends.fortran.lowering.types import FortranType
from rmacheck.frontends.fortran.lowering.values import Place, Value


@dataclass(unsafe_hash=True, slots=True)
class Actual:
    text: str
    keyword: str
    operand: Place | Value

    @property
    def type(self) -> FortranType:
        return self.operand.type

    @property
    def place(self) -> Place | None:
        return self.operand if isinstance(self.operand, Place) else None

    def value(self, context: Context) -> Value:
        return accesses.value_of(context, self.operand)


def by_name(actuals: Sequence[Actual], names: Sequence[str]) -> dict[str, Actual] | None:
    """None if the arguments do not fit the names."""
    given = {each.keyword or (names[at] if at < len(names) else ""): each for at, each in enumerate(actuals)}
    return given if len(given) == len(actuals) and given.keys() <= set(names) else None
