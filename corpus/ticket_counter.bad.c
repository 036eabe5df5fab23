// ranks: 2
// modes: scan trace
// Every rank draws one ticket from a counter on rank 0.
// The flush names the caller's own rank, which only rank 0 has locked.
#include <mpi.h>

enum { HOME = 0 };

int main(int argc, char **argv)
{
    const int one = 1;
    int rank, size, ticket, *counter;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &counter, &win);
    *counter = 0;
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);

    MPI_Win_lock(MPI_LOCK_SHARED, HOME, 0, win);
    MPI_Fetch_and_op(&one, &ticket, MPI_INT, HOME, 0, MPI_SUM, win);
    MPI_Win_flush(rank, win); // expect: lock-not-held
    MPI_Win_unlock(HOME, win);

    MPI_Win_free(&win);
    MPI_Finalize();
    return ticket < 0 || ticket >= size;
}
