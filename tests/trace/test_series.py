"""Packed operations read back as the calls that were made."""

import pytest

from rmacheck.model.events import Operation, OperationKind
from rmacheck.model.handles import PROC_NULL
from rmacheck.trace.format import SLOT_BYTES, Kind
from tests.support.mpi import MPICH, OPEN_MPI
from tests.support.traces import PROGRAMS, read


@pytest.fixture(scope="module", params=[(MPICH, ["killed"]), (OPEN_MPI, [])], ids=["killed", "whole"])
def series(request, tmp_path_factory):
    (mpi, arguments), folder = request.param, tmp_path_factory.mktemp("series")
    program = mpi.build(PROGRAMS / "series.c", folder)
    return mpi.trace([*program, *arguments], folder, ranks=1, options=["--trace-dir", "trace"]), folder / "trace"


def test_each_call_has_its_own_arguments(series):
    outcome, folder = series
    assert outcome.findings == []
    _, (run,) = read(folder)
    puts = [each for each in run.streams[0].events if isinstance(each, Operation) and each.kind is OperationKind.PUT]
    assert len(puts) == 55 + 64
    assert [
        f"{put.origin.memory.address.offset} {put.target_count} {put.target == PROC_NULL:d} {put.displacement}"
        for put in puts
    ] == outcome.stdout.splitlines()[: len(puts)]


def test_most_calls_are_packed(series):
    kinds = (series[1] / "rank-0.0.records").read_bytes()[::SLOT_BYTES]
    assert kinds.count(Kind.SERIES) > 15
    assert kinds.count(Kind.CALL) < 55
