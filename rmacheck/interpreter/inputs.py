"""The integers that a program reads, which are unknown unless a run is given samples for them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.interpreter.symbols import Unknown, sole_unknown, unknowns
from rmacheck.interpreter.values import Overflowed, Sampled, Value
from rmacheck.model.location import Location
from rmacheck.model.numbers import Affine

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

SET_FOR_EACH_RANK = re.compile(r"RANK|ID$|_PE$")  # by launchers, as are PMI_RANK, SLURM_PROCID and ALPS_APP_PE


class Reading(NamedTuple):
    """Names one act of reading alike in all runs."""

    path: tuple[Location, ...]  # the place, then its callers
    ordinal: int


Input = tuple[Reading, ...]  # all that give the same number


@dataclass(slots=True)
class Inputs:
    samples: Mapping[Reading, int] = field(default_factory=dict)
    window_sizes: list[Value] = field(default_factory=list)
    _readings: dict[Unknown, list[Reading]] = field(default_factory=dict)
    _counts: Counter[tuple[int, tuple[Location, ...]]] = field(default_factory=Counter)

    def read(self, rank: Rank, unknown: Value, name: str = "", default: Value | None = None) -> Value:
        """What the program gets where it reads an integer, for which `unknown` stands."""
        if (symbol := sole_unknown(unknown)) is None:
            return unknown
        path, doubt = tuple(rank.frame.path()), rank.heap.doubt
        reading = Reading(path, self._counts[rank.index, path])
        self._counts[rank.index, path] += doubt is None
        if reading in self.samples:
            return Sampled(self.samples[reading], doubt.outermost if doubt else None)
        symbol.origin = "the program's input"
        self._readings.setdefault(symbol, []).append(reading)
        return unknown

    @property
    def has_overflowed(self) -> bool:
        return any(isinstance(size, Overflowed) for size in self.window_sizes)

    def behind_window_sizes(self) -> list[Input]:
        found: set[Unknown] = set()
        pending = list(self.window_sizes)
        while pending:
            value = pending.pop()
            for symbol in set(unknowns(value)) - found if isinstance(value, Affine) else ():
                found.add(symbol)
                pending += (*symbol.sources, *symbol.candidates)
        inputs: list[Input] = []
        for symbol, readings in self._readings.items():
            if symbol in found and not any(reading in known for known in inputs for reading in readings):
                inputs.append(tuple(dict.fromkeys(readings)))
        return inputs
