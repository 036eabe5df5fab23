"""RMA calls in files without a source's suffix are read or named, and talk about such calls is not."""

import pytest

from tests.support.command import FAULTY, scan_json, write_files

C = "void f(MPI_Win w) {\n%s\nMPI_Win_lock_all(0, w); MPI_Win_unlock_all(w);\nMPI_Win_flush_all(w);\n}\n"
FORTRAN = """\
subroutine f(w)
  integer :: w, e
  %s
  call MPI_Win_lock_all(0, w, e)
  call MPI_Win_unlock_all(w, e)
  call MPI_Win_flush_all(w, e)
end subroutine
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.c.in", C % "int n = @SIZE@;"),
        ("a.F90.template", FORTRAN % "e = @SIZE@"),
        ("a.py.in", FAULTY),
        ("run", "#!/usr/bin/env python3\n" + FAULTY),
    ],
    ids=lambda each: each[:14],
)
def test_what_a_front_end_can_take_is_read(here, name, text):
    write_files(here, {name: text})
    assert [path for path, _, _ in scan_json().findings] == [name]
    assert scan_json(name).findings == scan_json().findings


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.c.in", C % "@OPEN_EPOCH@", "template"),
        ("a.f90.m4", FORTRAN % "OPEN_EPOCH", "template"),
        ("a.py.j2", FAULTY + "{{ more }}", "template"),
        ("a.pyx", FAULTY, "Cython"),
        ("a.chpl", C % "", "no source includes"),
        ("orphan.inc", FORTRAN % "! Nothing in the whole of the project includes this.", "no source includes"),
    ],
    ids=lambda each: each[:10],
)
def test_the_calls_of_any_other_code_are_counted_and_named(here, name, text, reason):
    write_files(here, {name: text})
    outcome = scan_json()
    coverage = outcome.json["coverage"]
    assert (outcome.status, coverage["calls_seen"], coverage["calls_analysed"]) == (0, 3, 0)
    assert [(each["path"], reason in each["reason"]) for each in coverage["skipped"]] == [(name, True)] * 3


def test_prose_logs_and_copies_are_left_alone(here):
    prose = "To send the data to another rank, write this:\n\n    MPI_Put(a, 1, t, 0, 0, 1, t, w);\n"
    log = "MPI_Put(154): MPI_Put(origin_addr=0x1, win=0xa0) failed\n"
    copies = dict.fromkeys(("guide.md", "a.c.orig", "a.c~", "fix.patch", "README"), C % "")
    write_files(here, {"HOWTO": prose, "job.e123": log, "config.h.in": "#cmakedefine HAVE_RMA", "a.c": "", **copies})
    coverage = scan_json().json["coverage"]
    assert (coverage["calls_seen"], coverage["skipped"]) == (0, [])
