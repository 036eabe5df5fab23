"""A `.repairs` file is laid out like a `.cases` file. Each source is a diff, from before `--fix` to after it."""

import subprocess
from pathlib import Path

import pytest

from tests.support.cases import read_cases
from tests.support.command import scan_json, write_files
from tests.support.mpi import MPICH, OPEN_MPI, on_both

CASES = [case for path in sorted(Path(__file__).parent.glob("*.repairs")) for case in read_cases(path)]
RING = """\
      PROGRAM RING
      INCLUDE 'mpif.h'
      INTEGER CELLS(4), ME, NP, LB, EXTENT, WIN, IERR
      VOLATILE CELLS, ME
      CALL MPI_INIT(IERR)
      CALL MPI_COMM_RANK(MPI_COMM_WORLD, ME, IERR)
      CALL MPI_COMM_SIZE(MPI_COMM_WORLD, NP, IERR)
      CALL MPI_TYPE_GET_EXTENT(MPI_INTEGER, LB, EXTENT, IERR)
      CELLS = -1
      CALL MPI_WIN_CREATE(CELLS, 4*EXTENT, 4, MPI_INFO_NULL,
     &                    MPI_COMM_WORLD, WIN, IERR)
      CALL MPI_WIN_FENCE(0, WIN, IERR)
      CALL MPI_PUT(ME,1,MPI_INTEGER,MOD(ME+1,NP),ME,1,MPI_INTEGER,WIN,I)
      CALL MPI_WIN_FENCE(0, WIN, IERR)
      IF (ME .EQ. 0) PRINT *, CELLS
      CALL MPI_WIN_FREE(WIN, IERR)
      CALL MPI_FINALIZE(IERR)
      END
"""


def side(case, sign):
    return {
        name: "".join(line[1:] for line in text.splitlines(keepends=True) if line[0] in (" ", sign))
        for name, text in case.sections.items()
    }


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_repair(case, tmp_path, monkeypatch):
    monkeypatch.setenv("RMACHECK_TRACEBACK", "1")
    before, after = side(case, "-"), side(case, "+")
    write_files(tmp_path, before)
    outcome = scan_json("--fix", "--select", "address-kind", "--jobs", 1, tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir() if path.is_file()} == after
    assert outcome.status == (1 if before == after else 0)
    for name in after if before != after else ():
        for mpi in (MPICH, OPEN_MPI):
            compiler = mpi.tool({".c": "mpicc", ".cpp": "mpicxx"}.get(Path(name).suffix, "mpif90"))
            done = subprocess.run([compiler, "-fsyntax-only", name], cwd=tmp_path, capture_output=True, text=True)
            assert (done.returncode, done.stderr) == (0, "")


@on_both
def test_a_repaired_program_runs_right(mpi, tmp_path):
    write_files(tmp_path, {"ring.f": RING})
    outcome = scan_json("--fix", "--ranks", 2, tmp_path)
    assert (outcome.findings, outcome.json["notices"]) == ([], ["repaired 3 findings in 1 file"])
    assert mpi.run(mpi.build(tmp_path / "ring.f", tmp_path), tmp_path).stdout.split() == ["-1", "1", "-1", "-1"]
