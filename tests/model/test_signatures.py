"""Comparison of signatures, checked against their elements written out."""

import random

from rmacheck.model.basic_types import BASIC_TYPES, BasicType
from rmacheck.model.datatypes import PREDEFINED
from rmacheck.model.signatures import Difference, first_difference

INT, DOUBLE = BASIC_TYPES["INT"], BASIC_TYPES["DOUBLE"]
BILLION = 10**9


def written_out(signature):
    return [
        basic
        for item, count in signature
        for basic in ([item] if isinstance(item, BasicType) else written_out(item)) * count
    ]


def random_signature(rng, depth):
    def item():
        return random_signature(rng, depth - 1) if depth and rng.random() < 0.5 else rng.choice([INT] * 5 + [DOUBLE])

    return tuple((item(), rng.randint(1, 3)) for _ in range(rng.randint(1, 2)))


def test_the_first_difference_is_that_of_the_elements():
    rng = random.Random(1)
    for _ in range(4000):
        sent, received = random_signature(rng, 2), random_signature(rng, 2)
        pairs = enumerate(zip(written_out(sent), [*written_out(received), None], strict=False))
        expected = next((Difference(at, one, other) for at, (one, other) in pairs if one != other), None)
        assert first_difference(sent, received) == expected, (sent, received)


def test_huge_signatures_that_are_grouped_differently_are_not_written_out():
    pairs = ((((INT, 1), (DOUBLE, 1)), BILLION),)
    shifted = ((INT, 1), (((DOUBLE, 1), (INT, 1)), BILLION))
    assert first_difference(pairs, shifted) is None
    assert first_difference(shifted, pairs) == Difference(2 * BILLION, INT, None)


def test_a_pair_type_matches_its_members():
    assert first_difference(PREDEFINED["2INT"].signature, ((INT, 2),)) is None
    assert first_difference(PREDEFINED["DOUBLE_INT"].signature, ((DOUBLE, 1), (INT, 1))) is None
