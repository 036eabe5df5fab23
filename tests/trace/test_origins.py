"""A finding says which job and which library it comes from."""

import shlex
import subprocess

import pytest

from tests.support.command import write_files
from tests.support.mpi import MPICH, rmacheck

LIBRARY = """\
#include <mpi.h>
void halo_send(int *value, MPI_Win win) { MPI_Put(value, 1, MPI_INT, 0, 0, 1, MPI_INT, win); *(volatile int *)&win; }
"""
PROGRAM = """\
#include <mpi.h>
void halo_send(int *value, MPI_Win win);
int main(int argc, char **argv) {
    int *cell, value = 1;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Win_allocate(4, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_fence(0, win);
    if (argc > 2) halo_send(&value, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
"""


def built(folder, *options):
    write_files(folder, {"halo.c": LIBRARY, "main.c": PROGRAM})
    library = folder / "libhalo.so.2"
    subprocess.run([MPICH.tool("mpicc"), *options, "-shared", "-fPIC", folder / "halo.c", "-o", library], check=True)
    return MPICH.build(folder / "main.c", folder, library)


def test_a_library_without_debug_information_is_named(here):
    (finding,) = MPICH.trace([*built(here), "a", "b"], here).document["findings"]
    assert (finding["path"], finding["line"]) == ("main.c", 9)
    assert finding["message"].endswith("(inside libhalo.so.2)")


@pytest.mark.parametrize(("libraries", "path"), [('["libhalo.so"]', "main.c"), ('["libother.so"]', "halo.c")])
def test_a_shared_object_can_be_a_library(here, libraries, path):
    write_files(here, {"rmacheck.toml": f"libraries = {libraries}"})
    (finding,) = MPICH.trace([*built(here, "-g"), "a", "b"], here).document["findings"]
    assert finding["path"] == path


def test_a_job_of_a_script_is_named_by_its_command(here):
    program = built(here, "-g")
    jobs = (shlex.join(MPICH.launch([*program, *words], 2)) for words in (["a"], ["a", "b c"]))
    (finding,) = rmacheck(
        ["trace", "--mpicc", MPICH.tool("mpicc"), "sh", "-c", "; ".join(jobs)], here, MPICH.environment
    ).document["findings"]
    assert finding["message"].endswith(f"(in the job `{program[0]} a 'b c'`)")
