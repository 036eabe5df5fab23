"""Comments and baselines on the findings that the rules give for one wrapper."""

import json
import shutil
from pathlib import Path

from tests.support.command import rmacheck, scan_json, write_files
from tests.support.wrappers import ENERGY, MASS, PUBLISH_TOO_LATE, board

KNOWN = ("--baseline", "known.json")


def blamed(*options):
    findings = scan_json(*options).json["findings"]
    return [[note["line"] for note in each["related"] if note["message"] == "called from here"] for each in findings]


def test_a_comment_on_one_caller_leaves_the_other(here):
    write_files(here, {"a.c": board(ENERGY + " // rmacheck: ignore[window-race]", MASS)})
    assert blamed() == [[13]]


def test_a_new_faulty_caller_is_reported(here):
    write_files(here, {"a.c": board(ENERGY)})
    rmacheck("scan", "--update-baseline", *KNOWN)
    write_files(here, {"a.c": board(MASS, ENERGY)})
    assert blamed(*KNOWN) == [[11]]


def test_a_new_caller_of_a_wrapper_that_is_always_wrong_is_not(here):
    write_files(here, {"a.c": board(ENERGY, wrapper=PUBLISH_TOO_LATE, between=";")})
    assert "1 added" in rmacheck("scan", "--update-baseline", *KNOWN).stdout
    write_files(here, {"a.c": board(MASS, ENERGY, wrapper=PUBLISH_TOO_LATE, between=";")})
    assert blamed(*KNOWN) == []


def test_version_2_is_still_read(here):
    shutil.copytree(Path(__file__).with_name("baseline-2"), here, dirs_exist_ok=True)
    assert json.loads((here / "known.json").read_text())["version"] == 2
    assert (blamed(), blamed(*KNOWN)) == ([[11], [13]], [[13]])
