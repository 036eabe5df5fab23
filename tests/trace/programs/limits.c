/* A right program, which meets the limit that its argument names. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static MPI_Win win;
static int values[2], *cells;
static pthread_barrier_t gate;

static void put(int slot) { MPI_Put(&values[slot], 1, MPI_INT, 0, slot, 1, MPI_INT, win); }
static void *work(void *unused) { return put(0), NULL; }
static void *store_later(void *unused) { return pthread_barrier_wait(&gate), cells[3] = 1, NULL; }

int main(int argc, char **argv) {
    int rank, provided, n;
    pthread_t thread;
    MPI_Comm other;
    pthread_barrier_init(&gate, NULL, 2);
    if (!strcmp(argv[1], "early")) pthread_create(&thread, NULL, store_later, NULL);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Win_allocate(16, sizeof *cells, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    if (!strcmp(argv[1], "intercommunicator")) MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &other);
    MPI_Win_fence(0, win);
    if (rank == 1 && !strcmp(argv[1], "thread")) {
        pthread_create(&thread, NULL, work, NULL);
        pthread_join(thread, NULL);
    } else if (rank == 1 && !strcmp(argv[1], "depend")) {
#pragma omp parallel num_threads(2)
#pragma omp single
        for (int slot = 0; slot < 2; slot++) {
#pragma omp task depend(inout : values)
            put(slot);
        }
    } else if (rank == 1 && !strcmp(argv[1], "tasks")) {
#pragma omp parallel num_threads(2)
#pragma omp master
        for (int slot = 0; slot < 3; slot++) {
#pragma omp task
            MPI_Put(values, 1, MPI_INT, 0, slot, 1, MPI_INT, win);
        }
    } else if (rank == 1) {
        put(0);
    }
    if (!strcmp(argv[1], "register")) sscanf("1", "%d", cells);
    if (!strcmp(argv[1], "stack")) sscanf("1 2 3 4 5", "%d%d%d%d%d", &n, &n, &n, &n, values);
    if (!strcmp(argv[1], "apart")) sscanf("1", "%d", cells + 1);
    MPI_Win_fence(0, win);
    sscanf("1", "%d", cells);
    if (!strcmp(argv[1], "early")) {
        pthread_barrier_wait(&gate);
        pthread_join(thread, NULL);
    }
    if (!strcmp(argv[1], "static")) {
        static int row[4];
        MPI_Win_free(&win);
        MPI_Win_create(row, sizeof row, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    }
    MPI_Win_free(&win);
    return MPI_Finalize();
}
