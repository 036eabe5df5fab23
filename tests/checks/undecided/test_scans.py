"""Each limit that can hide a fault shows as undecided, and its twin without the limit is decided."""

import re
from pathlib import Path

import pytest

from rmacheck.catalogue.pages import pages
from tests.support.programs import c_program, python_program, scan_text

FENCED = "MPI_Win_fence(0, win); {} MPI_Win_fence(0, win);"
LOCKED = "MPI_Win_lock_all(0, win); {} MPI_Win_unlock_all(win);"
INPUT = "int k = atoi(argv[1]);"


def put(count="1", target="right", disp="0", datatype="MPI_INT", origin="data"):
    return f"MPI_Put({origin}, {count}, {datatype}, {target}, {disp}, {count}, {datatype}, win);"


def fenced(*statements):
    return FENCED.format(" ".join(statements))


IN_C = {
    "nothing": (fenced(put()), "", ""),
    "displacement": (INPUT + fenced(put(disp="k")), "bounds", "`k` depends on the program's input"),
    "displacement beside a load": (INPUT + fenced(put(disp="k"), "k = cells[3];"), "bounds races", "`k`"),
    "displacement that is checked": (INPUT + "if (k < 0 || k > 7) abort();" + fenced(put(disp="k")), "", ""),
    "target": (INPUT + fenced(put(target="unseen_rank(k)")), "bounds races", "the target `unseen_rank"),
    "target of a read": (
        INPUT + fenced("MPI_Get(data, 1, MPI_INT, k, 0, 1, MPI_INT, win);"),
        "bounds",
        "the target `k`",
    ),
    "count": (INPUT + fenced(put(count="k")), "bounds", "count `k`"),
    "counts that differ": (
        INPUT + fenced("MPI_Put(data, 2, MPI_INT, right, 0, k, MPI_INT, win);"),
        "bounds types",
        "count `k`",
    ),
    "datatype": ("MPI_Datatype t = unseen_type();" + fenced(put(datatype="t")), "bounds", "type `t`"),
    "datatype of the target alone": (
        "MPI_Datatype t = unseen_type();" + fenced("MPI_Put(data, 1, MPI_INT, right, 0, 1, t, win);"),
        "bounds types",
        "type `t`",
    ),
    "count of an operation that starts past the end": (
        INPUT + "if (k < 0 || k > 1) abort();" + fenced(put(count="k", disp="99")),
        "bounds",
        "count `k`",
    ),
    "flush of an unknown rank": (
        INPUT + LOCKED.format(put() + "MPI_Win_flush(k, win); data[0] = 1;"),
        "races",
        "whether the MPI_Win_flush that follows it has the same target",
    ),
    "flush of an unknown rank that nothing relies on": (
        INPUT + LOCKED.format(put() + "MPI_Win_flush(k, win); MPI_Win_flush(right, win); data[0] = 1;"),
        "",
        "",
    ),
    "lock of an unknown rank": (
        INPUT + "MPI_Win_lock(MPI_LOCK_SHARED, k, 0, win);" + put() + "MPI_Win_unlock(k, win);",
        "epoch",
        "the target of its MPI_Win_lock depends on the program's input",
    ),
    "assertion": (INPUT + "MPI_Win_fence(k, win);", "epoch", "the assertion `k`"),
    "unlock of another unknown rank": (
        INPUT + "MPI_Win_lock(MPI_LOCK_SHARED, k, 0, win); MPI_Win_unlock(atoi(argv[2]), win);",
        "epoch",
        "the target",
    ),
    "unlock of the same unknown rank": (
        INPUT + "MPI_Win_lock(MPI_LOCK_SHARED, k, 0, win); MPI_Win_unlock(k, win);",
        "",
        "",
    ),
    "window in unseen code": ("unseen(win);" + put(), "epoch", "the source of `unseen` was not found"),
    "memory in unseen code": (fenced(put(), "unseen(cells);"), "races", "loads and stores of `cells`"),
    "buffer in unseen code": (fenced(put(), "unseen(data);"), "races", "loads and stores of `data`"),
    "memory in unseen code between epochs": (fenced(put()) + "unseen(cells);", "", ""),
    "memory sent to a socket": (fenced(put(), "send(1, cells, 4, 0);"), "races", "`send`"),
    "memory in a thread": (fenced(put(), "pthread_t t; pthread_create(&t, 0, 0, cells);"), "epoch races", "thread"),
    "pointer that may lead to the window": (
        INPUT + "int *p = data + 4; for (int i = 0; i < k; i++) p = cells;" + fenced(put(), "*p = 1;"),
        "races",
        "another name may lead",
    ),
    "load behind a branch": (INPUT + fenced(put(), "if (k) k = cells[0];"), "races", "behind a branch"),
    "order from unseen code": (
        LOCKED.format(put() + "MPI_Win_flush_all(win); unseen(0); data[1] = cells[0];"),
        "races",
        "code that was not followed",
    ),
    "order from a barrier": (
        LOCKED.format(put() + "MPI_Win_flush_all(win); unseen(0); MPI_Barrier(MPI_COMM_WORLD); data[1] = cells[0];"),
        "",
        "",
    ),
    "order from a flag": (
        LOCKED.format(
            put()
            + "MPI_Win_flush_all(win); int one = 1, seen = 0;"
            + "MPI_Accumulate(&one, 1, MPI_INT, right, 7, 1, MPI_INT, MPI_SUM, win); MPI_Win_flush_all(win);"
            + "while (!seen) { MPI_Fetch_and_op(0, &seen, MPI_INT, rank, 7, MPI_NO_OP, win); MPI_Win_flush_all(win); }"
            + "data[1] = cells[0];"
        ),
        "races",
        "flag or counter",
    ),
    "long loop that repeats itself": ("for (int i = 0; i < 5000; i++) {" + fenced(put()) + "}", "", ""),
    "loop of unknown length that repeats itself": (
        INPUT + "for (int i = 0; i < k; i++) {" + fenced(put()) + "}",
        "",
        "",
    ),
    "long loop that moves on": (
        "for (int i = 0; i < 5000; i++) {" + fenced(put(disp="i % 7")) + "}",
        "bounds races",
        "middle iterations",
    ),
    "long loop that sweeps the window between its epochs": (
        "for (int i = 0; i < 5000; i++) { for (int k = 1; k < 8; k++) cells[k] += cells[k - 1];" + fenced(put()) + "}",
        "",
        "",
    ),
    "long loop whose store moves within an epoch": (
        "for (int i = 0; i < 5000; i++) {" + fenced(put(disp="5"), "cells[i % 7] = 1;") + "}",
        "races",
        "middle iterations",
    ),
    "loop that moves on until it is told": (
        "int i = 0; while (rand() % 9) {" + fenced(put(disp="i++")) + "}",
        "bounds races",
        "unknown length",
    ),
    "request in unseen code": (
        LOCKED.format("MPI_Request r; MPI_Rput(data, 1, MPI_INT, right, 0, 1, MPI_INT, win, &r); unseen(&r);"),
        "lifetime",
        "its request",
    ),
    "buffer from unseen code": ("int *p = unseen_memory();" + fenced(put(origin="p")), "lifetime", "`p`"),
    "fault behind two guesses": (
        INPUT
        + "if (rand() > k) MPI_Win_lock_all(0, win); if (rand()) {"
        + put()
        + "} if (rand()) MPI_Win_unlock_all(win);",
        "epoch races",
        "several unknown branches",
    ),
}


