"""Messages name the cause, in the user's terms."""

import pytest

from rmacheck import scan_paths
from tests.support.command import rmacheck, scan_json, write_files

FORTRAN = """\
program a
  use mpi
  integer :: win, ierr, rank, rows = 24000
  real, asynchronous :: halo(0:9, 4), got(3)
  integer(MPI_ADDRESS_KIND) :: bytes = 160, at = 11
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Win_create(halo, bytes, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, ierr)
  call MPI_Win_lock(%s)
  call MPI_Put(got, 3, MPI_REAL, 0, at, 3, MPI_REAL, win, ierr)
  call MPI_Win_unlock(0, win, ierr)
  call MPI_Win_free(win, ierr)
  call MPI_Finalize(ierr)
end
"""
PYTHON = """\
import numpy as np
from mpi4py import MPI
comm, halo = MPI.COMM_WORLD, np.zeros((20, 12))
win = MPI.Win.Create(halo, 8, comm=comm)
row = np.ones(10)
%s
win.Free()
"""
C = """\
#include <mpi.h>
static MPI_Win win;
static void store(const int *value) { MPI_Put(value, 2, MPI_INT, 0, 9, 2, MPI_INT, win); }
static void
fetch(int *value)
{
    MPI_Get(value, 2, MPI_INT, 0, 9, 2, MPI_INT, win);
}
static void update(int *value) { fetch(value); }
int main(int argc, char **argv) {
    int rank, grid[4][8], value[2] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_create(grid, sizeof grid, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    if (rank == 0) store(value);
    if (rank == 1) update(value);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
"""
EXCEPTION = """\
try:
    if comm.rank == 1:
        raise ValueError("no input")
    win.Fence()
except ValueError:
    pass"""
FAR = """\
#include <mpi.h>
int main(int argc, char **argv) {
    char *base; int rows = 48000, got; MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Win_allocate(3000000000L, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_fence(0, win);
    MPI_Get(&got, 1, MPI_INT, 0, rows * rows, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
"""


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.f90", FORTRAN % "MPI_LOCK_EXCLUSIVE, 0, win, 0, ierr", "swap `win` and `0`"),
        ("a.f90", FORTRAN % "MPI_LOCK_EXCLUSIVE, 0, win, ierr", "pass the assertion, 0 if there is none, before `win`"),
        ("a.f90", FORTRAN % "MPI_LOCK_SHARED, 0, 0, win, ierr", "(`halo(1:3, 2)`)"),
        ("a.py", PYTHON % "win.Fence()\nwin.Put(row, 0, 13 * 12 + 1)\nwin.Fence()", "(`halo[13, 1:11]`)"),
        ("a.py", PYTHON % "win.Fence()\nwin.Put(row, 0, 8)\nwin.Fence()", "(`halo[0, 8]` to `halo[1, 5]`)"),
        ("a.py", PYTHON % EXCEPTION, "an exception takes rank 1 past it"),
        ("a.c", C, "(`grid[1][1]` to `grid[1][2]`)"),
        ("a.c", FAR, "the displacement has overflowed"),
    ],
    ids=lambda each: each[:30] if "\n" not in each else "",
)
def test_one_finding_names_the_cause(here, name, text, words):
    write_files(here, {name: text})
    (finding,) = scan_paths(here).findings
    assert words in str(finding)


def test_promoted_reals_are_named(here):
    write_files(here, {"a.f90": FORTRAN % "MPI_LOCK_EXCLUSIVE, 0, 0, win, ierr", "rmacheck.toml": "real-size = 8"})
    assert any("use MPI_REAL8" in finding.help for finding in scan_paths(here).findings)


def test_both_sides_of_a_race_have_their_stacks(here):
    write_files(here, {"a.c": C})
    (finding,) = scan_json().json["findings"]
    stacks = [[(x["function"], x["line"]) for x in each["stack"]] for each in (finding, finding["related"][0])]
    assert stacks == [[("fetch", 7), ("update", 9), ("main", 17)], [("store", 3), ("main", 16)]]
    assert [each["line"] for each in finding["related"][1:]] == [9, 17, 16]
    for name in ("full", "github", "sarif", "html"):
        assert "is called from here" in rmacheck("scan", "--output-format", name).stdout
    assert "a.c:9:34 in update, from a.c:17:20 in main" in rmacheck("scan", "--output-format", "concise").stdout


LIBRARY = {
    "vendor/lib.py": "def send(win):\n    win.Put(b'ready', 0)\n",
    "app/a.py": "from mpi4py import MPI\nfrom vendor.lib import send\nw = MPI.Win.Allocate(8)\nsend(w)\nw.Free()\n",
}


@pytest.mark.parametrize(("libraries", "place"), [('["vendor"]', ("app/a.py", 4)), ('["other"]', ("vendor/lib.py", 2))])
def test_a_finding_in_a_library_is_shown_at_the_call_into_it(here, libraries, place):
    write_files(here, {**LIBRARY, "rmacheck.toml": f"libraries = {libraries}"})
    outcome = scan_json()
    assert outcome.findings == [(*place, "no-sync")]
    (finding,) = outcome.json["findings"]
    assert {finding["path"], *(each["path"] for each in finding["related"])} == set(LIBRARY)


def test_concise_begins_in_the_working_folder(here, monkeypatch):
    write_files(here, {**LIBRARY, "rmacheck.toml": ""})
    monkeypatch.chdir(here / "app")
    assert rmacheck("scan", "--output-format", "concise").stdout.startswith("a.py:4:1: error[no-sync]")
