"""The sets of macros that are tried to make an `#if` hold."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

_Value = TypeVar("_Value")

DEFINED = re.compile(r"\bdefined\s*(?:\(\s*(\w+)\s*\)|(\w+))")


def trials(names: Sequence[str], values: Collection[_Value], fewest: int = 0) -> Iterator[dict[str, _Value]]:
    """Each way to give values to some of the names, the fewest names first."""
    return (
        dict(zip(chosen, assigned, strict=True))
        for count in range(fewest, len(names) + 1)
        for chosen in itertools.combinations(names, count)
        for assigned in itertools.product(values, repeat=count)
    )
