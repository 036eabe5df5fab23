"""However a job ends, what it did is reported, and nothing is made of what it did not get to do."""

import functools
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.traces import RankWriter, TraceWriter
from rmacheck.api.constants import MPI
from rmacheck.trace.format import State
from tests.support.cases import marked, reported
from tests.support.mpi import MPICH, Outcome, on_both, rmacheck
from tests.support.traces import PROGRAMS, lines_marked, read

DYING = PROGRAMS / "dying.c"


@pytest.fixture(scope="module")
def dying(tmp_path_factory):
    return functools.cache(lambda mpi: mpi.build(DYING, tmp_path_factory.mktemp("dying")))


def processes_of(program):
    return [path for path in Path("/proc").glob("[0-9]*/exe") if os.path.exists(path) and path.samefile(program[0])]


@on_both
@pytest.mark.parametrize(
    ("way", "notice"),
    [
        ("error", "ended inside MPI_Send"),
        ("abort", "ended inside MPI_Abort"),
        ("segfault", "crashed with SIGSEGV outside MPI; the last call was MPI_Put"),
        ("kill", "was killed outside MPI; the last call was MPI_Put"),
        ("exit", "exited with status 4"),
    ],
)
def test_a_rank_dies(mpi, way, notice, dying, tmp_path):
    outcome = mpi.trace([*dying(mpi), way], tmp_path, options=["--trace-dir", "trace"])
    assert (outcome.status, reported(outcome.findings)) == (1, marked(DYING))
    assert f"rank 1: {notice}" in outcome.stderr
    assert rmacheck(["report", "--select", "window-leak", "trace"], tmp_path).status == 2


@pytest.mark.parametrize(
    ("end", "status"),
    [
        ("win.Free(); MPI.Finalize(); exit(3)", 0),
        ("win.Free(); exit(3)", 0),
        ("exit(3)", 2),
        ("win.Free(); raise ValueError", 2),
        ("win.Free(); import os; os._exit(0)", 2),
    ],
)
def test_a_failing_status_alone_is_no_crash(end, status, tmp_path):
    script = f"from mpi4py import MPI\nwin = MPI.Win.Allocate(16)\n{end}"
    MPICH.trace([sys.executable, "-c", script], tmp_path, 1, ["--no-report", "--trace-dir", "trace"])
    assert rmacheck(["report", "trace"], tmp_path).status == status


@on_both
@pytest.mark.parametrize("end", ["raise ValueError", "raise SystemExit(3)"])
def test_python_gives_up_and_mpi4py_finalizes(mpi, end, tmp_path):
    script = tmp_path / "app.py"
    script.write_text(f"from mpi4py import MPI\nwin = MPI.Win.Create(bytearray(16), comm=MPI.COMM_WORLD)\n{end}\n")
    outcome = mpi.trace([sys.executable, script], tmp_path, environment={"MPI4PY_RC_THREAD_LEVEL": "single"})
    assert outcome.findings == []
    assert outcome.status != 0
    assert f"ended by {end.removeprefix('raise ').partition('(')[0]}" in outcome.stderr


@on_both
def test_a_python_job_that_ends_well_has_its_leak_found(mpi, tmp_path):
    script = "from mpi4py import MPI\nwin = MPI.Win.Allocate(16)\ntry: exit(1)\nexcept: pass\nexit(0)"
    outcome = mpi.trace(
        [sys.executable, "-c", script], tmp_path, ranks=1, environment={"MPI4PY_RC_THREAD_LEVEL": "single"}
    )
    assert [finding.rule for finding in outcome.findings] == ["window-leak"]


