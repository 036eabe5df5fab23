import pytest

from rmacheck.jobs.review import Choices, Review
from rmacheck.model.findings import Report
from rmacheck.project.quoting import lines_for
from rmacheck.report.formats import render
from rmacheck.report.medium import Medium
from rmacheck.report.text import Palette
from rmacheck.suppress.scope import Scope
from tests.support.command import write_files
from tests.support.reports import finding


@pytest.mark.parametrize("has_changed", [False, True])
def test_a_changed_source_is_neither_quoted_nor_searched_for_comments(here, has_changed):
    write_files(here, {"a.c": "newer(); // rmacheck: ignore[no-sync]\n"})
    report = Report([finding(here / "a.c")], changed_paths=frozenset([str(here / "a.c")] * has_changed))
    for name in ("full", "html"):
        assert ("newer" in render(name, report, Medium(lines_for(report), Palette()))) is not has_changed
    assert bool(Review.open(Choices()).settle(report, Scope((), here, is_trace=True)).findings) is has_changed
