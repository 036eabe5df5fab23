// ranks: 2
// modes: scan memory
// Each rank clears its inbox, and puts its number into that of the next rank.
// The clearing is inside the epoch, so it may wipe out the number. A trace of MPI calls alone does not hold it.
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv)
{
    int rank, size, *inbox;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(4 * sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &inbox, &win);

    MPI_Win_fence(0, win);
    memset(inbox, 0, 4 * sizeof(int)); // expect: window-race
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 2, 1, MPI_INT, win); // expect: window-race
    MPI_Win_fence(0, win);
    int wrong = inbox[2] != (rank + size - 1) % size;

    MPI_Win_free(&win);
    MPI_Finalize();
    return wrong;
}
