#include <mpi.h>
static MPI_Win board;
static void publish(const double *value, int slot) {
    MPI_Put(value, 1, MPI_DOUBLE, 0, slot, 1, MPI_DOUBLE, board);
}
int main(int argc, char **argv) {
    double *slots, energy = 1, mass = 2;
    MPI_Init(&argc, &argv);
    MPI_Win_allocate(128 * sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &slots, &board);
MPI_Win_fence(0, board);
publish(&energy, 0);
MPI_Win_fence(0, board);
publish(&mass, 64);
MPI_Win_fence(0, board);
    MPI_Win_free(&board);
    return MPI_Finalize();
}
