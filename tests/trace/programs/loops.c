/* Loops of each kind of epoch. With an argument, one pass of each has a fault. */
#include <mpi.h>

enum { PASSES = 40, WORDS = 64, RUN = 11, FAULTY_PASS = 23 };

static long data[WORDS];

int main(int argc, char **argv) {
    int rank, is_faulty = argc > 1;
    long *base, sum = 0;
    MPI_Win win;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(2 * WORDS * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    int other = 1 - rank;

    for (int pass = 0; pass < PASSES; pass++) {
        int slips = is_faulty && pass == FAULTY_PASS;
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        for (int word = pass; word < pass + RUN; word++)
            MPI_Put(&data[word], 1, MPI_LONG, 0, (slips ? 0 : rank * WORDS) + word, 1, MPI_LONG, win); /* mark: call */
        MPI_Win_unlock(0, win);
    }
    MPI_Barrier(MPI_COMM_WORLD);

    for (int pass = 0; pass < PASSES; pass++) {
        data[pass] = pass;
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
        for (int word = pass; word < pass + RUN; word++) MPI_Put(&data[word], 1, MPI_LONG, other, word, 1, MPI_LONG, win);
        if (is_faulty && pass == FAULTY_PASS) sum += base[pass + 5]; /* mark: access */
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
        sum += base[pass];
    }
    MPI_Barrier(MPI_COMM_WORLD);

    MPI_Win_lock_all(0, win);
    for (int pass = 0; pass < PASSES; pass++) {
        long total;
        MPI_Get(&data[pass], 1, MPI_LONG, other, pass, 1, MPI_LONG, win);
        if (!is_faulty || pass != FAULTY_PASS) MPI_Win_flush(other, win);
        MPI_Allreduce(&data[pass], &total, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD); /* mark: call */
    }
    MPI_Win_unlock_all(win);

    MPI_Win_free(&win);
    MPI_Finalize();
    return sum == -1;
}
