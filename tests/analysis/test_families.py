"""Where a window's handle can go, by the text of each statement that names it."""

import pytest

from rmacheck.analysis.families import Code, family_of, name_of


def family(code):
    return family_of("win", lambda word: [Code(code.replace("\n", ";"))])


@pytest.mark.parametrize(
    "code",
    [
        "MPI_Win win, other",
        "static MPI_Win *win = NULL",
        "CHECK(MPI_Win_fence(0, g->win))",
        "g->win[2] = MPI_WIN_NULL",
        "if (g->win != MPI_WIN_NULL) go()",
        "return MPI_WIN_NULL == win",
        "integer, save :: a, win",
        "type(mpi_win) :: win",
        "use grid, only: cells, win",
        "call mpi_win_lock_all(0, this%win, e)",
        "self.win.Lock(0)",
        "if self.win:",
        "self.win: MPI.Win = None",
    ],
)
def test_a_use_that_keeps_the_handle(code):
    assert family(code).is_kept


@pytest.mark.parametrize(
    "code",
    [
        "MPI_Win_free(&g->win)",
        "return g->win",
        "release(&win)",
        "void release(MPI_Win win)",
        "MPI_Bcast(&win, 1, MPI_INT, 0, comm)",
        "x = MPI_Win_c2f(win)",
        "struct pair p = {a, win}",
        "self.win.Free()",
        "self.win.free()",
        "atexit.register(self.win.Free)",
        "windows = [self.win]",
        "yield self.win",
        "with self.win:",
        "copy = g->win\nrelease(copy)",
        "use grid, only: handle => win\ncall mpi_win_free(handle, e)",
        "integer function get()\nget = win",
    ],
)
def test_a_use_that_lets_it_go(code):
    assert not family(code).is_kept


def test_copies_join_the_family():
    assert family("MPI_Win current = g->win\nh->last = current\nMPI_Win_sync(h->last)") == (
        {"win", "current", ".last"},
        True,
    )


@pytest.mark.parametrize(
    ("text", "name"), [("&g->wins[i + j]", "wins"), ("this%win(k)", "win"), ("*out", "out"), ("", "")]
)
def test_the_name_of_a_handle(text, name):
    assert name_of(text) == name


@pytest.mark.parametrize("has_implicit_owner", [False, True])
def test_a_variable_is_no_field_but_in_a_method(has_implicit_owner):
    code = Code("release(win);", has_implicit_owner)
    assert family_of("g->win", lambda word: [code]).is_kept != has_implicit_owner


def test_a_field_that_is_named_in_a_string():
    assert not family_of("self.win", lambda word: [Code("getattr(self, 'win').Free();")]).is_kept
