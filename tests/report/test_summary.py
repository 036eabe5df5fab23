import pytest

from rmacheck.model.findings import Report, Severity, Skipped
from rmacheck.model.location import Location
from rmacheck.report.summary import summarize
from rmacheck.report.text import Palette
from tests.support.reports import finding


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
            "Found no faults. Analysed 1 of 2 RMA calls; skipped 1 place.\n",
        ),
    ],
)
def test_the_summary_states_findings_and_coverage(report, expected):
    assert summarize(report, Palette()) == expected


def test_many_skipped_places_are_grouped_with_the_commonest_reason_first():
    skipped = [Skipped(Location("a.c", line), f"rare reason {line}") for line in range(1, 101)]
    skipped += [Skipped(Location("b.c", line), "common reason") for line in range(1, 901)]
    lines = summarize(Report([], 1000, 0, skipped), Palette()).splitlines()
    assert lines[:5] == ["skipped: common reason", "  b.c:1", "  b.c:2", "  b.c:3", "  and 897 more"]
    assert lines[-3:] == [
        "skipped: for 93 other reasons",
        "`--output-format json` lists every skipped place.",
        "Found no faults. Analysed 0 of 1000 RMA calls; skipped 1000 places.",
    ]
    assert len(lines) < 25
