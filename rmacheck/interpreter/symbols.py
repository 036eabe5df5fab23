"""The unknown values of one run, with what its path has learnt about them.

There are three kinds. An input is `named`, and is one symbol on all ranks. A rank's own data is `fresh`. What is
`forgotten` may have had only one possible value, so no finding may rest on a guess about it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from rmacheck.interpreter.values import Callee, Foreign, Pointer, Value
from rmacheck.ir.instructions import Branch
from rmacheck.ir.operators import BOUNDED_OPERATORS
from rmacheck.model.numbers import Affine, Number, Symbol, Terms, bounds

if TYPE_CHECKING:
    from rmacheck.interpreter.inputs import Input

MOST_CANDIDATES = 8
EQUALITIES = ("==", "!=")
NEGATED = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_SHARED = (int, float, str)
_NO_BRANCHES: frozenset[Branch] = frozenset()


@dataclass(eq=False, slots=True, repr=False)
class Unknown(Symbol):
    is_input: bool = False  # it came from the caller of an entry, and nothing has written it since
    is_uniform: bool = False  # all ranks have the same value for it
    is_forgotten: bool = False
    input: Input | None = None  # it is this number, wherever the program is given one
    holders: set[int] | None = None  # the ranks that came by it, if it is named after how they did
    test: tuple[str, Affine] | None = None  # it is the truth of comparing this term with zero
    connective: tuple[str, Value, Value] | None = None  # it is the `and` or the `or` of these
    candidates: tuple[Value, ...] = ()  # it is one of these, depending on branches that were summarized
    is_choice: bool = False  # no loop has a part in those, so none is missing
    sources: tuple[Affine, ...] = ()  # it is computed from these
    formula: tuple[Hashable, ...] = ()  # an operator or function, and its operands
    chosen_by: frozenset[Branch] = frozenset()  # guessing these branches would make it known
    home: Hashable = None  # the cell, and the summary, in which it stands for all that was stored
    is_optional: bool = False  # 0 stands for Python's None
    sweeps: bool = False  # it takes every value in its range, as the counter of a summarized loop does

    def operation(self) -> tuple[Callable[[Any, Any], Any], object, object] | None:
        formula = (*self.test, 0) if self.test else self.formula[self.formula[:1] == ("opaque",) :]
        is_numeric = len(formula) == 3 and all(isinstance(each, int | float | Affine) for each in formula[1:])
        function = BOUNDED_OPERATORS.get(str(formula[0])) if is_numeric else None
        return function and (function, formula[1], formula[2])

    def alternatives(self) -> Sequence[Number]:
        if self.test and self.test[0] in EQUALITIES:
            return range(int(self.low), int(self.high) + 1)
        numbers = [each for each in self.candidates if isinstance(each, int | Affine)]
        return numbers if self.is_choice and len(numbers) == len(self.candidates) < MOST_CANDIDATES else ()

    def is_given(self) -> bool:
        return self.input is not None


@dataclass(slots=True)
class _Range:
    low: float = -math.inf
    high: float = math.inf
    excluded: set[int] = field(default_factory=set)


def unknowns(term: Affine) -> list[Unknown]:
    terms: Any = term.terms  # `cast` is a call, and this is the busiest function
    return [terms[0][0]] if len(terms) == 1 else [symbol for symbol, _ in terms]


def sole_unknown(value: Value) -> Unknown | None:
    """The symbol, if the value is nothing but one."""
    if type(value) is Affine and not value.constant and len(value.terms) == 1:
        symbol, factor = value.terms[0]
        return symbol if factor == 1 and type(symbol) is Unknown else None
    return None


def is_uniform(value: Value) -> bool:
    return isinstance(value, Affine) and all(symbol.is_uniform for symbol in unknowns(value))


def is_forgotten(value: Value) -> bool:
    for symbol in unknowns(value) if type(value) is Affine else ():  # noqa: SIM110 (`any` takes three times as long)
        if symbol.is_forgotten:
            return True
    return False


def may_be_shared(value: Value) -> bool:
    """Whether other ranks may come by the same value."""
    if type(value) is not Affine:
        return isinstance(value, _SHARED)
    for symbol in unknowns(value):  # noqa: SIM110
        if not symbol.is_uniform and symbol.holders is None:
            return False
    return True


def behind(values: Iterable[Value], *, through_joins: bool = False) -> Iterator[Unknown]:
    """The symbols of these values, and all that they are computed from."""
    pending = [symbol for value in values if isinstance(value, Affine) for symbol in unknowns(value)]
    seen: set[Unknown] = set()
    while pending:
        if (symbol := pending.pop()) not in seen:
            seen.add(symbol)
            sources = (*symbol.sources, *symbol.candidates) if through_joins else symbol.sources
            pending += (each for source in sources if isinstance(source, Affine) for each in unknowns(source))
            yield symbol


def settled(value: Value) -> Value:
    """The value as a plain integer, if what is known leaves only one."""
    if type(value) is not Affine:
        return value
    total = value.constant
    for symbol, factor in value.terms:
        if symbol.low != symbol.high:
            return value
        total += factor * int(symbol.low)
    return total


class Symbols:
    """Shared by all ranks: a symbol that is named alike on two ranks has the same value on both."""

    def __init__(self) -> None:
        self.count = 0
        self.products: dict[tuple[Affine, Affine], Number] = {}  # subscripts ask for the same ones again and again
        self.assumed: list[tuple[Affine, bool]] = []  # the conditions of the path
        self.required: set[tuple[Affine, bool]] = set()  # those of them without which the program fails
        self._named: dict[Hashable, Affine] = {}
        self._facts: dict[Terms, _Range] = {}
        self._pairs: dict[Symbol, dict[Terms, _Range]] = {}  # the facts about a symbol and one other

    def new(self, low: float = -math.inf, high: float = math.inf) -> tuple[Unknown, Affine]:
        self.count += 1
        symbol = Unknown(self.count, "", low, high)
        return symbol, Affine(((symbol, 1),))

    def fresh(self, low: float = -math.inf, high: float = math.inf, origin: str = "") -> Affine:
        symbol, term = self.new(low, high)
        symbol.origin = origin
        return term

    def forgotten(self, origin: str = "", candidates: tuple[Value, ...] = ()) -> Affine:
        symbol, term = self.new()
        symbol.origin, symbol.candidates, symbol.is_forgotten = origin, candidates, True
        return term

    def shared(self, key: Hashable, rank: int) -> Affine:
        """The unknown for a key that other ranks may or may not come to, such as a file's name."""
        symbol = unknowns(term := self.named(key, is_uniform=False))[0]
        symbol.holders = {rank, *(symbol.holders or ())}
        return term

    def named(
        self,
        key: Hashable,
        low: float = -math.inf,
        high: float = math.inf,
        *,
        is_input: bool = False,
        is_uniform: bool = True,
        is_forgotten: bool = False,
    ) -> Affine:
        """The one unknown for a key, such as a pure function with its arguments."""
        if (term := self._named.get(key)) is None:
            symbol, term = self.new(low, high)
            symbol.is_input, symbol.is_uniform, symbol.is_forgotten = is_input, is_uniform, is_forgotten
            symbol.origin = "what the caller provides" if is_input else ""
            self._named[key] = term
        return term

    def has(self, key: Hashable) -> bool:
        return key in self._named

    def derived(self, key: tuple[Hashable, ...], low: float = -math.inf, high: float = math.inf) -> Affine:
        """Like `named`, for a result that would be known if the unknowns in its key were."""
        if (term := self._named.get(key)) is None:
            symbol, term = self.new(low, high)
            self._named[key] = term
            symbol.formula, symbol.sources = key, tuple([part for part in key if type(part) is Affine])
            symbol.is_uniform = is_shared = True
            chosen_by: frozenset[Branch] | None = _NO_BRANCHES
            for part in symbol.sources:
                for source in unknowns(part):
                    symbol.origin = symbol.origin or source.origin
                    symbol.is_forgotten |= source.is_forgotten
                    if not source.is_uniform:
                        symbol.is_uniform, is_shared = False, is_shared and source.holders is not None
                    chosen_by = chosen_by | source.chosen_by if chosen_by is not None and source.chosen_by else None
            symbol.chosen_by = chosen_by or _NO_BRANCHES
            if is_shared and not symbol.is_uniform:
                symbol.holders = set()
        return term

    def compare(self, operator: str, difference: Number) -> Number:
        """The truth of `difference <operator> 0`: 1, 0, or a symbol that stands for it."""
        known = self._holds(operator, difference)
        if known is not None:
            return int(known)
        assert isinstance(difference, Affine)
        tested = sole_unknown(difference)
        if tested and tested.test and operator in EQUALITIES:
            return difference if operator == "!=" else self.compare(NEGATED[tested.test[0]], tested.test[1])
        term = self.derived((operator, difference), 0, 1)
        unknowns(term)[0].test = operator, difference
        return term

    def connect(self, operator: str, left: Value, right: Value) -> Value:
        """The truth of `left and right`, or of `left or right`."""
        decisive = operator == "or"
        truths = self.truth(left), self.truth(right)
        if decisive in truths or None not in truths:
            return int(decisive if decisive in truths else not decisive)
        if not isinstance(left, Affine | int) or not isinstance(right, Affine | int):
            return self.fresh(0, 1)
        if truths != (None, None):
            return self.compare("!=", left if truths[0] is None else right)
        term = self.derived((operator, left, right), 0, 1)
        unknowns(term)[0].connective = operator, left, right
        return term

    def truth(self, value: Value) -> bool | None:
        if isinstance(value, int | float):
            return bool(value)
        if isinstance(value, Affine):
            return self._holds("!=", value)
        if isinstance(value, Foreign):
            return value.truth()
        return True if isinstance(value, Pointer | Callee | str) else None

    def assume(self, value: Value, truth: bool, *, is_required: bool = False) -> None:
        if isinstance(value, Affine):
            self.assumed.append((value, truth))
            if is_required:
                self._require(value, truth)
            self._learn("!=" if truth else "==", value)

    def _require(self, value: Affine, truth: bool) -> None:
        self.required.add((value, truth))
        if (symbol := sole_unknown(value)) and symbol.connective and truth == (symbol.connective[0] == "and"):
            for part in (each for each in symbol.connective[1:] if isinstance(each, Affine)):
                self._require(part, truth)

    def _holds(self, operator: str, difference: Number) -> bool | None:
        low, high = bounds(difference)
        excludes_zero = False
        if isinstance(difference, Affine) and low != high:
            if (implied := self._implied(difference)) is not None:
                low = high = implied
            elif self._facts:
                terms, sign, constant = _normalized(difference)
                if known := self._facts.get(terms):
                    ends = sign * (known.low + constant), sign * (known.high + constant)
                    low, high = max(low, min(ends)), min(high, max(ends))
                    excludes_zero = -constant in known.excluded
        if operator in EQUALITIES:
            is_zero = True if low == high == 0 else False if low > 0 or high < 0 or excludes_zero else None
            return None if is_zero is None else is_zero == (operator == "==")
        if operator in ("<", ">="):
            is_negative = True if high < 0 else False if low >= 0 else None
            return None if is_negative is None else is_negative == (operator == "<")
        is_positive = True if low > 0 else False if high <= 0 else None
        return None if is_positive is None else is_positive == (operator == ">")

    def _implied(self, term: Affine) -> int | None:
        """The value of a term of one condition, if what was learnt since it was computed decides that."""
        if len(term.terms) != 1:
            return None
        symbol, truth = unknowns(term)[0], None
        if symbol.test:
            truth = self._holds(*symbol.test)
        elif symbol.connective:
            operator, left, right = symbol.connective
            truths = self.truth(left), self.truth(right)
            decisive = operator == "or"
            truth = decisive if decisive in truths else None if None in truths else not decisive
        return None if truth is None else term.terms[0][1] * truth + term.constant

    def _learn(self, operator: str, difference: Affine) -> None:
        terms, sign, constant = _normalized(difference)
        operator = operator if sign > 0 else _MIRRORED[operator]
        known = self._facts.setdefault(terms, _Range(*bounds(Affine(terms))))
        if operator == "!=":
            known.excluded.add(-constant)
        if operator in ("==", ">=", ">"):
            known.low = max(known.low, -constant + (operator == ">"))
        if operator in ("==", "<=", "<"):
            known.high = min(known.high, -constant - (operator == "<"))
        while known.low in known.excluded:
            known.low += 1
        while known.high in known.excluded:
            known.high -= 1
        if len(terms) == 2:
            for symbol, _ in terms:
                self._pairs.setdefault(symbol, {})[terms] = known
        elif len(terms) == 1 and known.low <= known.high:
            self._narrow(cast(Unknown, terms[0][0]), terms[0][1], known)
            self._narrow_partners(terms[0][0])

    def _narrow_partners(self, symbol: Symbol) -> None:
        """Once a size is known to be 1, a rank that is below it cannot be guessed to be 1 too."""
        for terms, known in list(self._pairs.get(symbol, {}).items()):
            own, (partner, factor) = terms if terms[0][0] is symbol else terms[::-1]
            low, high = bounds(Affine((own,)))
            ends = known.low - high, known.high - low
            rest = _Range(*ends) if factor > 0 else _Range(-ends[1], -ends[0])
            if partner.low < partner.high:
                self._narrow(cast(Unknown, partner), abs(factor), rest)

    def _narrow(self, symbol: Unknown, factor: int, known: _Range) -> None:
        if known.low > -math.inf:
            symbol.low = max(symbol.low, -(-known.low // factor))
        if known.high < math.inf:
            symbol.high = max(min(symbol.high, known.high // factor), symbol.low)
        if symbol.low != symbol.high:
            return
        truth = bool(symbol.low)
        if symbol.test:
            self._learn(symbol.test[0] if truth else NEGATED[symbol.test[0]], symbol.test[1])
        elif symbol.connective and truth == (symbol.connective[0] == "and"):
            self.assume(symbol.connective[1], truth)
            self.assume(symbol.connective[2], truth)


def _normalized(term: Affine) -> tuple[Terms, int, int]:
    """`(terms, sign, constant)` such that the term is `sign * (terms + constant)` and the first factor is positive."""
    if term.terms[0][1] > 0:
        return term.terms, 1, term.constant
    return tuple([(symbol, -factor) for symbol, factor in term.terms]), -1, -term.constant
