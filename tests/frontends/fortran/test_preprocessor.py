import random

import pytest

from rmacheck.frontends.fortran.frontend import FortranFrontend
from rmacheck.frontends.fortran.source.lines import numbered
from rmacheck.frontends.fortran.syntax.statements import read_statements
from rmacheck.frontends.sources import Sources

HUGE = "9" * 5000
BODY = "      subroutine s(w)\n      include 'mpif.h'\n%s\n      call MPI_Win_sync(w, e)\n      end\n"
DIRECTIVES = "#if #ifdef #elif #else #endif #define #undef #include #:if #:for #:def #:set #:call #:endif $: @:"
FRAGMENTS = [*"()[],#\\&!'\"=\n ", "A", "F(", "##", "/*", "*/", "${", "}$", "a in ", "1if", "defined", "1/0", HUGE]


def entries(folder, name, text, defines=None):
    path = str(folder / name)
    (folder / name).write_text(text)
    frontend = FortranFrontend(Sources([path], (), defines or {}))
    return [entry for unit, _ in frontend.load(path) for entry in unit.entries]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "line", "defines"),
    [
        ("a.F", "   }$", {}),
        ("a.F90", f"{HUGE} continue", {}),
        ("a.F90", "#:set a = 1", {"B": HUGE}),
        ("a.F90", "#:set a = 1if 2else 3", {}),
    ],
    ids=["no statement", "huge label", "huge macro", "python warns"],
)
def test_one_odd_line_does_not_cost_the_procedure(tmp_path, name, line, defines):
    assert len(entries(tmp_path, name, BODY % line, defines)) == 1


@pytest.mark.parametrize("name", ["a.F", "a.F90"])
def test_random_directives_raise_nothing(tmp_path, name):
    chance, lowered = random.Random(1), 0
    for _ in range(150):
        lines = (f"{word} {''.join(chance.choices(FRAGMENTS, k=3))}" for word in chance.sample(DIRECTIVES.split(), 3))
        lowered += len(entries(tmp_path, name, BODY % "\n".join(lines)))
    assert lowered > 30


def test_comments_are_no_statements():
    lines = numbered("call a(1, & ! one\n 2)\n!$$ old\nx = 1 ! two\n", "a.f90")
    assert [each.text for each in read_statements(lines, False)] == ["call a(1,  2)", "x = 1"]
