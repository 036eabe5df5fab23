"""Each limit in docs/limits.md costs only the file that passes it."""

import os

import pytest

from rmacheck.frontends.c.syntax import tree
from rmacheck.frontends.sources import MAX_FILE_BYTES
from rmacheck.scan import starts
from tests.support.command import FAULTY, rmacheck, scan_json, write_files

# Each has one fault, after the two gaps.
C = """\
#include <mpi.h>
%s
int main(int n, char **argv) {
    MPI_Win win; int x = 0;
    MPI_Init(0, 0);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    %s
    MPI_Win_flush_all(win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
"""
FORTRAN = """\
program main
  use mpi
  integer :: win, e, n, x
%s
  read *, n
  call MPI_Init(e)
  call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
%s
  call MPI_Win_flush_all(win, e)
  call MPI_Win_free(win, e)
  call MPI_Finalize(e)
end
"""
PYTHON = """\
import sys
from mpi4py import MPI
%s
n, x, win = int(sys.argv[1]), 0, MPI.Win.Create_dynamic()
%s
win.Flush_all()
win.Free()
"""


def repeated(line, count):
    return "".join(line.format(this=index, next=index + 1) + "\n" for index in range(count))


def headers(text, count):
    return {f"{index}.inc": text.format(next=index + 1) for index in range(count)}


