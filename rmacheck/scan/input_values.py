"""Finds values for a run's inputs that keep it on its path, by trying a few for each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

from rmacheck.interpreter.inputs import Input, Inputs
from rmacheck.interpreter.symbols import EQUALITIES, Symbols, Unknown, behind, sole_unknown, unknowns
from rmacheck.interpreter.values import Value
from rmacheck.model.formulas import value_of
from rmacheck.model.numbers import Affine

_LARGE = 1 << 20

Values: TypeAlias = Mapping[Input, int]


def inputs_behind(values: Iterable[Value], *, through_joins: bool = True) -> list[Input]:
    return list(dict.fromkeys(each.input for each in behind(values, through_joins=through_joins) if each.input))


class Path:
    """What a run has found out about its inputs."""

    def __init__(self, inputs: Inputs, symbols: Symbols, arguments: Sequence[Value]) -> None:
        """`arguments` are the unknown ones of its RMA calls."""
        self._inputs, self._symbols, self._arguments = inputs, symbols, arguments
        self.inputs = list(dict.fromkeys(inputs.unknown.values()))  # in the order in which they were read

    @cached_property
    def shaping(self) -> list[Input]:
        """Those on which its windows' sizes or members depend."""
        found = inputs_behind(self._inputs.shapes)
        return [each for each in self.inputs if each in found]

    @property
    def has_switch(self) -> bool:
        """Whether a size is computed from a comparison of an input, as in `n * (rank == 0)`."""
        return bool(
            inputs_behind(each.test[1] for each in behind(self._inputs.shapes, through_joins=True) if each.test)
        )

    @cached_property
    def passed(self) -> list[Input]:
        """Those on which the arguments of its RMA calls depend."""
        return inputs_behind(self._arguments)

    @cached_property
    def tested(self) -> list[Input]:
        return inputs_behind(self._inputs.branched_on, through_joins=False)

    @property
    def asks_for_options(self) -> bool:
        """Whether the program does anything with an input that has a default."""
        used = [*self._inputs.branched_on, *self._inputs.shapes, *self._arguments]
        optional = {each for each, default in self._inputs.optional.items() if sole_unknown(default) is not each}
        return not optional.isdisjoint(behind(used, through_joins=True))

    def thresholds(self, of: Input) -> list[int]:
        """The numbers that the program compares an input with."""
        tests = (each.test[1] for each in behind(self._inputs.branched_on) if each.test)
        simple = (test for test in tests if len(test.terms) == 1 and unknowns(test)[0].input is of)
        return sorted({-test.constant // test.terms[0][1] for test in simple})

    def limit(self, of: Input) -> int | None:
        """The largest value that the program's own checks accept or cut it down to, if they name one."""
        checks = self._checks(of)
        for threshold in reversed(self.thresholds(of)):
            for value in (threshold, threshold - 1):
                if _hold(checks, {of: value}) and not any(_hold(checks, {of: more}) for more in (value + 1, 2 * value)):
                    return value
        return max((value for value in self._clamps(of) if _hold(checks, {of: value})), default=None)

    def _clamps(self, of: Input) -> Iterator[int]:
        """As 8 is in `min(n, 8)` and in `if (n > 8) n = 8`."""
        for each in behind((*self._inputs.shapes, *self._arguments), through_joins=True):
            is_minimum = each.formula[:2] == ("opaque", "min")
            choices = each.formula[2:] if is_minimum else each.candidates
            if of in inputs_behind(choice for choice in choices if isinstance(choice, Affine)):
                numbers = (choice for choice in choices if type(choice) is int)
                yield from (number for number in numbers if is_minimum or number in self.thresholds(of))

    def _checks(self, of: Input) -> list[tuple[Affine, bool]]:
        return [fact for fact in self._facts[of] if fact in self._symbols.required]

    def _falls_through(self, of: Input, value: int) -> bool:
        """Whether the value is none of several that the program asks for by turns, which nobody is meant to give."""
        tests = (each for each in behind(condition for condition, _ in self._facts[of]) if each.test)
        equalities = (each.test[1] for each in tests if each.test and each.test[0] in EQUALITIES)
        cases = {each for each in equalities if len(each.terms) == 1 and unknowns(each)[0].input is of}
        return len(cases) > 1 and all(_value(case, {of: value}) != 0 for case in cases)

    def solve(self, candidates: Mapping[Input, Sequence[int]], *, may_stray: bool = False) -> Values | None:
        """The first of each input's candidates that agrees with the path, and with the values before it.

        If it `may_stray`, one that only passes the program's checks will do, as the path may be impossible.
        """
        values: dict[Input, int] = {}
        for each, numbers in candidates.items():
            demands = (self._facts[each], *([self._checks(each)] if may_stray else ()))
            fitting = (number for facts in demands for number in numbers if _hold(facts, {**values, each: number}))
            if (found := next(fitting, None)) is None:
                return None
            values[each] = found
        return values

    def has_default(self, of: Input) -> bool:
        """Whether its default surely meets all that the path has assumed of it."""
        facts, values = self._facts.get(of), {of: of.default or 0}
        is_known = facts and all(_value(condition, values) is not None for condition, _ in facts)
        return of.default is not None and bool(is_known) and _hold(facts or (), values)

    def small_values(self, of: Input) -> Iterator[int]:
        """Its default, then the least numbers, then those around its thresholds."""
        if of.default is not None:
            yield of.default
        near = (threshold + step for threshold in self.thresholds(of) for step in (0, 1, -1))
        yield from (value for value in (1, 2, 0, 3, 4, *near, -1, _LARGE) if not self._falls_through(of, value))

    @cached_property
    def _facts(self) -> dict[Input, list[tuple[Affine, bool]]]:
        facts: dict[Input, list[tuple[Affine, bool]]] = {each: [] for each in self.inputs}
        for fact in self._symbols.assumed:
            for each in inputs_behind([fact[0]], through_joins=False):
                facts.setdefault(each, []).append(fact)
        return facts


def _hold(facts: Iterable[tuple[Affine, bool]], values: Values) -> bool:
    """Whether none of them is known to be false."""
    return all((found := _value(condition, values)) is None or bool(found) == truth for condition, truth in facts)


def _value(term: object, values: Values) -> float | None:
    return value_of(
        term, lambda symbol: values.get(symbol.input) if isinstance(symbol, Unknown) and symbol.input else None
    )
