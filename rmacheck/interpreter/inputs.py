"""What a program reads from outside. It is unknown, unless the run is given values for it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from rmacheck.interpreter.symbols import Unknown, behind, settled, sole_unknown, unknowns
from rmacheck.interpreter.values import GroupSize, Sampled, Value
from rmacheck.ir.expressions import COMPARISONS
from rmacheck.ir.operators import OPERATORS
from rmacheck.model.location import Location
from rmacheck.model.numbers import Affine

if TYPE_CHECKING:
    from rmacheck.interpreter.rank import Rank

SET_FOR_EACH_RANK = re.compile(r"RANK|ID$|_PE$|_DEVICES$")  # by launchers: PMI_RANK, SLURM_PROCID, CUDA_VISIBLE_DEVICES


class Reading(NamedTuple):
    """Names one act of reading alike in all runs."""

    path: tuple[Location, ...]  # the place, then its callers
    ordinal: int


ARGC = Reading((), 0)
# Among the samples of a function's parameters: the factors for those of the first rank, of the last, and of the others.
FIRST_RANK, LAST_RANK, OTHER_RANKS = Reading((), 1), Reading((), 2), Reading((), 3)
ALL_ARGUMENTS = Reading((), 4)  # with it among the samples, a made-up caller leaves out none


@dataclass(eq=False, slots=True)
class Input:
    """One integer that a run has read and left unknown."""

    readings: list[Reading]  # all that give it
    name: str
    default: int | None = None
    is_stored: bool = False  # so it has the name of its variable
    # The outermost doubts under which it was read. Where these join it with another value, that is its default.
    doubts: set[object] = field(default_factory=set)


@dataclass(slots=True)
class Usage:
    """What a run has done with its inputs. It holds no values, so keeping it does not keep the run's memory."""

    taken: set[Reading] = field(default_factory=set)  # the samples that were read
    tests_for_one_rank: bool = False
    has_overflowed: bool = False  # in an argument of an MPI call
    has_asked_for_node: bool = False
    asked: set[str] = field(default_factory=set)  # `Comm_rank` and `Comm_size`, if they were called
    has_left_out_arguments: bool = False  # a made-up caller has, where numbers or flags have defaults
    has_one_user: bool = False  # it lets only the last rank use an object
    is_life: bool = False  # a made-up caller has made several calls
    use_begins: int | None = None  # among the events of the one rank that a made-up caller lets use an object
    # Calls without source before the first window. One such as `die` or `check(error)` may reject the input.
    sure_unseen_calls: set[tuple[Location, ...]] = field(default_factory=set)
    doubtful_unseen_calls: set[tuple[Location, ...]] = field(default_factory=set)


@dataclass(slots=True)
class Inputs:
    samples: Mapping[Reading, int] = field(default_factory=dict)
    uses_defaults: bool = False  # no argument, option or variable of the environment is given
    shapes: list[Value] = field(default_factory=list)  # the sizes of windows, and the colours that split their ranks
    branched_on: list[Value] = field(default_factory=list)  # the unknown conditions, guessed or not
    optional: dict[Unknown, Value] = field(default_factory=dict)  # what `uses_defaults` would make of these unknowns
    unknown: dict[Reading, Input] = field(default_factory=dict)
    usage: Usage = field(default_factory=Usage)
    _counts: Counter[tuple[int, tuple[Location, ...]]] = field(default_factory=Counter)

    def read(self, rank: Rank, unknown: Value, name: str = "", default: Value | None = None) -> Value:
        """What the program gets where it reads an integer, for which `unknown` stands."""
        path, doubt = tuple(rank.frame.path()), rank.heap.doubt
        reading = Reading(path, self._counts[rank.index, path])
        self._counts[rank.index, path] += doubt is None
        return self._read(reading, unknown, name, default, doubt.outermost if doubt else None)

    def take_from_caller(self, rank: Rank, value: Value, name: str) -> Value:
        """What a made-up caller provides is each rank's own, but one input wherever the ranks first load it alike."""
        symbol = sole_unknown(value)
        if symbol and symbol.is_input and symbol.input is None and symbol.low != symbol.high:
            path = tuple(rank.frame.path())
            reading = Reading(path, self._counts[rank.index, path])
            self._counts[rank.index, path] += 1
            if reading in self.samples:
                self.usage.taken.add(reading)
                own = FIRST_RANK if rank.index == 0 else LAST_RANK if rank.index + 1 == rank.world.size else OTHER_RANKS
                factor = self.samples.get(own, self.samples.get(OTHER_RANKS, 1))
                symbol.low = symbol.high = factor * self.samples[reading]
            else:
                symbol.input = self.unknown.setdefault(reading, Input([reading], name, is_stored=bool(name)))
        return settled(value)

    def count_arguments(self, unknown: Value) -> Value:
        return self._read(ARGC, unknown, "argc", 1, None)

    def or_default(self, unknown: Value, default: Value) -> Value:
        """For an input that is no number, such as the text of a variable of the environment."""
        if symbol := sole_unknown(unknown):
            self.optional[symbol] = default
        return default if self.uses_defaults else unknown

    def is_about_options(self, condition: Value) -> bool:
        return not self.optional.keys().isdisjoint(behind([condition]))

    def by_default(self, condition: Value) -> bool | None:
        """The truth of a test of one input, if that has its default."""
        symbol = sole_unknown(condition)
        operator, term = symbol.test if symbol and symbol.test else ("!=", condition)
        if not isinstance(term, Affine) or len(term.terms) != 1:
            return None
        default = self.optional.get(unknowns(term)[0])
        if not isinstance(default, int):
            return None
        return bool(OPERATORS[operator](term.constant + term.terms[0][1] * default, 0))

    def _read(self, reading: Reading, unknown: Value, name: str, default: Value | None, doubt: object) -> Value:
        if (symbol := sole_unknown(unknown)) is None:
            return unknown
        if reading in self.samples:
            self.usage.taken.add(reading)
            return Sampled(self.samples[reading], doubt)
        symbol.origin = "the program's input"
        known = symbol.input = symbol.input or self.unknown.get(reading) or Input([], name)
        if self.unknown.setdefault(reading, known) is known and reading not in known.readings:
            known.readings.append(reading)
        if doubt is not None:
            known.doubts.add(doubt)
        if default is None:
            return unknown
        known.default, known.is_stored = default if isinstance(default, int) else None, bool(name)
        return self.or_default(unknown, default)

    def note_unseen_call(self, rank: Rank, arguments: Sequence[Value]) -> None:
        if rank.world.size is None or rank.world.is_past_set_up:
            return
        if rank.heap.doubt is not None or any((each := sole_unknown(x)) and each.candidates for x in arguments):
            self.usage.doubtful_unseen_calls.add(tuple(rank.frame.path()))
        elif not arguments or any(each != 0 for each in arguments):
            self.usage.sure_unseen_calls.add(tuple(rank.frame.path()))

    def note_comparison(self, operator: str, left: Value, right: Value) -> None:
        """The number of ranks is an input too."""
        if operator in COMPARISONS and isinstance(left, int) and isinstance(right, int):
            alone = [1 if isinstance(side, GroupSize) else side for side in (left, right)]
            is_about_one = max(alone) <= 2 and min(alone) >= 1
            self.usage.tests_for_one_rank |= is_about_one and OPERATORS[operator](*alone) != OPERATORS[operator](
                left, right
            )


def name_input(value: Value, variable: str) -> None:
    """An input is called after the first variable that holds it."""
    if (symbol := sole_unknown(value)) and symbol.input and not symbol.input.is_stored:
        symbol.input.name, symbol.input.is_stored = variable, True
