/* Only the spawned job has a window. */
#include <mpi.h>

int main(int argc, char **argv) {
    MPI_Comm other;
    MPI_Win win;
    int *cell;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
    else
        MPI_Win_allocate(16, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win); /* expect: window-leak */
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
