"""A command is no pass if one of its jobs was not recorded."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from rmacheck.model.run import Ending
from rmacheck.trace.lookout import Lookout
from tests.support.cases import marked, reported
from tests.support.mpi import INSTRUMENT, MPICH, OPEN_MPI, rmacheck
from tests.support.traces import PROGRAMS, record


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("jobs")
    for mpi, name in ((MPICH, "ring.c"), (OPEN_MPI, "ring.c"), (MPICH, "session.c")):
        mpi.build(PROGRAMS / name, folder)
    return folder


def after_a_good_job(line, folder):
    options = ["--mpicc", MPICH.tool("mpicc"), "--select", "no-sync"]
    script = f"mpiexec.mpich -n 2 ./ring.mpich; {line}"
    outcome = rmacheck(["trace", *options, "sh", "-c", script], folder, OPEN_MPI.environment)
    return outcome.status, outcome.stderr + str(outcome.document)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("env -i mpiexec.mpich -n 2 ./ring.mpich", "`ring.mpich` ran without the tracer's environment"),
        ("env -i sh -c 'mpiexec.mpich -n 2 ./ring.mpich'", "without the tracer's environment"),
        ("mpiexec.mpich -genv LD_PRELOAD libm.so.6 -n 2 ./ring.mpich", "without the tracer's environment"),
        ("env -u RMACHECK_TRACE_DIR mpiexec.mpich -n 2 ./ring.mpich", "without the tracer's environment"),
        (f"env -u LD_PRELOAD mpiexec.openmpi -n 2 {sys.executable} -c 'import mpi4py.MPI'", "without the tracer's"),
        ("mpiexec.openmpi -n 2 ./ring.openmpi", "uses another MPI"),
        ("mpiexec.openmpi -n 2 ./ring.mpich", "each ran alone"),
    ],
)
def test_a_job_that_escapes_is_named(line, cause, folder):
    status, text = after_a_good_job(line, folder)
    assert (status, "not recorded" in text, cause in text) == (2, True, True), text


def link_statically(folder, name, *prefix, options=()):
    show = subprocess.run([MPICH.tool("mpicc"), "-show"], capture_output=True, text=True, check=True).stdout.split()
    words = [word for word in show if word != "-lmpich"]
    needed = subprocess.run(["ldd", folder / "ring.mpich"], capture_output=True, text=True, check=True).stdout.split()
    libraries = [word for word in needed if word.startswith("/") and "libmpich" not in word]
    inputs = [PROGRAMS / "ring.c", "-l:libmpich.a", *libraries]
    subprocess.run([*prefix, *words, *options, *inputs, "-o", folder / name], check=True)
    return [str(folder / name)]


def test_a_static_mpi_is_named(folder):
    subprocess.run(["strip", *link_statically(folder, "static")], check=True)
    status, text = after_a_good_job("mpiexec.mpich -n 2 ./static", folder)
    assert (status, "`static` has MPI linked in statically" in text) == (2, True), text


@pytest.mark.parametrize("layout", ["separate-code", "noseparate-code"])
def test_a_static_mpi_is_named_though_the_tracer_never_sees_it(layout, folder):
    name = f"{layout}-{'long' * 20}"
    link_statically(folder, name, options=["-s", f"-Wl,-z,{layout}"])
    line = f"kill -STOP $PPID; timeout 60 mpiexec.mpich -n 2 ./{name}; rm {name}; kill -CONT $PPID"
    status, text = after_a_good_job(line, folder)
    assert (status, text.count(f"`{name}` has MPI linked in statically")) == (2, 2), text  # printed, and in JSON


def test_a_static_mpi_alone_is_named(folder):
    outcome = MPICH.trace(link_statically(folder, "alone"), folder)
    assert (outcome.status, "no rank was recorded: `alone` has MPI linked in" in outcome.stderr) == (2, True)


@pytest.fixture
def rank_without_shim(tmp_path):
    """A lookout, and a process with the mark of a static MPI that lives until its input is closed."""
    program = Path(shutil.copy(shutil.which("cat"), tmp_path / "bare"))
    program.write_bytes(program.read_bytes() + b"ompi_mpi_init: ")
    lookout = Lookout(tmp_path / "shim.so")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program], env={"PMI_RANK": "0"}, bufsize=0, **pipes) as process:
        os.write(process.stdin.fileno(), b"\n")
        process.stdout.readline()  # it has started
        yield lookout, process


def test_a_rank_that_ends_during_the_look_is_named(rank_without_shim, monkeypatch):
    lookout, process = rank_without_shim
    search = lookout._holds_mpi
    monkeypatch.setattr(lookout, "_holds_mpi", lambda program: (search(program), process.communicate())[0])
    lookout.look()
    assert [notice.partition(",")[0] for notice in lookout.unrecorded] == ["`bare` has MPI linked in statically"]


def test_only_lasting_costs_slow_the_looks(tmp_path, monkeypatch):
    lookout, clock = Lookout(tmp_path / "shim.so"), iter(range(1000))
    monkeypatch.setattr(time, "monotonic", lambda: 100.0)
    monkeypatch.setattr(time, "thread_time", lambda: next(clock) * 0.04)
    pauses = [lookout.look() for _ in range(5)]
    assert (pauses[0], pauses[-1]) == (0.005, 0.25)


def test_a_static_mpi_is_traced_through_the_instrumenting_link(folder):
    program = link_statically(folder, "wrapped", *INSTRUMENT)
    assert MPICH.run(program, folder).stdout == "last round 2\n"
    outcome = MPICH.trace(program, folder)
    assert (reported(outcome.findings), outcome.document["notices"]) == (marked(PROGRAMS / "ring.c"), [])


def test_a_static_fompi_is_traced_likewise(tmp_path):
    (unit,) = MPICH.build(PROGRAMS / "fompi_library.c", tmp_path, "-c", debug=False)
    subprocess.run(["ar", "rcs", tmp_path / "libfompi.a", unit], check=True)
    _, run = record(
        MPICH, MPICH.build(PROGRAMS / "fompi_user.c", tmp_path, "-L.", "-lfompi", instrument=True), tmp_path
    )
    assert [event.site.title for event in run.streams[0].events][:2] == ["foMPI_Win_allocate", "foMPI_Win_lock"]


def test_a_job_with_only_a_session_is_recorded_to_its_end(tmp_path):
    outcome, run = record(MPICH, MPICH.build(PROGRAMS / "session.c", tmp_path), tmp_path)
    assert (outcome.status, outcome.document["coverage"]["calls_decided"]) == (0, 2)
    assert [stream.ending for stream in run.streams] == [Ending.FINISHED] * 2


def test_other_programs_are_no_jobs(folder):
    line = "env -i sleep 0.1; env -i mpiexec.mpich -n 2 sleep 0.1; mpiexec.mpich -n 2 sh -c 'sleep 0.1; ./ring.mpich'"
    status, text = after_a_good_job(line, folder)
    assert status == 0, text


def test_a_tracer_may_be_stopped_and_continued(folder):
    status, text = after_a_good_job("kill -STOP $PPID; sleep 0.3; kill -CONT $PPID; sleep 0.1", folder)
    assert status == 0, text


def test_a_spawned_job_is_recorded(tmp_path):
    outcome = OPEN_MPI.trace(OPEN_MPI.build(PROGRAMS / "spawning.c", tmp_path), tmp_path, ranks=1)
    assert reported(outcome.findings) == marked(PROGRAMS / "spawning.c")
