import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.cli.test_scan import CONFIGURABLE
from tests.support.command import FAULTY, LEAKING, REPAIRED, Outcome, rmacheck, write_files

PROJECT = Path(__file__).parents[2]


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def run_hook(*files):
    (hook,) = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    return rmacheck(*hook["entry"].split()[1:], *files)


def test_the_hook_keeps_to_one_line_when_all_is_well(here):
    ignored = FAULTY.replace('", 0)', '", 0)  # rmacheck: ignore[no-sync]')
    write_files(here, {"a.py": REPAIRED, "b.py": ignored, "notes.txt": "", ".git/config": ""})
    outcome = run_hook("a.py", "b.py", "notes.txt")
    assert (outcome.status, outcome.stdout, outcome.stderr) == (0, "Found no faults. Analysed 8 of 8 RMA calls.\n", "")


@pytest.mark.parametrize("files", [["notes.txt"], ["notes.txt", "pyproject.toml"], ["vendor/a.py"]])
def test_the_hook_is_silent_on_files_that_no_scan_reads(here, files):
    write_files(here, {"vendor/a.py": FAULTY, "notes.txt": "", "pyproject.toml": "", ".git/config": ""})
    write_files(here, {"rmacheck.toml": 'exclude = ["vendor/"]'} if "vendor/a.py" in files else {})
    assert run_hook(*files) == Outcome(0, "", "")


@pytest.mark.parametrize("name", ["mode.def", "rmacheck.toml", "compile_commands.json"])
def test_the_hook_follows_what_a_source_depends_on(here, name):
    files = {"a.c": '#include "mode.def"\n' + CONFIGURABLE, "mode.def": "#define LOCKED 0\n"}
    write_files(here, {**files, "rmacheck.toml": "", "compile_commands.json": "[]"})
    assert "error[no-sync]" in run_hook(name).stdout


@pytest.mark.parametrize("name", ["a.c", "mode.def"])
def test_a_file_above_a_project_does_not_take_its_settings_away(here, name):
    files = {"a.c": '#include "mode.def"\n' + CONFIGURABLE, "mode.def": "#define LOCKED 0\n"}
    write_files(here / "lib", {**files, "rmacheck.toml": 'ignore = ["no-sync"]'})
    write_files(here, ["notes.txt", ".git/config"])
    outcome = run_hook("notes.txt", f"lib/{name}")
    assert (outcome.status, "Found no faults" in outcome.stdout) == (0, True)


def test_pre_commit_refuses_a_faulty_file_and_shows_the_warnings_of_one_that_passes(tmp_path):
    ours, theirs = tmp_path / "rmacheck", tmp_path / "user"
    for folder in ("rmacheck", "rules"):
        shutil.copytree(PROJECT / folder, ours / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(PROJECT / name, ours)
    theirs.mkdir()
    for folder in (ours, theirs):
        git(folder, "init")
    git(ours, "add", ".")
    git(ours, "commit", "-m", "Release")

    def try_hook(program):
        write_files(theirs, {"app.py": program, "notes.txt": ""})
        git(theirs, "add", ".")
        environment = {**os.environ, "PRE_COMMIT_HOME": str(tmp_path / "cache"), "PIP_COMPILE": "0"}
        command = [sys.executable, "-m", "pre_commit", "try-repo", ours, "rmacheck"]
        return subprocess.run(command, cwd=theirs, env=environment, capture_output=True, text=True, check=False)

    refused = try_hook(FAULTY)
    assert "error[no-sync]" in refused.stdout
    assert refused.returncode == 1
    passed = try_hook(LEAKING)
    assert "warning[window-leak]" in passed.stdout
    assert passed.returncode == 0
