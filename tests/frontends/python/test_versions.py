"""What is said where the machine, not the code, is why a file cannot be read."""

import os
import subprocess
import sys

import pytest

from rmacheck.scan.driver import ScanOptions, scan

PROGRAM = "from mpi4py import MPI\nwin = MPI.Win.Allocate(8)\n{}\nwin.Fence()\n"


def reason(folder, statement):
    (folder / "a.py").write_text(PROGRAM.format(statement))
    return scan([str(folder / "a.py")], ScanOptions(rules=frozenset())).skipped[0].reason


@pytest.mark.parametrize(
    ("minor", "statement"),
    [
        (12, "type Cells = list[int]"),
        (12, "def first[T](items: list[T]) -> T: ..."),
        (12, "class Box[T]: ..."),
        (12, 'print(f"{table["key"]}")'),
        (12, """print(f"{'\\n'.join(rows)}")"""),
        (13, "class Box[T = int]: ..."),
        (14, 'text = t"{win}"'),
        (14, "try: ...\nexcept OSError, ValueError: ..."),
    ],
)
def test_newer_syntax_names_both_versions(minor, statement, tmp_path):
    if sys.version_info.minor >= minor:
        pytest.skip("this Python reads it")
    expected = f"need Python 3.{minor}, and rmacheck runs on 3.{sys.version_info.minor}; install"
    assert expected in reason(tmp_path, statement)


@pytest.mark.parametrize("statement", ['print "rank"', 'print(f"{win}"', "x = = 't'"])
def test_a_mistake_is_not_blamed_on_the_version(statement, tmp_path):
    assert "is not valid Python" in reason(tmp_path, statement)


def test_without_libclang_the_other_languages_are_still_scanned(tmp_path):
    (tmp_path / "a.py").write_text(PROGRAM.format("win.Unlock(0)"))
    (tmp_path / "b.c").write_text("#include <mpi.h>\nvoid f(MPI_Win w) { MPI_Win_fence(0, w); }\n")
    environment = os.environ | {"LIBCLANG_LIBRARY_PATH": str(tmp_path)}
    command = [sys.executable, "-m", "rmacheck", "scan"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    output = " ".join((done.stdout + done.stderr).split())
    assert "lock-not-held" in output
    assert "install LLVM 18 and set LIBCLANG_LIBRARY_PATH" in output
    assert "Traceback" not in output
