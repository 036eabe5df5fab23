"""Every version of the format stays readable, and a damaged trace gives a message and what can still be judged.

format-1/ is a trace of programs/ring.c on two ranks, and format-1-kinds/ one of programs/kinds.c and kinds.py.
format-1-unseen/ is one of programs/unseen.py, with fingerprints and digests.
format-2/ is one of programs/long.c, with a loop and a pause. format-2-openshmem/ is one of the corpus's
flagged_message.bad.c, instrumented. They must never be recorded anew.
"""

import json
import random
import shutil
from pathlib import Path

import pytest

from rmacheck.cli.main import main
from rmacheck.trace.folder import read_manifest
from rmacheck.trace.format import SLOT_BYTES, Kind
from tests.support.command import rmacheck
from tests.support.traces import SAMPLE

KINDS, UNSEEN = SAMPLE.with_name("format-1-kinds"), SAMPLE.with_name("format-1-unseen")
SECOND, SYMMETRIC = SAMPLE.with_name("format-2"), SAMPLE.with_name("format-2-openshmem")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "trace")


@pytest.fixture
def report(folder, capsys):
    def run(*options):
        status = main(["report", str(folder), "--output-format", "concise", *options])
        return status, "".join(capsys.readouterr())

    return run


def test_the_sample_gives_its_finding(report):
    status, text = report()
    assert status == 1
    assert "ring.c:22: error[buffer-expired]: `first` is freed" in text
    assert "Found 1 error. Analysed 7 of 7 RMA calls, of which 2 are undecided." in text
    assert report("--select", "no-sync")[0] == 0


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "rank 1: no records"),
        (lambda path: path.write_bytes(b""), "cut off before its first record"),
        (lambda path: path.write_bytes(path.read_bytes()[:-700]), "is cut off; what precedes that is checked"),
        (lambda path: path.write_text("something else " * 9), "is not a file of rmacheck's"),
        (lambda path: path.write_bytes(b"RMACHECK\3" + path.read_bytes()[9:]), "has format version 3"),
    ],
    ids=["missing", "empty", "truncated", "foreign", "newer"],
)
def test_the_other_rank_is_still_judged(damage, message, folder, report):
    damage(folder / "rank-1.0.records")
    status, text = report()
    assert (status, message in text, "Found 1 error." in text) == (1, True, True), text
    assert report("--select", "no-sync")[0] == 2


@pytest.mark.parametrize(
    ("rewrite", "message"),
    [
        (lambda text: text[:100], "is damaged"),
        (lambda text: "[]", "is not rmacheck's"),
        (lambda text: json.dumps(json.loads(text) | {"version": 3}), "upgrade rmacheck"),
        (lambda text: json.dumps(json.loads(text) | {"calls": 5}), "is damaged"),
    ],
    ids=["truncated", "foreign", "newer", "mistyped"],
)
def test_a_bad_manifest_gets_one_line(rewrite, message, folder, report):
    manifest = folder / "trace.json"
    manifest.write_text(rewrite(manifest.read_text()))
    status, text = report()
    assert (status, message in text, text.count("\n")) == (2, True, 1), text


def test_a_folder_without_a_trace_gets_one_line(folder, report):
    (folder / "trace.json").unlink()
    assert report() == (
        2,
        f"rmacheck: {folder} holds no trace; name a folder that `rmacheck trace --trace-dir` wrote\n",
    )


def test_without_symbols_findings_name_the_binary(folder, report):
    (folder / "symbols.json").unlink()
    status, text = report()
    assert (status, "no lines are known for ring" in text) == (1, True)


def test_no_cut_invents_a_finding(folder, report):
    path = folder / "rank-1.0.records"
    whole = path.read_bytes()
    for length in range(0, len(whole), 100):
        path.write_bytes(whole[:length])
        assert "Found 1 error." in report()[1], length


def test_no_flipped_byte_is_an_internal_error(folder, report):
    chance, path = random.Random(4), folder / "rank-0.0.records"
    whole = path.read_bytes()
    for _ in range(200):
        data = bytearray(whole)
        for _ in range(3):
            data[chance.randrange(len(data))] = chance.choice([0, 1, 255, chance.randrange(256)])
        path.write_bytes(data)
        text = report()[1]
        assert "internal error" not in text
        assert "Traceback" not in text


