import errno
import os
import subprocess
import sys

import pytest

from rmacheck.scan.cache.store import Store
from tests.support.command import FAULTY, REPAIRED, scan_json, write_files

FOUND = [("a.py", 3, "no-sync")]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Where the cache of a project with one fault will be."""
    monkeypatch.delenv("RMACHECK_CACHE_DIR", raising=False)
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {"a.py": FAULTY, "b.py": REPAIRED})
    return tmp_path / ".rmacheck_cache"


def test_it_lies_at_the_top_of_the_work_tree_and_git_ignores_it(cache, monkeypatch):
    subprocess.run(["git", "init", "-q"], check=True)
    write_files(cache.parent, {"src/c.py": FAULTY})
    monkeypatch.chdir("src")
    scan_json()
    assert list(cache.glob("*.entry"))
    assert "cache" not in subprocess.check_output(["git", "status", "--short"], text=True)


def test_the_environment_may_name_a_folder_whose_other_files_are_left_alone(cache, monkeypatch):
    write_files(cache.parent, {"shared/notes.entry": ""})
    os.utime("shared/notes.entry", (0, 0))
    monkeypatch.setenv("RMACHECK_CACHE_DIR", "shared")
    scan_json()
    assert not cache.exists()
    assert "notes.entry" in os.listdir("shared")
    assert {os.path.splitext(name)[1] for name in os.listdir("shared")} == {".entry"}
    assert len(os.listdir("shared")) > 1


def test_no_cache_neither_writes_nor_reads(cache, monkeypatch):
    scan_json("--no-cache")
    assert not cache.exists()
    scan_json()
    monkeypatch.delattr(Store, "read")
    assert scan_json("--no-cache").findings == FOUND


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: b"\xff\0" * 50,
        lambda data: data.replace(b"no-sync", b"deadlock"),
    ],
    ids=["empty", "cut", "binary", "altered"],
)
def test_a_damaged_entry_is_replaced(cache, damage):
    scan_json()
    damaged = {entry: damage(entry.read_bytes()) for entry in cache.glob("*.entry") if b"no-sync" in entry.read_bytes()}
    for entry, data in damaged.items():
        entry.write_bytes(data)
    assert scan_json().findings == FOUND
    assert [entry.read_bytes() == data for entry, data in damaged.items()] == [False, False]


def test_folders_in_place_of_entries_cost_only_time(cache):
    scan_json()
    for entry in list(cache.glob("*.entry")):
        entry.unlink()
        entry.mkdir()
    assert scan_json().findings == FOUND
    assert not list(cache.glob("*.draft"))


def test_a_file_in_place_of_the_folder_costs_only_time(cache):
    cache.write_text("mine")
    assert (scan_json().findings, cache.read_text()) == (FOUND, "mine")


def test_a_read_only_cache_is_read_and_costs_no_result(tmp_path, monkeypatch):
    Store(str(tmp_path), "stamp").write("old", 1)

    def refuse(*_, **__):  # permissions would not bind root
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    for name in ("makedirs", "replace", "utime"):
        monkeypatch.setattr(os, name, refuse)
    store = Store(str(tmp_path), "stamp")
    store.write("old", 2)
    store.write("new", 3)
    assert (store.read("old"), store.read("new")) == (1, None)


def test_entries_that_nothing_has_used_for_long_are_removed(tmp_path):
    store = Store(str(tmp_path), "stamp")
    store.write("unused", 1)
    store.write("used", 2)
    for entry in tmp_path.glob("*.entry"):
        os.utime(entry, (0, 0))
    store.read("used")
    Store(str(tmp_path), "stamp").write("new", 3)
    assert [store.read(key) for key in ("unused", "used", "new")] == [None, 2, 3]


def test_concurrent_scans_agree(cache):
    command = [sys.executable, "-m", "rmacheck", "scan", "--output-format", "json"]
    scans = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    outputs = {each.communicate()[0] for each in scans}
    assert outputs == {scan_json().stdout} == {scan_json("--no-cache").stdout}
