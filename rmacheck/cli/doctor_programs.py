"""The tiny programs that `rmacheck doctor` checks. Their races are there on purpose, and do no harm."""

MPI4PY_VERSION = "import mpi4py; print(mpi4py.__version__)"
SEEN_IN_CALLS, SEEN_IN_LOADS = "window-race", "origin-race"

C = r"""#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    static int one = 1, fetched;
    int *cells, length;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Get_library_version(library, &length);
    printf("library: %s\n", library);
    MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Get(&fetched, 1, MPI_INT, 0, 1, 1, MPI_INT, win);
    printf("%d\n", fetched);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
"""

FORTRAN = """\
subroutine push(one, win)
  use mpi
  integer :: one, win, ierror
  call MPI_Win_fence(0, win, ierror)
  call MPI_Get(one, 1, MPI_INTEGER, 0, 0_MPI_ADDRESS_KIND, 1, MPI_INTEGER, win, ierror)
  print *, one
  call MPI_Win_fence(0, win, ierror)
end subroutine
"""

PYTHON = """\
from mpi4py import MPI

print("library: " + MPI.Get_library_version(), flush=True)
fetched = bytearray(4)
win = MPI.Win.Allocate(16, comm=MPI.COMM_WORLD)
win.Fence()
win.Put(b"ping", 0)
win.Put(b"ping", 0)
win.Get(fetched, 0, target=8)
print(fetched[0])
win.Fence()
win.Free()
"""
