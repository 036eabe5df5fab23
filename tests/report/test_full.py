import pytest

from rmacheck.model.findings import Report, Severity
from rmacheck.model.location import Location
from rmacheck.report.formats import render
from rmacheck.report.medium import Medium
from rmacheck.report.text import Palette
from tests.support.reports import finding


def shown(one, files, *, coloured=False):
    medium = Medium(lambda path: files.get(path, ()), Palette(coloured))
    return render("full", Report([one], 1, 1), medium).rpartition("\n\n")[0] + "\n"


def marks(line, column):
    """The source row and the row of carets."""
    return [
        row.removeprefix("1").lstrip()[2:] for row in shown(finding(column=column), {"a.c": [line]}).split("\n")[3:5]
    ]


def test_a_race_shows_both_places_with_ranks_code_and_help():
    lines = [""] * 37 + ["        MPI_Put(&edge, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, win);"]
    lines += ["", "", "", "    sum += cells[0];"]
    race = finding(
        "src/halo.c",
        42,
        12,
        rule="window-race",
        message="`cells[0]` is read while another rank's MPI_Put may still be writing it",
        label="rank 0 reads them in the same epoch",
        related=[("src/halo.c", 38, 9, "rank 1 writes bytes 0-7 of `win` on rank 0")],
        ranks=(0, 1),
        fompi_code=5,
        help="move the read below the MPI_Win_fence on line 43",
    )
    expected = """\
error[window-race]: `cells[0]` is read while another rank's MPI_Put may still be writing it
  --> src/halo.c:42:12
   |
38 |         MPI_Put(&edge, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, win);
   |         ------- rank 1 writes bytes 0-7 of `win` on rank 0
...
42 |     sum += cells[0];
   |            ^^^^^^^^ rank 0 reads them in the same epoch
   |
   = ranks: 0, 1
   = foMPI: 5 (foMPI_ERROR_RMA_WRITE_SHARED_CONFLICT)
   = help: move the read below the MPI_Win_fence on line 43
"""
    assert shown(race, {"src/halo.c": lines}) == expected


def test_related_places_on_the_same_line_nearby_in_another_file_and_without_source():
    related = [
        ("a.c", 1, 7, "same line"),
        ("a.c", 3, 0, "nearby"),
        ("b.c", 1, 1, "elsewhere"),
        ("gone.c", 9, 0, "lost"),
    ]
    files = {"a.c": ["put(w, x);", "between();", "  unlock(w);"], "b.c": ["lock(w);"]}
    expected = """\
warning[no-sync]: no epoch is open
 --> a.c:1:1
  |
1 | put(w, x);
  |       - same line
  | ^^^
2 | between();
3 |   unlock(w);
  |   ---------- nearby
  |
 ::: b.c:1:1
  |
1 | lock(w);
  | ---- elsewhere
  |
  = note: gone.c:9: lost
  = rank: 0
  = help: lock first
"""
    assert shown(finding(column=1, related=related, severity=Severity.WARNING), files) == expected


@pytest.mark.parametrize(
    ("location", "place"),
    [
        (Location("gone.c", 7), "gone.c:7"),
        (Location("a.c", 2), "a.c:2"),
        (Location("a.c", 0, function="exchange"), "a.c(exchange)"),
    ],
)
def test_without_the_source_line_the_place_is_still_given(location, place):
    expected = f"error[no-sync]: no epoch is open\n --> {place}\n  = rank: 0\n  = help: lock first\n"
    assert shown(finding(location=location), {"a.c": ["only line"]}) == expected


@pytest.mark.parametrize(
    ("line", "column", "expected"),
    [
        ("\tx =\tput(w)", 6, ["    x =    put(w)", "           ^^^"]),
        ("/* 窓 */ put(w)", 9, ["/* 窓 */ put(w)", "         ^^^"]),
        ("e\u0301 = put(w)", 6, ["e\u0301 = put(w)", "    ^^^"]),
        ("\x1b[2J put(w)", 6, ["\\x1b[2J put(w)", "        ^^^"]),
        ("\u202e put(w)", 3, ["\\u202e put(w)", "       ^^^"]),
        ("CALL MPI_PUT(a)", 1, ["CALL MPI_PUT(a)", "^^^^^^^^^^^^"]),
        ("self.win.Put(a)", 1, ["self.win.Put(a)", "^^^^^^^^^^^^"]),
        ("*p->q[i] = 1;", 1, ["*p->q[i] = 1;", "^^^^^^^^"]),
        (" put(w)", 99, [" put(w)", " ^^^^^^"]),
    ],
)
def test_carets_stand_under_their_text(line, column, expected):
    assert marks(line, column) == expected


def test_a_long_line_is_cut_around_the_mark():
    source, carets = marks("x; " * 1000 + "put(w);" + " y;" * 1000, 3001)
    assert len(source) < 170
    assert source.startswith("...")
    assert source.endswith("...")
    assert source.index("put") == carets.index("^^^")


@pytest.mark.parametrize(
    ("ranks", "expected"),
    [
        ((0, 1, *range(4, 1024)), "0, 1, 4-1023"),
        (tuple(range(0, 100, 2)), "0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, ... (50 in all)"),
    ],
)
def test_many_ranks_take_one_short_line(ranks, expected):
    assert f"= ranks: {expected}\n" in shown(finding(ranks=ranks), {})


def test_colour_marks_the_severity():
    assert shown(finding(), {}, coloured=True).startswith("\x1b[1;31merror[no-sync]\x1b[0m: no epoch")
