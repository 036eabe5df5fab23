"""Numbers that a program takes from text are inputs, however it finds them there."""

import json

import pytest

from rmacheck.cli.main import main

PROGRAM = """import argparse, getopt, sys
import numpy as np
from mpi4py import MPI
comm = MPI.COMM_WORLD
n, steps = 0, 10
{reading}
if n <= 0:
    sys.exit(1)
u, one = np.zeros(n // comm.size + 2), np.ones(1)
win = MPI.Win.Create(u, 8, comm=comm)
for step in range(steps):
    win.Fence()
    win.Put(one, (comm.rank + 1) % comm.size, target=n // comm.size + 1)
    total = u[2 : n // comm.size + {end}].sum()
    win.Fence()
win.Free()
"""
READINGS = {
    "options with their values": """for word in sys.argv[1:]:
    if word.startswith("--n="):
        n = int(word.split("=")[1])
    elif word.startswith("--steps="):
        steps = int(word[8:])""",
    "options before their values": """at = 1
while at < len(sys.argv):
    if sys.argv[at] == "-n":
        at += 1
        n = int(sys.argv[at])
    at += 1""",
    "numbered options": """for at, word in enumerate(sys.argv):
    if word == "-n":
        n = int(sys.argv[at + 1])""",
    "getopt": """for option, value in getopt.getopt(sys.argv[1:], "n:s:")[0]:
    if option == "-n":
        n = int(value)
    elif option == "-s":
        steps = int(value)""",
    "comprehension": "n, steps = [int(each) for each in sys.argv[1:]]",
    "lines of a file": """for line in open("options"):
    key, value = line.split("=")
    if key.strip() == "n":
        n = int(value)""",
    "table from a file": """table = dict()
for line in open("options"):
    key, value = line.split()
    table[key] = value
n = int(table["n"])""",
    "first line": 'n = int(open("options").readline().strip())',
    "prompt": "n = comm.bcast(int(input()) if comm.rank == 0 else None)",
    "scalar of NumPy": "n = np.int64(sys.argv[1])",
}


def scanned(folder, reading, end):
    (folder / "a.py").write_text(PROGRAM.format(reading=reading, end=end))
    main(["scan", "--no-cache", "--output-format", "json", "--output-file", str(folder / "a.json"), str(folder)])
    return json.loads((folder / "a.json").read_text())


@pytest.mark.parametrize("reading", READINGS.values(), ids=READINGS)
def test_a_race_that_needs_a_number_names_it(tmp_path, reading):
    (finding,) = scanned(tmp_path, reading, 2)["findings"]
    assert (finding["rule"], finding["severity"]) == ("window-race", "error")
    assert "given n = " in finding["message"]


@pytest.mark.parametrize("reading", READINGS.values(), ids=READINGS)
def test_the_repaired_program_is_decided(tmp_path, reading):
    report = scanned(tmp_path, reading, 1)
    assert (report["findings"], report["coverage"]["undecided"]) == ([], [])


@pytest.mark.parametrize(
    "reading",
    [
        "words = sys.argv[1:]\nwords[0] = str(compute())\nn = int(words[0])",
        "n, steps = [compute(each) for each in sys.argv[1:]]",
    ],
    ids=["replaced", "computed"],
)
def test_what_the_program_has_made_is_no_input(tmp_path, reading):
    report = scanned(tmp_path, "from elsewhere import compute\n" + reading, 2)
    assert not report["findings"]
    assert report["coverage"]["undecided"]


def test_a_choice_by_an_option_is_the_same_on_all_ranks(tmp_path):
    reading = """parser = argparse.ArgumentParser()
parser.add_argument("--size", type=int, default=3)
n, options = 8, parser.parse_args()
steps = options.size * 100
if options.size > 4:
    steps = options.size * 200"""
    report = scanned(tmp_path, reading, 1)
    assert (report["findings"], report["coverage"]["undecided"]) == ([], [])
