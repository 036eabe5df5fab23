"""What a finding in a test of GoogleTest says of its callers."""

import pytest

from rmacheck.catalogue.selection import default_rules
from rmacheck.scan.driver import ScanOptions, scan

TEST = """#include <gtest/gtest.h>
#include <mpi.h>
class Halo : public ::testing::Test { protected: void SetUp() override {} };
void flush(MPI_Win win) { MPI_Win_flush(0, win); }
%s(Halo, Flushes) {
    MPI_Win win; int *cells;
    MPI_Win_allocate(4, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    flush(win);
    MPI_Win_free(&win);
}
"""


@pytest.mark.parametrize("macro", ["TEST", "TEST_F"])
def test_a_test_is_one_caller(tmp_path, macro):
    (path := tmp_path / "a.cpp").write_text(TEST % macro)
    [finding] = scan([str(path)], ScanOptions(default_rules())).findings
    assert [caller.line for caller in finding.routes[0].callers] == [8, 5]
