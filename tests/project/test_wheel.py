import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=PROJECT, check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


def test_the_wheel_holds_the_headers_the_shim_and_the_rules(unpacked):
    pages = {"catalogue/pages" / page for page in files_in(PROJECT / "rules")}
    shipped = files_in(unpacked / "rmacheck")
    assert shipped == files_in(PROJECT / "rmacheck") | pages
    assert {path.suffix for path in shipped} >= {".py", ".c", ".h", ".md"}


def test_the_wheel_scans_with_no_compiler_and_no_mpi_on_the_path(unpacked):
    command = [sys.executable, "-m", "rmacheck", "scan", PROJECT / "corpus/halo_exchange.bad.c"]
    done = subprocess.run(command, cwd=unpacked, env={**os.environ, "PATH": ""}, capture_output=True, text=True)
    assert done.stdout.startswith("error[")
    assert (done.returncode, done.stderr) == (1, "")
