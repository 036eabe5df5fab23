/* Threads add to neighbouring cells of a window with `omp atomic`, as a code for molecular dynamics adds up forces.

   Arguments: the number of steps, and of threads. Prints the loop's seconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 20000 };

int main(int argc, char **argv) {
    int rank, provided, steps = atoi(argv[1]), threads = atoi(argv[2]);
    double *forces;
    MPI_Win win;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate((CELLS + 2) * sizeof *forces, sizeof *forces, MPI_INFO_NULL, MPI_COMM_WORLD, &forces, &win);

    double start = MPI_Wtime();
    for (int step = 0; step < steps; step++) {
#pragma omp parallel for num_threads(threads)
        for (int cell = 0; cell < CELLS; cell++) {
#pragma omp atomic
            forces[cell] += 1;
#pragma omp atomic
            forces[cell + 1] -= 1;
        }
        MPI_Win_fence(0, win);
    }
    if (rank == 0) printf("%f\n", MPI_Wtime() - start);

    MPI_Win_free(&win);
    return MPI_Finalize();
}