@on_both
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_a_signal_reaches_the_job_and_the_report_follows(mpi, number, dying, tmp_path):
    command = [sys.executable, "-m", "rmacheck.trace", "--output-format", "json", "--output-file", "report.json"]
    command += mpi.launch([*dying(mpi), "sleep"], 2)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A test run in the background inherits an ignored SIGINT, unlike a job in a terminal.
    session = {"start_new_session": True, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen(command, cwd=tmp_path, env=mpi.environment, **session, **pipes) as tracer:
        assert tracer.stdout.readline() == "asleep\n"
        if number == signal.SIGINT:
            os.killpg(tracer.pid, number)  # as a terminal does
        else:
            tracer.send_signal(number)
        stdout, stderr = tracer.communicate(timeout=60)
    outcome = Outcome(tracer.returncode, stdout, stderr, json.loads((tmp_path / "report.json").read_text()))
    assert reported(outcome.findings) == marked(DYING)
    assert "interrupted by a signal" in stderr
    assert not processes_of(dying(mpi))


@on_both
def test_a_timeout_says_who_waits_for_whom(mpi, tmp_path):
    program = mpi.build(PROGRAMS / "stuck.c", tmp_path)
    outcome = mpi.trace(program, tmp_path, options=["--timeout", "4", "--select", "no-sync", "--trace-dir", "trace"])
    (receive,), locking = lines_marked("stuck.c", "receive"), lines_marked("stuck.c", "lock")
    assert f"rank 0: waiting in MPI_Recv at stuck.c:{receive} for rank 1" in outcome.stderr
    assert any(f"at stuck.c:{line} for rank 0" in outcome.stderr for line in locking), outcome.stderr
    assert (outcome.status, outcome.findings) == (124, [])
    assert not processes_of(program)
    assert rmacheck(["report", "--select", "no-sync", "trace"], tmp_path).status == 2


@on_both
def test_a_rank_that_is_only_slow_is_no_deadlock(mpi, dying, tmp_path):
    outcome = mpi.trace([*dying(mpi), "sleep"], tmp_path, options=["--timeout", "4"])
    assert reported(outcome.findings) == marked(DYING)
    assert "rank 1: was outside MPI" in outcome.stderr
    assert "rank 0: waiting in MPI_Win_fence" in outcome.stderr


def test_an_exception_that_a_collective_call_hides_is_named(tmp_path):
    lines = ["from mpi4py import MPI", "win = MPI.Win.Allocate(8)", "try:", "    1 / (1 - MPI.COMM_WORLD.rank)"]
    (tmp_path / "app.py").write_text(
        "\n".join([*lines, "    MPI.COMM_WORLD.recv()", "finally:", "    MPI.COMM_WORLD.Barrier()"])
    )
    outcome = MPICH.trace([sys.executable, "app.py"], tmp_path, options=["--timeout", "4"])
    assert "while Python was handling ZeroDivisionError: division by zero" in outcome.stderr


def test_a_job_that_dies_after_legal_calls_is_told_so(tmp_path):
    lines = [
        "import os",
        "from mpi4py import MPI",
        "try: MPI.COMM_WORLD.Send(b'', 9)",
        "except MPI.Exception: os.abort()",
    ]
    outcome = MPICH.trace([sys.executable, "-c", "\n".join(lines)], tmp_path, ranks=1)
    for words in ("returned an error: Invalid rank", "crashed with SIGABRT", "break no rule"):
        assert words in outcome.stderr


def test_ranks_that_queue_for_a_lock_wait_for_its_holder_alone(tmp_path):
    trace = TraceWriter(tmp_path, 3)
    for rank in range(3):
        with RankWriter(trace, rank) as writer:
            writer.call("Win_allocate", 1, size=8, disp_unit=1, comm=MPI["COMM_WORLD"], baseptr=1 << 40, win=1)
            state = State.ENTERED if rank else State.RETURNED
            writer.call("Win_lock", 2, state, lock_type=MPI["LOCK_EXCLUSIVE"], target=0, win=1)
    trace.finish(timeout=1)
    assert "ranks 1, 2: waiting in MPI_Win_lock at generated.c:2 for rank 0" in read(tmp_path)[0].notices
