"""What a scan says of the C that it left out is true."""

import pytest

from rmacheck.catalogue.selection import default_rules
from rmacheck.scan.driver import ScanOptions, scan

FUNCTION = "#include <mpi.h>\n%s\nvoid sync_it(MPI_Win win) {\n%s\n    MPI_Win_sync(win);\n}\n"


def reasons(folder, head, body, name="a.c"):
    (path := folder / name).write_text(FUNCTION % (head, body))
    return [item.reason for item in scan([str(path)], ScanOptions(default_rules())).skipped]


def test_a_missing_header_is_named_with_the_name_that_is_missed(tmp_path):
    [reason] = reasons(tmp_path, '#include <threads.h>\n#include "sizes.h"', "int size = SIZE;")
    assert reason.startswith("`SIZE` is not declared, and `sizes.h` was not found;")


@pytest.mark.parametrize(
    ("head", "body"),
    [
        ("#include <semaphore.h>", "sem_t turn;"),
        ('#include "version.h"', 'printf("%s", VERSION);'),
        ('#include "pool.h"\nint other(void) { return size; }', "int size = 1; size++;"),
        ("#pragma once\n#include <a.h>", "int size = SIZE;"),
    ],
    ids=["of the system", "only printed", "missed elsewhere", "itself"],
)
def test_a_header_that_cannot_matter_is_not_blamed(tmp_path, head, body):
    assert reasons(tmp_path, head, body, "a.h") == []


@pytest.mark.parametrize(
    ("head", "condition", "calls"),
    [
        ("#define QUICK", "ifndef QUICK", 1),
        ("#undef SLOW", "ifdef SLOW", 1),
        ('#include "level.h"', "if LEVEL > 2 && defined(OTHER)", 1),
        ("", "if defined(A) && !defined(A)", 1),
        ("#ifndef LEVEL\n#define LEVEL 2\n#endif", "if LEVEL > 0x10", 2),
        ('#include "level.h"', "if HAS(ATTACH)", 2),
        ("", "if AT_LEAST(3, 1)", 2),
    ],
)
def test_a_call_is_analysed_or_else_never_compiled(tmp_path, head, condition, calls):
    (tmp_path / "level.h").write_text("#ifndef H\n#define H\n#define LEVEL 2\n#define HAS(x) HAVE_##x\n#endif\n")
    (path := tmp_path / "a.c").write_text(FUNCTION % (head, f"#{condition}\nMPI_Win_sync(win);\n#endif"))
    report = scan([str(path)], ScanOptions(default_rules()))
    assert (report.calls_seen, report.calls_analysed, report.skipped) == (calls, calls, [])
