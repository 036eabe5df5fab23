// ranks: 2
// modes: scan trace
// A vector is split into blocks, and each rank gets the first entry of the next block.
// The window has the size of the whole vector, not that of the local block.
#include <mpi.h>
#include <stdlib.h>

enum { BLOCK = 32 };

int main(int argc, char **argv)
{
    int rank, size;
    double first;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    double *block = malloc(BLOCK * sizeof(double));
    for (int i = 0; i < BLOCK; i++)
        block[i] = rank * BLOCK + i;
    MPI_Aint bytes = size * BLOCK * sizeof(double);
    MPI_Win_create(block, bytes, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &win); // expect: window-size

    int next = (rank + 1) % size;
    MPI_Win_fence(0, win);
    MPI_Get(&first, 1, MPI_DOUBLE, next, 0, 1, MPI_DOUBLE, win);
    MPI_Win_fence(0, win);

    MPI_Win_free(&win);
    free(block);
    MPI_Finalize();
    return first != next * BLOCK;
}
