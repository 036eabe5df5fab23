"""However the work on a large trace is shared out, the report is the same."""

import io
import os
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks.traces import RankWriter, TraceWriter
from rmacheck import check_trace
from rmacheck.api.constants import MPI
from rmacheck.cli import progress
from rmacheck.cli.main import main
from rmacheck.jobs.crews import local_crew
from rmacheck.model.errors import RmacheckError
from tests.support.command import rmacheck
from tests.support.mpi import MPICH, on_both

RANKS, EPOCHS, RUN = 4, 500, 100


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Enough for several tasks. One put of rank 1 lands on one of rank 2, and one of rank 3 outside the window."""
    trace = TraceWriter(tmp_path_factory.mktemp("large trace"), RANKS)
    for rank in range(RANKS):
        words = np.tile(rank * RUN + np.arange(RUN), (EPOCHS, 1))
        words[77, 50] += RUN * (rank == 1)
        words[444, -1] += rank == 3
        with RankWriter(trace, rank) as writer:
            size = 4 * RANKS * RUN
            writer.call("Win_allocate", 1, size=size, disp_unit=4, comm=MPI["COMM_WORLD"], baseptr=1 << 40, win=1)
            writer.call("Win_fence", 2, win=1)
            sides = {"origin_count": 1, "origin_type": MPI["INT"], "target_count": 1, "target_type": MPI["INT"]}
            puts = writer.series("Put", 3, origin=1 << 32, target_disp=words, win=1, **sides)
            writer.write(np.concatenate((puts, writer.calls("Win_fence", 4, win=np.ones(EPOCHS, int))), axis=1))
            writer.call("Win_free", 5, win=1)
            writer.call("Finalize", 6)
    trace.finish()
    return trace.folder


@pytest.fixture(scope="module")
def alone(large):
    outcome = rmacheck("report", "--output-format", "json", "--jobs", 1, large)
    found = [(each["rule"], each["ranks"]) for each in outcome.json["findings"]]
    assert (outcome.status, found) == (1, [("out-of-bounds", [3]), ("window-race", [1, 2])])
    return outcome


@pytest.mark.parametrize("jobs", [2, 5])
def test_any_number_of_jobs_gives_the_same_report(jobs, large, alone):
    assert rmacheck("report", "--output-format", "json", "--jobs", jobs, large) == alone


def test_the_python_function_shares_the_work_too(large, alone):
    messages = [finding.message for finding in check_trace(large, jobs=2).findings]
    assert messages == [each["message"] for each in alone.json["findings"]]


@on_both
def test_the_ranks_of_an_mpi_job_give_the_same_report(mpi, large, alone):
    command = [sys.executable, "-m", "rmacheck", "report", "--mpi", "--output-format", "json", large.name]
    done = mpi.run(command, large.parent, ranks=3)
    assert (done.returncode, done.stdout[: len(alone.stdout)]) == (1, alone.stdout), done.stderr
    assert done.stdout.count('"findings"') == 1


def test_a_bad_folder_ends_all_ranks_with_one_message(tmp_path):
    done = MPICH.run([sys.executable, "-m", "rmacheck", "report", "--mpi", "nowhere"], tmp_path)
    assert (done.returncode, done.stderr.count("nowhere is not a folder")) == (2, 1)


def test_one_rank_is_told_how_to_start_more(large):
    done = MPICH.run([sys.executable, "-m", "rmacheck", "report", "--mpi", large], large, ranks=1)
    assert (done.returncode, "--mpi needs two ranks or more" in done.stderr) == (2, True)


def test_without_mpi4py_the_option_says_what_it_needs(large, monkeypatch):
    monkeypatch.setitem(sys.modules, "mpi4py", None)
    outcome = rmacheck("report", "--mpi", large)
    assert (outcome.status, "--mpi needs mpi4py" in outcome.stderr) == (2, True)


def test_a_worker_that_dies_gets_one_line():
    with pytest.raises(RmacheckError, match="try a lower --jobs"), local_crew(2) as crew:
        list(crew.map(os._exit, [1, 1], "ending"))


def test_a_terminal_sees_each_stage(large, tmp_path, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "utf-8")
    terminal.isatty = lambda: True
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", terminal)
    assert main(["report", "--jobs", "1", "--output-file", str(tmp_path / "report"), str(large)]) == 1
    terminal.flush()
    lines = terminal.buffer.getvalue().decode().split("\r\x1b[K")
    assert {line.partition(":")[0] for line in lines[:-1]} >= {"surveying", "sifting", "reading", "judging"}


def test_a_verbose_report_names_what_a_trace_never_sees():
    stored = Path(__file__).parents[1] / "trace/format-1"
    assert "never seen: branches that the run did not take" in rmacheck("report", "--verbose", stored).stdout
