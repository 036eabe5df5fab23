"""Traces of real loops are shortened, and keep the fault that one pass has."""

import pytest

from rmacheck.trace.format import Kind
from rmacheck.trace.records import RecordFile
from tests.support.mpi import OPEN_MPI
from tests.support.reductions import compare
from tests.support.traces import PROGRAMS, lines_marked


@pytest.mark.parametrize(("source", "instrument"), [("loops.c", False), ("loops.c", True), ("loops.py", False)])
def test_a_loop_keeps_its_findings(source, instrument, tmp_path):
    program = OPEN_MPI.build(PROGRAMS / source, tmp_path, instrument=instrument)
    sees_accesses = instrument or source.endswith(".py")
    faulty_lines = lines_marked(source, "call") + lines_marked(source, "access") * sees_accesses
    for name, arguments, lines in (("legal", [], []), ("faulty", ["slip"], faulty_lines)):
        traced = OPEN_MPI.trace([*program, *arguments], tmp_path, options=["--no-report", "--trace-dir", name])
        assert traced.status == 0, traced.stderr
        for task_records in (100, 100_000):
            whole, reduced = compare(tmp_path / name, task_records)
            assert [location.line for _, _, location, _, _ in whole.faults] == sorted(lines)
            assert reduced.events < whole.events / 3
    stored = RecordFile(tmp_path / "legal" / "rank-0.0.records").slots.batches(unpack=False)
    kinds = {kind for batch in stored for kind in batch.field("kind").tolist()}
    assert (Kind.SERIES in kinds, Kind.ACCESS in kinds) == (source == "loops.c", sees_accesses)
