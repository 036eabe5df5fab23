import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from rmacheck.scan.languages import SUFFIXES
from tests.support.command import FAULTY, REPAIRED, write_files

PROJECT = Path(__file__).parents[2]


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def test_the_hook_takes_every_source_suffix():
    (hook,) = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    assert [suffix for suffix in SUFFIXES if not re.search(hook["files"], f"src/a{suffix}")] == []
    assert not re.search(hook["files"], "a.c.txt")


def test_pre_commit_refuses_a_faulty_file_and_passes_its_repair(tmp_path):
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
        command = [sys.executable, "-m", "pre_commit", "try-repo", "--verbose", ours, "rmacheck"]
        return subprocess.run(command, cwd=theirs, env=environment, capture_output=True, text=True, check=False)

    refused = try_hook(FAULTY)
    assert "error[no-sync]" in refused.stdout
    assert refused.returncode == 1
    passed = try_hook(REPAIRED)
    assert "Found no faults. Analysed 5 of 5 RMA calls." in passed.stdout
    assert passed.returncode == 0
