"""Whatever is done to the lines of a project, a scan with the cache gives what one without it gives."""

import random
from dataclasses import replace

import pytest

from rmacheck.scan.driver import scan
from tests.support.command import write_files

EDITS = 25

C = {
    "main.c": """\
#include "lib.h"
int main(void) {
    int cell = 0, value = 1;
    MPI_Win win;
    MPI_Init(0, 0);
    MPI_Win_create(&cell, 4, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    begin(win);
    put(&value, win);
    value = 1;
    MPI_Win_unlock_all(win);
    MPI_Win_flush_all(win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
""",
    "lib.h": """\
#include <mpi.h>
#define AT \\
    1
void begin(MPI_Win win), put(int *from, MPI_Win win), say(const char *, int);
""",
    "lib.c": """\
#include "lib.h"
void unused(MPI_Win win) {
    int count = 1;
    count += 1;
    MPI_Win_unlock(count, win);
    MPI_Win_unlock(count, win);
}
void begin(MPI_Win win) {
    say(__FILE__, __LINE__);
    MPI_Win_lock_all(0, win);
}
void put(int *from, MPI_Win win) {
    MPI_Put(from, 1, MPI_INT, 0,
            AT, 1, MPI_INT, win);
}
""",
}
FORTRAN = {
    "main.F90": """\
program main
  use lib
  integer :: cell, win, e
  call MPI_Init(e)
  call MPI_Win_create(cell, 4_8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
  call MPI_Win_lock_all(0, win, e)
  call put(win)
  value = 1
  call MPI_Win_unlock_all(win, e)
  call MPI_Win_flush_all(win, e)
  call MPI_Win_free(win, e)
  call MPI_Finalize(e)
end program
""",
    "lib.F90": """\
#define AT \\
  1_8
module lib
  use mpi
  integer :: value
contains
  subroutine unused(win)
    integer :: win, e
    value = 0
    e = 1
    call MPI_Win_unlock(e, win, e)
    call MPI_Win_unlock(1, win, e)
  end subroutine
  subroutine put(win)
    integer :: win, e
    call MPI_Put(value, 1, MPI_INTEGER, 0, &
                 AT, 1, MPI_INTEGER, win, e)
  end subroutine
end module
""",
}
PYTHON = {
    "main.py": """\
from mpi4py import MPI
import lib
win = MPI.Win.Allocate(4, comm=MPI.COMM_WORLD)
value = bytearray(4)
win.Lock_all()
lib.put(value, win)
value[0] = 1
win.Unlock_all()
win.Flush_all()
win.Free()
""",
    "lib.py": '''\
AT = len("""
""")
def put(value, win):
    win.Put(value, 0,
            target=AT)
''',
}
PROJECTS = {
    "c": (C, ["// MPI_Put(", "/* a\n\n b */", "  /* a */"]),
    "fortran": (FORTRAN, ["! call MPI_Put(", "  ! a\n\n  ! b", "!$ value = 0"]),
    "python": (PYTHON, ["# win.Put(", "  # a\n\n# b", "# '''"]),
}


def edited(text, comments, choose):
    lines = text.split("\n")
    at = choose(range(len(lines)))
    line, comment = lines[at], choose(["", *comments])
    moving = [[comment, line], [line, comment], [f"{line} {comment}"]]
    changing = [[], [line, line], [f" {line}"], [line.replace("1", "0")], [line.replace("0", "1")], [line[:-1]]]
    lines[at : at + 1] = choose(choose([moving, moving, changing]))
    return "\n".join(lines)


@pytest.mark.parametrize("language", PROJECTS)
def test_random_edits_never_change_a_report(project, options, analysed, language):
    (start, comments), choose = PROJECTS[language], random.Random(1).choice
    options, texts, spared = replace(options, ranks=2), dict(start), 0
    paths = sorted(str(project / name) for name in start)
    for step in range(EDITS):
        write_files(project, texts)
        analysed.clear()
        cached = scan(paths, options)
        spared += not analysed
        assert cached == scan(paths, replace(options, cache_folder=None)), texts
        assert step or len(cached.findings) > 1
        name = choose(sorted(start))
        texts[name] = edited(choose([texts[name], texts[name], start[name]]), comments, choose)
    assert spared
