import json
import os

import pytest

from tests.support.command import FAULTY, LEAKING, REPAIRED, rmacheck, scan_json, write_files

# Faulty only if LOCKED is false.
CONFIGURABLE = """\
#include <mpi.h>
int main(int argc, char **argv) {
    int *base, value = 1;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    if (LOCKED) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    if (LOCKED) MPI_Win_unlock(0, win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
"""


@pytest.mark.parametrize(
    ("program", "options", "settings", "status"),
    [
        (FAULTY, [], "", 1),
        (REPAIRED, ["--no-cache", "--strict"], "", 0),
        (LEAKING, [], "", 0),
        (LEAKING, ["--fail-on", "warning"], "", 1),
        (LEAKING, [], 'fail-on = "warning"', 1),
        (LEAKING, ["--fail-on", "error"], 'fail-on = "warning"', 0),
        (FAULTY, ["--select", "window-leak"], "", 0),
        (FAULTY, ["--select", "window-leak,deadlock", "--select", "no-sync"], "", 1),
        (FAULTY, ["--ignore", "1"], "", 0),
        (FAULTY, [], 'ignore = ["no-sync"]', 0),
        (FAULTY, ["--ignore", "window-leak"], 'ignore = ["no-sync"]', 0),
        (FAULTY, ["--select", "no-sync"], 'ignore = ["no-sync"]', 1),
        (FAULTY.replace(", 0)", ", 0)  # rmacheck: ignore[no-sync]"), [], "", 0),
    ],
    ids=lambda value: "program" if "mpi4py" in str(value) else str(value),
)
def test_exit_status(here, program, options, settings, status):
    write_files(here, {"a.py": program, "rmacheck.toml": settings})
    assert rmacheck("scan", *options).status == status


def test_a_finding_is_shown_with_its_source_and_no_colour(here):
    write_files(here, {"src/a.py": "\ufeff# \f\r\n" + FAULTY.replace("\n", "\r\n")})
    text = rmacheck("scan", here).stdout
    assert "--> src/a.py:4:1\n" in text
    assert '4 | win.Put(b"ready", 0)\n  | ^^^^^^^' in text
    assert text.endswith("Found 1 error. Analysed 3 of 3 RMA calls.\n")


def test_options_may_stand_between_paths_and_names_may_be_odd(here):
    write_files(here, dict.fromkeys(["a b.py", "-c.py", os.fsdecode(b"\xff.py")], FAULTY))
    outcome = scan_json("a b.py", "--ranks", "2", os.fsdecode(b"\xff.py"), "--", "-c.py")
    assert [path for path, _, _ in outcome.findings] == ["-c.py", "a b.py", "\\xff.py"]
    assert scan_json("--", "-c.py").findings == [("-c.py", 3, "no-sync")]


def test_with_an_output_file_the_terminal_gets_the_summary(here):
    write_files(here, {"a.py": FAULTY})
    outcome = scan_json("--output-file", "report.json")
    assert (outcome.status, outcome.stdout, outcome.stderr) == (1, "", "Found 1 error. Analysed 3 of 3 RMA calls.\n")
    assert json.loads((here / "report.json").read_text()) == scan_json().json


def test_gitlab_leaves_coverage_to_standard_error(here):
    write_files(here, {"a.py": REPAIRED})
    outcome = rmacheck("scan", "--output-format", "gitlab")
    assert (outcome.json, outcome.stderr) == ([], "Found no faults. Analysed 5 of 5 RMA calls.\n")


@pytest.mark.parametrize(("options", "settings", "ranks"), [(["--ranks", "5"], "ranks = 4", 5), ([], "ranks = 4", 4)])
def test_ranks(here, options, settings, ranks):
    write_files(here, {"a.py": FAULTY, "rmacheck.toml": settings})
    assert scan_json(*options).json["findings"][0]["ranks"] == list(range(ranks))


def database(flags):
    return json.dumps([{"directory": "..", "file": "a.c", "command": f"cc {flags} a.c"}])


@pytest.mark.parametrize(
    ("options", "files", "is_faulty"),
    [
        (["-DLOCKED=0"], {}, True),
        (["-D", "LOCKED"], {"rmacheck.toml": 'defines = ["LOCKED=0"]'}, False),
        ([], {"rmacheck.toml": 'defines = ["LOCKED=0"]', "build/compile_commands.json": database("-DLOCKED")}, True),
        ([], {"build/compile_commands.json": database("-DLOCKED=0")}, True),
        ([], {"rmacheck.toml": 'compile-commands = "out/db.json"', "out/db.json": database("-DLOCKED=0")}, True),
    ],
)
def test_macros_come_from_options_then_settings_then_the_build(here, options, files, is_faulty):
    write_files(here, {"a.c": CONFIGURABLE, **files})
    assert scan_json(*options).findings == [("a.c", 8, "no-sync")] * is_faulty


@pytest.mark.parametrize(
    ("options", "files"),
    [
        (["-I../far"], {}),
        ([], {"rmacheck.toml": 'include-dirs = ["../far"]'}),
        ([], {"build/compile_commands.json": database("-I../far")}),
    ],
)
def test_include_folders_come_from_options_settings_and_the_build(here, options, files):
    write_files(here, {"a.c": '#include "mode.h"\n' + CONFIGURABLE, "../far/mode.h": "#define LOCKED 0\n", **files})
    assert scan_json(*options).findings == [("a.c", 9, "no-sync")]


def test_a_missing_include_folder_and_a_broken_database_get_notices(here):
    write_files(here, {"a.py": FAULTY, "compile_commands.json": "["})
    outcome = scan_json("-I", "gone")
    assert outcome.findings == [("a.py", 3, "no-sync")]
    assert outcome.json["notices"] == [
        "the include folder gone does not exist",
        "compile_commands.json was not used: the file is no valid compilation database; generate it again",
    ]


def test_a_broken_database_leaves_no_bare_pass(here):
    write_files(here, {"a.c": "#define LOCKED 1\n" + CONFIGURABLE, "compile_commands.json": "["})
    outcome = rmacheck("scan")
    assert (outcome.status, "without their flags" in outcome.stdout) == (0, True)
    assert "Found no faults in what was checked." in outcome.stdout


def test_a_single_file_is_judged_with_its_project_and_reported_alone(here):
    files = {
        "lib/windows.py": "from mpi4py import MPI\ndef create():\n    return MPI.Win.Allocate(8)\n",
        "app.py": "from mpi4py import MPI\nfrom lib.windows import create\nwin = create()\nwin.Put(b'ready', 0)\n",
        "unrelated.py": FAULTY,
    }
    write_files(here, files)
    assert scan_json("--select", "no-sync", "app.py").findings == []
    (here / ".git").mkdir()
    assert scan_json("--select", "no-sync", "app.py").findings == [("app.py", 4, "no-sync")]


def test_a_verbose_report_names_what_a_scan_never_sees(here):
    write_files(here, {"a.py": REPAIRED})
    assert "never seen" not in rmacheck("scan").stdout
    assert "never seen: loads and stores that only other numbers of ranks make" in rmacheck("scan", "--verbose").stdout
    assert len(scan_json().json["coverage"]["blind_spots"]) == 4
