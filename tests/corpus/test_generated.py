"""Generated programs, on which `scan` and `trace` must agree."""

import itertools

import pytest

from tests.corpus.generator import FAULTS, generate
from tests.corpus.programs import scanned, traced
from tests.support.mpi import MPICH, OPEN_MPI

# Each fault is tried in both languages, and the libraries take turns.
TRIALS = list(itertools.product([None, None, *FAULTS], [".c", ".py"]))


def places(findings):
    return [(it.rule, it.severity, {it.location.line, *_counterpart(it)}) for it in findings]


def _counterpart(finding):
    return [finding.related[0].location.line] if finding.rule.endswith("-race") else []


@pytest.mark.parametrize(("seed", "fault", "suffix"), [(seed, *trial) for seed, trial in enumerate(TRIALS)])
def test_scan_and_trace_find_the_same_fault_at_the_same_place(seed, fault, suffix, tmp_path):
    source = tmp_path / f"generated{suffix}"
    source.write_text(generate(seed, fault, suffix), encoding="utf-8")
    mpi = OPEN_MPI if seed % 4 in (1, 2) else MPICH
    found = scanned(source)
    assert [finding.rule for finding in found] == ([fault] if fault else [])
    assert places(traced(mpi, mpi.build(source, tmp_path), tmp_path, fault)) == places(found)
