/* Rank 0 puts single words to the last rank, 100 to a lock.

   Arguments: the number of locks, and `create` or `allocate` for how the window is made. Prints the loop's seconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PUTS = 100 };

int main(int argc, char **argv) {
    int rank, size, locks = atoi(argv[1]);
    long *words = calloc(PUTS, sizeof *words), *table = calloc(PUTS, sizeof *table), *base;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[2], "create") == 0)
        MPI_Win_create(table, PUTS * sizeof *table, sizeof *table, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    else
        MPI_Win_allocate(PUTS * sizeof *table, sizeof *table, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);

    double start = MPI_Wtime();
    for (int lock = 0; rank == 0 && lock < locks; lock++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, size - 1, 0, win);
        int shift = rand(); /* or the tracer would keep only a few passes of the loop */
        for (int index = 0; index < PUTS; index++)
            MPI_Put(&words[index], 1, MPI_LONG, size - 1, (37 * index + shift % PUTS) % PUTS, 1, MPI_LONG, win);
        MPI_Win_unlock(size - 1, win);
    }
    if (rank == 0) printf("%f\n", MPI_Wtime() - start);

    MPI_Win_free(&win);
    MPI_Finalize();
    free(words), free(table);
    return 0;
}
