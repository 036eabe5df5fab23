"""Where a window's handle can go, by the text of each statement that names it."""

import pytest

from rmacheck.analysis.families.flow import Families
from rmacheck.analysis.families.names import Names
from rmacheck.scan.languages import open_frontends
from rmacheck.scan.listings import Listings
from rmacheck.scan.options import ScanOptions

MAKE = {
    "c": "struct grid { MPI_Win win; };\nvoid make(struct grid *g) { MPI_Win_create_dynamic(0, 0, &g->win); }\n",
    "cpp": "class Grid { MPI_Win win;\nvoid make() { MPI_Win_create_dynamic(0, 0, &win); } };\n",
    "f90": "module grid\ninteger :: win; contains; subroutine make; call MPI_Win_create_dynamic(0, 0, win, e)\nend\n",
    "py": "class Grid:\n    def make(self): self.win = MPI.Win.Create_dynamic()\n",
}


@pytest.fixture
def calls(tmp_path):
    """Those on the window that line 2 makes, but for that call. None if its family is open."""

    def find(suffix, code):
        path = tmp_path / f"a.{suffix}"
        path.write_text(MAKE[suffix] + code + ("\nend module\n" if suffix == "f90" else "\n"))
        listings = Listings(list(open_frontends([str(path)], ScanOptions(frozenset()))))
        families = Families(Names(listings))
        (handle,) = families.handles_at(listings.of(str(path)), 2, "Win_create_dynamic")
        family = families.of(handle.variable)
        if family and families.is_all_in_sight(family):
            return {call.spec.base for call in family.calls} - {"Win_create_dynamic"}
        return None

    return find


def in_c(body):
    return f"int use(struct grid *g) {{ {body} }}"


def in_fortran(body):
    return f"subroutine use(this)\n{body}\nend subroutine"


def in_python(body):
    return "    def use(self):\n" + "".join(f"        {line}\n" for line in body.split("\n"))


@pytest.mark.parametrize(
    ("suffix", "code"),
    [
        ("c", in_c("g->win = MPI_WIN_NULL;")),
        ("c", in_c('if (g->win != MPI_WIN_NULL) printf("%d", g->win); return !g->win;')),
        ("c", in_c("MPI_Win win; MPI_Win_free(&win);")),
        ("c", "void log_it(const char *f, ...) { }\n#define LOG(...) log_it(__VA_ARGS__)\n" + in_c('LOG("", g->win);')),
        ("f90", in_fortran("integer :: win\ncall MPI_Win_free(win, e)")),
        ("f90", in_fortran("if (win .ne. MPI_WIN_NULL) write (*, *) win")),
        ("py", in_python("if self.win is not None and self.win:\n    print('win', self.win)\nself.win = None")),
    ],
)
def test_a_use_that_does_nothing_to_the_window(calls, suffix, code):
    assert calls(suffix, code) == set()


@pytest.mark.parametrize(
    ("suffix", "code"),
    [
        ("c", in_c("CHECK(MPI_Win_free(&(g->win)));")),
        ("c", in_c("MPI_Win a, *b = (MPI_Win *) &g->win; if (g) a = *b; MPI_Win_free(&a);")),
        ("c", "void drop(int n, MPI_Win *w) { MPI_Win_free(w); }\n" + in_c("drop(f(1, 2), &g->win);")),
        ("c", "MPI_Win get(struct grid *g) { return g->win; }\n" + in_c("MPI_Win w = get(g); MPI_Win_free(&w);")),
        ("c", "void get(struct grid *g, MPI_Win *o) { *o = g->win; }\n" + in_c("int w; get(g, &w); MPI_Win_free(&w);")),
        ("c", "#define DROP(w) MPI_Win_free(&(w))\n" + in_c("DROP(g->win);")),
        ("c", in_c("\n#ifdef A\n#else\nMPI_Win_free(&g->win);\n#endif\n")),
        ("cpp", "void f(Grid &g) { std::vector<MPI_Win> v; v.push_back(g.win); for (auto &w : v) MPI_Win_free(&w); }"),
        ("cpp", "struct H { H(MPI_Win w) : n(1), h{w} {} ~H() { MPI_Win_free(&h); } };\nvoid Grid::f() { H a(win); }"),
        ("f90", in_fortran("IF (A) CALL MPI_WIN_FREE(IERROR=E, &\nWIN=WIN)")),
        ("f90", in_fortran("associate (w => win)\ncall MPI_Win_free(w, e)\nend associate")),
        ("f90", "subroutine d(t, w)\ncall MPI_Win_free(w, e)\nend\n" + in_fortran("call this%d(win)")),
        ("f90", in_fortran("use grid, only: handle => win\ncall MPI_Win_free(handle, e)")),
        ("f90", in_fortran("this%all(2) = win\ncall MPI_Win_free(this%all(i), e)")),
        ("py", in_python("self.win.free()")),
        ("py", in_python("atexit.register(self.win.Free)")),
        ("py", in_python("for each in [self.other, self.win]:\n    each.Free()")),
        ("py", in_python("ALL.append(self.win)\nALL.pop().Free()")),
        ("py", in_python("self.drop(w=self.win)") + "    def drop(self, n=0, w=None): w.Free()"),
    ],
)
def test_a_way_to_a_free(calls, suffix, code):
    assert calls(suffix, code) == {"Win_free"}


@pytest.mark.parametrize(
    ("suffix", "code"),
    [
        ("c", in_c("return g->win;")),
        ("c", in_c("release(&g->win);")),
        ("c", in_c("g->win = lookup(3);")),
        ("c", in_c("MPI_Bcast(&g->win, 1, MPI_INT, 0, comm);")),
        ("c", in_c("x = MPI_Win_c2f(g->win);")),
        ("c", in_c("struct pair p = {a, g->win};")),
        ("c", "void set(struct grid *g, MPI_Win w) { g->win = w; }"),
        ("c", "#define DROP() MPI_Win_free(&w)\n" + in_c("MPI_Win w = g->win; DROP();")),
        ("c", in_c('MPI_Win w = g->win;\n#include "drop.inc"\n')),
        ("c", "MPI_Win get(struct grid *g) { return g->win; }\n" + in_c("w = get(g); table[0] = get;")),
        ("cpp", "template <class... T> void all(T... each) {}\nvoid Grid::f() { all(1, win); }"),
        ("f90", "integer function get()\nget = win\nend function"),
        ("f90", in_fortran("interface\nsubroutine d(w)\nend subroutine\nend interface\ncall d(win)")),
        ("f90", in_fortran("buffer = transfer(win, buffer)")),
        ("py", in_python("yield self.win")),
        ("py", in_python("with self.win: pass")),
        ("py", in_python("return 1, self.win")),
        ("py", in_python("getattr(self, 'win').Free()")),
        ("py", in_python("self.drop(self.win)") + "    def drop(self, *all): pass"),
    ],
)
def test_a_use_that_opens_the_family(calls, suffix, code):
    assert calls(suffix, code) is None


def test_the_other_callers_of_a_routine_stay_out(calls):
    shared = "void sync(MPI_Win w) { MPI_Win_sync(w); }\nvoid other(MPI_Win w) { sync(w); MPI_Win_free(&w); }\n"
    assert calls("c", shared + in_c("sync(g->win);")) == {"Win_sync"}
