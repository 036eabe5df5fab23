/* One fault, or its repair, for each name that is given as the argument. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, one = 1, *base;
static MPI_Comm node;
static MPI_Win win;

static void allocate(MPI_Aint bytes) {
    MPI_Win_allocate_shared(rank ? 0 : bytes, 4, MPI_INFO_NULL, node, &base, &win);
}

static void query(void) {
    MPI_Aint bytes;
    int unit;
    MPI_Win_shared_query(win, 0, &bytes, &unit, &base);
}

static void put(void) { MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, win); }

static void count(void) {
    int unread;
    MPI_Fetch_and_op(&one, &unread, MPI_INT, 0, 1, MPI_SUM, win);
    MPI_Win_flush(0, win);
}

static void take_jobs(int has_barrier) {
    int job;
    if (rank == 0) base[0] = base[1] = 0;
    MPI_Win_fence(0, win);
    MPI_Win_lock_all(0, win);
    for (int round = 0; round < 2; round++) {
        MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, win);
        MPI_Win_flush(0, win);
        MPI_Fetch_and_op(&one, &job, MPI_INT, 0, 1, MPI_SUM, win);
        MPI_Win_flush(0, win);
    }
    if (has_barrier) MPI_Barrier(node);
    int total;
    MPI_Get(&total, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
    MPI_Win_unlock_all(win);
    printf("%d %d\n", job, total);
}

static void clear_late(int rounds) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    if (rank == 0) memset(base, 0, 64);
    MPI_Win_unlock(0, win);
    for (int round = 0; round < rounds; round++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Put(&one, 1, MPI_INT, 0, round % 16, 1, MPI_INT, win);
        MPI_Win_unlock(0, win);
    }
}

#define IS(name) (strcmp(argv[1], name) == 0)

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    if (IS("checked") || IS("unchecked")) {
        int size = 2;
        if (IS("checked")) MPI_Comm_size(node, &size);
        if (size == 2) node = MPI_COMM_WORLD;
    }
    allocate(64);
    if (IS("sweep") && rank == 0)
        for (int index = 0; index <= 16; index++) base[index] = 0;
    if (IS("fits") && rank == 0)
        for (int index = 0; index < 16; index++) base[index] = 0;
    if (IS("unqueried") && rank == 1) one = base[3];
    query();
    if (IS("freed") && rank == 1) free(base);
    if (IS("cleared late")) clear_late(4000);
    if (IS("jobs") || IS("jobs and barrier")) take_jobs(!IS("jobs"));
    if (IS("counted")) {
        MPI_Win_lock_all(0, win);
        count(), put(), MPI_Win_flush(0, win), count();
        MPI_Win_unlock_all(win);
    }
    if (IS("packed")) {
        char packed[8];
        int position = 0, got;
        MPI_Win_lock_all(0, win);
        MPI_Get(&got, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Pack(&got, 1, MPI_INT, packed, sizeof packed, &position, node);
        MPI_Win_unlock_all(win);
    }
    if (IS("rejected")) {
        MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
        MPI_Win_lock(MPI_LOCK_SHARED, 2, 0, win);
        MPI_Win_lock_all(0, win);
        MPI_Win_unlock_all(win);
    }
    MPI_Win_free(&win);
    if (IS("late") && rank == 1) one = base[0];
    MPI_Finalize();
}
