/* Two mistakes through one wrapper, amid many calls through it that are right. */
#include <mpi.h>

static MPI_Win win;
static double value;

static void post(int slot) { MPI_Put(&value, 1, MPI_DOUBLE, 0, slot, 1, MPI_DOUBLE, win); }

int main(int argc, char **argv) {
    int rank;
    double *slots;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(64 * sizeof value, sizeof value, MPI_INFO_NULL, MPI_COMM_WORLD, &slots, &win);
    MPI_Win_fence(0, win);
    for (int step = 0; step < 20; step++) {
        for (int index = 0; index < 30; index++) post(32 * rank + index);
        MPI_Win_fence(0, win);
        post(0); /* mark: mistake */
        MPI_Win_fence(0, win);
        post(0); /* mark: mistake */
        MPI_Win_fence(0, win);
    }
    MPI_Win_free(&win);
    return MPI_Finalize();
}
