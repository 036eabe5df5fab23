import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.mpi import MPICH

PROJECT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    """A wheel that was built from the source archive, so that a file missing from either shows."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "hatchling", "build", "-d", folder, "-t"]
    subprocess.run([*build, "sdist"], cwd=PROJECT, check=True)
    subprocess.run(["tar", "-xf", next(folder.glob("*.tar.gz"))], cwd=folder, check=True)
    subprocess.run([*build, "wheel"], cwd=next(folder.glob("*/pyproject.toml")).parent, check=True)
    shutil.unpack_archive(next(folder.glob("*.whl")), folder / "site", "zip")
    return folder / "site"


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def test_the_wheel_holds_the_headers_the_shim_and_the_rules(unpacked):
    pages = {"catalogue/pages" / page for page in files_in(PROJECT / "rules")}
    shipped = files_in(unpacked / "rmacheck")
    assert shipped == files_in(PROJECT / "rmacheck") | pages
    assert {path.suffix for path in shipped} >= {".py", ".typed", ".c", ".h", ".md", ".css", ".js"}


def run(unpacked, *arguments, environment):
    """`-m` takes the package from the working folder."""
    command = [sys.executable, "-m", "rmacheck", *arguments]
    return subprocess.run(command, cwd=unpacked, env=environment, capture_output=True, text=True)


def test_the_wheel_scans_and_explains_with_no_compiler_and_no_mpi_on_the_path(unpacked):
    bare = {**os.environ, "PATH": ""}
    done = run(unpacked, "scan", "--no-cache", PROJECT / "corpus/halo_exchange.bad.c", environment=bare)
    assert done.stdout.startswith("error[no-sync]")
    assert (done.returncode, done.stderr) == (1, "")
    assert "## Repaired" in run(unpacked, "explain", "no-sync", environment=bare).stdout


def test_the_wheel_traces(unpacked, tmp_path):
    program = MPICH.build(PROJECT / "corpus/double_buffering.bad.c", tmp_path)
    done = run(unpacked, "trace", *MPICH.launch(program, 2), environment=MPICH.environment)
    assert (done.returncode, "error[origin-race]" in done.stderr) == (1, True)
