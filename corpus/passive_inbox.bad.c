// ranks: 2
// modes: scan memory
// Rank 1 puts a value on rank 0, which reads it after a barrier.
// Rank 0 does not refresh its private copy before the load, which a trace of MPI calls alone does not hold.
#include <mpi.h>

int main(int argc, char **argv)
{
    const int answer = 42;
    int rank, wrong = 0, *inbox;
    MPI_Win win;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &inbox, &win);

    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Put(&answer, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_unlock(0, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        wrong = *inbox != answer; // expect: separate-model
    }

    MPI_Win_free(&win);
    MPI_Finalize();
    return wrong;
}
