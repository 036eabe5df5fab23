import pytest

from rmacheck.cli.status import status_of
from rmacheck.model.findings import Check, Report, Severity, Skipped, Undecided
from rmacheck.model.location import Location
from rmacheck.project.settings import FailOn
from tests.support.reports import finding

PLACE = Location("a.c", 1)


@pytest.mark.parametrize(
    ("report", "statuses"),
    [
        (Report(), [0, 0, 0]),
        (Report([finding()]), [1, 1, 1]),
        (Report([finding()], is_whole=False), [1, 1, 1]),
        (Report([finding(severity=Severity.WARNING)]), [0, 1, 1]),
        (Report(skipped=[Skipped(PLACE, "unreached")]), [0, 0, 1]),
        (Report(undecided=[Undecided(PLACE, Check.RACES, "unknown")]), [0, 0, 1]),
        (Report(skipped=[Skipped(PLACE, "unreadable")], is_whole=False), [2, 2, 2]),
    ],
)
def test_the_status_for_error_warning_and_unchecked(report, statuses):
    assert [status_of(report, level) for level in FailOn] == statuses
