#include <mpi.h>

int fetch(int peer) {
    int *cell, value;
    MPI_Win win;
    MPI_Win_allocate(sizeof *cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
    MPI_Win_lock(MPI_LOCK_SHARED, peer, 0, win);
    MPI_Get(&value, 1, MPI_INT, peer, 0, 1, MPI_INT, win);
    int twice = 2 * value;
    MPI_Win_unlock(peer, win);
    return twice;
}