@pytest.mark.parametrize("name", IN_C)
def test_what_is_undecided_in_c(name, tmp_path):
    body, checks, words = IN_C[name]
    report = scan_text(tmp_path, "a.c", c_program(body))
    assert {item.check for item in report.undecided} == set(checks.split()), report.undecided
    assert not words or any(words in item.reason for item in report.undecided), report.undecided
    assert (report.calls_decided == report.calls_analysed) == (not checks)
    assert all("; " in item.reason for item in report.undecided), "each reason says what the user can do"


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("pass", ""),
        ("total = cells[[0, 2]]", "index is not made of integers"),
        ("cells[cells > 0] = 0", "index is not made of integers"),
        ("import scipy; scipy.solve(cells)", "`scipy.solve`"),
        ("import json; json.dumps(cells)", "`json.dumps`"),
        ("np.sum(cells, where=data)", "which items"),
        ("import threading; threading.Thread(target=print, args=(cells,)).start()", "`threading.Thread`"),
        ("import threading; threading.Thread(target=lambda: cells.fill(0)).start()", "a function that is not run"),
        ("eval('cells[0]')", "`eval` is not read"),
    ],
)
def test_accesses_that_python_does_not_see(statement, words, tmp_path):
    body = f"win.Fence()\nwin.Put(data[:1], right)\n{statement}\nwin.Fence()"
    report = scan_text(tmp_path, "a.py", python_program(body))
    reasons = [item.reason for item in report.undecided if item.check == "races"]
    assert report.findings or (any(words in reason for reason in reasons) if words else not reasons), reasons


