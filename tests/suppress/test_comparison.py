"""Which routes a baseline hides, and which entries an update keeps. The findings are made by hand."""

import json
import shutil
from dataclasses import replace

import pytest

from rmacheck.model.findings import Check, Report, Route, Skipped, Undecided
from rmacheck.model.location import Location
from rmacheck.project.quoting import lines_for
from rmacheck.suppress.baseline import Baseline
from rmacheck.suppress.scope import Scope
from tests.support.command import write_files
from tests.support.reports import finding

FILES = {"src/lib.c": "put();\nget();\n", "src/app.c": "one();\ntwo();\none();\nthree();\n"}


class Project:
    def __init__(self, folder, baseline=None):
        self.folder, self.baseline = folder, baseline or folder / "known.json"

    def at(self, line, name="src/app.c"):
        return Location(str(self.folder / name), line)

    def fault(self, *callers, innocent=0):
        routes = [Route((self.at(line),), (), innocent) for line in callers]
        return finding(self.folder / "src/lib.c", 1).through(routes or [Route()])

    def run(self, *findings, update=False, is_trace=False, **fields):
        report = Report(list(findings), **fields)
        files = () if is_trace else [str(path) for path in self.folder.rglob("*.c")]
        scope = Scope({"no-sync"}, self.folder, files, [self.folder], is_trace)
        baseline = Baseline(self.baseline, may_be_new=update)
        return (baseline.record if update else baseline.hide_known)(report, lines_for(report), scope)

    @property
    def entries(self):
        return json.loads(self.baseline.read_text())["findings"]


@pytest.fixture
def project(here):
    write_files(here, FILES)
    return Project(here)


def callers(report):
    return [[route.callers[0].line for route in each.routes] for each in report.findings]


def test_only_the_recorded_callers_are_hidden(project):
    project.run(project.fault(2), update=True)
    report = project.run(project.fault(2, 4), project.fault(1))
    assert (callers(report), report.notices) == ([[4], [1]], ["the baseline hides some callers of 1 finding"])
    assert [note.location.line for note in report.findings[0].related] == [4]


@pytest.mark.parametrize(("known", "new"), [(1, 3), (3, 1)])
def test_two_equal_caller_lines_are_two(project, known, new):
    project.run(project.fault(known), update=True)
    assert callers(project.run(project.fault(1, 3))) == [[new]]


def test_a_new_caller_of_what_is_wrong_for_all_is_hidden(project):
    project.run(project.fault(1, innocent=1), update=True)
    assert project.run(project.fault(2, 4, innocent=1)).findings == []


def test_a_known_call_path_stays_hidden_when_the_blame_moves(project):
    project.run(project.fault(1, 2, innocent=1), update=True)
    assert callers(project.run(project.fault(1), project.fault(2), project.fault(4))) == [[4]]


def test_the_sides_of_a_race_may_swap(project):
    put, get = project.at(1, "src/lib.c"), project.at(2, "src/lib.c")
    one, two = (project.at(1),), (project.at(2),)
    race = replace(project.fault(), location=put, counterpart=get).through([Route(one, two)])
    project.run(race, update=True)
    swapped = replace(race, location=get, counterpart=put)
    assert project.run(swapped.through([Route(two, one)])).findings == []
    assert project.run(swapped.through([Route(one, two)])).findings != []


def test_an_update_drops_a_repaired_caller(project):
    project.run(project.fault(1, 2), update=True)
    project.run(project.fault(2), update=True)
    assert callers(project.run(project.fault(1, 2))) == [[1]]


def as_version_1(project):
    entries = [{key: value for key, value in entry.items() if key != "routes"} for entry in project.entries]
    project.baseline.write_text(json.dumps({"format": "rmacheck-baseline", "version": 1, "findings": entries}))


