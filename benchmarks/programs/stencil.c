/* Jacobi sweeps over a ring of square grids, whose halo rows are exchanged between fences.

   Arguments: the number of sweeps, and `halos` or `grid` for what the window holds. Prints the loop's seconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 500 };

static void relax(double *fresh, const double *above, const double *row, const double *below, int length) {
    for (int column = 1; column < length - 1; column++)
        fresh[column] = 0.2 * (row[column] + row[column - 1] + row[column + 1] + above[column] + below[column]);
}

int main(int argc, char **argv) {
    int rank, size, sweeps = atoi(argv[1]), exposes_grid = strcmp(argv[2], "grid") == 0;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    size_t halo_items = 2 * N, all_items = halo_items + 2 * N * N;
    double *halos = malloc(all_items * sizeof *halos), *grid = halos + halo_items, *fresh = grid + N * N;
    for (size_t index = 0; index < all_items; index++) halos[index] = 1 + index % 7;
    MPI_Aint bytes = (exposes_grid ? all_items : halo_items) * sizeof *halos;
    MPI_Win_create(halos, bytes, sizeof *halos, MPI_INFO_NULL, MPI_COMM_WORLD, &win);

    double start = MPI_Wtime();
    for (int sweep = 0; sweep < sweeps; sweep++) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
        MPI_Put(grid, N, MPI_DOUBLE, (rank + size - 1) % size, N, N, MPI_DOUBLE, win);
        MPI_Put(grid + (N - 1) * N, N, MPI_DOUBLE, (rank + 1) % size, 0, N, MPI_DOUBLE, win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
        for (double *row = grid, *last = grid + (N - 1) * N; row <= last; row += N)
            relax(fresh + (row - grid), row == grid ? halos : row - N, row, row == last ? halos + N : row + N, N);
        double *old = grid;
        grid = fresh, fresh = old;
    }
    if (rank == 0) printf("%f\n", MPI_Wtime() - start);

    MPI_Win_free(&win);
    MPI_Finalize();
    free(halos);
    return 0;
}