def test_a_store_that_only_the_middle_of_a_long_loop_makes(tmp_path):
    body = "for (int i = 0; i < 5000; i++) {" + fenced(put(), "if (i == 99) cells[0] = 1;") + "}"
    (item,) = scan_text(tmp_path, "a.c", c_program(body)).undecided
    assert "middle iterations" in item.reason


@pytest.mark.parametrize(("ends", "rules"), [("2.0", []), ("0, 1, 0.5", []), ("1.0, 400", ["out-of-bounds"])])
def test_a_range_of_floats_has_a_length(ends, rules, tmp_path):
    body = f"row = np.arange({ends})\nwin.Fence()\nwin.Put(row, right)\nwin.Fence()"
    report = scan_text(tmp_path, "a.py", python_program(body))
    assert ([finding.rule for finding in report.findings], report.undecided) == (rules, [])


COMMON = """\
use mpi
integer :: cells(4), rest(4), win, e
common /rma/ cells, rest
call MPI_Init(e)
call MPI_Win_create(cells, {}_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
call MPI_Win_free(win, e)
call MPI_Finalize(e)
end
"""


@pytest.mark.parametrize(("size", "checks"), [(16, []), (32, ["bounds"])])
def test_a_member_of_a_common_block_is_at_least_as_long_as_declared(size, checks, tmp_path):
    report = scan_text(tmp_path, "a.f90", COMMON.format(size))
    assert (report.findings, [item.check for item in report.undecided]) == ([], checks)


STORING = "int *kept; void store(void) { *kept = 1; } void descend(int n) { if (n) descend(n - 1); else store(); }\n"
FETCH = "MPI_Get(data, 1, MPI_INT, right, 0, 1, MPI_INT, win);"
IN_A_TASK = '_Pragma("omp parallel") _Pragma("omp single") {{ _Pragma("omp task depend(out: rank)") {{ {} }} }}'


@pytest.mark.parametrize(
    ("name", "before", "statement", "words"),
    [
        ("a.c", "kept = cells;", "unseen_caller(store);", "`store` may be called back"),
        ("a.c", "kept = cells;", "descend(9);", "recurses deeper"),
        ("a.c", "unseen_keep(cells);", "unseen_use();", "may have been kept"),
        ("a.cpp", "Table<int *> rows; rows[0] = cells;", "*rows[0] = 1;", "may have been kept"),
        ("a.c", "int *rows[2] = {cells, 0};", "*rows[argc % 2] = 1;", "may lead to it"),
    ],
)
def test_code_that_is_not_run_and_reaches_the_window_indirectly(name, before, statement, words, tmp_path):
    top = ("template <class T> struct Table { T &operator[](int); };\n" if name == "a.cpp" else "") + STORING
    during = scan_text(tmp_path, name, top + c_program(before + fenced(put(), statement)))
    assert any(words in item.reason for item in during.undecided), during.undecided
    assert not scan_text(tmp_path, name, top + c_program(before + fenced(put()) + statement)).undecided


@pytest.mark.parametrize(
    ("work", "words"),
    [
        (IN_A_TASK.format(FETCH), "`depend` clauses"),
        (f'_Pragma("omp parallel for") for (int i = 0; i < 2; i++) {{ omp_get_thread_num(); {FETCH} }}', "numbers"),
    ],
)
def test_openmp_work_that_counts_as_ordered(work, words, tmp_path):
    body = LOCKED.format(work.replace(FETCH, FETCH + "MPI_Win_flush_all(win);"))
    (item,) = scan_text(tmp_path, "a.c", "#include <omp.h>\n" + c_program(body)).undecided
    assert words in item.reason


