"""Each file is analysed with the flags that the build gives it."""

import json

import pytest

from rmacheck.frontends.sources import UnreadableError
from rmacheck.project.compile_commands import Database
from tests.support.command import scan_json, write_files

# Each flushes without a lock unless SAFE is 1.
C = """\
#include <mpi.h>
%s
int main(void) {
    MPI_Win win;
    MPI_Init(0, 0);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    if (SAFE == 1) MPI_Win_lock_all(0, win);
    MPI_Win_flush_all(win);
    if (SAFE == 1) MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
"""
FORTRAN = """\
%s
program main
  use mpi
  integer :: win, e
  call MPI_Init(e)
  call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
  if (SAFE == 1) call MPI_Win_lock_all(0, win, e)
  call MPI_Win_flush_all(win, e)
  if (SAFE == 1) call MPI_Win_unlock_all(win, e)
  call MPI_Win_free(win, e)
  call MPI_Finalize(e)
end program
"""
DEFAULT = "#ifndef SAFE\n#define SAFE 0\n#endif"
PROGRAMS = {"c": C, "cpp": C, "F90": FORTRAN}
in_each_language = pytest.mark.parametrize("suffix", PROGRAMS)


def build(folder, *commands):
    """Each command ends in its file."""
    entries = [{"directory": ".", "file": each.split()[-1], "command": f"cc -c {each}"} for each in commands]
    write_files(folder, {"compile_commands.json": json.dumps(entries), ".git": ""})


def faulty(*paths):
    return [path for path, _, _ in scan_json(*paths).findings]


@in_each_language
@pytest.mark.parametrize("flags", ["@outer.rsp", "-include on.h", "-Ifar -imacros deep.h", "-Wp,-DSAFE", "'-DSAFE= 1'"])
def test_a_flag_counts_however_it_is_given(here, suffix, flags):
    on = "#define SAFE 1\n"
    files = {"outer.rsp": "-O2\r\n@inner.rsp", "inner.rsp": '"-DSAFE=1"', "on.h": on, "far/deep.h": on}
    write_files(here, {f"src/{name}.{suffix}": PROGRAMS[suffix] % DEFAULT for name in "ab"} | files)
    build(here, f"{flags} src/a.{suffix}", f"src/b.{suffix}")
    assert faulty() == [f"src/b.{suffix}"]
    assert faulty(f"src/a.{suffix}") == []


@in_each_language
@pytest.mark.parametrize("name", ["mode.h", "mode.def"])
def test_a_file_depends_on_what_its_command_includes(here, suffix, name):
    write_files(here, {f"{each}.{suffix}": PROGRAMS[suffix] % DEFAULT for each in "ab"} | {name: "#define SAFE 2\n"})
    build(here, f"-include {name} a.{suffix}", f"b.{suffix}")
    assert faulty(name) == [f"a.{suffix}"]


@in_each_language
def test_each_file_finds_its_own_header(here, suffix):
    write_files(here, {f"{name}.{suffix}": PROGRAMS[suffix] % '#include "mode.h"' for name in "ab"})
    write_files(here, {"on/mode.h": "#define SAFE 1\n", "off/mode.h": "#define SAFE 0\n"})
    build(here, f"-isystem on a.{suffix}", f"-Ioff b.{suffix}")
    assert faulty() == faulty("off/mode.h") == [f"b.{suffix}"]
    assert faulty("on/mode.h") == []


@in_each_language
def test_each_of_a_files_commands_is_analysed(here, suffix):
    write_files(here, {f"a.{suffix}": PROGRAMS[suffix] % ""})
    build(here, f"-DSAFE=1 a.{suffix}", f"-DSAFE=2 a.{suffix}")
    (finding,) = scan_json().json["findings"]
    assert finding["message"].endswith("(with -DSAFE=2)")


