"""`pytest --rmacheck`."""

import re
import subprocess
import sys

from tests.support.command import write_files
from tests.support.mpi import MPICH, on_both

TESTS = """\
import numpy as np
import pytest
from mpi4py import MPI

@pytest.fixture
def win():
    window = MPI.Win.Allocate(80, 8, comm=MPI.COMM_WORLD)
    yield window
    window.Free()

def deep(levels, call):
    return deep(levels - 1, call) if levels else call()

@pytest.mark.parametrize("step", [1, 0, 2])
def test_put(win, step):
    value = np.ones(1)
    win.Fence()
    deep(30, lambda: win.Put(value, 0, target=MPI.COMM_WORLD.rank * step))
    win.Fence()

def test_misuse(win):
    with pytest.raises(MPI.Exception):
        win.Unlock(0)

def test_early(win):
    value = np.zeros(1)
    win.Lock(0)
    win.Get(value, 0)
    print(value[0])
    win.Unlock(0)
"""
PYTEST = [sys.executable, "-m", "pytest", "-q", "--color=no", "-p", "no:cacheprovider", "--rmacheck"]


@on_both
def test_the_tests_with_a_fault_fail(mpi, here):
    write_files(here, {"test_win.py": TESTS})
    done = mpi.run(PYTEST, here)
    assert done.returncode == 1, done.stderr
    failed = set(re.findall(r"FAILED test_win.py::(\S+) - error\[([\w-]+)", done.stdout))
    assert failed == {("test_put[0]", "window-race"), ("test_early", "origin-race")}
    assert "2 failed, 3 passed" in done.stdout
    assert "call win.Flush_local(0) after line 28" in done.stdout
    assert "pytest_plugin" not in done.stdout


def test_correct_tests_pass(here):
    write_files(here, {"test_win.py": TESTS})
    done = MPICH.run([*PYTEST, "-k", "not early and not 0"], here)
    assert (done.returncode, "Found no faults" in done.stdout) == (0, True), done.stdout


def test_a_missing_compiler_is_named(here):
    done = subprocess.run(
        [*PYTEST, "--rmacheck-mpicc", "absent"], cwd=here, capture_output=True, text=True, check=False
    )
    assert (done.returncode, "`absent` was not found" in done.stderr) == (4, True)
