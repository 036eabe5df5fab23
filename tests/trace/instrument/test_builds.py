"""`rmacheck instrument` as the compiler of real builds, and what it says to bad input."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import rmacheck, write_files
from tests.support.mpi import INSTRUMENT, MPICH

RMACHECK = Path(sys.executable).with_name("rmacheck")

MAIN = """\
#include <mpi.h>
int peek(const int *value);
int main(void) {
    int *base, value;
    MPI_Win win;
    MPI_Init(0, 0);
    MPI_Win_allocate(16, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_fence(0, win);
    MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    peek(&value);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
"""
PEEK_IN_C = "int peek(const int *value) {\n    return *value;\n}\n"
PEEK_IN_FORTRAN = "integer function peek(value) bind(c)\n  integer :: value; peek = value\nend function\n"
MAKEFILE = """\
CFLAGS = -O2 -MMD -pipe -flto -Wall -Werror
main: main.o libpeek.a
libpeek.a: peek.o ; ar rcs $@ $^
"""
CMAKE_LISTS = """\
cmake_minimum_required(VERSION 3.13)
project(example C Fortran)
add_library(peek SHARED peek.f90)
add_executable(main main.c)
target_link_libraries(main peek)
"""


def run(command, folder, **variables):
    environment = MPICH.environment | variables
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def as_compiler(name):
    return f"{RMACHECK} instrument {MPICH.tool(name)}"


def races(program, folder):
    outcome = MPICH.trace([program], folder, ranks=1)
    return [(finding.rule, Path(finding.location.path).name, finding.location.line) for finding in outcome.findings]


def test_make_compiles_and_links_separately_in_a_folder_with_spaces(tmp_path):
    folder = tmp_path / "my project"
    write_files(folder, {"main.c": MAIN, "peek.c": PEEK_IN_C, "Makefile": MAKEFILE})
    done = run(["make", "-j2", f"CC={as_compiler('mpicc')}"], folder, XDG_CACHE_HOME=str(tmp_path / "my cache"))
    assert done.stderr == ""
    assert (folder / "peek.d").read_text().startswith("peek.o: peek.c")
    assert races(folder / "main", folder) == [("origin-race", "peek.c", 2)]


def test_cmake_builds_a_shared_fortran_library(tmp_path):
    write_files(tmp_path, {"main.c": MAIN, "peek.f90": PEEK_IN_FORTRAN, "CMakeLists.txt": CMAKE_LISTS})
    run(["cmake", "-B", "build"], tmp_path, CC=as_compiler("mpicc"), FC=as_compiler("mpif90"))
    run(["cmake", "--build", "build"], tmp_path)
    assert races(tmp_path / "build/main", tmp_path) == [("origin-race", "peek.f90", 2)]


def test_a_program_without_mpi_runs(tmp_path):
    write_files(tmp_path, {"a.c": "int value = 7;\nint main(void) { return value - 7; }\n"})
    run([*INSTRUMENT, "gcc", "a.c"], tmp_path)
    run(["./a.out"], tmp_path)


@pytest.mark.parametrize("arguments", [["--version"], ["-E", "a.c"]], ids=" ".join)
def test_a_command_that_makes_no_code_answers_as_the_compiler_does(arguments, tmp_path):
    write_files(tmp_path, {"a.c": PEEK_IN_C})
    assert run([*INSTRUMENT, "gcc", *arguments], tmp_path).stdout == run(["gcc", *arguments], tmp_path).stdout


def test_the_compilers_errors_and_status_pass_through(tmp_path):
    write_files(tmp_path, {"a.c": "int main(void) { return missing; }\n"})
    done = subprocess.run([*INSTRUMENT, "gcc", "a.c"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, "a.c:1:25: error" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ([], "name a compiler"),
        ([""], "name a compiler"),
        (["no-such-compiler", "a.c"], "cannot run `no-such-compiler`"),
        (["no-such-compiler", "--version"], "cannot run `no-such-compiler`"),
        (["true", "a.c"], "`true` is not a compiler that can be instrumented"),
        (["false", "a.c"], "`false` failed (status 1)"),
        (["gcc", "-fsanitize=undefined,address", "a.c"], "cannot be combined with `rmacheck instrument`"),
    ],
    ids=str,
)
def test_bad_input_gets_a_message(command, message):
    outcome = rmacheck("instrument", *command)
    assert (outcome.status, message in outcome.stderr) == (2, True), outcome.stderr


def test_a_cache_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    outcome = rmacheck("instrument", "gcc", "a.c")
    assert (outcome.status, "set XDG_CACHE_HOME" in outcome.stderr) == (2, True)
