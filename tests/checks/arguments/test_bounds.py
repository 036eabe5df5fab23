"""The rules on the sizes of windows and buffers, over hand-built events."""

import pytest

from rmacheck.model import datatypes
from rmacheck.model.handles import TypeUse
from rmacheck.model.location import Location, Site
from rmacheck.model.numbers import Affine, Symbol
from tests.checks.arguments.calls import DOUBLE, INT, UNKNOWN, array, declared, one_call, verdicts

N, M = (Affine(((Symbol(number, name), 1),)) for number, name in enumerate("nm"))
COLUMN = TypeUse(datatypes.vector(4, 1, 4, INT.layout))
BACKWARDS = TypeUse(datatypes.resized(INT.layout, 0, -4))
OUT = ["out-of-bounds"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"disp": 15}, []),
        ({"disp": 16}, OUT),
        ({"disp": -1}, OUT),
        ({"disp": 99, "count": 0}, []),
        ({"count": 16}, []),
        ({"count": 17}, OUT),
        ({"disp": 3, "datatype": COLUMN}, []),
        ({"disp": 4, "datatype": COLUMN}, OUT),
        ({"disp": 3, "count": 4, "datatype": BACKWARDS}, []),
        ({"disp": 2, "count": 4, "datatype": BACKWARDS}, OUT),
        ({"disp": 60, "window": {"disp_unit": 1}}, []),
        ({"disp": 8, "window": {"disp_unit": 8}}, OUT),
        ({"window": {"size": 0}}, OUT),
        ({"disp": None}, []),
        ({"disp": N}, []),
        ({"disp": 99, "datatype": UNKNOWN}, []),
        ({"disp": 99, "count": N}, []),
        ({"disp": 99, "window": {"size": None}}, []),
        ({"disp": N - 1, "window": {"size": 4 * N}}, []),
        ({"disp": N, "window": {"size": 4 * N}}, OUT),
        ({"disp": 1, "count": N, "window": {"size": 4 * N}}, OUT),
        ({"disp": 1, "count": M, "window": {"size": 4 * N}}, []),
        ({"disp": 16, "rank": None}, OUT),
        ({"disp": 16, "rank": None, "window": {"size": 128}}, []),
        ({"count": 4, "memory": array(16)}, []),
        ({"count": 5, "memory": array(16)}, OUT),
        ({"count": 2, "memory": array(16, offset=12)}, OUT),
        ({"memory": array(16, offset=-4)}, OUT),
        ({"count": 5, "memory": array(None)}, []),
        ({"memory": array(16), "datatype": TypeUse(datatypes.indexed([1, 1], [0, 8], INT.layout))}, OUT),
        ({"memory": array(16), "datatype": TypeUse(datatypes.hindexed([1, 1], [0, 32], INT.layout))}, []),
    ],
)
def test_bounds_of_a_put(fields, expected):
    assert verdicts(one_call("put", **fields)) == expected


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"origin": (16, INT), "target": (16, DOUBLE)}, "datatype-mismatch"),
        ({"origin": (8, INT), "target": (4, INT), "memory": array(16)}, "datatype-mismatch"),
        ({"count": 16, "datatype": DOUBLE, "memory": declared({0: "INT"}, 64)}, "out-of-bounds"),
        ({"window": {"size": -8}}, "window-size"),
        ({"disp": 1, "window": {"disp_unit": -4}}, "invalid-argument"),
        ({"count": -1}, "invalid-argument"),
    ],
)
def test_one_cause_gives_one_finding(fields, cause):
    assert verdicts(one_call("put", **fields)) == [cause]


def test_the_finding_names_bytes_ranks_and_the_unit():
    (finding,) = one_call("put", disp=32, texts={"win": "cells"}).findings()
    assert finding.message == "MPI_Put writes bytes 128 to 131 of `cells` on rank 1, which has 64 bytes"
    assert [note.message for note in finding.related] == ["rank 1 exposes 64 bytes in units of 4"]
    assert finding.help.endswith("if 32 means bytes, divide it by 4")


@pytest.mark.parametrize(
    ("window", "expected"),
    [
        ({"memory": array(64)}, []),
        ({"memory": array(60)}, ["window-size"]),
        ({"memory": array(64, offset=4)}, ["window-size"]),
        ({"memory": array(None)}, []),
        ({"memory": array(4 * N), "size": 4 * N}, []),
        ({"memory": array(4 * N), "size": 4 * N + 4}, ["window-size"]),
        ({"memory": array(4 * N), "size": 4 * M}, []),
        ({"size": 0, "overflowed_at": Site(Location("test.c", 99))}, ["window-size"]),
    ],
)
def test_window_sizes(window, expected):
    assert verdicts(one_call("put", window=window)) == expected
