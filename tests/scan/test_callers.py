from rmacheck.scan.callers import MOST_CALLERS
from rmacheck.scan.driver import ScanOptions, scan

LIBRARY = "#include <mpi.h>\nvoid drain(MPI_Win win) { MPI_Win_flush_all(win); }\n"
WRAPPER = "#include <mpi.h>\nvoid drain(MPI_Win);\nvoid finish(MPI_Win win) { drain(win); }\n"
PROGRAM = """#include <mpi.h>
void finish(MPI_Win);
int main(void) {
    MPI_Win win;
    MPI_Init(0, 0);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    finish(win);
    return MPI_Finalize();
}
"""


def scan_first(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    first, *others = (str(folder / name) for name in files)
    return scan([first], ScanOptions(frozenset({"lock-not-held", "window-leak"}), context=others))


def test_a_fault_that_only_a_callers_caller_shows_is_found_and_the_callers_own_is_left_out(tmp_path):
    unrelated = {f"other{index}.c": LIBRARY.replace("drain", f"other{index}") for index in range(MOST_CALLERS)}
    report = scan_first(tmp_path, {"library.c": LIBRARY, **unrelated, "wrapper.c": WRAPPER, "program.c": PROGRAM})
    assert [(found.rule, found.location.path) for found in report.findings] == [
        ("lock-not-held", str(tmp_path / "library.c"))
    ]
    assert (report.calls_seen, report.calls_analysed) == (1, 1)


def test_the_library_alone_is_right(tmp_path):
    assert not scan_first(tmp_path, {"library.c": LIBRARY, "wrapper.c": WRAPPER}).findings


def test_no_further_caller_is_started_once_the_steps_are_used_up(tmp_path, monkeypatch):
    monkeypatch.setattr("rmacheck.scan.callers.STEPS_FOR_CALLERS", 0)
    assert not scan_first(tmp_path, {"library.c": LIBRARY, "wrapper.c": WRAPPER, "program.c": PROGRAM}).findings
