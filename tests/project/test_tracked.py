"""A file that git tracks is part of the project, whatever hides it."""

import subprocess

import pytest

from tests.support.command import FAULTY, scan_json, write_files


def git(folder, *arguments):
    identity = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


@pytest.fixture
def repository(here):
    write_files(here, dict.fromkeys(["gen a.py", "build/b.py", ".ci/c.py", "build/sub/d.py"], FAULTY))
    for folder in (here / "build" / "sub", here):
        git(folder, "init")
        git(folder, "add", ".")
        git(folder, "commit", "-m", "Start")
    write_files(
        here, dict.fromkeys(["gen new.py", "build/new.py", ".ci/new.py"], FAULTY) | {".gitignore": "gen*\nbuild/"}
    )
    return here


def test_tracked_files_and_submodules_are_scanned_and_their_untracked_neighbours_are_not(repository, monkeypatch):
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/another-index")  # as in a hook
    assert [path for path, _, _ in scan_json().findings] == [".ci/c.py", "build/b.py", "build/sub/d.py", "gen a.py"]


def test_the_repositorys_file_monitor_is_not_run(repository):
    write_files(repository, {"monitor": "#!/bin/sh\ntouch ran\n"})
    (repository / "monitor").chmod(0o755)
    git(repository, "config", "core.fsmonitor", str(repository / "monitor"))
    assert len(scan_json().findings) == 4
    assert not (repository / "ran").exists()


def test_without_git_the_report_says_what_was_left_out(repository, monkeypatch):
    monkeypatch.setenv("PATH", str(repository / "nowhere"))
    (skipped,) = scan_json().json["coverage"]["skipped"]
    assert "git could not tell which it tracks (it is not installed)" in skipped["reason"]