OVERLAID = """\
subroutine clear
integer :: front(2), back(2), beyond
common /rma/ front, back, beyond
{cleared} = 0
end
use mpi
integer :: cells(4), twin(4), beyond, win, e, item, i
{declaration}
call MPI_Init(e)
call MPI_Win_create(cells, 16_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win, e)
call MPI_Win_fence(0, win, e)
call MPI_Accumulate(1, 1, MPI_INTEGER, 0, 2_MPI_ADDRESS_KIND, 1, MPI_INTEGER, MPI_SUM, win, e)
{statement}
call MPI_Win_fence(0, win, e)
call MPI_Win_free(win, e)
call MPI_Finalize(e)
end
"""


@pytest.mark.parametrize(
    ("declaration", "statement", "cleared", "checks"),
    [
        ("equivalence (cells, twin)", "twin(3) = 0", "beyond", ["races"]),
        ("common /rma/ cells, beyond", "call clear", "back(1)", ["races"]),
        ("common /rma/ cells, beyond", "call clear", "beyond", []),
    ],
)
def test_other_names_for_window_memory_in_fortran(declaration, statement, cleared, checks, tmp_path):
    report = scan_text(
        tmp_path, "a.f90", OVERLAID.format(declaration=declaration, statement=statement, cleared=cleared)
    )
    assert [item.check for item in report.undecided] == checks


WRAPPER = "#include <mpi.h>\nvoid push(int *data, MPI_Win win) { MPI_Put(data, 1, MPI_INT, 0, 0, 1, MPI_INT, win); }\n"


def test_a_wrapper_is_decided_only_with_a_caller(tmp_path):
    alone = scan_text(tmp_path, "a.c", WRAPPER)
    assert (alone.calls_analysed, alone.calls_decided) == (1, 0)
    assert {item.check for item in alone.undecided} >= {"epoch", "bounds", "races"}
    called = scan_text(tmp_path, "a.c", WRAPPER + c_program(fenced("if (rank == 1) push(data, win);")))
    assert called.calls_decided == called.calls_seen
    assert called.world_sizes == [2, 3]


def test_a_file_without_a_project_says_so(tmp_path):
    assert "no project around it" in scan_text(tmp_path, "a.c", WRAPPER, has_project=False).undecided[0].reason


LIBRARY = """#include <mpi.h>
static MPI_Win win;
static long *base, one;
static {} int slots = 2;
void start(void) {{ MPI_Win_allocate(8 * slots, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win); }}
void note(void) {{
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    MPI_Put(&one, 1, MPI_LONG, 0, 1, 1, MPI_LONG, win);
    MPI_Win_unlock(0, win);
}}
void stop(void) {{ MPI_Win_free(&win); }}
"""


@pytest.mark.parametrize("qualifier", ["", "const"])
def test_an_operation_that_a_made_up_caller_makes_on_one_rank_stays_undecided(tmp_path, qualifier):
    report = scan_text(tmp_path, "a.c", LIBRARY.format(qualifier))
    assert {item.location.line for item in report.undecided} == {8}
    assert not report.findings


def test_unknown_members(tmp_path):
    text = c_program(fenced(put())).replace("MPI_INFO_NULL, MPI_COMM_WORLD", "MPI_INFO_NULL, unseen_group()")
    report = scan_text(tmp_path, "a.c", text)
    assert report.calls_decided == 0
    assert any("which ranks share the window" in item.reason for item in report.undecided)


def test_a_flush_and_an_unlock_need_no_other_rank(tmp_path):
    body = "MPI_Win_lock_all(0, win);\nMPI_Win_flush_all(win);\nMPI_Win_unlock_all(win);"
    text = c_program(body).replace("MPI_INFO_NULL, MPI_COMM_WORLD", "MPI_INFO_NULL, unseen_group()")
    lines = {text.splitlines()[item.location.line - 1] for item in scan_text(tmp_path, "a.c", text).undecided}
    assert any("MPI_Win_lock_all" in line for line in lines)
    assert not any("flush" in line or "unlock" in line for line in lines)


def test_only_the_checks_of_selected_rules_count(tmp_path):
    report = scan_text(tmp_path, "a.c", c_program(INPUT + fenced(put(disp="k"))), rules=frozenset({"no-sync"}))
    assert not report.undecided


def test_the_manual_lists_each_rule_under_its_check():
    manual = (Path(__file__).parents[3] / "docs" / "coverage.md").read_text()
    for rule, page in pages().items():
        assert re.search(rf"^\| `{page.check}` \|.*`{rule}`", manual, re.MULTILINE), rule
