"""After any edit, a scan with the cache gives what one without it gives."""

import shutil
from dataclasses import replace

import pytest

from rmacheck.scan import files, survey
from rmacheck.scan.driver import scan
from rmacheck.scan.languages import is_source
from tests.support.command import FAULTY, write_files

C_MAIN = """\
#include <mpi.h>
%s
int main(void) {
    MPI_Win win;
    MPI_Init(0, 0);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (%s) MPI_Win_flush_all(win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
"""
FORTRAN_MAIN = """\
program main
  use mpi
  %s
  integer :: win, e
  call MPI_Init(e)
  call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
  if (%s /= 0) call MPI_Win_flush_all(win, e)
  call MPI_Win_free(win, e)
  call MPI_Finalize(e)
end program
"""
PYTHON_MAIN = """\
from mpi4py import MPI
%s
win = MPI.Win.Create_dynamic()
if %s:
    win.Flush_all()
win.Free()
"""
C_INCLUDER = C_MAIN % ('#include "mode.h"', "BAD")
C_CALLER = C_MAIN % ("int bad(void);", "bad()")
MACRO = "#define BAD %d\n"
FUNCTION = "int bad(void) { return %d; }\n"
LIBRARY = "void other(void) {\n%s\n}\nint bad(void) {\n  return %s;\n}\n"
PARAMETER = "integer, parameter :: bad = %d\n"
MODULE = f"module modes\n{PARAMETER}end module\n"
EXTERNAL = "integer function bad()\n  bad = %d\nend function\n"
FORTRAN_USER = FORTRAN_MAIN % ("use modes", "bad")
OWNER = """\
module owner
  use mpi
  integer :: kept
contains
  subroutine open_it()
    integer :: e
    call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, kept, e)
  end subroutine
  subroutine close_any(win)
    integer :: win, e
    call MPI_Win_free(win, e)
  end subroutine
end module
"""
COPIER = "subroutine keep(mine)\n  use owner\n  mine = %s\nend subroutine\n"

