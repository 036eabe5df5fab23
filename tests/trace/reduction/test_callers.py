"""An excerpt keeps calls apart that differ only in their callers."""

import pytest

from rmacheck.checks.engine import judge
from rmacheck.trace.folder import read_manifest
from rmacheck.trace.reader.trace import Trace
from tests.support.mpi import MPICH
from tests.support.reductions import eager
from tests.support.traces import PROGRAMS, lines_marked


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("callers")
    MPICH.trace(MPICH.build(PROGRAMS / "callers.c", folder), folder, options=["--no-report", "--trace-dir", "trace"])
    return folder / "trace"


@pytest.mark.parametrize("reduction", [None, eager(50), eager(1 << 16)])
def test_two_mistakes_through_one_wrapper_are_two_findings(reduction, folder):
    (run,) = Trace(folder, read_manifest(folder)).runs(reduction)
    callers = [{route.callers[0].line for route in each.routes} for each in judge(run, {"window-race"}).findings]
    assert sorted(callers, key=min) == [{line} for line in lines_marked("callers.c", "mistake")]
    assert run.is_thinned == bool(reduction)
