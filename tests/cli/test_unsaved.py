"""Text that is not a plain source file on the disk."""

import io
import json
import sys

import pytest

from tests.support.command import FAULTY, REPAIRED, rmacheck, scan_json, write_files


@pytest.fixture
def typed(monkeypatch):
    return lambda text: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


@pytest.mark.parametrize("saved", [{}, {"a.py": REPAIRED}], ids=["new", "edited"])
def test_standard_input_stands_for_a_file(here, typed, saved):
    write_files(here, saved)
    typed(FAULTY)
    assert scan_json("--stdin-filename", "a.py", "-").findings == [("a.py", 3, "no-sync")]
    assert [path.read_text() for path in here.iterdir()] == list(saved.values())


def test_standard_input_is_read_in_its_project_and_leaves_no_mark_in_the_cache(here, typed):
    caller = "from mpi4py import MPI\nfrom lib import send\nwin = MPI.Win.Allocate(8)\n%ssend(win)\n%swin.Free()\n"
    library = "def send(win):\n    win.Put(b'ready', 0)\n"
    write_files(here, {"rmacheck.toml": "", "lib.py": library, "a.py": caller % ("win.Lock(0)\n", "win.Unlock(0)\n")})
    assert scan_json("a.py").findings == []
    typed(caller % ("", ""))
    assert scan_json("--stdin-filename", "a.py", "-").findings == [("lib.py", 2, "no-sync")]
    assert scan_json("a.py").findings == []


@pytest.mark.parametrize("arguments", [["-"], ["--stdin-filename", "a.py", "--fix"], ["--stdin-filename", "a.py", "b"]])
def test_standard_input_needs_one_name(here, arguments):
    outcome = rmacheck("scan", *arguments)
    assert (outcome.status, "--stdin-filename" in outcome.stderr) == (2, True)


def notebook(*cells, indent=1):
    listed = [{"cell_type": kind, "outputs": [], "source": text.splitlines(keepends=True)} for kind, text in cells]
    return json.dumps({"cells": listed, "nbformat": 4}, indent=indent)


@pytest.mark.parametrize("indent", [1, None])
def test_a_notebook_is_one_program(here, indent):
    start, rest = FAULTY.split("win.Put")
    cells = [("markdown", 'Its "source": ["win.Fence()"]'), ("code", f"%%px\n{start}!ls"), ("code", f"win.Put{rest}")]
    write_files(here, {"a.ipynb": (text := notebook(*cells, ("code", "%%bash\nmpiexec ./a"), indent=indent))})
    ((_, line, rule),) = scan_json().findings
    assert rule == "no-sync"
    assert indent is None or "win.Put" in text.split("\n")[line - 1]
    rmacheck("scan", "--fix", "--unsafe-fixes")
    assert (here / "a.ipynb").read_text() == text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("{", "no notebook"),
        ('{"cells": 3}', "no notebook"),
        (notebook(("code", "%%writefile a.c\nMPI_Win_free(&w);")), "another language"),
    ],
)
def test_a_notebook_that_cannot_be_read_is_listed(here, text, reason):
    write_files(here, {"a.ipynb": text})
    (skipped,) = scan_json().json["coverage"]["skipped"]
    assert reason in skipped["reason"]


@pytest.mark.parametrize(
    ("statement", "count"), [("real :: a(4)[*]", 1), ("sync all", 1), ("! sync all", 0), ("print *, 'a[*]'", 0)]
)
def test_the_user_of_coarrays_is_sent_to_the_tracer(here, statement, count):
    write_files(here, {"a.f90": f"program a\n{statement}\nend\n"})
    assert sum("rmacheck trace" in notice for notice in scan_json().json["notices"]) == count