@pytest.mark.parametrize(
    ("suffix", "caller", "callee"),
    [
        ("c", C % "int safe(void);\n#define SAFE safe()", "int safe(void) { return MODE; }"),
        ("F90", FORTRAN.replace("use mpi", "use mpi; use m") % "", "module m\ninteger, parameter :: safe = MODE\nend"),
    ],
    ids=["c", "fortran"],
)
def test_a_callee_has_its_own_flags_and_of_several_those_of_its_target(here, suffix, caller, callee):
    write_files(here, {f"a.{suffix}": caller, f"b.{suffix}": caller, f"lib.{suffix}": callee})
    build(here, f"-DMODE=1 a.{suffix}", f"b.{suffix}", f"-DMODE=0 lib.{suffix}")
    assert faulty() == [f"a.{suffix}", f"b.{suffix}"]
    build(here, f"-DA a.{suffix}", f"-DB b.{suffix}", f"-DA -DMODE=0 lib.{suffix}", f"-DB -DMODE=1 lib.{suffix}")
    assert faulty() == [f"a.{suffix}"]


def test_a_header_takes_the_flags_of_an_includer(here):
    header = "#pragma once\n" + C.replace("int main", "static inline int run") % DEFAULT
    write_files(here, {"run.h": header, "a.c": '#include "run.h"\n', "b.c": ""})
    build(here, "-DSAFE a.c", "b.c")
    assert faulty() == faulty("run.h") == []
    build(here, "a.c", "-DSAFE b.c")
    assert faulty() == faulty("run.h") == ["run.h"]


def test_a_file_without_a_command_takes_what_its_neighbours_agree_on(here):
    write_files(here, {"on/new.c": C % DEFAULT, "new.c": C % DEFAULT})
    build(here, "-DSAFE -DA on/a.c", "-DSAFE on/b.c", "off/c.c")
    assert faulty() == ["new.c"]


def test_a_database_counts_also_in_a_scan_from_above_it(here):
    write_files(here, {"sub/a.c": C % DEFAULT})
    build(here / "sub", "-DSAFE a.c")
    assert faulty() == faulty("sub") == []


def test_the_default_real_follows_the_command(here):
    program = FORTRAN.replace("  call MPI_Init", "  real :: cells(4)\n  call MPI_Init") % "#define SAFE 1"
    write_files(here, {"a.F90": program.replace("create_dynamic(", "create(cells, 32_8, 8, ")})
    build(here, "a.F90")
    assert faulty() == ["a.F90"]
    build(here, "-fdefault-real-8 a.F90")
    assert faulty() == []


@in_each_language
def test_the_cache_notices_a_changed_response_file(here, suffix):
    write_files(here, {f"a.{suffix}": PROGRAMS[suffix] % DEFAULT, "flags.rsp": "-DSAFE"})
    build(here, f"@flags.rsp a.{suffix}")
    assert faulty() == []
    write_files(here, {"flags.rsp": ""})
    assert faulty() == faulty("flags.rsp") == faulty("compile_commands.json") == [f"a.{suffix}"]


@pytest.mark.parametrize(("flags", "why"), [("@gone.rsp", "`@gone.rsp`"), ("'", "a quote"), ("@loop.rsp", "a cycle")])
def test_flags_that_are_lost_are_listed(here, flags, why):
    write_files(here, {"a.c": C % "#define SAFE 1", "loop.rsp": "@loop.rsp @loop.rsp"})
    build(here, f"{flags} a.c")
    assert any(why in item["reason"] for item in scan_json().json["coverage"]["skipped"])


@pytest.mark.parametrize(
    "setting", ['include-dirs = ["gone"]', 'compile-commands = "gone"', 'compile-commands = "a.c"']
)
def test_a_setting_that_names_nothing_usable_fails_the_scan(here, setting):
    write_files(here, {"a.c": C % "#define SAFE 1", "rmacheck.toml": setting})
    assert scan_json().status == 2


@pytest.mark.parametrize(
    "text",
    ["", "7", '{"a": 1}', "[{}]", '[{"directory": ".", "file": "a.c", "command": 1}]', "[" * 100_000],
    ids=lambda text: text[:10],
)
def test_a_malformed_database_is_refused(here, text):
    write_files(here, {"compile_commands.json": text})
    with pytest.raises(UnreadableError, match="no valid compilation database"):
        Database(here / "compile_commands.json")
