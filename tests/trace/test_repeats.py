import random
from itertools import pairwise

import numpy as np

from rmacheck.trace.repeats import without_repeats


def shortened(calls):
    """Each letter is a record, and capitals must all be kept."""
    slots = np.array([[ord(call)] + [0] * 7 for call in calls], np.uint64)
    kept = without_repeats(slots, np.arange(len(calls)), np.array([call.islower() for call in calls]))
    return "".join(calls[index] for index in kept)


def test_three_rounds_of_a_loop_remain():
    assert shortened("X" + "abc" * 50 + "aY") == "XabcabcabcaY"
    assert shortened("aX" * 50) == "aX" * 50


def test_the_ends_and_every_succession_survive():
    chance = random.Random(1)
    for _ in range(200):
        loops = ("".join(chance.choices("abcX", k=chance.randint(1, 4))) * chance.randint(1, 9) for _ in range(4))
        calls = "".join(loops)
        short = shortened(calls)
        assert (short[0], short[-1], short.count("X")) == (calls[0], calls[-1], calls.count("X"))
        assert set(pairwise(short)) == set(pairwise(calls))
