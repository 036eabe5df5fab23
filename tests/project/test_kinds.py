"""Fortran's default kinds come from the settings and the build files. In doubt, a finding must hold for all."""

import pytest

from tests.support.command import scan_json, write_files

PROGRAM = """\
program main
  use mpi
  %s :: cells(4)
  integer :: win, e
  call MPI_Init(e)
  call MPI_Win_create(cells, %d_MPI_ADDRESS_KIND, 1, MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
  call MPI_Win_free(win, e)
  call MPI_Finalize(e)
end program
"""
SHORT_IF_NARROW = PROGRAM % ("real", 32)
SHORT_ANYWAY = PROGRAM % ("real", 64)
WRONG_IF_WIDE = """\
subroutine s(win)
  use mpi_f08
  type(MPI_Win) :: win
  real, save :: x(2)
  call MPI_Put(x, 2, MPI_REAL4, 0, 0_8, 2, MPI_REAL4, win)
end subroutine
"""
CERTAIN = [
    {"Makefile": "FFLAGS = -O2 \\\n  -fdefault-real-8\n"},
    {"CMakeLists.txt": "if(A)\nendif()\nadd_compile_options(-r8)\n"},
    {"rmacheck.toml": "real-size = 8\n"},
]
IN_DOUBT = [
    {"Makefile": "ifdef DOUBLE\nFFLAGS += -fdefault-real-8\nendif\n"},
    {"Makefile": "DOUBLE_FLAGS = -r8\n"},
    {"cmake/flags/reals.cmake": "add_compile_options(-fdefault-real-8)\n"},
    {"config/make.intel": "FFLAGS = -real-size 64\n"},
]
NARROW = [
    {},
    {"Makefile": "# FFLAGS = -r8\nOBJECTS = sum-r8.o\n"},
    {"Makefile": "FFLAGS = -r8\n", "rmacheck.toml": "real-size = 4\n"},
    {"other/Makefile": "FFLAGS = -r8\n", "other/b.f90": "end\n"},
]


def is_faulty(folder, source):
    write_files(folder, {"src/a.f90": source})
    return bool(scan_json().json["findings"])


@pytest.mark.parametrize("files", CERTAIN + IN_DOUBT + NARROW, ids=str)
def test_a_finding_holds_for_every_size_that_a_real_may_have(here, files):
    write_files(here, files)
    assert is_faulty(here, SHORT_IF_NARROW) == (files in NARROW)
    assert is_faulty(here, WRONG_IF_WIDE) == (files in CERTAIN)
    assert is_faulty(here, SHORT_ANYWAY)


def test_a_fault_of_only_one_build_is_undecided(here):
    write_files(here, IN_DOUBT[0] | {"a.f90": WRONG_IF_WIDE})
    assert any("real-size" in each["reason"] for each in scan_json().json["coverage"]["undecided"])


@pytest.mark.parametrize("files", [{"Makefile": "FFLAGS = -i8\n"}, {"rmacheck.toml": "integer-size = 8\n"}], ids=str)
def test_wide_integers_are_as_wide_as_an_address(here, files):
    source = (PROGRAM % ("integer", 0)).replace("0_MPI_ADDRESS_KIND", "size(cells)")
    assert is_faulty(here, source)
    write_files(here, files)
    assert not is_faulty(here, source)
    assert not is_faulty(here, PROGRAM % ("logical", 32))
    assert is_faulty(here, PROGRAM % ("integer", 33))
