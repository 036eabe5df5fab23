import pytest

from rmacheck.model.findings import Check, Report, Severity, Skipped, Undecided
from rmacheck.model.location import Location
from rmacheck.report.summary import summarize
from rmacheck.report.text import Palette
from tests.support.reports import finding

OPEN = [Undecided(Location("a.c", 4), check, "the target is unknown", "win") for check in (Check.RACES, Check.BOUNDS)]


@pytest.mark.parametrize(
    ("report", "expected"),
    [
        (Report(), "Found no faults. Saw no RMA calls.\n"),
        (Report([finding()]), "Found 1 error. The RMA calls are in other files.\n"),
        (Report([], 1, 1), "Found no faults. Analysed 1 of 1 RMA call.\n"),
        (
            Report([finding(), finding(), finding(severity=Severity.WARNING)], 4, 4),
            "Found 2 errors and 1 warning. Analysed 4 of 4 RMA calls.\n",
        ),
        (
            Report([], 2, 1, [Skipped(Location("old.F90", 7), "statement not understood")], ["the job was stopped"]),
            "skipped: statement not understood\n  old.F90:7\nnote: the job was stopped\n"
            "Found no faults in what was checked. Analysed 1 of 2 RMA calls; skipped 1 place.\n",
        ),
        (Report([], 1, 1, is_whole=False), "Found no faults in what was checked. Analysed 1 of 1 RMA call.\n"),
        (
            Report([], 3, 3, calls_decided=2, undecided=OPEN),
            "undecided: bounds, races on `win`: the target is unknown\n  a.c:4\n"
            "Found no faults in what was checked. Analysed 3 of 3 RMA calls, of which 1 is undecided.\n",
        ),
        (
            Report([], 3, 3, calls_decided=3, undecided=[Undecided(Location("a.c", 9), Check.RACES, "no source")]),
            "undecided: races: no source\n  a.c:9\n"
            "Found no faults in what was checked. Analysed 3 of 3 RMA calls; left 1 place undecided.\n",
        ),
    ],
)
def test_the_summary_states_findings_and_coverage(report, expected):
    assert summarize(report, Palette()) == expected


def test_many_skipped_places_are_grouped_with_the_commonest_reason_first():
    skipped = [Skipped(Location("a.c", line), f"rare reason {line}") for line in range(1, 101)]
    skipped += [Skipped(Location("b.c", line), "common reason") for line in range(1, 901)]
    lines = summarize(Report([], 1000, 0, skipped), Palette()).splitlines()
    assert lines[:2] == ["skipped: common reason", "  b.c:1, b.c:2, b.c:3 and 897 more"]
    assert lines[-3:] == [
        "skipped: 97 places for 97 other reasons",
        "`--verbose` lists every place.",
        "Found no faults in what was checked. Analysed 0 of 1000 RMA calls; skipped 1000 places.",
    ]
    assert len(lines) < 12


def test_undecided_places_take_a_few_lines_unless_all_are_asked_for():
    undecided = [Undecided(Location("a.c", n), Check.RACES, f"reason {n % 7}", f"w{n % 50}") for n in range(1, 1001)]
    report = Report([], 1000, 1000, undecided=undecided, world_sizes=[2, 3, 4])
    assert len(summarize(report, Palette()).splitlines()) < 12
    lines = summarize(report, Palette(), is_verbose=True).splitlines()
    assert {line for line in lines if line.startswith(" ")} == {f"  a.c:{n}" for n in range(1, 1001)}
    assert lines[-2] == "note: checked with 2, 3 and 4 ranks"
