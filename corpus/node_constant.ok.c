// ranks: 2
// The first rank of a node computes a constant in shared memory, and all read it.
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, unit;
    double *constant;
    MPI_Aint bytes;
    MPI_Comm node;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank);
    MPI_Win_allocate_shared(rank == 0 ? sizeof(double) : 0, sizeof(double), MPI_INFO_NULL, node, &constant, &win);
    MPI_Win_shared_query(win, 0, &bytes, &unit, &constant);

    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    if (rank == 0)
        *constant = 9.81;
    MPI_Win_sync(win);
    MPI_Barrier(node);
    MPI_Win_sync(win);
    int wrong = *constant != 9.81;
    MPI_Win_unlock_all(win);

    MPI_Win_free(&win);
    MPI_Comm_free(&node);
    MPI_Finalize();
    return wrong;
}
