// ranks: 2
// A sum is accumulated on rank 0 between fences that carry assertions.
#include <mpi.h>

int main(int argc, char **argv)
{
    const int share = 5;
    int rank, size, *sum;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &sum, &win);
    *sum = 0;

    MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    MPI_Accumulate(&share, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    int wrong = rank == 0 && *sum != share * size;

    MPI_Win_free(&win);
    MPI_Finalize();
    return wrong;
}
