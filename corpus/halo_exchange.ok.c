// ranks: 2
// Each rank puts its edge cell into the left halo cell of its right-hand neighbour.
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, size;
    double *halo;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(2 * sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &halo, &win);

    int left = (rank + size - 1) % size, right = (rank + 1) % size;
    double edge = rank;
    MPI_Win_fence(0, win);
    MPI_Put(&edge, 1, MPI_DOUBLE, right, 0, 1, MPI_DOUBLE, win);
    MPI_Win_fence(0, win);
    int wrong = halo[0] != left;

    MPI_Win_free(&win);
    MPI_Finalize();
    return wrong;
}
