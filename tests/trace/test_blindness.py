"""Each limit of a trace shows in the report of a run that meets it, and of no other."""

import subprocess
import sys

import pytest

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
import copy
from mpi4py import MPI
win, cells = MPI.Win.Allocate(16), bytearray(8)
for step in range(200):
    win.Fence()
    win.Get(cells, 0)
    if step == 150:
        copy.copy(cells)
    win.Fence()
    copy.copy(cells)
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