# The project, and an edit that changes its report. None removes a file.
EDITS = {
    "c file": ({"a.c": C_MAIN % ("", "0")}, {"a.c": C_MAIN % ("", "1")}),
    "c header": ({"a.c": C_INCLUDER, "mode.h": MACRO % 0}, {"mode.h": MACRO % 1}),
    "c header of a header, with another suffix": (
        {"a.c": C_INCLUDER, "mode.h": '#include "mode.def"\n', "mode.def": MACRO % 0},
        {"mode.def": MACRO % 1},
    ),
    "c header appears": ({"a.c": C_INCLUDER.replace(".h\"", ".def\"")}, {"mode.def": MACRO % 0}),
    "c header goes": ({"a.c": C_INCLUDER, "mode.h": MACRO % 0}, {"mode.h": None}),
    "c header is shadowed": ({"a.c": C_INCLUDER, "far/mode.h": MACRO % 0}, {"mode.h": MACRO % 1}),
    "c header named by a macro": (
        {"a.c": C_MAIN % ('#define NAME "mode.def"\n#include NAME', "BAD"), "mode.def": MACRO % 0},
        {"mode.def": MACRO % 1},
    ),
    "c header that is only tested for": (
        {"a.c": C_MAIN % (f'#if __has_include("on.def")\n{MACRO % 1}#else\n{MACRO % 0}#endif', "BAD")},
        {"on.def": ""},
    ),
    "c callee": ({"a.c": C_CALLER, "b.c": FUNCTION % 0}, {"b.c": FUNCTION % 1}),
    "c callee appears": ({"a.c": C_CALLER}, {"b.c": FUNCTION % 0}),
    "c callee moves into an old file": ({"a.c": C_CALLER, "b.c": ""}, {"b.c": FUNCTION % 0}),
    "c callee gets a twin": ({"a.c": C_CALLER, "b.c": FUNCTION % 0}, {"c.c": FUNCTION % 0}),
    "c callee's header": (
        {"a.c": C_CALLER, "b.c": '#include "mode.h"\nint bad(void) { return BAD; }\n', "mode.h": MACRO % 0},
        {"mode.h": MACRO % 1},
    ),
    "c line that is counted moves": ({"a.c": C_MAIN % ("", "__LINE__ > 7")}, {"a.c": C_MAIN % ("\n", "__LINE__ > 7")}),
    "c blank line ends a macro": (
        {"a.c": C_MAIN % ("#define BAD 1 \\\n - 1", "BAD")},
        {"a.c": C_MAIN % ("#define BAD 1 \\\n\n - 1", "BAD")},
    ),
    "c comment follows a backslash": (
        {"a.c": C_MAIN % ("#define BAD 1 \\\n - 1", "BAD")},
        {"a.c": C_MAIN % ("#define BAD 1 \\ /* a */\n - 1", "BAD")},
    ),
    "c comment stops spanning the lines of a macro": (
        {"a.c": C_MAIN % ("#define BAD 1 /*\n*/ - 1", "BAD")},
        {"a.c": C_MAIN % ("#define BAD 1 //\n   - 1", "BAD")},
    ),
    "c macro in a function that is not called": (
        {"a.c": C_CALLER, "b.c": LIBRARY % (MACRO % 0, "BAD")},
        {"b.c": LIBRARY % (MACRO % 1, "BAD")},
    ),
    "c function that is not called swallows the next": (
        {"a.c": C_CALLER, "b.c": LIBRARY % ("", "0")},
        {"b.c": LIBRARY % ("other([", "0")},
    ),
    "c file becomes binary": ({"a.c": C_MAIN % ("", "1")}, {"a.c": "\0"}),
    "fortran module": ({"a.f90": FORTRAN_USER, "m.f90": MODULE % 0}, {"m.f90": MODULE % 1}),
    "fortran module appears": ({"a.f90": FORTRAN_USER, "m.f90": ""}, {"m.f90": MODULE % 0}),
    "fortran module of a module": (
        {
            "a.f90": FORTRAN_MAIN % ("use outer", "bad"),
            "o.f90": "module outer\nuse modes\nend module\n",
            "m.f90": MODULE % 0,
        },
        {"m.f90": MODULE % 1},
    ),
    "fortran module that two programs share": (
        {"a.f90": FORTRAN_USER, "b.f90": FORTRAN_USER, "m.f90": "module modes\ninclude 'm.inc'\nend module\n"},
        {"m.inc": PARAMETER % 0},
    ),
    "fortran include": (
        {"a.f90": FORTRAN_MAIN % ("include 'm.inc'", "bad"), "m.inc": PARAMETER % 0},
        {"m.inc": PARAMETER % 1},
    ),
    "fortran template's include": (
        {"a.fypp": FORTRAN_MAIN % ("#:include 'm.inc'", "${bad}$"), "m.inc": "#:set bad = 0\n"},
        {"m.inc": "#:set bad = 1\n"},
    ),
    "fortran external": (
        {"a.f90": FORTRAN_MAIN % ("integer, external :: bad", "bad()"), "b.f90": EXTERNAL % 0},
        {"b.f90": EXTERNAL % 1},
    ),
    "fortran handle is copied elsewhere": ({"a.f90": OWNER, "b.f90": COPIER % "0"}, {"b.f90": COPIER % "kept"}),
    "fortran statement is mended": (
        {"a.f90": FORTRAN_MAIN % ("", "1 +* 1"), "b.f90": FORTRAN_MAIN % ("", "0")},
        {"a.f90": FORTRAN_MAIN % ("", "1")},
    ),
    "python module": ({"a.py": PYTHON_MAIN % ("import m", "m.bad"), "m.py": "bad = 0\n"}, {"m.py": "bad = 1\n"}),
    "python module appears": ({"a.py": PYTHON_MAIN % ("import m", "m.bad")}, {"m.py": "bad = 0\n"}),
    "python package": (
        {
            "a.py": PYTHON_MAIN % ("from p.m import bad", "bad"),
            "p/m.py": "from . import bad",
            "p/__init__.py": "bad = 0",
        },
        {"p/__init__.py": "bad = 1"},
    ),
}  # fmt: skip


