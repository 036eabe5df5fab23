"""A project to edit, and a watch on what is analysed."""

import pytest

from rmacheck.catalogue.selection import default_rules
from rmacheck.scan import files
from rmacheck.scan.driver import ScanOptions


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "one" / "two" / "project"  # includes are looked for in enclosing folders too
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def options(tmp_path):
    return ScanOptions(default_rules(), cache_folder=str(tmp_path / "cache"))


@pytest.fixture
def analysed(monkeypatch):
    """The names of the files that are really analysed."""
    names, analyse = [], files.analyse_file

    def noted(frontend, path, *more):
        names.append(path.rpartition("/")[2])
        return analyse(frontend, path, *more)

    monkeypatch.setattr(files, "analyse_file", noted)
    return names
