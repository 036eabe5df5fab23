/* Passes a number around a ring, as often as the argument says, and leaves one fault behind. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void pass_on(int *value, int next, MPI_Win win) {
    MPI_Win_fence(0, win);
    MPI_Put(value, 1, MPI_INT, next, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
}

int main(int argc, char **argv) {
    int rank, size, *base, rounds = argc > 1 ? atoi(argv[1]) : 3;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Win_allocate(16, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);

    int *first = calloc(4, sizeof *first);
    MPI_Win_fence(0, win);
    MPI_Put(first, 1, MPI_INT, (rank + 1) % size, 1, 1, MPI_INT, win); /* expect: buffer-expired */
    free(first);
    for (int round = 0; round < rounds; round++) pass_on(&round, (rank + 1) % size, win);
    if (rank == 0) printf("last round %d\n", *base);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