def scan_all(project, options):
    return scan(sorted(filter(is_source, map(str, project.rglob("*")))), options)


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_noticed(project, options, name):
    start, edit = EDITS[name]
    write_files(project, start)
    before = scan_all(project, options)
    assert scan_all(project, options) == before
    write_files(project, {path: text or "" for path, text in edit.items()})
    for path in (path for path, text in edit.items() if text is None):
        (project / path).unlink()
    assert scan_all(project, options) == scan_all(project, replace(options, cache_folder=None)) != before


@pytest.mark.parametrize("name", ["c callee's header", "fortran module that two programs share", "python package"])
def test_what_workers_read_counts_too(project, options, name):
    test_an_edit_is_noticed(project, replace(options, jobs=2), name)


def test_an_unchanged_project_opens_no_front_end(project, options, monkeypatch):
    write_files(project, {"a.c": C_MAIN % ("", "1"), "b.f90": FORTRAN_MAIN % ("", "1"), "c.py": FAULTY})
    first = scan_all(project, options)
    monkeypatch.delattr(survey, "open_frontends")
    assert scan_all(project, options) == first
    assert len(first.findings) == 3


@pytest.mark.parametrize(
    ("suffix", "user", "other", "used"),
    [
        ("c", C_CALLER, C_MAIN % ("", "1"), FUNCTION),
        ("f90", FORTRAN_USER, FORTRAN_MAIN % ("", "1"), MODULE),
        ("py", PYTHON_MAIN % ("import used", "used.bad"), FAULTY, "bad = %d\n"),
    ],
    ids=["c", "fortran", "python"],
)
def test_only_the_users_of_an_edited_file_are_analysed_again(project, options, analysed, suffix, user, other, used):
    write_files(project, {f"a.{suffix}": user, f"b.{suffix}": other, f"used.{suffix}": used % 0})
    scan_all(project, options)
    analysed.clear()
    write_files(project, {f"used.{suffix}": used % 1})
    assert len(scan_all(project, options).findings) == 2
    assert analysed == [f"a.{suffix}"]


@pytest.mark.parametrize(
    ("name", "text", "comment"),
    [
        ("a.c", C_MAIN % ("void say(char *, int);\nvoid f(void) { say(__FILE__, __LINE__); }", "1"), "/* a\n b */"),
        ("a.f90", FORTRAN_MAIN % ("", "1"), "! a\n"),
        ("a.py", PYTHON_MAIN % ("", "1"), "# a\n"),
    ],
    ids=["c", "fortran", "python"],
)
def test_a_comment_only_moves_the_findings(project, options, analysed, name, text, comment):
    write_files(project, {name: f"\n{text}"})
    [before] = scan_all(project, options).findings
    write_files(project, {name: f"{comment}\n\n{text}"})
    [after] = scan_all(project, options).findings
    assert after.location.line == before.location.line + 2
    assert analysed == [name]


def test_a_caller_rests_only_on_the_functions_of_c_that_it_used(project, options, analysed):
    write_files(project, {"a.c": C_CALLER, "b.c": LIBRARY % ("", "1")})
    before = scan_all(project, options)
    for statements in ("int x;\nx = 1;", "other();"):
        write_files(project, {"b.c": LIBRARY % (statements, "1")})
        assert scan_all(project, options) == before
    assert analysed == ["a.c"]
    write_files(project, {"b.c": LIBRARY % ("other();", "0")})
    assert not scan_all(project, options).findings


def test_a_user_rests_only_on_the_procedures_that_it_used(project, options, analysed):
    library = "module modes\ncontains\nsubroutine other()\n%s\nend subroutine\n%send module\n"
    write_files(project, {"a.f90": FORTRAN_MAIN % ("use modes", "bad()"), "m.f90": library % ("", EXTERNAL % 1)})
    before = scan_all(project, options)
    write_files(project, {"m.f90": library % ("x = 1\nprint *, x", EXTERNAL % 1)})
    assert scan_all(project, options) == before
    assert analysed == ["a.f90"]
    write_files(project, {"m.f90": library % ("x = 1\nprint *, x", EXTERNAL % 0)})
    assert scan_all(project, options).findings != before.findings


