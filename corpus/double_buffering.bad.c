// ranks: 2
// modes: scan trace
// Each rank gets both halves of its neighbour's vector in one epoch.
// Both halves go into the same buffer.
#include <mpi.h>

enum { HALF = 4 };

int main(int argc, char **argv)
{
    int rank, size, halves[2][HALF] = {{0}}, *vector;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(2 * HALF * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &vector, &win);
    for (int i = 0; i < 2 * HALF; i++)
        vector[i] = 100 * rank + i;

    int next = (rank + 1) % size;
    MPI_Win_fence(0, win);
    MPI_Get(halves[0], HALF, MPI_INT, next, 0, HALF, MPI_INT, win); // expect: origin-race
    MPI_Get(halves[0], HALF, MPI_INT, next, HALF, HALF, MPI_INT, win); // expect: origin-race
    MPI_Win_fence(0, win);

    MPI_Win_free(&win);
    MPI_Finalize();
    return halves[0][0] != 100 * next || halves[1][0] != 100 * next + HALF;
}
