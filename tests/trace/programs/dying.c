/* Rank 1 ends in the way that the argument names, with a window alive and rank 0 waiting in a fence. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int rank, *base, value = 0;
    const char *way = argv[1];
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(16, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_fence(0, win);
    float wrong_type = 0;
    MPI_Put(&wrong_type, 1, MPI_FLOAT, 1 - rank, 0, 1, MPI_INT, win); /* expect: datatype-mismatch */
    MPI_Win_fence(0, win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        MPI_Put(&value, 1, MPI_INT, 0, 1, 1, MPI_INT, win);
        if (!strcmp(way, "error")) MPI_Send(&value, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
        if (!strcmp(way, "abort")) MPI_Abort(MPI_COMM_WORLD, 3);
        if (!strcmp(way, "segfault")) *(volatile int *)NULL = 0;
        if (!strcmp(way, "kill")) raise(SIGKILL);
        if (!strcmp(way, "exit")) exit(4);
        puts("asleep");
        fflush(stdout);
        for (;;) pause();
    }
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}
