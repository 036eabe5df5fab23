"""Instrumented programs give the races that their sources mark, and compute what they did before."""

from pathlib import Path

import pytest

from rmacheck.model.events import Access, Sync, WindowCreate
from tests.support.cases import marked, reported
from tests.support.mpi import MPICH, OPEN_MPI
from tests.support.traces import read

PROGRAMS = Path(__file__).with_name("programs")
CLANG = "-cc=clang"


@pytest.mark.parametrize(
    ("name", "mpi", "options"),
    [
        ("accesses.c", OPEN_MPI, "-O0"),
        ("accesses.c", MPICH, "-O2"),
        ("accesses.c", MPICH, f"-O2 {CLANG}"),
        ("openmp.c", MPICH, "-O2 -fopenmp"),
        ("openmp.c", MPICH, f"-O0 -fopenmp {CLANG}"),
        ("pthreads.c", MPICH, "-O2"),
        ("threads.cpp", MPICH, "-O0 -DMPICH_SKIP_MPICXX"),
        ("arrays.f90", MPICH, "-O2 -fopenmp"),
    ],
    ids=str,
)
def test_exactly_the_marked_lines_race(name, mpi, options, tmp_path):
    program = mpi.build(PROGRAMS / name, tmp_path, *options.split(), instrument=True)
    outcome = mpi.trace(program, tmp_path, ranks=1, environment={"OMP_WAIT_POLICY": "passive"})
    assert reported(outcome.findings) == marked(PROGRAMS / name), outcome.stderr
    assert "note:" not in outcome.stderr
    assert "rmacheck trace" not in outcome.undecided
    assert mpi.run(program, tmp_path, ranks=1).returncode == 0


def test_a_mutex_in_a_shared_window_orders_ranks(tmp_path):
    source = PROGRAMS / "shared_mutex.c"
    outcome = MPICH.trace(MPICH.build(source, tmp_path, instrument=True), tmp_path, ranks=2)
    assert reported(outcome.findings) == marked(source), outcome.stderr
    assert "note:" not in outcome.stderr
    assert "a POSIX lock, barrier or semaphore in a shared window" in outcome.undecided


@pytest.mark.parametrize("options", ["-O0", "-O2 -fPIC", "-O3 -march=native -ffp-contract=off"])
def test_results_are_those_of_the_plain_build_with_and_without_the_tracer(options, tmp_path):
    def build(instrument):
        return MPICH.build(PROGRAMS / "arithmetic.c", tmp_path, *options.split(), instrument=instrument)

    expected = MPICH.run(build(False), tmp_path, ranks=1).stdout
    assert len(expected.splitlines()) == 2
    program = build(True)
    assert MPICH.run(program, tmp_path, ranks=1).stdout == expected
    assert MPICH.trace(program, tmp_path, ranks=1, options=["--no-report"]).stdout == expected


def test_ranges_hold_exactly_the_stored_items_and_regular_walks_take_few(tmp_path):
    program = MPICH.build(PROGRAMS / "sweeps.c", tmp_path, instrument=True)
    outcome = MPICH.trace(program, tmp_path, ranks=1, options=["--trace-dir", "trace", "--no-report"])
    _, (run,) = read(tmp_path / "trace")
    walks = [[]]
    for event in run.streams[0].events:
        if isinstance(event, WindowCreate):
            base = event.memory.address.offset
        elif isinstance(event, Sync):
            walks.append([])
        elif isinstance(event, Access) and event.is_store:
            walks[-1].append(event)

    def items(access):
        ((count, stride),) = access.repeats or [(1, 0)]
        starts = (access.address.offset - base + index * stride for index in range(count))
        return {offset // 4 for start in starts for offset in range(start, start + access.size)}

    stored = [set(map(int, line.split())) for line in outcome.stdout.splitlines()]
    assert [set().union(*map(items, walk)) for walk in walks[:-1]] == stored
    assert max(map(len, walks[:4])) <= 12


def test_relaxed_updates_of_a_window_by_two_threads_leave_few_records(tmp_path):
    source = Path(__file__).parents[3] / "benchmarks/programs/forces.c"
    program = OPEN_MPI.build(source, tmp_path, "-fopenmp", instrument=True)
    outcome = OPEN_MPI.trace([*program, "3", "2"], tmp_path, ranks=1, options=["--trace-dir", "trace"])
    assert (outcome.findings, (tmp_path / "trace/rank-0.0.records").stat().st_size < 50_000) == ([], True)
