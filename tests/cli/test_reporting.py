import sys
from argparse import Namespace

from rmacheck.cli.reporting import deliver
from rmacheck.jobs.review import Choices, Review
from rmacheck.model.findings import Report, Skipped
from rmacheck.model.location import Location
from tests.support.command import FAULTY, LEAKING, rmacheck, scan_json, write_files

PROJECT = {"a.py": FAULTY + FAULTY, "b.py": FAULTY, "c.py": LEAKING}
TABLE = "    3  error    no-sync      in 2 files\n    1  warning  window-leak  in 1 file\nFound 3 errors and 1 warning."


def test_statistics_take_the_place_of_the_findings(here):
    write_files(here, PROJECT)
    outcome = rmacheck("scan", "--statistics")
    assert outcome.stdout.startswith(TABLE)
    assert (outcome.status, outcome.stderr) == (1, "")


def test_statistics_leave_a_format_for_machines_whole(here):
    write_files(here, PROJECT)
    outcome = scan_json("--statistics")
    assert len(outcome.findings) == 4
    assert outcome.stderr.startswith(TABLE)


def test_a_trace_in_a_format_without_coverage_still_says_what_was_not_checked(here, capsys):
    options = Namespace(output_file=None, output_format="gitlab", statistics=False, verbose=False)
    deliver(Report(skipped=[Skipped(Location("a.c", 1), "not recorded")]), Review.open(Choices()), options, sys.stderr)
    printed = capsys.readouterr()
    assert (printed.err, "skipped: not recorded" in printed.out) == ("[]\n", True)
