import os
import shutil
import subprocess

import pytest

from rmacheck.project.destinations import Guard
from rmacheck.trace.format import MANIFEST
from tests.jobs.test_fix import NARROW
from tests.support.command import FAULTY, rmacheck, scan_json, write_files
from tests.support.traces import SAMPLE

FILES = {
    "a.py": FAULTY,
    "lib/b.c": '#include "rows.tbl"\n',
    "lib/rows.tbl": "int rows;\n",
    "lib/config.h.in": "#define N @N@\n",
    ".hidden/c.F90": "end\n",
    "rmacheck.toml": 'baseline = "known"\ncompile-commands = "db"\n',
    "known": '{"format": "rmacheck-baseline", "version": 1, "findings": []}',
    "older.json": '{\n  "format": "rmacheck-baseline",\n  "version": 1, "findings": []}',
    "db": "[]",
    "build/compile_commands.json": "[]",
    "job": "#!/bin/sh\n",
    "CMakeLists.txt": "project(a)\n",
    "build/flags.rsp": "-DN=8\n",
}
COMMANDS = {
    "scan": lambda output: ["scan", *output, "a.py"],
    "trace": lambda output: ["trace", *output, "touch", "ran"],
    "report": lambda output: ["report", *output, "run"],
    "graph": lambda output: ["graph", *output, "--output-format", "dot", "a.py"],
}


@pytest.fixture
def repository(here):
    write_files(here, {**FILES, ".git/config": ""})
    shutil.copytree(SAMPLE, here / "run")
    return here


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    return tmp_path / "outside"


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("way", [None, os.symlink, os.link])
def test_no_output_replaces_the_users_work(repository, command, way):
    for name in [*FILES, f"run/{MANIFEST}"]:
        before = (repository / name).read_bytes()
        if way:
            way(name, "out.txt")
        outcome = rmacheck(*COMMANDS[command](["--output-file", "out.txt" if way else name]))
        assert (outcome.status, "would overwrite" in outcome.stderr) == (2, True), name
        assert (repository / name).read_bytes() == before
        (repository / "out.txt").unlink(missing_ok=True)
    assert not (repository / "ran").exists()


def test_what_git_holds_is_kept_unless_it_is_a_report(here):
    write_files(here, {"a.py": FAULTY, "README.md": "# A\n", "mesh.dat": "1 2\n", "report.txt": "older"})
    assert rmacheck("scan", "--output-file", "findings").status == 1
    for command in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *command], check=True)
    for name in ("README.md", "mesh.dat", ".git/config"):
        assert "would overwrite" in rmacheck("scan", "--output-file", name).stderr
    assert [rmacheck("scan", "--output-file", name).status for name in ("findings", "report.txt")] == [1, 1]


def test_an_included_file_is_kept_where_there_is_no_project(here):
    write_files(here, {"b.c": FILES["lib/b.c"], "rows.tbl": "int rows;\n"})
    assert "would overwrite the source rows.tbl" in rmacheck("report", SAMPLE, "--output-file", "rows.tbl").stderr


@pytest.mark.parametrize("command", [["cat", "mesh"], ["app", "--input=mesh"], ["sh", "-c", "cat <mesh"]])
def test_a_file_of_the_traced_command_is_kept(here, command):
    write_files(here, {"mesh": "1 2 3"})
    assert "would overwrite the traced command's file" in rmacheck("trace", "--output-file", "mesh", *command).stderr


def test_a_report_takes_no_name_that_the_trace_will_need(here):
    (here / "run").mkdir()
    outcome = rmacheck("trace", "--trace-dir", "run", "--output-file", f"run/{MANIFEST}", "true")
    assert (outcome.status, "a part of a trace" in outcome.stderr) == (2, True)


def test_an_older_report_a_device_and_a_named_path_outside_are_written(repository, outside):
    write_files(repository, {"old.txt": "older", "out/kept.txt": "older"})
    (repository / "inner.txt").symlink_to("out/kept.txt")
    for path in ("old.txt", "inner.txt", "run/report.txt", outside / "new.txt", "../outside/other.txt"):
        assert rmacheck("scan", "a.py", "--output-file", path).status == 1
        assert "error[no-sync]" in (repository / path).read_text()
    assert rmacheck("scan", "a.py", "--output-file", os.devnull).status == 1
    assert rmacheck("scan", "a.py", "--update-baseline", "--baseline", outside / "known.json").status == 0


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize(
    ("links", "settings", "options"),
    [
        ({"out.txt": "../outside/x"}, "", ["--output-file", "out.txt"]),
        ({"out.txt": "next", "next": "../outside/x"}, "", ["--output-file", "out.txt"]),
        ({"out.txt": ".git/config"}, "", ["--output-file", "out.txt"]),
        ({"out": "../outside"}, "", ["--output-file", "out/x"]),
        ({"out": "../outside"}, "", ["--output-file", "out/../x"]),
        ({"known": "../outside/x"}, "", ["--update-baseline", "--baseline", "known"]),
        ({"known": "../outside/x"}, 'baseline = "known"', ["--update-baseline"]),
        ({}, 'baseline = "../outside/x"', ["--update-baseline"]),
    ],
)
def test_a_repository_directs_no_write_to_outside(here, outside, links, settings, options, has_git):
    write_files(here, {"a.py": FAULTY} | ({"rmacheck.toml": settings} if settings else {}))
    if has_git:
        (here / ".git").mkdir()
    for name, target in links.items():
        (here / name).symlink_to(target)
    outcome = rmacheck("scan", *options)
    assert (outcome.status, "leads out of the project" in outcome.stderr) == (2, True)
    assert list(outside.iterdir()) == []


def test_a_linked_cache_is_not_used(repository, outside, monkeypatch):
    monkeypatch.delenv("RMACHECK_CACHE_DIR")
    (repository / ".rmacheck_cache").symlink_to(outside)
    outcome = scan_json("a.py")
    assert (outcome.status, list(outside.iterdir())) == (1, [])
    assert any(notice.startswith("no cache was used: the link .rmacheck_cache") for notice in outcome.json["notices"])
    monkeypatch.setenv("RMACHECK_CACHE_DIR", str(outside))
    scan_json("a.py")
    assert list(outside.iterdir()) != []


def test_a_linked_default_trace_folder_is_refused(here, outside):
    (here / "rmacheck-trace").symlink_to(outside)
    outcome = rmacheck("trace", "--no-report", "true")
    assert (outcome.status, "leads out" in outcome.stderr, list(outside.iterdir())) == (2, True, [])


def test_a_source_that_is_linked_from_outside_is_not_repaired(repository, outside):
    (outside / "d.f90").write_bytes(NARROW)
    (repository / "d.f90").symlink_to(outside / "d.f90")
    outcome = rmacheck("scan", "--fix")
    assert (outcome.status, "d.f90 was not repaired: the link d.f90" in outcome.stdout) == (2, True)
    assert (outside / "d.f90").read_bytes() == NARROW


def test_a_link_to_the_repository_and_a_loop_of_links_are_no_way_out(repository, outside):
    (outside / "alias").symlink_to(repository)
    (repository / "loop").symlink_to("loop")
    assert [Guard().way_out(path) for path in (outside / "alias/new.txt", repository / "loop")] == [None, None]
