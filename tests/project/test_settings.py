import pytest

from rmacheck.model.errors import RmacheckError
from rmacheck.project.settings import FailOn, Settings, find_settings
from tests.support.command import FAULTY, scan_json, write_files

EVERY_SETTING = """\
select = ["window-leak", 1]
ignore = ["no-sync"]
strict = true
fail-on = "warning"
ranks = 4
exclude = ["vendor/"]
include-dirs = ["include"]
defines = ["A", "B=2", "C="]
compile-commands = "out/compile_commands.json"
"""


@pytest.mark.parametrize(
    "files",
    [
        {"rmacheck.toml": EVERY_SETTING, "pyproject.toml": "[tool.rmacheck]\nranks = 9"},
        {"rmacheck.toml": "\ufeff" + EVERY_SETTING.replace("\n", "\r\n")},
        {"pyproject.toml": "[tool.rmacheck]\n" + EVERY_SETTING, "src/pyproject.toml": "[project]\nname = 'rmacheck'"},
    ],
)
def test_settings_are_found_above_the_folder(here, files):
    write_files(here, files)
    assert find_settings(here / "src") == Settings(
        folder=here,
        select={"window-leak", "no-sync", "epoch-not-closed"},
        ignore={"no-sync"},
        strict=True,
        fail_on=FailOn.WARNING,
        ranks=4,
        exclude=("vendor/",),
        include_dirs=("include",),
        defines=(("A", "1"), ("B", "2"), ("C", "")),
        compile_commands="out/compile_commands.json",
    )


def test_the_search_ends_at_the_top_of_the_work_tree(here):
    write_files(here, {"rmacheck.toml": "ranks = 4", "inner/.git": ""})
    assert find_settings(here / "inner") == Settings()


def test_a_broken_pyproject_of_other_tools_is_left_alone(here):
    write_files(here, {"pyproject.toml": "[project"})
    assert find_settings(here) == Settings()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("include_dirs = []", "unknown setting `include_dirs`; did you mean `include-dirs`?"),
        ("[tool.rmacheck]", "unknown setting `tool`"),
        ('ignore = ["window-lek"]', "unknown rule `window-lek`; did you mean `window-leak`?"),
        ('select = "no-sync"', "`select` must be a list of rules"),
        ("exclude = [1]", "`exclude` must be a list of strings"),
        ('strict = "yes"', "`strict` must be true or false"),
        ("fail-on = []", '`fail-on` must be "error", "warning" or "unchecked"'),
        ("ranks = true", "`ranks` must be a whole number"),
        ('defines = ["-DX"]', "`defines` takes NAME or NAME=VALUE, not `-DX`"),
        ("compile-commands = 1", "`compile-commands` must be a string"),
        ("ranks = \n", "line 1"),
        ("\0", "save it as UTF-8"),
    ],
)
def test_a_wrong_setting_names_the_file_and_the_cause(here, text, complaint):
    write_files(here, {"rmacheck.toml": text})
    with pytest.raises(RmacheckError, match=r"^rmacheck\.toml: ") as raised:
        find_settings(here)
    assert complaint in str(raised.value)


def test_settings_that_a_wider_scan_passes_over_are_named(here):
    write_files(here, {"lib/src/a.py": FAULTY, "lib/rmacheck.toml": "strict = true", "lib/pyproject.toml": "[tool]"})
    (notice,) = scan_json().json["notices"]
    assert notice.startswith("the settings in lib/rmacheck.toml were not used")
    assert scan_json("lib").json["notices"] == []


def test_a_named_file_that_the_settings_exclude_is_noted(here):
    write_files(here, {"a.py": "", "b.py": FAULTY, "rmacheck.toml": 'exclude = ["b.py"]'})
    assert scan_json("a.py", "b.py").json["notices"] == ["the settings exclude 1 of the named files, such as b.py"]
