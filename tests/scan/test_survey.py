"""A scan of named files is the project's scan, filtered. One that could not read its files is not whole."""

import random

import pytest

from rmacheck.frontends.sources import MAX_FILE_BYTES
from rmacheck.scan import files
from tests.scan.projects import LANGUAGES, edits, generate
from tests.support.command import FAULTY, REPAIRED, scan_json, write_files


def findings(*paths):
    return {
        (each["rule"], each["path"], each["line"], *((note["path"], note["line"]) for note in each["related"]))
        for each in scan_json("--ranks", "2", *paths).json["findings"]
    }


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("seed", [0])
def test_the_scan_of_an_edited_file_has_the_findings_that_the_edit_brings_to_the_project(here, language, seed):
    chance = random.Random(f"{language} {seed}")
    project = generate(language, chance)
    write_files(here, {"rmacheck.toml": "", **project.render()})
    before = findings()
    assert {each[1].partition("/")[0] for each in before} == {"unrelated"}
    for path, text in edits(project, chance):
        write_files(here, {path: text})
        of_file = findings("--no-cache", path)
        assert of_file == findings() - before != set(), path
        write_files(here, project.render())


@pytest.mark.parametrize("language", LANGUAGES)
def test_another_program_is_not_analysed(here, language, monkeypatch):
    project = generate(language, random.Random(0)).render()
    write_files(here, {"rmacheck.toml": "", **project})
    analyse = files.analyse_file

    def noted(frontend, path, *more):
        with open(here / "analysed.log", "a") as log:  # by a worker
            print(path, file=log)
        return analyse(frontend, path, *more)

    monkeypatch.setattr(files, "analyse_file", noted)
    assert findings(*(path for path in project if not path.startswith("unrelated"))) == set()
    assert "unrelated" not in (here / "analysed.log").read_text()


def test_the_last_of_many_indirect_importers_is_run(here):
    project = {"rma.py": "def drain(win):\n    win.Flush_all()\n", "api.py": "from rma import drain\n"}
    script = "from mpi4py import MPI\nfrom api import drain\nfrom make import win\n"
    project |= {f"idle{index}.py": "import api\n" for index in range(50)}
    project |= {"make.py": "from mpi4py import MPI\nwin = MPI.Win.Create_dynamic()\n", "mid.py": "from api import *"}
    project |= {
        "deep.py": "from make import win",
        "z.py": script.replace("api", "mid").replace("make", "deep") + "drain(win)",
    }
    write_files(here, {".git": "", **project})
    assert ("rma.py", 2, "lock-not-held") in scan_json("rma.py").findings


def test_a_finding_that_lies_only_in_excluded_files_is_left_out(here):
    user = "import sizes\n" + FAULTY
    write_files(here, {"rmacheck.toml": 'exclude = ["old/"]', "sizes.py": "", "old/a.py": user, "b.py": user})
    for named in (".", "sizes.py", "rmacheck.toml"):
        assert scan_json(named).findings == [("b.py", 4, "no-sync")]


@pytest.mark.parametrize(
    ("name", "content", "status"),
    [
        ("a.py", FAULTY.encode() + b"(", 2),
        ("a.py", b"from mpi4py import MPI\ndef send(win):\n    win.Put(b'x', 0\n", 2),
        ("a.py", FAULTY.encode("utf-16"), 2),
        ("a.f90", "call MPI_Win_sync(win, e)".encode("utf-16"), 2),
        ("a.c", b" " * MAX_FILE_BYTES + b"\nMPI_Win_sync(win);", 2),
        ("a.py", b"from mpi4py import MPI\nprint comm.Free()", 0),
        ("a.c", "int x;".encode("utf-16"), 0),
    ],
    ids=range(7),
)
def test_an_unreadable_file_beside_a_good_one_fails_the_scan_if_it_shows_rma(here, name, content, status):
    write_files(here, {"good.py": REPAIRED})
    (here / name).write_bytes(content)
    for outcome in (scan_json() for _ in ("cold", "cached")):
        assert outcome.status == status
        assert {each["path"] for each in outcome.json["coverage"]["skipped"]} == {name}


LIBRARY = "from mpi4py import MPI\ndef run():\n    MPI.Win.Create_dynamic().Free()\n"


@pytest.mark.parametrize(
    ("text", "beside", "is_said"),
    [("SIZE = 8", "b.py", True), (LIBRARY, "b.py", True), (REPAIRED, "b.py", False), ("SIZE = 8", "notes.txt", False)],
    ids=["no call", "library", "program", "alone"],
)
def test_a_file_without_a_project_passes_only_if_it_is_all_there_is_to_it(here, text, beside, is_said):
    write_files(here, {"a.py": text, beside: ""})
    undecided = scan_json("a.py").json["coverage"]["undecided"]
    assert any("scan its folder" in each["reason"] for each in undecided) is is_said
    assert scan_json().json["coverage"]["undecided"] == []
