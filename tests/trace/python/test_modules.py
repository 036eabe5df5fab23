"""Tests under pytest, and installed packages that make RMA calls, have their loads and stores recorded."""

import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.mpi import MPICH

CONFTEST = """\
import numpy as np
import pytest
from mpi4py import MPI
@pytest.fixture
def pending():
    win, cells = MPI.Win.Allocate(32, 8), np.zeros(4)
    win.Lock(0)
    win.Get(cells, 0)
    yield cells
    win.Unlock(0)
    win.Free()
@pytest.fixture
def peeked(pending):
    return pending[0]
"""
TESTS = """\
def test_fixture(peeked):
    pass
def test_item(pending):
    assert pending[1] != 7
def test_method(pending):
    assert pending.sum() != 7
def test_explanation():
    values = [1, 2]
    assert values[0] == len(values)
"""

TRANSFERS = """\
from mpi4py import MPI
def fetch(use):
    win, cells = MPI.Win.Allocate(32), bytearray(8)
    win.Lock(0)
    win.Get(cells, 0)
    use(cells)
    win.Unlock(0)
    win.Free()
"""


def places(outcome):
    """Of the loads, wherever a finding names them."""
    notes = [each for finding in outcome.findings for each in (finding, *finding.related)]
    return {(Path(each.location.path).name, each.location.line) for each in notes}


@pytest.mark.parametrize("mode", ["prepend", "importlib"])
def test_pytest_explains_its_assertions_and_their_loads_are_seen(mode, tmp_path):
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_cells.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "-q", f"--import-mode={mode}"]
    caching = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    for _ in ("compiled", "cached"):
        outcome = MPICH.trace(command, tmp_path, 1, environment=caching)
        assert places(outcome) >= {("conftest.py", 14), ("test_cells.py", 4), ("test_cells.py", 6)}, outcome.stderr
        assert "where 2 = len([1, 2])" in outcome.stdout
        assert "1 failed, 3 passed" in outcome.stdout
        assert not outcome.undecided
        cached = list(tmp_path.glob("__pycache__/*pytest*.pyc"))
        assert len(cached) == 2
        assert not any(b"rmacheck hooks" in path.read_bytes() for path in cached)


def test_a_package_in_an_archive_is_seen(tmp_path):
    with zipfile.ZipFile(tmp_path / "ring.egg", "w") as archive:
        archive.writestr("ring/__init__.py", TRANSFERS.replace("use(cells)", "cells[0]"))
    (tmp_path / "app.py").write_text("import ring\nring.fetch(None)\n")
    outcome = MPICH.trace([sys.executable, "app.py"], tmp_path, 1, environment={"PYTHONPATH": "ring.egg"})
    assert ([finding.rule for finding in outcome.findings], outcome.undecided) == (["origin-race"], "")
    assert places(outcome) >= {("__init__.py", 5), ("__init__.py", 6), ("app.py", 2)}


@pytest.mark.parametrize("folder", ["lib/site-packages", "lib/dist-packages"])
@pytest.mark.parametrize("imports", ["sums, transfers", "transfers, sums"])
def test_all_modules_of_an_installed_package_with_rma_calls_are_seen(folder, imports, tmp_path):
    (package := tmp_path / folder / "ring").mkdir(parents=True)
    (package / "__init__.py").write_text(f"from . import {imports}\n")
    (package / "transfers.py").write_text(TRANSFERS)
    (package / "sums.py").write_text("class Sum:\n    def first(self, cells):\n        return cells[0]\n")
    (tmp_path / "app.py").write_text("import ring\nring.transfers.fetch(ring.sums.Sum().first)\n")
    outcome = MPICH.trace([sys.executable, "app.py"], tmp_path, 1, environment={"PYTHONPATH": folder})
    (finding,) = outcome.findings
    assert (finding.rule, Path(finding.location.path).name, finding.location.line) == ("origin-race", "sums.py", 3)
    assert places(outcome) >= {("transfers.py", 5), ("app.py", 2)}
    assert not outcome.undecided
