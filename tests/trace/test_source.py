import pytest

from rmacheck.trace.symbols.source import Source


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.c",
            'MPI_Win_lock(kind /* a, b */, f(1, ")"),\n  0, s->win); // x',
            {"target": 'f(1, ")")', "win": "s->win"},
        ),
        ("a.f90", "CALL MPI_WIN_LOCK(k, win=w, & ! c\n & rank=r(1, 2), assert=0)", {"target": "r(1, 2)", "win": "w"}),
        ("a.f", "      call mpi_win_lock(k, r,\nC it's\n     & 0, w, ierr)", {"target": "r", "win": "w"}),
        ("a.py", "self.wins[i].Lock(lock_type=k, rank=r)  # .Lock(", {"target": "r", "win": "self.wins[i]"}),
        ("a.py", "make().Lock(*where)", {}),
        ("a.c", "MPI_Win_lock(k, 0, 0, a); MPI_Win_lock(k, 1, 0, b);", {}),
        ("a.c", "LOCK(1);", {}),
    ],
)
def test_arguments_are_found_by_role_or_not_at_all(name, text, expected, tmp_path):
    (tmp_path / name).write_text(text)
    texts = Source(str(tmp_path / name), name.endswith(".py")).texts("Win_lock", 1)
    assert {role: texts[role] for role in texts.keys() & {"target", "win"}} == expected


def test_a_fixed_form_statement_begins_before_its_continuations(tmp_path):
    (tmp_path / "a.F").write_text("      X = 1\n      CALL F(A,\n* NOTE\n     !  B,\n\t1 C)\n")
    source = Source(str(tmp_path / "a.F"), is_python=False)
    assert [source.first_line(line) for line in (1, 2, 4, 5, 99)] == [1, 2, 2, 2, 99]
