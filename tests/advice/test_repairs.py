"""Each case of `repairs.tried` has the help line, and the source with its repair as `-` and `+` lines."""

import re
from pathlib import Path

import pytest

from tests.support.command import FAULTY, rmacheck, scan_json, write_files

MAIN = """\
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, *cells, got[64], total = 0;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(64, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);"""
END = "    MPI_Win_free(&win);\n    MPI_Finalize();\n    return total;\n}"
CASES = re.findall(
    r"(?ms)^=== (.*?)\n(.*?)\n--- (.*?)\n(.*?)(?=^===|\Z)", Path(__file__).with_name("repairs.tried").read_text()
)


def side(patch, sign):
    text = "".join(line[1:] for line in patch.splitlines(keepends=True) if line[0] in (" ", sign))
    return text.replace("MAIN\n", f"{MAIN}\n").replace("\nEND\n", f"\n{END}\n")


@pytest.mark.parametrize(("title", "advice", "name", "patch"), CASES, ids=[case[0] for case in CASES])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["LF", "CRLF"])
def test_the_help_is_tried_and_then_written(here, title, advice, name, patch, line_end):
    before, after = (side(patch, sign).replace("\n", line_end).encode() for sign in "-+")
    (here / name).write_bytes(before)
    assert {finding["help"] for finding in scan_json().json["findings"]} == {advice}
    outcome = rmacheck("scan", "--fix", "--unsafe-fixes")
    assert (here / name).read_bytes().decode() == after.decode()
    assert outcome.status == (before == after)


def test_only_unsafe_fixes_follow_the_help(here):
    write_files(here, {"a.py": FAULTY})
    assert "--fix --unsafe-fixes tries the help of 1 finding" in rmacheck("scan", "--fix").stdout
    assert rmacheck("scan", "--diff").stdout == ""
    assert rmacheck("scan", "--unsafe-fixes").status == 2
    patch = rmacheck("scan", "--diff", "--unsafe-fixes").stdout
    assert re.findall(r"(?m)^\+(win.*)", patch) == ["win.Lock(0, MPI.LOCK_EXCLUSIVE)", "win.Unlock(0)"]
    assert (here / "a.py").read_text() == FAULTY


def test_an_epoch_is_opened_by_the_caller_that_lacks_it(here):
    library = "def send(win):\n    win.Put(b'ready', win.Get_group().rank)\n"
    caller = "from lib import send\n" + FAULTY.replace('win.Put(b"ready", 0)', "send(win)")
    other = "from lib import send\n" + FAULTY.replace('win.Put(b"ready", 0)', "win.Fence()\nsend(win)\nwin.Fence()")
    write_files(here, {"lib.py": library, "a.py": caller, "b.py": other})
    rmacheck("scan", "--fix", "--unsafe-fixes")
    assert [(here / name).read_text() for name in ("lib.py", "b.py")] == [library, other]
    assert "win.Lock_all()\nsend(win)\nwin.Unlock_all()" in (here / "a.py").read_text()


def test_a_repair_that_another_path_does_not_bear_is_not_kept(here):
    locked = (
        "def send(win, is_last):\n    win.Lock(0)\n    win.Put(b'ready', 0)\n    if is_last:\n        win.Unlock(0)\n"
    )
    caller = "from lib import send\n" + FAULTY.replace('win.Put(b"ready", 0)', "send(win, %s)")
    write_files(here, {"lib.py": locked, "a.py": caller % False, "b.py": caller % True})
    report = rmacheck("scan", "--fix", "--unsafe-fixes").stdout
    assert "the help of 1 finding was not applied" in report
    assert "tries the help" not in report
    assert (here / "lib.py").read_text() == locked


def test_an_ignored_finding_is_not_repaired(here):
    text = FAULTY.replace(", 0)", ", 0)  # rmacheck: ignore[no-sync]")
    write_files(here, {"a.py": text})
    assert rmacheck("scan", "--fix", "--unsafe-fixes").status == 0
    assert (here / "a.py").read_text() == text
