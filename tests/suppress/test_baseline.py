import json
import shutil
from pathlib import Path

import pytest

from tests.support.command import FAULTY, LEAKING, REPAIRED, rmacheck, scan_json, write_files

SAMPLE = Path(__file__).with_name("baseline-1")
STORED_TRACE = Path(__file__).parents[1] / "trace/format-1"
SETTINGS = {"rmacheck.toml": 'baseline = "known.json"\n'}
SECOND_WINDOW = 'win = MPI.Win.Allocate(16, comm=MPI.COMM_WORLD)\nwin.Put(b"ready", 0)\nwin.Free()\n'


def listed(folder):
    return [(*entry["paths"], entry["rule"]) for entry in json.loads((folder / "known.json").read_text())["findings"]]


@pytest.fixture
def recorded(here):
    write_files(here, {"src/a.py": FAULTY, "src/b.py": LEAKING, **SETTINGS})
    outcome = rmacheck("scan", "--update-baseline", "--fail-on", "warning")
    assert "known.json now lists 2 findings: 2 added, 0 removed" in outcome.stdout
    assert outcome.status == 0
    return here


def test_known_findings_stay_hidden_when_their_lines_move(recorded):
    write_files(recorded, {"src/a.py": "import os\r\n\r\n" + FAULTY.replace('", 0', '",0').replace("\n", "\r\n")})
    outcome = scan_json()
    assert (outcome.status, outcome.findings, outcome.json["notices"]) == (0, [], ["the baseline hides 2 findings"])
    assert len(scan_json("--no-baseline").findings) == 2


@pytest.mark.parametrize(("at", "line"), [(1, 3), (4, 6)])
def test_of_two_equal_lines_the_new_one_is_reported(recorded, at, line):
    lines = FAULTY.splitlines(keepends=True)
    padded = SECOND_WINDOW + "pass\n" * (at == 1)
    write_files(recorded, {"src/a.py": "".join([*lines[:at], padded, *lines[at:]])})
    assert scan_json().findings == [("src/a.py", line, "no-sync")]


def test_the_same_fault_in_another_file_is_new(recorded):
    write_files(recorded, {"src/c.py": FAULTY})
    assert scan_json().findings == [("src/c.py", 3, "no-sync")]


def test_a_scan_of_one_file_from_any_folder_leaves_the_others_alone(recorded, monkeypatch):
    monkeypatch.chdir(recorded / "src")
    before = (recorded / "known.json").read_bytes()
    outcome = scan_json("a.py")
    assert (outcome.findings, outcome.json["notices"]) == ([], ["the baseline hides 1 finding"])
    rmacheck("scan", "--update-baseline", "a.py")
    rmacheck("scan", "--update-baseline", "--select", "deadlock")
    assert (recorded / "known.json").read_bytes() == before


def test_repaired_and_deleted_code_is_noted_and_leaves_with_an_update(recorded):
    write_files(recorded, {"src/a.py": REPAIRED})
    assert "the baseline lists 1 finding now gone" in rmacheck("scan").stdout
    rmacheck("scan", "--update-baseline")
    assert listed(recorded) == [("src/b.py", "window-leak")]
    (recorded / "src/b.py").unlink()
    rmacheck("scan", "--update-baseline", "src/a.py")
    assert listed(recorded) == []


def test_what_a_comment_ignores_is_not_recorded(recorded):
    write_files(recorded, {"src/a.py": FAULTY.replace('", 0)', '", 0)  # rmacheck: ignore[no-sync]')})
    rmacheck("scan", "--update-baseline")
    assert listed(recorded) == [("src/b.py", "window-leak")]


def test_a_trace_adds_to_the_baseline_and_removes_nothing(recorded):
    assert rmacheck("report", STORED_TRACE).status == 1
    assert rmacheck("report", "--update-baseline", STORED_TRACE).status == 0
    assert rmacheck("report", STORED_TRACE).status == 0
    assert set(listed(recorded)) > {("src/a.py", "no-sync"), ("src/b.py", "window-leak")}


def test_version_1_is_still_read(here):
    shutil.copytree(SAMPLE, here, dirs_exist_ok=True)
    assert {rule for *_, rule in scan_json().findings} == {"origin-race", "window-leak"}
    outcome = scan_json("--baseline", "known.json")
    hidden, advice = outcome.json["notices"]
    assert (outcome.findings, hidden) == ([], "the baseline hides 2 findings")
    assert "--update-baseline makes the baseline exact" in advice


@pytest.mark.parametrize("update", [[], ["--update-baseline"]])
@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"version": 1, "findings": []}', "it is not a baseline of rmacheck"),
        ("[" * 100_000, "it is not a baseline of rmacheck"),
        ("{\n<<<<<<< HEAD", "line 2 is not JSON"),
        ("\0", "binary"),
        ('{"format": "rmacheck-baseline", "version": 3}', "upgrade rmacheck"),
        ('{"format": "rmacheck-baseline", "version": 1, "findings": [{"paths": 1}]}', "it is damaged"),
        ('{"format": "rmacheck-baseline", "version": 1, "findings": ["a"]}', "it is damaged"),
    ],
    ids=["report", "deep", "conflict", "binary", "newer", "fields", "entry"],
)
def test_an_unusable_file_is_refused_and_kept(here, text, complaint, update):
    write_files(here, {"known.json": text})
    outcome = rmacheck("scan", "--baseline", "known.json", *update)
    assert outcome.status == 2
    assert complaint in outcome.stderr
    assert (here / "known.json").read_text() == text


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--baseline", "known.json"], "create it with --update-baseline"),
        (["--baseline", "."], "no regular file"),
        (["--update-baseline"], "needs a file"),
        (["--update-baseline", "--baseline", "gone/known.json"], "create the folder gone first"),
        (["--update-baseline", "--baseline", "a.json", "--output-file", "a.json"], "would overwrite the baseline"),
    ],
)
def test_mistaken_options_are_named(here, arguments, complaint):
    outcome = rmacheck("scan", *arguments)
    assert outcome.status == 2
    assert complaint in outcome.stderr
