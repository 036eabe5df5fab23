"""Collects `.cases` files as tests, and keeps the tests' scan caches apart."""

import uuid

import pytest


@pytest.fixture(autouse=True)
def _own_scan_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("RMACHECK_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "scan-caches" / uuid.uuid4().hex))


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


def pytest_collect_file(file_path, parent):
    return CaseFile.from_parent(parent, path=file_path) if file_path.suffix == ".cases" else None


class CaseFile(pytest.File):
    def collect(self):
        from tests.support.cases import read_cases

        for case in read_cases(self.path):
            yield CaseItem.from_parent(self, name=case.name, case=case)


class CaseItem(pytest.Item):
    def __init__(self, *, case, **keywords):
        super().__init__(**keywords)
        self.case = case

    def runtest(self):
        from pathlib import Path
        from tempfile import TemporaryDirectory

        from tests.support.cases import run_case

        with TemporaryDirectory() as folder:
            run_case(self.case, Path(folder))

    def repr_failure(self, excinfo, style=None):
        return str(excinfo.value) if excinfo.errisinstance(AssertionError) else super().repr_failure(excinfo, "short")

    def reportinfo(self):
        return self.path, 0, self.name