def test_an_importer_rests_only_on_the_functions_that_it_used(project, options, analysed):
    library = "def other(x):\n    %s\n\ndef bad():\n    return %d\n"
    write_files(project, {"a.py": PYTHON_MAIN % ("import m", "m.bad()"), "m.py": library % ("return x + 1", 1)})
    before = scan_all(project, options)
    write_files(project, {"m.py": library % ("return (x\n    - 2)", 1)})
    assert scan_all(project, options) == before
    assert analysed == ["a.py"]
    write_files(project, {"m.py": library % ("return (x\n    - 2)", 0)})
    assert scan_all(project, options).findings != before.findings


def test_the_hook_shares_results_with_a_whole_scan(project, options, analysed):
    write_files(project, {"a.c": C_CALLER, "b.c": FUNCTION % 1, "c.c": C_CALLER})
    scan_all(project, options)
    analysed.clear()
    hook = replace(options, context=[str(project / "a.c"), str(project / "b.c")])
    assert len(scan([str(project / "c.c")], hook).findings) == 1
    assert analysed == []


@pytest.mark.parametrize(
    "change",
    [{"rules": frozenset({"window-leak"})}, {"ranks": 5}, {"defines": {"BAD": "0"}}, {"include_dirs": ["other"]}],
    ids=str,
)
def test_other_settings_get_other_entries(project, options, change, monkeypatch):
    monkeypatch.chdir(project)
    default = f"#include <mode.def>\n#ifndef BAD\n{MACRO % 1}#endif"
    write_files(project, {"a.c": C_MAIN % (default, "BAD"), "other/mode.def": MACRO % 0})
    before, changed = scan_all(project, options), replace(options, **change)
    assert scan_all(project, changed) == scan_all(project, replace(changed, cache_folder=None)) != before


def test_another_version_uses_nothing(project, options, analysed, monkeypatch):
    write_files(project, {"a.py": FAULTY})
    scan_all(project, options)
    monkeypatch.setattr("rmacheck.__version__", "99")
    scan_all(project, options)
    assert analysed == ["a.py", "a.py"]


def test_a_file_that_changes_during_the_scan_is_not_taken_for_analysed(project, options, monkeypatch):
    write_files(project, {"a.c": C_INCLUDER, "mode.h": MACRO % 0})
    analyse = files.analyse_file

    def edited_meanwhile(*arguments):
        result = analyse(*arguments)
        write_files(project, {"mode.h": MACRO % 1})
        return result

    monkeypatch.setattr(files, "analyse_file", edited_meanwhile)
    assert not scan_all(project, options).findings
    assert scan_all(project, options).findings


def test_a_fault_of_rmacheck_is_not_kept(project, options, monkeypatch):
    write_files(project, {"a.py": FAULTY})
    with monkeypatch.context() as broken:
        broken.delenv("RMACHECK_TRACEBACK", raising=False)
        broken.setattr(files, "Start", None)
        assert not scan_all(project, options).is_whole
    assert scan_all(project, options).findings


def test_pictures_are_made_even_after_a_scan_without_them(project, options):
    write_files(project, {"a.py": FAULTY})
    scan_all(project, options)
    assert scan_all(project, replace(options, witnesses=True)).findings[0].witness


def test_a_copied_project_reports_its_own_paths(project, options):
    write_files(project, {"a.py": FAULTY})
    scan_all(project, options)
    copy = shutil.copytree(project, project.with_name("copy"))
    assert scan_all(copy, options).findings[0].location.path == str(copy / "a.py")


def test_progress_counts_cached_files_as_done(project, options):
    write_files(project, {"a.py": FAULTY, "b.py": FAULTY, "c.py": FAULTY})
    paths, told = sorted(map(str, project.iterdir())), []
    scan(paths, replace(options, jobs=2), lambda *counts: told.append(counts))
    write_files(project, {"c.py": "pass\n" + FAULTY})
    scan(paths, options, lambda *counts: told.append(counts))
    assert told == [(1, 3), (2, 3), (3, 3), (3, 3)]