def test_version_1_hides_all_callers_until_an_update(project):
    project.run(project.fault(1), update=True)
    as_version_1(project)
    report = project.run(project.fault(1), project.fault(2))
    assert (report.findings, "--update-baseline makes" in report.notices[-1]) == ([], True)
    assert "0 added, 0 removed" in project.run(project.fault(1), project.fault(2), update=True).notices[0]
    report = project.run(project.fault(1), project.fault(2), project.fault(4))
    assert (callers(report), report.notices) == ([[4]], ["the baseline hides 2 findings"])


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("kind", ["unreadable", "cut off", "undecided"])
def test_an_update_keeps_what_was_not_checked(project, kind, is_old):
    project.run(project.fault(2), update=True)
    if is_old:
        as_version_1(project)
    if kind == "unreadable":
        write_files(project.folder, {"src/lib.c": "\0"})
    unchecked = {
        "unreadable": {"skipped": [Skipped(project.at(1, "src/lib.c"), "binary")]},
        "cut off": {"skipped": [Skipped(project.at(2, "src/lib.c"), "too many paths")]},
        "undecided": {"undecided": [Undecided(project.at(1, "src/lib.c"), Check.EPOCH, "unknown")]},
    }[kind]
    assert project.run(**unchecked).notices == []
    project.run(update=True, **unchecked)
    write_files(project.folder, FILES)
    assert project.run(project.fault(2)).findings == []


def test_an_entry_goes_if_another_place_or_check_is_undecided_or_its_line_is_gone(project):
    project.run(project.fault(2), update=True)
    others = {1: Check.RACES, 2: Check.EPOCH}
    project.run(update=True, undecided=[Undecided(project.at(n, "src/lib.c"), others[n], "unknown") for n in others])
    assert project.entries == []
    project.run(project.fault(2), update=True)
    write_files(project.folder, {"src/app.c": "one();\n"})
    project.run(update=True, skipped=[Skipped(project.at(1), "too many paths")])
    assert project.entries == []


def test_a_scan_keeps_what_a_trace_recorded(project):
    project.run(project.fault(2), update=True, is_trace=True)
    before = project.entries
    project.run(project.fault(2), update=True)
    project.run(update=True)
    shutil.rmtree(project.folder / "src")
    write_files(project.folder, ["other.c"])
    project.run(update=True)
    assert project.entries == before


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("is_outside", [False, True])
def test_a_moved_or_copied_project_keeps_its_baseline(project, tmp_path, carry, is_outside):
    project.baseline = (tmp_path if is_outside else project.folder) / "known.json"
    project.run(project.fault(2), update=True)
    (tmp_path / "deep").mkdir()
    folder = carry(project.folder, tmp_path / "deep/other")
    there = Project(folder, project.baseline if is_outside else None)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert callers(there.run(there.fault(2, 4))) == [[4]]
        assert "1 finding: 0 added, 0 removed" in there.run(there.fault(2), update=True).notices[0]
        assert there.run(there.fault(2)).findings == []
        if carry is shutil.copytree:
            assert project.run(project.fault(2)).findings == []


def test_an_update_keeps_the_entries_of_another_project(project, tmp_path):
    project.baseline = tmp_path / "known.json"
    project.run(project.fault(2), update=True)
    write_files(tmp_path, {"second/main.c": ""})
    shutil.rmtree(project.folder / "src")
    Project(tmp_path / "second", project.baseline).run(update=True)
    assert len(project.entries) == 1


@pytest.mark.parametrize("state", ["deleted", "broken link", "submodule"])
def test_only_a_deleted_folder_takes_its_entries_along(project, state):
    project.run(project.fault(2), update=True)
    shutil.rmtree(project.folder / "src")
    write_files(project.folder, ["other.c", ".gitmodules"])
    if state == "broken link":
        (project.folder / "src").symlink_to("nowhere")
    elif state == "submodule":
        (project.folder / "src").mkdir()
    project.run(update=True)
    assert len(project.entries) == (state != "deleted")


def test_a_stored_trace_stays_hidden_when_its_sources_move(project, tmp_path):
    project.run(project.fault(2), update=True, is_trace=True)
    there = Project(shutil.move(project.folder, tmp_path / "other"))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(there.folder)
        assert callers(there.run(project.fault(2, 4), is_trace=True)) == [[4]]
        there.run(project.fault(2), update=True, is_trace=True)
        assert there.run(there.fault(2), is_trace=True).findings == []


def test_lines_that_changed_since_a_run_are_not_recorded(project):
    stale = {"is_trace": True, "changed_paths": frozenset([project.at(1).path])}
    project.run(project.fault(2), update=True, **stale)
    assert project.run(project.fault(2), **stale).findings == []
    assert project.run(project.fault(2), is_trace=True).findings != []
