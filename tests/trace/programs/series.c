/* Loops of operations that the shim packs, and changes that it must not pack. Prints what each call was given. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>

enum { WORDS = 64 };
static int words[2 * WORDS];
static MPI_Win win;

static void put(int *origin, int count, int target, MPI_Aint displacement) {
    printf("%ld %d %d %ld\n", (long)origin, count, target == MPI_PROC_NULL, (long)displacement);
    MPI_Put(origin, count, MPI_INT, target, displacement, count, MPI_INT, win);
}

int main(int argc, char **argv) {
    int *base, far_away = 0;
    MPI_Request request;
    setvbuf(stdout, NULL, _IONBF, 0);
    MPI_Init(&argc, &argv);
    MPI_Win_allocate(2 * WORDS * sizeof *base, sizeof *base, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_lock_all(0, win);
    for (int length = 1; length <= 10; length++) {
        for (int index = 0; index < length; index++) put(&words[length - index], 1, 0, (37 * index + length) % WORDS);
        MPI_Win_flush_all(win);
    }
    for (int index = 0; index < WORDS; index++) {
        int is_void = index % 7 == 3;
        MPI_Aint displacement = is_void && index > 20 ? (MPI_Aint)1 << 40 : 2 * index;
        put(index % 13 == 5 ? &far_away : &words[index], 1 + (index / 10 == 4), is_void ? MPI_PROC_NULL : 0, displacement);
    }
    if (argc > 1) raise(SIGKILL);
    MPI_Win_flush_all(win);
    MPI_Rget(words, 1, MPI_INT, 0, 0, 1, MPI_INT, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    return MPI_Finalize();
}
