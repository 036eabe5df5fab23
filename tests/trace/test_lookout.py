"""A command is no pass if one of its jobs was not recorded."""

import subprocess
import sys

import pytest

from tests.support.cases import marked, reported
from tests.support.mpi import MPICH, OPEN_MPI, rmacheck
from tests.support.traces import PROGRAMS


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
        ("mpiexec.mpich -n 2 ./session.mpich", "MPI_Session_init"),
    ],
)
def test_a_job_that_escapes_is_named(line, cause, folder):
    status, text = after_a_good_job(line, folder)
    assert (status, "not recorded" in text, cause in text) == (2, True, True), text


def test_a_static_mpi_is_named(folder):
    show = subprocess.run([MPICH.tool("mpicc"), "-show"], capture_output=True, text=True, check=True).stdout.split()
    words = [word for word in show if word != "-lmpich"]
    needed = subprocess.run(["ldd", folder / "ring.mpich"], capture_output=True, text=True, check=True).stdout.split()
    libraries = [word for word in needed if word.startswith("/") and "libmpich" not in word]
    subprocess.run(
        [*words, "-s", PROGRAMS / "ring.c", "-l:libmpich.a", *libraries, "-o", folder / "static"], check=True
    )
    status, text = after_a_good_job("mpiexec.mpich -n 2 ./static", folder)
    assert (status, "`static` has MPI linked in statically" in text) == (2, True), text


def test_other_programs_are_no_jobs(folder):
    line = "env -i sleep 0.1; env -i mpiexec.mpich -n 2 sleep 0.1; mpiexec.mpich -n 2 sh -c 'sleep 0.1; ./ring.mpich'"
    status, text = after_a_good_job(line, folder)
    assert status == 0, text


def test_a_spawned_job_is_recorded(tmp_path):
    outcome = OPEN_MPI.trace(OPEN_MPI.build(PROGRAMS / "spawning.c", tmp_path), tmp_path, ranks=1)
    assert reported(outcome.findings) == marked(PROGRAMS / "spawning.c")
