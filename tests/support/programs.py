"""Small whole programs around a few statements, and a scan of one."""

from rmacheck.catalogue.selection import default_rules
from rmacheck.scan.driver import ScanOptions, scan

NEWLINE = "\n"


def c_program(body, functions=""):
    """The statements see `win` over `int cells[8]`, `int data[8]`, `rank` and `right`."""
    return f"""#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>
void unseen(); int unseen_rank(int);
MPI_Datatype unseen_type(void); MPI_Comm unseen_group(void); int *unseen_memory(void);
{functions}
int main(int argc, char **argv) {{
    int rank, size, *cells, data[8] = {{0}};
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int right = (rank + 1) % size;
    MPI_Win_allocate(32, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    {body.replace(";", ";" + NEWLINE)}
    MPI_Win_free(&win);
    MPI_Finalize();
}}
"""


def python_program(body):
    return f"""import numpy as np
from mpi4py import MPI
comm = MPI.COMM_WORLD
right = (comm.rank + 1) % comm.size
cells, data = np.zeros(8), np.ones(8)
win = MPI.Win.Create(cells, 8, comm=comm)
{body}
win.Free()
"""


def scan_text(folder, name, text, rules=None, **options):
    (folder / name).write_text(text, encoding="utf-8")
    return scan([str(folder / name)], ScanOptions(rules or default_rules(), **options))
