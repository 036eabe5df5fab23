"""Each limit of a front end that can hide a fault shows in the report of a scan that meets it, and of no other."""

import pytest

from rmacheck.frontends import limits
from rmacheck.frontends.fortran.source import reach
from tests.support.command import scan_json, write_files

C = """\
#include <mpi.h>
%s
int main(void) {
    int cells[4] = {0};
    MPI_Win win;
    MPI_Init(0, 0);
    MPI_Win_create(cells, 16, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
%s
    MPI_Win_free(&win);
    return MPI_Finalize();
}
"""
FORTRAN = """\
module data
  integer, asynchronous :: got(4), other(4)
end module
program main
  use mpi
  use data
  integer :: cells(4), win, e, total
  call MPI_Init(e)
  call MPI_Win_create(cells, 16_8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
  call MPI_Win_lock_all(0, win, e)
  call MPI_Get(got, 4, MPI_INTEGER, 0, 0_8, 4, MPI_INTEGER, win, e)
%s
  call MPI_Win_unlock_all(win, e)
  call MPI_Win_free(win, e)
  call MPI_Finalize(e)
end program
%s
"""
FENCE = "MPI_Win_fence(0, win);\n"
EXCLUSIVE = "".join(f"#if MODE == {mode}\n{FENCE}#endif\n" for mode in range(1, 20))

# The file that meets a limit, a twin that does not, and words of the reason.
LIMITS = {
    "c configurations": (C % ("", EXCLUSIVE), C % ("", EXCLUSIVE.partition("#if MODE == 9")[0]), "over 16 sets"),
    "c condition": (
        C % ("", f"#if ON > ON\n{FENCE}#endif"),
        C % ("", f"#if ON\n{FENCE}#endif"),
        "`#if` leaves this call out",
    ),
    "c header": (
        C % ('#include "gone.h"', "cells[0] = SIZE;"),
        C % ('#include "gone.h"', ""),
        "`gone.h` was not found",
    ),
    "c statements": (C % ("", '#include "gone.inc"\nMPI_Win_flush_all(win);'), C % ("", ""), "statements are missing"),
    "c openacc": (C % ("", "#pragma acc update host(cells) async"), C % ("", "#pragma once"), "OpenACC"),
    "f90 include": (FORTRAN % ("include 'gone.inc'", ""), FORTRAN % ("", ""), "was not found"),
    "f90 openacc": (FORTRAN % ("!$ACC update host(cells)", ""), FORTRAN % ("! acc", ""), "OpenACC"),
    **{
        f"f90 {words}": (FORTRAN % (statement % "got", ""), FORTRAN % (statement % "other", ""), words)
        for words, statement in {
            "a mask chooses": "where (other > 0) %s = 0",
            "a mask": "total = sum(%s, mask=other > 0)",
            "vector subscript": "read *, total; total = sum(%s([total, total]))",
        }.items()
    },
}


def reasons():
    outcome = scan_json()
    assert outcome.findings == []
    coverage = outcome.json["coverage"]
    return [each["reason"] for each in (*coverage["skipped"], *coverage["undecided"])]


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_shows_where_it_is_met(here, name):
    meeting, twin, words = LIMITS[name]
    write_files(here, {f"a.{name.split()[0]}": meeting})
    assert any(words in reason for reason in reasons())
    write_files(here, {f"a.{name.split()[0]}": twin})
    assert reasons() == []


def test_distant_fortran_callers_are_analysed_or_else_listed(here, monkeypatch):
    caller = "subroutine s{0}(win)\n  integer :: win, e\n  {1}\nend subroutine\n"
    bodies = ["call MPI_Win_flush_all(win, e)", *(f"call s{level}(win)" for level in range(5))]
    bodies += ["call MPI_Win_create_dynamic(0, 0, win, e); call s5(win)", "call s6(win)"]
    write_files(here, {f"s{level}.f90": caller.format(level, body) for level, body in enumerate(bodies)})
    write_files(here, {"s6.f90": caller.format(6, "call make(win); call s5(win)")})
    write_files(here, {"make.f90": caller.format("", bodies[6].partition(";")[0]).replace("s(win)", "make(win)")})
    assert ("s0.f90", 3, "lock-not-held") in scan_json("--no-cache").findings
    monkeypatch.setattr(reach, "_MAX_DISTANT_ENTRIES", 1)
    skipped = scan_json("--no-cache").json["coverage"]["skipped"]
    assert [each["path"] for each in skipped if "so far above" in each["reason"]] == ["s2.f90"]


def test_distant_cxx_callers_are_analysed_or_else_listed(here, monkeypatch):
    calls = ["MPI_Win_flush_all(win)", "lib::s0(win)", "lib::s1(win)"]
    for level, call in enumerate(calls):
        body = f"namespace lib {{ inline void s{level}(MPI_Win win) {{ using std::swap; {call}; }} }}"
        write_files(here, {f"s{level}.hpp": f'#include "{f"s{level - 1}.hpp" if level else "mpi.h"}"\n{body}\n'})
    write_files(here, {"far.cpp": '#include "s2.hpp"\nvoid far(MPI_Win win) { lib::s2(win); }\n'})
    assert not [each for each in reasons() if "so far above" in each]
    monkeypatch.setattr(limits, "_MOST_CALLERS", 0)
    monkeypatch.setattr(limits, "_MOST_CALLERS_TEXT", 0)
    skipped = scan_json("--no-cache").json["coverage"]["skipped"]
    assert [each["path"] for each in skipped if "so far above" in each["reason"]] == ["far.cpp"]


def test_a_fortran_caller_that_is_not_analysed_under_all_macros_is_listed(here):
    sides = "".join(f"#if MODE == {mode}\n  call MPI_Win_fence(0, win, e)\n#endif\n" for mode in range(1, 4))
    write_files(here, {"a.F90": f"subroutine a(win)\n{sides}end\n", "b.F90": "subroutine b(win)\n  call a(win)\nend\n"})
    assert [(each["path"], "-D" in each["reason"]) for each in scan_json().json["coverage"]["skipped"]] == [
        ("b.F90", True)
    ]


def test_python_importers_that_are_too_many_to_run_are_listed(here):
    importers = {f"idle{index}.py": "import api\n" + "#" * 5000 for index in range(50)}
    write_files(here, {".git": "", "rma.py": "def f(win):\n    win.Fence()\n", "api.py": "import rma", **importers})
    for named, path, words in [
        (".", "idle0.py", "49 more"),
        ("rma.py", "idle0.py", "49 more"),
        ("idle7.py", "idle7.py", "far"),
    ]:
        assert [(each["path"], words in each["reason"]) for each in scan_json(named).json["coverage"]["skipped"]] == [
            (path, True)
        ]
