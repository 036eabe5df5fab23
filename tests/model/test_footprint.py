"""Overlap of strided sets, compared with their bytes written out."""

import itertools
import random
from collections import Counter

from rmacheck.model.footprint import Strided, common_bytes, common_bytes_of, repeated_bytes

BILLION = 10**9


def written_out(*runs):
    return Counter(
        run.start + sum(offsets) + byte
        for run in runs
        for offsets in itertools.product(*([index * stride for index in range(count)] for count, stride in run.repeats))
        for byte in range(run.length)
    )


def random_run(rng):
    repeats = tuple((rng.randint(2, 4), rng.randint(-30, 40)) for _ in range(rng.randint(0, 3)))
    return Strided(rng.randint(-20, 40), rng.randint(1, 4), repeats)


def assert_witnesses(shared, expected, case):
    assert (shared is not None) == bool(expected), case
    assert shared is None or (shared and set(shared) <= expected), case


def test_two_sets_overlap_exactly_when_their_bytes_do():
    rng = random.Random(1)
    for _ in range(3000):
        one, other = random_run(rng), random_run(rng)
        assert_witnesses(common_bytes(one, other), set(written_out(one) & written_out(other)), (one, other))


def test_two_lists_of_sets_overlap_exactly_when_their_bytes_do():
    rng = random.Random(2)
    for _ in range(500):
        ones, others = ([random_run(rng) for _ in range(rng.randint(0, 3))] for _ in range(2))
        assert_witnesses(common_bytes_of(ones, others), set(written_out(*ones) & written_out(*others)), (ones, others))


def test_bytes_named_twice_are_found():
    rng = random.Random(3)
    for _ in range(2000):
        runs = [random_run(rng) for _ in range(rng.randint(1, 2))]
        twice = {byte for byte, times in written_out(*runs).items() if times > 1}
        assert_witnesses(repeated_bytes(runs), twice, runs)


def test_an_empty_run_overlaps_nothing():
    assert common_bytes(Strided(4, 0), Strided(0, 8)) is None


def test_huge_interleaved_sets_are_not_written_out():
    even = Strided(0, 4, ((BILLION, 16),))
    assert common_bytes(even, Strided(8, 1, ((2, 2), (BILLION, 64)))) is None
    assert common_bytes(even, Strided(8, 8, ((BILLION, 24),))) is not None
    assert repeated_bytes([even, even.shifted(4)]) is None


def test_faces_of_a_huge_cube_meet_only_where_they_cross():
    side = 10**6
    inner_x_face = Strided(8 * side, 8, ((side - 1, 8 * side), (side, 8 * side * side)))
    y_face = Strided(0, 8 * side, ((side, 8 * side * side),))
    assert common_bytes(inner_x_face, y_face) is None
    assert common_bytes(inner_x_face, y_face.shifted(8 * side)) is not None