DOUBLING_CALLS = repeated("void f{next}() {{ f{this}(); f{this}(); }}", 25)
REFUSED = {
    "size": ({"a.c": " " * (MAX_FILE_BYTES + 1)}, "larger than 16 MiB"),
    "binary": ({"a.f90": "\0"}, "binary"),
    "c brackets": ({"a.c": C % ("", "{" * 600 + "}" * 600)}, "nest more than 512"),
    "c headers": (
        {"a.c": C % ('#include "0.inc"', ""), **headers('#include "{next}.inc"\n' * 2, 40)},
        "more than 100,000 times",
    ),
    "c macros": (
        {"a.c": C % (repeated("#define M{next}(a) M{this}(a) M{this}(a)", 40), "M40(;)")},
        "more than 1,000,000 names",
    ),
    "libclang's stack": ({"a.c": C % ("", "x = " + "!" * 500_000 + "n;")}, "crashed"),
    "fortran include cycle": ({"a.f90": FORTRAN % ("include 'a.f90'", "")}, "nest more than 32"),
    "fortran include chain": (
        {"a.f90": FORTRAN % ("include '0.inc'", ""), **headers("include '{next}.inc'\n", 1200)},
        "nest more than 32",
    ),
    "fortran includes": (
        {"a.f90": FORTRAN % ("include '0.inc'", ""), **headers("include '{next}.inc'\n" * 2, 30)},
        "more than 10,000 files",
    ),
    "python brackets": ({"a.py": PYTHON % ("", "(" * 300 + ")" * 300)}, "too many nested parentheses"),
    "python nesting": ({"a.py": PYTHON % ("", "n + " * 20_000 + "n")}, "nested too deeply"),
}
ANALYSED = {
    "c include cycle": {"a.c": C % ('#include "a.inc"', ""), "a.inc": '#include "a.inc"\n' * 2},
    "c include chain": {"a.c": C % ('#include "0.inc"', ""), **headers('#include "{next}.inc"\n', 300)},
    "c guarded headers": {
        "a.c": C % ('#include "0.inc"', ""),
        **headers("#pragma once\n" + '#include "{next}.inc"\n' * 2, 40),
    },
    "c macros that drop their arguments": {
        "a.c": C % ("#define DROP(a)\n" + repeated("#define M{next} DROP(M{this} M{this})", 40), "M40;")
    },
    "c pragma that crashes clang": {"a.c": C % ("#pragma clang __debug overflow_stack", "")},
    "c branches": {"a.c": C % ("", repeated("if (n > {this}) x++;", 400))},
    "fortran branches": {"a.f90": FORTRAN % ("", repeated("if (n > {this}) x = x + 1", 400))},
    "python branches": {"a.py": PYTHON % ("", repeated("if n > {this}: x += 1", 400))},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def reasons(outcome):
    return {(item["path"], item["reason"]) for item in outcome.json["coverage"]["skipped"]}


@pytest.mark.parametrize("name", REFUSED)
def test_a_file_past_a_limit_is_skipped_and_the_scan_goes_on(folder, name):
    project, reason = REFUSED[name]
    write_files(folder, {**project, "z.py": FAULTY})
    outcome = scan_json()
    assert (outcome.status, outcome.findings) == (1, [("z.py", 3, "no-sync")])
    assert any(path.startswith("a.") and reason in given for path, given in reasons(outcome))


@pytest.mark.parametrize("name", ANALYSED)
def test_odd_input_within_the_limits_is_analysed(folder, name):
    write_files(folder, ANALYSED[name])
    outcome = scan_json()
    assert [rule for _, _, rule in outcome.findings] == ["lock-not-held"]
    assert ["nest over 200" in reason for _, reason in reasons(outcome)] == [True] * name.startswith("c include")


def test_a_program_that_is_cut_off_says_so_and_is_also_run_by_itself(folder):
    functions = "void f0() { MPI_Barrier(MPI_COMM_SELF); }\n" + DOUBLING_CALLS
    write_files(folder, {"a.c": C % (functions, "f25();")})
    outcome = scan_json()
    assert [rule for _, _, rule in outcome.findings] == ["lock-not-held"]
    assert any("limit of steps" in reason for _, reason in reasons(outcome))


def test_too_many_branches_around_mpi_calls_are_cut_off_and_said(folder):
    write_files(
        folder, {"a.c": C % ("", repeated("if (rand() > {this}) MPI_Barrier(MPI_COMM_WORLD); else ", 60) + ";")}
    )
    assert ("a.c", "there are too many paths to follow them all") in reasons(scan_json("--ranks", "2"))


def test_a_parse_that_does_not_end_is_stopped(folder, monkeypatch):
    monkeypatch.setattr(tree, "MAX_PARSE_SECONDS", 0.3)
    write_files(folder, {"a.c": C % ("#define TWICE(a) a a", "TWICE(" * 26 + ";" + ")" * 26), "z.py": FAULTY})
    outcome = scan_json()
    assert outcome.findings == [("z.py", 3, "no-sync")]
    assert reasons(outcome) == {("a.c", "the process that analysed this file crashed, or ran out of memory or time")}


def test_loops_of_links_and_a_pipe_cost_only_themselves(folder):
    write_files(folder, {"z.c": C % ('#include "loop.h"\n#include "pipe.h"', "")})
    os.symlink(".", "again")
    os.symlink("loop.h", "loop.h")
    os.mkfifo("pipe.h")
    outcome = scan_json()
    assert [rule for _, _, rule in outcome.findings] == ["lock-not-held"]
    assert {path for path, _ in reasons(outcome)} == {"loop.h", "pipe.h"}


@pytest.mark.parametrize(
    ("project", "status"),
    [
        ({"a.c": "\0", "b.f90": "\0"}, 2),
        ({"a.c": "\0", "b.c": "int x;"}, 0),
        ({"a.py": FAULTY + "print 1\n", "b.c": "int x;"}, 2),
        ({"a.py": FAULTY + "print 1\n", "b.c": C % ("", "")}, 1),
        ({"a.c": "void never(MPI_Win win) { if (0) MPI_Win_sync(win); }"}, 0),
    ],
)
def test_a_scan_in_which_every_file_failed_is_not_clean(folder, project, status):
    write_files(folder, project)
    for outcome in (rmacheck("scan", "--fail-on", "warning") for _ in ("cold", "cached")):
        assert outcome.status == status
        assert ("nothing could be analysed" in outcome.stdout) == (status == 2)


def test_a_broken_installation_is_not_clean(folder, monkeypatch):
    monkeypatch.delenv("RMACHECK_TRACEBACK", raising=False)
    monkeypatch.setattr(starts, "explore_sizes", None)
    write_files(folder, {"a.c": C % ("", ""), "b.c": "int x;"})
    assert rmacheck("scan").status == 2


def test_the_number_of_jobs_changes_nothing(folder):
    block = "%s :: cell\n  common /shared/ cell"
    send = "  call MPI_Win_fence(0, win, e)\n  call MPI_Put(cell, 1, %s, 0, 0_8, 1, %s, win, e)"
    programs = {
        "a.f90": FORTRAN % (block % "real", send % ("MPI_REAL", "MPI_REAL")),
        "b.f90": FORTRAN % (block % "integer", send % ("MPI_INTEGER", "MPI_INTEGER")),
    }
    write_files(folder, {**programs, "c.c": C % ("", ""), "d.c": C % ("", "x++;"), "e.py": FAULTY})
    together = scan_json("--no-cache", "--jobs", "1")
    assert together.json == scan_json("--no-cache", "--jobs", "4").json
    assert together.findings == [
        each for name in sorted(os.listdir()) for each in scan_json("--no-cache", name).findings
    ]


def test_long_runs_at_sizes_that_do_not_fit_leave_room_for_one_that_does(tmp_path):
    source = f"""\
#include <mpi.h>
#include <stdlib.h>
int is_broken(void);
void work(void) {{ {"MPI_Barrier(MPI_COMM_WORLD);" * 100} }}
int main(void) {{
    int x = 0, *base;
    MPI_Win win;
    MPI_Init(0, 0);
    MPI_Win_allocate(64, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_fence(0, win);
    MPI_Get(&x, 1, MPI_INT, 3, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    if (is_broken()) x = 1, MPI_Win_fence(0, win); else x = 0;
    if (x) exit(1);
    {"work();" * 16}
    MPI_Put(&x, 1, MPI_INT, 3, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}}
"""
    write_files(tmp_path, {"main.c": source})
    report = scan_json(tmp_path).json
    assert [(each["rule"], each["line"]) for each in report["findings"]] == [("window-race", 16)]
    assert report["coverage"]["world_sizes"] == [4]
