import operator
import random

import pytest

from rmacheck.interpreter import arithmetic
from rmacheck.interpreter.symbols import Symbols

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def random_condition(rng, symbols, terms, values, depth=2):
    """A condition over the symbols, with its truth for their real values."""
    if depth and rng.random() < 0.3:
        (left, left_truth), (right, right_truth) = (
            random_condition(rng, symbols, terms, values, depth - 1) for _ in "lr"
        )
        name = rng.choice(["and", "or", "not"])
        if name == "not":
            return arithmetic.unary(symbols, name, left), not left_truth
        truth = (left_truth and right_truth) if name == "and" else (left_truth or right_truth)
        return arithmetic.binary(symbols, name, left, right), truth
    factors, constant = [rng.choice([0, 0, 1, -1, 2]) for _ in terms], rng.randint(-3, 3)
    name = rng.choice(list(COMPARISONS))
    term = sum(term * factor for term, factor in zip(terms, factors, strict=True))
    value = sum(value * factor for value, factor in zip(values, factors, strict=True))
    return arithmetic.binary(symbols, name, term, constant), COMPARISONS[name](value, constant)


@pytest.mark.parametrize("seed", range(10))
def test_what_is_learnt_from_true_facts_is_true_and_is_remembered(seed):
    rng = random.Random(seed)
    for _ in range(30):
        symbols = Symbols()
        terms, values = [symbols.fresh(), symbols.fresh()], [rng.randint(-3, 3), rng.randint(-3, 3)]
        for _ in range(20):
            condition, truth = random_condition(rng, symbols, terms, values)
            assert symbols.truth(condition) in (None, truth)
            symbols.assume(condition, truth)
            assert symbols.truth(condition) == truth


def test_products_are_multiplied_out():
    symbols = Symbols()
    row, width = symbols.fresh(), symbols.fresh()
    next_row = arithmetic.binary(symbols, "*", row + 1, width)
    assert next_row - arithmetic.binary(symbols, "*", width, row) == width
