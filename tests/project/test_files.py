import os

import pytest

from rmacheck.model.errors import RmacheckError
from rmacheck.project import files as discovery
from rmacheck.project.files import discover
from rmacheck.project.settings import find_settings
from tests.support.command import write_files


def found(here, *names):
    return discover([here / name for name in names or ["."]], find_settings(here))


def relative(paths):
    return [os.path.relpath(path) for path in paths]


def skipped(result):
    return {os.path.relpath(item.location.path): item.reason for item in result.skipped}


def test_a_folder_gives_its_sources_once_and_in_order(here):
    write_files(here, ["z.c", "sub dir/é.F90", "a.py", "notes.txt"])
    result = found(here, ".", "z.c", "sub dir")
    assert relative(result.files) == ["a.py", "sub dir/é.F90", "z.c"]
    assert (result.context, result.skipped, result.notices) == ([], [], [])


def test_hidden_folders_and_environments_are_left_out_unless_named(here):
    foreign = [".tox/a.py", "conda/a.py", "env/a.py", "lib/site-packages/a.py"]
    write_files(here, ["a.c", ".#a.c", "env/pyvenv.cfg", "conda/conda-meta/history", *foreign])
    assert relative(found(here).files) == ["a.c"]
    assert relative(found(here, ".tox", "env", "conda/a.py", "lib/site-packages").files) == foreign


def test_gitignore_files_nest_as_in_git(here):
    write_files(here, [".git/HEAD", "a.c", "top.c", "build/b.c", "src/top.c", "src/x.gen.c", "src/kept.gen.c"])
    write_files(here, {".gitignore": "\ufeff/top.c\r\nbuild/\r\n!\r\n[z-a]\r\n*.gen.c", "src/.gitignore": "!kept.*"})
    assert relative(found(here).files) == ["a.c", "src/kept.gen.c", "src/top.c"]
    assert relative(found(here, "src").files) == ["src/kept.gen.c", "src/top.c"]
    assert relative(found(here, "build", "top.c").files) == ["build/b.c", "top.c"]


@pytest.mark.parametrize("patterns", ["*\n!*/\n!*.c", "src/**\n!src/a.c", "/*\n!/src\nb.py"])
def test_what_gitignore_takes_back_is_scanned(here, patterns):
    write_files(here, {".gitignore": patterns, "src/a.c": "", "src/b.py": ""})
    assert relative(found(here).files) == ["src/a.c"]


def test_links_neither_loop_nor_double_a_file_nor_hide_one(here):
    write_files(here, ["src/real.c", "../outside/b.c"])
    for link, target in {"src/loop": "..", "alias.c": "src/real.c", "self.c": "self.c", "far": "../outside"}.items():
        (here / link).symlink_to(target)
    os.mkfifo(here / "pipe.c")
    result = found(here)
    assert relative(result.files) == ["src/real.c"]
    assert skipped(result).keys() == {"far", "pipe.c", "self.c"}
    assert relative(found(here, "far").files) == ["far/b.c"]


def test_an_unreadable_folder_is_skipped_and_fails_only_when_it_is_all_there_is(here, monkeypatch):
    def listdir(folder, real=os.listdir):
        if folder.name == "private":
            raise PermissionError(13, "Permission denied")
        return real(folder)

    write_files(here, ["a.c", "private/b.c"])
    monkeypatch.setattr(os, "listdir", listdir)  # root can read any folder
    assert skipped(found(here)) == {"private": "the folder cannot be read: Permission denied"}
    with pytest.raises(RmacheckError, match="private: the folder cannot be read"):
        found(here, "private")


def test_a_named_file_that_is_no_source_is_skipped(here):
    write_files(here, ["a.c", "Makefile"])
    result = found(here, "a.c", "Makefile")
    assert (relative(result.files), list(skipped(result))) == (["a.c"], ["Makefile"])


def test_an_empty_folder_gets_a_notice(here):
    assert found(here).notices == ["nothing was scanned: no source file was found"]


def test_excluded_files_are_context_even_when_named(here):
    write_files(here, {"rmacheck.toml": 'exclude = ["vendor/", "*.bad.c"]'})
    write_files(here, ["a.c", "vendor/lib/b.c", "tests/x.bad.c"])
    result = found(here)
    assert (relative(result.files), relative(result.context)) == (["a.c"], ["tests/x.bad.c", "vendor/lib/b.c"])
    assert found(here, "vendor/lib/b.c").notices == ["nothing was scanned: the settings exclude 1 source file"]


@pytest.mark.parametrize("mark", [".git", "rmacheck.toml"])
@pytest.mark.parametrize("named", ["src/a.c", "src"])
def test_the_rest_of_the_project_is_context(here, mark, named):
    write_files(here, [mark, "src/a.c", "include/a.h", "../beside.c"])
    result = found(here, named)
    assert (relative(result.files), relative(result.context)) == (["src/a.c"], ["include/a.h"])


def test_there_is_no_context_outside_a_project(here):
    write_files(here, ["a.c", "b.c"])
    assert found(here, "a.c").context == []


@pytest.mark.parametrize("named", ["a.c", "code/a.c"])
@pytest.mark.parametrize("mark", [".git", "rmacheck.toml"])
def test_a_home_folder_is_no_project(here, monkeypatch, named, mark):
    write_files(here, [mark, named, "other/b.c"])
    monkeypatch.setenv("HOME", str(here))
    assert found(here, named).context == []


def test_a_project_past_the_limit_is_not_read_for_context(here, monkeypatch):
    write_files(here, [".git", "a.c", "b.c", "c.c"])
    monkeypatch.setattr(discovery, "MAX_CONTEXT_FILES", 2)
    result = found(here, "a.c")
    assert result.context == []
    assert "not read for context" in result.notices[0]
