"""A program whose faults depend on the callers of one wrapper."""

_BOARD = """\
#include <mpi.h>
static MPI_Win board;
%s
int main(int argc, char **argv) {
    double *slots, energy = 1, mass = 2;
    MPI_Init(&argc, &argv);
    MPI_Win_allocate(128 * sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &slots, &board);
%s
    MPI_Win_free(&board);
    return MPI_Finalize();
}
"""
PUBLISH = """\
static void publish(const double *value, int slot) {
    MPI_Put(value, 1, MPI_DOUBLE, 0, slot, 1, MPI_DOUBLE, board);
}"""
PUBLISH_TOO_LATE = """\
static void publish(const double *value, int slot) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, board);
    MPI_Win_unlock(0, board);
    MPI_Put(value, 1, MPI_DOUBLE, 0, slot, 1, MPI_DOUBLE, board);
}"""
ENERGY, MASS = "publish(&energy, 0);", "publish(&mass, 64);"


def board(*calls, wrapper=PUBLISH, between="MPI_Win_fence(0, board);"):
    """By default the calls stand on lines 11, 13 and so on, and all ranks race in each."""
    return _BOARD % (wrapper, "\n".join([between, *(line for call in calls for line in (call, between))]))
