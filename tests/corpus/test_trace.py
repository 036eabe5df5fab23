"""The corpus under the tracer, on both MPI libraries."""

import shutil
import subprocess
from itertools import cycle
from pathlib import Path

import pytest

from tests.corpus.programs import CORPUS, PAIRS, assert_as_marked, traced
from tests.support.command import rmacheck, scan_json
from tests.support.mpi import MPICH, OPEN_MPI, on_both


def build(mpi, source, folder, instrument=False):
    # The old C++ bindings take longer to compile than any of the programs.
    options = ["-DMPICH_SKIP_MPICXX", "-DOMPI_SKIP_MPICXX"]
    if "fompi.h" in source.read_text(encoding="utf-8"):
        library = folder / "libfompi.so"
        subprocess.run([mpi.tool("mpicc"), "-shared", "-fPIC", CORPUS / "fompi/fompi.c", "-o", library], check=True)
        options += ["-I", CORPUS / "fompi", library]
    return mpi.build(source, folder, *options, instrument=instrument)


@on_both
@pytest.mark.parametrize("pair", PAIRS, ids=str)
def test_a_repaired_program_passes_its_own_check_with_no_finding(mpi, pair, tmp_path):
    program = build(mpi, pair.repaired, tmp_path)
    outcome = mpi.trace(program, tmp_path, pair.ranks)
    assert (outcome.findings, outcome.status) == ([], 0), outcome.stderr


@on_both
@pytest.mark.parametrize("pair", [pair for pair in PAIRS if "trace" in pair.modes], ids=str)
def test_a_faulty_program_gives_the_marked_findings(mpi, pair, tmp_path):
    program = build(mpi, pair.faulty, tmp_path)
    assert_as_marked(traced(mpi, program, tmp_path, pair.rule, pair.ranks), pair.faulty)


@pytest.mark.parametrize(
    ("pair", "mpi"), list(zip([pair for pair in PAIRS if "memory" in pair.modes], cycle([MPICH, OPEN_MPI]))), ids=str
)
def test_a_fault_in_loads_or_stores_shows_when_instrumented_and_its_repair_does_not(pair, mpi, tmp_path):
    for source in (pair.faulty, pair.repaired):
        program = build(mpi, source, tmp_path, instrument=True)
        assert_as_marked(traced(mpi, program, tmp_path, pair.rule, pair.ranks), source)


@pytest.mark.parametrize(("pair", "mpi"), list(zip(PAIRS, cycle([MPICH, OPEN_MPI]))), ids=str)
def test_a_program_that_unsafe_fixes_change_is_right(pair, mpi, here):
    source = Path(shutil.copy(pair.faulty, here))
    status = rmacheck("scan", "--fix", "--unsafe-fixes", "--ranks", pair.ranks).status
    if source.read_bytes() == pair.faulty.read_bytes():
        assert scan_json("--strict").findings
        return
    outcome = mpi.trace(build(mpi, source, here, instrument=True), here, pair.ranks)
    assert (status, outcome.findings, outcome.status) == (0, [], 0), outcome.stderr
