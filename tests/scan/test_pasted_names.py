"""A program counts although its text spells the name of no RMA call."""

import pytest

from tests.support.command import scan_json, write_files

MACRO = "#include <mpi.h>\n#define WIN(name, ...) MPI_Win_##name(__VA_ARGS__)\n"
MAIN = """\
int main(void) {
    MPI_Win win;
    MPI_Init(0, 0);
    WIN(create_dynamic, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    WIN(flush_all, win);
    WIN(free, &win);
    return MPI_Finalize();
}
"""


@pytest.mark.parametrize("files", [{"a.c": MACRO + MAIN}, {"a.c": f'\n#include "calls.h"\n{MAIN}', "calls.h": MACRO}])
def test_calls_whose_names_a_macro_pastes(here, files):
    write_files(here, files)
    assert scan_json().findings == [("a.c", 7, "lock-not-held")]
