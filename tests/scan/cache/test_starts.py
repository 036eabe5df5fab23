"""An edit costs the functions that it can affect, and never changes what a scan reports."""

import random
from dataclasses import replace

import pytest

from rmacheck.scan.cache import starts
from rmacheck.scan.driver import scan
from rmacheck.scan.files import analyse_file
from rmacheck.scan.languages import open_frontends
from tests.scan.cache.test_places import edited
from tests.support.command import write_files

LIBRARIES = {
    "lib.c": (
        "#include <mpi.h>\nstatic int target(void) {\n    return 1;\n}\n",
        """void {name}(int *from, MPI_Win win) {{
    MPI_Win_lock(MPI_LOCK_SHARED, {target}, 0, win);
    MPI_Put(from, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
    MPI_Win_unlock(1, win);
}}
""",
        "// a",
    ),
    "lib.f90": (
        "integer function target()\n  target = 1\nend function\n",
        """subroutine {name}(from, win)
  use mpi
  integer :: from, win, e, target
  call MPI_Win_lock(MPI_LOCK_SHARED, {target}, 0, win, e)
  call MPI_Put(from, 1, MPI_INTEGER, 1, 0_8, 1, MPI_INTEGER, win, e)
  call MPI_Win_unlock(1, win, e)
end subroutine
""",
        "! a",
    ),
    "lib.py": (
        "from mpi4py import MPI\ndef target():\n    return 1\n",
        """def {name}(data, win: MPI.Win):
    win.Lock({target})
    win.Put(data, 1)
    win.Unlock(1)
""",
        "# a",
    ),
}


def library(file):
    head, function, _ = LIBRARIES[file]
    targets = {"first": "1", "second": "target()", "third": "1"}
    return head + "".join(function.format(name=name, target=target) for name, target in targets.items())


@pytest.fixture
def started(monkeypatch):
    """The starts that are really analysed."""
    names, analyse = [], starts.analyse_start

    def noted(start, *more):
        names.append(start.function.name)
        return analyse(start, *more)

    monkeypatch.setattr(starts, "analyse_start", noted)
    return names


@pytest.mark.parametrize("file", LIBRARIES)
def test_an_edit_runs_only_the_callers_of_its_function(project, options, started, file):
    text, paths = library(file), [str(project / file)]
    write_files(project, {file: text})
    assert not scan(paths, options).findings
    assert len(started) == 3
    started.clear()
    write_files(project, {file: "\n\n" + text.replace(" 1", " 0", 1)})
    assert scan(paths, options) == scan(paths, replace(options, cache_folder=None))
    assert [name[-6:] for name in started] == ["second"]


@pytest.mark.parametrize("file", LIBRARIES)
def test_random_edits_of_a_library_never_change_a_report(project, options, started, file):
    choose, text, paths, runs = random.Random(2).choice, library(file), [str(project / file)], set()
    for _ in range(30):
        write_files(project, {file: text})
        started.clear()
        assert scan(paths, options) == scan(paths, replace(options, cache_folder=None)), text
        runs.add(len(started))
        text = edited(choose([text, library(file)]), [LIBRARIES[file][2]], choose)
    assert {1, 3} <= runs


def test_a_kept_result_is_moved_once_however_often_it_is_recalled(project, options):
    def starts_of(text, kept):
        write_files(project, {"lib.c": text})
        frontend, (path,) = next(open_frontends([str(project / "lib.c")], options))
        return [analyse_file(frontend, path, options, kept.recall) for _ in range(2)]

    starts_of(library("lib.c"), earlier := starts.KeptStarts({}))
    first, second = starts_of("\n" + library("lib.c"), starts.KeptStarts(earlier.entries))
    assert first == second
