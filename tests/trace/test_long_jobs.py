"""Steps that repeat cost next to nothing, and a job that is not recorded whole says which steps were checked."""

import functools

import pytest

from rmacheck.trace.reduction.excerpts import Reduction
from tests.support.mpi import OPEN_MPI, rmacheck
from tests.support.reductions import compare, outcome
from tests.support.traces import PROGRAMS, lines_marked

PATTERNS = ["fence", "nested", "lock", "flush", "request", "heap", "message", "group", "window"]
(FAULT,) = lines_marked("long.c", "fault")
NEVER = 10**9


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return OPEN_MPI.build(PROGRAMS / "long.c", tmp_path_factory.mktemp("long"))


@pytest.fixture
def trace(program, tmp_path):
    def run(*arguments, options=()):
        traced = OPEN_MPI.trace([*program, *map(str, arguments)], tmp_path, options=["--trace-dir", "trace", *options])
        assert traced.stdout == "done\n", traced.stderr
        return traced

    return run


def faults(traced):
    return [(each.rule, each.location.line) for each in traced.findings]


def size_of(folder):
    return sum(path.stat().st_size for path in folder.glob("*.records"))


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_periodic_job_is_small_and_keeps_the_fault_of_one_step(pattern, trace, tmp_path):
    steps = 400 if pattern in ("nested", "window") else 20_000
    assert faults(trace(pattern, steps, 3, steps * 3 // 4)) == [("window-race", FAULT)]
    assert size_of(tmp_path / "trace") < 150_000
    assert outcome(tmp_path / "trace", Reduction()).events < 3000


@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("period", [2, NEVER // 1000])
def test_shortened_loops_give_the_findings_of_whole_ones(pattern, period, trace, tmp_path):
    steps = 12 if pattern == "nested" else 150 if pattern == "window" else 700
    trace(pattern, steps, period, steps // 2, options=["--no-report"])
    whole, reduced = compare(tmp_path / "trace", 500)
    assert whole.rules == {"window-race"}
    assert pattern == "window" or reduced.events < whole.events / 3


@pytest.mark.parametrize("pattern", ["fence", "flush"])
@pytest.mark.parametrize(("faulty", "is_found"), [(5, True), (2000, False), (3990, True)])
def test_a_full_trace_keeps_its_first_steps_and_its_latest(pattern, faulty, is_found, trace, tmp_path):
    traced = trace(pattern, 4000, NEVER, faulty, options=["--max-trace-size", "128K"])
    assert faults(traced) == [("window-race", FAULT)] * is_found
    assert size_of(tmp_path / "trace") <= 2 * 128 << 10
    assert ("checked steps 1 to " in traced.stderr, " to the end" in traced.stderr) == (True, True), traced.stderr
    assert "size limit" in traced.document["coverage"]["skipped"][0]["reason"]
    assert traced.status == (1 if is_found else 2)


@pytest.mark.parametrize("pattern", ["fence", "flush", "window"])
@pytest.mark.parametrize("apart", [[], ["apart"]])
@pytest.mark.parametrize(("faulty", "is_found"), [(200, False), (310, True)])
def test_pcontrol_chooses_what_is_recorded(pattern, apart, faulty, is_found, trace):
    traced = trace(pattern, 320, 2, faulty, 10, 300, *apart)
    assert (faults(traced), traced.status) == ([("window-race", FAULT)] * is_found, int(is_found)), traced.stderr
    assert "MPI_Pcontrol" in traced.document["coverage"]["skipped"][0]["reason"]


@pytest.mark.parametrize("pattern", ["lock", "request", "heap", "message", "group"])
def test_a_pause_invents_no_fault(pattern, trace):
    assert faults(trace(pattern, 6000, NEVER, -1, 10, 5900, "apart")) == []


def test_a_range_of_time_chooses_what_is_recorded(trace):
    assert faults(trace("fence", 10, 2, 5, options=["--record", "100:"])) == []
    assert faults(trace("fence", 10, 2, 5, options=["--record", ":100"])) == [("window-race", FAULT)]


def test_a_report_keeps_to_its_memory_and_says_so(trace, tmp_path):
    trace("window", 400, NEVER, 390, options=["--no-report"])
    run = functools.partial(rmacheck, folder=tmp_path)
    assert faults(run(["report", "trace"])) == [("window-race", FAULT)]
    limited = run(["report", "--max-memory", "2M", "trace"])
    assert (limited.status, limited.findings, "--max-memory" in limited.stdout + limited.stderr) == (2, [], True)
