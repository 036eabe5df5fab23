import subprocess
import sys

import pytest

from rmacheck.cli.doctor_trials import Trials
from tests.support.command import rmacheck, write_files
from tests.support.mpi import MPICH


def verdicts(text):
    return {line.split()[1]: line.split()[0] for line in text.splitlines()[1:] if not line.startswith(" ")}


@pytest.fixture
def no_scan(monkeypatch):
    monkeypatch.setattr(Trials, "scan", lambda self: "not tried")


def test_all_works_whatever_the_folder_holds_and_nothing_is_left(here):
    write_files(here, {"rmacheck.toml": 'ignore = ["window-race"]\nexclude = ["*"]\nbaseline = "gone.json"'})
    command = [sys.executable, "-m", "rmacheck", "doctor", "--python", sys.executable, *MPICH.launch([], 2)]
    done = subprocess.run(command, env=MPICH.environment, capture_output=True, text=True)
    subjects = ["scan", "launcher", "compiler", "addr2line", "trace", "instrument", "mpi4py", "Python"]
    assert verdicts(done.stdout) == dict.fromkeys(subjects, "ok"), done.stdout
    assert done.stdout.count(" on MPICH ") == 2
    assert (done.returncode, done.stderr) == (0, "")
    assert [path.name for path in here.iterdir()] == ["rmacheck.toml"]


def test_with_no_mpi_it_says_how_to_get_one(here, no_scan, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("sysconfig.get_path", lambda name: str(here))
    outcome = rmacheck("doctor")
    assert (outcome.status, verdicts(outcome.stdout)) == (1, {"scan": "ok", "launcher": "failed"})
    assert "`mpich` extra" in outcome.stdout
    (here / "mpiexec").touch(0o755)
    assert f"export PATH={here}:$PATH" in rmacheck("doctor").stdout


def test_a_failing_launcher_is_quoted_as_text(here, no_scan):
    write_files(here, {"start": "#!/bin/sh\nprintf 'no free \\033[2Jslots\\n' >&2\nexit 3\n"})
    (here / "start").chmod(0o755)
    outcome = rmacheck("doctor", "--mpicc", MPICH.tool("mpicc"), "--python", "false", "./start")
    found = verdicts(outcome.stdout)
    assert (outcome.status, found["trace"], found["mpi4py"], "instrument" in found) == (1, "failed", "absent", False)
    assert "no free \\x1b[2Jslots" in outcome.stdout
