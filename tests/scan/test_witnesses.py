"""Which inputs a finding names, and what concrete inputs decide."""

import json
from pathlib import Path

import pytest

from rmacheck.cli.main import main

PROGRAM = """#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int elsewhere(void);
int main(int argc, char **argv) {
    int rank, size, error = 0;
    double *u, x = 0, sum = 0;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    %s
    MPI_Win_allocate(n * 8, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &u, &win);
    %s
    MPI_Win_free(&win);
    MPI_Finalize();
}
"""
READ = "int n = atoi(argv[1]);"


def put(at):
    return f"MPI_Put(&x, 1, MPI_DOUBLE, (rank + 1) % size, {at}, 1, MPI_DOUBLE, win);"


def fenced(code):
    return f"MPI_Win_fence(0, win); {code} MPI_Win_fence(0, win);"


def scanned(folder: Path, reading, body):
    (folder / "a.c").write_text(PROGRAM % (reading, body))
    main(
        ["scan", "--no-cache", "--output-format", "json", "--output-file", str(folder / "a.json"), str(folder / "a.c")]
    )
    return json.loads((folder / "a.json").read_text())


FAULTY = {
    "default": ("int n = argc > 1 ? atoi(argv[1]) : 10;", fenced(put("n / 2 * 2")), "out-of-bounds", {"n": 10}),
    "default beside a loop over the arguments": (
        'int n = 10; for (int i = 1; i < argc; i++) if (!strcmp(argv[i], "-n")) n = atoi(argv[++i]);',
        fenced(put(10)),
        "out-of-bounds",
        None,
    ),
    "no default": (READ, fenced(put("n / 2 + n")), "out-of-bounds", {"n": 24}),
    "checked before a broadcast": (
        "int n; if (!rank) { if (argc != 2) { error = 1; goto done; } n = atoi(argv[1]); error = n < 100; done:; }"
        "MPI_Bcast(&error, 1, MPI_INT, 0, MPI_COMM_WORLD); if (error) exit(1);"
        "MPI_Bcast(&n, 1, MPI_INT, 0, MPI_COMM_WORLD);",
        fenced(put("n / 2 + n")),
        "out-of-bounds",
        {"n": 480},
    ),
    "line of a file": (
        'int n; char line[80]; FILE *f = fopen("in", "r"); fgets(line, 80, f); sscanf(line, "%d", &n);',
        fenced(put("n")),
        "out-of-bounds",
        None,
    ),
    "two conditions": (
        "int n = 1, a = atoi(argv[1]), b = atoi(argv[2]);",
        "if (a > 7) MPI_Win_lock_all(0, win); if (b == 5) MPI_Win_unlock_all(win);",
        "lock-not-held",
        {"a": 1, "b": 5},
    ),
    "branch that is always wrong": (
        "int n = 1, mode = atoi(argv[1]);",
        "if (mode == 7) MPI_Win_unlock_all(win);",
        "lock-not-held",
        {"mode": 7},
    ),
    "overflow at the limit": (
        "int m = atoi(argv[1]); if (m > 50000) exit(1); MPI_Aint n = m * m;",
        "",
        "window-size",
        {"m": 50000},
    ),
    "check that is off by one": (
        "int n = 64, slot = atoi(argv[1]); if (slot < 0 || slot > n) exit(1);",
        fenced(put("slot")),
        "out-of-bounds",
        {"slot": 64},
    ),
}
CORRECT = {
    "default": ("int n = argc > 1 ? atoi(argv[1]) : 10;", fenced(put("n / 2"))),
    "no default": (READ, fenced(put("n / 2"))),
    "limit that fits": ("int m = atoi(argv[1]); if (m > 40000) exit(1); MPI_Aint n = m * m;", ""),
    "one rank": ("int n = 1;", "if (size > 1) MPI_Win_lock_all(0, win); if (size != 1) MPI_Win_unlock_all(win);"),
}
UNDECIDED = {
    "fault with odd numbers only": (READ, fenced(put("(n + 1) / 2 * 2 - 1")), "n = 1001"),
    "fault with small numbers only": (READ, fenced(put("7")), "n = 2"),
    "fault with unequal numbers only": (
        "int nx = atoi(argv[1]), ny = atoi(argv[2]), n = nx * ny;",
        fenced(put("nx * nx - 1")),
        "nx = 48, ny = 24",
    ),
    "displacement of its own": ("int n = 64, slot = atoi(argv[1]);", fenced(put("slot")), "input"),
    "grid that has to match the ranks": (
        "int px = atoi(argv[1]), py = atoi(argv[2]), n = px + py;",
        fenced("if (rank / px < py - 1) MPI_Put(&x, 1, MPI_DOUBLE, rank + px, 0, 1, MPI_DOUBLE, win);"),
        "px = ",
    ),
    "root that is no rank": (
        "int root = atoi(argv[1]), n = rank == root ? 8 : 0;",
        fenced("if (rank != root) MPI_Put(&x, 1, MPI_DOUBLE, root, rank, 1, MPI_DOUBLE, win);"),
        "",
    ),
    "way out without source": (
        "int n = 1, mode = atoi(argv[1]); if (mode > 2) elsewhere();",
        "if (mode < 2) MPI_Win_lock_all(0, win); if (mode == 2) MPI_Win_lock_all(0, win); MPI_Win_unlock_all(win);",
        "several unknown branches",
    ),
    "result of code without source": ("int n = 1;", "if (elsewhere()) MPI_Win_unlock_all(win);", "lost track"),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_names_its_inputs(name, tmp_path):
    reading, body, rule, given = FAULTY[name]
    finding = next(each for each in scanned(tmp_path, reading, body)["findings"] if each["rule"] == rule)
    assert finding["severity"] == "error"
    if given is not None:
        assert finding["given"] == given
        assert all(f"{key} = {value}" in finding["message"] for key, value in given.items())


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_program_is_decided(name, tmp_path):
    report = scanned(tmp_path, *CORRECT[name])
    assert (report["findings"], report["coverage"]["undecided"]) == ([], [])


@pytest.mark.parametrize("name", UNDECIDED)
def test_what_may_not_happen_is_undecided(name, tmp_path):
    reading, body, words = UNDECIDED[name]
    report = scanned(tmp_path, reading, body)
    assert not report["findings"]
    assert any(words in each["reason"] for each in report["coverage"]["undecided"])


def test_one_rank_is_tried_where_the_program_asks(tmp_path):
    report = scanned(tmp_path, "int n = 1;", "if (size > 1) MPI_Win_lock_all(0, win); MPI_Win_unlock_all(win);")
    [finding] = report["findings"]
    assert finding["rule"] == "lock-not-held"
    assert finding["message"].endswith("(with 1 rank)")
