"""A use of a buffer that a scan does not follow is listed as undecided."""

import pytest

from rmacheck.scan.driver import ScanOptions, scan

C = """#include <mpi.h>
#include <stdlib.h>
{head}
int main(int argc, char **argv) {{
    double *cells, *x = (double *)calloc(4, 8), y[4] = {{0}};
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Win_allocate(64, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    MPI_Win_lock_all(0, win);
    {body}
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Finalize();
}}
"""
GET = "MPI_Get({}, 4, MPI_BYTE, 0, 0, 4, MPI_BYTE, win);"
AXPY = "cblas_daxpy(4, 1.0, x, 1, y, 1);"
PROTOTYPE = "void cblas_daxpy(int, double, const double *, int, double *, int);"
PYTHON = """from mpi4py import MPI
import numpy as np
x = np.zeros(4)
win = MPI.Win.Allocate(32 * MPI.COMM_WORLD.size)
win.Lock(0)
win.Put(x, 0, 32 * MPI.COMM_WORLD.rank)
np.nan_to_num({})
win.Unlock(0)
win.Free()
"""


def undecided(path, text):
    path.write_text(text)
    report = scan([str(path)], ScanOptions(rules=frozenset({"origin-race", "buffer-expired"}), ranks=2))
    return {item.check.value for item in report.undecided}


@pytest.mark.parametrize("name", ["a.c", "a.cpp"])
@pytest.mark.parametrize("head", ["#include <cblas.h>", PROTOTYPE])
@pytest.mark.parametrize("buffer", ["x", "y"])
def test_operands_of_cblas(name, head, buffer, tmp_path):
    assert "races" in undecided(tmp_path / name, C.format(head=head, body=GET.format(buffer) + AXPY))


def test_arithmetic_on_a_valarray(tmp_path):
    body = f"std::valarray<double> v(4); {GET.format('&v[0]')} v *= 2.0;"
    assert "races" in undecided(tmp_path / "a.cpp", C.format(head="#include <valarray>", body=body))


@pytest.mark.parametrize("buffer", ["s.data()", "&s[0]", "s.c_str()"])
@pytest.mark.parametrize("making", ['s("abcd")', "s(4, 'x')"])
def test_life_of_a_string(buffer, making, tmp_path):
    body = f"{{ std::string {making}; MPI_Put({buffer}, 4, MPI_BYTE, 0, 0, 4, MPI_BYTE, win); }}"
    assert "lifetime" in undecided(tmp_path / "a.cpp", C.format(head="#include <string>", body=body))


@pytest.mark.parametrize(("arguments", "stores"), [("x, copy=False", True), ("x, False", True), ("x", False)])
def test_nan_to_num(arguments, stores, tmp_path):
    assert ("races" in undecided(tmp_path / "a.py", PYTHON.format(arguments))) == stores