def test_the_samples_have_every_kind_of_record():
    paths = [path for sample in (KINDS, UNSEEN, SECOND, SYMMETRIC) for path in sample.glob("*.records")]
    assert {kind for path in paths for kind in path.read_bytes()[SLOT_BYTES::SLOT_BYTES]} == set(Kind)


def test_the_third_sample_leaves_its_get_undecided():
    outcome = rmacheck("report", "--output-format", "json", UNSEEN)
    (item,) = outcome.json["coverage"]["undecided"]
    assert (outcome.status, item["line"], item["reason"].startswith("unseen.py:10 hands")) == (0, 9, True)


def test_the_second_sample_gives_its_findings():
    outcome = rmacheck("report", "--output-format", "json", KINDS)
    assert {(Path(path).name, line, rule) for path, line, rule in outcome.findings} == {
        ("kinds.c", 23, "window-race"),
        ("kinds.c", 28, "origin-race"),
        ("kinds.py", 9, "origin-race"),
    }
    assert "a failing sys.exit" in rmacheck("report", KINDS).stdout


def test_no_flipped_byte_in_any_kind_of_record_is_an_internal_error(tmp_path):
    chance, path = random.Random(5), shutil.copytree(KINDS, tmp_path / "trace") / "rank-0.0.records"
    whole = path.read_bytes()
    kinds = Kind.SIGHT, Kind.ACCESS, Kind.THREAD, Kind.SERIES
    starts = [start for start in range(0, len(whole), SLOT_BYTES) if whole[start] in kinds]
    for _ in range(60):
        data = bytearray(whole)
        for _ in range(2):
            data[chance.choice(starts) + chance.randrange(48)] = chance.choice([0, 1, 9, 127, 255])
        path.write_bytes(data)
        assert "internal error" not in rmacheck("report", path.parent).stderr


def test_the_sample_of_version_2_gives_its_finding_from_after_the_pause():
    outcome = rmacheck("report", "--output-format", "json", SECOND)
    assert [(Path(path).name, rule) for path, _, rule in outcome.findings] == [("long.c", "window-race")]


def test_no_flipped_byte_in_a_loop_or_a_pause_is_an_internal_error(tmp_path):
    chance, path = random.Random(6), shutil.copytree(SECOND, tmp_path / "trace") / "rank-0.0.records"
    whole = path.read_bytes()
    starts = [start for start in range(0, len(whole), SLOT_BYTES) if whole[start] >= Kind.REPEAT]
    for _ in range(40):
        data = bytearray(whole)
        data[chance.choice(starts) + chance.choice((0, 8, 9, 15, 16, 17, 23))] = chance.choice([0, 1, 12, 14, 127, 255])
        path.write_bytes(data)
        assert "internal error" not in rmacheck("report", "--max-memory", "20M", path.parent).stderr


def test_the_sample_of_openshmem_gives_its_finding():
    outcome = rmacheck("report", "--output-format", "json", SYMMETRIC)
    assert [(Path(path).name, line, rule) for path, line, rule in outcome.findings] == [
        ("flagged.c", 19, "window-race")
    ]


def test_the_flag_of_an_early_trace_names_its_library():
    assert {call.library for call in read_manifest(SAMPLE).calls if call.name == "Put"} == {"MPI", "foMPI"}


def test_no_flipped_byte_in_a_symmetric_call_is_an_internal_error(tmp_path):
    chance, path = random.Random(7), shutil.copytree(SYMMETRIC, tmp_path / "trace") / "rank-0.0.records"
    whole = path.read_bytes()
    starts = [start for start in range(0, len(whole), SLOT_BYTES) if whole[start] in (Kind.CALL, Kind.RETURN)]
    for _ in range(60):
        data = bytearray(whole)
        data[chance.choice(starts) + chance.randrange(40)] = chance.choice([0, 1, 9, 127, 255])
        path.write_bytes(data)
        assert "internal error" not in rmacheck("report", path.parent).stderr
