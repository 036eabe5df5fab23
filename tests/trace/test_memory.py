"""What a trace finds in loads, stores and counters, and in calls that are neither RMA nor messages."""

import pytest

from tests.support.mpi import MPICH
from tests.support.traces import PROGRAMS

EXPECTED = {
    "fits": set(),
    "sweep": {"out-of-bounds"},
    "unqueried": {"out-of-bounds"},
    "freed": {"buffer-expired"},
    "late": {"buffer-expired"},
    "cleared late": {"uninitialized-window"},  # in a trace that is large enough to be reduced
    "counted": {"window-race"},
    "jobs": {"window-race"},
    "jobs and barrier": set(),
    "packed": {"origin-race"},
    "rejected": {"invalid-argument"},
    "checked": set(),
    "unchecked": {"shared-comm-not-split"},
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return MPICH.build(PROGRAMS / "memory.c", tmp_path_factory.mktemp("memory"), instrument=True)


@pytest.mark.parametrize(("name", "rules"), EXPECTED.items(), ids=EXPECTED)
def test_each_fault_gives_its_rule_alone(name, rules, program, tmp_path):
    outcome = MPICH.trace([*program, name], tmp_path)
    assert {finding["rule"] for finding in outcome.document["findings"]} == rules
