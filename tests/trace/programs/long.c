/* long PATTERN STEPS PERIOD FAULTY [PAUSE RESUME [apart]]: a loop whose displacements recur after PERIOD steps.
   In the step FAULTY, all ranks put to one word. MPI_Pcontrol is called before the steps PAUSE and RESUME. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 4096 };

static MPI_Win win;
static int rank, size, next, before;
static long value, faulty, period;

static void put(long step, long *from) {
    if (step == faulty) MPI_Put(from, 1, MPI_LONG, 0, 0, 1, MPI_LONG, win); /* mark: fault */
    MPI_Put(from, 1, MPI_LONG, next, 1 + step % period % WORDS, 1, MPI_LONG, win);
}

static void fence(long step) { put(step, &value), MPI_Win_fence(0, win); }

static void nested(long step) {
    for (int inner = 0; inner < 150; inner++) fence(inner == 70 && step == faulty ? step : step % period + 1000 * period);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
}

static void lock(long step) {
    MPI_Win_lock_all(0, win), put(step, &value), MPI_Win_unlock_all(win);
}

static void flush(long step) { put(step, &value), MPI_Win_flush_all(win), MPI_Barrier(MPI_COMM_WORLD); }

static void request(long step) {
    long got[2];
    MPI_Request requests[2];
    for (int index = 0; index < 2; index++)
        MPI_Rget(&got[index], 1, MPI_LONG, next, WORDS + 1, 1, MPI_LONG, win, &requests[index]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    put(step, &value), MPI_Win_flush_all(win);
}

static void heap(long step) {
    long *block = calloc(1 + step % 5, sizeof *block);
    put(step, block), MPI_Win_flush_all(win), free(block);
}

static void message(long step) {
    MPI_Request receiving;
    long token;
    MPI_Irecv(&token, 1, MPI_LONG, before, 0, MPI_COMM_WORLD, &receiving);
    put(step, &value), MPI_Win_flush_all(win);
    MPI_Send(&value, 1, MPI_LONG, next, 0, MPI_COMM_WORLD);
    MPI_Wait(&receiving, MPI_STATUS_IGNORE);
}

static void group(long step) {
    static MPI_Group all;
    static int is_made;
    if (!is_made++) MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Win_post(all, 0, win), MPI_Win_start(all, 0, win), put(step, &value), MPI_Win_complete(win), MPI_Win_wait(win);
}

static void window(long step) {
    long *cells;
    MPI_Win outer = win;
    MPI_Win_allocate(sizeof *cells * (WORDS + 2), sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    MPI_Win_fence(0, win), fence(step), MPI_Win_free(&win);
    win = outer;
}

int main(int argc, char **argv) {
    static const struct { const char *name; void (*step)(long); int is_locked; } patterns[] = {
        {"fence", fence}, {"nested", nested}, {"lock", lock}, {"group", group}, {"window", window},
        {"flush", flush, 1}, {"request", request, 1}, {"heap", heap, 1}, {"message", message, 1},
    }, *pattern = patterns;
    while (strcmp(pattern->name, argv[1])) pattern++;
    long *cells, steps = atol(argv[2]);
    period = atol(argv[3]), faulty = atol(argv[4]);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &size);
    next = (rank + 1) % size, before = (rank + size - 1) % size;
    MPI_Win_allocate(sizeof *cells * (WORDS + 2), sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    if (pattern->is_locked) MPI_Win_lock_all(0, win);
    if (pattern->step == fence || pattern->step == nested) MPI_Win_fence(0, win);
    for (long step = 0; step < steps; step++) {
        if (argc > 6 && step == atol(argv[5])) MPI_Pcontrol(0);
        if (argc > 6 && step == atol(argv[6]) + (argc > 7 ? 3 * rank : 0)) MPI_Pcontrol(1);
        pattern->step(step);
    }
    if (pattern->is_locked) MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    if (!rank) puts("done");
    return MPI_Finalize();
}
