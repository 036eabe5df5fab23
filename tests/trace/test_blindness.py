"""Each limit of a trace shows in the report of a run that meets it, and of no other."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from rmacheck.model.location import Location, Site
from rmacheck.model.memory import Address
from rmacheck.model.run import Stream
from rmacheck.trace.reader.accesses import Accesses
from rmacheck.trace.reader.blindness import SCATTERED, Blindness
from tests.support.mpi import INSTRUMENT, MPICH
from tests.support.reductions import compare
from tests.support.traces import PROGRAMS

LIMITS = PROGRAMS / "limits.c"
THREADED = """\
import threading
from mpi4py import MPI
win = MPI.Win.Allocate(16)
win.Lock(0)
thread = threading.Thread(target=lambda: win.Put(b"x", 0))
thread.start()
thread.join()
win.Unlock(0)
win.Free()
"""
LOOP = """\
import marshal
from mpi4py import MPI
win, cells = MPI.Win.Allocate(16), bytearray(8)
for step in range(200):
    win.Fence()
    win.Get(cells, 0)
    if step == 150:
        marshal.dumps(cells)
    win.Fence()
    marshal.dumps(cells)
    win.Get(cells, 0)
win.Fence()
win.Free()
"""


@pytest.fixture(scope="module")
def instrumented(tmp_path_factory):
    return MPICH.build(LIMITS, tmp_path_factory.mktemp("limits"), "-fopenmp", instrument=True)


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ("none", ""),
        ("thread", ""),
        ("intercommunicator", "not known which ranks this call orders"),
        ("depend", "`depend` clauses"),
        ("tasks", "that one thread ran count as ordered"),
        ("early", "threads that were started before MPI_Init"),
        ("register", "hands memory that RMA uses"),
        ("stack", "hands memory that RMA uses"),
        ("apart", ""),
        ("static", "the size of its memory is not known; `rmacheck scan`"),
    ],
)
def test_an_instrumented_program(limit, reason, instrumented, tmp_path):
    outcome = MPICH.trace([*instrumented, limit], tmp_path)
    assert (outcome.status, outcome.findings) == (0, [])
    assert reason in outcome.undecided if reason else not outcome.undecided


def test_a_program_that_is_not_instrumented(tmp_path):
    outcome = MPICH.trace([*MPICH.build(LIMITS, tmp_path), "none"], tmp_path)
    assert (outcome.status, outcome.document["notices"]) == (0, [])
    assert outcome.undecided.endswith("were not recorded; build with `rmacheck instrument` to see them")


@pytest.mark.parametrize("plain", ["limits.o", "liblimits.so"])
def test_a_program_of_which_only_a_part_is_instrumented(plain, tmp_path):
    compiler, form = MPICH.tool("mpicc"), ["-c", "-g"] if plain.endswith(".o") else ["-shared", "-fPIC", "-s"]
    (tmp_path / "main.c").write_text("int run(int, char **);\nint main(int c, char **v) { return run(c, v); }\n")
    subprocess.run([compiler, *form, "-Dmain=run", LIMITS, "-o", tmp_path / plain], check=True)
    subprocess.run([*INSTRUMENT, compiler, "main.c", tmp_path / plain, "-o", "app"], cwd=tmp_path, check=True)
    outcome = MPICH.trace(["./app", "none"], tmp_path)
    assert f"the loads and stores of {plain.replace('.o', '.c')} were not recorded" in outcome.undecided


FILLING = "void fill(int *cells) { *cells = 1; }\n"
FETCHING = """\
use mpi
integer :: win, e
integer, allocatable, asynchronous :: cells(:)
interface
  subroutine fill(cells) bind(c)
    integer :: cells(*)
  end subroutine
end interface
call MPI_Init(e)
allocate(cells(4))
call MPI_Win_create(cells, 16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
call MPI_Win_fence(0, win, e)
call MPI_Put(7, 1, MPI_INTEGER, 0, 3_MPI_ADDRESS_KIND, 1, MPI_INTEGER, win, e)
call fill(cells)
call MPI_Win_fence(0, win, e)
call MPI_Win_free(win, e)
deallocate(cells)
call MPI_Finalize(e)
end
"""


@pytest.mark.parametrize("form", [["-c"], ["-shared", "-fPIC"]], ids=["object", "library"])
@pytest.mark.parametrize("is_instrumented", [True, False])
def test_window_memory_that_goes_to_another_file(form, is_instrumented, tmp_path):
    (tmp_path / "fill.c").write_text(FILLING)
    (tmp_path / "app.f90").write_text(FETCHING)
    build = [*INSTRUMENT * is_instrumented, MPICH.tool("mpicc"), *form, "fill.c", "-o", "fill.o"]
    subprocess.run(build, cwd=tmp_path, check=True)
    link = [*INSTRUMENT, MPICH.tool("mpif90"), "app.f90", tmp_path / "fill.o", "-o", "app"]
    subprocess.run(link, cwd=tmp_path, check=True)
    outcome = MPICH.trace(["./app"], tmp_path, 1)
    assert (outcome.status, outcome.findings) == (0, [])
    assert not outcome.undecided if is_instrumented else "app.f90:14 hands memory" in outcome.undecided


def test_an_access_with_too_many_ranges():
    """One record can describe more runs than are worth an event each."""
    file, stream, site = None, Stream(0), Site(Location("a.c", 1))
    blindness = Blindness(file, stream)
    memory = SimpleNamespace(
        address=lambda at: Address(0, at), next_boundary=lambda at: at + 8, overrun_at=lambda *_: None
    )
    list(Accesses(memory, blindness).translate(0, [0, 4, 1 << 17, 16, 1], {"rank": 0, "site": site, "thread": 0}))
    blindness.finish()
    assert [event.reason for event in stream.events] == [SCATTERED]


def test_pythons_threads(tmp_path):
    (tmp_path / "app.py").write_text(THREADED)
    outcome = MPICH.trace([sys.executable, "app.py"], tmp_path, 1)
    (item,) = outcome.document["coverage"]["undecided"]
    assert (item["line"], "counts as ordered as it ran" in item["reason"]) == (5, True)


def test_an_excerpt_keeps_the_one_pass_that_hands_a_pending_buffer_over(tmp_path):
    (tmp_path / "app.py").write_text(LOOP)
    outcome = MPICH.trace([sys.executable, "app.py"], tmp_path, 1, ["--trace-dir", "trace"])
    (item,) = outcome.document["coverage"]["undecided"]
    assert (item["line"], item["reason"].startswith("app.py:8 hands")) == (6, True)
    whole, reduced = compare(tmp_path / "trace", 100)
    assert reduced.events < whole.events / 10
