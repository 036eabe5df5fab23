"""What numbers with unknowns come to, when values are tried for those."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import prod

from rmacheck.model.numbers import Affine, Number, Symbol, less

_DEEPEST = 8  # formulas share their parts, so deeper ones could take exponential time
_LARGE = 1 << 40
_ROUNDING = 1 << 10  # an excess below this part of the room may be what a size that divides evenly avoids
_MOST_PARTS, _MOST_TRIES = 40, 512


def value_of(term: object, given: Callable[[Symbol], object], depth: int = 0) -> float | None:
    """`given` has a number or a term for a symbol, or None to leave it to the symbol's operation."""
    if not isinstance(term, Affine):
        return term if isinstance(term, int | float) else None
    total: float = term.constant
    for symbol, factor in term.terms:
        if depth > _DEEPEST or (part := _symbol_value(symbol, given, depth + 1)) is None:
            return None
        total += factor * part
    return total


def _symbol_value(symbol: Symbol, given: Callable[[Symbol], object], depth: int) -> float | None:
    if (value := given(symbol)) is not None:
        return value_of(value, given, depth)
    if (operation := symbol.operation()) is None:
        return None
    left, right = (value_of(operand, given, depth) for operand in operation[1:])
    try:
        result = None if left is None or right is None else operation[0](left, right)
    except (ArithmeticError, TypeError, ValueError):
        return None
    return result if isinstance(result, int | float) else None


def exceeds(need: Number | None, room: Number | None) -> bool:
    """Whether more bytes are needed than there are, whatever the unknowns that size the room, unless it is empty.

    So `8 * n` exceeds `n` and `8 * n / 2`. An unknown of the need alone may be just small enough.
    """
    if (known := less(room, need)) is not None or not isinstance(room, Affine):
        return bool(known)
    leaves, others = _leaves(room), _leaves(need)
    if not all(leaves.values()) or not all(each in leaves or each.alternatives() for each in others):
        return False
    rooms = []
    for tried in _tries(leaves | others):
        if (there := value_of(room, tried.get) or 0) > 0:
            if (value_of(need, tried.get) or 0) <= there + there // _ROUNDING:
                return False
            rooms.append(there)
    # A room that stays small, as a remainder does, has sizes that were not tried.
    is_chosen = all(each.alternatives() for each in leaves)
    return bool(rooms) and (is_chosen or max(rooms) > _LARGE // _ROUNDING)


def ratio(need: Number, room: Number) -> float | None:
    """Of the two for large unknowns, at its least."""
    pairs = [(value_of(need, x.get), value_of(room, x.get)) for x in _tries(_at_large(_leaves(room) | _leaves(need)))]
    least = min((wanted / there for wanted, there in pairs if wanted and there and there > 0), default=None)
    return least if least and least < _ROUNDING else None  # or else it grows with them


def may_be_left_empty(size: Number | None) -> bool:
    """Whether a branch makes it 0 however large its unknowns are, as on all ranks but one."""
    sizes = [value_of(size, tried.get) for tried in _tries(_at_large(_leaves(size)))]
    return 0 in sizes and any(sizes)


def _at_large(leaves: dict[Symbol, Sequence[Number]]) -> dict[Symbol, Sequence[Number]]:
    return {each: values if each.alternatives() else values[:1] for each, values in leaves.items()}


def _leaves(term: object) -> dict[Symbol, Sequence[Number]]:
    """The unknowns that no operation gives, each with the values to try. With none, nothing can be tried."""
    found: dict[Symbol, Sequence[Number]] = {}
    pending = [(term, 0)]
    for part, depth in pending:
        for symbol, _ in part.terms if isinstance(part, Affine) else ():
            if depth > _DEEPEST or len(pending) > _MOST_PARTS or symbol.is_given():
                return {symbol: ()}
            operation = None if (alternatives := symbol.alternatives()) else symbol.operation()
            pending += ((each, depth + 1) for each in (operation[1:] if operation else alternatives))
            if not operation:
                numbers = {int(min(max(each, symbol.low), symbol.high)) for each in (_LARGE, 1, 0)}
                found[symbol] = alternatives or sorted(numbers, reverse=True)
    return found


def _tries(leaves: dict[Symbol, Sequence[Number]]) -> Iterator[dict[Symbol, Number]]:
    if prod(map(len, leaves.values())) <= _MOST_TRIES:
        yield from (dict(zip(leaves, values, strict=True)) for values in product(*leaves.values()))
