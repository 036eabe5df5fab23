// ranks: 2
// modes: scan trace
// Each rank prefetches a value with a request-based get.
// The unlock completes the get, but nothing ever completes its request.
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, size, fetched, *values;
    MPI_Request request;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &values, &win);
    values[0] = 7 * rank;
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);

    int next = (rank + 1) % size;
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    MPI_Rget(&fetched, 1, MPI_INT, next, 0, 1, MPI_INT, win, &request); // expect: request-leak
    MPI_Win_unlock(next, win);

    MPI_Win_free(&win);
    MPI_Finalize();
    return fetched != 7 * next;
}
