import json

import pytest

from rmacheck.frontends.sources import UnreadableError
from rmacheck.project.compile_commands import find_database, flags_for
from rmacheck.project.flags import CompilerFlags
from tests.support.command import write_files


@pytest.fixture
def database(here):
    command = "cc -I../include -I '/far away' -DBOTH -D SIZE=2 -DGONE -UGONE -DNAME='\"a b\"' -c ../a.c"
    entries = [
        {"directory": str(here / "build"), "file": "../a.c", "command": command},
        {"directory": str(here), "file": "b.c", "arguments": ["cc", "-iquote", "other", "-DBOTH", "-DSIZE=3", "b.c"]},
    ]
    write_files(here, {"build/compile_commands.json": json.dumps(entries)})
    return find_database(here / "src")


def test_a_file_gets_the_flags_of_its_command(here, database):
    defines = {"BOTH": "1", "SIZE": "2", "NAME": '"a b"'}
    assert flags_for([str(here / "a.c")], database) == CompilerFlags((str(here / "include"), "/far away"), defines)


@pytest.mark.parametrize("names", [["a.c", "b.c"], ["header.h"]])
def test_several_commands_give_all_include_paths_and_the_macros_they_agree_on(here, database, names):
    expected = CompilerFlags((str(here / "include"), "/far away", str(here / "other")), {"BOTH": "1"})
    assert flags_for([str(here / name) for name in names], database) == expected


@pytest.mark.parametrize(
    "text",
    ["", "7", '{"a": 1}', "[{}]", '[{"directory": ".", "file": "a.c", "command": "cc \'"}]', "[" * 100_000],
    ids=lambda text: text[:10],
)
def test_a_malformed_database_is_refused(here, database, text):
    database.write_text(text)
    with pytest.raises(UnreadableError, match="no valid compilation database"):
        flags_for([], database)
