"""Instrumented programs give the races that their sources mark, and compute what they did before."""

from pathlib import Path

import pytest

from tests.support.cases import marked, reported
from tests.support.mpi import MPICH, OPEN_MPI

PROGRAMS = Path(__file__).with_name("programs")
CLANG, CLANGXX = "-cc=clang", "-cxx=clang++"


@pytest.mark.parametrize(
    ("name", "mpi", "options"),
    [
        ("accesses.c", OPEN_MPI, "-O0"),
        ("accesses.c", MPICH, "-O2"),
        ("accesses.c", MPICH, f"-O2 {CLANG}"),
        ("openmp.c", MPICH, "-O2 -fopenmp"),
        ("openmp.c", MPICH, f"-O0 -fopenmp {CLANG}"),
        ("pthreads.c", MPICH, "-O2"),
        ("threads.cpp", MPICH, "-O1 -DMPICH_SKIP_MPICXX"),
        ("threads.cpp", MPICH, f"-O0 -DMPICH_SKIP_MPICXX {CLANGXX}"),
        ("arrays.f90", MPICH, "-O2 -fopenmp"),
    ],
    ids=str,
)
def test_exactly_the_marked_lines_race(name, mpi, options, tmp_path):
    program = mpi.build(PROGRAMS / name, tmp_path, *options.split(), instrument=True)
    outcome = mpi.trace(program, tmp_path, ranks=1, environment={"OMP_WAIT_POLICY": "passive"})
    assert reported(outcome.findings) == marked(PROGRAMS / name), outcome.stderr
    assert "note:" not in outcome.stderr
    assert mpi.run(program, tmp_path, ranks=1).returncode == 0


@pytest.mark.parametrize("options", ["-O0", "-O2 -fPIC", "-O3 -march=native -ffp-contract=off"])
def test_results_are_those_of_the_plain_build_with_and_without_the_tracer(options, tmp_path):
    def build(instrument):
        return MPICH.build(PROGRAMS / "arithmetic.c", tmp_path, *options.split(), instrument=instrument)

    expected = MPICH.run(build(False), tmp_path, ranks=1).stdout
    assert len(expected.splitlines()) == 2
    program = build(True)
    assert MPICH.run(program, tmp_path, ranks=1).stdout == expected
    assert MPICH.trace(program, tmp_path, ranks=1, options=["--no-report"]).stdout == expected
